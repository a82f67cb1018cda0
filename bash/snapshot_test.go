package bash_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/bash/store"
	"github.com/whelk-sh/whelk/vfs"
)

// mapStore lets a test see and spoil objects.
type mapStore struct {
	objects map[string][]byte
	written int
}

func newMapStore() *mapStore { return &mapStore{objects: map[string][]byte{}} }

func (s *mapStore) Get(_ context.Context, id string) ([]byte, error) {
	if data, ok := s.objects[id]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (s *mapStore) Put(_ context.Context, id string, data []byte) error {
	s.objects[id], s.written = data, s.written+len(data)
	return nil
}

func repeatable(options ...bash.Option) []bash.Option {
	return append(options, bash.WithSeed(7), bash.WithClock(func() time.Time { return time.Unix(1e9, 0) }))
}

func checkout(t testing.TB, from bash.Store, id string, options ...bash.Option) *bash.Shell {
	t.Helper()
	sh, err := bash.Checkout(t.Context(), from, id, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(sh.Close()) })
	return sh
}

var statements = strings.Split(`x=$RANDOM
x+=$'\xff\n'; export x
declare -i n=n+3
a+=(p "q r"); unset 'a[0]'
declare -A m; m[k$RANDOM]=v; m[z]=$x
declare -n ref=x; declare -l low=ABC; declare bare
readonly ro 2>/dev/null
unset x IFS
IFS=:
f() { local v=$1; case $v in a|b) echo "f $v" ;; *) cat <<<"$v" ;; esac; }
g() { for i in 1 2; do ((n += i)); done >/dev/null; }; export -f g
f a 2>/dev/null; g 2>/dev/null
shopt -s expand_aliases extglob nullglob; alias hi='echo hello'
hi 2>/dev/null
set -o pipefail -f
set +f -- u "v w"
shift
getopts ab opt -ab; echo $opt $OPTIND
false | true
(exit 3)
echo $? ${PIPESTATUS[@]} $_ $# "$@" $- $$
trap 'echo err' ERR; trap '' INT
umask 027
mkdir -p d/e; cd d
cd ~
pushd /tmp >/dev/null
popd >/dev/null 2>&1
mkdir -p gone; cd gone; rmdir ../gone
echo $RANDOM >>f1
ln f1 f2 2>/dev/null; ln -sf f1 s
mv f1 f3 2>/dev/null; chmod +x f3 2>/dev/null
rm -f f2 base
seq 30000 >big; truncate -s 400000 big
mkfifo p 2>/dev/null
exec 3>>~/log 4>&3
exec 3<>/tmp/t 4>&3; rm /tmp/t
exec 5<<<$'1\n2\n3'
exec 5</w/base
exec 3>&1 4>/dev/null
{ echo three >&3; echo four >&4; } 2>/dev/null
{ read -r line <&5; } 2>/dev/null; echo $line
echo more >>/w/base; mv /w/sub /w/moved 2>/dev/null
cat ~/lazy
enable -n times; hash -r
head -c 3 /dev/urandom | base64; echo $SRANDOM
declare -p x n a m ref low bare ro 2>/dev/null; declare -f; alias; trap -p; dirs; umask; enable -n; ls -li . ~ /w`, "\n")

func TestACommitOrForkBetweenStatementsChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	_, options := hostTree(t, vfs.MountOverlay, map[string]string{"base": "a\nb\nc\n", "sub/f": "f"})
	options = append(options, lazy("/home/user/lazy", "text"))
	for range 60 {
		plain, moving, kept := newShell(t, repeatable(options...)...), newShell(t, repeatable(options...)...), store.NewMemory()
		var script []string
		var printed string
		for i := range 25 {
			statement := statements[random.IntN(len(statements))]
			if i == 24 {
				statement = statements[len(statements)-1]
			}
			if script = append(script, statement); random.IntN(4) == 0 {
				old := moving
				moving = must(old.Fork(t.Context()))
				must(old.Exec(t.Context(), "x=old; a+=(old); echo $RANDOM >>f1; echo old >&3; rm -rf /w/*"))
			} else {
				moving = checkout(t, kept, must(moving.Commit(t.Context(), kept)), repeatable(options...)...)
			}
			want, got := must(plain.Exec(t.Context(), statement)), must(moving.Exec(t.Context(), statement))
			if printed += got.Stdout; got.Stdout != want.Stdout || got.Stderr != want.Stderr || got.Status != want.Status {
				t.Fatalf("%s\ngot  %q %q %d\nwant %q %q %d", strings.Join(script, "\n"), got.Stdout, got.Stderr, got.Status, want.Stdout, want.Stderr, want.Status)
			}
		}
		whole := newShell(t, repeatable(options...)...)
		expect(t, whole, strings.Join(script, "\n"), printed)
		if got, want := must(moving.Diff(t.Context(), "/", nil)), must(whole.Diff(t.Context(), "/", nil)); !bytes.Equal(got, want) {
			t.Fatalf("%s\nthe files differ:\n%.500s\n%.500s", strings.Join(script, "\n"), got, want)
		}
	}
}

