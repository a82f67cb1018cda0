package terminal_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/terminal"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, terminal.Commands(),
		`tput -T xterm cup 1 2 setaf 9`,
		`more f f`,
	)
}
