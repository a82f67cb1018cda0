package filetype_test

import (
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/filetype"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, filetype.Commands(),
		`file -i f d -`,
		`file -b -f f`,
	)
}

func FuzzContent(f *testing.F) {
	for _, seed := range []string{"\xff\xd8\xff\xc0\x00\x02", "\x1f\x8b\x08\x08", "\x7fELF", "\xff\xfea", "#!/bin/sh\n", "<?xml version="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		result := cmdtest.New(t, filetype.Commands(), nil).Run(data, "file", "-b", "-")
		if result.Status != 0 || strings.Count(result.Stdout, "\n") != 1 {
			t.Errorf("%q: %+v", data, result)
		}
	})
}
