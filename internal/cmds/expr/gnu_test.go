package expr_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/expr"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, expr.Commands(),
		"expr ( 1 + 2 ) * length a : \\(.\\)",
		"expr substr abc 1 2 | 0",
	)
}
