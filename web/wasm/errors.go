//go:build js

package main

import (
	"errors"
	"strings"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
)

var errnos = [...]struct {
	code  string
	errno vfs.Errno
}{
	{"EPERM", vfs.EPERM}, {"ENOENT", vfs.ENOENT}, {"EIO", vfs.EIO}, {"ENXIO", vfs.ENXIO}, {"EBADF", vfs.EBADF},
	{"EAGAIN", vfs.EAGAIN}, {"ENOMEM", vfs.ENOMEM}, {"EACCES", vfs.EACCES}, {"EBUSY", vfs.EBUSY}, {"EEXIST", vfs.EEXIST},
	{"EXDEV", vfs.EXDEV}, {"ENOTDIR", vfs.ENOTDIR}, {"EISDIR", vfs.EISDIR}, {"EINVAL", vfs.EINVAL}, {"EMFILE", vfs.EMFILE},
	{"EFBIG", vfs.EFBIG}, {"ENOSPC", vfs.ENOSPC}, {"EROFS", vfs.EROFS}, {"EMLINK", vfs.EMLINK}, {"EPIPE", vfs.EPIPE},
	{"ENAMETOOLONG", vfs.ENAMETOOLONG}, {"ENOSYS", vfs.ENOSYS}, {"ENOTEMPTY", vfs.ENOTEMPTY}, {"ELOOP", vfs.ELOOP},
	{"ENOTSUP", vfs.ENOTSUP}, {"EDQUOT", vfs.EDQUOT},
}

// hostError is what a function of the host threw.
type hostError struct{ code, message string }

func (e *hostError) Error() string { return e.message }

// Unwrap gives the filesystem the errno that the code names.
func (e *hostError) Unwrap() error {
	for _, known := range errnos {
		if known.code == e.code {
			return known.errno
		}
	}
	return nil
}

func failureOf(v js.Value) error {
	if v.IsNull() {
		return nil
	}
	return &hostError{v.Get("code").String(), v.Get("message").String()}
}

// describe makes the fields of a WhelkError.
func describe(err error) any {
	if err == nil {
		return nil
	}
	return object{"code": codeOf(err), "message": strings.TrimPrefix(err.Error(), "bash: ")}
}

func codeOf(err error) string {
	if _, ok := errors.AsType[*bash.LimitError](err); ok {
		return "LIMIT"
	} else if _, ok := errors.AsType[*bash.MissingError](err); ok {
		return "MISSING"
	} else if errors.Is(err, errCancelled) {
		return "CANCELLED"
	} else if errors.Is(err, bash.ErrClosed) {
		return "CLOSED"
	}
	for _, known := range errnos {
		if errors.Is(err, known.errno) {
			return known.code
		}
	}
	return "FAILED"
}
