package git_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/cgi" //nolint:gosec // for git http-backend on loopback
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/git"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/netpolicy"
	"github.com/whelk-sh/whelk/vfs"
)

// hub serves hub.git, in the directory that it returns, with the real git http-backend.
func hub(t *testing.T) (http.Handler, string) {
	dir := t.TempDir()
	onHost(t, dir, setup+`project; git tag -am one v1; fork; cd ..; git clone -q --bare r hub.git; cd hub.git; git config http.receivepack true
		printf '#!/bin/sh\n[ "$1" != refs/heads/locked ] || { echo no entry; exit 1; }\n' >hooks/update; chmod +x hooks/update`)
	return backend(dir), dir
}

func backend(dir string) http.Handler {
	return &cgi.Handler{Path: gnutest.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"}}
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func reaching(rule string, options ...exthttp.Option) bash.Option {
	web := gnutest.Must(exthttp.New(gnutest.Must(netpolicy.New(netpolicy.Allow(rule))), options...))
	return bash.WithExtension(gnutest.Must(git.New(git.WithTransport(web.Transport()))))
}

func online(t *testing.T, rule string, options ...exthttp.Option) *bash.Shell {
	return newShell(t, reaching(rule, options...))
}

func TestRemotesBehaveAsWithRealGit(t *testing.T) {
	const script = `cd ..; now=1800000000
		run 'clone $URL/hub.git a' 'clone -q -b topic $URL/hub.git b' 'clone --depth 1 $URL/hub.git s' 'ls-remote $URL/hub.git'
		cd a; run 'log --all --oneline --decorate' 'merge -q --no-edit origin/topic'; put new 1
		run 'tag -am two v2' 'push --follow-tags' 'push -u origin HEAD:other' 'push origin HEAD:locked' 'push origin --delete topic'
		cd ../b; run 'checkout main'; put b 1; run push 'fetch --prune' 'pull --no-rebase' push 'log --graph --oneline --decorate' 'reset -q --hard HEAD~' push 'push -f'
		cd ../s; run 'push origin HEAD:shallow' 'log --oneline' pull 'fetch -q --unshallow' 'rev-list --count HEAD' 'rev-parse --is-shallow-repository'`
	var outputs []string
	var current atomic.Value
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) })
	for _, real := range []bool{true, false} {
		backend, dir := hub(t)
		current.Store(backend)
		var text string
		if real {
			text = onHost(t, t.TempDir(), setup+"URL="+address+"; "+script+"; git log -1 --format=%T")
		} else {
			text = output(t, online(t, address), setup+"URL="+address+"; "+script+"; git log -1 --format=%T")
		}
		if complaints := onHost(t, dir+"/hub.git", "git fsck --strict --no-dangling"); complaints != "" {
			t.Error(complaints)
		}
		outputs = append(outputs, strings.ReplaceAll(text, "        \n", "\n")) // git pads the server's messages
	}
	if outputs[0] != outputs[1] {
		t.Errorf("got:\n%s\nwant:\n%s", outputs[1], outputs[0])
	}
}

func TestThePolicyJudgesEveryRequest(t *testing.T) {
	backend, _ := hub(t)
	var strayed atomic.Bool
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch first, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.RequestURI(), "/open/"), "/"); {
		case !strings.HasPrefix(r.URL.Path, "/open/"):
			strayed.Store(true)
		case first == "away":
			http.Redirect(w, r, "/closed/hub.git/"+rest, http.StatusFound)
		case first == "moved" && r.Method == http.MethodGet:
			http.Redirect(w, r, "/open/hub.git/"+rest, http.StatusFound)
		default:
			http.StripPrefix("/open", backend).ServeHTTP(w, r)
		}
	})
	expect(t, online(t, address+"/open"), `for p in closed/hub.git open/away open/../closed/x open/moved; do git clone -q `+address+`/$p 2>/dev/null; echo $?; done; ls`, "128\n128\n128\n0\nmoved\n")
	if strayed.Load() {
		t.Error("a request left the allowed path")
	}
}

func TestCredentialsAreSentButNotSeen(t *testing.T) {
	const secret = "Basic Ym90OnNlY3JldC10b2tlbg==" // bot:secret-token
	backend, _ := hub(t)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	expect(t, online(t, address), "git clone -q "+address+"/hub.git", "fatal: unable to access '"+address+"/hub.git/': The requested URL returned error: 401\n")
	expect(t, online(t, address), "git clone -q "+strings.Replace(address, "//", "//bot:secret-token@", 1)+"/hub.git; grep -rl secret-token hub", "hub/.git/config\n")
	expect(t, online(t, address, exthttp.WithHeader(address, "Authorization", secret)),
		"git clone -q "+address+"/hub.git; cd hub; git push -q origin HEAD:copy; git branch -r --list '*copy'; grep -rl Ym90On .", "  origin/copy\n")
}

func TestAStalledServerIsLeftWhenTheCallEnds(t *testing.T) {
	backend, _ := hub(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			backend.ServeHTTP(w, r)
			return
		}
		cancel()
		<-t.Context().Done()
	})
	shell := online(t, address)
	if _, err := shell.Exec(ctx, "git clone "+address+"/hub.git"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, shell, "ls -A", "")
}

func TestRealGitAcceptsAClone(t *testing.T) {
	backend, _ := hub(t)
	address, dir := serve(t, backend.ServeHTTP), t.TempDir()
	expect(t, mounted(t, dir, vfs.MountWritable, reaching(address)), "git clone -q "+address+"/hub.git a; git clone -q --depth 2 "+address+"/hub.git b; git clone -q a c", "")
	if got := onHost(t, dir, "for r in a b c; do git -C $r fsck --strict --no-dangling; git -C $r status -s; git -C $r rev-list --count HEAD; done"); got != "5\n2\n5\n" {
		t.Error(got)
	}
}
