package scrub

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryPrefixedTokenIsRedacted(t *testing.T) {
	var s Scrubber
	for _, shape := range prefixed {
		token := shape.prefix + strings.Repeat("aB3", 30)[:shape.least]
		if got := s.Redact("use (" + token + ") now"); got != "use ("+Redacted+") now" {
			t.Errorf("%s became %q", token, got)
		}
		if s.Holds(token[:len(token)-1]) || s.Holds("x"+token) {
			t.Errorf("%s is found when short, or inside a word", shape.prefix)
		}
	}
}

func TestRedact(t *testing.T) {
	s := Scrubber{Names: []string{"pin"}}
	s.Learn([]string{"DB_PASSWORD=correct horse", "EDITOR=something"})
	key := "-----BEGIN RSA " + "PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----"
	for text, want := range map[string]string{
		"postgres://app:p@ss@db:5432/x redis://:pw@h":           "postgres://app:#@db:5432/x redis://:#@h",
		"https://example.com:8080/a@b ssh://git@example.com:22": "",
		"a " + key + " b":                                "a # b",
		"-----BEGIN CERTIFICATE-----":                    "",
		"t eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln t":        "t # t",
		"123456789:AA" + strings.Repeat("x", 33) + " hi": "# hi",
		"https://hooks.slack.com/services/T0/B0/x y":     "https://# y",
		"say correct horse something":                    "say # something",
		`PIN=1 API_KEY="a b" PWD=/x key=v; ls`:           `PIN=# API_KEY="#" PWD=/x key=v; ls`,
		`-H "X-Api-Key: abc" {"password":"x","a":"b"}`:   `-H "X-Api-Key: #" {"password":"#","a":"b"}`,
		"sk-learn-is-a-library-for-python MAX_TOKENS=5":  "",
	} {
		if want = strings.ReplaceAll(want, "#", Redacted); want == "" {
			want = text
		}
		if got := s.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	got := s.RedactArgs([]string{"--token", "abc", "--password=a b", "file"})
	if want := []string{"--token", Redacted, "--password=" + Redacted, "file"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEnv(t *testing.T) {
	kept := []string{"PWD=/a", "TERM=xterm", "GIT_AUTHOR_NAME=a", "KEYBOARD=us"}
	all := append([]string{"GITHUB_TOKEN=x", "PGPASSWORD=x", "MYSQL_PWD=x", "apiKey=x", "DATABASE_URL=mysql://a:b@c/d"}, kept...)
	if got := new(Scrubber).Env(all); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(`a://b:c@d TOKEN="x" "secret": 'y' eyJhbGciOiJub25lIn0.eyJ`)
	f.Fuzz(func(t *testing.T, text string) {
		var s Scrubber
		token := "ghp_" + strings.Repeat("a1", 18)
		if got := s.Redact(text + " " + token); strings.HasSuffix(got, token) {
			t.Errorf("the token is left in %q", got)
		}
	})
}
