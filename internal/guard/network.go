package guard

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/whelk-sh/whelk/internal/guard/proxy"
	"github.com/whelk-sh/whelk/netpolicy"
)

const (
	// proxyPort lies below those that the kernel hands out, and is no server's usual one.
	proxyPort        = 31280
	lowestUnreserved = 1024
)

type network struct {
	proxy *proxy.Proxy
	ports map[uint16]func(net.Listener)
	// proxiesLoopback says that a port of the host is allowed which could not be forwarded.
	proxiesLoopback bool
}

// newNetwork forwards each allowed port of the host's loopback, since many clients use no proxy for that.
func newNetwork(allowed, registries []string) (*network, error) {
	policy, err := netpolicy.New(netpolicy.Allow(allowed...), netpolicy.AllowPrivate(registries...))
	if err != nil {
		return nil, err
	}
	n := &network{proxy: proxy.New(policy, http.ProxyFromEnvironment)}
	n.ports = map[uint16]func(net.Listener){proxyPort: n.proxy.Serve}
	for _, rule := range slices.Concat(allowed, registries) {
		host, portText, err := net.SplitHostPort(authorityOf(rule))
		if err != nil {
			host = authorityOf(rule)
		}
		address, _ := netip.ParseAddr(host)
		if host != "localhost" && !address.IsLoopback() {
			continue
		} else if port, err := strconv.ParseUint(portText, 10, 16); err != nil || port < lowestUnreserved || port == proxyPort || address.Is6() {
			n.proxiesLoopback = true
		} else {
			n.ports[uint16(port)] = n.proxy.Forward(authorityOf(rule))
		}
	}
	return n, nil
}

// variables also names the proxy to the tools whose own settings would outrank the usual ones.
func (n *network) variables() []string {
	pairs := []string{"NODE_USE_ENV_PROXY=1"}
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy",
		"npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY",
	} {
		pairs = append(pairs, name+"=http://127.0.0.1:"+strconv.Itoa(proxyPort))
	}
	if !n.proxiesLoopback { // a test's own servers are in the sandbox
		pairs = append(pairs, "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1")
	}
	return pairs
}
