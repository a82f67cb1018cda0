package diff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// tally counts the lines of a change or, for a binary file, its sizes.
type tally struct {
	name             string
	added, removed   int
	binary, unmerged bool
}

func (p *Printer) tally(c Change) tally {
	defer p.Repo.Scope()()
	t := tally{name: p.renamed(c), unmerged: c.Status() == 'U'}
	if t.unmerged {
		return t
	}
	x := p.compare(c)
	if t.binary = x.binary; t.binary && c.Old.ID != c.New.ID {
		t.added, t.removed = len(x.after), len(x.before)
	}
	for h := range p.hunks(x) {
		for _, e := range h.Edits {
			t.added, t.removed = t.added+e.New.Len(), t.removed+e.Old.Len()
		}
	}
	return t
}

// renamed is a path, or two as "dir/{old => new}/file".
func (p *Printer) renamed(c Change) string {
	a, b := p.shown(c.Old), p.shown(c.New)
	if p.Loose && !c.Old.Exists() {
		a = "/dev/null"
	} else if p.Loose && !c.New.Exists() {
		b = "/dev/null"
	}
	if a == b {
		return Quote(p.Repo, a)
	} else if Quote(p.Repo, a+b) != a+b {
		return Quote(p.Repo, a) + " => " + Quote(p.Repo, b)
	}
	prefix, suffix, shorter := 0, 0, min(len(a), len(b))
	for i := 0; i < shorter && a[i] == b[i]; i++ {
		if a[i] == '/' {
			prefix = i + 1
		}
	}
	for n := 1; n <= shorter-max(prefix-1, 0) && a[len(a)-n] == b[len(b)-n]; n++ {
		if a[len(a)-n] == '/' {
			suffix = n
		}
	}
	if prefix+suffix == 0 {
		return a + " => " + b
	}
	return a[:prefix] + "{" + a[prefix:max(prefix, len(a)-suffix)] + " => " + b[prefix:max(prefix, len(b)-suffix)] + "}" + a[len(a)-suffix:]
}

func (p *Printer) stats(changes []Change) {
	var tallies []tally
	var files, added, removed int
	for _, c := range changes {
		if !p.Stat && !p.Numstat && !p.Shortstat {
			break
		}
		t := p.tally(c)
		if tallies = append(tallies, t); !t.unmerged {
			files++
		}
		counts := "-\t-"
		if !t.binary {
			added, removed, counts = added+t.added, removed+t.removed, fmt.Sprintf("%d\t%d", t.added, t.removed)
		}
		switch {
		case !p.Numstat:
		case !p.Zero:
			p.printf("%s\t%s\n", counts, t.name)
		case c.Status() == 'R':
			p.printf("%s\t\x00%s\x00%s\x00", counts, c.Old.Path, c.New.Path)
		default:
			p.printf("%s\t%s\x00", counts, c.New.Path)
		}
	}
	if p.Stat {
		p.bars(tallies)
	}
	if p.Stat || p.Shortstat {
		p.printf("%s", Totals(files, added, removed))
	}
	if p.Summary {
		for _, c := range changes {
			p.summary(c)
		}
	}
}

// Totals is the last line of a stat.
func Totals(files, added, removed int) string {
	line := " " + gnu.Counted(files, "file") + " changed"
	if files > 0 && (added > 0 || removed == 0) {
		line += ", " + gnu.Counted(added, "insertion") + "(+)"
	}
	if files > 0 && (removed > 0 || added == 0) {
		line += ", " + gnu.Counted(removed, "deletion") + "(-)"
	}
	return line + "\n"
}

func (p *Printer) summary(c Change) {
	name := " " + p.renamed(c)
	switch c.Status() {
	case 'A':
		p.printf(" create mode %06o%s\n", uint32(c.New.Mode), name)
	case 'D':
		p.printf(" delete mode %06o%s\n", uint32(c.Old.Mode), name)
	case 'R':
		p.printf(" rename%s (%d%%)\n", name, c.Similarity)
		name = ""
	}
	if c.Old.Exists() && c.New.Exists() && c.Old.Mode != c.New.Mode {
		p.printf(" mode change %06o => %06o%s\n", uint32(c.Old.Mode), uint32(c.New.Mode), name)
	}
}

func (t tally) sizes() string { return fmt.Sprintf(" %d -> %d bytes", t.removed, t.added) }

// bars shares the width between names and bars, which get three eighths if both want more.
func (p *Printer) bars(tallies []tally) {
	var names, digits, most, note int
	for _, t := range tallies {
		switch names = max(names, gnu.Width(t.name)); {
		case t.unmerged:
			note = max(note, len("Unmerged"))
		case t.binary:
			note, digits = max(note, 3+len(t.sizes())), 3
		default:
			most = max(most, t.added+t.removed)
		}
	}
	digits = max(digits, len(strconv.Itoa(most)))
	width, bar := max(p.Width, 22+digits), max(most, note-4)
	if room := width - digits - 6; names+bar > room {
		if limit := width*3/8 - digits - 6; bar > limit {
			bar = max(limit, 6)
		}
		if names > room-bar {
			names = room - bar
		} else {
			bar = room - names
		}
	}
	scale := func(n int) int { return min(n, 1) * (1 + n*(bar-1)/most) }
	for _, t := range tallies {
		name := t.name
		if excess := gnu.Width(name) - names; excess > 0 {
			for excess += 3; excess > 0 && name != ""; {
				c, size := utf8.DecodeRuneInString(name)
				name, excess = name[size:], excess-gnu.RuneWidth(c)
			}
			name = "..." + name[max(strings.IndexByte(name, '/'), 0):]
		}
		p.printf(" %s%*s | ", name, max(names-gnu.Width(name), 0), "")
		plus, minus := t.added, t.removed
		switch {
		case t.unmerged:
			p.printf("Unmerged\n")
		case t.binary && plus+minus == 0:
			p.printf("%*s\n", digits, "Bin")
		case t.binary:
			p.printf("%*s%s\n", digits, "Bin", t.sizes())
		case plus+minus == 0:
			p.printf("%*d\n", digits, 0)
		default:
			if total := max(scale(plus+minus), min(plus, 1)+min(minus, 1)); bar <= most && plus < minus {
				plus, minus = scale(plus), total-scale(plus)
			} else if bar <= most {
				plus, minus = total-scale(minus), scale(minus)
			}
			p.printf("%*d %s%s\n", digits, t.added+t.removed, strings.Repeat("+", plus), strings.Repeat("-", minus))
		}
	}
}
