package reflow_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/reflow"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, reflow.Commands(),
		"fmt -t -w 9 -p a",
		"fmt -cu -g 3",
	)
}
