package mcpserver

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Handler serves streamable HTTP to clients that present token. A session that
// is idle for so long ends, with its shell.
func (s *Server) Handler(token string, idle time.Duration) http.Handler {
	streamable := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, &mcp.StreamableHTTPOptions{SessionTimeout: idle})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !sameOrigin(r):
			http.Error(w, "requests from other origins are refused", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
		case r.Header.Get("Mcp-Session-Id") == "" && s.sessions() >= s.config.MaxShells:
			http.Error(w, s.full().Error(), http.StatusServiceUnavailable)
		default:
			streamable.ServeHTTP(w, r)
		}
	})
}

// sessions leaves out those that only ask for the protocol's versions, which end by themselves.
func (s *Server) sessions() (count int) {
	for session := range s.mcp.Sessions() {
		if session.InitializeParams() != nil {
			count++
		}
	}
	return count
}

func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin == "" || err == nil && parsed.Host == r.Host
}
