package remote

import (
	"crypto/ed25519"
	"crypto/rand"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func TestWhatVouchesForAKeyOrACertificate(t *testing.T) {
	newSigner := func() (ssh.Signer, string) {
		_, private, _ := ed25519.GenerateKey(rand.Reader)
		signer := gnutest.Must(ssh.NewSignerFromKey(private))
		return signer, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
	}
	host, hostLine := newSigner()
	authority, authorityLine := newSigner()
	certificate := &ssh.Certificate{Key: host.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"a.test"}, ValidBefore: ssh.CertTimeInfinity}
	if err := certificate.SignCert(rand.Reader, authority); err != nil {
		t.Fatal(err)
	}
	for lines, want := range map[string]bool{
		"a.test KEY": true, "b.test KEY": false, "*.test,!a.test KEY": false, "a.test CA": false,
		"@cert-authority *.test CA": true, "@cert-authority b.test CA": false, "@cert-authority *.test KEY": false,
		"@cert-authority *.test CA@revoked * CA": false, "@cert-authority *.test CA@revoked * KEY": false,
	} {
		known := gnutest.Must(ParseKnownHosts([]byte(strings.NewReplacer("KEY", hostLine, "CA", authorityLine).Replace(lines))))
		if err := known.about("a.test").verify("a.test:22", nil, certificate); (err == nil) != want {
			t.Errorf("%s: %v", lines, err)
		}
	}
}
