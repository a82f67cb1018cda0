package bash_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// hostTree makes a directory of the host, and options that mount it as the working directory /w.
func hostTree(t testing.TB, mode vfs.MountMode, files map[string]string) (string, []bash.Option) {
	dir := t.TempDir()
	for name, text := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	backend := must(hostfs.Open(dir))
	t.Cleanup(func() { check(backend.Close()) })
	return dir, []bash.Option{bash.WithMount("/w", backend, mode), bash.WithDir("/w")}
}

// readTree maps each file to its content, marked if it is a link or executable.
func readTree(fsys fs.FS) map[string]string {
	tree := map[string]string{}
	check(fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case entry.Type()&fs.ModeSymlink != 0:
			tree[name] = "link to " + must(fs.ReadLink(fsys, name))
		case must(entry.Info()).Mode()&0o100 != 0:
			tree[name] = "executable " + string(must(fs.ReadFile(fsys, name)))
		default:
			tree[name] = string(must(fs.ReadFile(fsys, name)))
		}
		return err
	}))
	return tree
}

func TestGuardedFilesStayOutOfReach(t *testing.T) {
	files := map[string]string{".env": "SECRET", "a/b/key.pem": "SECRET", "conf/db/pass": "SECRET", "vault/x": "SECRET", "plain": "ok\n"}
	for _, mode := range []vfs.MountMode{vfs.MountOverlay, vfs.MountWritable} {
		for _, guard := range []func(...string) bash.Option{bash.HidePaths, bash.DenyPaths} {
			dir, options := hostTree(t, mode, files)
			sh := newShell(t, append(options, guard(".env", "*.pem", "/w/conf/*/pass", "vault/"))...)
			expect(t, sh, `exec 2>/dev/null; cat .env .ENV ./a/../.env; . ./.env; ln -s .env s; cat s; rm s; ln .env h; cat h; mv .env m; cat m
				mv conf c; cat c/db/pass; mv conf/db db; cat db/pass; mv a z; cat z/b/key.pem; mv z a; ln -s vault v; cat v/x; (cd v && cat x); rm v
				cp -r conf /tmp; grep -r SECRET . /tmp; echo x >.env; cp plain p; mv p .env; rm -f p; chmod 0 .env; rm -rf .env a conf vault; cat plain`, "ok\n")
			if got := readTree(os.DirFS(dir)); !maps.Equal(got, files) {
				t.Errorf("the host has %q", got)
			}
		}
	}
	_, options := hostTree(t, vfs.MountOverlay, files)
	expect(t, newShell(t, append(options, bash.HidePaths(".env"), bash.DenyPaths("vault"))...), `ls -A; echo .e*; cat .env vault/x 2>&1`,
		"a\nconf\nplain\nvault\n.e*\ncat: .env: No such file or directory\ncat: vault/x: Permission denied\n")
}

func TestReadOnlyHoldsHoweverAFileIsReached(t *testing.T) {
	for _, options := range [][]bash.Option{
		{bash.WithFile("d/f", []byte("b\na\n")), bash.ReadOnly()},
		{bash.WithFile("d/f", []byte("b\na\n")), bash.ReadOnly("d")},
		{bash.WithReadOnlyFile("d/f", []byte("b\na\n"))},
	} {
		expect(t, newShell(t, options...), `exec 2>/dev/null 3<d/f; chmod 666 d/f /dev/fd/3; echo x >d/f; echo x >/dev/fd/3; sort -o d/f d/f; sed -i d d/f
			ln d/f h && echo x >h; ln -s d/f s && echo x >s; awk 'BEGIN { system("rm -f d/f") }'; find d -delete; mv d e; echo y >y; mv y d/f
			(cd d; : >f); test -w d/f || cat d/f`, "b\na\n")
	}
	expect(t, newShell(t, bash.ReadOnly("d")), `echo x >f; cat f; mkdir d 2>/dev/null || echo no`, "x\nno\n")
}

func TestFilesOverAMountLeaveItAlone(t *testing.T) {
	files := map[string]string{"f": "base"}
	for _, mode := range []vfs.MountMode{vfs.MountOverlay, vfs.MountWritable, vfs.MountReadOnly} {
		dir, options := hostTree(t, mode, files)
		sh := newShell(t, append(options, bash.WithFile("f", []byte("1\n")), bash.WithFile("d/g", []byte("2\n")))...)
		expect(t, sh, `echo 3 >>f; cat f d/g; ls; rm -r f d`, "1\n3\n2\nd\nf\n")
		if got := readTree(os.DirFS(dir)); !maps.Equal(got, files) {
			t.Errorf("the host has %q", got)
		}
	}
}

func TestAllowCommandsHoldsBehindLaunchers(t *testing.T) {
	sh := newShell(t, bash.WithFile("f", nil), bash.AllowCommands("env", "xargs", "awk", "ls", "cp", "find !-delete", "sort !-o !--output"))
	expect(t, sh, `env rm f; echo f | xargs rm; find f -exec rm {} +; awk 'BEGIN { system("rm f") }'; /usr/bin/rm f; find f -delete
		env sort -ro g f; sort --out=g f; cp /usr/bin/sort /tmp/s; /tmp/s -og f; echo $?; sort -r f; echo $?; ls`, "126\n0\nf\n")
	if _, err := bash.New(bash.AllowCommands("git status")); err == nil {
		t.Error("a rule with an operand was accepted")
	}
}

func TestTracesRedactSecrets(t *testing.T) {
	var seen strings.Builder
	sh := newShell(t, bash.WithEnv("API_KEY=first-value"), bash.WithSecretNames("PIN"), bash.WithTrace(bash.TraceRedacted, func(_ context.Context, e bash.Event) {
		if e.Kind == bash.CommandStarted {
			seen.WriteString(strings.Join(e.Args, " ") + ";")
		}
	}))
	expect(t, sh, `export MY_TOKEN=third-value; : $API_KEY $PIN $MY_TOKEN plain`, "", bash.Env("PIN=second-value"))
	if want := "MY_TOKEN=[REDACTED];[REDACTED] [REDACTED] [REDACTED] plain;"; seen.String() != want {
		t.Errorf("got %s", &seen)
	}
}

func TestHistoryFile(t *testing.T) {
	sh := newShell(t, bash.WithFile("h", []byte("old\n")), bash.WithHistoryFile("h"))
	expect(t, sh, "TOKEN=abc", "")
	expect(t, sh, "history; cat h", "    1  old\n    2  TOKEN=abc\nold\nTOKEN=[REDACTED]\n")
}

func lazy(name, text string) bash.Option {
	return bash.WithLazyFile(name, 1, func(context.Context) ([]byte, error) { return []byte(text), nil })
}
