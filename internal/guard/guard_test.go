//go:build unix

package guard

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

func TestWhichVariablesPass(t *testing.T) {
	kept := []string{
		"HOME=/none", "PATH=/usr/lib/postgresql/bin", "NODE_ENV=test", "npm_config_always_auth=true", "PLAIN=a", "URL=https://a.test/b", "WANTED_TOKEN=made-up-9999",
	}
	removed := []string{
		"NODE_AUTH_TOKEN=a", "npm_config__auth=b", "OTHER_AUTH=true", "DB_PASSWORD=postgresql", "COPY=-ppostgresql", "NODE_URL=postgres://a:b@db.test/c",
		"NODE_X=AKIA" + strings.Repeat("A1", 8), "NAMED=1",
	}
	u, _ := newUser(slices.Concat(kept, removed, []string{"https_proxy=http://a:b@proxy.test", "SSH_AUTH_SOCK=/a"}))
	env := scrubEnvironment(&Request{Profile: Builtins()[0]}, u, Rules{AllowEnv: []string{"WANTED_*"}, ScrubEnv: []string{"named"}})
	if !slices.Equal(env.kept, kept) || len(env.removed) != len(removed) {
		t.Errorf("%+v", env)
	}
}

const settingsWithSecrets = `registry=https://me:made-up@mirror.test/npm
//mirror.test/:_authToken=made-up
//mirror.test/:_password = "made-up"
"//mirror.test/:_authToken" "made-up"
  npmAuthToken: made-up
  npmAuthIdent: me:made-up
[credential]
	url = https://made-up@code.test/a
	url = ssh://git@code.test/a
	extraheader = AUTHORIZATION: basic made-up
mirror = { url = "a", token = "made-up" }
key="-----BEGIN PRIVATE KEY-----
made-up
-----END PRIVATE KEY-----"
[branch "fix_auth"]
init-author-name = Me
`

func TestSettingsLoseOnlyTheirSecrets(t *testing.T) {
	const want = "registry=https://mirror.test/npm\n[credential]\n\turl = https://code.test/a\n\turl = ssh://git@code.test/a\n[branch \"fix_auth\"]\ninit-author-name = Me\n"
	for _, end := range []string{"\n", "\r\n"} {
		if got := withoutSecrets(strings.ReplaceAll(settingsWithSecrets, "\n", end)); got != strings.ReplaceAll(want, "\n", end) {
			t.Errorf("%s", got)
		}
	}
}

func FuzzWithoutSecrets(f *testing.F) {
	f.Add(settingsWithSecrets)
	f.Fuzz(func(t *testing.T, text string) {
		if clean := withoutSecrets(text); len(clean) > len(text) || strings.Contains(clean, ":_authToken") {
			t.Errorf("%q", clean)
		}
	})
}

func TestGlobs(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*.PEM": true, "c/*": true, "b": true, "/a/**/d.pem": true, "/a/b/c/**/d.pem": true, "a/**/c": true, "/**": true,
		"/b": false, "a/c": false, "/a/*/d.pem": false, "d": false, "**/x/**/d.pem": false,
	} {
		if compileGlobs([]string{pattern}).covers("/a/b/c/d.pem") != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}

func TestRegistriesLeadToTheirDownloadHosts(t *testing.T) {
	store := httptest.NewServer(http.NotFoundHandler())
	defer store.Close()
	files := httptest.NewServer(http.RedirectHandler(store.URL, http.StatusFound))
	defer files.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".zip") {
			http.Redirect(w, r, files.URL, http.StatusFound)
		}
		fmt.Fprint(w, strings.ReplaceAll(map[string]string{
			"/ms":                         `{"repository": "http://127.0.0.1:1/", "dist": {"tarball": "FILES\/ms.tgz"}}`,
			"/pip/":                       `<a href="http://127.0.0.1:1/about">about</a> <a href="FILES/pip-1-py3-none-any.whl#sha256=0">pip</a>`,
			"/config.json":                `{"dl": "FILES/{crate}", "api": "http://127.0.0.1:1"}`,
			"/.well-known/terraform.json": `{"providers.v1": "/v1/"}`,
			"/v1/hashicorp/null/3.2.2/download/linux/amd64": `{"download_url": "FILES/a"}`,
		}[r.URL.Path], "FILES", files.URL))
	}))
	want := []string{registry.Listener.Addr().String(), files.Listener.Addr().String(), store.Listener.Addr().String()}
	for _, profile := range Builtins() {
		if profile.registry == nil {
			continue
		} else if hosts, complete := probe(t.Context(), []string{registry.URL + "/"}, nil, profile.registry.downloads); !complete || !slices.Equal(hosts, want) {
			t.Errorf("%s: %v, %v", profile.Name, hosts, complete)
		}
	}
	registry.Close()
	if hosts, complete := probe(t.Context(), []string{registry.URL}, nil, npmDownloads); complete || !slices.Equal(hosts, want[:1]) {
		t.Errorf("a registry that is down: %v, %v", hosts, complete)
	}
}

func plan(t *testing.T, home string, rules Rules) (*layout, error) {
	u, _ := newUser([]string{"HOME=" + home})
	return planFiles(t.Context(), &Request{Args: []string{"true"}, Dir: home + "/p"}, u, home+"/p", rules, nil, nil)
}

func TestAnOlderKernelHasSocketsHidden(t *testing.T) {
	if jail.Supported() != nil {
		t.Skip("the table of sockets is Linux's")
	}
	fencesSockets = func() bool { return false }
	defer func() { fencesSockets = jail.FencesSockets }()
	home := realPath(t.TempDir())
	sockets := []string{home + "/p/s", home + "/p/node_modules/s"}
	for _, path := range sockets {
		_ = os.MkdirAll(filepath.Dir(path), 0o777)
		listener, err := net.Listen("unix", path)
		if err != nil {
			t.Skip(err)
		}
		defer listener.Close()
	}
	l, err := plan(t, home, Rules{})
	if err != nil || l.kindAt(sockets[0]) != jail.HiddenFile || l.kindAt(sockets[1]) != jail.HiddenFile {
		t.Errorf("%v, %+v", err, l)
	}
}

func TestTooManySecretsAreRefused(t *testing.T) {
	home := realPath(t.TempDir())
	err := os.MkdirAll(home+"/p/keys", 0o777)
	for i := range maxMounts {
		err = errors.Join(err, os.WriteFile(fmt.Sprintf("%s/p/keys/%d.pem", home, i), nil, 0o666))
	}
	if _, refused := plan(t, home, Rules{}); err != nil || refused == nil || !strings.Contains(refused.Error(), "--deny-read") {
		t.Error(err, refused)
	}
	if l, err := plan(t, home, Rules{DenyRead: []string{"keys"}}); err != nil || len(l.hidden) != 1 {
		t.Error(err)
	}
}
