package fetch

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/netpolicy"
)

const longestHead = 300 << 10

// Link is how a command wants its connections made.
type Link struct {
	ConnectTimeout time.Duration
	Insecure       bool
	Roots          *x509.CertPool
	MinTLS         uint16
}

// errConnectTimeout is the end of Link.ConnectTimeout.
var errConnectTimeout = errors.New("the connection timed out")

// HandshakeError is a failure to set up TLS.
type HandshakeError struct{ Err error }

func (e *HandshakeError) Error() string { return e.Err.Error() }
func (e *HandshakeError) Unwrap() error { return e.Err }

// wire is the connections of one command, which no other shares. It speaks
// HTTP/1.1, and keeps each response's head as it came, since net/http forgets its order and case.
type wire struct {
	Link
	policy    *netpolicy.Policy
	oneShot   bool
	transport *http.Transport

	now func() time.Time

	head string // of the last response, or ""
	Connection
}

// Connection tells of the connection that a response came on. It is zero under the embedder's transport.
type Connection struct {
	Remote                              net.Addr
	Resolved, Connected, Secured, Ready time.Time // by the shell's clock
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if w.transport == nil {
		w.transport = &http.Transport{
			DialContext:        func(ctx context.Context, _, address string) (net.Conn, error) { return w.dial(ctx, address, false) },
			DialTLSContext:     func(ctx context.Context, _, address string) (net.Conn, error) { return w.dial(ctx, address, true) },
			DisableCompression: true, DisableKeepAlives: w.oneShot, MaxResponseHeaderBytes: longestHead, MaxIdleConns: 4,
		}
	}
	var conn *recorder
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		conn, _ = info.Conn.(*recorder)
		conn.record(true)
		conn.Ready = w.now()
	}}
	response, err := w.transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err == nil {
		w.head, w.Connection = finalHead(conn.record(false)), conn.Connection
	}
	return response, err
}

func (w *wire) dial(ctx context.Context, address string, secure bool) (net.Conn, error) {
	if w.ConnectTimeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, w.ConnectTimeout, errConnectTimeout)
		defer cancel()
	}
	var about Connection
	trace := &httptrace.ClientTrace{ConnectStart: func(_, _ string) { about.Resolved = w.now() }}
	conn, err := w.policy.DialContext(httptrace.WithClientTrace(ctx, trace), "tcp", address)
	if about.Connected = w.now(); err == nil && secure {
		host, _, _ := net.SplitHostPort(address) // it has just been dialled
		wrapped := tls.Client(conn, &tls.Config{ServerName: host, RootCAs: w.Roots, InsecureSkipVerify: w.Insecure, MinVersion: w.MinTLS})
		if err = wrapped.HandshakeContext(ctx); err != nil {
			_, err = conn.Close(), &HandshakeError{err}
		}
		conn, about.Secured = wrapped, w.now()
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	about.Remote = conn.RemoteAddr()
	return &recorder{Conn: conn, Connection: about}, nil
}

// finalHead skips the informational responses at the start of what was read.
func finalHead(data []byte) string {
	for start, end := 0, 0; ; {
		line, _, found := bytes.Cut(data[end:], []byte("\n"))
		if end += len(line) + 1; !found {
			return ""
		} else if len(bytes.TrimSuffix(line, []byte("\r"))) > 0 {
			continue
		}
		if _, status, _ := bytes.Cut(data[start:end], []byte(" ")); !bytes.HasPrefix(status, []byte("1")) {
			return string(data[start:end])
		}
		start = end
	}
}

type recorder struct {
	net.Conn
	Connection
	mu   sync.Mutex
	on   bool
	seen []byte
}

// record starts or stops recording, and returns what was read since it was last called.
func (r *recorder) record(on bool) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.seen
	r.on, r.seen = on, nil
	return seen
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.Conn.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.on && len(r.seen) < longestHead {
		r.seen = append(r.seen, p[:n]...)
	}
	return n, err
}
