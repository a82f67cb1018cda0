package text_test

import (
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/text"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, text.Commands(),
		"cut -d: -f1,3- --output-delimiter=x f",
		"tr -cs [:alpha:]a-z\\n [x*3][y*]",
		"seq -w -1.5 .5e0 0x2",
		"seq -f %5.2fx 1 3",
		"head -n -1 f -",
		"tail -3c f",
		"uniq -f1 -s1 -w2 -c",
		"wc -mL",
		"paste -d \\0, f -",
		"cat -An",
		"tac -bs a",
		"rev",
		"nl -ba -nrz -w3 -v0 f",
		"fold -sw5 f",
	)
}
