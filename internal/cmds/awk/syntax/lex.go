package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endOfSource tokenKind = iota
	symbol                // an operator, a keyword or a newline
	name
	callName // a name with "(" right after it
	number
	text
)

type token struct {
	kind  tokenKind
	text  string
	num   float64
	start int
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

// NameLength is the length of the identifier that starts s, or 0.
func NameLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || n > 0 && isDigit(s[n])) {
		n++
	}
	if n > 0 && len(s) > n+2 && s[n:n+2] == "::" && isLetter(s[n+2]) {
		for n += 2; n < len(s) && (isLetter(s[n]) || isDigit(s[n])); {
			n++
		}
	}
	return n
}

func (p *parser) skipBlanks() {
	for p.pos < len(p.src) {
		switch rest := p.src[p.pos:]; {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r':
			p.pos++
		case strings.HasPrefix(rest, "\\\n") || strings.HasPrefix(rest, "\\\r\n"):
			p.pos += strings.IndexByte(rest, '\n') + 1
			p.at.Line++
		case rest[0] == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			p.pos += len(comment)
		default:
			return
		}
	}
}

// advance reads the next token, and returns the text of the one before.
func (p *parser) advance() string {
	previous := p.tok.text
	if p.is("\n") {
		p.at.Line++
	}
	p.skipBlanks()
	p.tok = token{kind: symbol, start: p.pos}
	rest := p.src[p.pos:]
	switch {
	case rest == "":
		p.tok.kind = endOfSource
	case isLetter(rest[0]):
		p.tok.text = rest[:NameLength(rest)]
		if p.pos += len(p.tok.text); isKeyword(p.tok.text) {
			break
		}
		if p.tok.kind = name; strings.HasPrefix(p.src[p.pos:], "(") {
			p.tok.kind = callName
		}
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		var size int
		p.tok.num, size = ScanConstant(rest)
		p.tok.kind, p.pos = number, p.pos+size
	case rest[0] == '"':
		p.tok.kind, p.tok.text = text, p.quoted()
	default:
		p.tok.text = rest[:operatorLength(rest)]
		p.pos += len(p.tok.text)
		p.tok.text = strings.Replace(p.tok.text, "**", "^", 1)
	}
	return previous
}

func operatorLength(s string) int {
	if strings.HasPrefix(s, "**=") {
		return 3
	}
	switch s[:min(2, len(s))] {
	case "+=", "-=", "*=", "/=", "%=", "^=", "**", "==", "!=", "<=", ">=", "&&", "||", "++", "--", ">>", "!~", "|&":
		return 2
	}
	return 1
}

func (p *parser) quoted() string {
	start := p.pos + 1
	for p.pos = start; p.pos < len(p.src) && p.src[p.pos] != '\n'; p.pos++ {
		switch p.src[p.pos] {
		case '"':
			p.pos++
			return Unescape(p.src[start:p.pos-1], p.warnEscape)
		case '\\':
			if p.pos++; strings.HasPrefix(p.src[p.pos:], "\n") {
				p.at.Line++
			}
		}
	}
	p.pos = min(p.pos, len(p.src))
	p.failAtToken("unterminated string")
	return ""
}

func (p *parser) warnEscape(c byte) {
	if !p.warned[c] {
		p.warned[c] = true
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s warning: escape sequence `\\%c' treated as plain `%[2]c'", p.Where(p.at), c))
	}
}

// regex reads a regular expression whose opening slash starts the current token.
func (p *parser) regex() string {
	start, listStart, depth := p.tok.start+1, 0, 0
	for i := start; i < len(p.src) && p.src[i] != '\n'; i++ {
		switch c := p.src[i]; {
		case c == '\\':
			i++
		case c == '[' && depth == 0:
			depth, listStart = 1, i
		case c == '[' && strings.HasPrefix(p.src[i:], "[:"):
			depth++
		case c == ']' && depth > 0 && p.src[listStart:i] != "[" && p.src[listStart:i] != "[^":
			depth--
		case c == '/' && depth == 0:
			pattern := p.src[start:i]
			p.pos, p.at.Line = i+1, p.at.Line+int32(strings.Count(pattern, "\n"))
			p.advance()
			return strings.ReplaceAll(pattern, "\\\n", "")
		}
	}
	p.failAtToken("unterminated regexp")
	return ""
}

