package diff_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/diff"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, diff.Commands(),
		`diff -y -W 20 f -`,
		`diff -rNu d empty`,
		`diff --old-group-format=%(n=1?%dn:%<) --line-format=%3dn%c%L f -`,
		`diff3 -m f - d/e/g`,
		`cmp -l f - 1`,
	)
}
