package files_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/files"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, files.Commands(),
		"cp -av --parents d/e empty",
		"mv -b f d/e/g",
		"chmod -R u+rwX,go=u d",
		"ln -srf f d/e/g",
		"mktemp -d aXXXb",
		"truncate -s %5K f",
		"touch -t 202401020304.05 f",
		"chown -v user:0 f",
		"rm -riv d",
		"install -Dm644 f a/b",
	)
}
