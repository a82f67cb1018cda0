package http_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/bash/store"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/netpolicy"
)

const secret = "s3cr3t/value+1234"

func TestTranscript(t *testing.T) {
	u, other := serve(t), serve(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	gnutest.Rig{
		Env:     []string{"U=" + u, "OTHER=" + other, "CLOSED=" + closed.URL},
		Options: []bash.Option{bash.WithExtension(gnutest.Must(exthttp.New(allow(u, other, closed.URL))))},
	}.Replay(t)
}

func TestHTTPie(t *testing.T) {
	u := serve(t)
	sh := newShell(t, u, allow(u))
	expect(t, sh, `http $U/e name='a "b"' n:=1 q=='x y' X-Id:7`, "POST /e?q=x+y\n", `{"name": "a \"b\"", "n": 1}`, "X-Id: 7", "Content-Type: application/json")
	expect(t, sh, `http -f put $U/e a='1&2' b=@<(printf x) Accept:`, "PUT /e\n", "a=1%262&b=x\n", "!Accept:")
	expect(t, sh, `echo hi >f.txt; http -f $U/e up@f.txt`, `name="up"; filename="f.txt"`, "text/plain")
	expect(t, sh, `echo raw | http -a me:pw $U/e`, "POST", "raw\n", "Basic bWU6cHc=")
	expect(t, sh, `http -h $U/status/404`, "HTTP/1.1 404 Not Found", "!status 404", "[0]")
	expect(t, sh, `http --check-status $U/status/503`, "[5]")
	expect(t, sh, `http -F $U/loop`, "[6]")
	expect(t, sh, `http -o saved $U/gzip; cat saved`, "packed")
	expect(t, sh, `https --offline example.test/a b=c`, "POST /a HTTP/1.1\r\nHost: example.test", `{"b": "c"}`)
	expect(t, sh, `http $U n:=bad`, "not valid in JSON", "[1]")
	expect(t, sh, `http --timeout 0.05 $U/stall`, "[2]")
}

func TestEveryRequestIsJudged(t *testing.T) {
	u, other := serve(t), serve(t)
	result := expect(t, newShell(t, u, nil), `curl -s $U/a`, "[7]")
	if len(result.Unsupported) != 1 || result.Unsupported[0].Feature != "access to "+u+"/a" {
		t.Errorf("the result lists %v", result.Unsupported)
	}
	sh := newShell(t, u, allow(u+"/status", u+"/open"))
	expect(t, sh, `curl $U/open/x`, "GET /open/x")
	for _, script := range []string{
		`curl $U/opener`, `curl $U/open/../x`, `curl $U/open/%2e%2e/x`, `wget -O- $U/x`, `http $U/x`, `curl -H 'Host: example.test' $U/open`,
		`curl -L "$U/status/302?to=/x"`, `curl -L "$U/status/302?to=` + other + `/open"`, `wget -O- "$U/status/302?to=file:///etc/passwd"`,
	} {
		expect(t, sh, script, "not allowed by the network policy", "!GET", "![0]")
	}
	expect(t, sh, `curl -H $'A: b\r\nC: d' $U/open`, "invalid header", "[43]")
	expect(t, sh, `curl -x $U $U/open`, "not supported", "!GET")
}

func TestANameCannotLeadToAPrivateAddress(t *testing.T) {
	policy := gnutest.Must(netpolicy.New(netpolicy.AllowPublic(),
		netpolicy.WithResolver(func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
		}),
		netpolicy.WithDialer(func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			t.Errorf("dialled %v", address)
			return nil, errors.ErrUnsupported
		})))
	expect(t, newShell(t, "", policy), `curl https://example.test/`, "private address", "[7]")
}

func TestResponsesAreBounded(t *testing.T) {
	u := serve(t)
	sh := newShell(t, u, allow(u), exthttp.WithMaxResponse(10<<10))
	for _, script := range []string{`curl -o f $U/endless`, `curl --compressed -o f $U/gzip?zeros=100000`} {
		if result := expect(t, sh, script, "HTTP response limit of 10 KiB", "[63]"); len(result.Limits) != 1 {
			t.Errorf("the result lists %v", result.Limits)
		}
	}
	expect(t, sh, `wget -O f $U/endless`, "HTTP response limit", "[4]")
	expect(t, newShell(t, u, allow(u), exthttp.WithTimeout(200*time.Millisecond)), `curl $U/stall`, "HTTP time limit", "[28]")
}

