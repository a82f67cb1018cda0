// Package proxy is the HTTP proxy that is a jail's only way out.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/netpolicy"
)

const (
	maxBlocked  = 100 // hosts that are remembered
	maxHostPort = 260
	dialTime    = 30 * time.Second
)

// Proxy serves one command.
type Proxy struct {
	policy    *netpolicy.Policy
	upstream  func(*http.Request) (*url.URL, error)
	transport *http.Transport

	mu      sync.Mutex
	blocked []string
}

// New makes a proxy for what policy allows. Upstream chooses a further proxy, as [http.ProxyFromEnvironment] does.
func New(policy *netpolicy.Policy, upstream func(*http.Request) (*url.URL, error)) *Proxy {
	p := &Proxy{policy: policy, upstream: upstream}
	p.transport = &http.Transport{DialContext: p.dial, Proxy: upstream, DisableCompression: true, MaxIdleConnsPerHost: 16}
	return p
}

// Blocked lists, in the order met, rules that would have allowed what was refused.
func (p *Proxy) Blocked() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.blocked)
}

// Serve answers as an HTTP proxy until the listener is closed, and then drops its connections.
func (p *Proxy) Serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer p.CloseIdleConnections()
	quiet := log.New(io.Discard, "", 0)
	plain := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: p, ErrorLog: quiet, FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { refuse(w, err) },
	}
	server := &http.Server{ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return ctx }}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			p.tunnel(ctx, w, r.URL.Host)
		} else {
			plain.ServeHTTP(w, r)
		}
	})
	defer server.Close()
	_ = server.Serve(listener) // always the error of the closed listener
}

// Forward returns a server that joins each connection to one host and port.
func (p *Proxy) Forward(hostPort string) func(net.Listener) {
	return func(listener net.Listener) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if server, err := p.policy.DialContext(ctx, "tcp", hostPort); err == nil {
					join(ctx, client, client, server)
				}
			}()
		}
	}
}

type upstreamKey struct{}

// RoundTrip makes a request, if the policy allows it.
func (p *Proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := p.policy.Check(r.URL); err != nil {
		return nil, p.note(r.Context(), r.URL.Host, err)
	}
	via, err := p.upstream(r)
	if err != nil {
		return nil, err
	}
	response, err := p.transport.RoundTrip(r.WithContext(context.WithValue(r.Context(), upstreamKey{}, via != nil)))
	return response, p.note(r.Context(), r.URL.Host, err)
}

// CloseIdleConnections drops what RoundTrip keeps.
func (p *Proxy) CloseIdleConnections() { p.transport.CloseIdleConnections() }

func (p *Proxy) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	if toUpstream, _ := ctx.Value(upstreamKey{}).(bool); toUpstream {
		return new(net.Dialer).DialContext(ctx, network, hostPort)
	}
	return p.policy.DialContext(ctx, network, hostPort)
}

func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, hostPort string) {
	server, err := p.connect(ctx, hostPort)
	if err != nil {
		refuse(w, p.note(ctx, hostPort, err))
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		join(ctx, client, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), client), server)
	}
}

// join copies both ways until both have ended, and closes server.
func join(ctx context.Context, client net.Conn, fromClient io.Reader, server net.Conn) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _, _ = server.Close(), client.Close() })()
	pour := func(to net.Conn, from io.Reader) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			_ = to.Close() // the peer sees the failure as an early end
		}
	}
	var out sync.WaitGroup
	out.Go(func() { pour(server, fromClient) })
	pour(client, server)
	out.Wait()
}

func refuse(w http.ResponseWriter, err error) {
	status, why := http.StatusBadGateway, "the host cannot be reached"
	if denied, ok := errors.AsType[*netpolicy.DeniedError](err); ok {
		status, why = http.StatusForbidden, denied.Error()
	}
	http.Error(w, fmt.Sprint("whelk guard: ", why), status)
}

// note remembers a refusal, and returns err. The jail chose the text, so only a well-formed host is kept.
func (p *Proxy) note(ctx context.Context, hostPort string, err error) error {
	denied, ok := errors.AsType[*netpolicy.DeniedError](err)
	if !ok {
		return err
	}
	if host, port, _ := net.SplitHostPort(denied.Target); denied.Private {
		if addresses, err := net.DefaultResolver.LookupHost(ctx, host); err == nil {
			hostPort = net.JoinHostPort(addresses[0], port)
		}
	}
	rule := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(hostPort, ":443"), ":80"))
	if _, malformed := netpolicy.ParseRule(rule); malformed != nil || len(rule) > maxHostPort || strings.ContainsAny(rule, "*/%") || rule[0] == '-' {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.blocked) < maxBlocked && !slices.Contains(p.blocked, rule) {
		p.blocked = append(p.blocked, rule)
	}
	return err
}
