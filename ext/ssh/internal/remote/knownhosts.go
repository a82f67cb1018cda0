package remote

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// KnownHosts is a known_hosts file. The library's own reader takes only files of the host.
type KnownHosts []knownHost

type knownHost struct {
	marker string
	names  []string
	key    ssh.PublicKey
}

// ParseKnownHosts returns the good lines, and an error for the first bad one.
func ParseKnownHosts(text []byte) (known KnownHosts, bad error) {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		number++
		marker, names, key, _, _, err := ssh.ParseKnownHosts(line)
		if err == nil {
			known = append(known, knownHost{marker, names, key})
		} else if bad == nil && !errors.Is(err, io.EOF) {
			bad = fmt.Errorf("line %d of the known hosts: %w", number, err)
		}
	}
	return known, bad
}

// matches applies patterns with *, ? and a leading !, and hashed names.
func matches(patterns []string, name string) (found bool) {
	plain := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		hit, _ := path.Match(plain.Replace(strings.ToLower(pattern)), name) // a bad pattern matches nothing
		if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
			salt, digest, _ := strings.Cut(hashed, "|")
			key, _ := base64.StdEncoding.DecodeString(salt)
			mac := hmac.New(sha1.New, key)
			mac.Write([]byte(name))
			hit = base64.StdEncoding.EncodeToString(mac.Sum(nil)) == digest
		}
		if hit && negated {
			return false
		}
		found = found || hit
	}
	return found
}

func (k KnownHosts) about(name string) KnownHosts {
	return slices.DeleteFunc(slices.Clone(k), func(h knownHost) bool { return !matches(h.names, name) })
}

func (k KnownHosts) has(marker string, key ssh.PublicKey) bool {
	return slices.ContainsFunc(k, func(h knownHost) bool { return h.marker == marker && bytes.Equal(h.key.Marshal(), key.Marshal()) })
}

func (k KnownHosts) vouches() bool {
	return slices.ContainsFunc(k, func(h knownHost) bool { return h.marker != "revoked" })
}

// algorithms puts first those whose keys are known, as a server shows only one of its keys.
func (k KnownHosts) algorithms() []string {
	rank := func(algorithm string) int {
		kind := algorithm
		if strings.HasPrefix(kind, "rsa-") {
			kind = ssh.KeyAlgoRSA
		}
		if slices.ContainsFunc(k, func(h knownHost) bool {
			return strings.Contains(algorithm, "-cert-") && h.marker == "cert-authority" || !strings.Contains(algorithm, "-cert-") && h.marker == "" && h.key.Type() == kind
		}) {
			return 0
		}
		return 1
	}
	all := ssh.SupportedAlgorithms().HostKeys
	slices.SortStableFunc(all, func(a, b string) int { return rank(a) - rank(b) })
	return all
}

// untrustedError is a host key that nothing vouches for.
type untrustedError struct {
	key     ssh.PublicKey
	changed bool
}

func (e *untrustedError) Error() string { return "Host key verification failed." }

// verify judges a key by lines that are all about its host.
func (k KnownHosts) verify(address string, remote net.Addr, key ssh.PublicKey) error {
	checker := ssh.CertChecker{
		IsHostAuthority: func(authority ssh.PublicKey, _ string) bool {
			return k.has("cert-authority", authority) && !k.has("revoked", authority)
		},
		Clock: time.Now,
	}
	plain, certified := key, false
	if certificate, ok := key.(*ssh.Certificate); ok {
		plain, certified = certificate.Key, checker.CheckHostKey(address, remote, key) == nil
	}
	if k.has("revoked", plain) || !certified && !k.has("", plain) {
		return &untrustedError{plain, len(k) > 0}
	}
	return nil
}
