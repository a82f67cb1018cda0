package rg

import (
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/regex"
)

// verdict is what a list of rules says about a path.
type verdict int8

const (
	undecided verdict = iota
	ignored
	admitted
)

// rule is one line of an ignore file, one --glob, or one glob of a file type.
type rule struct {
	text     string // the name itself, or with suffix its end
	suffix   bool
	matcher  *regex.Matcher // nil if text is enough
	anchored bool           // it is matched against the whole path, not the last name
	dirOnly  bool
	verdict  verdict
}

var errBadGlob = errors.New("unclosed character class or alternate group")

// parseRule reads a line in gitignore syntax.
func (r *ripgrep) parseRule(line string, fold bool) (rule, error) {
	if !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " \t\r")
	}
	x := rule{verdict: ignored}
	if rest, negated := strings.CutPrefix(line, "!"); negated {
		line, x.verdict = rest, admitted
	}
	line, x.dirOnly = strings.CutSuffix(line, "/")
	x.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if err := r.call.Meter.Reserve(len(line) + 64); err != nil {
		return x, err
	}
	if x.text, x.suffix = strings.CutPrefix(line, "*"); !fold && !strings.ContainsAny(x.text, `*?[{\`) && (!x.suffix || !x.anchored) {
		return x, nil
	}
	flags := regex.Perl | regex.Bytes | regex.DotAll | regex.WholeLine
	if fold {
		flags |= regex.IgnoreCase
	}
	re, err := regex.Compile(r.call.Meter, globToPattern(line), flags)
	if _, malformed := errors.AsType[*regex.SyntaxError](err); malformed {
		return x, errBadGlob
	} else if err != nil {
		return x, err
	}
	x.matcher = re.Matcher(r.call.Meter)
	r.matchers = append(r.matchers, x.matcher)
	return x, x.matcher.Charge()
}

func (r *ripgrep) closeGlobs() { r.closeGlobsFrom(0) }

func (r *ripgrep) closeGlobsFrom(first int) {
	for _, matcher := range r.matchers[first:] {
		matcher.Close()
	}
	r.matchers = r.matchers[:first]
}

func globToPattern(glob string) string {
	var b strings.Builder
	for i, braces := 0, 0; i < len(glob); i++ {
		switch c, rest := glob[i], glob[i:]; {
		case (i == 0 || strings.IndexByte("/{,", glob[i-1]) >= 0) && strings.HasPrefix(rest, "**/"):
			b.WriteString("(?:.*/)?")
			i += 2
		case (i == 0 || glob[i-1] == '/') && (rest == "**" || strings.HasPrefix(rest, "**,") || strings.HasPrefix(rest, "**}")):
			b.WriteString(".+")
			i++
		case c == '*':
			b.WriteString("[^/]*")
		case c == '?':
			b.WriteString("[^/]")
		case c == '[':
			i += writeList(&b, rest) - 1
		case c == '{':
			b.WriteString("(?:")
			braces++
		case c == ',' && braces > 0:
			b.WriteByte('|')
		case c == '}' && braces > 0:
			b.WriteByte(')')
			braces--
		default:
			if c == '\\' && len(rest) > 1 {
				i++
			}
			writeLiteral(&b, glob[i])
		}
	}
	return b.String()
}

func writeLiteral(b *strings.Builder, c byte) {
	if strings.IndexByte(`\.+*?()|[]{}^$`, c) >= 0 {
		b.WriteByte('\\')
	}
	b.WriteByte(c)
}

// writeList translates the bracketed list that starts glob, and returns its length.
func writeList(b *strings.Builder, glob string) int {
	b.WriteByte('[')
	first := 1
	if strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^") {
		b.WriteByte('^')
		first++
	}
	for i := first; i < len(glob); i++ {
		if glob[i] == ']' && i > first {
			b.WriteByte(']')
			return i + 1
		}
		writeLiteral(b, glob[i])
	}
	return len(glob)
}

// judge applies the last of rules that matches path.
func (r *ripgrep) judge(rules []rule, path string, isDir bool) (verdict, error) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, x := range slices.Backward(rules) {
		subject := name
		if x.anchored {
			subject = path
		}
		matched, err := subject == x.text || x.suffix && strings.HasSuffix(subject, x.text), error(nil)
		if x.matcher != nil {
			matched, err = x.matcher.Match(subject)
		}
		if matched && (isDir || !x.dirOnly) || err != nil {
			return x.verdict, err
		}
	}
	return undecided, r.call.Meter.Work(10 * len(rules))
}
