package eval

import (
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/regex"
)

const maxMatchers = 64

type pattern struct {
	text  string
	flags regex.Flags
}

// search is a pattern and the text to look for it in.
type search struct {
	*Machine
	matcher          *regex.Matcher
	subject          string
	global, nonEmpty bool
}

var regexNatives = [...]Native{
	{"_pattern", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isString(in) {
			return in, m.Errorf("%s not a string or array", in.Kind())
		}
		return in, nil
	}},
	{"test", 2, func(m *Machine, in, text, flags Value) (Value, error) {
		s, err := m.newSearch(in, text, flags)
		if err != nil {
			return in, err
		} else if s.nonEmpty {
			return value.Bool(s.gather(func([]int) Value { return in }).Len() > 0), nil
		}
		found, err := s.matcher.Match(s.subject)
		value.Check(err)
		return value.Bool(found), nil
	}},
	{"_match", 2, func(m *Machine, in, text, flags Value) (Value, error) {
		return m.searched(in, text, flags, search.matches)
	}},
	{"_split", 2, func(m *Machine, in, text, flags Value) (Value, error) {
		return m.searched(in, text, flags, search.pieces)
	}},
	{"_capture", 2, func(m *Machine, in, text, flags Value) (Value, error) {
		return m.searched(in, text, flags, func(s search) Value { return s.gather(s.named) })
	}},
	{"_scan", 2, func(m *Machine, in, text, flags Value) (Value, error) {
		return m.searched(in, text, flags, func(s search) Value { return s.gather(s.scanned) })
	}},
}

func (m *Machine) searched(in, text, flags Value, result func(search) Value) (Value, error) {
	s, err := m.newSearch(in, text, flags)
	if err != nil {
		return in, err
	}
	return result(s), nil
}

func (m *Machine) newSearch(in, text, flags Value) (s search, err error) {
	switch {
	case !isString(in):
		_, err = m.refuse(in, "cannot be matched, as it is not a string")
	case !isString(text):
		_, err = m.refuse(text, "is not a string")
	case flags.IsNull():
		flags = value.String("")
	case !isString(flags):
		_, err = m.refuse(flags, "is not a string")
	}
	if err != nil {
		return s, err
	}
	s = search{Machine: m, subject: in.Text()}
	p := pattern{text.Text(), regex.Perl | regex.UnicodeClasses}
	if strings.HasSuffix(s.subject, "\n") {
		p.flags |= regex.FinalNewline // only where it matters, as it rules out the fastest matcher
	}
	m.Work(40 + len(p.text)/4 + len(flags.Text()))
	for _, flag := range flags.Text() {
		switch flag {
		case 'g':
			s.global = true
		case 'n':
			s.nonEmpty = true
		case 'i':
			p.flags |= regex.IgnoreCase
		case 'x':
			p.flags |= regex.FreeSpacing
		case 'm', 'p':
			p.flags |= regex.DotAll
		case 's': // anchors already ignore lines
		case 'l':
			value.Check(m.Call.Unsupported("the regular expression flag l"))
		default:
			return s, m.Errorf("%s is not a valid modifier string", flags.Text())
		}
	}
	s.matcher, err = m.matcher(p)
	return s, err
}

func (m *Machine) matcher(p pattern) (*regex.Matcher, error) {
	if x := m.matchers[p]; x != nil {
		return x, nil
	}
	re, err := regex.Compile(m.Meter, p.text, p.flags)
	if bad, ok := errors.AsType[*regex.SyntaxError](err); ok && bad.Unsupported {
		err = m.Call.Unsupported(bad.Message)
	} else if ok {
		return nil, m.Errorf("Regex failure: %s", inJQWords(bad.Message))
	}
	value.Check(err)
	if m.matchers == nil || len(m.matchers) == maxMatchers {
		for _, x := range m.matchers {
			x.Close()
		}
		m.matchers = map[pattern]*regex.Matcher{}
	}
	x := re.Matcher(m.Meter)
	value.Check(x.Charge())
	m.matchers[p] = x
	return x, nil
}

func inJQWords(problem string) string {
	switch problem {
	case "missing closing parenthesis":
		return "end pattern with unmatched parenthesis"
	case "missing terminating ] for character class":
		return "premature end of char-class"
	case "quantifier does not follow a repeatable item":
		return "target of repeat operator is not specified"
	}
	return problem
}

// each passes k the offsets of each match and its groups, which k must not keep.
func (s search) each(k func(at []int)) {
	var at []int
	for from := 0; from <= len(s.subject); {
		var err error
		at, err = s.matcher.Find(s.subject, from, at)
		if value.Check(err); at == nil {
			return
		}
		s.Work(30)
		if from = at[1]; at[0] == from {
			from += max(1, skipRunes(s.subject[from:], 1))
		}
		if at[0] < at[1] || !s.nonEmpty {
			if k(at); !s.global {
				return
			}
		}
	}
}

