package netpolicy_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/netpolicy"
)

func mustNew(t testing.TB, options ...netpolicy.Option) *netpolicy.Policy {
	t.Helper()
	p, err := netpolicy.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, allowed, denied string }{
		{"example.com", "http://example.com https://EXAMPLE.com.:443/a/../b", "https://example.com:80 ssh://example.com https://a.example.com ftp://example.com https://example.com@evil.test"},
		{" HTTPS://Example.COM/\r", "https://example.com/x", "http://example.com"},
		{"*.example.com", "https://a.example.com https://a.b.example.com", "https://example.com https://aexample.com https://a.example.com.evil.test https://é.example.com"},
		{"example.com:8080", "http://example.com:8080 https://example.com:08080", "http://example.com"},
		{"http://example.com:*", "http://example.com:1 http://example.com", "https://example.com http://example.com:65536"},
		{"ssh://example.com", "ssh://example.com:22", "https://example.com:22"},
		{"[2001:db8::1]:80", "http://[2001:DB8:0::1]", "http://[2001:db8::2]"},
		{"*.1", "", "http://203.0.113.1"},
		{
			"https://example.com/v1/",
			"https://example.com/v1 https://example.com/%761/a%2Fb https://example.com/v1/a..b?../..",
			`https://example.com/v10 https://example.com/V1 https://example.com/v1%2Fa https://example.com//v1 https://example.com/v1/../admin
			https://example.com/v1/%2e%2E/admin https://example.com/v1/..%2fadmin https://example.com/v1/%252e%252e/admin
			https://example.com/v1/..;/admin https://example.com/v1/..\admin https://example.com/?/v1`,
		},
	} {
		p := mustNew(t, netpolicy.Allow(c.rule))
		for want, list := range map[bool]string{true: c.allowed, false: c.denied} {
			for text := range strings.FieldsSeq(list) {
				u, err := url.Parse(text)
				if err != nil {
					t.Fatal(err)
				} else if err := p.Check(u); (err == nil) != want {
					t.Errorf("%q on %s: %v", c.rule, text, err)
				}
			}
		}
	}
}

func TestBadRules(t *testing.T) {
	for _, rule := range []string{"", "*", "*.", "a*.b", "a.*", "ftp://a", "u@a", "a:0", "a:70000", "a:b", "a:1:*", "a?x", "a/..", "a/*", "a b", "é.test", "*.203.0.113.1", "a,b"} {
		if _, err := netpolicy.New(netpolicy.Allow(rule)); err == nil {
			t.Errorf("%q was accepted", rule)
		}
	}
}

func TestNothingIsAllowedByDefault(t *testing.T) {
	for _, p := range []*netpolicy.Policy{nil, mustNew(t)} {
		if p.Check(&url.URL{Scheme: "https", Host: "example.com"}) == nil {
			t.Error("allowed")
		}
	}
	if got := dialled(t, "example.com:443", "203.0.113.7"); got != "denied" {
		t.Error(got)
	}
}

// dialled says where a fake dialer is sent, when a fake resolver gives the addresses.
func dialled(t *testing.T, target, addresses string, options ...netpolicy.Option) string {
	var sent []string
	p := mustNew(t, append(options, netpolicy.WithResolver(func(context.Context, string) (list []netip.Addr, _ error) {
		for text := range strings.FieldsSeq(addresses) {
			list = append(list, netip.MustParseAddr(text))
		}
		return list, nil
	}), netpolicy.WithDialer(func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		sent = append(sent, address.String())
		return nil, errors.New("fake")
	}))...)
	_, err := p.DialContext(t.Context(), "tcp", target)
	if denied, ok := errors.AsType[*netpolicy.DeniedError](err); ok && sent == nil {
		return map[bool]string{true: "private", false: "denied"}[denied.Private]
	}
	return strings.Join(sent, " ")
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for address := range strings.FieldsSeq(`127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 224.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ff02::1
		0.1.2.3 168.63.129.16 192.0.0.8 198.19.0.1 240.0.0.1 2001::a00:1`) {
		for _, allow := range []netpolicy.Option{netpolicy.Allow("a.test"), netpolicy.AllowPublic()} {
			if got := dialled(t, "a.test:443", address, allow); got != "private" {
				t.Errorf("%s: %s", address, got)
			}
		}
		if got := dialled(t, net.JoinHostPort(address, "443"), "", netpolicy.AllowPublic()); got != "private" {
			t.Errorf("%s as a host: %s", address, got)
		}
	}
}

