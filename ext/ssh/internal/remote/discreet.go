package remote

import (
	"errors"
	"net"
)

// discreet is a connection whose errors do not tell the host's own address. The
// libraries above it quote them, at any step of a session.
type discreet struct{ net.Conn }

func (d discreet) Read(p []byte) (int, error) {
	n, err := d.Conn.Read(p)
	return n, withoutAddresses(err)
}

func (d discreet) Write(p []byte) (int, error) {
	n, err := d.Conn.Write(p)
	return n, withoutAddresses(err)
}

func withoutAddresses(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	return err
}
