// Package expr is the expr command.
package expr

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "expr", Run: run}} }

const (
	invalidStatus = 2
	maxDigits     = 20_000
)

var spec = getopt.Spec{
	Usage: "EXPRESSION\nPrint the value of EXPRESSION. The operators, loosest first: | & < <= = != >= > + - * / % :\n" +
		"and match STRING REGEXP, substr STRING POS LENGTH, index STRING CHARS, length STRING, + TOKEN, ( EXPRESSION ).",
	Status: invalidStatus,
}

var precedence = [...][]string{{"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"}}

// evaluator works while it parses. After an error it consumes nothing more.
type evaluator struct {
	call    *command.Call
	rest    []string
	depth   int
	skipped bool // this operand's value cannot matter
	err     error
}

func run(_ context.Context, c *command.Call) error {
	args := c.Args
	switch {
	case len(args) == 1 && (args[0] == "--help" || args[0] == "--version"):
		_, _, err := spec.Parse(c)
		return err
	case len(args) > 0 && args[0] == "--":
		args = args[1:]
	}
	if len(args) == 0 {
		return spec.Fail(c, "missing operand")
	}
	e := evaluator{call: c, rest: args}
	value := e.binary(0)
	if len(e.rest) > 0 {
		e.fail("syntax error: unexpected argument %s", gnu.Curly(e.rest[0]))
	}
	if e.err != nil {
		return e.err
	}
	if c.Stdout.Print(value, "\n"); isNull(value) {
		return command.Exit(1)
	}
	return nil
}

func (e *evaluator) stop(err error) {
	if e.err == nil && err != nil {
		e.err, e.rest = err, nil
	}
}

func (e *evaluator) fail(format string, args ...any) string {
	if e.err == nil {
		e.stop(e.call.Fatal(invalidStatus, format, args...))
	}
	return ""
}

func (e *evaluator) previous() string { return gnu.Curly(e.call.Args[len(e.call.Args)-len(e.rest)-1]) }

func (e *evaluator) next() string {
	if len(e.rest) == 0 {
		return e.fail("syntax error: missing argument after %s", e.previous())
	}
	token := e.rest[0]
	e.rest = e.rest[1:]
	return token
}

func isNull(s string) bool { return s != "-" && strings.Trim(strings.TrimPrefix(s, "-"), "0") == "" }

func isInteger(s string) bool {
	digits, rest := gnu.CutDigits(strings.TrimPrefix(s, "-"))
	return digits != "" && rest == ""
}

func (e *evaluator) binary(level int) string {
	if level == len(precedence) {
		return e.primary()
	}
	left := e.binary(level + 1)
	for len(e.rest) > 0 && slices.Contains(precedence[level], e.rest[0]) {
		operator, skipped := e.next(), e.skipped
		e.skipped = skipped || operator == "|" && !isNull(left) || operator == "&" && isNull(left)
		right := e.binary(level + 1)
		e.stop(e.call.Meter.Work(len(left) + len(right)))
		if e.skipped = skipped; !skipped && e.err == nil {
			left = e.apply(operator, left, right)
		}
	}
	return left
}

func (e *evaluator) apply(operator, left, right string) string {
	switch operator {
	case "|":
		if !isNull(left) {
			return left
		} else if !isNull(right) {
			return right
		}
		return "0"
	case "&":
		if isNull(left) || isNull(right) {
			return "0"
		}
		return left
	case ":":
		return e.match(left, right)
	case "+", "-", "*", "/", "%":
		return e.arithmetic(operator[0], left, right)
	}
	order := strings.Compare(left, right)
	if isInteger(left) && isInteger(right) {
		order = e.integer(left).Cmp(e.integer(right))
	}
	if operator == "!=" && order != 0 || operator != "!=" && strings.Contains(operator, "<=>"[order+1:order+2]) {
		return "1"
	}
	return "0"
}

func (e *evaluator) integer(text string) *big.Int {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return big.NewInt(n)
	}
	if len(text) > maxDigits {
		e.fail("a number has more than %d digits", maxDigits)
		return big.NewInt(1)
	}
	e.stop(e.call.Meter.Work(len(text) * len(text) / 100))
	n, _ := new(big.Int).SetString(text, 10)
	return n
}

