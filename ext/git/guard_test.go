package git_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // git's names
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/git"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

// forge writes by hand a pack that no git would.
type forge struct {
	entries [][]byte
	tip     [20]byte
}

// deflater is shared, since making one takes far longer than a small object.
var deflater = zlib.NewWriter(nil)

func deflated(data []byte) []byte {
	var out bytes.Buffer
	deflater.Reset(&out)
	gnutest.Must(deflater.Write(data))
	gnutest.Must(0, deflater.Close())
	return out.Bytes()
}

func (f *forge) raw(kind byte, size uint64, base, data []byte) {
	entry := binary.AppendUvarint([]byte{0x80 | kind<<4 | byte(size&15)}, size>>4)
	f.entries = append(f.entries, append(append(entry, base...), deflated(data)...))
}

func (f *forge) object(kind byte, data string) [20]byte {
	f.raw(kind, uint64(len(data)), nil, []byte(data))
	return sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", []string{1: "commit", "tree", "blob"}[kind], len(data), data)) //nolint:gosec // as above
}

func entry(mode, name string, id [20]byte) string { return mode + " " + name + "\x00" + string(id[:]) }

func (f *forge) commit(tree string) {
	f.tip = f.object(1, fmt.Sprintf("tree %x\nauthor a <a@b> 1 +0000\ncommitter a <a@b> 1 +0000\n\nx\n", f.object(2, tree)))
}

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

// RoundTrip serves the pack, and offers a ref whose name would lead out of the git directory.
func (f *forge) RoundTrip(request *http.Request) (*http.Response, error) {
	kind, body := "advertisement", packet("# service=git-upload-pack\n")+"0000"+packet(fmt.Sprintf("%x HEAD\x00side-band-64k symref=HEAD:refs/heads/main\n", f.tip))+
		packet(fmt.Sprintf("%x refs/heads/main\n", f.tip))+packet(fmt.Sprintf("%x refs/tags/../../../../outside/ref\n", f.tip))
	if request.Method == http.MethodPost {
		pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(f.entries))), bytes.Join(f.entries, nil)...)
		sum := sha1.Sum(pack) //nolint:gosec // as above
		kind, body = "result", packet("NAK\n")
		for piece := range slices.Chunk(append(pack, sum[:]...), 60_000) {
			body += packet("\x01" + string(piece))
		}
	}
	header := http.Header{"Content-Type": {"application/x-git-upload-pack-" + kind}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body + "0000"))}, nil
}

const cloneForged = "git clone -q http://forge.invalid/r"

func TestAHostileTreeStaysInTheWorkTree(t *testing.T) {
	for _, name := range []string{"..", ".git", ".GIT", ".git.", "git~1", ".g\u200cit", ".git::$INDEX_ALLOCATION", `a\..\..`, "../outside", "/home/user/outside", "link"} {
		var f forge
		dir := f.object(2, entry("100644", "planted", f.object(3, "x")))
		f.commit(entry("120000", "link", f.object(3, "../outside")) + entry("40000", name, dir))
		shell := served(t, &f)
		output(t, shell, "mkdir outside; "+cloneForged+" -n; cd r")
		for _, script := range []string{"reset --hard", "checkout HEAD -- .", "restore -s HEAD .", "checkout -q --orphan o; git rm -rqf .; git merge main", "checkout -f main"} {
			expect(t, shell, "{ git "+script+"; } &>/dev/null; find ~ -name planted -not -path '*/r/link/planted'; ls ~/outside", "")
		}
		if got := output(t, shell, "cd; "+cloneForged+" again; ls"); !strings.HasPrefix(got, "error: invalid path") || strings.Contains(got, "again") {
			t.Errorf("%q: %s", name, got)
		}
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	shell := newShell(t)
	output(t, shell, setup+`mkdir ../outside d; echo keep >../outside/f; put d/f 1; put g 1
		relink() { rm -rf d g; ln -s ../outside d; ln -s ../outside/f g; }
		plant() { printf -- '--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n+x\n' "$1" | git apply; }`)
	for _, script := range []string{"git checkout .", "git reset --hard", "git stash", "git rm -f d/f", "git clean -fdx", "git mv -f g d/f", "plant d/new", "plant ../outside/new", "plant .git/new"} {
		expect(t, shell, "git reset -q --hard; relink; "+script+" &>/dev/null; ls ../outside; cat ../outside/f; find .git -name new", "f\nkeep\n")
	}
	expect(t, shell, "git reset -q --hard; relink; git status -s d/f; git diff | grep -c keep", " D d/f\n0\n")
	expect(t, shell, `printf -- '--- a/../outside/f\n+++ b/x\n@@ -1 +1 @@\n-keep\n+x\n' | git apply --check`, "error: invalid path '../outside/f'\n")
}

func TestBombsTripALimit(t *testing.T) {
	for name, build := range map[string]func(*forge){
		"declared size": func(f *forge) { f.raw(3, 1<<40, nil, nil) },
		"delta": func(f *forge) {
			base := f.object(3, strings.Repeat("x", 1<<16))
			delta := append(binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), 1<<34), bytes.Repeat([]byte{0x80}, 1<<18)...)
			f.raw(7, uint64(len(delta)), base[:], delta)
		},
		"small delta": func(f *forge) {
			base := f.object(3, strings.Repeat("x", 1<<16))
			delta := append(binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), 40<<20), bytes.Repeat([]byte{0x80}, 640)...)
			f.raw(7, uint64(len(delta)), base[:], delta)
		},
		"trees": func(f *forge) {
			id, mode, tree := f.object(3, "x"), "100644", ""
			for range 12 {
				tree = ""
				for i := range 10 {
					tree += entry(mode, fmt.Sprint(i), id)
				}
				id, mode = f.object(2, tree), "40000"
			}
			f.commit(entry(mode, "top", id))
		},
	} {
		f := forge{tip: [20]byte{1}}
		build(&f)
		shell := served(t, &f)
		_, err := shell.Exec(t.Context(), cloneForged)
		if tripped, ok := errors.AsType[*command.LimitError](err); !ok || tripped.Limit != "memory" {
			t.Errorf("%s: %v", name, err)
		}
		expect(t, shell, "ls", "")
	}
}

