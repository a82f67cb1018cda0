// Package mcpserver serves shells over the Model Context Protocol, one to each client.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/tool"
)

// Config says what clients get.
type Config struct {
	NewShell func() (*bash.Shell, error)
	// Dir is the directory whose changes are shown and applied.
	Dir string
	// AllowApply lets clients write their changes to the host.
	AllowApply bool
	MaxShells  int
	Version    string
}

// Server is an MCP server with its clients' shells.
type Server struct {
	config Config
	mcp    *mcp.Server

	mu      sync.Mutex
	clients map[*mcp.ServerSession]*client
}

type client struct {
	shell *bash.Shell
	tool  *tool.Tool
}

// New returns a server. It fails if no shell can be made.
func New(config Config) (*Server, error) {
	sample, err := config.NewShell()
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, clients: map[*mcp.ServerSession]*client{}}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "whelk", Version: config.Version}, &mcp.ServerOptions{Instructions: s.instructions()})
	s.addTools(tool.New(sample).Description())
	return s, sample.Close()
}

func (s *Server) instructions() string {
	text := "A sandboxed bash. The working directory is " + s.config.Dir + ". Edits stay in memory, and show_changes lists them. "
	if s.config.AllowApply {
		return text + "Call apply_changes to write them to the real files."
	}
	return text + "They cannot be written to the real files from here: give the user the diff."
}

// ServeStdio serves one client on the process's standard streams.
func (s *Server) ServeStdio(ctx context.Context) error {
	if err := s.mcp.Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// clientOf returns a session's shell, which is made on first use and closed with the session.
func (s *Server) clientOf(session *mcp.ServerSession) (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.clients[session]; c != nil {
		return c, nil
	} else if len(s.clients) >= s.config.MaxShells {
		return nil, s.full()
	}
	shell, err := s.config.NewShell()
	if err != nil {
		return nil, err
	}
	c := &client{shell, tool.New(shell)}
	s.clients[session] = c
	go func() {
		_ = session.Wait() // however it ended, the shell goes with it
		s.mu.Lock()
		delete(s.clients, session)
		s.mu.Unlock()
		_ = shell.Close() // nobody is left to tell
	}()
	return c, nil
}

func (s *Server) full() error {
	return fmt.Errorf("the server has its limit of %d shells (raise it with --max-shells)", s.config.MaxShells)
}
