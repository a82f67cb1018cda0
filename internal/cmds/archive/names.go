package archive

import (
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// choice is an option that is on, off, or left to a default that depends on where it is used.
type choice int8

func (c choice) or(otherwise bool) bool { return c > 0 || c == 0 && otherwise }

// matching is how tar reads a pattern.
type matching struct{ anchored, foldCase, wildcards, slash choice }

func (m *matching) set(option string) {
	name, negated := strings.CutPrefix(option, "no-")
	choices := map[string]*choice{"anchored": &m.anchored, "ignore-case": &m.foldCase, "wildcards": &m.wildcards, "wildcards-match-slash": &m.slash}
	if c := choices[name]; c != nil && negated {
		*c = -1
	} else if c != nil {
		*c = 1
	}
}

// pattern matches a name, or a directory above it.
type pattern struct {
	*glob.Pattern
	anchored, flat bool
}

func compileGlob(m *command.Meter, text string, flags glob.Flags) (*glob.Pattern, error) {
	if err := m.Reserve(glob.Size(text)); err != nil {
		return nil, err
	}
	return glob.Compile(m, text, flags)
}

func (m matching) compile(meter *command.Meter, text string, excluding bool) (pattern, error) {
	var flags glob.Flags
	if m.foldCase.or(false) {
		flags |= glob.FoldCase
	}
	if !m.slash.or(true) {
		flags |= glob.Pathname
	}
	if !m.wildcards.or(excluding) {
		text = glob.Escape(text)
	}
	compiled, err := compileGlob(meter, text, flags)
	return pattern{Pattern: compiled, anchored: m.anchored.or(!excluding)}, err
}

func (p pattern) matches(m *command.Meter, name string) (bool, error) {
	for more := true; more; {
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if ok, err := p.Match(m, name[:end]); ok || err != nil {
				return ok, err
			}
			if err := m.Work(20); err != nil {
				return false, err
			} else if p.flat {
				break
			}
		}
		_, name, more = strings.Cut(name, "/")
		more = more && !p.anchored
	}
	return false, nil
}

func (t *tarRun) exclude(how matching, texts ...string) error {
	for _, text := range texts {
		p, err := how.compile(t.Meter, text, true)
		if err != nil {
			return err
		}
		t.excluded = append(t.excluded, p)
	}
	return nil
}

// transform is one s/// of --transform.
type transform struct {
	re          *regex.Regexp
	replacement string
	nth         int
	global      bool
	scope       string // r for names, s for the targets of symbolic links, h for those of hard links
}

func applyScope(scope, flags string) string {
	for _, flag := range flags {
		if strings.ContainsRune("rsh", flag) {
			scope += string(flag)
		} else if strings.ContainsRune("RSH", flag) {
			scope = strings.ReplaceAll(scope, strings.ToLower(string(flag)), "")
		}
	}
	return scope
}

func cutUnescaped(text string, delimiter byte) (before, after string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:], true
		case '\\':
			i++
		}
	}
	return "", "", false
}

func (t *tarRun) addTransforms(text string) error {
	for scope := "rsh"; text != ""; {
		if rest, ok := strings.CutPrefix(text, "flags="); ok {
			rest, text, _ = strings.Cut(rest, ";")
			scope = applyScope("", rest)
			continue
		}
		if len(text) < 2 || text[0] != 's' {
			return t.usage("Invalid transform expression")
		}
		search, rest, _ := cutUnescaped(text[2:], text[1])
		replacement, rest, ok := cutUnescaped(rest, text[1])
		flags, rest, _ := strings.Cut(rest, ";")
		if text = rest; !ok || strings.Trim(flags, "gixrRsShH0123456789") != "" {
			return t.usage("Invalid transform expression")
		}
		var syntax regex.Flags
		if strings.Contains(flags, "x") {
			syntax |= regex.Extended
		}
		if strings.Contains(flags, "i") {
			syntax |= regex.IgnoreCase
		}
		re, err := regex.Compile(t.Meter, search, syntax)
		if _, bad := errors.AsType[*regex.SyntaxError](err); bad {
			return t.usage("Invalid transform expression: %v", err)
		} else if err != nil {
			return err
		}
		nth, _ := strconv.Atoi(strings.Trim(flags, "gixrRsShH"))
		t.transforms = append(t.transforms, transform{re, replacement, max(nth, 1), strings.Contains(flags, "g"), applyScope(scope, flags)})
	}
	return nil
}

// rename applies the transforms of one scope.
func (t *tarRun) rename(name, scope string) (_ string, err error) {
	for _, x := range t.transforms {
		if strings.Contains(x.scope, scope) && err == nil {
			name, err = x.apply(t.Meter, name)
		}
	}
	return name, err
}

func (x transform) apply(m *command.Meter, name string) (string, error) {
	var out strings.Builder
	held, copied := m.Held(), 0
	defer func() { m.Release(m.Held() - held) }()
	for from, n := 0, 1; from < len(name) && (x.global || n <= x.nth); n++ {
		match, err := x.re.FindString(m, name, from, nil)
		if err != nil {
			return "", err
		} else if len(match) == 0 {
			break
		}
		if from = max(match[1], match[0]+1); n < x.nth {
			continue
		}
		if err := m.Reserve(2 * len(x.replacement) * (1 + match[1] - match[0])); err != nil {
			return "", err
		}
		out.WriteString(name[copied:match[0]])
		x.expand(&out, name, match)
		copied = match[1]
	}
	return out.String() + name[copied:], m.Work(out.Len())
}

func (x transform) expand(out *strings.Builder, name string, match []int) {
	var lasting, once byte // the letters of \U or \L, and of \u or \l
	for i := 0; i < len(x.replacement); i++ {
		c, text, group := x.replacement[i], x.replacement[i:i+1], -1
		if c == '&' {
			group = 0
		} else if c == '\\' && i+1 < len(x.replacement) {
			i++
			switch c, text = x.replacement[i], ""; {
			case gnu.IsDigit(c):
				group = int(c - '0')
			case c == 'U' || c == 'L' || c == 'E':
				lasting = c
			case c == 'u' || c == 'l':
				once = c
			default:
				text = x.replacement[i : i+1]
			}
		}
		if group >= 0 {
			if text = ""; 2*group < len(match) && match[2*group] >= 0 {
				text = name[match[2*group]:match[2*group+1]]
			}
		}
		if once != 0 && text != "" {
			out.WriteString(recase(text[:1], once))
			text, once = text[1:], 0
		}
		out.WriteString(recase(text, lasting))
	}
}

// recase changes ASCII letters only, as tar does.
func recase(text string, letter byte) string {
	switch letter {
	case 'U', 'u':
		return chars.Recase(text, chars.Upper, true)
	case 'L', 'l':
		return chars.Recase(text, chars.Lower, true)
	}
	return text
}