func (s search) gather(describe func(at []int) Value) Value {
	all := s.NewArray(0)
	s.each(func(at []int) { s.Append(all, describe(at)) })
	return all.Value()
}

func (s search) group(at []int, i int) Value {
	if at[2*i] < 0 {
		return Value{}
	}
	return s.Copy(s.subject[at[2*i]:at[2*i+1]])
}

func (s search) named(at []int) Value {
	o := s.NewObject(0)
	for i := 1; 2*i < len(at); i++ {
		if name := s.matcher.Regexp().GroupName(i); name != "" {
			s.Set(o, name, s.group(at, i))
		}
	}
	return o.Value()
}

func (s search) scanned(at []int) Value {
	if len(at) == 2 {
		return s.group(at, 0)
	}
	groups := s.NewArray(len(at)/2 - 1)
	for i := 1; 2*i < len(at); i++ {
		groups.Items = append(groups.Items, s.group(at, i))
	}
	return groups.Value()
}

func (s search) pieces() Value {
	end := 0
	pieces := s.gather(func(at []int) Value {
		piece := s.Copy(s.subject[end:max(end, at[0])])
		end = at[1]
		return piece
	})
	s.Append(pieces.Array(), s.Copy(s.subject[end:]))
	return pieces
}

func (s search) matches() Value {
	position, runes := 0, 0
	describe := func(at []int, i int, last value.Entry) Value {
		start, end, text := at[2*i], at[2*i+1], entry("string", s.group(at, i))
		if start < 0 {
			return s.Record(entry("offset", value.Int(-1)), text, entry("length", value.Int(0)), last)
		}
		runes += s.runes(s.subject[min(position, start):start]) - s.runes(s.subject[start:max(position, start)])
		position = start
		offset, length := entry("offset", value.Int(runes)), entry("length", value.Int(s.runes(s.subject[start:end])))
		if start == end && i > 0 {
			return s.Record(offset, text, length, last)
		}
		return s.Record(offset, length, text, last)
	}
	return s.gather(func(at []int) Value {
		groups := s.NewArray(len(at)/2 - 1)
		for i := 1; 2*i < len(at); i++ {
			var name Value
			if text := s.matcher.Regexp().GroupName(i); text != "" {
				name = value.String(text)
			}
			groups.Items = append(groups.Items, describe(at, i, entry("name", name)))
		}
		return describe(at, 0, entry("captures", groups.Value()))
	})
}

// substitution compiles sub(pattern; replacement; flags), where the pattern and the flags have one output.
func (m *Machine) substitution(args []*code) *code {
	replacement := args[1]
	results := m.complete(&code{one: func(f *frame, in Value) (Value, error) {
		text, _ := args[0].one(f, in)
		flags, _ := args[2].one(f, in)
		s, err := m.newSearch(in, text, flags)
		if err != nil {
			return in, err
		}
		return s.substitute(in, replacement, f)
	}})
	if single(replacement) {
		return m.indexing(results, m.constant(value.Int(0)), false)
	}
	return m.pipe(results, m.iteration(false))
}

// substitute makes the n'th result from the n'th output of replacement at each match.
func (s search) substitute(in Value, replacement *code, f *frame) (Value, error) {
	// The replacement may use other patterns, and so close this one: all matching comes first.
	type match struct {
		start, end int
		groups     Value
	}
	var matches []match
	groups := s.Record()
	s.each(func(at []int) {
		if s.Alloc(64); len(at) > 2 {
			groups = s.named(at)
		}
		matches = append(matches, match{at[0], at[1], groups})
	})
	var texts [][]byte
	end := 0
	for _, at := range matches {
		inserts, err := s.collect(replacement.gen, f, at.groups)
		if err != nil {
			return in, err
		}
		for i, insert := range inserts.Items() {
			gap := s.subject[end:max(end, at.start)]
			if insert.IsNull() {
				insert = value.String("")
			} else if !isString(insert) {
				return s.refuseBoth(value.String(gap), insert, "cannot be added")
			}
			if i == len(texts) {
				texts = append(texts, nil)
			}
			texts[i] = s.Add(s.Add(texts[i], gap), insert.Text())
		}
		end = at.end
	}
	if len(texts) == 0 {
		return s.List(in), nil
	}
	results := s.NewArray(len(texts))
	for _, text := range texts {
		results.Items = append(results.Items, s.Seal(s.Add(text, s.subject[end:])))
	}
	return results.Value(), nil
}
