package interp

import (
	"slices"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// descriptor is an entry in a process's table.
type descriptor struct {
	file *vfs.File
	// owned is false if the file is borrowed from a parent that is waiting.
	owned bool
	// Between calls, stream is one more than the standard stream that the entry stands for.
	stream uint8
}

func (d descriptor) close() {
	if d.owned {
		_ = d.file.Close() // the shell has nowhere to report it, and neither has bash
	}
}

type savedDescriptor struct {
	fd int
	descriptor
}

// File returns an open descriptor, or nil. It must be used through Borrow or Dup.
func (r *Runner) File(fd int) *vfs.File {
	if uint(fd) < uint(len(r.descriptors)) {
		return r.descriptors[fd].file
	}
	return nil
}

// swap puts a file, which may be nil, at fd, and returns what was there.
func (r *Runner) swap(fd int, d descriptor) (old descriptor) {
	if missing := fd + 1 - len(r.descriptors); missing > 0 {
		r.descriptors = append(r.descriptors, make([]descriptor, missing)...)
	}
	old, r.descriptors[fd] = r.descriptors[fd], d
	for n := len(r.descriptors); n > 3 && r.descriptors[n-1] == (descriptor{}); n-- {
		r.descriptors = r.descriptors[:n-1]
	}
	return old
}

// install gives file, which may be nil, to the process as fd.
func (r *Runner) install(fd int, file *vfs.File) {
	r.swap(fd, descriptor{file: file, owned: file != nil}).close()
}

// redirectTo is install, until restoreDescriptors.
func (r *Runner) redirectTo(fd int, file *vfs.File) {
	r.saved = append(r.saved, savedDescriptor{fd, r.swap(fd, descriptor{file: file, owned: file != nil})})
}

func (r *Runner) restoreDescriptors(height int) {
	for i := len(r.saved) - 1; i >= height; i-- {
		r.swap(r.saved[i].fd, r.saved[i].descriptor).close()
	}
	clear(r.saved[height:])
	r.saved = r.saved[:height]
}

func (r *Runner) keepDescriptors(height int) {
	for _, saved := range r.saved[height:] {
		saved.close()
	}
	r.saved = r.saved[:height]
}

// freeDescriptor finds an unused number, starting at from and moving by step.
func (r *Runner) freeDescriptor(from, step int) (int, error) {
	for fd := min(from, r.descriptorLimit-1); fd < r.descriptorLimit; fd += step {
		if fd < 3 {
			return r.freeDescriptor(from, 1)
		} else if r.File(fd) == nil {
			return fd, nil
		}
	}
	return 0, vfs.EMFILE
}

// DescriptorLimit is one more than the highest descriptor. It can be lowered.
func (r *Runner) DescriptorLimit() *int { return &r.descriptorLimit }

func (r *Runner) inheritDescriptors(parent *Runner, job bool) {
	r.descriptors = append(r.descriptors, parent.descriptors...)
	for fd := range r.descriptors {
		d := &r.descriptors[fd]
		if d.owned = job && d.file != nil; d.owned {
			d.file = d.file.Dup(r.ctx)
		}
	}
}

func (r *Runner) closeDescriptors() {
	for _, d := range r.descriptors {
		d.close()
	}
	r.descriptors = nil
}

func (r *Runner) closeSubstitutions(height int) {
	for _, fd := range r.substitutions[height:] {
		r.install(fd, nil)
	}
	r.substitutions = r.substitutions[:height]
}

// connect points the descriptors that stand for standard streams at a call's.
func (r *Runner) connect(streams [3]*vfs.File) {
	for fd, d := range r.descriptors {
		if d.stream > 0 {
			r.descriptors[fd] = descriptor{file: streams[d.stream-1]}
		}
	}
}

func (r *Runner) disconnect(streams [3]*vfs.File) {
	for fd, d := range r.descriptors {
		if d.file == nil {
			continue
		}
		if i := slices.IndexFunc(streams[:], d.file.SameDescription); i >= 0 {
			r.swap(fd, descriptor{stream: uint8(i + 1)}).close()
		}
	}
}

// closePipes lets go of the pipes that jobs may be waiting on, as exiting would.
func (r *Runner) closePipes(streams [3]*vfs.File) {
	for fd := len(r.descriptors) - 1; fd >= 0; fd-- {
		file := r.File(fd)
		if file == nil || slices.ContainsFunc(streams[:], file.SameDescription) {
			continue
		}
		if info, err := file.Stat(); err != nil || info.Mode.Type() != vfs.ModeFIFO {
			continue
		} else if fd < len(streams) {
			r.swap(fd, descriptor{file: streams[fd]}).close()
		} else {
			r.install(fd, nil)
		}
	}
}

// Write writes to a descriptor.
func (r *Runner) Write(fd int, data []byte) error {
	file := r.File(fd)
	if file == nil {
		return vfs.EBADF
	}
	borrowed := file.Borrow(r.ctx)
	_, err := borrowed.Write(data)
	return err
}

// Print is Write, but halts as a process would when a pipe is broken or it is
// cancelled. It returns only the errors that leave the process running.
func (r *Runner) Print(fd int, data []byte) error {
	r.Work(50 + len(data))
	err := r.Write(fd, data)
	if err == error(vfs.EPIPE) { //nolint:errorlint // errnos are never wrapped
		r.Raise(command.SIGPIPE)
	} else {
		r.CheckIO(err)
	}
	return err
}

// CheckIO halts unless err is nil or an errno.
func (r *Runner) CheckIO(err error) {
	if _, isErrno := err.(vfs.Errno); !isErrno { //nolint:errorlint // errnos are never wrapped
		state.Check(err)
	}
}

// Buffer lends an empty scratch buffer, which Recycle may take back.
func (r *Runner) Buffer() []byte {
	buffer := r.buffer
	if r.buffer = nil; buffer == nil {
		return make([]byte, 0, 128)
	}
	return buffer[:0]
}

// Recycle keeps a buffer for the next call of Buffer.
func (r *Runner) Recycle(buffer []byte) {
	if cap(buffer) <= 4<<10 {
		r.buffer = buffer
	}
}

// ReadRecord appends input through a delimiter, or at most limit bytes if that
// is not negative. It holds the memory, and returns io.EOF if input ended first.
func (r *Runner) ReadRecord(file *vfs.File, dst []byte, delimiter byte, limit int) ([]byte, error) {
	for step := 1 << 10; limit != 0; step = min(2*step, 1<<20) {
		if limit > 0 {
			step = min(step, limit)
		}
		start := len(dst)
		var err error
		if start > 1<<20 && cap(dst)-start < step { // append would copy a long line dozens of times
			dst, err = budget.Move(&r.Meter, dst, 2*start, 1)
			state.Check(err)
		}
		dst, err = file.ReadUntil(dst, delimiter, step)
		n := len(dst) - start
		if r.Work(50 + n); len(dst) > 1<<10 {
			r.Hold(2 * n)
		}
		if err != nil || n > 0 && dst[len(dst)-1] == delimiter {
			return dst, err
		} else if limit > 0 {
			limit -= n
		}
	}
	return dst, nil
}
