package fetch

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const signatureLife = 5 * time.Minute

// Signer signs requests under the web-bot-auth profile of RFC 9421.
type Signer struct {
	key          ed25519.PrivateKey
	keyID, agent string
}

// NewSigner takes the domain or the https URL at which the key is published, or "".
func NewSigner(key ed25519.PrivateKey, agent string) (*Signer, error) {
	if len(key) != ed25519.PrivateKeySize {
		return nil, errors.New("the signing key is not an Ed25519 private key")
	}
	if agent != "" {
		agent = "https://" + strings.TrimPrefix(agent, "https://")
		if u, err := url.Parse(agent); err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") || strconv.QuoteToASCII(agent) != `"`+agent+`"` {
			return nil, fmt.Errorf("the signature agent %q is not a domain", agent)
		}
	}
	// The key's name is its thumbprint under RFC 7638.
	encode := base64.RawURLEncoding.EncodeToString
	thumbprint := sha256.Sum256(fmt.Appendf(nil, `{"crv":"Ed25519","kty":"OKP","x":"%s"}`, encode(key[ed25519.SeedSize:])))
	return &Signer{key, encode(thumbprint[:]), agent}, nil
}

// Sign replaces any signature that the request had.
func (s *Signer) Sign(r *http.Request, now time.Time) {
	components := []string{"@authority"}
	if r.Header.Del("Signature-Agent"); s.agent != "" {
		r.Header.Set("Signature-Agent", `"`+s.agent+`"`)
		components = append(components, "signature-agent")
	}
	nonce := make([]byte, 64)
	rand.Read(nonce)
	sign(r, s.key, "sig1", components, fmt.Sprintf(`;created=%d;keyid="%s";alg="ed25519";expires=%d;nonce="%s";tag="web-bot-auth"`,
		now.Unix(), s.keyID, now.Add(signatureLife).Unix(), base64.StdEncoding.EncodeToString(nonce)))
}

func sign(r *http.Request, key ed25519.PrivateKey, label string, components []string, parameters string) {
	var base []byte
	for _, name := range components {
		base = fmt.Appendf(base, "%q: %s\n", name, component(r, name))
	}
	input := `("` + strings.Join(components, `" "`) + `")` + parameters
	base = append(base, `"@signature-params": `+input...)
	r.Header.Set("Signature-Input", label+"="+input)
	r.Header.Set("Signature", label+"=:"+base64.StdEncoding.EncodeToString(ed25519.Sign(key, base))+":")
}

func component(r *http.Request, name string) string {
	switch name {
	case "@method":
		return r.Method
	case "@path":
		return cmp.Or(r.URL.EscapedPath(), "/")
	case "@authority":
		return strings.TrimSuffix(strings.ToLower(cmp.Or(r.Host, r.URL.Host)), ":"+usualPort(r.URL.Scheme))
	}
	return strings.Join(r.Header.Values(name), ", ")
}
