package recode_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/recode"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, recode.Commands(),
		`iconv -f utf-16 -t ascii//TRANSLIT -c`,
		`iconv -f latin1 -t utf-32 -o f f`,
		`dos2unix -k f`,
		`unix2dos -m -n f g -i f`,
	)
}
