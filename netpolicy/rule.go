package netpolicy

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const anyPort = "*"

// Rule is a set of URLs.
type Rule struct {
	scheme, host, port string
	subdomains         bool
	segments           []string
}

// ParseRule reads [SCHEME://]HOST[:PORT][/PATH].
//
// With no scheme it covers http and https. HOST is a name, an address, or
// *.DOMAIN for every name below DOMAIN. With no port it covers the scheme's
// usual one, and with "*" all. PATH is a prefix of whole segments.
func ParseRule(text string) (Rule, error) {
	var r Rule
	fail := func(why string) (Rule, error) { return Rule{}, fmt.Errorf("netpolicy: the rule %q %s", text, why) }
	rest := strings.TrimSpace(text)
	if scheme, after, found := strings.Cut(rest, "://"); found {
		if r.scheme, rest = strings.ToLower(scheme), after; usualPort(r.scheme) == "" {
			return fail("has a scheme other than http, https or ssh")
		}
	}
	authority, path, _ := strings.Cut(rest, "/")
	if before, all := strings.CutSuffix(authority, ":"+anyPort); all {
		authority, r.port = before, anyPort
	}
	authority, r.subdomains = strings.CutPrefix(authority, "*.")
	u, err := url.Parse("//" + authority + "/" + path)
	if err != nil || u.User != nil || strings.ContainsAny(rest, "?#") || r.port != "" && u.Port() != "" {
		return fail("is not of the form [SCHEME://]HOST[:PORT][/PATH]")
	}
	var ok bool
	if r.host, ok = canonicalHost(u.Hostname()); !ok {
		return fail("needs a host name in ASCII, an address, or *.DOMAIN")
	} else if _, err := netip.ParseAddr(r.host); err == nil && r.subdomains {
		return fail("has a wildcard before an address")
	}
	if u.Port() != "" {
		if r.port, ok = canonicalPort(u.Port()); !ok {
			return fail("has a port out of range")
		}
	}
	if path = strings.Trim(u.EscapedPath(), "/"); path != "" {
		if r.segments = segmentsOf(path); mayClimb(path) || strings.Contains(path, "*") {
			return fail(`has ".." or "*" in its path, which is a plain prefix`)
		}
	}
	return r, nil
}

// Matches reports whether the rule covers u. A path with "..", in any spelling
// that a server may honour, matches only rules that have no path.
func (r Rule) Matches(u *url.URL) bool {
	if !r.MatchesOrigin(u) {
		return false
	} else if len(r.segments) == 0 {
		return true
	}
	path := strings.TrimPrefix(u.EscapedPath(), "/")
	segments := segmentsOf(path)
	return !mayClimb(path) && len(segments) >= len(r.segments) && slices.Equal(segments[:len(r.segments)], r.segments)
}

// MatchesOrigin is [Rule.Matches] without regard to the path.
func (r Rule) MatchesOrigin(u *url.URL) bool {
	t, ok := targetOf(u)
	return ok && (r.scheme == t.scheme || r.scheme == "" && t.scheme != "ssh") && r.matchesHost(t.host) &&
		(r.port == anyPort || r.port == t.port || r.port == "" && t.port == usualPort(t.scheme))
}

func (r Rule) matchesHost(host string) bool {
	if r.subdomains {
		_, err := netip.ParseAddr(host)
		return err != nil && strings.HasSuffix(host, "."+r.host)
	}
	return host == r.host
}

// matchesPort is for connections, whose scheme is not known.
func (r Rule) matchesPort(port string) bool {
	if r.port == "" && r.scheme == "" {
		return port == usualPort("http") || port == usualPort("https")
	}
	return r.port == anyPort || r.port == port || r.port == "" && port == usualPort(r.scheme)
}

type target struct{ scheme, host, port string }

func targetOf(u *url.URL) (t target, ok bool) {
	t.scheme = strings.ToLower(u.Scheme)
	if t.port = usualPort(t.scheme); t.port == "" || u.Opaque != "" {
		return t, false
	} else if u.Port() != "" {
		if t.port, ok = canonicalPort(u.Port()); !ok {
			return t, false
		}
	}
	t.host, ok = canonicalHost(u.Hostname())
	return t, ok
}

func usualPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	case "ssh":
		return "22"
	}
	return ""
}

func canonicalPort(text string) (string, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return strconv.FormatUint(n, 10), err == nil && n != 0
}

// canonicalHost refuses names outside ASCII, which clients would map to other names.
func canonicalHost(host string) (string, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String(), true
	}
	host = strings.TrimSuffix(host, ".")
	odd := strings.ContainsFunc(host, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
	})
	return strings.ToLower(host), !odd && !slices.Contains(strings.Split(host, "."), "")
}

func segmentsOf(escaped string) []string {
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		segments[i] = unescape(segment)
	}
	return segments
}

// unescape decodes what it can, as lenient servers do.
func unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		if b, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8); text[i] == '%' && err == nil && i+3 <= len(text) {
			out, i = append(out, byte(b)), i+2
		} else {
			out = append(out, text[i])
		}
	}
	return string(out)
}

// mayClimb allows for servers that decode twice, take a backslash for a slash, or drop ";parameters".
func mayClimb(escaped string) bool {
	for segment := range strings.FieldsFuncSeq(unescape(unescape(escaped)), func(r rune) bool { return r == '/' || r == '\\' }) {
		if name, _, _ := strings.Cut(segment, ";"); strings.HasPrefix(name, "..") && strings.Trim(name, ". \t\x00") == "" {
			return true
		}
	}
	return false
}
