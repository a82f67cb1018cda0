package wget

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// download is one URL, over all its attempts.
type download struct {
	*run
	request fetch.Request
	name    string // "" until it is settled
	size    int64  // what the file has already
}

func (d *download) placed(name string) string {
	if prefix := d.last["P"]; prefix != "" {
		return gnu.Join(prefix, name)
	}
	return name
}

func (d *download) nameOf(u *url.URL) string {
	name, _ := url.PathUnescape(fetch.LastSegment(u)) // it was escaped just now
	if name == "" || name == "." || name == ".." {
		name = "index.html"
	}
	if u.RawQuery != "" {
		name += "?" + u.RawQuery
	}
	return d.placed(strings.ReplaceAll(name, "/", "%2F"))
}

func (d *download) exists(name string) bool {
	_, err := d.FS.Lstat(name)
	return err == nil
}

func (d *download) attempt(ctx context.Context) error {
	usual := d.nameOf(d.request.URL)
	switch info, err := d.FS.Stat(usual); {
	case d.document != nil:
		d.name, d.size, d.documentSize = d.last["O"], cmp.Or(d.size, d.documentSize), 0
	case err == nil && d.name == "" && d.has("no-clobber"):
		d.say(verbose, "File %s already there; not retrieving.\n\n", gnu.Curly(usual))
		return d.Meter.Work(gnu.FileCost)
	case err == nil && d.name == "" && d.has("c"):
		d.name, d.size = usual, info.Size
	}
	request := d.request
	if request.Header = request.Header.Clone(); d.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.size))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := &watchdog{idle: cmp.Or(d.idle, 15*time.Minute)}
	watch.timer = time.AfterFunc(watch.idle, func() { cancel(fetch.ErrDeadline) })
	defer watch.timer.Stop()
	d.client.OnResponse = d.onResponse
	response, err := d.client.Do(ctx, request)
	if response != nil {
		defer response.Discard()
	}
	if err != nil {
		return err
	}
	watch.Reader = response.Body
	return d.receive(response, watch)
}

// watchdog ends a download from which nothing has come for a while.
type watchdog struct {
	io.Reader
	idle  time.Duration
	timer *time.Timer
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(w.idle)
	defer w.timer.Stop()
	return w.Reader.Read(p)
}

func (d *download) onResponse(r *fetch.Response) error {
	d.say(verbose, "--%s--  %s\nHTTP request sent, awaiting response... ", d.now(), r.URL.Redacted())
	if !d.has("S") {
		d.say(verbose, "%d %s\n", r.StatusCode, r.Reason())
		return nil
	}
	d.say(verbose, "\n")
	for line := range strings.Lines(strings.TrimRight(r.Head, "\r\n")) {
		d.log.Print("  ", strings.TrimRight(line, "\r\n"), "\n")
	}
	return nil
}

func (d *download) receive(r *fetch.Response, body io.Reader) error {
	var refusal error
	switch {
	case d.size > 0 && r.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		d.say(verbose, "\n    The file is already fully retrieved; nothing to do.\n\n")
		return nil
	case r.StatusCode >= 300:
		if refusal = d.refusal(r); !d.has("content-on-error") {
			return refusal
		}
	case d.has("spider"):
		d.say(verbose, "Remote file exists.\n\n")
		return nil
	case r.Request.Method == http.MethodHead:
		return nil
	}
	if !strings.HasPrefix(r.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.size)) { // the server starts again
		if _, err := io.CopyN(io.Discard, body, d.size); err != nil {
			return err
		}
	}
	out, err := d.open(r)
	if err != nil || out == nil {
		return d.fileError(err)
	}
	if d.say(verbose, "Saving to: %s\n\n", gnu.Curly(d.name)); d.has("save-headers") && d.size == 0 {
		out.Print(r.Head)
	}
	n, err := fetch.Copy(out, body)
	unwritten := out.Err()
	if d.size += n; out != d.document {
		unwritten = cmp.Or(unwritten, out.Close())
	}
	if unwritten != nil && out != d.Stdout {
		return d.fileError(unwritten)
	} else if err != nil {
		return err
	}
	if modified, err := http.ParseTime(r.Header.Get("Last-Modified")); err == nil && d.document == nil && !d.has("no-use-server-timestamps") {
		if err := d.FS.Chtimes(d.name, d.Shell.Now(), modified); err != nil {
			return d.fileError(err)
		}
	}
	if d.say(verbose, "%s - %s saved [%d]\n\n", d.now(), gnu.Curly(d.name), d.size); d.verbosity == terse {
		d.log.Printf("%s URL:%s [%d] -> \"%s\" [1]\n", d.now(), r.URL.Redacted(), d.size, d.name)
	}
	return refusal
}

func (d *download) fileError(err error) error {
	if err == nil || command.Stops(err) {
		return err
	}
	return &failure{status: statusFile, message: fmt.Sprintf("Cannot write to %s (%v).", gnu.Curly(d.name), err)}
}

// open returns nil if the file is there and must stay as it is.
func (d *download) open(r *fetch.Response) (*command.Output, error) {
	if d.document != nil {
		return d.document, nil
	} else if d.name != "" {
		return d.Create(d.name, vfs.Append)
	}
	name := d.nameOf(d.request.URL)
	if offered := r.OfferedName(); offered != "" && d.has("content-disposition") {
		name = d.placed(offered)
	} else if d.has("trust-server-names") || d.has("content-disposition") {
		name = d.nameOf(r.URL)
	}
	if d.name = name; d.has("no-clobber") && d.exists(name) {
		return nil, nil
	} else if err := d.FS.MkdirAll(cmp.Or(d.last["P"], "."), 0o777); err != nil {
		return nil, err
	}
	for n := 1; d.exists(d.name); n++ {
		if err := d.Meter.Work(gnu.FileCost); err != nil {
			return nil, err
		}
		d.name = fmt.Sprint(name, ".", n)
	}
	return d.Create(d.name, vfs.Truncate)
}
