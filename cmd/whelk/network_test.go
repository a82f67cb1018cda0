package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestNetworkFlags(t *testing.T) {
	const secret = "plain-looking"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "match=%v", r.Header.Get("X-Key") == secret)
	}))
	defer server.Close()
	for flags, want := range map[string]string{
		"":                                    "--allow-net",
		"--allow-net U/other":                 "not allowed",
		"--allow-net U":                       "[]match=false",
		"--allow-net U --secret WORD@U":       "]match=true",
		"--secret WORD@U":                     "need --allow-net",
		"--allow-net U --secret MISSING@U":    "no variable MISSING",
		"--allow-net U --sign-key main.go":    "expected plain PEM",
		"--allow-net U --http-max-response 2": "--http-max-response",
		"--allow-net U --host-env --secret X-Key:WORD@U": "[]match=true",
	} {
		args := strings.Fields(strings.ReplaceAll(flags, "U", server.URL))
		run := exec.Command("whelk", append(args, "-c", `printf "[$WORD]"; curl -H "X-Key: $WORD" $0`, server.URL)...)
		run.Env = append(os.Environ(), "WORD="+secret)
		if got, _ := run.CombinedOutput(); !strings.Contains(string(got), want) || strings.Contains(string(got), secret) {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}
