package regex

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type generator struct {
	*rand.Rand
	atoms, anchors, repeats []string
}

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g generator) pattern(depth int) string {
	var b strings.Builder
	for range 1 + g.IntN(4) {
		switch n := g.IntN(12); {
		case n == 0:
			b.WriteString(g.pick(g.anchors))
			continue
		case n < 3 && depth > 0:
			b.WriteString("(" + g.pattern(depth-1) + ")")
		default:
			b.WriteString(g.pick(g.atoms))
		}
		if g.IntN(3) == 0 {
			b.WriteString(g.pick(g.repeats))
		}
	}
	if g.IntN(4) == 0 {
		return b.String() + "|" + g.pattern(depth)
	}
	return b.String()
}

func (g generator) lines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		for range g.IntN(4 + i) {
			lines[i] += g.pick([]string{"a", "a", "b", "b", "c", "A", " ", "1", "é", "-"})
		}
	}
	return lines
}

func newGenerator(seed uint64) generator {
	return generator{
		Rand:    rand.New(rand.NewPCG(seed, 1)),
		atoms:   []string{"a", "b", "c", "ab", "ba", "é", " ", ".", "[ab]", "[^a]", "[a-c1]", "[[:digit:]]"},
		anchors: []string{"^", "$"},
		repeats: []string{"*", "+", "?", "{2}", "{1,3}", "{2,}"},
	}
}

func matchingLines(t *testing.T, x *Matcher, text string) (lines []string) {
	for from := 0; ; {
		start, end, err := x.FindLine(text, from)
		if err != nil {
			t.Fatal(err)
		}
		if start < 0 {
			return lines
		}
		lines, from = append(lines, text[start:end]), end+1
	}
}

func TestAgreesWithGoRegexp(t *testing.T) {
	g := newGenerator(1)
	g.anchors = append(g.anchors, `\b`)
	for i := range 2000 {
		pattern, flags := g.pattern(2), Extended
		if i%2 == 0 {
			flags = Perl
		} else {
			pattern = strings.ReplaceAll(pattern, `\b`, "") // Go's words are ASCII
		}
		want, re := regexp.MustCompile(pattern), mustCompile(t, pattern, flags)
		if flags == Extended {
			want.Longest()
		}
		x, lines := re.Matcher(meter(t)), g.lines(40)
		var wantLines []string
		for _, line := range lines {
			span := want.FindStringIndex(line)
			got, _ := x.Find(line, 0, nil)
			if matched, _ := x.Match(line); matched != (span != nil) || !slices.Equal(got[:min(2, len(got))], span) {
				t.Fatalf("%q (%d) on %q: got %v and %v, want %v", pattern, flags, line, got, matched, span)
			}
			if span != nil {
				wantLines = append(wantLines, line)
			}
		}
		if got := matchingLines(t, x, strings.Join(lines, "\n")+"\n"); !slices.Equal(got, wantLines) {
			t.Fatalf("%q: got lines %q, want %q", pattern, got, wantLines)
		}
	}
}

func TestWordListAgreesWithDFA(t *testing.T) {
	g := newGenerator(3)
	var words, lines []string
	for len(words) < 2*minListWords {
		if line := g.lines(100)[g.IntN(100)]; len([]rune(line)) >= minWordBytes {
			words, lines = append(words, line), append(lines, line[1:], "a "+line+"b", line+"-", line, g.lines(9)[8])
		}
	}
	for _, flags := range []Flags{0, WholeWord, WholeLine, Bytes} {
		re, err := CompileAny(meter(t), words, flags|Literal)
		if err != nil || re.list == nil {
			t.Fatal("no word list: ", err)
		}
		x := re.Matcher(meter(t))
		want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			matched, _ := x.Match(line)
			return !matched
		})
		if got := matchingLines(t, x, strings.Join(lines, "\n")); !slices.Equal(got, want) {
			t.Errorf("flags %d: got %d lines, want %d", flags, len(got), len(want))
		}
	}
}

func TestAgreesWithGNUGrep(t *testing.T) {
	if version, _ := exec.CommandContext(t.Context(), "grep", "--version").Output(); !bytes.Contains(version, []byte("GNU grep")) {
		t.Skip("needs GNU grep")
	}
	g := newGenerator(2)
	g.atoms = append(g.atoms, `\w`, `\W`, `\s`, "[[:alpha:]]")
	for i := range 300 {
		pattern, flags, options := g.pattern(1), Extended|Grep, "-Eob"
		switch i % 6 {
		case 0:
			flags, options = flags|IgnoreCase, options+"i"
		case 1:
			pattern = "(" + g.pick(g.atoms) + "+)(" + g.pattern(0) + `)\1`
		case 2:
			pattern = g.pick([]string{`\<`, `\b`, `\B`}) + g.pick(g.atoms) + pattern + g.pick([]string{`\>`, `\b`})
		}
		lines := g.lines(20)
		grep := exec.CommandContext(t.Context(), "grep", options, "-e", pattern)
		grep.Stdin, grep.Env = strings.NewReader(strings.Join(lines, "\n")), []string{"LC_ALL=C.UTF-8"}
		want, _ := grep.Output()
		x, got, offset := mustCompile(t, pattern, flags).Matcher(meter(t)), "", 0
		for _, line := range lines {
			for start, end, _ := x.Span(line, 0); start >= 0; start, end, _ = x.Span(line, end) {
				if end > start {
					got += fmt.Sprintf("%d:%s\n", offset+start, line[start:end])
				} else {
					_, size := decode(line[end:] + " ")
					end += size
				}
			}
			offset += len(line) + 1
		}
		if got != string(want) {
			t.Errorf("grep %s %q on %q:\ngot  %q\nwant %q", options, pattern, lines, got, want)
		}
	}
}
