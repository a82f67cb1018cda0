package prefault

import (
	"syscall"
	"unsafe"
)

const (
	populateWrite = 23 // MADV_POPULATE_WRITE, of Linux 5.14
	// startupHeap is about what the libraries' own init functions touch.
	startupHeap = 1 << 20
	spanSize    = 32<<10 + 1 // so large that it comes from the heap's unused end
)

var marker []byte

func init() {
	marker = make([]byte, spanSize)
	// It changes no content, and if it fails the pages come one at a time as usual.
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(&marker[0]))&^4095, startupHeap, populateWrite)
	marker = nil
}
