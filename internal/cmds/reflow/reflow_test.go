package reflow

import (
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmdtest"
)

func TestLimitEndsLongParagraph(t *testing.T) {
	box := cmdtest.New(t, Commands(), nil)
	box.Limits.Work = 1e6
	if result := box.Run(strings.Repeat("a ", 50_000), "fmt", "-w2500"); result.Err == nil {
		t.Errorf("no limit tripped after %d units of work", result.Work)
	}
}
