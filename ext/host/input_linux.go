package host

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/whelk-sh/whelk/vfs"
)

// feed offers a file to a program, and takes from it only what the program
// reads. Otherwise "while read x; do make; done" would end after one turn.
func feed(ctx context.Context, source *vfs.File) (input *os.File, stop func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	readEnd := r.Fd()
	// A pipe of one page wakes its writer just when it is empty.
	page, err := unix.FcntlInt(readEnd, unix.F_SETPIPE_SZ, os.Getpagesize())
	if err != nil {
		return nil, nil, errors.Join(err, r.Close(), w.Close())
	}
	unread := func() int {
		n, _ := unix.IoctlGetInt(int(readEnd), unix.TIOCINQ) // cannot fail on a pipe
		return n
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer w.Close()
		if source != nil {
			file := source.Borrow(ctx)
			pour(w, &file, make([]byte, page), unread)
		}
	}()
	return r, func() {
		cancel()
		_ = w.Close() // which wakes the goroutine, and it may have been first
		<-done
		_ = r.Close() // nothing was written through it
	}, nil
}

// pour ends the program's input at the first error, as a closed pipe would.
func pour(w *os.File, file *vfs.File, page []byte, unread func() int) {
	raw, err := w.SyscallConn()
	for err == nil {
		var n int
		if n, err = file.Peek(page); errors.Is(err, vfs.ENOTSUP) {
			_, _ = io.Copy(w, file) // a device loses nothing
		}
		if err != nil {
			return
		} else if n, err = w.Write(page[:n]); err == nil {
			err = raw.Write(func(uintptr) bool { return unread() == 0 })
		}
		if taken := n - unread(); taken > 0 {
			_, _ = io.ReadFull(file, page[:taken]) // these bytes have been seen
		}
	}
}
