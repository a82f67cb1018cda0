package archive_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/archive"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, archive.Commands(),
		`tar czvf x --transform s/e/&&/g2 --exclude=g d f`,
		`tar xf f --wildcards *`,
		`zip -r z d -x d/e`,
		`unzip -o f`,
	)
}
