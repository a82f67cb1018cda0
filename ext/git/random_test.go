package git_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var sessions = flag.Int("sessions", 2, "how many random sessions to compare with the real git")

// randomSession edits files and runs commands, and shows the state after each command.
func randomSession(random *rand.Rand) string {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	var script strings.Builder
	script.WriteString(`mkdir d; seq 100 130 >a; seq 200 230 >b; seq 300 330 >d/c; save base; git branch x; git branch y
		state() { git status --porcelain -uall; git rev-parse HEAD; git ls-files -s; find . -name .git -prune -o -type f -print | sort | xargs -r sha1sum; }` + "\n")
	for step := range 25 {
		file, branch := pick("a", "b", "d/c", "d/e", "n"), pick("main", "x", "y")
		edit := pick("echo %[2]d >>%[1]s", "sed -i '3s/.*/%[2]d/' %[1]s", "sed -i '15s/.*/%[2]d/' %[1]s", "rm %[1]s # %[2]d", "chmod +x %[1]s # %[2]d", ": %s %d")
		command := pick("add -A", "add "+file, "add -A; git commit -m m", "commit -am m", "commit -m m "+file, "add -A; git commit -m m; git checkout "+branch,
			"checkout "+branch, "merge --no-edit "+branch, "commit -am m; git merge --no-edit "+branch, "merge --abort", "stash", "stash -u", "stash pop", "stash pop --index",
			"reset", "reset --hard", "reset HEAD~", "rm "+file, "rm --cached "+file, "mv "+file+" "+pick("n", "d/e"), "checkout "+branch+" -- "+file,
			"restore "+file, "restore --staged "+file, "clean -fd", "cherry-pick -n "+branch, "revert -n HEAD", "stash push "+file)
		fmt.Fprintf(&script, "tick; mkdir -p d; exec 3>&2 2>/dev/null; "+edit+"\nexec 2>&3\n", file, step)
		fmt.Fprintf(&script, "echo '> %s'; { git %[1]s; } >/dev/null 2>&1 || echo failed; state\n", command)
	}
	return script.String()
}

// randomHistory commits and merges on a few branches, and then looks at the history.
func randomHistory(random *rand.Rand) string {
	script := "seq 99 >f; save base; for b in 0 1 2 3 4; do git branch b$b; done\n"
	for step := range 30 {
		script += fmt.Sprintf("tick; git checkout -q b%d; ", random.IntN(5))
		if random.IntN(5) < 2 {
			script += fmt.Sprintf("git merge --no-edit b%d >/dev/null\n", random.IntN(5))
		} else {
			script += fmt.Sprintf("sed -i '%ds/$/x/' f; put g%d %[2]d\n", 3*step+1, step)
		}
	}
	return script + `run 'log --graph --all --oneline' 'log --graph --all --date-order --stat' 'log --graph --oneline b1..b2' 'log --oneline -- g3 g5 g7' 'blame -s f' \
		'merge-base --all b1 b3' 'rev-list --left-right b0...b4' 'branch --merged b2' 'log --graph --oneline -- g1 g2 g4 g6 g8 g9' 'log --graph -4 --format="%s%n%an"'`
}

func TestRandomSessionsEndAsInRealGit(t *testing.T) { compareRandom(t, randomSession) }

func TestRandomHistoriesReadAsInRealGit(t *testing.T) { compareRandom(t, randomHistory) }

func compareRandom(t *testing.T, generate func(*rand.Rand) string) {
	for seed := range *sessions {
		script := setup + generate(rand.New(rand.NewPCG(1, uint64(seed))))
		want, got := strings.Split(onHost(t, t.TempDir(), script), "\n"), strings.Split(output(t, newShell(t), script), "\n")
		for i := range want {
			if i == len(got) || got[i] != want[i] {
				t.Errorf("seed %d, after:\n%s\ngot %q\nwant %q", seed, strings.Join(want[max(i-12, 0):i], "\n"), got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
				break
			}
		}
	}
}
