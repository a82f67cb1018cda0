package http_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

// answering replaces the network by a handler.
func answering(handler http.HandlerFunc) exthttp.Option {
	return exthttp.WithTransport(transportFunc(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler(recorder, r)
		return recorder.Result(), nil
	}))
}

func TestEverySpellingOfASecretIsMasked(t *testing.T) {
	const odd = "s3cr3t>>>/+ <&???~~~x"
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("bot:only-the-password"))
	for _, spelling := range []string{
		url.PathEscape(odd), html.EscapeString(odd), strings.ToUpper(hex.EncodeToString([]byte(odd))), `s3cr3t\u003e\u003e\u003e\/+ \u003c\u0026???~~~x`,
		base64.StdEncoding.EncodeToString([]byte(odd)), base64.URLEncoding.EncodeToString([]byte(odd)), "only-the-token", "only-the-password", "Only-The-Token",
	} {
		sh := newShell(t, "https://a.test", allow("a.test"), answering(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, spelling) }),
			exthttp.WithHeader("a.test", "A", odd), exthttp.WithHeader("a.test", "B", "Bearer only-the-token"), exthttp.WithHeader("a.test", "C", basic))
		expect(t, sh, `curl $U`, strings.Repeat("*", len(spelling)), "!"+spelling)
	}
}

func TestASecretCannotBeDrawnOutPackedOrInPieces(t *testing.T) {
	u := serve(t)
	server := httptest.NewTLSServer(nil)
	server.Close()
	sh := newShell(t, u, allow(u), exthttp.WithHeader(u, "Authorization", "Bearer "+secret))
	expect(t, sh, `curl $U/gzip?zeros=1000 >f; head -c 14 f; gzip -dcf <f`, "packed *******packed *******", "!s3cr3t")
	expect(t, sh, `curl -H 'Accept-Encoding: br' $U/`, "GET /", "!Accept-Encoding")
	expect(t, sh, `curl -H 'Range;' -H 'Range: bytes=0-3' $U/`, "ranges cannot")
	expect(t, sh, `wget -O- "$U/raw?text=HTTP/1.1+404+AUTH||"`, "404: *******", "!s3cr3t")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	expect(t, sh, `curl --cacert <(echo '`+string(ca)+`') $U/`, "always checked")
}

func TestHooksNeverSeeASecret(t *testing.T) {
	var seen []*http.Request
	var told string
	sh := newShell(t, "https://a.test", allow("a.test"), inMemory(&seen), exthttp.WithHeader("a.test", "X-Key", secret), exthttp.WithPlaceholder("a.test", "KEY", secret),
		exthttp.AfterResponse(func(r *http.Response) error {
			told = fmt.Sprint(r.Request.URL, r.Request.Header)
			return nil
		}))
	if expect(t, sh, `curl "$U/?k=$KEY"`, "[0]"); !strings.Contains(told, "placeholder-") || strings.Contains(told, "s3cr3t") {
		t.Errorf("the hook saw %s", told)
	}
}

func TestErrorsShowNoAddressOfTheHost(t *testing.T) {
	extension := gnutest.Must(exthttp.New(allow("a.test"), exthttp.WithTransport(transportFunc(func(*http.Request) (*http.Response, error) {
		return nil, &net.OpError{Op: "read", Net: "tcp", Source: &net.TCPAddr{IP: net.IPv4(10, 9, 8, 7), Port: 6}, Err: errors.New("reset by peer")}
	}))))
	for _, script := range []string{`curl a.test`, `wget -t1 a.test`, `http a.test`} {
		expect(t, gnutest.NewShell(t, bash.WithExtension(extension)), script, "reset by peer", "!10.9.8.7")
	}
	request := gnutest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://a.test", nil))
	if _, err := extension.Transport().RoundTrip(request); fmt.Sprint(err) != "reset by peer" { // which git prints
		t.Error(err)
	}
}

func TestADeclaredSizeIsRefusedBeforeAByteIsWritten(t *testing.T) {
	u := serve(t)
	expect(t, newShell(t, u, allow(u), exthttp.WithMaxResponse(5)), `curl $U/file.txt`, "[63]", "!01234")
}

func TestRequestsAreCharged(t *testing.T) {
	extension := bash.WithExtension(gnutest.Must(exthttp.New(allow("a.test"), answering(func(http.ResponseWriter, *http.Request) {}))))
	for name, limits := range map[string]bash.Limits{"memory": {Memory: 900 << 10}, "work": {Work: 2e6}} {
		_, err := gnutest.NewShell(t, extension, bash.WithLimits(limits)).Exec(t.Context(), `curl 'a.test/[1-30]'`)
		if tripped, ok := errors.AsType[*bash.LimitError](err); !ok || tripped.Limit != name {
			t.Errorf("got %v, want the limit on %s", err, name)
		}
	}
}

func TestOptionsOfTLSAreNotIgnoredUnderATransport(t *testing.T) {
	var seen []*http.Request
	expect(t, newShell(t, "https://a.test", allow("a.test"), inMemory(&seen)), `curl --tlsv1.3 $U`, "options of TLS", "!GET")
}

func TestCookiesAreBoundedAndStayWithTheirSite(t *testing.T) {
	sh := newShell(t, "https://a.test", allow("a.test", "b.test"), answering(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = r.URL.Query()["set"]
		_, _ = io.WriteString(w, "sent: "+r.Header.Get("Cookie")+".\n")
	}))
	expect(t, sh, `curl -c jar "$U/?set=a=1%3BSecure&set=b=2&set=long=$(printf %05000d 0)" >/dev/null; curl -b jar $U http://a.test https://b.test`,
		"sent: a=1; b=2.\nsent: b=2.\nsent: .\n")
	expect(t, sh, `printf 'a.test\tFALSE\t/\tFALSE\t0\tn%s\tv\n' {0..3000} >jar; curl -b jar $U`, "more than 3000 cookies", "!sent")
}

func TestTheHeadOfAResponseIsBounded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", strings.Repeat("x", 1<<20)) }))
	defer server.Close()
	expect(t, newShell(t, server.URL, allow(server.URL)), `curl $U`, "headers exceeded", "[56]")
}
