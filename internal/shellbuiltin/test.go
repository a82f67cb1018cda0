package shellbuiltin

import (
	"fmt"
	"strings"

	"github.com/whelk-sh/whelk/internal/interp"
)

// tester evaluates the arguments of test. Its first problem sticks.
type tester struct {
	r       *runner
	args    []string
	depth   int
	problem string
}

func test(r *runner, args []string) int {
	t := tester{r: r, args: args[1:]}
	if args[0] == "[" {
		if len(t.args) == 0 || t.args[len(t.args)-1] != "]" {
			complain(r, args[0], "missing `]'")
			return misuse
		}
		t.args = t.args[:len(t.args)-1]
	}
	result := t.byCount(t.args)
	if t.problem != "" {
		complain(r, args[0], "%s", t.problem)
		return misuse
	}
	return interp.Status(result)
}

func (t *tester) fail(format string, args ...any) bool {
	if t.problem == "" {
		t.problem = fmt.Sprintf(format, args...)
	}
	t.args = nil
	return false
}

func isUnary(op string) bool {
	return len(op) == 2 && op[0] == '-' && strings.IndexByte("abcdefghknoprstuvwxzGLNORS", op[1]) >= 0
}

func isBinary(op string) bool {
	switch op {
	case "=", "==", "!=", "<", ">", "-nt", "-ot", "-ef":
		return true
	}
	return interp.Comparison(op) != nil
}

// byCount follows POSIX's rules for up to four arguments.
func (t *tester) byCount(args []string) bool {
	switch n := len(args); {
	case n < 2:
		return n == 1 && args[0] != ""
	case n == 3 && isBinary(args[1]):
		return t.binary(args[0], args[1], args[2])
	case n == 3 && args[1] == "-a":
		return args[0] != "" && args[2] != ""
	case n == 3 && args[1] == "-o":
		return args[0] != "" || args[2] != ""
	case n <= 4 && args[0] == "!":
		return !t.byCount(args[1:])
	case n == 2 && isUnary(args[0]):
		return t.r.TestUnary(args[0], args[1])
	case n == 2:
		return t.fail("%s: unary operator expected", args[0])
	case n <= 4 && args[0] == "(" && args[n-1] == ")":
		return t.byCount(args[1 : n-1])
	case n == 3:
		return t.fail("%s: binary operator expected", args[1])
	}
	result := t.or()
	if len(t.args) > 0 && strings.HasPrefix(t.args[0], "-") {
		return t.fail("syntax error: `%s' unexpected", t.args[0])
	} else if len(t.args) > 0 {
		return t.fail("too many arguments")
	}
	return result
}

func (t *tester) accept(word string) bool {
	if len(t.args) == 0 || t.args[0] != word {
		return false
	}
	t.args = t.args[1:]
	return true
}

func (t *tester) or() bool {
	result := t.and()
	for t.accept("-o") {
		result = t.and() || result
	}
	return result
}

func (t *tester) and() bool {
	result := t.term()
	for t.accept("-a") {
		result = t.term() && result
	}
	return result
}

func (t *tester) term() bool {
	negated := false
	for t.r.Work(20); t.accept("!"); {
		negated = !negated
	}
	return t.primary() != negated
}

func (t *tester) primary() bool {
	switch args := t.args; {
	case len(args) == 0:
		return t.fail("argument expected")
	case t.accept("("):
		t.depth++
		if err := t.r.Meter.CheckDepth(t.depth); err != nil {
			return t.fail("%v", err)
		}
		result := t.or()
		if t.depth--; len(t.args) == 0 {
			return t.fail("`)' expected")
		} else if !t.accept(")") {
			return t.fail("`)' expected, found %s", t.args[0])
		}
		return result
	case len(args) >= 3 && isBinary(args[1]):
		t.args = args[3:]
		return t.binary(args[0], args[1], args[2])
	case len(args) >= 2 && isUnary(args[0]):
		t.args = args[2:]
		return t.r.TestUnary(args[0], args[1])
	default:
		t.args = args[1:]
		return args[0] != ""
	}
}

func (t *tester) binary(x, op, y string) bool {
	switch op {
	case "=", "==":
		return x == y
	case "!=":
		return x != y
	}
	holds := interp.Comparison(op)
	if holds == nil {
		return t.r.TestBinary(op, x, y)
	}
	return holds(t.integer(x), t.integer(y))
}

func (t *tester) integer(text string) int64 {
	n, ok := integer(text)
	if !ok {
		t.fail("%s: integer expression expected", text)
	}
	return n
}
