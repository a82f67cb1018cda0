package awk

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/regex"
)

const everyMatch = 0

// substitution is one run of sub, gsub or gensub.
type substitution struct {
	matcher     *regex.Matcher
	replacement string
	which       int
	general     bool // the replacement is gensub's
}

// substitute returns the new text and how many matches it replaced.
func (r *interp) substitute(s string, how substitution) (string, int) {
	mark, copied, seen, replaced := len(r.scratch), 0, 0, 0
	plain := !strings.ContainsAny(how.replacement, `&\`)
	withGroups := how.general && strings.Contains(how.replacement, `\`)
	r.scan(len(how.replacement))
	for from, lastEnd := 0, -1; r.findMatch(how.matcher, s, from, withGroups); {
		start, end := r.groups[0], r.groups[1]
		if from = end; start == end {
			if from += r.charSize(s[end:]); end == lastEnd {
				continue
			}
		}
		lastEnd = end
		if seen++; seen < how.which {
			continue
		}
		switch r.add(s[copied:start]); {
		case plain:
			r.add(how.replacement)
		case how.general:
			r.addGeneralReplacement(how.replacement, s)
		default:
			r.addReplacement(how.replacement, s[start:end])
		}
		r.work(16 + len(how.replacement))
		if copied, replaced = end, replaced+1; how.which != everyMatch {
			break
		}
	}
	if replaced == 0 {
		return s, 0
	}
	r.add(s[copied:])
	return r.take(mark), replaced
}

// addReplacement follows gawk, where a backslash is ordinary but in a few runs.
func (r *interp) addReplacement(template, matched string) {
	for template != "" {
		piece, size := template[:1], 1
		switch {
		case piece == "&":
			piece = matched
		case piece != `\`:
		case strings.HasPrefix(template, `\\\&`), strings.HasPrefix(template, `\\\\`):
			piece, size = template[2:4], 4
		case strings.HasPrefix(template, `\\&`), strings.HasPrefix(template, `\&`):
			piece, size = template[1:2], 2
		}
		r.add(piece)
		template = template[size:]
	}
}

func (r *interp) addGeneralReplacement(template, s string) {
	for i := 0; i < len(template); i++ {
		group := -1
		if template[i] == '&' {
			group = 0
		} else if template[i] == '\\' && i+1 < len(template) {
			if i++; template[i]-'0' <= 9 {
				group = 2 * int(template[i]-'0')
			}
		}
		if group < 0 {
			r.add(template[i : i+1])
		} else if group < len(r.groups) && r.groups[group] >= 0 {
			r.add(s[r.groups[group]:r.groups[group+1]])
		}
	}
}

func (c *compiler) sub(n *syntax.Node) func() float64 {
	r, p, replacement, subject := c.interp, c.pattern(n.Args[0]), c.text(n.Args[1]), optional(n, 2, wholeRecord())
	which := everyMatch
	if n.Text == "sub" {
		which = 1
	}
	var target *place
	if hasCell(subject) || isNF(subject) || subject.Kind == syntax.Field {
		target = c.place(subject)
	} else {
		constant, standIn := c.value(subject), new(cell)
		target = &place{open: func() *cell {
			r.store(standIn, constant())
			return standIn
		}}
	}
	return func() float64 {
		source, template, changed := p.text(), replacement(), r.scalar(target.open(), target.name)
		result, count := r.substitute(r.text(changed.value()), substitution{matcher: r.matcher(p, source), replacement: template, which: which})
		if count > 0 {
			if r.store(changed, text(result)); target.commit != nil {
				target.commit(changed)
			}
		}
		return float64(count)
	}
}

func (c *compiler) gensub(n *syntax.Node) func() string {
	r, p, replacement, which := c.interp, c.pattern(n.Args[0]), c.text(n.Args[1]), c.value(n.Args[2])
	subject := c.text(optional(n, 3, wholeRecord()))
	return func() string {
		source, template, selector, s := p.text(), replacement(), which(), subject()
		how := substitution{replacement: template, which: max(toInt(selector.number()), 1), general: true}
		if selector.s != "" && selector.s[0]|0x20 == 'g' {
			how.which = everyMatch
		} else if selector.number() < 1 {
			r.warn("gensub: third argument `%s' treated as 1", r.text(selector))
		}
		how.matcher = r.matcher(p, source)
		result, count := r.substitute(s, how)
		if count == 0 {
			return r.copyOf(s)
		}
		return result
	}
}

