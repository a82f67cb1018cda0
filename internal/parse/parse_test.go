package parse_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/parse"
)

// reprint parses a script and prints it as the body of a function.
func reprint(t *testing.T, source string) (string, error) {
	t.Helper()
	meter := budget.Unlimited(t.Context())
	parser := parse.New(meter, source, 1, nil)
	var all ast.List
	for {
		chunk, err := parser.Next(parse.Options{Extglob: true})
		if meter.Held() != 0 {
			t.Fatalf("%d bytes are still charged", meter.Held())
		}
		if errors.Is(err, io.EOF) {
			return ast.Format(&ast.Stmt{Command: &ast.Group{Body: all}}), nil
		} else if err != nil {
			return "", err
		}
		all = append(all, chunk.List...)
	}
}

var shapes = map[string]string{
	"a|b&&! c||d&e":                   "{ a | b && ! c || d & e; }",
	"! ! a":                           "{ a; }",
	"((a); b)":                        "{ ( ( a ); b ); }",
	"m[x.y/z]=1 m[a b]+=2":            "{ m[x.y/z]=1 m[a b]+=2; }",
	"[[ ! a && b || c =~ (x y)|z ]]":  "{ [[ ! -n a && -n b || c =~ (x y)|z ]]; }",
	"f() { a; } && b":                 "{ function f () \n{ \n    a\n} && b; }",
	"echo \xff'\r' $((1 $op 2)) # \\": "{ echo \xff'\r' $((1 $op 2)); }",
	"a |& b":                          "{ a 2>&1 | b; }",
	"cat <<E; b\nx\nE":                "{ cat <<E\nx\nE\n\nb; }",
}

func TestShapes(t *testing.T) {
	for source, want := range shapes {
		if got, err := reprint(t, source); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestLinesAreFetchedOnlyWhenNeeded(t *testing.T) {
	lines, prompts := strings.SplitAfter("if a\nthen cat <<E\nx\nE\nfi\nunread\n", "\n"), ""
	parser := parse.New(budget.Unlimited(t.Context()), "", 1, func(continued bool) (line string, ok bool) {
		prompts += map[bool]string{false: "$", true: ">"}[continued]
		line, lines = lines[0], lines[1:]
		return line, true
	})
	if _, err := parser.Next(parse.Options{}); err != nil || prompts != "$>>>>" {
		t.Errorf("prompts %q, error %v", prompts, err)
	}
}

// FuzzParse checks that only syntax errors and limits stop the parser, and that
// a script on one line prints as one that parses to the same.
func FuzzParse(f *testing.F) {
	for source := range shapes {
		f.Add(source)
	}
	f.Add("case $x in (a|b) for i in ${y:-\"z\"}; do `c`; done;; esac; for ((;;)) { a=(1 [2]=3) >&2; }")
	f.Fuzz(func(t *testing.T, source string) {
		printed, err := reprint(t, source)
		_, isSyntax := errors.AsType[*parse.Error](err)
		if _, isLimit := errors.AsType[*budget.Error](err); err != nil && !isSyntax && !isLimit {
			t.Fatal(err)
		}
		if err != nil || printed == "{  }" || strings.ContainsAny(source, "\\<>\x00") || strings.Contains(source, "coproc") {
			return
		}
		if _, err := reprint(t, printed); err != nil {
			t.Errorf("%q printed as %q: %v", source, printed, err)
		}
	})
}
