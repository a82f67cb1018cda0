package parse

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

const specialParams = "@*#?-$!"

func (s *scanner) dollar(b *builder, r region) {
	s.enter()
	defer s.leave()
	start := s.pos
	s.pos++
	quotesWork := r.quoting == bare || r.quoting == nested
	switch c := s.peek(); {
	case c == '{':
		s.pos++
		b.add(s, s.braced(start, r))
	case c == '(':
		s.pos++
		if arith := s.doubleParens(); arith != nil {
			b.add(s, arith)
		} else {
			b.add(s, &ast.Substitution{Body: s.commands(true)})
		}
	case c == '[':
		line := s.currentLine()
		s.pos++
		b.add(s, &ast.Arith{Expr: s.operand(region{quoting: nested, stops: "]", open: '[', close: ']'})})
		if !s.accept(']') {
			s.unclosed(line, ']')
		}
	case c == '\'' && quotesWork:
		b.add(s, &ast.Quoted{Text: s.singleQuoted(true), Quote: c})
	case c == '"' && quotesWork:
		b.add(s, s.doubleQuoted())
	case isDigit(c) || strings.IndexByte(specialParams, c) >= 0:
		s.pos++
		b.add(s, &ast.Param{Name: string([]byte{c})})
	default:
		if name := s.name(); name != "" {
			b.add(s, &ast.Param{Name: name})
		} else {
			b.text = append(b.text, '$')
		}
	}
}

// doubleParens reads arithmetic after one "(". It reads nothing if the
// parentheses turn out to be a subshell's.
func (s *scanner) doubleParens() *ast.Arith {
	start, line := s.pos, s.currentLine()
	if !s.accept('(') {
		return nil
	}
	expr := s.arithmetic(")")
	if !s.accept(')') {
		s.unclosed(line, ')')
	}
	if !s.accept(')') {
		s.pos = start
		return nil
	}
	return &ast.Arith{Expr: expr}
}

func (s *scanner) arithmetic(stops string) *ast.Word {
	return s.operand(region{quoting: nested, stops: stops, open: '(', close: ')'})
}

// braced reads ${...} after its brace.
func (s *scanner) braced(start int, outer region) ast.Part {
	line := s.currentLine()
	param := &ast.Param{Braced: true}
	valid := s.paramName(param) && s.paramOperator(param, outer)
	if !valid || s.peek() != '}' {
		valid = false
		s.operand(region{stops: "}", inQuotes: true})
	}
	if !s.accept('}') {
		s.unclosed(line, '}')
	}
	if !valid {
		return &ast.Bad{Message: s.keep(s.src[start:s.pos]) + ": bad substitution"}
	}
	return param
}

func (s *scanner) paramName(param *ast.Param) bool {
	if c, next := s.peek(), s.ahead(1); c == '#' || c == '!' {
		isName := isDigit(next) || ast.NameLength(string(next)) > 0
		isSpecial := strings.IndexByte(specialParams, next) >= 0
		if isName || isSpecial && (s.ahead(2) == '}' || c == '!' && strings.IndexByte("@*#?", next) >= 0) {
			param.Length, param.Indirect = c == '#', c == '!'
			s.pos++
		}
	}
	if c := s.peek(); strings.IndexByte(specialParams, c) >= 0 {
		param.Name = string([]byte{c})
		s.pos++
		return true
	}
	if param.Name = s.digits(); param.Name != "" {
		return true
	}
	if param.Name = s.name(); param.Name != "" && s.accept('[') {
		param.Subscript = s.operand(region{stops: "]", open: '[', close: ']'})
		return s.accept(']') && param.Subscript.Text != ""
	}
	return param.Name != ""
}

func (s *scanner) digits() string {
	start := s.pos
	for isDigit(s.ahead(0)) {
		s.pos++
	}
	return strings.Clone(s.src[start:s.pos])
}

var paramOperators = [...]string{
	":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", "~~", "~", ":",
	"@Q", "@E", "@P", "@A", "@a", "@K", "@k", "@U", "@u", "@L",
}

func (s *scanner) paramOperator(param *ast.Param, outer region) bool {
	c := s.peek()
	if c == '}' || param.Length {
		return true
	}
	if param.Indirect && param.Subscript == nil && ast.IsName(param.Name) && (c == '*' || c == '@') && s.ahead(1) == '}' {
		param.Op = string([]byte{c})
		s.pos++
		return true
	}
	for _, op := range paramOperators {
		if strings.HasPrefix(s.src[s.pos:], op) {
			param.Op = op
			s.pos += len(op)
			return s.paramOperands(param, outer)
		}
	}
	return false
}

func (s *scanner) paramOperands(param *ast.Param, outer region) bool {
	r := region{stops: "}", inQuotes: outer.inQuotes || outer.quoting != bare}
	switch op := param.Op; {
	case op[0] == '@':
	case op == ":":
		if s.peek() == '}' {
			return false
		}
		// The colon of a ?: does not end the offset.
		param.Operands[0] = s.operand(region{quoting: nested, stops: ":}", open: '?', close: ':'})
		if s.accept(':') {
			param.Operands[1] = s.arithmetic("}")
		}
	case op[0] == '/':
		b := builder{start: s.pos}
		if op == "//" && s.accept('/') {
			b.text = append(b.text, '/')
		}
		s.scan(&b, region{stops: "/}", inQuotes: r.inQuotes})
		if param.Operands[0] = b.word(s); s.accept('/') {
			param.Operands[1] = s.operand(r)
		}
	default:
		if outer.quoting != bare && strings.IndexByte("-=?+", op[len(op)-1]) >= 0 {
			r.quoting = nested
		}
		param.Operands[0] = s.operand(r)
	}
	return true
}
