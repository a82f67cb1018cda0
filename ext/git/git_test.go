package git_test

import (
	_ "embed"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/git"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

//go:embed testdata/setup.sh
var setup string

func TestTranscriptOfRealGit(t *testing.T) {
	gnutest.Rig{Env: []string{"S=" + setup}, Options: []bash.Option{bash.WithExtension(gnutest.Must(git.New()))}}.Replay(t)
}

func newShell(t testing.TB, options ...bash.Option) *bash.Shell {
	return gnutest.NewShell(t, append([]bash.Option{bash.WithExtension(gnutest.Must(git.New()))}, options...)...)
}

// output runs a script, and returns both of its streams.
func output(t testing.TB, shell *bash.Shell, script string) string {
	t.Helper()
	result, err := shell.Exec(t.Context(), "{ "+script+"\n} 2>&1")
	if err != nil {
		t.Fatalf("%s\n%v", script, err)
	}
	return result.Stdout
}

func expect(t *testing.T, shell *bash.Shell, script, want string) {
	t.Helper()
	if got := output(t, shell, script); got != want {
		t.Errorf("$ %s\ngot:\n%s\nwant:\n%s", script, got, want)
	}
}

// onHost runs a script in the host's bash with the real git, and skips the test if there is none.
func onHost(t testing.TB, dir, script string) string {
	t.Helper()
	for _, program := range []string{"git", "bash"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	host := exec.CommandContext(t.Context(), "bash", "-c", "exec 2>&1; umask 022\n"+script+"\ntrue")
	host.Dir, host.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C.UTF-8", "TZ=UTC"}
	return string(gnutest.Must(host.Output()))
}

func mounted(t testing.TB, dir string, mode vfs.MountMode, options ...bash.Option) *bash.Shell {
	backend := gnutest.Must(hostfs.Open(dir))
	t.Cleanup(func() { _ = backend.Close() })
	return newShell(t, append(options, bash.WithMount("/mnt", backend, mode), bash.WithDir("/mnt"))...)
}

const inspection = `git status --porcelain; git ls-files -s; git log --all --graph --stat --decorate; git stash list; git diff HEAD; git blame -s HEAD -- f`

func TestRealGitAcceptsWhatIsWritten(t *testing.T) {
	dir := t.TempDir()
	shell := mounted(t, dir, vfs.MountWritable)
	output(t, shell, setup+`project; mkdir a; touch a/b a.b a0 a-; ln -s a link; fork 3; git tag -am note v1; echo x >>README; git stash; git merge topic; touch later; git add -N later`)
	if complaints := onHost(t, dir+"/r", "git fsck --strict --no-dangling"); complaints != "" {
		t.Error(complaints)
	}
	expect(t, shell, inspection, onHost(t, dir+"/r", inspection))
}

func TestARealRepositoryUnderAnOverlay(t *testing.T) {
	dir := t.TempDir()
	onHost(t, dir, setup+`put empty 0; git tag v0; project; fork; git merge topic; git tag -am note v1; git gc --aggressive; git update-index --index-version 4
		git update-index --assume-unchanged README; git update-index --skip-worktree m; echo x | tee -a README m f; git worktree add ../linked topic`)
	shell, before := mounted(t, dir, vfs.MountOverlay), onHost(t, dir+"/r", inspection)
	expect(t, shell, "cd r; "+inspection, before)
	expect(t, shell, "git commit -qam more; git show --format= --name-only; git status -s; git tag -d v1 >/dev/null; git tag -l v1; git checkout topic 2>&1 | cut -c1-40",
		"f\nfatal: 'topic' is already checked out at\n")
	expect(t, shell, "git checkout -q v0 2>&1 | grep -c README; cat README", "1\nreadme\nx\n")
	if after := onHost(t, dir+"/r", inspection); after != before {
		t.Errorf("the host's repository changed:\n%s", after)
	}
}

func TestAChangeIsSeenWhenTheClockStandsStill(t *testing.T) {
	shell := newShell(t, bash.WithClock(func() time.Time { return time.Unix(1700000000, 0) }))
	expect(t, shell, `git init -q; echo a >f; echo a >g; touch -d 2001-01-01 g; git add .; git commit -qm one; git status -s
		echo b >f; echo b >g; touch -d 2001-01-01 g; git status -s; git stash -q; git stash pop | grep -c modified`, " M f\n M g\n2\n")
	expect(t, shell, `git branch old; for i in {1..40}; do git commit -qam $i --allow-empty; done; git rev-list --count old..; git rev-list --count ..old`, "40\n0\n")
}

// The real git removes the excluded file, refuses the pick, and half applies the stash.
func TestLocalFilesSurvive(t *testing.T) {
	shell := newShell(t)
	expect(t, shell, setup+`fork; mkdir un; touch un/keep un/drop; git clean -fdq . ':!un/keep'; ls un`, "keep\n")
	expect(t, shell, `echo i >i; git add -N i; git cherry-pick topic~ >/dev/null; git ls-tree --name-only HEAD i; git status -s i`, " A i\n")
	expect(t, shell, `git reset -q; echo 1 >>f; git stash -uq; echo mine >i; git stash pop &>/dev/null; git status -s; cat i; git stash list | wc -l`, "?? i\nmine\n1\n")
}

func TestWhatIsMissingFailsByName(t *testing.T) {
	shell := newShell(t)
	output(t, shell, setup+"put f 1")
	for script, name := range map[string]string{
		"git bisect start": "bisect", "git rebase -i HEAD": "-i", "git log --cherry": "--cherry", "git diff --color=always": "--color",
		"git log --format=%GK": "%GK", "git clone git@example.com:x": "neither HTTP", "git clone https://example.com/x": "--allow-net",
		"git commit --allow-empty": "-m", "git -c alias.x='!ls' x": "alias",
	} {
		if result := gnutest.Must(shell.Exec(t.Context(), script)); result.Status == 0 || !strings.Contains(result.Stderr, name) {
			t.Errorf("%s: status %d, %q", script, result.Status, result.Stderr)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{
		"log --graph --format=%<(9,trunc)%s%+b%ad --date=iso --all -p", "diff HEAD~1...topic^{tree} -M50 --stat=9", "blame -L 2,+3 f", "grep -nC2 -o 1 HEAD -- :!m",
		"stash pop stash@{0}", "config a.b.c d", "branch --format=%(refname)%0a --sort=-v:refname", "push . topic:x", "clean -fdx", "ls-tree -r HEAD ./", "merge topic",
		"apply -R --stat", "mv f m/", "checkout -b x @{-1}", "describe --tags --abbrev=3", "rev-parse --short :/base", "status --porcelain=v2 -z", "cherry-pick -m1 topic",
	} {
		f.Add(seed, "--- a/m\n+++ b/m\n@@ -1 +1 @@\n-x\n+main\n")
	}
	f.Fuzz(func(t *testing.T, line, input string) {
		shell := newShell(t, bash.WithEnv("LINE="+strings.ReplaceAll(line, "\x00", ""), "INPUT="+strings.ReplaceAll(input, "\x00", "")))
		result, _ := shell.Exec(t.Context(), setup+`fork 3; set -f; printf %s "$INPUT" | git $LINE`)
		if result != nil && strings.Contains(result.Stderr, "internal error") {
			t.Errorf("git %s: %s", line, result.Stderr)
		}
	})
}