// optionalArray compiles argument i; without one, the closure returns nil.
func (c *compiler) optionalArray(n *syntax.Node, i int) func() *array {
	if i < len(n.Args) {
		return c.array(n.Args[i])
	}
	return func() *array { return nil }
}

func (c *compiler) match(n *syntax.Node) func() float64 {
	r, subject, p, groups := c.interp, c.text(n.Args[0]), c.pattern(n.Args[1]), c.optionalArray(n, 2)
	return func() float64 {
		s, source, a := subject(), p.text(), groups()
		start, length := 0, -1
		found := r.findMatch(r.matcher(p, source), s, 0, a != nil)
		if found {
			start, length = r.extent(s, r.groups[0], r.groups[1])
		}
		if a != nil {
			if r.empty(a); found {
				r.storeGroups(a, s)
			}
		}
		r.storeNumber(r.rstart, float64(start))
		r.storeNumber(r.rlength, float64(length))
		return float64(start)
	}
}

// extent turns offsets into a position and a length, in characters.
func (r *interp) extent(s string, start, end int) (position, length int) {
	return r.countBefore(s, start) + 1, r.countBefore(s[start:], end-start)
}

func (r *interp) storeGroups(a *array, s string) {
	for i := range len(r.groups) / 2 {
		start, end := r.groups[2*i], r.groups[2*i+1]
		if start < 0 {
			continue
		}
		r.work(100)
		r.setElement(a, key{id: int64(i)}, input(r.copyOf(s[start:end])))
		position, length := r.extent(s, start, end)
		r.setElement(a, r.groupKey(i, "start"), number(float64(position)))
		r.setElement(a, r.groupKey(i, "length"), number(float64(length)))
	}
}

func (r *interp) groupKey(group int, what string) key {
	mark := len(r.scratch)
	r.add(strconv.Itoa(group))
	r.add(r.subsep)
	r.add(what)
	return r.keyOf(r.pop(mark))
}

func (c *compiler) split(n *syntax.Node) func() float64 {
	r, subject, pieces, separators := c.interp, c.text(n.Args[0]), c.array(n.Args[1]), c.optionalArray(n, 3)
	method := c.splitMethod(n)
	return func() float64 {
		s, a, with, between := subject(), pieces(), method(), separators()
		if a == between {
			r.fatal("%s: cannot use the same array for second and fourth args", n.Text)
		}
		r.pieces.restart()
		r.cut(&r.pieces, with, s, allFields)
		r.work(20 * len(r.pieces.spans))
		r.empty(a)
		for i, f := range r.pieces.spans {
			piece := s[f.start:f.end]
			if with.how == byCSV {
				piece = unquote(piece)
			}
			r.setElement(a, key{id: int64(i + 1)}, input(clone(piece)))
		}
		if between != nil {
			r.storeSeparators(between, s, with.how)
		}
		return float64(len(r.pieces.spans))
	}
}

func (c *compiler) splitMethod(n *syntax.Node) func() splitter {
	r := c.interp
	switch {
	case n.Text == "patsplit" && len(n.Args) == 2:
		return func() splitter { return splitter{r.fpat, byContent} }
	case n.Text == "patsplit":
		content := c.pattern(n.Args[2]).text
		return func() splitter { return splitter{content(), byContent} }
	case len(n.Args) == 2 && r.csv:
		return func() splitter { return r.fieldSplitter }
	case len(n.Args) == 2:
		return func() splitter { return r.splitterFor(text(r.fs)) }
	case n.Args[2].Kind == syntax.Regex:
		with := r.splitterFor(value{s: c.pattern(n.Args[2]).text(), kind: kindRegex})
		return func() splitter { return with }
	}
	separator := c.value(n.Args[2])
	return func() splitter { return r.splitterFor(separator()) }
}

func (r *interp) storeSeparators(a *array, s string, how splitMethod) {
	r.empty(a)
	spans := r.pieces.spans
	for i, from := 0, 0; i <= len(spans) && s != ""; i++ {
		gap := s[from:]
		if i < len(spans) {
			gap, from = s[from:spans[i].start], spans[i].end
		}
		if gap != "" || i > 0 && i < len(spans) || how == byContent {
			r.setElement(a, key{id: int64(i)}, input(clone(gap)))
		}
	}
}
