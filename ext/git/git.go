// Package git gives a shell the git command, on repositories in its filesystem.
// Nothing of the host's is used: no configuration, hook, credential or program.
package git

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/git/internal/cli"
)

// Extension is the git command. One may serve many shells.
type Extension struct{ config cli.Config }

// Option configures an extension.
type Option func(*Extension) error

// New returns the command. Without [WithTransport] it reaches only repositories in the shell's filesystem.
func New(options ...Option) (*Extension, error) {
	e := &Extension{}
	for _, option := range options {
		if err := option(e); err != nil {
			return nil, fmt.Errorf("git: %w", err)
		}
	}
	return e, nil
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set { return command.List{{Name: "git", Run: e.config.Run}} }

// WithAuthor sets user.name and user.email, which are otherwise the shell's user at its host name.
// As with a system's configuration, a repository or a script may set others.
func WithAuthor(name, email string) Option {
	return func(e *Extension) error {
		if strings.TrimSpace(name) == "" || strings.TrimSpace(email) == "" || strings.ContainsAny(name+email, "<>\n\x00") {
			return fmt.Errorf("%q <%s> is not a name with an email address", name, email)
		}
		e.config.Name, e.config.Email = name, email
		return nil
	}
}

// WithTransport lets clone, fetch, pull and push reach HTTP remotes, and decides which.
// Pass the Transport of package ext/http to put them under its policy, credentials and limits.
func WithTransport(transport http.RoundTripper) Option {
	return func(e *Extension) error {
		e.config.Transport = transport
		return nil
	}
}
