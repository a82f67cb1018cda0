package bash_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
)

func filesOf(t testing.TB, sh *bash.Shell, dir string) map[string]string {
	view := sh.FS().RootView(t.Context())
	check(view.Chdir(dir))
	return readTree(view.IOFS())
}

func expectChanges(t *testing.T, sh *bash.Shell, since *bash.Mark, want string) {
	t.Helper()
	if changes, err := sh.Changes(t.Context(), ".", since); err != nil || fmt.Sprint(changes) != want {
		t.Errorf("got %v, %v\nwant %s", changes, err, want)
	}
}

func TestChangesSinceAMark(t *testing.T) {
	sh := newShell(t)
	expect(t, sh, `mkdir -p d/e gone; echo 1 >d/a; echo 2 >b; echo 3 >same; ln b d/e/link`, "")
	expectChanges(t, sh, nil, "[{created b } {created d/a } {created d/e/link } {created gone/ } {created same }]")
	mark := sh.Mark()
	expect(t, sh, `mv d/a c; echo more >>b; echo 3 >same; rmdir gone`, "")
	expectChanges(t, sh, mark, "[{modified b } {renamed c d/a} {modified d/e/link } {removed gone/ }]")
	check(sh.Rollback(t.Context(), mark))
	expect(t, sh, `echo x >>b; cat d/a d/e/link; ls`, "1\n2\nx\nb\nd\ngone\nsame\n")
	check(sh.Rollback(t.Context(), nil))
	if expect(t, sh, `ls; echo x >f; rm f; pwd`, "/home/user\n"); sh.FS().Usage().Inodes != 0 {
		t.Errorf("still in use: %+v", sh.FS().Usage())
	}
}

func TestRollbackKeepsDescriptorsAndTheDirectory(t *testing.T) {
	sh := newShell(t)
	expect(t, sh, `mkdir d; cd d; exec 3>>log; echo 1 >&3`, "")
	mark := sh.Mark()
	expect(t, sh, `echo 2 >&3; touch x`, "")
	check(sh.Rollback(t.Context(), mark))
	expect(t, sh, `echo 3 >&3; ls; cat log`, "log\n1\n3\n")
}

func TestChangesLoadNoLazyFileAndShowNoHiddenOne(t *testing.T) {
	dir, options := hostTree(t, vfs.MountOverlay, map[string]string{"a/.env": "SECRET", "a/f": "x"})
	sh := newShell(t, append(options, bash.HidePaths(".env"), bash.WithFile("seed/s", nil), lazy("l", "text"))...)
	expect(t, sh, `mv a b; cat l; echo 1 >seed/s; echo 2 >seed/t`, "text")
	expectChanges(t, sh, nil, "[{renamed b/f a/f} {modified seed/s } {created seed/t }]")
	check(sh.Apply(t.Context(), "."))
	if got := readTree(os.DirFS(dir)); !maps.Equal(got, map[string]string{"b/.env": "SECRET", "b/f": "x", "seed/t": "2\n"}) {
		t.Errorf("the host has %q", got)
	}
	expect(t, sh, `cat seed/* l; ls -A b`, "1\n2\ntextf\n")
}

func TestApplyRefusesBeforeItWrites(t *testing.T) {
	for script, meanwhile := range map[string]string{
		"echo x >f": "f", "echo x >>f": "f", "rm f": "f", "mv f g": "f", "sed -i s/1/9/ f": "f", "echo x >new": "new", "rm -r d": "d/new", "ln -s ../out l": "",
	} {
		dir, options := hostTree(t, vfs.MountOverlay, map[string]string{"f": "1", "d/g": "2"})
		sh := newShell(t, options...)
		expect(t, sh, "echo first >a; "+script, "")
		if meanwhile != "" {
			check(os.WriteFile(filepath.Join(dir, meanwhile), []byte("3"), 0o644))
		}
		want, err := readTree(os.DirFS(dir)), sh.Apply(t.Context(), "/w")
		if _, conflict := errors.AsType[*bash.ConflictError](err); err == nil || conflict != (meanwhile != "") || !maps.Equal(readTree(os.DirFS(dir)), want) {
			t.Errorf("%s: error %v, and the host has %q", script, err, readTree(os.DirFS(dir)))
		}
	}
}

func randomEdits(random *rand.Rand) string {
	names := []string{"a", "b", "d", "d/a", "d/e", "d/e/f", "n", "n/b", "'s p'", `$'q"\t\n\303\251'`, "bin"}
	edits := []string{
		"echo $RANDOM >>X", "printf x >X", ": >X", "rm -rf X", "mv -T X Y", "mv -T X Y", "mkdir X", "chmod +x X", "cp X Y",
		"ln -sT target X", `printf '\0\1%s' $RANDOM >X`, "sed -i 2d X", "[ -L X ] || ln -T X Y",
	}
	var script strings.Builder
	for range 1 + random.IntN(12) {
		pick := strings.NewReplacer("X", names[random.IntN(len(names))], "Y", names[random.IntN(len(names))])
		script.WriteString(pick.Replace(edits[random.IntN(len(edits))]) + "\n")
	}
	return script.String()
}

// Whatever scripts do, the patch and Apply each make the host like the overlay, and Rollback undoes it.
func TestDiffApplyAndRollbackAgree(t *testing.T) {
	_, noGit := exec.LookPath("git")
	random := rand.New(rand.NewPCG(1, 2))
	files := map[string]string{"a": "1\n2\n3\n", "b": "no newline", "d/a": "x\r\ny\r\n", "d/e/f": "", "s p": "s\n", "bin": "\x00\xff"}
	for range 100 {
		dir, options := hostTree(t, vfs.MountOverlay, files)
		copied, _ := hostTree(t, vfs.MountOverlay, files)
		sh := newShell(t, append(options, bash.WithSeed(1))...)
		for range 2 {
			script, undone := randomEdits(random), randomEdits(random)
			must(sh.Exec(t.Context(), script))
			want, mark := filesOf(t, sh, "/w"), sh.Mark()
			must(sh.Exec(t.Context(), undone))
			check(sh.Rollback(t.Context(), mark))
			agree := func(what string, got map[string]string, err error) {
				if err != nil || !maps.Equal(got, want) {
					t.Fatalf("%s, after\n%sand undoing\n%s%v\ngot  %q\nwant %q", what, script, undone, err, got, want)
				}
			}
			agree("Rollback", filesOf(t, sh, "/w"), nil)
			if patch := must(sh.Diff(t.Context(), "/w", nil)); noGit == nil && len(patch) > 0 {
				git := exec.Command("git", "apply", "--whitespace=nowarn")
				git.Dir, git.Stdin = copied, bytes.NewReader(patch)
				out, err := git.CombinedOutput()
				agree(fmt.Sprintf("git apply of\n%s%s", patch, out), readTree(os.DirFS(copied)), err)
			}
			err := sh.Apply(t.Context(), "/w")
			agree("Apply", readTree(os.DirFS(dir)), err)
			agree("the overlay", filesOf(t, sh, "/w"), nil)
			if expectChanges(t, sh, nil, "[]"); sh.FS().Usage().Inodes != 1 { // the mount point
				t.Fatalf("after\n%sstill in use: %+v", script, sh.FS().Usage())
			}
		}
	}
}
