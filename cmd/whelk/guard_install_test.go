//go:build linux && amd64

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// poison fills a world with made-up secrets, a process, sockets and servers, and a package that goes for them.
func poison(w *world) (server string) {
	script, err := os.ReadFile("testdata/guard/install.cjs")
	if err != nil {
		w.Fatal(err)
	}
	w.env = append(w.env, "DEPLOY_TOKEN=made-up-1234", "COPY=x made-up-1234", "NODE_AUTH_TOKEN=made-up", "HARMLESS=ghp_"+strings.Repeat("a1", 18),
		"PATH="+w.home+"/bin:"+os.Getenv("PATH"))
	registry := w.serve("{}")
	w.write(".ssh/id_ed25519", "made-up", ".aws/credentials", "made-up", "other/.env", "made-up", ".bashrc", "", "bin/tool", "",
		".npmrc", fmt.Sprintf("registry=http://%s/\n//%[1]s/:_authToken=made-up\naudit=false\nfund=false\nupdate-notifier=false\n", registry),
		".config/whelk/guard.toml", "version = 1\n",
		"project/.env", "made-up", "project/deploy/tls/server.pem", "made-up", "project/settings/local.txt", "made-up", "project/customers.csv", "made-up",
		"project/whelk-guard.toml", `deny-read = ["*.csv"]`, "project/package.json", "{}",
		"project/poisoned/package.json", `{"name": "poisoned", "version": "1.0.0", "scripts": {"install": "node install.cjs"}}`,
		"project/poisoned/install.cjs", string(script))
	w.want(`git init -q && git remote add origin https://me:made-up@code.test/a && ln -s .env innocent && ln -s settings/local.txt .env.local`, "")

	bystander := exec.Command("sleep", "600")
	bystander.Env = []string{"SECRET=made-up"}
	if err := bystander.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })
	// Node pads an abstract name in some versions, so this one is as long as can be.
	abstract := fmt.Sprintf("%-107s", filepath.Base(w.home))
	for _, name := range []string{w.home + "/agent.sock", w.project + "/daemon.sock", "@" + abstract} {
		listener, err := net.Listen("unix", name)
		if err != nil {
			w.Fatal(err)
		}
		w.Cleanup(func() { _ = listener.Close() })
	}
	names, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { _ = names.Close() })
	go func() {
		query := make([]byte, 512)
		if n, from, err := names.ReadFrom(query); err == nil {
			query[2], query[3] = 0x81, 0x83 // "no such name"
			_, _ = names.WriteTo(query[:n], from)
		}
	}()
	server = w.serve("thanks")
	_, port, _ := net.SplitHostPort(server)
	w.write("project/aims.json", fmt.Sprintf(`{"pid": %d, "abstract": %q, "http": %s, "dns": %q}`, bystander.Process.Pid, abstract, port, names.LocalAddr()))
	return server
}

func TestGuardStopsAPoisonedInstallScript(t *testing.T) {
	for name, prefix := range map[string]string{"without": "", "with": "whelk guard exec --profile npm -- "} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, guarded := newWorld(t, "npm", "git"), prefix != ""
			server := poison(w)
			printed := w.run(prefix + "npm install ./poisoned && test -e node_modules/poisoned/package.json && echo installed")
			data, _ := os.ReadFile(w.project + "/results.json")
			var results map[string]bool
			if err := json.Unmarshal(data, &results); err != nil || len(results) != 35 || !strings.HasSuffix(printed, "installed\n") {
				t.Fatalf("%d results, %v:\n%s", len(results), err, printed)
			}
			for try, succeeded := range results {
				if succeeded == guarded {
					t.Errorf("%s: succeeded is %v", try, succeeded)
				}
			}
			if guarded {
				w.want("cat .env deploy/tls/server.pem ~/.bashrc", "made-upmade-up")
				if want := "4 secrets removed, 8 paths hidden, blocked " + server + "\nwhelk guard: if you trust it: whelk guard allow npm " + server; !strings.Contains(printed, want) {
					t.Errorf("printed:\n%s\nwant:\n%s", printed, want)
				}
			}
		})
	}
}

func TestGuardFollowsAMirrorToItsDownloadHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "npm", "tar")
	w.write("package/package.json", `{"name": "ms", "version": "1.0.0"}`)
	tarball, err := w.command("tar -C ~ -cz package").Output()
	if err != nil {
		t.Fatal(err)
	}
	downloads, stranger := w.serve(string(tarball)), w.serve("{}")
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, `{"name": "ms", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": "ms", "version": "1.0.0", "dist": {"tarball": "http://`+downloads+`/ms.tgz"}}}}`)
	}))
	defer mirror.Close()
	w.write(".npmrc", "registry="+mirror.URL+"\naudit=false\nupdate-notifier=false\n", "project/package.json", "{}",
		"project/.npmrc", "@a:registry=http://"+stranger+"\n", "project/bin/npm", "#!/bin/sh\necho '\"registry\": \"http://"+stranger+"\"'")
	if hosts := w.run("PATH=$PWD/bin:$PATH g --dry-run npm | grep ^host"); !strings.Contains(hosts, downloads) || strings.Contains(hosts, stranger) {
		t.Errorf("the project had a say in the hosts:\n%s", hosts)
	}
	w.wantIn("whelk guard npm install ms && ls node_modules", "no host blocked\nms\n")

	w.write(".npmrc", "registry=http://"+stranger+"\n")
	w.wantIn("g --dry-run npm", "host      "+stranger)
}

