package diff

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gitpatch"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// Printer writes changes in the formats that are turned on.
type Printer struct {
	Repo *repo.Repo
	Out  io.Writer

	Patch, Stat, Numstat, Shortstat, Summary, NameOnly, NameStatus, Raw bool

	Context              int
	Spacing              Spacing
	IgnoreBlankLines     bool
	Text, Binary         bool // take every file for text; write patches of those that are not
	Zero                 bool // end names with NUL
	Loose                bool // the files are in no repository
	IDLength             int  // or 0 for the usual
	Width                int  // of a stat
	OldPrefix, NewPrefix string
	Strip                string // a directory left out of the paths shown
}

// NewPrinter returns a printer with git's defaults, and no format.
func NewPrinter(r *repo.Repo, out io.Writer) *Printer {
	return &Printer{Repo: r, Out: out, Context: 3, Width: 80, OldPrefix: "a/", NewPrefix: "b/"}
}

// Quote writes a path as git does in its output.
func Quote(r *repo.Repo, name string) string {
	odd := func(c rune) bool { return c < ' ' || c == '"' || c == '\\' || c == 0x7f }
	if strings.ContainsFunc(name, odd) || strings.ContainsFunc(name, func(c rune) bool { return c > '~' }) && r.Config.Bool("core.quotepath", true) {
		return gitpatch.Quote(name)
	}
	return name
}

func (p *Printer) printf(format string, args ...any) { repo.Must(fmt.Fprintf(p.Out, format, args...)) }

func (p *Printer) write(data []byte) { repo.Must(p.Out.Write(data)) }

// Any reports whether a format is on.
func (p *Printer) Any() bool { return p.Patch || p.lists() }

func (p *Printer) lists() bool {
	return p.Stat || p.Numstat || p.Shortstat || p.Summary || p.NameOnly || p.NameStatus || p.Raw
}

// Print writes the changes.
func (p *Printer) Print(changes []Change) {
	if len(changes) == 0 {
		return
	}
	if p.NameOnly || p.NameStatus || p.Raw {
		for _, c := range changes {
			p.name(c)
		}
		if !p.Raw {
			return
		}
	}
	p.stats(changes)
	if p.Patch && p.lists() {
		p.printf("\n")
	}
	for _, c := range changes {
		switch {
		case !p.Patch:
		case c.Status() == 'U':
			p.printf("* Unmerged path %s\n", c.New.Path)
		case c.Status() == 'T':
			p.patch(Change{Old: c.Old, New: repo.Entry{Path: c.Old.Path}})
			p.patch(Change{Old: repo.Entry{Path: c.New.Path}, New: c.New})
		default:
			p.patch(c)
		}
	}
}

func (p *Printer) shown(e repo.Entry) string { return strings.TrimPrefix(e.Path, p.Strip) }

func (p *Printer) abbrev(id repo.ID) string {
	if p.IDLength > 0 {
		return p.Repo.AbbrevTo(id, p.IDLength)
	}
	return p.Repo.Abbrev(id)
}

func (p *Printer) name(c Change) {
	from, to := p.shown(c.Old), p.shown(c.New)
	fields := []string{to}
	if !p.NameOnly {
		if fields = []string{string(c.Status()), to}; c.Status() == 'R' {
			fields = []string{fmt.Sprintf("R%03d", c.Similarity), from, to}
		}
	}
	if p.Raw && !p.NameOnly && !p.NameStatus {
		if c.New.OnDisk {
			c.New.ID = repo.ID{}
		}
		p.printf(":%06o %06o %s %s ", uint32(c.Old.Mode), uint32(c.New.Mode), p.abbrev(c.Old.ID), p.abbrev(c.New.ID))
	}
	if p.Zero {
		p.printf("%s\x00", strings.Join(fields, "\x00"))
		return
	}
	for i, field := range fields {
		fields[i] = Quote(p.Repo, field)
	}
	p.printf("%s\n", strings.Join(fields, "\t"))
}

// comparison is the contents of a change, in the current scope.
type comparison struct {
	before, after []byte
	binary        bool
	a, b          textdiff.Text
	edits         []textdiff.Edit
}

func (p *Printer) compare(c Change) (x comparison) {
	if c.Old.ID == c.New.ID && !p.Stat {
		return x
	}
	x.before, x.after = p.Repo.Content(c.Old), p.Repo.Content(c.New)
	if x.binary = !p.Text && (repo.IsBinary(x.before) || repo.IsBinary(x.after) || p.Repo.Attribute(c.New.Path, "diff") == "unset"); !x.binary {
		x.a, x.b = Lines(p.Repo, x.before), Lines(p.Repo, x.after)
		x.edits = Edits(p.Repo, x.a, x.b, p.Spacing)
	}
	return x
}

// Differs reports whether a change is more than the white space that is disregarded.
func (p *Printer) Differs(c Change) bool {
	if p.Spacing == ExactSpace && !p.IgnoreBlankLines || c.Status() != 'M' || c.Old.Mode != c.New.Mode {
		return true
	}
	defer p.Repo.Scope()()
	x := p.compare(c)
	for range p.hunks(x) {
		return true
	}
	return x.binary
}

