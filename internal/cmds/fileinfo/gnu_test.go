package fileinfo_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/fileinfo"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, fileinfo.Commands(),
		"stat --printf %-5.2s%Hd%.Y\\x41 f",
		"du -ah -t -1K --exclude=e",
		"df -B1K --output=size",
	)
}
