package git_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/vfs"
)

// history is a stream for git fast-import: files of 100 lines, and then commits that each change one.
func history(files, commits int) string {
	var out strings.Builder
	file := func(n, version int) {
		var text strings.Builder
		for line := range 100 {
			fmt.Fprintf(&text, "line %d of file %d, version %d\n", line, n, min(version, line*commits/100))
		}
		fmt.Fprintf(&out, "M 644 inline d%d/e%d/f%d\ndata %d\n%s", n%20, n/20%25, n, text.Len(), &text)
	}
	for c := range commits {
		fmt.Fprintf(&out, "commit refs/heads/main\ncommitter a <a@b> %d +0000\ndata 2\nm\n", 1700000000+c)
		for n := 0; c == 0 && n < files; n++ {
			file(n, 0)
		}
		file(c%2*c%files, c)
	}
	return out.String()
}

// BenchmarkBesideGit reports each job's time on a host directory as a multiple of the real git's.
func BenchmarkBesideGit(b *testing.B) {
	for _, size := range [][2]int{{20, 10}, {10000, 3000}} {
		dir := b.TempDir()
		gnutest.Must(0, os.WriteFile(dir+"/stream", []byte(history(size[0], size[1])), 0o600))
		onHost(b, dir, "git init -qb main r; cd r; git fast-import <../stream; git -c gc.auto=0 repack -adf; git reset --hard; sleep 1; git status")
		address := serve(b, backend(dir).ServeHTTP)
		for _, job := range [][2]string{
			{"status", "status"}, {"log", "log --oneline"}, {"log-p", "log -p -500"}, {"log-path", "log --oneline -- d1/e0/f1"}, {"diff", "diff HEAD~9 --stat"},
			{"blame", "blame d0/e0/f0"}, {"grep", "grep -c 'file 7,'"}, {"checkout", "checkout -q HEAD~9; git checkout -q main"},
			{"commit", "commit -qam x --allow-empty"}, {"add", "rm -rq --cached .; git add ."},
			{"clone", "clone -qn " + address + "/r ../c; rm -rf ../c"}, {"clone-path", "clone -q . ../c; rm -rf ../c"},
		} {
			b.Run(fmt.Sprintf("%d-files/%s", size[0], job[0]), func(b *testing.B) {
				shell := mounted(b, dir, vfs.MountWritable, reaching(address))
				output(b, shell, "cd r")
				script := "set -e; git -c gc.auto=0 -c user.name=a -c user.email=a@b " + job[1]
				ours, theirs := time.Hour, time.Hour
				for b.Loop() {
					start := time.Now()
					if result := gnutest.Must(shell.Exec(b.Context(), "("+script+") >/dev/null")); result.Status != 0 {
						b.Fatal(result.Stderr)
					}
					ours, start = min(ours, time.Since(start)), time.Now()
					host := exec.CommandContext(b.Context(), "sh", "-c", script)
					host.Dir, host.Env = dir+"/r", []string{"PATH=" + os.Getenv("PATH")}
					gnutest.Must(0, host.Run())
					theirs = min(theirs, time.Since(start))
				}
				b.ReportMetric(float64(ours.Nanoseconds()), "ns/op")
				b.ReportMetric(float64(ours)/float64(theirs), "x-git")
			})
		}
	}
}
