package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/netpolicy"
)

// Failure is a kind of error, for each command to give its own status and words.
type Failure int

// The failures.
const (
	Broken  Failure = iota // the connection or the protocol
	Stopped                // the command must return the error as it is
	Denied
	Unresolved
	Unreachable
	TimedOut
	TooLarge
	Untrusted
	Handshake
	Empty
	Truncated
	BadEncoding
	BadURL
	Looping
)

// ErrDeadline is the cause of a context that ends at a time that the script set.
var ErrDeadline = errors.New("timed out")

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Classify says what kind of error a request had. It notes denials and limits in the shell's result.
func Classify(ctx context.Context, c *command.Call, err error) Failure {
	if ctx.Err() != nil || c.Stdout.Err() != nil {
		return Stopped
	} else if denied, ok := errors.AsType[*netpolicy.DeniedError](err); ok {
		c.Shell.NoteUnsupported(c.Name, "access to "+denied.Target)
		return Denied
	} else if bound, ok := errors.AsType[*BoundError](err); ok {
		if c.Shell.NoteLimit(c.Name, bound.Limit); bound.Timeout {
			return TimedOut
		}
		return TooLarge
	}
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[*RefusedError](err):
		return Denied
	case errors.Is(err, ErrDeadline), errors.Is(err, errConnectTimeout):
		return TimedOut
	case errors.Is(err, errRedirects):
		return Looping
	case errors.Is(err, errEncoding):
		return BadEncoding
	case is[*net.DNSError](err):
		return Unresolved
	case is[*tls.CertificateVerificationError](err):
		return Untrusted
	case is[*HandshakeError](err):
		return Handshake
	case network != nil && network.Op == "dial":
		return Unreachable
	case errors.Is(err, io.EOF):
		return Empty
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Truncated
	case is[*url.Error](err):
		return BadURL
	}
	return Broken
}

// describe is an error's text without the addresses of the connection, one of which is the host's own.
func describe(err error) string {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err.Error()
	} else if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot resolve " + lookup.Name
	}
	return err.Error()
}
