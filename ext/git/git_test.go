package git_test

import (
	_ "embed"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/git"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

//go:embed testdata/setup.sh
var setup string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTranscriptOfRealGit(t *testing.T) {
	gnutest.Rig{Env: []string{"S=" + setup}, Options: []bash.Option{bash.WithExtension(must(git.New()))}}.Replay(t)
}
