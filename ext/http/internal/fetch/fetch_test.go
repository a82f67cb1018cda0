package fetch

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

// The key, the request and the signature are those of RFC 9421, appendices B.1.4 and B.2.6.
func TestSignsTheExampleOfTheRFC(t *testing.T) {
	der, _ := base64.StdEncoding.DecodeString("MC4CAQAwBQYDK2VwBCIEIJ+DYvh6SEqVTm50DFtMDoQikTmiCqirVv9mWG9qfSnF")
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		t.Fatal(err)
	}
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://example.com/foo?param=Value&Pet=dog", nil)
	r.Header = http.Header{"Date": {"Tue, 20 Apr 2021 02:07:55 GMT"}, "Content-Type": {"application/json"}, "Content-Length": {"18"}}
	sign(r, key.(ed25519.PrivateKey), "sig-b26", strings.Fields("date @method @path @authority content-type content-length"), `;created=1618884473;keyid="test-key-ed25519"`)
	if got := r.Header.Get("Signature"); got != "sig-b26=:wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==:" {
		t.Errorf("got %s", got)
	}
	// The web-bot-auth draft names the same key by this thumbprint.
	if signer, _ := NewSigner(key.(ed25519.PrivateKey), ""); signer.keyID != "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U" {
		t.Errorf("the key is called %s", signer.keyID)
	}
}

func FuzzMaskingDoesNotDependOnHowBytesArrive(f *testing.F) {
	const secret = "abab/abab"
	f.Add("x"+secret+"/abab abab", uint8(1))
	f.Add(base64.StdEncoding.EncodeToString([]byte("u:"+secret))+"abab%2Fabab", uint8(5))
	var m mask
	m.add(secret)
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		at := min(int(cut), len(text))
		source := io.MultiReader(strings.NewReader(text[:at]), iotest.OneByteReader(strings.NewReader(text[at:])))
		got, err := io.ReadAll(&maskedReader{mask: m, source: source})
		if err != nil || string(got) != m.text(text) || len(got) != len(text) || strings.Contains(string(got), secret) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	})
}

func TestABrokenBodyKeepsThePieceOfASecret(t *testing.T) {
	var m mask
	m.add("0123456789")
	got, err := io.ReadAll(&maskedReader{mask: m, source: Bound(strings.NewReader("key 0123456789"), 12, io.ErrShortBuffer)})
	if string(got) != "key " || err == nil {
		t.Errorf("got %q, %v", got, err)
	}
}
