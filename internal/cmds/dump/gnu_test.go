package dump_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/dump"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, dump.Commands(),
		`xxd -c 5 -g 2 -e f`,
		`xxd -r -s 3`,
		`xxd -i -a f`,
		`hexdump -C -s 2 -n 9`,
		`hexdump -e 2/1"%02x_"/4"%_ad%s"`,
		`strings -n 2 -e l -t x`,
	)
}
