package date_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/date"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, date.Commands(),
		"date -d 2024-01-01 +%-5d",
		"date -f - -Ins",
	)
}
