// Package remote connects to a host for a command, and has the ssh command itself.
package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/netpolicy"
)

// StatusFailed is the status of ssh's own errors.
const StatusFailed = 255

const (
	// connectionMemory covers a channel's window of 2 MiB, and the buffers of a transfer.
	connectionMemory = 8 << 20
	handshakeCost    = 5_000_000
)

// Grant is what the embedder allows. It does not change once it is in use.
type Grant struct {
	Policy                  *netpolicy.Policy
	Dial                    func(ctx context.Context, network, hostPort string) (net.Conn, error)
	User                    string
	Keys                    []ssh.Signer
	Known                   KnownHosts
	ConnectTimeout, Timeout time.Duration
}

var errTimedOut = errors.New("Connection timed out") //nolint:staticcheck // OpenSSH's words

// Use connects, and calls use with a session. Its context ends with the
// connection, which is closed when time runs out, so that every wait ends.
func (g *Grant) Use(outer context.Context, t *Target, use func(context.Context, *ssh.Session) error) error {
	c := t.call
	if err := cmp.Or(c.Meter.Reserve(connectionMemory), c.Meter.Work(handshakeCost), c.Stdout.Flush()); err != nil {
		return err
	}
	defer c.Meter.Release(connectionMemory)
	late := &budget.Error{Limit: "SSH time", Value: g.Timeout.String(), Option: "ssh.WithTimeouts", Flag: "--ssh-timeout"}
	ctx, cancel := context.WithTimeoutCause(outer, g.Timeout, late)
	defer cancel()
	client, err := g.connect(ctx, t)
	if err == nil {
		defer client.Wait() //nolint:errcheck // it only tells that the connection was closed
		defer client.Close()
		defer context.AfterFunc(ctx, func() { _ = client.Close() })()
		var session *ssh.Session
		if session, err = client.NewSession(); err == nil {
			if err = use(ctx, session); ctx.Err() == nil {
				return err
			}
		}
	}
	switch _, told := errors.AsType[command.Exit](err); {
	case outer.Err() != nil:
		return context.Cause(outer)
	case ctx.Err() != nil:
		c.Shell.NoteLimit(c.Name, late)
		return c.Fatal(StatusFailed, "%v", late)
	case told:
		return err
	}
	return t.explain(err)
}

func (g *Grant) connect(ctx context.Context, t *Target) (*ssh.Client, error) {
	address := net.JoinHostPort(t.Host(), t.port())
	if err := g.Policy.Check(&url.URL{Scheme: "ssh", Host: address}); err != nil {
		return nil, err
	}
	known, err := g.knownHosts(t)
	if err != nil {
		return nil, err
	}
	keys, err := g.keys(t)
	if err != nil {
		return nil, err
	}
	limit := g.ConnectTimeout
	if seconds, _ := strconv.Atoi(t.settings["connecttimeout"]); seconds > 0 {
		limit = min(limit, time.Duration(seconds)*time.Second)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	conn, err := g.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	t.settings["user"] = cmp.Or(t.settings["user"], g.User, t.call.FS.User().Name)
	secured, channels, requests, err := ssh.NewClientConn(discreet{conn}, address, &ssh.ClientConfig{
		User: t.settings["user"], Auth: []ssh.AuthMethod{ssh.PublicKeys(keys...)}, HostKeyCallback: known.verify, HostKeyAlgorithms: known.algorithms(),
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return ssh.NewClient(secured, channels, requests), nil
}

func (g *Grant) knownHosts(t *Target) (KnownHosts, error) {
	known := g.Known.about(t.knownAs())
	if known.vouches() {
		return known, nil
	}
	text, err := t.read(cmp.Or(t.settings["userknownhostsfile"], "~/.ssh/known_hosts"))
	if command.Stops(err) {
		return nil, err
	}
	own, _ := ParseKnownHosts(text) // OpenSSH too skips bad lines
	return append(known, own.about(t.knownAs())...), nil
}

func (g *Grant) keys(t *Target) (keys []ssh.Signer, err error) {
	names := t.keyFiles
	if names == nil {
		names = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"}
	}
	for _, name := range names {
		text, err := t.read(name)
		if command.Stops(err) {
			return nil, err
		} else if err != nil {
			if t.keyFiles != nil {
				t.call.Stderr.Printf("Warning: Identity file %s not accessible: %v.\n", name, err)
			}
			continue
		}
		if key, err := parseKey(text); err != nil {
			t.call.Stderr.Printf("Load key %q: %v\n", name, err)
		} else {
			keys = append(keys, key)
		}
	}
	if strings.EqualFold(t.settings["identitiesonly"], "yes") {
		return keys, nil
	}
	return slices.Concat(keys, g.Keys), nil
}

// parseKey refuses a key so long that checking it could not be cancelled in time. RSA's of 8,192 bits are shorter.
func parseKey(text []byte) (ssh.Signer, error) {
	if len(text) > 7000 {
		return nil, errors.New("the file is too long for a key")
	}
	return ssh.ParsePrivateKey(text)
}

// explain prints why a connection failed, without the host's own address.
func (t *Target) explain(err error) error {
	c := t.call
	if denied, ok := errors.AsType[*netpolicy.DeniedError](err); ok {
		c.Shell.NoteUnsupported(c.Name, "access to "+denied.Target)
		return c.Fatal(StatusFailed, "%v", denied)
	} else if untrusted, ok := errors.AsType[*untrustedError](err); ok {
		if strict := strings.ToLower(t.settings["stricthostkeychecking"]); strict == "no" || strict == "off" || strict == "accept-new" {
			c.Shell.NoteUnsupported(c.Name, "StrictHostKeyChecking="+strict)
			c.Warn("host keys are always verified here, whatever StrictHostKeyChecking says")
		}
		state := "is not in ~/.ssh/known_hosts"
		if untrusted.changed {
			state = "is NOT the one that is known"
		}
		c.Warn("the %s key of %s, %s, %s", untrusted.key.Type(), t.knownAs(), ssh.FingerprintSHA256(untrusted.key), state)
		c.Stderr.Print(untrusted.Error(), "\n")
		return command.Exit(StatusFailed)
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		return c.Fatal(StatusFailed, "Could not resolve hostname %s: Name or service not known", t.Host())
	} else if strings.Contains(err.Error(), "unable to authenticate") { // the library has no type for it
		c.Stderr.Printf("%s@%s: Permission denied (publickey).\n", t.settings["user"], t.Host())
		return command.Exit(StatusFailed)
	}
	return c.Fatal(StatusFailed, "connect to host %s port %s: %v", t.Host(), t.port(), withoutAddresses(err))
}