func TestACallEndsItsRequests(t *testing.T) {
	u := serve(t)
	sh, before := newShell(t, u, allow(u)), runtime.NumGoroutine()
	expect(t, sh, `curl -s $U/endless | head -n 1; curl -s $U/a $U/b; timeout 0.05 wget -q $U/stall`, "line\n", "[124]")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := sh.Exec(ctx, `curl $U/stall; curl $U/[1-999999999]`); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	gnutest.AwaitGoroutines(t, before)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// inMemory serves the routes under any host, and keeps the requests.
func inMemory(seen *[]*http.Request) exthttp.Option {
	return exthttp.WithTransport(transportFunc(func(r *http.Request) (*http.Response, error) {
		*seen = append(*seen, r)
		recorder, served := httptest.NewRecorder(), r.Clone(r.Context())
		if served.RequestURI = r.URL.RequestURI(); r.Body == nil {
			served.Body = http.NoBody
		}
		routes().ServeHTTP(recorder, served)
		return recorder.Result(), nil
	}))
}

func TestHooks(t *testing.T) {
	var seen []*http.Request
	var hooked []string
	sh := newShell(t, "https://a.test", allow("a.test", "b.test"), inMemory(&seen), exthttp.WithHeader("a.test", "X-Key", secret),
		exthttp.BeforeRequest(func(r *http.Request) error {
			hooked = append(hooked, r.URL.Host+r.Header.Get("X-Key"))
			if to := r.URL.Query().Get("move"); to != "" {
				r.URL.Host = to
			} else if r.Method == http.MethodDelete {
				return errors.New("no deleting")
			}
			return nil
		}),
		exthttp.AfterResponse(func(r *http.Response) error { r.Header.Set("X-Seen", "yes"); return nil }))
	expect(t, sh, `curl c.test/`, "not allowed")
	expect(t, sh, `curl $U/?move=c.test`, "c.test/ is not allowed")
	expect(t, sh, `curl -X DELETE $U`, "no deleting", "[7]")
	expect(t, sh, `curl -i $U/?move=b.test`, "HTTP/1.1 200 OK\r\n", "X-Seen: yes", "!X-Key")
	if got := fmt.Sprint(hooked, len(seen), seen[0].URL.Host); got != "[a.test a.test a.test] 1b.test" {
		t.Errorf("the hooks and the transport saw %s", got)
	}
}

func TestCredentialsGoOnlyWhereTheyBelong(t *testing.T) {
	var seen []*http.Request
	sh := newShell(t, "https://a.test", allow("a.test", "b.test"), inMemory(&seen),
		exthttp.WithHeader("a.test/status", "Authorization", "Bearer "+secret), exthttp.WithPlaceholder("a.test", "KEY", secret))
	for script, want := range map[string]string{
		`curl -H 'Authorization: mine' $U/status/200`: "Bearer " + secret,
		`curl -H "Authorization: key $KEY" $U/`:       "key " + secret,
		`curl -u "me:$KEY" $U/`:                       "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret)),
		`curl "$U/?k=$KEY"`:                           secret,
		`curl $U/elsewhere`:                           "",
		`curl http://a.test/status/200`:               "",
		`curl -L --location-trusted "$U/status/302?to=https://b.test/status/200"`: "",
	} {
		expect(t, sh, script, "[0]", "!s3cr3t")
		if last := seen[len(seen)-1]; last.Header.Get("Authorization")+last.URL.Query().Get("k") != want {
			t.Errorf("%s sent %v %v", script, last.URL, last.Header)
		}
	}
	expect(t, sh, `curl -H "X-Key: $KEY" https://b.test/; curl -d "$KEY" $U/`, "X-Key: placeholder-", "\nplaceholder-", "!***")
	expect(t, sh, `curl -r 0-3 $U/`, "ranges cannot", "[7]")
	expect(t, sh, `curl -H 'Host: b.test' $U/status/200`, "Host header cannot", "[7]")
}

func TestCredentialsNeverComeBack(t *testing.T) {
	u := serve(t)
	var told strings.Builder
	extension := gnutest.Must(exthttp.New(allow(u), exthttp.WithHeader(u, "Authorization", "Bearer "+secret), exthttp.WithPlaceholder(u, "KEY", secret)))
	sh := gnutest.Must(bash.New(bash.WithExtension(extension), bash.WithEnv("U="+u), bash.WithTrace(bash.TraceFull, func(_ context.Context, e bash.Event) { fmt.Fprint(&told, e) })))
	defer sh.Close()
	for _, script := range []string{
		`curl -v $U/`, `curl "$U/?k=$KEY"`, `curl $U/gzip`, `curl --compressed $U/gzip`, `wget -SO- $U/`, `http -v $U/`,
		`curl -i "$U/raw?text=HTTP/1.1+200+AUTH|X:+AUTH||"`, `curl -w '%header{x}' "$U/raw?text=HTTP/1.1+200+OK|X:+AUTH||"`, `curl "$U/raw?text=AUTH||"`,
	} {
		expect(t, sh, script, "********", "!s3cr3t")
	}
	expect(t, sh, `curl -k $U/`, "always checked", "[7]")
	if strings.Contains(told.String(), "s3cr3t") {
		t.Error("the trace has the secret")
	}

	snapshots := store.NewMemory()
	renewed := gnutest.Must(exthttp.New(allow(u), exthttp.WithPlaceholder(u, "KEY", secret)))
	resumed := gnutest.Must(bash.Checkout(t.Context(), snapshots, gnutest.Must(sh.Commit(t.Context(), snapshots)), bash.WithExtension(renewed)))
	defer resumed.Close()
	expect(t, resumed, `curl -H "X-Key: $KEY" $U/`, "X-Key: ********")
}

func TestBadOptionsAreRefused(t *testing.T) {
	for i, option := range []exthttp.Option{
		exthttp.WithHeader("a.test", "X", "short"), exthttp.WithHeader("a.test", "X Y", secret), exthttp.WithHeader("a.test", "X", secret+"\n"),
		exthttp.WithPlaceholder("", "X", secret), exthttp.WithTimeout(0), exthttp.WithMaxResponse(-1), exthttp.WithSigning(nil, ""),
		exthttp.WithSigning(ed25519.NewKeyFromSeed(make([]byte, 32)), `a"b`),
	} {
		if _, err := exthttp.New(nil, option); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("option %d: %v", i, err)
		}
	}
}