func (p *Printer) hunks(x comparison) func(func(textdiff.Hunk) bool) {
	var ignorable func(textdiff.Edit) bool
	if p.IgnoreBlankLines {
		ignorable = func(e textdiff.Edit) bool {
			return len(bytes.Trim(x.a.Lines(e.Old), "\n"))+len(bytes.Trim(x.b.Lines(e.New), "\n")) == 0
		}
	}
	return textdiff.Hunks(x.edits, x.a.Len(), p.Context, ignorable)
}

func (p *Printer) label(prefix string, e repo.Entry) string {
	if !e.Exists() {
		return "/dev/null"
	}
	return Quote(p.Repo, prefix+strings.TrimPrefix(p.shown(e), "/"))
}

func (p *Printer) fileLine(mark, label string) {
	if strings.Contains(label, " ") {
		label += "\t"
	}
	p.printf("%s %s\n", mark, label)
}

func (p *Printer) patch(c Change) {
	defer p.Repo.Scope()()
	x := p.compare(c)
	if x.binary && p.Binary {
		p.write(repo.Must(gitpatch.Append(p.Repo.Meter, nil, gitpatch.File{Path: c.Old.Path, Mode: c.Old.Mode, Data: x.before}, gitpatch.File{Path: c.New.Path, Mode: c.New.Mode, Data: x.after})))
		return
	}
	p.printf("diff --git %s %s\n", Quote(p.Repo, p.OldPrefix+strings.TrimPrefix(p.shown(c.Old), "/")), Quote(p.Repo, p.NewPrefix+strings.TrimPrefix(p.shown(c.New), "/")))
	mode := ""
	switch {
	case !c.Old.Exists():
		p.printf("new file mode %06o\n", uint32(c.New.Mode))
	case !c.New.Exists():
		p.printf("deleted file mode %06o\n", uint32(c.Old.Mode))
	case c.Old.Mode != c.New.Mode:
		p.printf("old mode %06o\nnew mode %06o\n", uint32(c.Old.Mode), uint32(c.New.Mode))
	default:
		mode = fmt.Sprintf(" %06o", uint32(c.New.Mode))
	}
	if c.Similarity > 0 {
		p.printf("similarity index %d%%\nrename from %s\nrename to %s\n", c.Similarity, Quote(p.Repo, p.shown(c.Old)), Quote(p.Repo, p.shown(c.New)))
	}
	if c.Old.ID == c.New.ID {
		return
	}
	p.printf("index %s..%s%s\n", p.abbrev(c.Old.ID), p.abbrev(c.New.ID), mode)
	from, to := p.label(p.OldPrefix, c.Old), p.label(p.NewPrefix, c.New)
	if x.binary {
		p.printf("Binary files %s and %s differ\n", from, to)
	} else if len(x.edits) > 0 {
		p.fileLine("---", from)
		p.fileLine("+++", to)
		p.printHunks(x)
	}
}

func (p *Printer) printHunks(x comparison) {
	var function, out []byte
	searched := 0
	for h := range p.hunks(x) {
		for i := h.Old.Start - 1; i >= searched; i-- {
			if line := x.a.Line(i); startsFunction(line) {
				function = append([]byte{' '}, heading(line, 80)...)
				break
			}
		}
		searched = h.Old.Start
		p.printf("%s%s\n", h.Header(), function)
		for mark, line := range h.Lines(x.a, x.b) {
			if out = append(append(out[:0], mark), line...); !bytes.HasSuffix(line, []byte("\n")) {
				out = append(out, textdiff.NoNewline...)
			}
			p.write(out)
		}
	}
}

func startsFunction(line []byte) bool {
	return len(line) > 0 && ('a' <= line[0]|0x20 && line[0]|0x20 <= 'z' || line[0] == '_' || line[0] == '$')
}

func heading(line []byte, limit int) []byte {
	line = bytes.TrimRight(line[:min(len(line), limit)], blanks)
	for !utf8.Valid(line) {
		line = line[:len(line)-1]
	}
	return line
}

// Check reports added lines with faulty white space or conflict markers, and whether there were any.
func (p *Printer) Check(changes []Change) (found bool) {
	for _, c := range changes {
		release := p.Repo.Scope()
		x := p.compare(c)
		for _, e := range x.edits {
			for i := e.New.Start; i < e.New.End; i++ {
				line := bytes.TrimSuffix(x.b.Line(i), []byte("\n"))
				var faults []string
				if len(bytes.TrimRight(line, blanks)) < len(line) {
					faults = append(faults, "trailing whitespace")
				}
				if bytes.Contains(line[:len(line)-len(bytes.TrimLeft(line, " \t"))], []byte(" \t")) {
					faults = append(faults, "space before tab in indent")
				}
				if word, _, _ := bytes.Cut(line, []byte(" ")); len(word) == 7 && bytes.IndexByte([]byte("<=>|"), word[0]) >= 0 && bytes.Count(word, word[:1]) == 7 {
					found = true
					p.printf("%s:%d: leftover conflict marker\n", c.New.Path, i+1)
				}
				if faults != nil {
					found = true
					p.printf("%s:%d: %s.\n+%s\n", c.New.Path, i+1, strings.Join(faults, ", "), line)
				}
			}
		}
		before, _ := nearestText(x.a, x.a.Len()-1, -1)
		if after, _ := nearestText(x.b, x.b.Len()-1, -1); after > before {
			found = true
			p.printf("%s:%d: new blank line at EOF.\n", c.New.Path, x.b.Len()-after+1)
		}
		release()
	}
	return found
}
