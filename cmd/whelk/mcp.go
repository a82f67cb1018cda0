package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/internal/mcpserver"
)

const (
	tokenVariable = "WHELK_MCP_TOKEN"
	shortestToken = 16
	defaultShells = 64
	defaultIdle   = 30 * time.Minute
)

type mcpSettings struct {
	address    string
	allowApply bool
	maxShells  int64
	idle       int64
}

func mcpFlags() []flagGroup {
	return append([]flagGroup{{"Server", []flag{
		{"--allow-apply", "", "let clients write their changes to the workspace", func(s *settings, _ string) error {
			s.mcp.allowApply = true
			return nil
		}},
		{"--http", "[HOST:]PORT", "serve HTTP, not stdio; the token is $" + tokenVariable + " or a new one", setAddress},
		{"--max-shells", "N", "clients at once (64)", func(s *settings, text string) (err error) {
			s.mcp.maxShells, err = parseCount(text)
			return err
		}},
		{"--idle-timeout", "TIME", "end an HTTP client's shell when idle so long (30m)", func(s *settings, text string) (err error) {
			s.mcp.idle, err = parseTime(text)
			return err
		}},
	}}}, shellFlags()...)
}

// setAddress takes loopback unless a host is named.
func setAddress(s *settings, address string) error {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if host == "" {
		host = "127.0.0.1"
	}
	s.mcp.address = net.JoinHostPort(host, port)
	return err
}

func serveMCP(s *settings) (int, error) {
	switch {
	case len(s.operands)+len(s.bashFlags) > 0 || s.command || s.stdin || s.interactive:
		return statusUsage, usagef("mcp takes only flags with long names")
	case s.mcp.allowApply && s.workspace == "":
		return statusUsage, usagef("--allow-apply needs --workspace")
	case s.mcp.idle != 0 && s.mcp.address == "":
		return statusUsage, usagef("--idle-timeout needs --http")
	}
	options, err := s.shellOptions()
	if err == nil && s.mcp.allowApply {
		err = s.checkApply()
	}
	if err != nil {
		return statusUsage, err
	}
	server, err := mcpserver.New(mcpserver.Config{
		NewShell: func() (*bash.Shell, error) { return bash.New(options...) },
		Dir:      s.workDir(), AllowApply: s.mcp.allowApply, MaxShells: int(cmp.Or(s.mcp.maxShells, defaultShells)), Version: version(),
	})
	if err != nil {
		return statusUsage, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if s.mcp.address == "" {
		err = server.ServeStdio(ctx)
	} else {
		err = s.mcp.serveHTTP(ctx, server)
	}
	if err != nil {
		return statusFailed, err
	}
	return 0, nil
}

func (m *mcpSettings) serveHTTP(ctx context.Context, server *mcpserver.Server) error {
	token, given := os.LookupEnv(tokenVariable)
	if token = strings.TrimSpace(token); !given {
		token = rand.Text()
	} else if len(token) < shortestToken {
		return fmt.Errorf("%s needs at least %d characters", tokenVariable, shortestToken)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", m.address)
	if err != nil {
		return err
	}
	if fmt.Fprintf(os.Stderr, "whelk: serving MCP at http://%s/mcp\n", listener.Addr()); !given {
		fmt.Fprintf(os.Stderr, "whelk: clients must send the header Authorization: Bearer %s\n", token)
	}
	routes := http.NewServeMux()
	routes.Handle("/mcp", server.Handler(token, cmp.Or(time.Duration(m.idle), defaultIdle)))
	web := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })() // Serve reports it
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
