package bash_test

import (
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
)

// FuzzArithmetic checks that an expression compiled around its expansions gives
// what the same text gives when it is expanded first.
func FuzzArithmetic(f *testing.F) {
	for _, seed := range []string{"N+1", "a[N]++ * -N", "x = N ? 2#11 : N ** 2, x <<= 1", "1 / (N - 3)", "N N", "10#N"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if len(expression) > 100 || !balanced(expression) {
			return
		}
		sh, text := newShell(t), strings.ReplaceAll(expression, "N", "${n}")
		compiled, _ := sh.Exec(t.Context(), "(n=3; echo $(( "+text+" )) $x ${a[@]})")
		expanded, _ := sh.Exec(t.Context(), "(echo $(( $1 )) $x ${a[@]})", bash.Args(strings.ReplaceAll(expression, "N", "3")))
		if compiled.Stdout != expanded.Stdout || len(compiled.Unsupported)+len(expanded.Unsupported) > 0 {
			t.Errorf("%s: %+v, but expanded first %+v", expression, compiled, expanded)
		}
	})
}

func balanced(text string) bool {
	depth := 0
	for _, c := range text {
		if depth += strings.Count(string(c), "(") - strings.Count(string(c), ")"); depth < 0 || !strings.ContainsRune("Nax0123456789 +-*/%<>=!&|^~?:,#()[]", c) {
			return false
		}
	}
	return depth == 0
}
