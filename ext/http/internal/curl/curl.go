// Package curl has the curl command.
package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	usualRedirects = 50
	longestDelay   = 10 * time.Minute
	// longestURL is far above what servers take, and bounds what a pattern costs.
	longestURL = 1 << 20
)

// failure is one of curl's numbered errors. It ends one transfer.
type failure struct {
	status  int
	message string
}

func (f *failure) Error() string { return f.message }

func failf(status int, format string, args ...any) error {
	return &failure{status, fmt.Sprintf(format, args...)}
}

// Command returns curl.
func Command(gate *fetch.Gate) command.Func {
	return func(ctx context.Context, call *command.Call) error {
		c := &curl{Call: call, last: map[string]string{}, redirects: usualRedirects}
		c.data.Meter, c.query.Meter = call.Meter, call.Meter
		if err := c.parse(); err != nil {
			return c.report(err)
		}
		client, err := gate.NewClient(call, c.link)
		if err != nil {
			return err
		}
		defer client.Close()
		c.configure(client)
		r := run{curl: c, client: client}
		if err = r.all(ctx); c.has("c") && ctx.Err() == nil {
			c.saveCookies()
		}
		return err
	}
}

// report prints a failure, and turns it into the command's status.
func (c *curl) report(err error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return err
	} else if !c.has("s") || c.has("S") {
		c.Warn("(%d) %s", f.status, f.message)
	}
	return command.Exit(f.status)
}

func (c *curl) configure(client *fetch.Client) {
	client.Jar, client.Decode, client.Trusted = c.jar, c.has("compressed"), c.has("location-trusted")
	if c.has("L", "location-trusted") {
		if client.Redirects = int(c.redirects); c.redirects < 0 {
			client.Redirects = math.MaxInt
		}
	}
	for _, status := range []int{301, 302, 303} {
		if c.has(fmt.Sprint("post", status)) {
			client.KeepMethod = append(client.KeepMethod, status)
		}
	}
}

func (c *curl) saveCookies() {
	out, err := fetch.Create(c.Call, c.last["c"], vfs.Truncate)
	if err == nil {
		err = c.jar.Save(out, true)
	}
	if err != nil { // curl too only warns
		c.Warn("failed to save cookies in %s: %v", c.last["c"], err)
	}
}

// run is what the transfers share.
type run struct {
	*curl
	client *fetch.Client
	dump   *command.Output // for -D
}

// all makes each transfer. The status is that of the last.
func (r *run) all(ctx context.Context) (err error) {
	if name := r.last["D"]; r.has("D") {
		if r.dump, err = fetch.Create(r.Call, name, vfs.Truncate); err != nil {
			return r.report(r.fileError(23, err, "Failed to open %s", name))
		}
	}
	for i, text := range r.urls {
		pieces := []piece{setOf(text)}
		if len(text) > longestURL {
			return r.report(failf(3, "a URL may have at most %d bytes", longestURL))
		} else if !r.has("g") {
			if pieces, err = parsePattern(text); err != nil {
				return r.report(err)
			}
		}
		for url, chosen := range expand(pieces) {
			t := &transfer{run: r, text: url, index: i, remoteName: r.has("remote-name-all")}
			if i < len(r.outputs) {
				t.file, t.remoteName = fill(r.outputs[i].Value, chosen), r.outputs[i].Name == "O"
			}
			err = t.withRetries(ctx)
			if _, ended := errors.AsType[command.Exit](err); err != nil && (!ended || r.has("fail-early")) {
				return err
			}
		}
	}
	return err
}

