package http_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/netpolicy"
)

// echo describes a request, without what differs from run to run.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	text := r.Method + " " + r.RequestURI + "\n"
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if name != "Connection" && name != "Expect" {
			text += name + ": " + strings.Join(r.Header[name], " | ") + "\n"
		}
	}
	text += strings.ReplaceAll(string(body), "\r", `\r`) + "\n"
	if _, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); parameters["boundary"] != "" {
		text = strings.ReplaceAll(text, parameters["boundary"], "BOUNDARY")
	}
	_, _ = io.WriteString(w, text)
}

func routes() http.Handler {
	mux := http.NewServeMux()
	var tries sync.Map
	mux.HandleFunc("/", echo)
	mux.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.PathValue("code"))
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
		}
		w.WriteHeader(code)
		fmt.Fprintln(w, "status", code)
	})
	mux.HandleFunc("/loop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/loop", http.StatusFound) })
	mux.HandleFunc("/file.txt", func(w http.ResponseWriter, r *http.Request) {
		if name := r.URL.Query().Get("as"); name != "" {
			w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
		}
		http.ServeContent(w, r, "file.txt", time.Unix(1e9, 0), strings.NewReader("0123456789\n"))
	})
	mux.HandleFunc("/cookie", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = r.URL.Query()["set"]
		http.Redirect(w, r, "/echo", http.StatusFound)
	})
	mux.HandleFunc("/gzip", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		zeros, _ := strconv.Atoi(r.URL.Query().Get("zeros"))
		fmt.Fprintln(packer, "packed", r.Header.Get("Authorization")+strings.Repeat("0", zeros))
		_ = packer.Close()
	})
	mux.HandleFunc("/flaky/{name}", func(w http.ResponseWriter, r *http.Request) {
		if _, again := tries.LoadOrStore(r.PathValue("name"), true); !again {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintln(w, "answer")
	})
	mux.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("line\n", 1000))
		}
	})
	mux.HandleFunc("/raw", func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		_, _ = io.WriteString(conn, strings.NewReplacer("|", "\r\n", "AUTH", r.Header.Get("Authorization")).Replace(r.URL.Query().Get("text")))
		_ = conn.Close()
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		mux.ServeHTTP(w, r)
	})
}

func serve(t testing.TB) string {
	server := httptest.NewServer(routes())
	t.Cleanup(server.Close)
	return server.URL
}

func allow(rules ...string) *netpolicy.Policy {
	return gnutest.Must(netpolicy.New(netpolicy.Allow(rules...)))
}

// newShell has the extension, and the URL in $U.
func newShell(t testing.TB, url string, policy *netpolicy.Policy, options ...exthttp.Option) *bash.Shell {
	return gnutest.NewShell(t, bash.WithExtension(gnutest.Must(exthttp.New(policy, options...))), bash.WithEnv("U="+url))
}

var expect = gnutest.Expect
