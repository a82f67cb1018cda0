package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/tool"
)

func Example() {
	sh, err := bash.New(bash.WithFile("notes.txt", []byte("one\ntwo\n")))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()
	t := tool.New(sh) // give the model tool.Name, tool.Schema and t.Description()
	output, err := t.Call(context.Background(), []byte(`{"script": "wc -l notes.txt; frob 2>/dev/null"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(output.Text)
	// Output:
	// 2 notes.txt
	// [not supported here: "frob": command not found. Its result cannot be trusted; find another way]
	// [exit status 127]
}

func newTool(t *testing.T, options ...bash.Option) *tool.Tool {
	t.Helper()
	sh, err := bash.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sh.Close() })
	return tool.New(sh)
}

func TestReports(t *testing.T) {
	shell := newTool(t, bash.WithLimits(bash.Limits{Memory: 1 << 20}))
	shell.MaxOutput = 24
	for _, c := range []struct{ arguments, want string }{
		{`{"script": "seq 100"}`, "1\n2\n3\n4\n5\n6\n[... 270 bytes, 91 lines left out; the whole is in /tmp/output/1.stdout ...]\n98\n99\n100\n"},
		{`{"script": "wc -l </tmp/output/1.stdout"}`, "100\n"},
		{`{"script": "printf 'a\\0\\377'"}`, "[3 bytes of binary data, starting with hex 6100ff; the whole is in /tmp/output/3.stdout]\n"},
		{`{"script": "printf 'caf\\351'; cat >&2", "stdin": "oops"}`, "caf\uFFFD\n[stderr]\noops\n"},
		{`{"script": "printf 'é%.0s' {1..20} | sed 's/^/x/'"}`, "xééééé\n[... 18 bytes, 0 lines left out; the whole is in /tmp/output/5.stdout ...]\néééééé\n"},
		{`{"script": ""}`, "[no output]\n"},
		{`{"script": "sleep 9", "timeout_seconds": 0.01}`, "[stopped: timeout_seconds has passed: context deadline exceeded]\n[exit status 124]\n"},
		{`{"script": "x=$(yes)"}`, "[stopped at the memory limit of 1 MiB. What ran before that has taken effect, and the shell still works; split the job]\n[exit status 137]\n"},
		{`{"command": "ls"}`, `Bad arguments: json: unknown field "command". Give an object with "script", and optionally "stdin" and "timeout_seconds".`},
		{`{}`, `Bad arguments: there is no script. Give an object with "script", and optionally "stdin" and "timeout_seconds".`},
	} {
		if output, err := shell.Call(t.Context(), []byte(c.arguments)); err != nil || !strings.HasSuffix(output.Text, c.want) {
			t.Errorf("%s:\n got %q, %v\nwant %q", c.arguments, output.Text, err, c.want)
		}
	}
}

func TestDescriptionFollowsTheShell(t *testing.T) {
	text := newTool(t, bash.WithLimits(bash.Limits{Time: time.Minute}), bash.WithCommandFilter(func(name string) bool { return name == "cat" || name == "ls" })).Description()
	if !strings.Contains(text, "1m0s") || !strings.HasSuffix(text, ": cat ls") || !json.Valid([]byte(tool.Schema)) {
		t.Errorf("got %q", text)
	}
}
