package system_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/system"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, system.Commands(),
		"id -un root",
		"uname -a",
	)
}
