package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"testing"

	"github.com/whelk-sh/whelk/netpolicy"
)

// start gives a proxy on which every name is a public one, and every connection leads to one server.
func start(t *testing.T, server *httptest.Server, upstream *url.URL, rules ...string) (*Proxy, *url.URL) {
	policy, err := netpolicy.New(netpolicy.Allow(rules...),
		netpolicy.WithResolver(func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
		}),
		netpolicy.WithDialer(func(context.Context, netip.AddrPort) (net.Conn, error) {
			if server == nil {
				return nil, errors.New("no way out")
			}
			return net.Dial("tcp", server.Listener.Addr().String())
		}))
	listener, errListen := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, errListen); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := New(policy, http.ProxyURL(upstream))
	go p.Serve(listener)
	return p, &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

// ask sends a request, and behind a CONNECT at once another. It gives the last status and body.
func ask(t *testing.T, proxy *url.URL, method, target string) string {
	conn, err := net.Dial("tcp", proxy.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: other.test\r\n\r\nGET /inner HTTP/1.1\r\nHost: tunnel\r\n\r\n", method, target)
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, nil)
	if err == nil && method == http.MethodConnect && response.StatusCode == http.StatusOK {
		response, err = http.ReadResponse(reader, nil)
	}
	if err != nil || response.StatusCode != http.StatusOK {
		return "refused"
	}
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.RequestURI) }))
	defer server.Close()
	direct, directURL := start(t, server, nil, "a.test", "*.b.test")
	_, companys := start(t, server, nil, "*.test:*")
	chained, chainedURL := start(t, nil, companys, "a.test", "*.b.test")
	for p, address := range map[*Proxy]*url.URL{direct: directURL, chained: chainedURL} {
		for _, c := range [][3]string{
			{"GET", "http://a.test/%2f?x;y", "a.test/%2f?x;y"},
			{"CONNECT", "a.test:443", "tunnel/inner"},
			{"CONNECT", "x.b.test:443", "tunnel/inner"},
			{"CONNECT", "a.test:22", "refused"},
			{"CONNECT", "b.test:443", "refused"},
			{"GET", "http://B.test/", "refused"},
			{"GET", "http://a.test.c.test/", "refused"},
			{"GET", "/", "refused"},
			// These are refused, and never offered as rules.
			{"CONNECT", "*.test:443", "refused"},
			{"CONNECT", "$(a).test:443", "refused"},
			{"CONNECT", "-a.test:443", "refused"},
		} {
			if got := ask(t, address, c[0], c[1]); got != c[2] {
				t.Errorf("%v: %s", c, got)
			}
		}
		if got := p.Blocked(); !slices.Equal(got, []string{"a.test:22", "b.test", "a.test.c.test"}) {
			t.Error(got)
		}
	}
}