func TestABadPackIsRefused(t *testing.T) {
	for want, build := range map[string]func(*forge){
		"longer than it declares": func(f *forge) { f.raw(3, 10, nil, make([]byte, 1<<20)) },
		"unresolved deltas":       func(f *forge) { f.raw(7, 4, make([]byte, 20), []byte{1, 1, 1, 'x'}) },
		"out of bound":            func(f *forge) { f.raw(6, 4, []byte{0}, []byte{1, 1, 1, 'x'}) },
		"chain of deltas is longer": func(f *forge) {
			f.object(3, "0000")
			for i := range 5002 {
				base := sha1.Sum(fmt.Appendf(nil, "blob 4\x00%04d", i)) //nolint:gosec // as above
				f.raw(7, 7, base[:], fmt.Appendf([]byte{4, 4, 4}, "%04d", i+1))
			}
		},
		"missing blob": func(f *forge) { f.commit(entry("100644", "f", [20]byte{2})) },
	} {
		f := forge{tip: [20]byte{1}}
		build(&f)
		if got := output(t, served(t, &f), "git init -q; git remote add o http://forge.invalid/r; git fetch o; git for-each-ref"); !strings.Contains(got, want) || strings.Contains(got, "refs/") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingOfTheHostIsUsedAndNoHookRuns(t *testing.T) {
	home := t.TempDir()
	gnutest.Must(0, os.WriteFile(home+"/.gitconfig", []byte("[user]\nname = Host\nemail = host@example.com\n"), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("GIT_AUTHOR_NAME", "Host")
	expect(t, newShell(t), `git init -q r; cd r; printf '#!/bin/sh\necho ran; exit 1\n' >.git/hooks/pre-commit; chmod +x .git/hooks/*
		git commit -q --allow-empty -m x; git log --format='%an <%ae>'`, "user <user@sandbox>\n")
	onHost(t, home, "git init -q")
	expect(t, newShell(t), "git clone -q file://"+home+" 2>/dev/null || echo unreachable", "unreachable\n")
}

func TestNamesCannotForgeHeadersOrSettings(t *testing.T) {
	if _, err := git.New(git.WithAuthor("a\ncommitter b", "c@d")); err == nil {
		t.Error("a name with a newline is accepted")
	}
	expect(t, newShell(t), `git init -q; git config a.b $'x\n[core]\npager = y'; git config core.pager; git config $'a.\n[core].b' c 2>/dev/null
		GIT_AUTHOR_NAME=$'n <e> 1 +0000\nparent' git commit -q --allow-empty -m x; git cat-file -p HEAD | grep -c .`, "4\n")
}

func TestALockIsHeededAndNeverLeftBehind(t *testing.T) {
	expect(t, newShell(t), `git init -q; touch f; git add nope 2>/dev/null; find .git -name '*.lock'; touch .git/index.lock; git add f; git status -s; ls .git/*.lock`,
		"fatal: Unable to create '/home/user/.git/index.lock': File exists\n?? f\n.git/index.lock\n")
}

// canned answers with its first text, and to a POST with its second.
type canned [2]string

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	kind, body := "advertisement", c[0]
	if request.Method == http.MethodPost {
		kind, body = "result", c[1]
	}
	header := http.Header{"Content-Type": {"application/x-git-upload-pack-" + kind}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func FuzzACloneIsWholeOrAbsent(f *testing.F) {
	good := answers()
	f.Add(good[0], good[1])
	f.Fuzz(func(t *testing.T, refs, result string) {
		shell := newShell(t, bash.WithExtension(gnutest.Must(git.New(git.WithTransport(canned{refs, result})))))
		got := output(t, shell, "if "+cloneForged+"; then git -C r log --all --stat >/dev/null || echo '[broken]'; rm -rf r; fi; ls -A | sed 's/^/[left]/'")
		if strings.Contains(got, "[broken]") || strings.Contains(got, "[left]") || strings.Contains(got, "internal error") {
			t.Error(got)
		}
	})
}

// answers are those of a server whose one commit has a file.
func answers() canned {
	var pack forge
	pack.commit(entry("100644", "f", pack.object(3, "x")))
	answer := func(method string) string {
		return string(gnutest.Must(io.ReadAll(gnutest.Must(pack.RoundTrip(&http.Request{Method: method})).Body))) //nolint:bodyclose // it is a string
	}
	return canned{answer(http.MethodGet), answer(http.MethodPost)}
}

func served(t *testing.T, transport http.RoundTripper) *bash.Shell {
	return gnutest.NewShell(t, bash.WithExtension(gnutest.Must(git.New(git.WithTransport(transport)))), bash.WithLimits(bash.Limits{Memory: 32 << 20, Work: 2e8}))
}

func TestALyingServerIsNotBelieved(t *testing.T) {
	good := answers()
	expect(t, served(t, canned{strings.Replace(good[0], "HEAD:refs/heads/main", "HEAD:refs/heads/../x", 1), good[1]}), cloneForged+"; cat r/f; grep -c '[.][.]' r/.git/HEAD", "x0\n")
	damaged := []byte(good[1])
	damaged[len(damaged)-5] ^= 1 // in the pack's checksum
	expect(t, served(t, canned{good[0], string(damaged)}), cloneForged, "fatal: the pack is corrupt or cut short\n")
	flood := strings.TrimSuffix(good[0], "0000") + strings.Repeat(packet("junk"), 100_000)
	_, err := served(t, canned{flood}).Exec(t.Context(), cloneForged)
	if _, tripped := errors.AsType[*command.LimitError](err); !tripped {
		t.Errorf("a flood of refs: %v", err)
	}
}

func TestATreeCannotRepeatANameOrNestWithoutEnd(t *testing.T) {
	var twice, deep forge
	twice.commit(entry("120000", "f", twice.object(3, "../outside")) + entry("100644", "f", twice.object(3, "x")))
	expect(t, served(t, &twice), cloneForged, "error: invalid path 'f': the tree has it twice or out of order\n")
	tree := entry("100644", "f", deep.object(3, "x"))
	for range 50 {
		tree = entry("40000", strings.Repeat("d", 99), deep.object(2, tree))
	}
	deep.commit(tree)
	gnutest.Expect(t, served(t, &deep), cloneForged+" -n && git -C r diff --stat 4b825dc642cb6eb9a060e54bf8d69288fbee4904 HEAD", "is longer than 4095 bytes")
}

func TestADeltaCannotBeItsOwnBase(t *testing.T) {
	var f forge
	id := [20]byte{0xff}
	f.raw(7, 4, id[:], []byte{1, 1, 1, 'x'})
	index := slices.Concat([]byte("\xfftOc\x00\x00\x00\x02"), make([]byte, 1023), []byte{1}, id[:], make([]byte, 7), []byte{12})
	shell := newShell(t, bash.WithFile("p.idx", index), bash.WithFile("p.pack", append(make([]byte, 12), f.entries[0]...)))
	expect(t, shell, fmt.Sprintf("git init -q; mkdir -p .git/objects/pack; mv p.* .git/objects/pack; git cat-file -p %x", id), "fatal: a chain of deltas has no base\n")
}

// moving redirects from one host to another, which notes any login.
type moving struct {
	canned
	login string
}

func (m *moving) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host == "old.invalid" {
		return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {"http://new.invalid" + request.URL.RequestURI()}}, Body: http.NoBody, Request: request}, nil
	}
	m.login += request.Header.Get("Authorization")
	response, err := m.canned.RoundTrip(request)
	response.Request = request
	return response, err
}

func TestALoginInAURLIsNeitherShownNorSentElsewhere(t *testing.T) {
	server := &moving{canned: answers()}
	if expect(t, served(t, server), "git clone -q http://me:password@old.invalid/r; cat r/f", "x"); server.login != "" {
		t.Errorf("the other host got %s", server.login)
	}
	gnutest.Expect(t, served(t, canned{}), "git clone -q http://me:password@old.invalid/r", "unable to access", "!password")
}
