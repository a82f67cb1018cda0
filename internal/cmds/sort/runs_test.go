package sort_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/sort"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

func TestMoreLinesThanRecordsFitGiveTheSameOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range 500_000 {
		fmt.Fprintf(&text, "%d %c\n", random.IntN(90_000)-500, 'a'+random.IntN(26))
	}
	box := cmdtest.New(t, sort.Commands(), map[string]string{"f": text.String()})
	for _, flags := range []string{"-r", "-n", "-sk2", "-uk1,1n"} {
		box.Limits.Memory = 64 << 20
		want := box.Run("", "sort", flags, "f")
		box.Limits.Memory = 14 << 20 // the records alone would take 16 MB
		if got := box.Run("", "sort", flags, "f"); got.Err != nil || got.Stdout != want.Stdout || len(want.Stdout) < 500_000 {
			t.Errorf("%s: %v, and %d bytes for %d", flags, got.Err, len(got.Stdout), len(want.Stdout))
		}
	}
}
