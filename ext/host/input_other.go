//go:build !linux

package host

import (
	"context"
	"errors"
	"os"

	"github.com/whelk-sh/whelk/vfs"
)

func feed(context.Context, *vfs.File) (input *os.File, stop func(), err error) {
	return nil, nil, errors.ErrUnsupported
}