func TestAShellInACornerIsCheckedOutUnderTheSameLimits(t *testing.T) {
	limits := bash.WithLimits(bash.Limits{Memory: 4 << 20, FileBytes: 1 << 20, Files: 100})
	for _, script := range []string{
		`while :; do a+=(""); done`, `while mkdir d; do cd d; done`, `yes >f; exec 3<<<text`, `yes >f; exec 3<f; rm f`, `chmod 0 .`, `mkdir -p a/b; cd a/b; chmod 0 ..`, `exec 3</`,
	} {
		sh, kept := newShell(t, limits), newMapStore()
		_, _ = sh.Exec(t.Context(), script)
		resumed := checkout(t, kept, must(sh.Commit(t.Context(), kept)), limits)
		for _, look := range []string{`echo ${#a[@]}; unset a`, `pwd -P; ls; head -n1 <&3`} {
			expect(t, resumed, look, must(sh.Exec(t.Context(), look)).Stdout)
		}
	}
}

func TestASecondCommitWritesOnlyWhatChanged(t *testing.T) {
	sh, kept := newShell(t), newMapStore()
	expect(t, sh, `mkdir d; for i in {1..200}; do echo $i >d/$i; done; seq 300000 >big`, "")
	id := must(sh.Commit(t.Context(), kept))
	for _, sh := range []*bash.Shell{sh, checkout(t, kept, id)} {
		expect(t, sh, `echo x >small`, "")
		kept.written = 0
		if must(sh.Commit(t.Context(), kept)); kept.written > 4<<10 {
			t.Errorf("wrote %d bytes", kept.written)
		}
	}
	other := newMapStore()
	expect(t, checkout(t, other, must(sh.Commit(t.Context(), other))), `cat d/7; wc -l <big`, "7\n300000\n")
}

