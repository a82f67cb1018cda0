package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// maxBracket bounds the search for the end of a construct, which would otherwise be quadratic.
const maxBracket = 64

type setError string

func (e setError) Error() string { return string(e) }

// byteSet is an operand of tr, spelled out.
type byteSet struct {
	runs                                           []run
	fill                                           int // the index of [c*], or -1
	anyClass, otherClass, endsInClass, equivalence bool
}

type run struct {
	count      int64
	char       byte
	startsCase bool // is the first of [:upper:] or [:lower:]
}

func (s *byteSet) length() (n int64) {
	for _, r := range s.runs {
		n += r.count
	}
	return n
}

func (s *byteSet) uniform() bool {
	return !slices.ContainsFunc(s.runs, func(r run) bool { return r.char != s.runs[0].char })
}

func (s *byteSet) invert() {
	var present [256]bool
	for _, r := range s.runs {
		present[r.char] = true
	}
	s.runs = make([]run, 0, 256)
	for b, in := range present {
		if !in {
			s.runs = append(s.runs, run{char: byte(b), count: 1})
		}
	}
}

// unescapeSet returns the bytes of an operand, and beside them a copy in which escaped ones are NUL.
func unescapeSet(c *command.Call, text string) (chars, syntax string) {
	if !strings.Contains(text, `\`) {
		return text, text
	}
	var plain, marks []byte
	for i := 0; i < len(text); i++ {
		b, mark := text[i], text[i]
		switch {
		case b != '\\':
		case i+1 == len(text):
			c.Warn("warning: an unescaped backslash at end of string is not portable")
		case text[i+1]-'0' < 8:
			b, mark = 0, 0
			for end := i + 3; i < end && i+1 < len(text) && text[i+1]-'0' < 8 && b < 32; i++ {
				b = b*8 + text[i+1] - '0'
			}
		default:
			i++
			if b, mark = text[i], 0; strings.IndexByte("abtnvfr", b) >= 0 {
				b = '\a' + byte(strings.IndexByte("abtnvfr", b))
			}
		}
		plain, marks = append(plain, b), append(marks, mark)
	}
	return string(plain), string(marks)
}

func parseSet(c *command.Call, text string) (s *byteSet, err error) {
	chars, syntax := unescapeSet(c, text)
	s = &byteSet{fill: -1}
	for used := 0; len(chars) > 0; chars, syntax = chars[used:], syntax[used:] {
		room := 1
		if syntax[0] == '[' {
			room = 96
		} else if len(chars) > 2 && syntax[1] == '-' {
			room = max(int(chars[2])-int(chars[0])+1, 1)
		}
		if s.runs, err = budget.Grow(c.Meter, s.runs, room, 16); err != nil {
			return nil, err
		}
		s.endsInClass = false
		if used, err = s.bracket(chars, syntax[:min(len(syntax), maxBracket)]); err != nil {
			return nil, err
		} else if used > 0 {
			continue
		}
		low, high := chars[0], chars[0]
		if used = 1; len(chars) > 2 && syntax[1] == '-' {
			high, used = chars[2], 3
		}
		if high < low {
			return nil, setError("range-endpoints of '" + gnu.Escape.Quote(chars[:3], false) + "' are in reverse collating sequence order")
		}
		for b := int(low); b <= int(high); b++ {
			s.runs = append(s.runs, run{char: byte(b), count: 1})
		}
	}
	return s, c.Meter.Work(len(s.runs))
}

// bracket reads [:class:], [=c=] or [c*n], and returns its length, or 0 if none starts here.
func (s *byteSet) bracket(chars, syntax string) (int, error) {
	if len(syntax) < 4 || syntax[0] != '[' {
		return 0, nil
	}
	count, _, closed := strings.Cut(syntax[3:], "]")
	repeats := syntax[2] == '*' && closed && !strings.Contains(count, "\x00")
	_, junk := gnu.CutDigits(count)
	if kind := syntax[1]; (kind == ':' || kind == '=') && (!repeats || junk != "") {
		if end := strings.Index(syntax[2:], string(kind)+"]"); end >= 0 {
			return end + 4, s.named(kind, chars[2:2+end])
		}
	}
	if !repeats {
		return 0, nil
	}
	base := 10
	if strings.HasPrefix(count, "0") {
		base = 8
	}
	n, err := strconv.ParseUint(count, base, 40)
	switch {
	case err != nil && count != "":
		return 0, setError("invalid repeat count " + gnu.Curly(count) + " in [c*n] construct")
	case n == 0 && s.fill >= 0:
		return 0, setError("only one [c*] repeat construct may appear in string2")
	case n == 0:
		s.fill = len(s.runs)
	}
	s.runs = append(s.runs, run{char: chars[1], count: int64(n)})
	return len(count) + 4, nil
}

func (s *byteSet) named(kind byte, name string) error {
	switch {
	case name == "" && kind == ':':
		return setError("missing character class name '[::]'")
	case name == "":
		return setError("missing equivalence class character '[==]'")
	case kind == '=' && len(name) > 1:
		return setError(name + ": equivalence class operand must be a single character")
	case kind == '=':
		s.runs, s.equivalence = append(s.runs, run{char: name[0], count: 1}), true
		return nil
	}
	start := len(s.runs)
	for b := range rune(128) {
		if glob.InClass(name, b) {
			s.runs = append(s.runs, run{char: byte(b), count: 1})
		}
	}
	if len(s.runs) == start || name == "word" || name == "ascii" {
		return setError("invalid character class " + gnu.Curly(name))
	}
	s.runs[start].startsCase = name == "upper" || name == "lower"
	s.anyClass, s.endsInClass, s.otherClass = true, true, s.otherClass || !s.runs[start].startsCase
	return nil
}
