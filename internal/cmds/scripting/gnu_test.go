package scripting_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/scripting"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, scripting.Commands(),
		`getopt -a -o ab:c:: -l all,at:,b:: -- -abx --a -at y`,
		`envsubst $a${b}`,
		`flock -n f true`,
		`uuidgen -s -n @dns -N x`,
	)
}

func TestUUIDs(t *testing.T) {
	box := cmdtest.New(t, scripting.Commands(), nil)
	for line, want := range map[string]string{ // the hashes are the examples of RFC 9562
		"uuidgen --md5 -n @dns -N www.example.com":  "5df41881-3aed-3515-88a7-2f4a814cf09e",
		"uuidgen --sha1 -n @dns -N www.example.com": "2ed6657d-e927-568b-95e1-2665a8aea6a2",
		"uuidgen": `\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}`,
	} {
		if got := box.Run("", strings.Fields(line)...).Stdout; !regexp.MustCompile("^" + want + "\n$").MatchString(got) {
			t.Errorf("%s: %q", line, got)
		}
	}
}