func (t *transfer) withRetries(ctx context.Context) error {
	start := t.Shell.Now()
	request, err := t.prepare()
	if err == nil {
		err = t.attempt(ctx, request)
	}
	for left, backoff := t.retries, time.Second; left > 0 && request != nil; left, backoff = left-1, min(2*backoff, longestDelay) {
		problem := t.transient(err)
		if problem == "" || t.retryTime > 0 && t.Shell.Now().Sub(start) > t.retryTime {
			break
		}
		delay := cmp.Or(t.delay, backoff)
		if t.response != nil {
			asked, _ := strconv.Atoi(t.response.Header.Get("Retry-After")) // a date leaves the usual delay
			delay = cmp.Or(time.Duration(min(max(asked, 0), 86400))*time.Second, delay)
		}
		if _ = t.report(err); !t.has("s") {
			t.Stderr.Printf("Warning: Problem %s. Will retry in %d seconds. %d retries left.\n", problem, delay/time.Second, left)
		}
		if err := gnu.Sleep(ctx, delay); err != nil {
			return err
		}
		err = t.attempt(ctx, request)
	}
	t.failure, _ = errors.AsType[*failure](err)
	if t.failure == nil && err != nil {
		return err
	}
	if err = t.report(err); err != nil && t.created && t.has("remove-on-error") {
		_ = t.FS.Unlink(t.file) // the transfer's own failure is the one to tell
	}
	return cmp.Or(t.Meter.Work(100*len(t.text)), t.printWriteOut(), err)
}

// transient says why an attempt is worth repeating, or is "".
func (t *transfer) transient(err error) string {
	f, _ := errors.AsType[*failure](err)
	switch {
	case f == nil && err != nil:
	case f != nil && f.status == 28:
		return ": timeout"
	case t.response != nil && slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.response.StatusCode):
		return ": HTTP error"
	case f != nil && f.status == 7 && t.has("retry-connrefused") && strings.HasPrefix(f.message, "Failed to connect"):
		return ": connection refused"
	case f != nil && t.has("retry-all-errors"):
		return "(retrying all errors)"
	}
	return ""
}

// explain turns the error of a request into curl's own.
func (t *transfer) explain(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*failure](err); ours {
		return err
	}
	host, took := t.url.Hostname(), t.Shell.Now().Sub(t.started).Milliseconds()
	switch fetch.Classify(ctx, t.Call, err) {
	case fetch.Stopped:
		return cmp.Or(context.Cause(ctx), err)
	case fetch.Denied:
		return failf(7, "%v", err)
	case fetch.Unresolved:
		return failf(6, "Could not resolve host: %s", host)
	case fetch.Unreachable:
		return failf(7, "Failed to connect to %s port %s after %d ms: Couldn't connect to server", host, fetch.Port(t.url), took)
	case fetch.TimedOut:
		if _, limit := errors.AsType[*fetch.BoundError](err); limit {
			return failf(28, "%v", err)
		}
		return failf(28, "Operation timed out after %d milliseconds with %d bytes received", took, t.received)
	case fetch.TooLarge:
		return failf(63, "%v", err)
	case fetch.Untrusted:
		return failf(60, "SSL certificate problem: %v", err)
	case fetch.Handshake:
		return failf(35, "%v", err)
	case fetch.Empty:
		return failf(52, "Empty reply from server")
	case fetch.Truncated:
		if t.response != nil && t.response.ContentLength > t.received {
			return failf(18, "transfer closed with %d bytes remaining to read", t.response.ContentLength-t.received)
		}
		return failf(18, "transfer closed with outstanding read data remaining")
	case fetch.BadEncoding:
		return failf(61, "%v", err)
	case fetch.BadURL:
		return failf(3, "URL using bad/illegal format or missing URL")
	case fetch.Looping:
		return failf(47, "Maximum (%d) redirects followed", t.redirects)
	}
	return failf(56, "Recv failure: %v", err)
}

func (t *transfer) onRequest(r *http.Request) error {
	if !allows(t.last["proto"], r.URL.Scheme) || t.response != nil && !allows(t.last["proto-redir"], r.URL.Scheme) {
		return failf(1, "Protocol %q not supported or disabled in libcurl", r.URL.Scheme)
	}
	if t.response != nil {
		t.redirected = t.answered
	}
	t.url, t.method, t.sent = r.URL, r.Method, r.ContentLength
	t.trace("> ", fetch.RequestHead(r))
	return nil
}

func (t *transfer) trace(mark, head string) {
	if t.has("v") {
		for line := range strings.Lines(head) {
			t.Stderr.Print(mark, line)
		}
	}
}
