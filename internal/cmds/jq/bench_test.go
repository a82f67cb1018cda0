package jq

import (
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmdtest"
)

func BenchmarkSelect(b *testing.B) {
	const line = `{"id": 81234, "level": "info", "service": "billing", "took": 12.5, "user": {"name": "ada", "tags": ["a", "b"]}}` + "\n"
	box := cmdtest.New(b, Commands(), map[string]string{"f": strings.Repeat(line, 50000)})
	b.SetBytes(int64(50000 * len(line)))
	for b.Loop() {
		if got := box.Run("", "jq", `select(.level == "error") | .took`, "f"); got.Status != 0 {
			b.Fatal(got.Stderr)
		}
	}
}
