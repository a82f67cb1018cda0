package main

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const testToken = "a-token-for-the-tests"

type client struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan string
}

func connect(t *testing.T, transport mcp.Transport) (*client, error) {
	c := &client{t: t, progress: make(chan string, 100)}
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { c.progress <- r.Params.Message }}
	var err error
	if c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil); err == nil {
		t.Cleanup(func() { _ = c.Close() })
	}
	return c, err
}

func mustConnect(t *testing.T, transport mcp.Transport) *client {
	t.Helper()
	c, err := connect(t, transport)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// want calls a tool with arguments in pairs, and looks for text in the answer.
func (c *client) want(text, tool string, pairs ...any) {
	c.t.Helper()
	arguments := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i].(string)] = pairs[i+1]
	}
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.t.Fatal(err)
	} else if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, text) {
		c.t.Errorf("%s %v gave %q, want %q", tool, arguments, got, text)
	}
}

func overStdio(args ...string) mcp.Transport {
	return &mcp.CommandTransport{Command: exec.Command("whelk", append([]string{"mcp", "--no-cache"}, args...)...)}
}

// serve starts an HTTP server and returns its URL.
func serve(t *testing.T, args ...string) string {
	server := exec.CommandContext(t.Context(), "whelk", append([]string{"mcp", "--no-cache", "--http", "0"}, args...)...)
	server.Env = append(os.Environ(), tokenVariable+"="+testToken)
	messages, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	line, _ := bufio.NewReader(messages).ReadString('\n')
	_, port, found := strings.Cut(strings.TrimSpace(line), "http://127.0.0.1:")
	if !found {
		t.Fatalf("the server said %q", line)
	}
	return "http://127.0.0.1:" + port
}

type withToken struct{}

func (withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+testToken)
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: withToken{}}, MaxRetries: -1}
}

func TestMCPDoesAWholeJob(t *testing.T) {
	for name, transport := range map[string]func(args ...string) mcp.Transport{
		"stdio": overStdio, "http": func(args ...string) mcp.Transport { return overHTTP(serve(t, args...)) },
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "a.txt"), "one\ntwo\nthree\n")
		c := mustConnect(t, transport("--workspace", dir, "--allow-apply"))
		c.want("a.txt:2:two", "bash", "script", "kept=yes; grep -rn two")
		c.want("yes", "bash", "script", "sed -i s/two/2/ a.txt; echo $kept")
		c.want("2\n", "read_file", "path", "a.txt", "first_line", 2, "lines", 1)
		c.want("wrote", "write_file", "path", "new/$(id).txt", "content", "`id` $HOME\n")
		c.want("-two\n+2\n", "show_changes")
		if _, err := os.Stat(filepath.Join(dir, "new")); err == nil {
			t.Errorf("%s: written before it was applied", name)
		}
		c.want("a.txt", "apply_changes")
		if data, err := os.ReadFile(filepath.Join(dir, "new", "$(id).txt")); string(data) != "`id` $HOME\n" {
			t.Errorf("%s: applied %q, %v", name, data, err)
		}
		c.want("No pending changes", "show_changes")
	}
}

func TestMCPAppliesOnlyIfAllowed(t *testing.T) {
	c := mustConnect(t, overStdio("--workspace", t.TempDir()))
	if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "apply_changes"}); err == nil {
		t.Error("apply_changes is offered")
	}
}

func TestMCPReportsProgressAndCancels(t *testing.T) {
	for _, transport := range []mcp.Transport{overStdio("--timeout", "1h"), overHTTP(serve(t, "--timeout", "1h"))} {
		c := mustConnect(t, transport)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-c.progress; cancel() }()
		params := &mcp.CallToolParams{Name: "bash", Arguments: map[string]any{"script": "x=before; sleep 3000; x=after"}}
		params.SetProgressToken("p")
		if _, err := c.CallTool(ctx, params); err == nil {
			t.Error("the call was not cancelled")
		}
		c.want("before", "bash", "script", "echo $x")
	}
}

func TestMCPKeepsClientsApartAndCapsThem(t *testing.T) {
	url := serve(t, "--max-shells", "2")
	first, second := mustConnect(t, overHTTP(url)), mustConnect(t, overHTTP(url))
	first.want("[mine]", "bash", "script", "x=mine; echo [$x]")
	second.want("[]", "bash", "script", "echo [$x]")
	if _, err := connect(t, overHTTP(url)); err == nil {
		t.Error("a third client was let in")
	}
}

func TestMCPExpiresIdleShells(t *testing.T) {
	url := serve(t, "--max-shells", "1", "--idle-timeout", "300ms")
	mustConnect(t, overHTTP(url))
	for range 200 {
		if _, err := connect(t, overHTTP(url)); err == nil {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Error("the idle client kept its place")
}

func TestMCPWantsItsTokenAndOrigin(t *testing.T) {
	url := serve(t)
	for _, test := range []struct {
		token, origin string
		want          int
	}{{"", "", 401}, {"wrong", "", 401}, {testToken, "http://example.test", 403}} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
		request.Header.Set("Authorization", "Bearer "+test.token)
		request.Header.Set("Origin", test.origin)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("%+v: status %d", test, response.StatusCode)
		}
	}
}
