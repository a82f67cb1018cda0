package column_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/column"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, column.Commands(),
		`column -t -s : -R 1 -O 2 -H - -N a`,
		`column -x -c 20 f`,
		`column -J -N a,b,c -l 2`,
	)
}