func (e *evaluator) arithmetic(operator byte, left, right string) string {
	switch {
	case !isInteger(left) || !isInteger(right):
		return e.fail("non-integer argument")
	case isNull(right) && (operator == '/' || operator == '%'):
		return e.fail("division by zero")
	}
	a, b := e.integer(left), e.integer(right)
	switch operator {
	case '+':
		a.Add(a, b)
	case '-':
		a.Sub(a, b)
	case '*':
		a.Mul(a, b)
	case '/':
		a.Quo(a, b)
	default:
		a.Rem(a, b)
	}
	return a.String()
}

func (e *evaluator) primary() string {
	e.depth++
	defer func() { e.depth-- }()
	e.stop(e.call.Meter.CheckDepth(e.depth))
	switch token := e.next(); token {
	case "+":
		return e.next()
	case "(":
		return e.parenthesized()
	case ")":
		return e.fail("syntax error: unexpected ')'")
	case "length":
		return strconv.Itoa(e.length(e.primary()))
	case "match":
		text, pattern := e.primary(), e.primary()
		if e.skipped || e.err != nil {
			return text
		}
		return e.match(text, pattern)
	case "index":
		return e.index(e.primary(), e.primary())
	case "substr":
		return e.substring(e.primary(), e.primary(), e.primary())
	default:
		return token
	}
}

func (e *evaluator) parenthesized() string {
	value := e.binary(0)
	switch {
	case len(e.rest) == 0:
		return e.fail("syntax error: expecting ')' after %s", e.previous())
	case e.rest[0] != ")":
		return e.fail("syntax error: expecting ')' instead of %s", gnu.Curly(e.rest[0]))
	}
	e.next()
	return value
}

func (e *evaluator) length(s string) int {
	if e.stop(e.call.Meter.Work(len(s))); e.call.UTF8() {
		return utf8.RuneCountInString(s)
	}
	return len(s)
}

// skip drops the first n characters.
func (e *evaluator) skip(s string, n int) string {
	if e.stop(e.call.Meter.Work(len(s))); !e.call.UTF8() {
		return s[min(n, len(s)):]
	}
	for i := range s {
		if n--; n < 0 {
			return s[i:]
		}
	}
	return ""
}

func (e *evaluator) index(text, chars string) string {
	if e.stop(e.call.Meter.Work(len(text) * (1 + len(chars)/32))); e.err != nil {
		return ""
	}
	at := strings.IndexAny(text, chars)
	if !e.call.UTF8() {
		at = slices.IndexFunc([]byte(text), func(b byte) bool { return strings.IndexByte(chars, b) >= 0 })
	}
	if at < 0 {
		return "0"
	}
	return strconv.Itoa(e.length(text[:at]) + 1)
}

func (e *evaluator) substring(text, position, length string) string {
	start, _ := strconv.Atoi(position) // too large, it is clamped
	count, _ := strconv.Atoi(length)
	if !isInteger(position) || !isInteger(length) || start < 1 || count < 1 {
		return ""
	}
	text = e.skip(text, start-1)
	return text[:len(text)-len(e.skip(text, count))]
}

func (e *evaluator) match(text, pattern string) string {
	var flags regex.Flags
	if !e.call.UTF8() {
		flags = regex.Bytes
	}
	re, err := regex.Compile(e.call.Meter, pattern, flags)
	if malformed, ok := errors.AsType[*regex.SyntaxError](err); ok {
		return e.fail("%v", malformed)
	}
	var found []int
	if err == nil {
		found, err = re.FindString(e.call.Meter, text, 0, nil)
	}
	if e.stop(err); err != nil {
		return ""
	}
	matched := found != nil && found[0] == 0
	switch {
	case re.NumGroups() == 0 && matched:
		return strconv.Itoa(e.length(text[:found[1]]))
	case re.NumGroups() == 0:
		return "0"
	case matched && found[2] >= 0:
		return text[found[2]:found[3]]
	}
	return ""
}
