package merge_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmds/merge"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestTranscript(t *testing.T) { gnutest.Replay(t) }

func FuzzArguments(f *testing.F) {
	gnutest.Fuzz(f, merge.Commands(), `comm -3 --total f -`, `join -a1 -e x -o 0,1.2 -t: -1 2 f -`, `join --header -o auto -iz f f`)
}

func TestRandomFilesAgreeWithGNU(t *testing.T) {
	if version, _ := exec.Command("join", "--version").Output(); !bytes.Contains(version, []byte("(GNU coreutils) 9.1")) {
		t.Skip("needs GNU coreutils 9.1")
	}
	random, dir := rand.New(rand.NewPCG(1, 1)), t.TempDir()
	flags := [][]string{
		{"comm", "-1", "-2", "-3", "--total", "--check-order", "--nocheck-order", "--output-delimiter=::", "-z"},
		{"join", "-a1", "-a2", "-v1", "-v2", "-eX", "-i", "-12", "-23", "-t,", "-oauto", "-o0,2.2,1.3", "--header", "--check-order", "--nocheck-order", "-z"},
	}
	for turn := range 400 {
		files := map[string]string{}
		for _, name := range []string{"a", "b"} {
			lines := make([]string, random.IntN(7))
			for i := range lines {
				for range random.IntN(5) {
					lines[i] += string("aabB ,"[random.IntN(6)])
				}
			}
			if random.IntN(4) > 0 {
				slices.Sort(lines)
			}
			files[name] = strings.Join(lines, "\n") + "\n"[:random.IntN(2)]
			if err := os.WriteFile(dir+"/"+name, []byte(files[name]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		known := flags[turn%2]
		args := []string{known[0], "a", "b"}
		for range random.IntN(4) {
			args = append(args, known[1+random.IntN(len(known)-1)])
		}
		var stderr strings.Builder
		gnu := exec.Command(args[0], args[1:]...)
		gnu.Dir, gnu.Env, gnu.Stderr = dir, []string{"LC_ALL=C.UTF-8"}, &stderr
		want, _ := gnu.Output()
		if got := cmdtest.New(t, merge.Commands(), files).Run("", args...); got.Stdout != string(want) || got.Stderr != stderr.String() || got.Status != gnu.ProcessState.ExitCode() {
			t.Fatalf("%q on %q:\ngot  %q %q\nwant %q %q", args, files, got.Stdout, got.Stderr, want, stderr.String())
		}
	}
}
