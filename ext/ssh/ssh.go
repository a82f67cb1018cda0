// Package ssh gives a shell ssh, scp and sftp. They reach only the hosts that a
// [netpolicy.Policy] allows, always verify host keys, and use no key of the host's.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh/internal/remote"
	"github.com/whelk-sh/whelk/ext/ssh/internal/transfer"
	"github.com/whelk-sh/whelk/netpolicy"
)

// Extension is the commands. One may serve many shells.
type Extension struct{ grant remote.Grant }

// Option configures an extension.
type Option func(*Extension) error

// New returns the commands. Only the policy's rules of the form ssh://HOST[:PORT] allow them anything.
func New(policy *netpolicy.Policy, options ...Option) (*Extension, error) {
	e := &Extension{remote.Grant{Policy: policy, Dial: policy.DialContext, ConnectTimeout: 15 * time.Second, Timeout: 5 * time.Minute}}
	for _, option := range options {
		if err := option(e); err != nil {
			return nil, fmt.Errorf("ssh: %w", err)
		}
	}
	return e, nil
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set {
	g := &e.grant
	return command.List{{Name: "ssh", Run: g.SSH}, {Name: "scp", Run: transfer.SCP(g)}, {Name: "sftp", Run: transfer.SFTP(g)}}
}

// WithUser names the remote user for scripts that name none. By default it is the shell's.
func WithUser(name string) Option {
	return func(e *Extension) error {
		e.grant.User = name
		return nil
	}
}

// WithKey adds a private key, in PEM or OpenSSH's format, that scripts can use but not read.
func WithKey(pem []byte) Option {
	return func(e *Extension) error {
		key, err := ssh.ParsePrivateKey(pem)
		e.grant.Keys = append(e.grant.Keys, key)
		return err
	}
}

// WithKnownHosts adds the lines of a known_hosts file. For a host that they
// name, the sandbox's own file counts for nothing.
func WithKnownHosts(text []byte) Option {
	return func(e *Extension) error {
		known, err := remote.ParseKnownHosts(text)
		e.grant.Known = append(e.grant.Known, known...)
		return err
	}
}

// WithTimeouts bounds connecting and logging in (15 s), and a whole command
// (5 minutes). Zero keeps the default. The shell's deadline holds too.
func WithTimeouts(connect, total time.Duration) Option {
	return func(e *Extension) error {
		if connect < 0 || total < 0 {
			return errors.New("a timeout cannot be negative")
		}
		if connect > 0 {
			e.grant.ConnectTimeout = connect
		}
		if total > 0 {
			e.grant.Timeout = total
		}
		return nil
	}
}

// WithDialer replaces the transport, as for a tunnel. The policy still judges
// names and ports, but no longer the addresses behind them.
func WithDialer(dial func(ctx context.Context, network, hostPort string) (net.Conn, error)) Option {
	return func(e *Extension) error {
		e.grant.Dial = dial
		return nil
	}
}