// Unescape replaces the escapes of a string. For one that means nothing it
// drops the backslash and calls unknown.
func Unescape(s string, unknown func(c byte)) string {
	before, rest, found := strings.Cut(s, `\`)
	if !found {
		return s
	}
	out := make([]byte, 0, len(s))
	for ; found && rest != ""; before, rest, found = strings.Cut(rest, `\`) {
		out = append(out, before...)
		c, size := NumericEscape(rest)
		if i := strings.IndexByte(`abfnrtv\"`, rest[0]); i >= 0 {
			c, size = "\a\b\f\n\r\t\v\\\""[i], 1
		} else if size == 0 {
			if c, size = rest[0], 1; c == '\n' {
				rest = rest[1:]
				continue
			}
			unknown(c)
		}
		out, rest = append(out, c), rest[size:]
	}
	if out = append(out, before...); found {
		out = append(out, '\\')
	}
	return string(out)
}

// NumericEscape reads the octal or hexadecimal escape whose text, after the
// backslash, starts s. The size is 0 if there is none.
func NumericEscape(s string) (c byte, size int) {
	first, base := 0, 8
	if s[0] == 'x' {
		first, base = 1, 16
	}
	for size = first; size < min(3, len(s)) && digitValue(s[size]) < base; size++ {
		c = c*byte(base) + byte(digitValue(s[size]))
	}
	if size == first {
		return 0, 0
	}
	return c, size
}

func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

// ScanConstant reads the number that starts s, which may be octal or hexadecimal.
func ScanConstant(s string) (value float64, size int) {
	value, size = ScanDecimal(s)
	first, base := 1, 8
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' && digitValue(s[2]) < 16 {
		first, base = 2, 16
	} else if size < 2 || s[0] != '0' || strings.ContainsAny(s[:size], ".eE89") {
		return value, size
	}
	for value, size = 0, first; size < len(s) && digitValue(s[size]) < base; size++ {
		value = value*float64(base) + float64(digitValue(s[size]))
	}
	return value, size
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// ScanDecimal reads the unsigned number that starts s. The size is 0 if there is none.
func ScanDecimal(s string) (value float64, size int) {
	var mantissa int64
	for ; size < len(s) && isDigit(s[size]); size++ {
		mantissa = mantissa*10 + int64(s[size]-'0')
	}
	digits, decimals := size, 0
	if size < len(s) && s[size] == '.' {
		for size++; size < len(s) && isDigit(s[size]); size++ {
			mantissa = mantissa*10 + int64(s[size]-'0')
		}
		decimals = size - digits - 1
	}
	if digits += decimals; digits == 0 {
		return 0, 0
	}
	exponent := 0
	if size+1 < len(s) && s[size]|0x20 == 'e' {
		exponent = exponentLength(s[size:])
	}
	switch {
	case exponent > 0 || digits >= len(powersOfTen):
		value, _ = strconv.ParseFloat(s[:size+exponent], 64) // out of range gives the infinity that C gives
	case decimals == 0:
		value = float64(mantissa)
	default: // both numbers are exact, so the quotient is correctly rounded
		value = float64(mantissa) / powersOfTen[decimals]
	}
	return value, size + exponent
}

func exponentLength(s string) int {
	first := 1
	if s[1] == '+' || s[1] == '-' {
		first++
	}
	size := first
	for size < len(s) && isDigit(s[size]) {
		size++
	}
	if size == first {
		return 0
	}
	return size
}
