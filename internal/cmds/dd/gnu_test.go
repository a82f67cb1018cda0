package dd_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/dd"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, dd.Commands(),
		"dd ibs=3 obs=2x2 cbs=4 conv=block,swab,sync skip=1B count=9",
		"dd of=f seek=1K cbs=2 conv=unblock",
	)
}