func TestDialling(t *testing.T) {
	for _, c := range []struct{ rules, target, addresses, want string }{
		{"a.test", "a.test:443", "10.0.0.1 203.0.113.7 64:ff9b::cb00:7107", "203.0.113.7:443 [64:ff9b::cb00:7107]:443"},
		{"a.test", "a.test:22", "203.0.113.7", "denied"},
		{"a.test", "b.test:443", "203.0.113.7", "denied"},
		{"a.test 10.0.0.1", "a.test:443", "10.0.0.2 ::ffff:10.0.0.1", "10.0.0.1:443"},
		{"a.test 10.0.0.1:8080", "a.test:443", "10.0.0.1", "private"},
		{"localhost:81", "localhost:81", "127.0.0.1 10.0.0.1", "127.0.0.1:81"},
		{"localhost:81 a.test:81", "a.test:81", "127.0.0.1", "private"},
	} {
		if got := dialled(t, c.target, c.addresses, netpolicy.Allow(strings.Fields(c.rules)...)); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func FuzzRule(f *testing.F) {
	f.Add("https://*.example.com:8/a/b", "/v1/%2e./x")
	f.Fuzz(func(t *testing.T, rule, tail string) {
		_, _ = netpolicy.ParseRule(rule)
		u, err := url.Parse("https://example.com" + tail)
		if err == nil && mustNew(t, netpolicy.Allow("example.com/v1")).Check(u) == nil && !strings.HasPrefix(path.Clean(u.Path)+"/", "/v1/") {
			t.Errorf("%s is allowed", u)
		}
	})
}

func Example() {
	policy, _ := netpolicy.New(netpolicy.Allow("https://api.example.com/v1", "*.example.org"))
	for _, text := range []string{"https://api.example.com/v1/users", "https://api.example.com/v10"} {
		u, _ := url.Parse(text)
		fmt.Println(policy.Check(u))
	}
	// Output:
	// <nil>
	// https://api.example.com/v10 is not allowed by the network policy
}

func TestAllowPrivateTrustsOnlyItsOwnNames(t *testing.T) {
	options := []netpolicy.Option{netpolicy.Allow("a.test"), netpolicy.AllowPrivate("mirror.test:8081")}
	for _, c := range [][3]string{
		{"mirror.test:8081", "10.1.2.3", "10.1.2.3:8081"},
		{"mirror.test:443", "10.1.2.3", "denied"},
		{"mirror.test:8081", "169.254.0.9", "private"},
		{"a.test:443", "10.1.2.3", "private"},
	} {
		if got := dialled(t, c[0], c[1], options...); got != c[2] {
			t.Errorf("%s at %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAllowPublicIsOnlyForHTTPToPublicAddresses(t *testing.T) {
	p := mustNew(t, netpolicy.AllowPublic())
	for text, want := range map[string]bool{"https://a.test": true, "http://203.0.113.7": true, "ssh://a.test": false, "http://10.0.0.1": false, "http://[::1]": false} {
		if u, _ := url.Parse(text); (p.Check(u) == nil) != want {
			t.Errorf("%s: %v", text, p.Check(u))
		}
	}
	if got := dialled(t, "localhost:81", "127.0.0.1", netpolicy.AllowPublic()); got != "private" {
		t.Errorf("localhost: %s", got)
	}
}

func TestAnOpaqueURLCannotHideItsPath(t *testing.T) {
	if mustNew(t, netpolicy.Allow("a.test/v1")).Check(&url.URL{Scheme: "https", Host: "a.test", Path: "/v1", Opaque: "/admin"}) == nil {
		t.Error("allowed")
	}
}

func TestErrorsTellNoSecretAndNoNameServer(t *testing.T) {
	u, _ := url.Parse("https://me:password@b.test/x?token=1")
	if got := mustNew(t).Check(u).Error(); got != "https://b.test/x is not allowed by the network policy" {
		t.Error(got)
	}
	p := mustNew(t, netpolicy.Allow("a.test"), netpolicy.WithResolver(func(context.Context, string) ([]netip.Addr, error) {
		return nil, &net.DNSError{Err: "timeout", Name: "a.test", Server: "10.0.0.53:53"}
	}))
	if _, err := p.DialContext(t.Context(), "tcp", "a.test:443"); fmt.Sprint(err) != "lookup a.test: no such host" {
		t.Error(err)
	}
}

func TestOnlyTCPIsDialledAndOnlyTheLastAddressMayTakeLong(t *testing.T) {
	var bounded []bool
	p := mustNew(t, netpolicy.Allow("a.test"), netpolicy.WithResolver(func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("203.0.113.7"), netip.MustParseAddr("203.0.113.8")}, nil
	}), netpolicy.WithDialer(func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
		_, ends := ctx.Deadline()
		bounded = append(bounded, ends)
		return nil, errors.New("fake")
	}))
	for _, network := range []string{"udp", "tcp"} {
		_, _ = p.DialContext(t.Context(), network, "a.test:443")
	}
	if fmt.Sprint(bounded) != "[true false]" {
		t.Errorf("the attempts had deadlines: %v", bounded)
	}
}
