package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

const (
	// requestCost is the work charged for a request, about what one on loopback takes.
	requestCost = 100_000
	// connectionMemory covers the buffers of TLS, of a decoder and of the longest head.
	connectionMemory = 1 << 20
)

// errRedirects is one redirect too many.
var errRedirects = errors.New("too many redirects")

// Client makes the requests of one command. Set its fields before the first.
type Client struct {
	Jar *Jar // nil keeps no cookies
	// Redirects is how many are followed. Past it they are an error, unless it is negative: then none is followed.
	Redirects int
	// KeepMethod lists the statuses among 301, 302 and 303 after which a POST stays one.
	KeepMethod []int
	// Trusted sends the script's Authorization and Cookie to other origins too.
	Trusted bool
	Decode  bool
	// OnRequest sees each request before hooks and credentials change it, and may fail it.
	OnRequest  func(*http.Request) error
	OnResponse func(*Response) error

	call *command.Call
	gate *Gate
	wire wire
}

// NewClient returns a client that the caller must close.
func (g *Gate) NewClient(c *command.Call, link Link) (*Client, error) {
	if g.Transport != nil && link != (Link{ConnectTimeout: link.ConnectTimeout}) {
		return nil, c.Unsupported("options of TLS, as the embedder makes the connections")
	}
	return &Client{Redirects: -1, call: c, gate: g, wire: wire{Link: link, policy: g.Policy, now: c.Shell.Now}}, c.Meter.Reserve(connectionMemory)
}

// Close ends the client's connections.
func (c *Client) Close() {
	if c.wire.transport != nil {
		c.wire.transport.CloseIdleConnections()
	}
}

// Request is what a script asks for.
type Request struct {
	Method string
	// Forced keeps the method through every redirect, even where the body is dropped.
	Forced bool
	URL    *url.URL
	Header http.Header
	Body   []byte // nil for none
}

// Response is the answer to a request or to one of its redirects.
type Response struct {
	*http.Response
	URL *url.URL
	// Head is the status line, the headers and the empty line.
	Head string
	Connection
	Redirects int      // how many came before
	Next      *url.URL // where it redirects to, or nil
}

// Do sends a request and follows its redirects. The caller closes the body of
// any response, which with errRedirects is the last one.
func (c *Client) Do(ctx context.Context, r Request) (*Response, error) {
	first := r.URL
	for count := 0; ; count++ {
		response, err := c.once(ctx, r, first)
		if err != nil {
			return nil, err
		}
		if response.Redirects = count; c.OnResponse != nil {
			err = c.OnResponse(response)
		}
		last := response.Next == nil || c.Redirects < 0
		if err == nil && last && c.Decode {
			err = c.gate.decode(response.Response)
		}
		switch {
		case err != nil:
			return nil, errors.Join(err, response.Body.Close())
		case last:
			return response, nil
		case count == c.Redirects:
			return response, errRedirects
		}
		response.Discard()
		status := response.StatusCode
		posts := r.Method == http.MethodPost || r.Forced && r.Body != nil && r.Header.Get("Content-Type") != ""
		if r.URL = response.Next; status <= 303 && (posts && !slices.Contains(c.KeepMethod, status) || !posts && status == 303) {
			r.Body, r.Header = nil, r.Header.Clone()
			if r.Header.Del("Content-Type"); !r.Forced && r.Method != http.MethodHead {
				r.Method = http.MethodGet
			}
		}
	}
}

// Discard closes a response, after reading a short body so that its connection can serve again.
func (r *Response) Discard() {
	if r.ContentLength >= 0 && r.ContentLength < 64<<10 {
		_, _ = io.Copy(io.Discard, r.Body) // nobody wants it
	}
	_ = r.Body.Close()
}

// Build makes the request that would be sent first.
func (r Request) Build(ctx context.Context) *http.Request {
	target := *r.URL
	target.User, target.Fragment = nil, ""
	request := (&http.Request{Method: r.Method, URL: &target, Header: r.Header.Clone(), Host: r.Header.Get("Host")}).WithContext(ctx)
	request.Header.Del("Host")
	if password, _ := r.URL.User.Password(); r.URL.User != nil && request.Header.Get("Authorization") == "" {
		request.SetBasicAuth(r.URL.User.Username(), password)
	}
	if request.Header["User-Agent"] == nil {
		request.Header.Set("User-Agent", "") // or net/http names itself
	}
	if request.Header.Get("Transfer-Encoding") == "chunked" {
		request.TransferEncoding = []string{"chunked"}
	}
	if request.ContentLength = int64(len(r.Body)); len(r.Body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
		request.Body, _ = request.GetBody()
	}
	return request
}

func (c *Client) once(ctx context.Context, r Request, first *url.URL) (*Response, error) {
	request := r.Build(ctx)
	if origin(r.URL) != origin(first) {
		if request.Host = ""; !c.Trusted {
			request.Header.Del("Authorization")
			request.Header.Del("Cookie")
		}
	}
	c.Jar.addTo(request)
	err := errors.Join(c.call.Meter.Work(requestCost+len(r.Body)), c.call.Stdout.Flush())
	if err == nil && c.OnRequest != nil {
		err = c.OnRequest(request)
	}
	if err != nil {
		return nil, err
	}
	c.wire.head = ""
	raw, err := c.gate.send(request, &c.wire)
	if err != nil {
		return nil, err
	}
	response := &Response{Response: raw, URL: r.URL, Head: c.wire.head, Connection: c.wire.Connection}
	if response.Head == "" {
		response.Head = fmt.Sprintf("HTTP/1.1 %d %s\r\n%s\r\n", raw.StatusCode, response.Reason(), headerLines(raw.Header))
	}
	if location := raw.Header.Get("Location"); location != "" && raw.StatusCode/100 == 3 && raw.StatusCode != http.StatusNotModified {
		if response.Next, err = r.URL.Parse(strings.ReplaceAll(location, " ", "%20")); err != nil && c.Redirects >= 0 {
			return nil, errors.Join(err, raw.Body.Close())
		}
	}
	if err := c.Jar.take(r.URL, raw.Cookies()); err != nil {
		return nil, errors.Join(err, raw.Body.Close())
	}
	return response, nil
}

// Reason is the text after the status code.
func (r *Response) Reason() string {
	_, reason, _ := strings.Cut(r.Status, " ")
	return cmp.Or(reason, http.StatusText(r.StatusCode))
}

func headerLines(header http.Header) (lines string) {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if value != "" || name != "User-Agent" {
				text.WriteString(name + ": " + value + "\r\n")
			}
		}
	}
	return text.String()
}

// RequestHead writes out a request's first line, its headers and the empty line.
func RequestHead(r *http.Request) string {
	header := r.Header.Clone()
	if r.ContentLength > 0 && r.TransferEncoding == nil {
		header.Set("Content-Length", fmt.Sprint(r.ContentLength))
	}
	return fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", r.Method, r.URL.RequestURI(), cmp.Or(r.Host, r.URL.Host), headerLines(header))
}

// Copy streams a body to out as it arrives. An error of out is told apart by out.Err.
func Copy(out *command.Output, body io.Reader) (total int64, err error) {
	buffer := make([]byte, 4<<10)
	for err == nil {
		var n int
		n, err = body.Read(buffer)
		_, _ = out.Write(buffer[:n]) // it sticks until the flush
		if total += int64(n); out.Flush() != nil {
			return total, out.Err()
		} else if n == len(buffer) && n < 256<<10 {
			buffer = make([]byte, 4*n)
		}
	}
	if err == io.EOF { //nolint:errorlint // as readers promise
		err = nil
	}
	return total, err
}
