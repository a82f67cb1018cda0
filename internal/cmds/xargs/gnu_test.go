package xargs_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/xargs"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, xargs.Commands(),
		"xargs -n1 -P2 -t xargs",
		"xargs -I{} -s 99 xargs -d {}",
	)
}
