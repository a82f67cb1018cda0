// Package netpolicy says which hosts and URLs may be reached. It denies all that no rule allows.
package netpolicy

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// attemptTime is how long one address of several may take, before the next is tried.
const attemptTime = 3 * time.Second

// Policy never changes, and is safe for concurrent use. The zero value, and nil, deny everything.
type Policy struct {
	rules   []Rule
	trusted []Rule // those of the rules whose names may have private addresses
	public  bool
	resolve Resolver
	dial    Dialer
}

// Resolver finds the addresses of a name.
type Resolver func(ctx context.Context, host string) ([]netip.Addr, error)

// Dialer connects to an address that the policy has passed.
type Dialer func(ctx context.Context, address netip.AddrPort) (net.Conn, error)

// Option configures a policy.
type Option func(*Policy) error

// New makes a policy.
func New(options ...Option) (*Policy, error) {
	p := new(Policy)
	for _, option := range options {
		if err := option(p); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Allow adds rules, in the form that [ParseRule] reads.
func Allow(rules ...string) Option {
	return func(p *Policy) error {
		for _, text := range rules {
			rule, err := ParseRule(text)
			if err != nil {
				return err
			}
			p.rules = append(p.rules, rule)
		}
		return nil
	}
}

// AllowPrivate is [Allow] for hosts that are trusted at whatever address their names
// have, as a company's mirror is. A link-local address still needs a rule of its own.
func AllowPrivate(rules ...string) Option {
	return func(p *Policy) error {
		before := len(p.rules)
		err := Allow(rules...)(p)
		p.trusted = append(p.trusted, p.rules[before:]...)
		return err
	}
}

// AllowPublic allows HTTP and HTTPS to every host whose address is public.
func AllowPublic() Option {
	return func(p *Policy) error {
		p.public = true
		return nil
	}
}

// WithResolver replaces the system's resolver.
func WithResolver(resolve Resolver) Option {
	return func(p *Policy) error {
		p.resolve = resolve
		return nil
	}
}

// WithDialer replaces TCP.
func WithDialer(dial Dialer) Option {
	return func(p *Policy) error {
		p.dial = dial
		return nil
	}
}

// DeniedError says what the policy refused.
type DeniedError struct {
	// Target is a URL without its query, or a host and port. As a rule, it would allow what was refused.
	Target string
	// Private says that the target is allowed, but that its address is not public and no rule names it.
	Private bool
}

func (e *DeniedError) Error() string {
	if e.Private {
		return e.Target + " has a private address, which no rule of the network policy names"
	}
	return e.Target + " is not allowed by the network policy"
}

// Check returns a [*DeniedError] unless u may be requested. Names are not resolved:
// connect with [Policy.DialContext], which judges the address.
func (p *Policy) Check(u *url.URL) error {
	if p != nil && slices.ContainsFunc(p.rules, func(r Rule) bool { return r.Matches(u) }) {
		return nil
	}
	denied := &DeniedError{Target: (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()}
	if t, ok := targetOf(u); ok && p != nil && p.public && t.scheme != "ssh" {
		if address, err := netip.ParseAddr(t.host); err != nil || isPublic(address) {
			return nil
		}
		denied.Private = true
	}
	return denied
}

// DialContext connects over TCP to a host and port that some rule covers, whatever
// its scheme and path. The name is resolved once, and only the addresses that were
// judged are dialled. One that is not public needs a rule that names it, with that
// port; "localhost" names loopback.
func (p *Policy) DialContext(ctx context.Context, network, hostPort string) (net.Conn, error) {
	name, number, err := net.SplitHostPort(hostPort)
	host, hostOK := canonicalHost(name)
	port, portOK := canonicalPort(number)
	if err != nil || network != "tcp" || !hostOK || !portOK || p == nil || !p.public && !p.covers(host, port) {
		return nil, &DeniedError{Target: hostPort}
	}
	addresses, err := p.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	trusted := (&Policy{rules: p.trusted}).covers(host, port)
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool {
		return !isPublic(a) && (!trusted || a.IsLinkLocalUnicast()) && !p.covers(a.Unmap().String(), port) && (host != "localhost" || !a.IsLoopback() || !p.covers(host, port))
	})
	var first error
	for i, address := range addresses {
		conn, err := p.connect(ctx, netip.MustParseAddrPort(net.JoinHostPort(address.Unmap().String(), port)), i < len(addresses)-1)
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or[error](first, &DeniedError{Target: hostPort, Private: true})
}

func (p *Policy) covers(host, port string) bool {
	return slices.ContainsFunc(p.rules, func(r Rule) bool { return r.matchesHost(host) && r.matchesPort(port) })
}

func (p *Policy) lookup(ctx context.Context, host string) (addresses []netip.Addr, err error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	} else if p.resolve != nil {
		addresses, err = p.resolve(ctx, host)
		return addresses, unresolved(ctx, host, len(addresses), err)
	}
	addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return addresses, unresolved(ctx, host, len(addresses), err)
}

// unresolved makes an error of its own, since the resolver's names the host's DNS server.
func unresolved(ctx context.Context, host string, found int, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil || found == 0 {
		return &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return nil
}

func (p *Policy) connect(ctx context.Context, address netip.AddrPort, hasNext bool) (net.Conn, error) {
	if hasNext {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, attemptTime)
		defer cancel()
	}
	if p.dial != nil {
		return p.dial(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}
