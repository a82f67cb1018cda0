package parse

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/printf"
)

// quoting says what quotes and backslashes mean in a region.
type quoting uint8

const (
	bare     quoting = iota
	double           // inside "..."
	document         // the body of a here-document
	nested           // the word of ${x:-word} inside double quotes, and arithmetic
)

// region is a stretch of text that becomes parts.
type region struct {
	quoting     quoting
	stops       string // bytes that end it
	open, close byte   // a pair inside which nothing ends it
	word        bool   // it is a whole word, so blanks and operators end it
	regex       bool
	inQuotes    bool // somewhere inside double quotes
}

// builder collects the parts of one word.
type builder struct {
	parts  []ast.Part
	text   []byte
	quoted bool
	start  int
	braces []int
}

func (b *builder) flush(s *scanner) {
	if len(b.text) == 0 {
		return
	}
	s.charge(nodeCost + len(b.text))
	if b.quoted {
		b.parts = append(b.parts, &ast.Quoted{Text: string(b.text)})
	} else {
		b.parts = append(b.parts, ast.Literal(b.text))
	}
	b.text = b.text[:0]
}

func (b *builder) add(s *scanner, part ast.Part) {
	b.flush(s)
	s.charge(nodeCost)
	b.parts = append(b.parts, part)
}

func (b *builder) word(s *scanner) *ast.Word {
	b.flush(s)
	end := s.pos
	for end >= b.start+2 && s.src[end-2:end] == "\\\n" && !b.quoted {
		end -= 2
	}
	return &ast.Word{Parts: b.parts, Text: s.keep(s.src[b.start:end]), Braces: b.braces}
}

func isMeta(b byte) bool {
	switch b {
	case ' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>':
		return true
	}
	return false
}

func (s *scanner) atWord() bool {
	b := s.peek()
	return !s.eof() && (!isMeta(b) || (b == '<' || b == '>') && s.ahead(1) == '(')
}

// place says which forms of assignment a word may take where it stands.
type place uint8

const (
	asArgument    place = iota
	asDeclaration       // name=(...) is allowed
	asPrefix            // and so are blanks in a subscript
	asElement           // [subscript]=value
)

// plainWord reads a word that is only ordinary bytes, as most are.
func (s *scanner) plainWord() *ast.Word {
	end := s.pos
	for ; end < len(s.src) && !isMeta(s.src[end]); end++ {
		switch s.src[end] {
		case '\\', '\'', '"', '$', '`', '=', '{':
			return nil
		case '[':
			if end+1 < len(s.src) && !isMeta(s.src[end+1]) || end > s.pos {
				return nil
			}
		}
	}
	if end == s.pos || end < len(s.src) && (s.src[end] == '(' || s.src[end] == '<' || s.src[end] == '>') {
		return nil
	}
	text := s.keep(s.src[s.pos:end])
	s.pos = end
	return &ast.Word{Parts: []ast.Part{ast.Literal(text)}, Text: text}
}

func (s *scanner) word(where place) *ast.Word {
	if word := s.plainWord(); word != nil {
		return word
	}
	b := builder{start: s.pos}
	assign := s.assignmentHead(&b, where)
	if assign == nil {
		s.scan(&b, region{word: true})
		return b.word(s)
	}
	b.flush(s)
	head, valueStart := len(b.parts), s.pos
	if (where == asPrefix || where == asDeclaration) && s.accept('(') {
		assign.Array = s.array()
		if b.add(s, assign.Array); s.atWord() {
			assign.Array = nil
		}
	}
	s.scan(&b, region{word: true})
	word := b.word(s)
	word.Assign = assign
	assign.Value = &ast.Word{Parts: word.Parts[head:], Text: word.Text[min(valueStart-b.start, len(word.Text)):]}
	return word
}

// assignmentHead reads as much of name[subscript]+= as there is.
func (s *scanner) assignmentHead(b *builder, where place) *ast.Assign {
	name := s.name()
	b.text = append(b.text, name...)
	if name == "" && (where != asElement || s.peek() != '[') {
		return nil
	}
	assign := ast.Assign{Name: name}
	if s.accept('[') {
		b.text = append(b.text, '[')
		b.flush(s)
		first, start, line := len(b.parts), s.pos, s.currentLine()
		s.scan(b, region{stops: "]", open: '[', close: ']', word: where < asPrefix})
		b.flush(s)
		assign.Subscript = &ast.Word{Parts: b.parts[first:], Text: s.keep(s.src[start:s.pos])}
		if !s.accept(']') {
			if where >= asPrefix {
				s.unclosed(line, ']')
			}
			return nil
		}
		b.text = append(b.text, ']')
	}
	if assign.Append = s.peek() == '+' && s.ahead(1) == '='; assign.Append {
		b.text = append(b.text, '+')
		s.pos++
	}
	if !s.accept('=') {
		return nil
	}
	b.text = append(b.text, '=')
	return &assign
}

func (s *scanner) name() string {
	s.peek()
	name := s.src[s.pos : s.pos+ast.NameLength(s.src[s.pos:])]
	s.pos += len(name)
	if name = strings.Clone(name); name == "" || s.ahead(0) != '\\' {
		return name
	}
	joined := []byte(name)
	for b := s.peek(); isDigit(b) || ast.NameLength(string(b)) > 0; b = s.peek() {
		joined = append(joined, b)
		s.pos++
	}
	return string(joined)
}

