package find_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/find"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, find.Commands(),
		"find . ( -name *[a-g] -o ! -size -1k ) -printf %-5p%T@\\n , -regex .*+ -perm /u+x -mmin -1.5",
		"find d -exec find {} + -ls",
	)
}
