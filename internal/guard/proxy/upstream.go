package proxy

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/whelk-sh/whelk/netpolicy"
)

// connect opens a tunnel's far end, through the user's own proxy if there is one. That resolves the name, so only the name is judged.
func (p *Proxy) connect(ctx context.Context, hostPort string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "https", Host: hostPort}, Host: hostPort, Header: http.Header{}}
	via, err := p.upstream(request)
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return p.dial(ctx, "tcp", hostPort)
	case p.policy.Check(request.URL) != nil && p.policy.Check(&url.URL{Scheme: "http", Host: hostPort}) != nil:
		return nil, &netpolicy.DeniedError{Target: hostPort}
	case via.Scheme != "http":
		return nil, fmt.Errorf("a proxy of the kind %s is not supported", via.Scheme)
	}
	if via.User != nil {
		password, _ := via.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	conn, err := p.dial(context.WithValue(ctx, upstreamKey{}, true), "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "80")))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	tunnel := &bufferedConn{conn, bufio.NewReader(conn)}
	if err := tunnel.open(request); err != nil {
		_ = conn.Close() // the first error says more
		return nil, err
	}
	return tunnel, nil
}

// bufferedConn keeps what was read along with the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c *bufferedConn) CloseWrite() error          { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *bufferedConn) open(request *http.Request) error {
	if err := request.Write(c); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, request)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered %s", response.Status)
	}
	return err
}
