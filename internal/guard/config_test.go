//go:build unix

package guard

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (*Config, error) {
	home := t.TempDir()
	if err := WriteWhole(home+"/.config/whelk/guard.toml", text); err != nil {
		t.Fatal(err)
	}
	return LoadConfig([]string{"HOME=" + home})
}

func TestVersion1IsRead(t *testing.T) {
	fixture, _ := os.ReadFile("testdata/v1.toml")
	for _, text := range []string{string(fixture), "\ufeff" + strings.ReplaceAll(string(fixture), "\n", "\r\n")} {
		c, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		blog, _ := c.Profile("Blog")
		want := Rules{
			AllowNet: append(Builtins()[0].Rules.AllowNet, "downloads.test"), AllowEnv: []string{"WEB_TOKEN"}, AllowRead: []string{".env.public"},
			AllowWrite: []string{"~/out"}, DenyRead: []string{"*.db"}, DenyWrite: []string{"Makefile"}, ScrubEnv: []string{"COMPANY_*"},
		}
		if !reflect.DeepEqual(blog.Rules, want) || !blog.AsksRegistry() || !slices.Contains(blog.Env, "WEB_*") || !slices.Contains(blog.Caches, "~/.cache/web") {
			t.Errorf("%+v", blog)
		}
		for name, want := range map[string]Alias{
			"just": {Profile: "blog", Subcommands: []string{"build"}}, "go": {Profile: "go", Subcommands: []string{"run"}},
			"yarn": {Profile: "npm", Except: []string{"why"}}, "python3": {},
		} {
			if !reflect.DeepEqual(c.Aliases[name], want) || !c.Aliases["docker"].DockerSocket {
				t.Errorf("%s: %+v", name, c.Aliases[name])
			}
		}
	}
}

func TestTheManualsSettingsAreRead(t *testing.T) {
	page, _ := os.ReadFile("../../docs/guard.md")
	if c, err := load(t, string(regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(page)[1])); err != nil || c.Aliases["just"].Profile != "site" {
		t.Error(err)
	}
}

func TestAMistakeHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nversion = 2\nnew = 1":                       "2: this whelk reads version 1, not 2",
		"\n\nallow_net = []":                           `3: unknown key "allow_net"`,
		"[profiles.npm]\n\nalow-net = []":              `3: unknown key "profiles.npm.alow-net"`,
		"\n[profile.npm]":                              `2: unknown key "profile.npm"`,
		"\ndeny-read = '*.db'":                         "2: expected a list",
		"\ndeny-read = [*.db]":                         "2: ",
		"deny-read = []\ndeny-read = []":               "2: ",
		"deny-read = ['a']\nDeny-Read = []":            "2: ",
		"[profiles.a]\n# note\nallow-net = ['a b']":    `3: allow-net "a b": expected HOST`,
		"\nprofiles = { a = { scrub-env = ['A,B'] } }": `2: scrub-env "A,B"`,
		"[profiles.a]\ncaches = ['here']":              "2: caches",
		"[profiles.a]\nextends = 'nmp'":                `2: there is no profile "nmp"`,
		"[profiles.a]\nextends = 'a'":                  "2: the profile a extends itself",
		"[profiles.go]\nextends = 'npm'":               "2: go is built in",
		"\n[aliases.a]\nsubcommands = ['b']":           "2: the alias a needs a profile",
		"[aliases.a]\nprofile = 'b'":                   `2: there is no profile "b"`,
		"\n[aliases.'a;b']\nprofile = 'go'":            "2: the name of an alias",
		"[aliases.go]\noff = 'yes'":                    "2: expected true or false",
		"\xff\xfev\x00":                                "1: ",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "guard.toml:"+want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func FuzzDocument(f *testing.F) {
	fixture, _ := os.ReadFile("testdata/v1.toml")
	f.Add(string(fixture))
	f.Add("deny-read = ['./a/**/b', '~', '..', '//', '[']")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseDocument("file", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "file:") {
				t.Fatal(err)
			}
			return
		} else if err := d.Check(); err != nil {
			t.Fatal(err)
		}
		l := layout{user: &user{home: "/none"}}
		l.denials("/none/project", d.DenyRead).globs.covers("/none/project/a/b")
	})
}

func TestRiskyCalls(t *testing.T) {
	for want, calls := range map[bool]string{
		true: "npm i; npm ci; npm run a; npm rebu; npm --prefix a install; npm -g --loglevel=info i; npm installTest; npx a; yarn; pnpm dev; cargo +nightly b;" +
			"go -C a test; terraform -chdir=a apply; python3 -m pip install a; pip3 install a; docker build .",
		false: "npm; npm view test; npm --version; npm ls; npm publish; pnpm why a; cargo fmt; go doc test; go env; terraform fmt; python3; python3 a.py; python3 -m venv p.d; pip list; docker ps",
	} {
		for call := range strings.SplitSeq(calls, ";") {
			if words := strings.Fields(call); BuiltinAliases()[words[0]].Risky(words[1:]) != want {
				t.Errorf("%s: want %v", call, want)
			}
		}
	}
}
