//go:build !linux || !amd64

package jail

import (
	"context"
	"fmt"
	"os"
	"runtime"
)

// Check says why no jail can be made here.
func Check() error { return Supported() }

// Supported says that this system is not.
func Supported() error {
	return fmt.Errorf("the guard works only on Linux for x86-64, and this is %s/%s; nothing was run", runtime.GOOS, runtime.GOARCH)
}

// Run refuses.
func Run(context.Context, *Spec) (Exit, error) { return Exit{}, Check() }

// FencesSockets reports false.
func FencesSockets() bool { return false }

// Forwarded is the signals that [Spec.Signals] should carry.
func Forwarded() []os.Signal { return []os.Signal{os.Interrupt} }
