package launch_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/launch"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, launch.Commands(),
		"env -i -Sprintenv\\_\"a\"${HOME}",
		"timeout -k 1 -s 9 .1s sleep 0x0",
		"nice -5 nice",
	)
}
