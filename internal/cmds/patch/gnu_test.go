package patch_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/patch"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, patch.Commands(),
		`patch -p1 -F3 f`,
		`patch -R --dry-run -i f`,
	)
}
