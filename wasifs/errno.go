package wasifs

import "github.com/whelk-sh/whelk/vfs"

const (
	errnoFault = 21
	errnoIO    = 29
)

var errnos = [...]uint8{
	vfs.E2BIG: 1, vfs.EACCES: 2, vfs.EAGAIN: 6, vfs.EBADF: 8, vfs.EBUSY: 10, vfs.ECHILD: 12, vfs.EDOM: 18,
	vfs.EDQUOT: 19, vfs.EEXIST: 20, vfs.EFBIG: 22, vfs.EILSEQ: 25, vfs.EINTR: 27, vfs.EINVAL: 28, vfs.EIO: errnoIO,
	vfs.EISDIR: 31, vfs.ELOOP: 32, vfs.EMFILE: 33, vfs.EMLINK: 34, vfs.ENAMETOOLONG: 37, vfs.ENFILE: 41,
	vfs.ENODEV: 43, vfs.ENOENT: 44, vfs.ENOEXEC: 45, vfs.ENOMEM: 48, vfs.ENOSPC: 51, vfs.ENOSYS: 52,
	vfs.ENOTDIR: 54, vfs.ENOTEMPTY: 55, vfs.ENOTSUP: 58, vfs.ENOTTY: 59, vfs.ENXIO: 60, vfs.EOVERFLOW: 61,
	vfs.EPERM: 63, vfs.EPIPE: 64, vfs.ERANGE: 68, vfs.EROFS: 69, vfs.ESPIPE: 70, vfs.ESRCH: 71,
	vfs.ETXTBSY: 74, vfs.EXDEV: 75,
}

// translate turns Linux's number into WASI's.
func translate(errno vfs.Errno) uint32 {
	if int(errno) < len(errnos) && errnos[errno] != 0 {
		return uint32(errnos[errno])
	}
	return errnoIO
}
