package ls_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/ls"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, ls.Commands(),
		"ls -laRisF --time-style=+%s",
		"ls -Cx -w 9 -T 3 --quoting-style=c",
	)
}
