package bash_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// generator writes small scripts that always end.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) value() string {
	return g.pick(`''`, `a`, `'a b'`, `' a  b '`, `a:b::`, `:`, `'*'`, `é.x`, `12`, `-3`, `"it's"`, `ab.ab`, `$'a\tb\n'`)
}

func (g generator) arithmetic(depth int) string {
	if depth == 0 {
		return g.pick("0", "1", "7", "n", "$n", "${#x}", "0x1f", "017", "-2", "9223372036854775807", "n++", "--n", "v[1]")
	}
	left, right := g.arithmetic(depth-1), g.arithmetic(depth-1)
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("(%s ? %s : %s)", left, right, g.arithmetic(0))
	case 1:
		return fmt.Sprintf("%s(n %s %s)", g.pick("!", "~", "- "), g.pick("=", "+=", "*=", "^=", "|="), right)
	case 2:
		return fmt.Sprintf("%s %s ((%s) | 1)", left, g.pick("/", "%"), right)
	}
	return left + g.pick(" + ", " - ", " * ", " < ", " >= ", " == ", " != ", " & ", " | ", " ^ ", " && ", " || ", " , ") + right
}

func (g generator) parameter(depth int) string {
	name, pattern := g.pick("x", "y", "u", "1", "@", "*", "a[@]", "a[*]", "a[1]"), g.pick("a", "*", "?", "[ab]", "*b", "a*", `"*"`, `\ `, ".", "$y", `"$y"`)
	switch g.IntN(8) {
	case 0:
		return "${" + name + g.pick("-", ":-", "+", ":+") + g.word(depth-1) + "}"
	case 1:
		return "${" + name + g.pick("#", "##", "%", "%%") + pattern + "}"
	case 2:
		return "${" + name + g.pick("/", "//", "/#", "/%") + pattern + g.pick("", "/", "/Z", "/&&", `/"$x"`) + "}"
	case 3:
		return "${" + name + g.pick(":1", ": -1", ":1:1", ":2:5") + "}"
	case 4:
		return "${" + name + g.pick("^", "^^", ",,", "@Q") + "}"
	case 5:
		return "${#" + name + "}"
	}
	return "${" + name + "}"
}

func (g generator) word(depth int) string {
	var word strings.Builder
	for range 1 + g.IntN(2) {
		switch choice := g.IntN(8); {
		case depth == 0 || choice < 2:
			word.WriteString(g.pick("p", `""`, `"q r"`, `\$`, "$x", `"$y"`))
		case choice < 4:
			word.WriteString(g.parameter(depth))
		case choice < 7:
			word.WriteString(`"` + g.parameter(depth) + `"`)
		default:
			word.WriteString("$((" + g.arithmetic(2) + "))")
		}
	}
	return word.String()
}

func (g generator) line() string {
	return fmt.Sprintf("x=%s y=%s n=3 v=(4 5) a=(%s %s); set -- %s %s; IFS=%s; printf '<%%s>' %s; echo",
		g.value(), g.value(), g.value(), g.value(), g.value(), g.value(), g.pick(`$' \t\n'`, `$' \t\n'`, `' :'`), g.word(2))
}

func TestGeneratedScriptsAgreeWithRealBash(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 8 {
		lines := make([]string, 250)
		for i := range lines {
			lines[i] = g.line()
		}
		script := "set -f\n" + strings.Join(lines, "\necho ==\n")
		want, got := strings.Split(runReal(t, script), "\n==\n"), strings.Split(runHere(t, script), "\n==\n")
		if len(got) != len(want) {
			t.Fatalf("%d results, want %d", len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("%s\n got %q\nwant %q", lines[i], got[i], want[i])
			}
		}
	}
}
