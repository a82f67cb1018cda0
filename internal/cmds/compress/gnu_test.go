package compress_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/compress"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, compress.Commands(),
		`gzip -rv9 d`,
		`zcat -f f -`,
		`xz -d -S f f`,
		`zstd -o x`,
	)
}
