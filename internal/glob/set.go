package glob

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// charSet is a bracket expression. ASCII is decided ahead of time.
type charSet struct {
	ascii   [2]uint64
	body    string
	negated bool
	flags   Flags
}

func parseSet(body string, flags Flags) *charSet {
	set := &charSet{flags: flags}
	if body[0] == '!' || body[0] == '^' {
		set.negated, body = true, body[1:]
	}
	set.body = body
	mark := func(r rune, fold bool) {
		set.ascii[r/64] |= 1 << (r % 64)
		if fold && unicode.IsLetter(r) {
			set.ascii[r/64] |= 1 << ((r ^ 0x20) % 64)
		}
	}
	for body != "" {
		var m member
		m, body = nextMember(body, flags)
		for r := m.low; r <= min(m.high, utf8.RuneSelf-1); r++ {
			if m.has(r) {
				mark(r, m.folds(flags))
			}
		}
	}
	return set
}

func (set *charSet) has(r rune) bool {
	if r < utf8.RuneSelf {
		return set.ascii[r/64]>>(r%64)&1 != 0 != set.negated
	}
	for body := set.body; body != ""; {
		var m member
		m, body = nextMember(body, set.flags)
		if m.has(r) || m.folds(set.flags) && (m.has(unicode.ToLower(r)) || m.has(unicode.ToUpper(r))) {
			return !set.negated
		}
	}
	return set.negated
}

// member is a range of characters, narrowed to a class if one is named.
type member struct {
	low, high rune
	class     string
}

func (m member) has(r rune) bool {
	return m.low <= r && r <= m.high && (m.class == "" || InClass(m.class, r))
}

func nextMember(body string, flags Flags) (member, string) {
	if n := namedLength(body); n > 4 && body[1] == ':' {
		return member{high: unicode.MaxRune, class: body[2 : n-2]}, body[n:]
	}
	low, body := nextBound(body, flags)
	if len(body) < 2 || body[0] != '-' {
		return member{low: low, high: low}, body
	}
	high, body := nextBound(body[1:], flags)
	return member{low: low, high: high}, body
}

func nextBound(body string, flags Flags) (rune, string) {
	if n := namedLength(body); n > 4 {
		r, _ := decode(body[2:], flags)
		return r, body[n:]
	}
	if body[0] == '\\' && len(body) > 1 {
		body = body[1:]
	}
	r, size := decode(body, flags)
	return r, body[size:]
}

// namedLength is the length of the [:class:], [=c=] or [.c.] that starts s, or 0.
func namedLength(s string) int {
	const longest = 32
	if len(s) < 4 || s[0] != '[' || s[1] != ':' && s[1] != '=' && s[1] != '.' {
		return 0
	}
	if i := strings.Index(s[2:min(len(s), longest)], s[1:2]+"]"); i >= 0 {
		return i + 4
	}
	return 0
}

// InClass reports whether r is in the POSIX class called name.
func InClass(name string, r rune) bool {
	switch name {
	case "alpha":
		return unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.IsDigit(r)
	case "digit":
		return '0' <= r && r <= '9'
	case "alnum":
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	case "word":
		return r == '_' || InClass("alnum", r)
	case "upper":
		return unicode.IsUpper(r)
	case "lower":
		return unicode.IsLower(r)
	case "space":
		return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
	case "blank":
		return r == '\t' || unicode.Is(unicode.Zs, r) && InClass("space", r)
	case "cntrl":
		return unicode.IsControl(r)
	case "print":
		return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co)
	case "graph":
		return InClass("print", r) && !InClass("space", r)
	case "punct":
		return InClass("graph", r) && !InClass("alnum", r)
	case "xdigit":
		return InClass("digit", r) || 'a' <= r|0x20 && r|0x20 <= 'f'
	case "ascii":
		return r < utf8.RuneSelf
	}
	return false
}

// folds reports whether case is ignored, which it never is for a class.
func (m member) folds(flags Flags) bool { return flags&FoldCase != 0 && m.class == "" }
