// Package wasifs is a host for WASI preview 1 over the virtual filesystem,
// independent of any WebAssembly engine.
//
// Descriptor 3 is the root directory. Paths may be absolute and need not be
// UTF-8; the directory descriptor [CWD] stands for the working directory. There
// are no sockets. A second module, "whelk", adds what WASI lacks: modes, owners,
// FIFOs, the working directory's name and filters.
package wasifs

import (
	"errors"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// CWD may be given in place of a directory's descriptor.
const CWD = math.MaxInt32

// Config is all that a program can reach.
type Config struct {
	Args, Env []string
	FS        *vfs.View
	// Stdio remains the caller's to close. A nil entry is a closed descriptor.
	Stdio      [3]*vfs.File
	Now        func() time.Time
	Random     io.Reader
	Supervisor Supervisor
	// MaxFileSize, if set, bounds what fd_pwrite and fd_filestat_set_size make of a file.
	MaxFileSize int64
}

// Supervisor enforces limits on a program. Any error that it returns, other
// than a [vfs.Errno], ends the program.
type Supervisor interface {
	// Work charges the host's work on the program's behalf.
	Work(units int) error
	// Reserve charges memory that the host holds for the program.
	Reserve(bytes int) error
	// Release gives back reserved memory.
	Release(bytes int)
	// Pause precedes a call that may wait for another program.
	Pause()
	// Resume follows each Pause.
	Resume() error
	// Sleep waits at the program's request.
	Sleep(d time.Duration) error
	// Admit returns how many of n bytes may be written to f, with an error if that is not all.
	Admit(f *vfs.File, n int) (int, error)
	// Filter runs a shell script with $FILE set, on a goroutine of its own.
	Filter(script, file string, stdin *vfs.File) (status int, err error)
}

// Exit is the error with which a program ends itself.
type Exit uint32

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// brokenPipe is how SIGPIPE ends a process.
const brokenPipe = Exit(128 + 13)

// Process is the host's side of one running program. It belongs to one goroutine.
type Process struct {
	// FileTooLarge says that the program has met Config.MaxFileSize.
	FileTooLarge bool

	config        Config
	memory        memory
	table         []*descriptor
	pending       []byte // written to standard output and not yet passed on
	started       time.Time
	ignoreSIGPIPE bool
}

// New returns a process, which must be closed.
func New(config Config) *Process {
	p := &Process{config: config, table: make([]*descriptor, rootFD+1, 8)}
	for fd, file := range config.Stdio {
		if file != nil {
			p.table[fd] = newDescriptor(file.Dup(config.FS.Ctx))
		}
	}
	if stdout := p.table[1]; stdout != nil {
		stdout.buffered = stdout.waits() && !stdout.file.IsTerminal()
	}
	p.table[rootFD] = &descriptor{path: "/", kind: vfs.ModeDir, preopened: true}
	return p
}

// Close writes out pending output, closes all descriptors and waits for filters.
func (p *Process) Close() error {
	err := p.flush()
	p.recycle()
	for fd, d := range p.table {
		if d != nil {
			if closeErr := p.close(uint32(fd)); err == nil {
				err = closeErr
			}
		}
	}
	return err
}

// callCost is the work charged for any call, beside that for the bytes it moves.
const callCost = 50

// Call runs f on the program's linear memory, and returns WASI's errno. An error
// must end the program: it is an [Exit], or came from the context or the Supervisor.
func (p *Process) Call(f *Function, linear []byte, args []uint64) (errno uint32, err error) {
	return p.call(f, memory{linear: linear}, args)
}

// CallRemote is [Process.Call] for a program whose memory is out of Go's reach.
func (p *Process) CallRemote(f *Function, remote Remote, args []uint64) (errno uint32, err error) {
	return p.call(f, memory{remote: remote}, args)
}

func (p *Process) call(f *Function, m memory, args []uint64) (errno uint32, err error) {
	defer func() {
		p.memory = memory{}
		if r := recover(); r == (fault{}) {
			errno = errnoFault
		} else if r != nil {
			panic(r)
		}
	}()
	p.memory = m
	if err = p.config.Supervisor.Work(callCost); err == nil && !f.keepsPending {
		err = p.flush()
	}
	if err == nil {
		err = f.call(p, args)
	}
	if err == nil {
		return 0, nil
	}
	if known, ok := errors.AsType[vfs.Errno](err); ok {
		return translate(known), nil
	}
	return 0, err
}

// waiting runs an operation that may wait for another program.
func (p *Process) waiting(operation func() error) error {
	p.config.Supervisor.Pause()
	err := operation()
	if resumeErr := p.config.Supervisor.Resume(); resumeErr != nil {
		return resumeErr
	}
	return err
}