func TestRequestsAreSigned(t *testing.T) {
	var seen []*http.Request
	key := ed25519.NewKeyFromSeed(make([]byte, 32))
	expect(t, newShell(t, "", allow("a.test"), inMemory(&seen), exthttp.WithSigning(key, "bot.test")), `curl -H 'Signature-Agent: x' https://A.test:443/`, "[0]")
	input := strings.TrimPrefix(seen[0].Header.Get("Signature-Input"), "sig1=")
	signature := gnutest.Must(base64.StdEncoding.DecodeString(strings.Trim(strings.TrimPrefix(seen[0].Header.Get("Signature"), "sig1="), ":")))
	base := "\"@authority\": a.test\n\"signature-agent\": \"https://bot.test\"\n\"@signature-params\": " + input
	if !ed25519.Verify(key.Public().(ed25519.PublicKey), []byte(base), signature) || !strings.Contains(input, `tag="web-bot-auth"`) || !strings.Contains(input, ";expires=") {
		t.Errorf("the signature does not hold for %s", input)
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(routes())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	sh := newShell(t, server.URL, allow(server.URL))
	if err := sh.WriteFile(t.Context(), "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})); err != nil {
		t.Fatal(err)
	}
	expect(t, sh, `curl $U`, "[60]")
	expect(t, sh, `wget $U`, "[5]")
	expect(t, sh, `curl -i --cacert ca.pem --tlsv1.3 $U/a; curl -k $U/b`, "HTTP/1.1 200 OK", "GET /a", "GET /b")
}

func FuzzArguments(f *testing.F) {
	extension := gnutest.Must(exthttp.New(allow("a.test"), exthttp.WithTransport(transportFunc(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: 200, Header: http.Header{"Set-Cookie": {"a=b"}}, Body: io.NopCloser(strings.NewReader("body"))}, nil
	}))))
	gnutest.Fuzz(f, extension.Bind().(command.List),
		`curl -o #1 a.test/{a,b}[01-3:2] -w %{json}\n%header{a}`, `curl -F a=@"f";type=x;filename=y -b - -c - a.test`, `curl -G --data-urlencode a@f a.test`,
		`wget -c -P d --header a:b --load-cookies - a.test/x`, `http -f put a.test a=@f b==c d\:e:=1 g@f`)
}

// BenchmarkBeside times a small and a large download beside the real programs.
func BenchmarkBeside(b *testing.B) {
	large := strings.Repeat("0123456789abcdef", 4<<20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{"/small": "hello\n", "/large": large}[r.URL.Path])
	}))
	defer server.Close()
	sh := newShell(b, server.URL, allow(server.URL))
	for _, program := range []string{"curl -s", "wget -qO-"} {
		for _, size := range []string{"small", "large"} {
			b.Run(program[:4]+"/"+size, func(b *testing.B) {
				var ours, theirs time.Duration
				args := append(strings.Fields(program), server.URL+"/"+size)
				for b.Loop() {
					ours += gnutest.Must(sh.Exec(b.Context(), `"$@" >/dev/null`, bash.Args(args...))).Time
					start := time.Now()
					if err := exec.Command(args[0], args[1:]...).Run(); err != nil {
						b.Skip(err)
					}
					theirs += time.Since(start)
				}
				b.ReportMetric(float64(theirs)/float64(ours), "x-real")
			})
		}
	}
}
