// Package jail runs a program in namespaces that bubblewrap makes. It enforces a [Spec] and decides no policy.
//
// The first process in a jail is a second copy of the calling program, which this package takes over before main.
// It opens the ports that lead out, installs the kernel's filters, starts the command and hands it signals.
package jail

import (
	"io"
	"net"
	"os"
)

// Kind says what a path is in the jail.
type Kind uint8

// The kinds. A path that no mount covers does not exist.
const (
	ReadOnly   Kind = iota + 1 // the host's file or tree
	Writable                   // the same, and changes reach the host
	Empty                      // a read-only directory with only the mounts below it
	Scratch                    // a writable directory in memory
	HiddenFile                 // cannot be opened, removed or replaced
	HiddenDir                  // cannot be listed, removed or replaced
	Text                       // a file, readable and executable, that holds Mount.Data
	Link                       // a symbolic link to Mount.Data
)

// Mount is what stands at one path.
type Mount struct {
	Kind Kind
	Data string
}

// Spec describes a jail and its command.
type Spec struct {
	// Mounts is keyed by absolute paths that lead through no link.
	Mounts map[string]Mount
	// Sockets are the host's Unix sockets that may be used, if they are mounted.
	Sockets []string
	// Ports maps ports of the jail's loopback to what serves them. Each function must return once its listener is closed.
	Ports map[uint16]func(net.Listener)

	Args, Env      []string
	Dir            string
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// Signals, if not nil, are passed to the command, which then shares the caller's terminal and process group.
	Signals <-chan os.Signal
}

// Exit says how a command ended.
type Exit struct {
	// Status is as a shell would give it.
	Status int
	// Signal is the one that killed the command, or zero.
	Signal int
}
