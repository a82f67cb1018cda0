package sed

import (
	"unicode"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

func (e *editor) substitute(in *instruction) {
	s, matcher := in.subst, e.use(in.subst.matcher)
	if matcher == nil || !e.replaceMatches(s, matcher) {
		return
	}
	e.pattern.text, e.scratch, e.replaced = e.scratch, e.pattern.text, true
	if s.printsFirst {
		e.writeSpace(e.out)
	}
	if s.execute {
		e.executePattern()
	}
	if s.prints {
		e.writeSpace(e.out)
	}
	if in.output != nil {
		e.writeSpace(in.output)
	}
}

// replaceMatches builds the new pattern space in e.scratch, if it changes.
func (e *editor) replaceMatches(s *substitution, matcher *regex.Matcher) bool {
	text, copied, count := gnu.View(e.pattern.text), 0, 0
	e.scratch = e.scratch[:0]
	for from, lastEnd := 0, -1; e.find(s, matcher, text, from); {
		start, end := e.groups[0], e.groups[1]
		if from = end; start == end {
			if from += e.charSize(text[end:]); end == lastEnd {
				continue
			}
		}
		lastEnd = end
		if count++; count < s.occurrence {
			continue
		}
		if len(text) > cap(e.scratch) { // one step to the likely size spares a long line many copies
			e.makeRoom(&e.scratch, len(text)-len(e.scratch))
		}
		e.add(&e.scratch, text[copied:start])
		e.expand(s.pieces, text)
		if copied = end; !s.global {
			break
		}
	}
	if count < s.occurrence {
		return false
	}
	e.add(&e.scratch, text[copied:])
	e.note(e.call.Meter.Work(len(e.scratch) / 4))
	return e.err == nil
}

func (e *editor) find(s *substitution, matcher *regex.Matcher, text string, from int) bool {
	if !s.usesGroups {
		start, end, err := matcher.Span(text, from)
		e.groups = append(e.groups[:0], start, end)
		e.note(err)
		return start >= 0 && e.err == nil
	}
	groups, err := matcher.Find(text, from, e.groups)
	if e.note(err); groups != nil {
		e.groups = groups
	}
	return groups != nil && e.err == nil
}

func (e *editor) expand(pieces []piece, subject string) {
	var casing, once byte
	for i := range pieces {
		p := &pieces[i]
		text := p.text
		if g := 2 * p.group; g >= 0 && g < len(e.groups) && e.groups[g] >= 0 {
			text = subject[e.groups[g]:e.groups[g+1]]
		}
		switch {
		case p.casing == 'l' || p.casing == 'u':
			once = p.casing
		case p.casing == 'E':
			casing, once = 0, 0
		case p.casing != 0:
			casing, once = p.casing, 0
		case once != 0 && text != "":
			size := e.charSize(text)
			e.addInCase(text[:size], once)
			text, once = text[size:], 0
		}
		if casing == 0 {
			e.add(&e.scratch, text)
		} else {
			e.addInCase(text, casing)
		}
	}
	e.note(e.call.Meter.Work(8 * len(pieces)))
}

func (e *editor) addInCase(text string, casing byte) {
	convert, from := unicode.ToLower, byte('A')
	if casing == 'U' || casing == 'u' {
		convert, from = unicode.ToUpper, 'a'
	}
	plain, start := chars.ASCIIPrefix(text), len(e.scratch)
	e.add(&e.scratch, text[:plain])
	for i, b := range e.scratch[start:] {
		if b-from < 26 {
			e.scratch[start+i] = b ^ 0x20
		}
	}
	text = text[plain:]
	for size := 0; text != "" && e.err == nil; text = text[size:] {
		size = e.charSize(text)
		if r, _ := utf8.DecodeRuneInString(text[:size]); r == utf8.RuneError {
			e.add(&e.scratch, text[:size])
		} else {
			var buffer [utf8.UTFMax]byte
			e.add(&e.scratch, gnu.View(utf8.AppendRune(buffer[:0], convert(r))))
		}
		e.note(e.call.Meter.Work(8))
	}
}

func (e *editor) transliterate(t *transliteration) {
	if t.wide == nil {
		for i, c := range e.pattern.text {
			e.pattern.text[i] = t.narrow[c]
		}
		return
	}
	e.scratch = e.scratch[:0]
	for text := gnu.View(e.pattern.text); text != "" && e.err == nil; {
		char := text[:e.charSize(text)]
		text = text[len(char):]
		if mapped, ok := t.wide[char]; ok {
			char = mapped
		}
		e.add(&e.scratch, char)
		e.note(e.call.Meter.Work(20))
	}
	e.pattern.text, e.scratch = e.scratch, e.pattern.text
}
