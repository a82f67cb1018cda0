package tree_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/tree"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, tree.Commands(),
		`tree -apsDF --du -h`,
		`tree -J -f -l --prune -P g|f -I e/ -L 2`,
	)
}