func TestSecretsAreNotStored(t *testing.T) {
	shaped := "ghp_" + strings.Repeat("a1", 18)
	sh, kept := newShell(t, bash.WithEnv("API_KEY=first-value", "A=1", "B=1")), newMapStore()
	expect(t, sh, `copy=$API_KEY; found=`+shaped+`; token=word; A=2; : $API_KEY`, "")
	id := must(sh.Commit(t.Context(), kept))
	for _, data := range kept.objects {
		if bytes.Contains(data, []byte("first-value")) || bytes.Contains(data, []byte(shaped)) {
			t.Errorf("stored %q", data)
		}
	}
	resumed := checkout(t, kept, id, bash.WithEnv("API_KEY=second-value", "A=1", "B=3"), bash.AllowMissing(nil))
	expect(t, resumed, `echo $API_KEY $copy ${found-unset} $token $A $B`, "second-value second-value unset word 2 3\n")
	expect(t, sh, `printf '%131070s%s' '' $API_KEY >leak`, "")
	if _, err := sh.Commit(t.Context(), kept); err == nil || !strings.Contains(err.Error(), "/home/user/leak") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsOfOneCallAreNotStored(t *testing.T) {
	sh, kept := newShell(t), newMapStore()
	expect(t, sh, `copy=$API_KEY; echo $API_KEY >leak`, "", bash.Env("API_KEY=first-value"))
	if _, err := sh.Commit(t.Context(), kept); err == nil || !strings.Contains(err.Error(), "/home/user/leak") {
		t.Errorf("got %v", err)
	}
	expect(t, sh, `rm leak`, "")
	must(sh.Commit(t.Context(), kept))
	for _, data := range kept.objects {
		if bytes.Contains(data, []byte("first-value")) {
			t.Errorf("stored %q", data)
		}
	}
}

func TestCheckoutRefusesAnotherVersion(t *testing.T) {
	object := []byte("whelk\x02\x00")
	id := fmt.Sprintf("%x", sha256.Sum256(object))
	if _, err := bash.Checkout(t.Context(), &mapStore{objects: map[string][]byte{id: object}}, id); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestCheckoutSaysWhatIsMissing(t *testing.T) {
	dir, mounted := hostTree(t, vfs.MountOverlay, map[string]string{"f": "1\n", ".env": "x"})
	sh := newShell(t, append(mounted, lazy("/tmp/l", ""), bash.WithEnv("TOKEN=x"), bash.WithCommand("own", func(context.Context, *command.Call) error { return nil }))...)
	expect(t, sh, `echo 2 >>f; mv .env plain`, "")
	kept := must(store.NewDir(t.TempDir()))
	id := must(sh.Commit(t.Context(), kept))
	_, err := bash.Checkout(t.Context(), kept, id)
	if missing, ok := errors.AsType[*bash.MissingError](err); !ok || strings.Join(missing.Missing, ",") != "command own,overlay mount /w,lazy file /tmp/l,secret variable TOKEN" {
		t.Errorf("got %v", err)
	}
	expect(t, checkout(t, kept, id, bash.AllowMissing(nil)), `cat f; ls`, "1\n2\nf\nplain\n")
	if _, err := bash.Checkout(t.Context(), kept, id, append(mounted, bash.AllowMissing(nil), bash.HidePaths(".env"))...); err == nil {
		t.Error("a hidden file was reached under another name")
	}
	check(checkout(t, kept, id, append(mounted, bash.AllowMissing(nil))...).Apply(t.Context(), "/w"))
	if got := readTree(os.DirFS(dir)); !maps.Equal(got, map[string]string{"f": "1\n2\n", "plain": "x"}) {
		t.Errorf("the host has %q", got)
	}
}

func TestCheckoutRefusesWhatIsDamagedOrTooLarge(t *testing.T) {
	sh, kept := newShell(t), newMapStore()
	expect(t, sh, `seq 10000 >f; touch {1..200}; x=$(seq 100000)`, "")
	id := must(sh.Commit(t.Context(), kept))
	for name, data := range kept.objects {
		kept.objects[name] = data[:len(data)-1]
		if _, err := bash.Checkout(t.Context(), kept, id); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
		kept.objects[name] = data
	}
	for _, limits := range []bash.Limits{{FileBytes: 1000}, {Files: 10}, {Memory: 200 << 10}} {
		if _, err := bash.Checkout(t.Context(), kept, id, bash.WithLimits(limits)); err == nil {
			t.Errorf("it fits in %+v", limits)
		}
	}
}

var writeFixture = flag.Bool("write-fixture", false, "write "+fixture+", which must otherwise never change")

const (
	fixture      = "testdata/state-v1"
	fixtureUse   = `f; echo ${a[5]} ${m[k]} $PWD; cat link second; read l <&3; echo $l; stat -c '%a %h' file; hi`
	fixtureShows = "called\nfive v /home/user/d\n1\n2\n1\n2\n2\n640 2\nhello\n"
)

func TestVersion1StillLoads(t *testing.T) {
	if *writeFixture {
		sh, kept := newShell(t, repeatable()...), must(store.OpenFile(fixture))
		expect(t, sh, `f() { echo called; }; a[5]=five; declare -A m=([k]=v); mkdir d; cd d; seq 2 >file; chmod 640 file; ln file second; ln -s file link
			exec 3<file; read -u 3; shopt -s expand_aliases; alias hi='echo hello'`, "")
		check(kept.Save(must(sh.Commit(t.Context(), kept))))
	}
	kept := must(store.OpenFile(fixture))
	expect(t, checkout(t, kept, kept.Head()), fixtureUse, fixtureShows)
}

func TestFileStore(t *testing.T) {
	name := filepath.Join(t.TempDir(), "state")
	sh, kept := newShell(t), must(store.OpenFile(name))
	for _, script := range []string{`seq 100000 >f`, `echo 1 >f`} {
		expect(t, sh, script, "")
		check(kept.Save(must(sh.Commit(t.Context(), kept))))
	}
	kept, data := must(store.OpenFile(name)), must(os.ReadFile(name))
	if expect(t, checkout(t, kept, kept.Head()), `cat f`, "1\n"); len(data) > 8<<10 {
		t.Errorf("the file has %d bytes", len(data))
	}
	for _, bad := range [][]byte{data[:len(data)-1], data[:14], []byte("notes\n"), bytes.Replace(data, []byte("1\n"), []byte("2\n"), 1)} {
		check(os.WriteFile(name, bad, 0o600))
		if _, err := store.OpenFile(name); err == nil {
			t.Errorf("opened %.20q", bad)
		}
	}
}

// FuzzCheckout changes an object and renames it and those above it, as damage alone never gets past the hashes.
func FuzzCheckout(f *testing.F) {
	source, sound := must(store.OpenFile(fixture)), newMapStore()
	head := must(checkout(f, source, source.Head()).Commit(f.Context(), sound))
	ids := slices.Sorted(maps.Keys(sound.objects))
	for i := range ids {
		f.Add(uint8(i), uint16(40+i), []byte{1})
	}
	f.Fuzz(func(t *testing.T, which uint8, offset uint16, patch []byte) {
		forged, head := &mapStore{objects: maps.Clone(sound.objects)}, head
		var rewrite func(old, data []byte)
		rewrite = func(old, data []byte) {
			from, to := sha256.Sum256(old), sha256.Sum256(data)
			if forged.objects[fmt.Sprintf("%x", to)] = data; head == fmt.Sprintf("%x", from) {
				head = fmt.Sprintf("%x", to)
			}
			for _, above := range sound.objects {
				if bytes.Contains(above, from[:]) {
					rewrite(above, bytes.ReplaceAll(above, from[:], to[:]))
				}
			}
		}
		old := sound.objects[ids[int(which)%len(ids)]]
		data := slices.Clone(old)
		copy(data[int(offset)%len(data):], patch)
		rewrite(old, data)
		sh, err := bash.Checkout(t.Context(), forged, head, bash.Hardened(), bash.AllowMissing(nil))
		if err != nil {
			return
		}
		_, _ = sh.Exec(t.Context(), fixtureUse+`; declare -p; ls -lR /home /dev /etc; echo x >>file; rm -r ~/d`)
		if id, err := sh.Commit(t.Context(), forged); err == nil && len(id) != 64 {
			t.Errorf("the id is %q", id)
		}
		check(sh.Close())
	})
}
