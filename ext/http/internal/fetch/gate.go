// Package fetch is what the HTTP commands share: the gate that every request
// passes, and a client that follows redirects and keeps cookies.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/netpolicy"
)

// Gate is the only way to the network. It does not change once it is in use.
type Gate struct {
	Policy      *netpolicy.Policy
	Transport   http.RoundTripper // nil for our own
	Before      []func(*http.Request) error
	After       []func(*http.Response) error
	Signer      *Signer
	MaxResponse int64
	Timeout     time.Duration

	credentials []Credential
	mask        mask
}

// RefusedError is a request that a hook or a rule on credentials stopped.
type RefusedError struct{ Err error }

func (e *RefusedError) Error() string { return "the request is refused: " + e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// BoundError is a limit of the gate that a response went past. It fails only that request.
type BoundError struct {
	Limit   *budget.Error
	Timeout bool
}

func (e *BoundError) Error() string { return e.Limit.Error() }

// RoundTrip sends one request on a connection of its own.
func (g *Gate) RoundTrip(request *http.Request) (*http.Response, error) {
	w := &wire{policy: g.Policy, oneShot: true, now: time.Now}
	return g.send(request, w)
}

func (g *Gate) check(request *http.Request) error {
	if err := g.Policy.Check(request.URL); err != nil || !overridesHost(request) {
		return err
	}
	named := *request.URL // a shared server picks the site by this header
	named.Host = request.Host
	return g.Policy.Check(&named)
}

func overridesHost(r *http.Request) bool { return r.Host != "" && r.Host != r.URL.Host }

// prepare returns the request as hooks leave it, and as it goes on the wire.
func (g *Gate) prepare(request *http.Request, w *wire) (public, secret *http.Request, err error) {
	if err := g.check(request); err != nil {
		return nil, nil, err
	}
	if public = request.Clone(request.Context()); !overridesHost(public) {
		public.Host = "" // so that it follows a URL that a hook changes
	}
	for _, hook := range g.Before {
		if err := hook(public); err != nil {
			return nil, nil, &RefusedError{err}
		} else if err := g.check(public); err != nil {
			return nil, nil, err
		}
	}
	secret = public.Clone(public.Context())
	if err := g.authorize(secret, w); err != nil {
		return nil, nil, &RefusedError{err}
	}
	if g.Signer != nil {
		g.Signer.Sign(secret, time.Now())
	}
	return public, secret, nil
}

func (g *Gate) send(request *http.Request, w *wire) (*http.Response, error) {
	public, secret, err := g.prepare(request, w)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	late := &BoundError{&budget.Error{Limit: "HTTP time", Value: g.Timeout.String(), Option: "http.WithTimeout", Flag: "--http-timeout"}, true}
	ctx, cancel := context.WithTimeoutCause(request.Context(), g.Timeout, late)
	var transport http.RoundTripper = w
	if g.Transport != nil {
		transport = g.Transport
	}
	response, err := transport.RoundTrip(secret.WithContext(ctx))
	if err != nil {
		defer cancel()
		return nil, g.explain(ctx, err)
	}
	if response.Body == nil {
		response.Body = http.NoBody
	}
	response.Request, response.Body = public, &body{g.bound(response.Body), response.Body, ctx, cancel, g}
	if err := g.inspect(response, w); err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

func (g *Gate) inspect(response *http.Response, w *wire) error {
	if response.ContentLength > g.MaxResponse && response.Request.Method != http.MethodHead {
		return g.tooLarge()
	}
	if g.hasCredentials(response.Request.URL) && response.Header["Content-Encoding"] != nil { // a secret cannot be found in packed bytes
		if err := g.decode(response); err != nil {
			return g.mask.error(err)
		}
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.ContentLength, w.head = -1, ""
	}
	g.mask.response(response)
	w.head = g.mask.text(w.head)
	for _, hook := range g.After {
		w.head = ""
		if err := hook(response); err != nil {
			return &RefusedError{err}
		}
	}
	return nil
}

// explain prefers the reason why ctx ended, and masks any other.
func (g *Gate) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return g.mask.error(err)
}

func (g *Gate) tooLarge() error {
	return &BoundError{Limit: &budget.Error{Limit: "HTTP response", Value: budget.FormatBytes(g.MaxResponse), Option: "http.WithMaxResponse", Flag: "--http-max-response"}}
}

func (g *Gate) bound(r io.Reader) io.Reader { return Bound(r, g.MaxResponse, g.tooLarge()) }

// Bound is r until it has given more than most bytes, and then fails with err.
func Bound(r io.Reader, most int64, err error) io.Reader { return &bounded{r, most, err} }

type bounded struct {
	io.Reader
	left int64
	err  error
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if int64(n) > b.left {
		n, err = int(b.left), b.err
	}
	b.left -= int64(n)
	return n, err
}

type body struct {
	io.Reader
	source io.Closer
	ctx    context.Context
	cancel func()
	gate   *Gate
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.gate.explain(b.ctx, err)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.cancel()
	if err := b.source.Close(); err != nil {
		return fmt.Errorf("closing the response: %w", b.gate.mask.error(err))
	}
	return nil
}

type readCloser struct {
	io.Reader
	io.Closer
}
