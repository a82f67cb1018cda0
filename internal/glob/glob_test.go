package glob_test

import (
	"testing"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/glob"
)

var matches = []struct {
	pattern, text string
	flags         glob.Flags
	want          bool
}{
	{"a*b?c", "axxbéc", 0, true},
	{"a*b?c", "axxbéc", glob.Bytes, false},
	{"[]-a][!a][[:upper:]]", "^éÉ", 0, true},
	{`\*[`, "*[", 0, true},
	{"É*", "éa", glob.FoldCase, true},
	{"*", "a/b", glob.Pathname, false},
	{"*a", ".a", glob.Period, false},
	{"?", "\xff", 0, true},
	{"+(a|bc)!(d)", "abcad", glob.Extended, true},
	{"!(*.c)", "a.c", glob.Extended, false},
	{"@(a)", "@(a)", 0, true},
}

func TestMatch(t *testing.T) {
	m := budget.Unlimited(t.Context())
	for _, c := range matches {
		p, err := glob.Compile(m, c.pattern, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Match(m, c.text); got != c.want || err != nil {
			t.Errorf("%q on %q: got %v, %v", c.pattern, c.text, got, err)
		}
	}
}

// FuzzMatch checks the quick matcher against the general one, which an empty group selects.
func FuzzMatch(f *testing.F) {
	for _, c := range matches {
		f.Add(c.pattern, c.text)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if len(pattern) > 24 || len(text) > 32 || !utf8.ValidString(pattern) {
			return
		}
		m := budget.Unlimited(t.Context())
		results := func(pattern string) (all [7]int) {
			p, _ := glob.Compile(m, pattern, glob.Extended)
			all[0], _ = p.Prefix(m, text, false)
			all[1], _ = p.Prefix(m, text, true)
			all[2], _ = p.Suffix(m, text, false)
			all[3], _ = p.Suffix(m, text, true)
			if start, end, _ := p.Find(m, text); start >= 0 {
				all[4], all[5] = start+1, end
			}
			if whole, _ := p.Match(m, text); whole {
				all[6] = 1
			}
			return all
		}
		if quick, general := results(pattern), results("@()"+pattern); quick != general || m.Held() != 0 {
			t.Errorf("%q on %q: %v, but in general %v; %d bytes held", pattern, text, quick, general, m.Held())
		}
		if escaped := results(glob.Escape(text)); escaped[6] != 1 {
			t.Errorf("%q does not match itself", text)
		}
	})
}
