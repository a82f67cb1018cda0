package regex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
)

func meter(t testing.TB) *budget.Meter { return budget.Unlimited(t.Context()) }

func mustCompile(t testing.TB, pattern string, flags Flags) *Regexp {
	t.Helper()
	re, err := Compile(meter(t), pattern, flags)
	if err != nil {
		t.Fatalf("Compile(%q): %v", pattern, err)
	}
	return re
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		pattern string
		flags   Flags
		text    string
		want    []int
	}{
		{`a|ab|abc`, Extended, "xabcd", []int{1, 4}},
		{`a|ab|abc`, Perl, "xabcd", []int{1, 2}},
		{`(a+)(b)?(c*)`, Extended, "-aac", []int{1, 4, 1, 3, -1, -1, 3, 4}},
		{`(a*)*`, Extended, "b", []int{0, 0, 0, 0}},
		{`(a*)+`, Extended, "aab", []int{0, 2, 0, 2}},
		{`(a?){1,2}`, Extended, "a", []int{0, 1, 0, 1}},
		{`яé`, IgnoreCase, "ѯÉ Яé", []int{5, 9}},
		{`\(.\)\1`, 0, "abccd", []int{2, 4, 2, 3}},
		{`\(é\)\1`, IgnoreCase, "Éé", []int{0, 4, 0, 2}},
		{`*a\{2\}`, 0, "*aaa", []int{0, 3}},
		{`a^$b`, 0, "a^$b", []int{0, 4}},
		{`\<w\w*\>`, 0, "éw wé.", []int{4, 7}},
		{`^b$`, Multiline, "a\nb\nc", []int{2, 3}},
		{`^b$`, 0, "a\nb\nc", nil},
		{`^.$`, 0, "é", []int{0, 2}},
		{`^.$`, Bytes, "é", nil},
		{`a.b`, 0, "a\xffb", nil},
		{"\xff", 0, "a\xffb", []int{1, 2}},
		{`[]a-]+`, Extended, "x]-a", []int{1, 4}},
		{`[[:upper:]]+`, Extended, "aÉBc", []int{1, 4}},
		{`a{,2}x{`, Extended | Grep, "aaax{", []int{1, 5}},
		{`[\]\t]+\y`, Awk, "]\ta", []int{0, 2}},
		{`a.c`, Literal | WholeWord, "abc a.cd a.c", []int{9, 12}},
		{`k=\K\d+`, Perl, "k= k=23;", []int{5, 7}},
		{`a$`, Perl | FinalNewline, "a\na\n", []int{2, 3}},
		{`k=\K\d+?(?=;)`, Perl, "k=1 k=23;", []int{6, 8}},
		{`(?<!a|bb)c`, Perl, "ac bbc c", []int{7, 8}},
		{`(?>a+)a|b++`, Perl, "aabb", []int{2, 4}},
		{`(?i)(?<x>a)\k<x>\Q.*\E`, Perl, "aA.*", []int{0, 4, 0, 1}},
		{`\p{Greek}+`, Rust, "aβγ", []int{1, 5}},
		{`a*b`, 0, strings.Repeat("a", 999) + " ab", []int{1000, 1002}},
		{`(a|aa)*(a|aa)*c|(a*)b`, Extended, strings.Repeat("a", 99) + "b", []int{0, 100, -1, -1, -1, -1, 0, 99}},
	} {
		got, err := mustCompile(t, c.pattern, c.flags).FindString(meter(t), c.text, 0, nil)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q on %q = %v, %v; want %v", c.pattern, c.text, got, err, c.want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		pattern string
		flags   Flags
		want    string
	}{
		{`a\(`, 0, errOpenParen},
		{`a\)`, 0, errCloseParen},
		{`a\{1`, 0, errOpenBrace},
		{`a{2,1}`, Extended, errInterval},
		{`*a`, Extended, errNothingToRep},
		{`[b-a]`, 0, errRange},
		{`[a`, 0, errOpenBracket},
		{`[[:nope:]]`, 0, errClassName},
		{`[:digit:]`, Grep, errBareClass},
		{`(a)|\1`, Extended, errBackref},
		{`a\`, 0, errBackslash},
		{`((a{999}){999}){999}`, Extended, errTooBig},
		{`(?=a)`, Rust, errNoLookAround},
		{`(a)\2`, Perl, errNoSuchGroup},
	} {
		_, err := Compile(meter(t), c.pattern, c.flags)
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Message != c.want {
			t.Errorf("Compile(%q) = %v, want %s", c.pattern, err, c.want)
		}
	}
}

func TestManyLiterals(t *testing.T) {
	var words []string
	for i := range 5000 {
		words = append(words, fmt.Sprint("w", i*7))
	}
	re, err := CompileAny(meter(t), words, Literal|WholeWord)
	if err != nil {
		t.Fatal(err)
	}
	x := re.Matcher(meter(t))
	for i := range 1000 {
		if got, _ := x.Match(fmt.Sprint("a w", i, " b")); got != (i%7 == 0) {
			t.Fatalf("w%d: got %v", i, got)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ pattern, text, limit string }{
		{strings.Repeat("(", 5000), "", "depth"},
		{"a" + strings.Repeat("*", 50000), "", "depth"},
		{`(a*)*(a*)*\1\2b$`, strings.Repeat("a", 60) + "cb", "work"},
		{`(a{999}){200}`, "", "memory"},
	} {
		m := budget.New(budget.Limits{Work: 1e8, Memory: 8 << 20, Depth: 1000}, nil).Meter(t.Context())
		re, err := Compile(m, "^"+c.pattern, Extended)
		if err == nil {
			_, err = re.MatchString(m, c.text)
		}
		if tripped, ok := errors.AsType[*budget.Error](err); !ok || tripped.Limit != c.limit {
			t.Errorf("%.20s: got %v, want the %s limit", c.pattern, err, c.limit)
		}
		if m.Held() != 0 {
			t.Errorf("%.20s: %d bytes still held", c.pattern, m.Held())
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := mustCompile(t, `[^b]*$`, 0).MatchString(budget.Unlimited(ctx), strings.Repeat("ab", 1<<20))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`\(a*\)b\{1,2\}[^[:alpha:]]\1`, uint32(0), "aab-aa")
	f.Add(`(a|b+)*\<c{2}$`, uint32(Extended|Grep), "ab cc")
	f.Add(`[\t\]]\101+`, uint32(Awk), "]AA")
	f.Add(`(?i)(?<n>a+?)(?<=a)\k<n>[\d\pL]`, uint32(Perl), "aAé")
	f.Fuzz(func(t *testing.T, pattern string, flags uint32, text string) {
		m := budget.New(budget.Limits{Work: 1e7, Memory: 8 << 20, Depth: 100}, nil).Meter(t.Context())
		re, err := Compile(m, pattern, Flags(flags))
		if err != nil {
			return
		}
		matched, err1 := re.MatchString(m, text)
		groups, err2 := re.FindString(m, text, 0, nil)
		if err1 != nil || err2 != nil {
			return
		}
		if matched != (groups != nil) || matched && (groups[0] < 0 || groups[1] > len(text)) {
			t.Fatalf("Match says %v, Find says %v", matched, groups)
		}
	})
}