// array reads elements, after the opening parenthesis.
func (s *scanner) array() *ast.Array {
	array, line, outer := new(ast.Array), s.currentLine(), s.inArray
	s.inArray = true
	for {
		switch s.skipBlanks(); {
		case s.atWord():
			array.Elements = append(array.Elements, s.word(asElement))
		case s.accept('\n'):
		case s.accept(')'):
			s.inArray = outer
			return array
		case s.eof():
			s.unclosed(line, ')')
		default:
			s.unexpected(s.operator())
		}
	}
}

func (s *scanner) operand(r region) *ast.Word {
	b := builder{start: s.pos, quoted: r.quoting != bare}
	s.scan(&b, r)
	return b.word(s)
}

// scan adds parts until the region ends, leaving what ended it unread.
func (s *scanner) scan(b *builder, r region) {
	pairs, groups, inSingle := 0, 0, false
	for c := s.peek(); !s.eof(); c = s.peek() {
		if len(b.text)&0xffff == 0xffff {
			s.check(s.meter.Work(1 << 18))
		}
		switch {
		case s.special(b, c, r):
			continue
		case c == '\'' && r.quoting == nested:
			inSingle = !inSingle && strings.IndexByte(s.src[s.pos+1:], '\'') >= 0
		case inSingle:
		case c == r.open:
			pairs++
		case c == r.close && pairs > 0:
			pairs--
		case pairs+groups == 0 && strings.IndexByte(r.stops, c) >= 0:
			return
		case !r.word:
		case c == '(' && (groups > 0 || r.regex || s.opensGroup(b)):
			groups++
		case c == ')' && groups > 0:
			groups--
		case groups == 0 && isMeta(c) && (c != '|' || !r.regex):
			return
		case c == '{' || b.braces != nil && (c == ',' || c == '}'):
			s.charge(nodeCost)
			b.braces = append(b.braces, s.pos-b.start)
		}
		b.text = append(b.text, c)
		s.pos++
	}
	if groups > 0 {
		s.unclosed(s.currentLine(), ')')
	}
}

func (s *scanner) opensGroup(b *builder) bool {
	return s.options.Extglob && s.pos > b.start && strings.IndexByte("?*+@!", s.src[s.pos-1]) >= 0
}

// special reads the quoted text or the expansion that starts with c, if any.
func (s *scanner) special(b *builder, c byte, r region) bool {
	switch {
	case c == '\\':
		s.backslash(b, r)
	case c == '$':
		s.dollar(b, r)
	case c == '`':
		b.add(s, s.backquoted(r))
	case c == '\'' && r.quoting == bare:
		b.add(s, &ast.Quoted{Text: s.singleQuoted(false), Quote: c})
	case c == '"' && (r.quoting == bare || r.quoting == nested):
		b.add(s, s.doubleQuoted())
	case (c == '<' || c == '>') && r.quoting == bare && !r.inQuotes && r.open == 0 && s.ahead(1) == '(':
		s.pos += 2
		b.add(s, &ast.Process{Body: s.commands(true), Output: c == '>'})
	default:
		return false
	}
	return true
}

func (s *scanner) backslash(b *builder, r region) {
	s.pos++
	if s.eof() {
		b.add(s, &ast.Quoted{Text: `\`})
		return
	}
	c := s.src[s.pos]
	s.pos++
	switch {
	case r.quoting == bare:
		b.add(s, &ast.Quoted{Text: string([]byte{c}), Quote: '\\'})
	case c == '$' || c == '`' || c == '\\' || c == '"' && r.quoting != document || c == '}' && r.stops == "}":
		b.text = append(b.text, c)
	default:
		b.text = append(b.text, '\\', c)
	}
}

func (s *scanner) singleQuoted(escapes bool) string {
	line := s.currentLine()
	s.pos++
	start := s.pos
	for ; !s.eof() && s.src[s.pos] != '\''; s.pos++ {
		if escapes && s.src[s.pos] == '\\' && s.pos+1 < len(s.src) {
			s.pos++
		}
	}
	if s.eof() {
		s.unclosed(line, '\'')
	}
	s.pos++
	text := s.keep(s.src[start : s.pos-1])
	if escapes {
		decoded, _ := printf.AppendUnescaped(nil, text, printf.ANSI)
		text, _, _ = strings.Cut(string(decoded), "\x00")
	}
	return text
}

func (s *scanner) doubleQuoted() *ast.DoubleQuoted {
	line := s.currentLine()
	s.pos++
	b := builder{start: s.pos, quoted: true}
	s.scan(&b, region{quoting: double, stops: `"`, inQuotes: true})
	if b.flush(s); !s.accept('"') {
		s.unclosed(line, '"')
	}
	return &ast.DoubleQuoted{Parts: b.parts}
}

func (s *scanner) backquoted(r region) *ast.Backquoted {
	line := s.currentLine()
	var source []byte
	for s.pos++; s.peek() != '`'; s.pos++ {
		if s.eof() {
			s.unclosed(line, '`')
		}
		if next := s.ahead(1); s.src[s.pos] == '\\' && (next == '$' || next == '`' || next == '\\' || next == '"' && r.quoting == double) {
			s.pos++
		}
		source = append(source, s.src[s.pos])
	}
	s.pos++
	s.charge(len(source))
	return &ast.Backquoted{Source: string(source), Line: line}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