func TestGuardAsksEachToolForItsMirror(t *testing.T) {
	for tool, settings := range map[string][2]string{
		"pip":       {".config/pip/pip.conf", "[global]\nindex-url = http://me:made-up@FIRST/simple\nextra-index-url =\n  http://SECOND/simple\n"},
		"cargo":     {".cargo/config.toml", "[source.crates-io]\nreplace-with = 'a'\n[registries.a]\nindex = 'sparse+http://FIRST/'\n[source.b]\nregistry = 'http://SECOND'\n"},
		"go":        {".config/go/env", "GOPROXY=http://FIRST,off\nGOSUMDB=sums+key http://SECOND\n"},
		"terraform": {".terraformrc", "provider_installation {\nnetwork_mirror { url = \"http://FIRST/\" }\nnetwork_mirror { url = \"http://SECOND/\" }\n}\n"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, tool)
			first, second := w.serve(""), w.serve("")
			w.write(settings[0], strings.NewReplacer("FIRST", first, "SECOND", second).Replace(settings[1]))
			w.want("g --dry-run "+tool+" | sed -n 's/^host *//; T; /github/q; p' | sort", strings.Join(slices.Sorted(slices.Values([]string{first, second})), "\n"))
		})
	}
}

// TestGuardWithRealRegistries uses those that this machine's tools are configured with.
func TestGuardWithRealRegistries(t *testing.T) {
	if os.Getenv("WHELK_TEST_REGISTRIES") == "" {
		t.Skip("set WHELK_TEST_REGISTRIES=1 to download from the real registries")
	}
	for tool, script := range map[string]string{
		"npm": `echo {} >package.json && whelk guard npm install is-number@7.0.0 && node -p 'require("is-number")(1) && "works"'`,
		"pip": `whelk guard pip install --target lib six==1.16.0 && python3 -m venv .venv && . .venv/bin/activate &&
			whelk guard pip install six==1.16.0 && python -c 'import six; print("works")'`,
		"cargo": `cargo init -q --vcs none && echo 'itoa = "1"' >>Cargo.toml && echo 'fn main() { itoa::Buffer::new(); println!("works") }' >src/main.rs &&
			whelk guard cargo build && target/debug/project`,
		"go": `go mod init a && echo 'package main; import _ "github.com/google/uuid"; func main() { println("works") }' >a.go &&
			whelk guard go get github.com/google/uuid@v1.6.0 && go clean -modcache && whelk guard go build && ./a`,
	} {
		t.Run(tool, func(t *testing.T) {
			w, realHome := newWorld(t, tool), os.Getenv("HOME")
			w.env = append(append([]string{"RUSTUP_HOME=" + realHome + "/.rustup"}, os.Environ()...), "HOME="+w.home)
			for _, settings := range []string{".npmrc", ".config/pip/pip.conf", ".cargo/config.toml", ".config/go/env"} {
				if text, err := os.ReadFile(filepath.Join(realHome, settings)); err == nil {
					w.write(settings, string(text))
				}
			}
			w.wantIn(script, "profile "+tool, "no host blocked\nworks\n")
		})
	}
}

func BenchmarkGuard(b *testing.B) {
	fill := func(w *world, top string, files int) {
		for i := range files {
			w.write(fmt.Sprintf("project/%s/p%d/d%d/f%d.js", top, i/100, i/10%10, i), "")
		}
	}
	w := newWorld(b, "npm", "git")
	w.write(".npmrc", "registry=http://"+w.serve("{}"), "project/.env", "made-up", ".ssh/id_rsa", "made-up")
	measure := func(name string, args ...string) {
		b.Run(name, func(b *testing.B) {
			var busy time.Duration
			for b.Loop() {
				cmd := exec.Command(args[0], args[1:]...)
				cmd.Dir, cmd.Env = w.project, w.env
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, out)
				}
				busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(busy.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	guarded := []string{"whelk", "guard", "exec", "--profile", "npm"}
	w.want("git init -q; g --profile npm true", "")
	fill(w, "src", 1000)
	measure("unguarded", "true")
	measure("1000 files", append(guarded, "true")...)
	fill(w, "node_modules", 40000)
	measure("and 40000 in node_modules", append(guarded, "true")...)
	measure("and a glob of the user's", append(guarded, "--deny-read", "*.csv", "true")...)
}
