// Package wget has the wget command.
package wget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Of several statuses, the lowest wins.
const (
	statusGeneric = 1
	statusFile    = 3
	statusNetwork = 4
	statusTLS     = 5
	statusLogin   = 6
	statusServer  = 8
)

// failure ends one attempt at a URL.
type failure struct {
	status  int
	message string
	retry   bool
}

func (f *failure) Error() string { return f.message }

// Command returns wget.
func Command(gate *fetch.Gate) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		w := &wget{Call: c, last: map[string]string{}, tries: 20, redirects: 20, waitRetry: 10 * time.Second, verbosity: verbose}
		if err := w.parse(); err != nil {
			return err
		}
		request, err := w.request()
		if err != nil {
			return err
		}
		r := run{wget: w, log: c.Stderr}
		if r.client, err = gate.NewClient(c, w.link); err != nil {
			return err
		}
		defer r.client.Close()
		if err := r.openFiles(); err != nil {
			return err
		}
		return r.all(ctx, request)
	}
}

// run is what the downloads share.
type run struct {
	*wget
	client        *fetch.Client
	log, document *command.Output
	documentSize  int64
}

func (r *run) say(level int, format string, args ...any) {
	if r.verbosity >= level {
		r.log.Printf(format, args...)
	}
}

func (r *run) now() string { return r.Shell.Now().UTC().Format(time.DateTime) }

func (r *run) create(out **command.Output, option string, how vfs.Flag) (err error) {
	if name := r.last[option]; r.has(option) {
		if *out, err = fetch.Create(r.Call, name, how); err != nil && !command.Stops(err) {
			return r.Fatal(statusGeneric, "%s: %v", name, err)
		}
	}
	return err
}

func (r *run) openFiles() error {
	if r.client.Redirects, r.client.Decode = r.redirects, r.decodes(); !r.has("no-cookies") {
		r.client.Jar = fetch.NewJar(r.Call)
	}
	if r.client.Jar != nil && r.has("load-cookies") {
		text, err := r.read(r.last["load-cookies"])
		if err = cmp.Or(err, r.client.Jar.Load(string(text))); err != nil {
			return err
		}
	}
	how := vfs.Truncate
	if info, err := r.FS.Stat(r.last["O"]); err == nil && r.has("no-clobber") {
		r.say(verbose, "File %s already there; not retrieving.\n", gnu.Curly(r.last["O"]))
		return command.Exit(statusGeneric)
	} else if err == nil && r.has("c") {
		how, r.documentSize = vfs.Append, info.Size
	}
	return cmp.Or(r.create(&r.log, "o", vfs.Truncate), r.create(&r.log, "a", vfs.Append), r.create(&r.document, "O", how))
}

func (r *run) all(ctx context.Context, request fetch.Request) error {
	status := 0
	for i, text := range r.urls {
		if i > 0 && r.wait > 0 {
			if err := gnu.Sleep(ctx, r.wait); err != nil {
				return err
			}
		}
		err := r.withRetries(ctx, request, text)
		if f, ok := errors.AsType[*failure](err); ok {
			status = min(cmp.Or(status, f.status), f.status)
		} else if err != nil {
			return err
		}
	}
	if r.has("save-cookies") && r.client.Jar != nil {
		var out *command.Output
		if err := r.create(&out, "save-cookies", vfs.Truncate); err != nil {
			return err
		} else if err := r.client.Jar.Save(out, r.has("keep-session-cookies")); err != nil {
			return err
		}
	}
	return command.Exit(status)
}

func (r *run) withRetries(ctx context.Context, request fetch.Request, text string) (err error) {
	if request.URL, err = fetch.ParseURL(strings.ReplaceAll(text, " ", "%20"), "http"); err != nil {
		if errors.Is(err, fetch.ErrScheme) {
			r.Shell.NoteUnsupported(r.Name, request.URL.Scheme+"://")
		}
		r.say(terse, "%s: Invalid URL or unsupported scheme.\n", text)
		return cmp.Or[error](r.Meter.Work(len(text)), &failure{status: statusGeneric})
	}
	d := &download{run: r, request: request}
	for try := 1; ; try++ {
		err := d.explain(ctx, d.attempt(ctx))
		f, _ := errors.AsType[*failure](err)
		if f == nil {
			return err
		}
		if r.say(terse, "%s\n", f.message); !f.retry || try == r.tries {
			return err
		}
		r.say(verbose, "Retrying.\n\n")
		if err := gnu.Sleep(ctx, min(time.Duration(try)*time.Second, r.waitRetry)); err != nil {
			return err
		}
	}
}

func (d *download) explain(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*failure](err); ours || err == nil {
		return err
	}
	f := &failure{status: statusNetwork, message: "wget: " + err.Error()}
	_, limit := errors.AsType[*fetch.BoundError](err)
	switch fetch.Classify(ctx, d.Call, err) {
	case fetch.Stopped:
		return cmp.Or(context.Cause(ctx), err)
	case fetch.Unresolved:
		f.message = "wget: unable to resolve host address " + gnu.Curly(d.request.URL.Hostname())
	case fetch.Unreachable:
		f.message, f.retry = "Connecting to "+d.request.URL.Host+"... failed: Connection refused.", d.has("retry-connrefused")
	case fetch.Untrusted, fetch.Handshake:
		f.status = statusTLS
	case fetch.Looping:
		f.status, f.message = statusServer, fmt.Sprint(d.redirects, " redirections exceeded.")
	case fetch.TimedOut, fetch.Empty, fetch.Truncated, fetch.Broken:
		f.retry = !limit
	}
	return f
}

func (d *download) refusal(response *fetch.Response) error {
	code := fmt.Sprint(response.StatusCode)
	if response.StatusCode == http.StatusUnauthorized {
		return &failure{status: statusLogin, message: "Username/Password Authentication Failed."}
	}
	retry := slices.Contains(strings.Split(d.last["retry-on-http-error"], ","), code)
	return &failure{statusServer, fmt.Sprintf("%s ERROR %s: %s.", d.now(), code, response.Reason()), retry}
}
