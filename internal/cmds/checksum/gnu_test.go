package checksum_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/checksum"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, checksum.Commands(),
		"md5sum -c -w",
		"base64 -di",
		"base64 -w 3",
	)
}
