package paths_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/paths"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, paths.Commands(),
		"realpath -m --relative-to=d d/../x//y",
		"basename -s g d/e/g",
	)
}
