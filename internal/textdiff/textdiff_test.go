package textdiff

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
)

func TestUnified(t *testing.T) {
	got, err := Unified(budget.Unlimited(t.Context()), []byte("a\nb\nc"), []byte("a\nB\nc\n"), 3)
	want := "@@ -1,3 +1,3 @@\n a\n-b\n-c\n\\ No newline at end of file\n+B\n+c\n"
	if err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// edited returns a text like source code, with a few common lines, and a revision of it.
func edited(r *rand.Rand) (before, after []byte) {
	block := func(n int) (lines []string) {
		for range n {
			if r.IntN(4) == 0 {
				lines = append(lines, []string{"\n", "}\n", "\treturn\n"}[r.IntN(3)])
			} else {
				lines = append(lines, fmt.Sprintln("line", r.IntN(2000)))
			}
		}
		return lines
	}
	lines := block(r.IntN(400))
	before = []byte(strings.Join(lines, ""))
	for range r.IntN(8) {
		at := r.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+r.IntN(30), len(lines)), block(r.IntN(30))...)
	}
	return before, []byte(strings.Join(lines, ""))
}

func TestAgreesWithGNU(t *testing.T) {
	if version, _ := exec.Command("diff", "--version").Output(); !bytes.Contains(version, []byte("GNU")) {
		t.Skip("no GNU diff")
	}
	r := rand.New(rand.NewPCG(1, 2))
	a, b := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	for round := range 300 {
		before, after := edited(r)
		if os.WriteFile(a, before, 0o600) != nil || os.WriteFile(b, after, 0o600) != nil {
			t.Fatal("cannot write the inputs")
		}
		want, _ := exec.Command("diff", fmt.Sprint("-U", round%4), "-La", "-Lb", a, b).Output()
		want = bytes.TrimPrefix(want, []byte("--- a\n+++ b\n"))
		got, err := Unified(budget.Unlimited(t.Context()), before, after, round%4)
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("round %d: %v\n%s\nwant\n%s", round, err, got, want)
		}
	}
}

func FuzzCompareIsMinimal(f *testing.F) {
	f.Add("abcabba", "cbabac")
	f.Add("", "aa")
	f.Add("aaabaaa", "aabaabaa")
	f.Fuzz(func(t *testing.T, x, y string) {
		if len(x)+len(y) > 400 {
			t.Skip()
		}
		m := budget.Unlimited(t.Context())
		text := func(s string) Text {
			var data []byte
			for _, c := range []byte(s) {
				data = append(data, 'a'+c%8, '\n')
			}
			split, _ := Split(m, data)
			return split
		}
		a, b := text(x), text(y)
		edits, err := Compare(m, a, b, Options{Minimal: true, Horizon: len(x) % 3})
		if err != nil {
			t.Fatal(err)
		}
		var rebuilt []byte
		at, kept := 0, a.Len()
		for _, e := range edits {
			rebuilt = append(append(rebuilt, a.Lines(Range{at, e.Old.Start})...), b.Lines(e.New)...)
			at, kept = e.Old.End, kept-e.Old.Len()
		}
		if rebuilt = append(rebuilt, a.Lines(Range{at, a.Len()})...); !bytes.Equal(rebuilt, b.data) {
			t.Fatalf("the edits give %q", rebuilt)
		}
		row := make([]int, b.Len()+1)
		for i := range a.Len() {
			above := slices.Clone(row)
			for j := range b.Len() {
				if row[j+1] = max(row[j], above[j+1]); bytes.Equal(a.Line(i), b.Line(j)) {
					row[j+1] = above[j] + 1
				}
			}
		}
		if kept != row[b.Len()] {
			t.Fatalf("kept %d lines of a possible %d", kept, row[b.Len()])
		}
	})
}

func TestRegions(t *testing.T) {
	m := budget.Unlimited(t.Context())
	text := func(s string) Text {
		split, _ := Split(m, []byte(strings.ReplaceAll(s, " ", "\n")))
		return split
	}
	got, err := Regions(m, text("a b c d e f g"), text("A b c d E f x"), text("a b C d E f y"))
	var want []Region
	for i, origin := range []Origin{Ours, Theirs, Both, Conflict} {
		line := Range{2 * i, 2*i + 1}
		want = append(want, Region{line, line, line, origin})
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
