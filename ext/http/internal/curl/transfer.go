package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/vfs"
)

// transfer is one URL, and what --write-out can tell of it.
type transfer struct {
	*run
	text       string
	index      int
	file       string // "" for stdout
	remoteName bool
	created    bool
	offset     int64 // where a resumed transfer starts

	url                           *url.URL
	method                        string
	started, answered, redirected time.Time
	response                      *fetch.Response
	heads                         []byte // of each response, for -i
	sent, received                int64
	failure                       *failure
}

func (t *transfer) prepare() (request *fetch.Request, err error) {
	t.started = t.Shell.Now()
	u, err := fetch.ParseURL(t.text, "http")
	if errors.Is(err, fetch.ErrScheme) {
		t.Shell.NoteUnsupported(t.Name, u.Scheme+"://")
		return nil, failf(1, "Protocol %q not supported or disabled in libcurl", u.Scheme)
	} else if err != nil {
		return nil, failf(3, "URL using bad/illegal format or missing URL")
	}
	request, contentType := &fetch.Request{Method: http.MethodGet, URL: u, Forced: t.has("X")}, ""
	switch {
	case t.has("G"):
		fetch.AddQuery(u, string(t.data.Data))
	case t.data.Data != nil:
		request.Method, request.Body, contentType = http.MethodPost, t.data.Data, fetch.FormType
	case t.parts != nil:
		form := fetch.Body{Meter: t.Meter}
		contentType = form.AddMultipart(t.Shell.Random(), t.parts)
		request.Method, request.Body, err = http.MethodPost, form.Data, form.Err
	case t.index < len(t.uploads):
		name := t.uploads[t.index]
		if request.Method = http.MethodPut; strings.HasSuffix(u.Path, "/") && name != "-" {
			request.URL = u.JoinPath(url.PathEscape(path.Base(name)))
		}
		if request.Body, err = fetch.ReadFile(t.Call, name); err != nil {
			err = t.fileError(26, err, "Can't open '%s'", name)
		}
	}
	if t.has("I") {
		request.Method = http.MethodHead
	}
	fetch.AddQuery(request.URL, string(t.query.Data))
	if request.Method = cmp.Or(t.last["X"], request.Method); strings.Contains(request.URL.RawQuery, " ") {
		return nil, failf(3, "URL using bad/illegal format or missing URL")
	} else if err == nil {
		request.Header, err = t.header(contentType)
	}
	if t.url = request.URL; err == nil && t.remoteName {
		if t.file = fetch.LastSegment(u); t.file == "" && !t.has("J") {
			err = failf(23, "Remote file name has no length")
		}
	}
	if err != nil {
		return nil, err
	}
	t.file = t.placed(t.file)
	return request, nil
}

func (t *transfer) placed(name string) string {
	if name == "" || name == "-" && !t.remoteName {
		return ""
	} else if t.has("output-dir") {
		return t.last["output-dir"] + "/" + name
	}
	return name
}

func (t *transfer) attempt(outer context.Context, request *fetch.Request) error {
	t.started, t.response, t.heads, t.received = t.Shell.Now(), nil, nil, 0
	ctx := outer
	if t.maxTime > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(outer, t.maxTime, fetch.ErrDeadline)
		defer cancel()
	}
	if t.offset = max(t.resume, 0); t.resume < 0 && t.file != "" {
		info, _ := t.FS.Stat(t.file) // a missing file starts at 0
		t.offset = info.Size
	}
	if t.offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.offset))
	}
	t.client.OnRequest, t.client.OnResponse = t.onRequest, t.onResponse
	response, err := t.client.Do(ctx, *request)
	if response != nil {
		defer response.Discard()
		if err == nil {
			err = t.receive(response)
		}
	}
	if err != nil {
		return t.explain(outer, err)
	}
	return nil
}

func (t *transfer) onResponse(r *fetch.Response) error {
	t.response, t.answered, t.heads = r, t.Shell.Now(), append(t.heads, r.Head...)
	if t.trace("< ", r.Head); t.dump != nil {
		if t.dump.Print(r.Head); t.dump.Flush() != nil {
			return t.fileError(23, t.dump.Err(), "Failed writing header")
		}
	}
	return t.Meter.Reserve(2 * len(r.Head))
}

func (t *transfer) receive(r *fetch.Response) (err error) {
	var refusal error
	var body io.Reader = r.Body
	tooLarge := failf(63, "Maximum file size exceeded")
	switch {
	case t.offset > 0 && r.StatusCode == http.StatusRequestedRangeNotSatisfiable: // there is no more
		body = http.NoBody
	case r.StatusCode >= 400 && t.has("f", "fail-with-body"):
		if refusal = failf(22, "The requested URL returned error: %d", r.StatusCode); t.has("f") {
			body = http.NoBody
		}
	case t.offset > 0 && !strings.HasPrefix(r.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.offset)):
		return failf(33, "HTTP server doesn't seem to support byte ranges. Cannot resume.")
	case t.maxSize > 0 && r.ContentLength > t.maxSize:
		return tooLarge
	case t.maxSize > 0:
		body = fetch.Bound(body, t.maxSize, tooLarge)
	}
	if t.has("f") && refusal != nil && !t.has("i", "I") {
		return refusal
	}
	out, err := t.open(r)
	if err != nil {
		return t.fileError(23, err, "Failure writing output to destination %s", t.file)
	}
	if t.has("i", "I") {
		_, _ = out.Write(t.heads) // an error sticks
	}
	t.received, err = fetch.Copy(out, body)
	if unwritten := cmp.Or(out.Err(), out.Close()); unwritten != nil && out != t.Stdout {
		return t.fileError(23, unwritten, "Failure writing output to destination %s", t.file)
	}
	return cmp.Or(err, refusal)
}

func (t *transfer) open(r *fetch.Response) (*command.Output, error) {
	if offered := r.OfferedName(); t.remoteName && t.has("J") && offered != "" {
		if t.file = t.placed(offered); !t.created {
			if _, err := t.FS.Lstat(t.file); err == nil { // a server must not choose what to overwrite
				return nil, vfs.EEXIST
			}
		}
	}
	if t.file == "" && !t.remoteName {
		return t.Stdout, nil
	} else if t.has("create-dirs") {
		if err := t.FS.MkdirAll(path.Dir(t.file), 0o750); err != nil {
			return nil, err
		}
	}
	how := vfs.Truncate
	if t.offset > 0 {
		how = vfs.Append
	}
	out, err := t.Create(cmp.Or(t.file, "."), how)
	t.created = err == nil
	return out, err
}
