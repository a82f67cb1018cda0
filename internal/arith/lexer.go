package arith

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/parse"
)

// The tokens that are not operators.
const (
	end     = ""
	number  = "0"
	name    = "a"
	hole    = "$"
	preIncr = "++a"
	preDecr = "--a"
)

var operators = [...]string{
	"<<=", ">>=", "**", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
	"+", "-", "*", "/", "%", "<", ">", "&", "|", "^", "!", "~", "=", "?", ":", ",", "(", ")",
}

const blanks = " \t\n\r"

// next reads a token into p.token and p.word.
func (p *parser) next() {
	p.c.Work(tokenCost)
	p.c.Charge(tokenCost)
	p.cost += tokenCost
	previous := p.token
	rest := strings.TrimLeft(p.text[p.pos:], blanks)
	if p.pos = len(p.text) - len(rest); rest == "" {
		p.token = end
		return
	}
	p.start = p.pos
	switch {
	case rest[0] == HoleMark[0]:
		p.token, p.word = hole, HoleMark
	case ast.NameLength(rest) > 0:
		p.token, p.word = name, p.reference(rest)
	case '0' <= rest[0] && rest[0] <= '9':
		p.token, p.word = number, rest[:len(rest)-len(strings.TrimLeft(rest, digits+"#"))]
	default:
		p.operator(rest, previous)
	}
	p.pos += len(p.word)
}

func (p *parser) reference(text string) string {
	_, _, _, rest := parse.SplitSubscript(text)
	word := text[:len(text)-len(rest)]
	if p.c.Work(len(word)); strings.HasPrefix(rest, "[") && !strings.HasSuffix(word, "]") {
		p.fail("bad array subscript")
	}
	return word
}

func (p *parser) operator(text, previous string) {
	for _, op := range operators {
		if !strings.HasPrefix(text, op) {
			continue
		}
		p.token, p.word = op, op
		if op != "++" && op != "--" || previous == name {
			return
		}
		if ast.NameLength(strings.TrimLeft(text[2:], blanks)) > 0 {
			p.token += name
		} else {
			p.token, p.word = op[:1], op[:1]
		}
		return
	}
	if previous == name || previous == number || previous == hole {
		p.fail("syntax error: invalid arithmetic operator")
	}
	p.fail("syntax error: operand expected")
}

const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"

// parseNumber reads a constant in any base, and wraps around as bash does.
func parseNumber(word string) (n int64, problem string) {
	base, based := int64(10), false
	if strings.HasPrefix(word, "0x") || strings.HasPrefix(word, "0X") {
		base, based, word = 16, true, word[2:]
	} else if word[0] == '0' && len(word) > 1 {
		base, based = 8, true
	}
	for i := range len(word) {
		if word[i] == '#' {
			switch {
			case based:
				return 0, "invalid number"
			case n < 2 || n > 64:
				return 0, "invalid arithmetic base"
			case i == len(word)-1:
				return 0, "invalid integer constant"
			}
			base, based, n = n, true, 0
			continue
		}
		digit := int64(strings.IndexByte(digits, word[i]))
		if base <= 36 && 36 <= digit && digit < 62 {
			digit -= 26
		}
		if digit >= base {
			return 0, "value too great for base"
		}
		n = n*base + digit
	}
	return n, ""
}
