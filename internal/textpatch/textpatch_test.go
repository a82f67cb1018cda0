package textpatch

import (
	"bytes"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

func apply(t *testing.T, f *File, content []byte, fuzz int) (result []byte, all bool) {
	target, _ := NewTarget(budget.Unlimited(t.Context()), content)
	all = true
	for i := range f.Hunks {
		h := &f.Hunks[i]
		before, after := h.Context()
		at, _ := target.Locate(h, min(fuzz, max(before, after)))
		all = at > 0 && target.Apply(h, at) && all
	}
	result, _ = target.Result()
	return result, all
}

func FuzzWhatDiffWritesApplies(f *testing.F) {
	f.Add([]byte("a\nb\nc\nd\ne\n"), []byte("a\nB\nc\ne"), uint8(1))
	f.Add([]byte(""), []byte("x\r\n\n"), uint8(3))
	f.Add([]byte("a\na\na"), []byte("a\n"), uint8(0))
	f.Fuzz(func(t *testing.T, before, after []byte, context uint8) {
		m := budget.Unlimited(t.Context())
		hunks, _ := textdiff.Unified(m, before, after, int(context%4))
		if hunks == nil {
			return
		}
		file, err := NewParser(m, append([]byte("--- a\n+++ b\n"), hunks...)).Next()
		if err != nil {
			t.Fatal(err)
		}
		if got, all := apply(t, file, before, 0); !all || !bytes.Equal(got, after) {
			t.Fatalf("%s gave %q", hunks, got)
		}
		file.Reverse()
		if got, all := apply(t, file, after, 0); !all || !bytes.Equal(got, before) {
			t.Fatalf("%s, reversed, gave %q", hunks, got)
		}
	})
}

func FuzzParser(f *testing.F) {
	f.Add("--- a\n+++ b\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline\n")
	f.Add("*** a\n--- b\n***************\n*** 1,2 ****\n  a\n! b\n--- 1,2 ----\n  a\n! c\n")
	f.Add("Index: a\n1c1\n< a\n---\n> b\n")
	f.Add("diff --git \"a/x\" b/y\nrename from x\nrename to y\n")
	f.Fuzz(func(t *testing.T, patch string) {
		parser := NewParser(budget.Unlimited(t.Context()), []byte(patch))
		for range len(patch) + 1 {
			file, err := parser.Next()
			if err != nil {
				return
			}
			if got, _ := apply(t, file, []byte("a\nb\nc\n"), len(patch)%3); len(got) > len(patch)+16 {
				t.Fatalf("the result is longer than the text and the patch: %q", got)
			}
		}
		t.Fatal("the parser does not advance")
	})
}
