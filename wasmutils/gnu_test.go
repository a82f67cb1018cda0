package wasmutils_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/wasmutils"
)

// patched has a case for each place where unpatched uutils differs from GNU coreutils 9.1.
// Arguments are split at spaces, and the file f holds the same as stdin.
var patched = []struct {
	command, stdin, stdout string
	status                 int
}{
	{"nl -v -1 -s::", "a\n\nb\n", "    -1::a\n        \n     0::b\n", 0},
	{`nl -w1 -s= -bp^\(a\|b\)+`, "a+\naa\n", "1=a+\n  aa\n", 0},
	{"nl -w1 f f", "a\n\\:\n", "1\ta\n\n  a\n\n", 0},
	{"nl -l0", "", "", 1},
	{"numfmt --to=si 1500", "", "1.5K\n", 0},
	{"numfmt --from=si 1k", "", "", 2},
	{"numfmt --to=iec --field=- --invalid=fail", "x\t2048\n", "x 2.0K\n", 2},
	{"fold -w3", "ééé\n", "é\xc3\n\xa9é\n", 0},
	{"fold -sw7", "one two three\tfour\n", "one \ntwo \nthree\n\t\nfour\n", 0},
	{"expand -t4 f f", "é\tx", "é  xé x", 0},
	{"expand -it2", " \ta\tb\n", "  a\tb\n", 0},
	{"unexpand -a", "1234567 a\n1234567  b\né      c\n", "1234567 a\n1234567\t b\né\tc\n", 0},
	{"pr -2 -t -w20", "1\n2\n3\n", "1\t  3\n2\n", 0},
	{"pr -mts, f f", "a\nb\n", "a,a\nb,b\n", 0},
	{"pr -3 -a -t -n:1 -w20", "a\nb\nc\nd\n", "1:a    2:b    3:c\n4:d\n", 0},
	{"pr -l11 -D. -hT -W20", "a\n", "\n\n.      T      Page 1\n\n\na\n\n\n\n\n\n", 0},
	{"ptx -w24", "b a.\nc\n", "           b   a.\n               b a.\n               c\n", 0},
	{"od -An -tf4", "\x00\x00\x80\x37", "   1.5258789e-05\n", 0},
	{"od -An -tx1 -w f", "a", " 61\n", 0},
	{"join -j1 1 -o 1.2 2.2 f f", "k v\n", "v v\n", 0},
	{`csplit f /b\{2\}/`, "\xff\nbb\n", "2\n3\n", 0},
	{"split -n 1/2 f", "abcde", "ab", 0},
	{"sum -s -r -", "x", "00120     1 -\n", 0},
	{"sort -c", "b\na\n", "", 1},
	{"sort -C", "a\nb\n", "", 0},
	{"sort -mu f f", "a\nb\n", "a\nb\n", 0},
	{"sort f f", "b\na", "a\na\nb\nb\n", 0},
	{"sort", "", "", 0},
	{"sort --nonsense", "", "", 2},
	{"tac", "a\nb\n", "b\na\n", 0},
	{"dd bs=2 skip=1 count=1", "abcdef", "cd", 0},
	{"dd ibs=1 count=+2 iflag=noatime", "abc", "ab", 0},
	{"seq -f %1$f 1", "", "", 1},
	{"pathchk " + strings.Repeat("a/", 200), "", "", 0},
}

func TestPatchedUtilities(t *testing.T) {
	for _, c := range patched {
		got := newBox(t, map[string]string{"f": c.stdin}).Run(c.stdin, strings.Split(c.command, " ")...)
		if got.Stdout != c.stdout || got.Status != c.status {
			t.Errorf("%s: got %+v, want %q and status %d", c.command, got, c.stdout, c.status)
		}
	}
}

func TestPatchedCasesAreGNUs(t *testing.T) {
	if version, _ := exec.Command("nl", "--version").Output(); !strings.Contains(string(version), "(GNU coreutils) 9.1\n") {
		t.Skip("needs GNU coreutils 9.1")
	}
	for _, c := range patched {
		args := strings.Split(c.command, " ")
		gnu := exec.Command(args[0], args[1:]...)
		gnu.Dir, gnu.Stdin, gnu.Env = t.TempDir(), strings.NewReader(c.stdin), []string{"LANG=C.UTF-8"}
		must(t, os.WriteFile(filepath.Join(gnu.Dir, "f"), []byte(c.stdin), 0o600))
		if out, _ := gnu.Output(); string(out) != c.stdout || gnu.ProcessState.ExitCode() != c.status {
			t.Errorf("%s: GNU gives %q and status %d", c.command, out, gnu.ProcessState.ExitCode())
		}
	}
}

func TestUsageErrorsAreInGNUsWords(t *testing.T) {
	for command, message := range map[string]string{
		"nl -Z": "invalid option -- 'Z'", "nl --zz": "unrecognized option '--zz'", "nl -w": "option requires an argument -- 'w'",
	} {
		got := newBox(t, nil).Run("", strings.Fields(command)...)
		if want := "nl: " + message + "\nTry 'nl --help' for more information.\n"; got.Stderr != want || got.Status != 1 {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestTrueModesAndOwners(t *testing.T) {
	box := newBox(t, map[string]string{"f": "x"})
	must(t, box.View.Chmod("f", 0o751))
	expect(t, box, "", "", "touch", "-d", "1960-01-02 UTC", "f")
	expect(t, box, "", "", "cp", "-p", "f", "g")
	expect(t, box, "", "-rwxr-x--x 1 user user 1 Jan  2  1960 g\n", "ls", "-l", "g")
	expect(t, box, "", "", "mkdir", "-m", "1730", "d")
	expect(t, box, "", "", "test", "-x", "f", "-a", "-k", "d", "-a", "-O", "d", "-a", "!", "-w", "/usr", "-a", "!", "-e", "")
	if info, _ := box.View.Stat("d"); info.Mode.Perm() != 0o1730 {
		t.Errorf("mkdir -m made %v", info.Mode)
	}
}

func TestSortSpillsWhatMemoryCannotHold(t *testing.T) {
	line := func(letter string) string { return strings.Repeat(letter, 99) + "\n" }
	box := newBox(t, map[string]string{"f": strings.Repeat(line("b")+line("a"), 50_000)}, wasmutils.WithMemory(8<<20))
	expect(t, box, "", line("a")+line("b"), "sort", "-u", "-S1M", "f")
	if left, _ := box.View.ReadDir("/tmp"); len(left) != 0 {
		t.Errorf("left in /tmp: %v", left)
	}
}

func expect(t *testing.T, box *cmdtest.Box, stdin, stdout string, args ...string) {
	t.Helper()
	if got := box.Run(stdin, args...); got.Stdout != stdout || got.Status != 0 || got.Stderr != "" || got.Err != nil {
		t.Errorf("%q: got %+v, want %q", args, got, stdout)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
