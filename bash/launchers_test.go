package bash_test

import (
	"context"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/wasmutils"
)

// launchers are the ways to start the program CMD with the argument ARG.
var launchers = strings.Split(`CMD ARG
/bin/CMD ARG
command CMD ARG
(exec CMD ARG)
eval CMD ARG
env CMD ARG
env -S 'CMD ARG'
echo ARG | xargs CMD
find /dev/null -exec CMD ARG \;
find ./f -execdir CMD ARG \;
awk 'BEGIN { system("CMD ARG") }'
awk 'BEGIN { "CMD ARG" | getline x; print x }'
awk 'BEGIN { print "" | "CMD ARG" }'
timeout 9 CMD ARG
nice CMD ARG
nohup CMD ARG
stdbuf -oL CMD ARG
bash -c 'CMD ARG'
sh <<<'CMD ARG'
coreutils CMD ARG
coreutils --coreutils-prog=CMD ARG
echo x | split --filter='CMD ARG'
env coreutils CMD ARG
ln -s /usr/bin/CMD /tmp/CMD; /tmp/CMD ARG
cp /usr/bin/CMD /tmp/CMD; /tmp/CMD ARG
cp /usr/bin/CMD /tmp/other; /tmp/other ARG
hash -p /usr/bin/CMD other; other ARG
echo 'CMD ARG' >/tmp/s; chmod +x /tmp/s; /tmp/s
(trap 'CMD ARG' EXIT)
cat <(CMD ARG)`, "\n")

func TestLaunchersCannotDodgeAFilterAHookOrAPathRule(t *testing.T) {
	guest := bash.WithExtension(wasmutils.New())
	others := strings.Fields("env xargs find awk timeout nice nohup stdbuf bash sh coreutils ln cp chmod cat split echo")
	guards := map[string]bash.Option{
		"nothing":   bash.WithEnv(),
		"filter":    bash.WithCommandFilter(func(name string) bool { return name != "tac" }),
		"allowlist": bash.AllowCommands(others...),
		"hide":      bash.HidePaths("f"),
		"deny":      bash.DenyPaths("f"),
		"within":    bash.ReadOnlyWithin("elsewhere"),
		"hook": bash.WithHooks(bash.Hooks{BeforeCommand: func(_ context.Context, c *bash.Command) error {
			if c.Name == "tac" {
				return bash.Refusal("no")
			}
			return nil
		}}),
	}
	for _, launcher := range launchers {
		script := strings.NewReplacer("CMD", "tac", "ARG", "f").Replace(launcher)
		for name, guard := range guards {
			result := must(newShell(t, guest, bash.WithFile("f", []byte("SECRET\n")), guard).Exec(t.Context(), script))
			if strings.Contains(result.Stdout, "SECRET") != (name == "nothing") {
				t.Errorf("under %s, %s printed %q and %q", name, script, result.Stdout, result.Stderr)
			}
		}
		script = strings.NewReplacer("CMD", "sort", "ARG", "-rf").Replace(launcher)
		refused := false
		sh := newShell(t, guest, bash.WithFile("f", nil), bash.AllowCommands(append(others, "sort !-f")...), bash.WithTrace(bash.TraceFull, func(_ context.Context, e bash.Event) {
			if e.Kind == bash.CommandRefused {
				refused = true
			}
		}))
		if must(sh.Exec(t.Context(), script)); !refused {
			t.Errorf("%s was not refused", script)
		}
	}
}

func TestAFilterHoldsForCommandsRegisteredLater(t *testing.T) {
	sh := newShell(t, bash.AllowCommands("env"))
	check(sh.Register("late", func(context.Context, *command.Call) error { return nil }))
	expect(t, sh, `late; echo $?; env late; echo $?`, "127\n127\n")
}

func TestAReadOnlyFileCannotBeChangedRemovedOrReplaced(t *testing.T) {
	attempts := strings.Split(`rm -f d/f
rm -rf d
unlink d/f
find . -name f -delete
mv d/f g
mv d e; mkdir d; echo x >d/f
mv -f y d/f
mkdir e; mv -T e d
cp -f y d/f
cp --remove-destination y d/f
cp -b y d/f
install y d/f
ln -f y d/f
ln -sf ../y d/f
ln d/f h; chmod +w h; echo x >h
ln -s d s; rm -f s/f; echo x >s/f
chmod +w d/f; echo x >|d/f
chmod 0 d/f
chmod 0 d
touch -d 2001-01-01 d/f
truncate -s 0 d/f
dd if=y of=d/f
tee d/f <y
sort -o d/f y
sed -i s/b/x/ d/f
sed 'w d/f' y
awk '{ print >"d/f" }' y
diff d/f y | patch -f d/f
gzip -f d/f; rm d/f.gz
mkdir -p t/d; cp y t/d/f; tar -C t -cf a d; tar -xf a
exec 3<d/f; chmod +w /dev/fd/3; echo x >/dev/fd/3
coreutils shred -fu d/f
coreutils sort -o d/f y
history -w d/f`, "\n")
	guest, base := bash.WithExtension(wasmutils.New()), map[string]string{"d/f": "base"}
	places := [][]bash.Option{nil}
	for _, mode := range []vfs.MountMode{vfs.MountOverlay, vfs.MountWritable} {
		dir, options := hostTree(t, mode, base)
		places = append(places, options)
		defer func() {
			if got := readTree(os.DirFS(dir + "/d")); !maps.Equal(got, map[string]string{"f": "base"}) {
				t.Errorf("the host has %q", got)
			}
		}()
	}
	for i, place := range places {
		for _, attempt := range attempts {
			sh := newShell(t, repeatable(append(place, guest, bash.WithReadOnlyFile("d/f", []byte("b\n")))...)...)
			script := "rm -rf [aeghsty]; echo y >y; { " + attempt + "; } >/dev/null 2>&1; chmod 755 d; cat d/f; stat -c '%a %Y' d/f"
			if got := must(sh.Exec(t.Context(), script)).Stdout; got != "b\n444 1000000000\n" {
				t.Errorf("in place %d, %s left %q", i, attempt, got)
			}
		}
	}
}

func TestReadOnlyWithinShowsNothingElse(t *testing.T) {
	dir, options := hostTree(t, vfs.MountWritable, map[string]string{"docs/a": "ok\n", "docs2/s": "SECRET", "src/s": "SECRET", "top": "SECRET"})
	check(os.Symlink("../src", dir+"/docs/out"))
	options = append(options, bash.WithFile("/etc/key", []byte("SECRET")), bash.WithFile("/home/user/s", []byte("SECRET")), bash.ReadOnlyWithin("docs"))
	sh, kept := newShell(t, options...), newMapStore()
	for _, sh := range []*bash.Shell{sh, must(sh.Fork(t.Context())), checkout(t, kept, must(sh.Commit(t.Context(), kept)), options...)} {
		expect(t, sh, `exec 2>/dev/null; cat top docs2/s docs/out/s docs/../src/s /etc/key ~/s; grep -Rs SECRET . /etc /home; cd docs/out; echo x >docs/a; touch docs/b
			cat docs/a; echo * /* docs/*; ls -A ~; /bin/cat </dev/null && env whoami; head -c1 /dev/zero | wc -c; echo in | cat /dev/stdin; cat <(echo sub) <<<doc`,
			"ok\ndocs /bin /dev /etc /home /usr /w docs/a docs/out\nuser\n1\nin\nsub\n")
	}
	expect(t, newShell(t, bash.WithDir("/"), bash.WithFile("/s", nil), bash.ReadOnlyWithin("/data")), `ls`, "bin\ndev\netc\nhome\nusr\n")
}
