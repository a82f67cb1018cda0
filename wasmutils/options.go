package wasmutils

import (
	"fmt"
	"time"

	"github.com/whelk-sh/whelk/internal/wasmrun"
)

// MaxMemory is the most that [WithMemory] allows.
const MaxMemory = wasmrun.MaxMemory

// Option configures an [Extension].
type Option func(*Extension) error

func require(ok bool, option, what string) error {
	if !ok {
		return fmt.Errorf("wasmutils.%s needs %s", option, what)
	}
	return nil
}

// PreferGuest sends every utility to the guest, even where a native command exists.
// Shell builtins and the embedder's own commands keep their names.
func PreferGuest() Option {
	return func(e *Extension) error {
		e.prefer = true
		return nil
	}
}

// WithCacheDir keeps compiled code in dir, which is made if need be. The code is
// native, so keep dir out of every mount. A directory that others can write to is not
// used; that, or any damage, only costs time. A utility is compiled once a process,
// through the cache of the extension that needs it first.
func WithCacheDir(dir string) Option {
	return func(e *Extension) error {
		e.engine.CacheDir = dir
		return nil
	}
}

// WithInterpreter runs guests without generating native code, and far more slowly.
func WithInterpreter() Option {
	return func(e *Extension) error {
		e.engine.Interpret = true
		return nil
	}
}

// WithTimeout bounds the time of one call, 10 s by default. Compiling does not
// count, nor does waiting for a pipe, for stdin or for another command.
func WithTimeout(limit time.Duration) Option {
	return func(e *Extension) error {
		e.limits.Time = limit
		return require(limit > 0, "WithTimeout", "a positive time")
	}
}

// WithMemory bounds the memory of one call: 64 MiB by default, and at most
// [MaxMemory]. What a call uses is also charged to the shell.
func WithMemory(bytes int64) Option {
	return func(e *Extension) error {
		e.limits.Memory = int(bytes)
		return require(bytes > 0 && bytes <= MaxMemory, "WithMemory", "a positive size of at most 256 MiB")
	}
}

// WithOutput bounds all that one call writes to stdout and stderr, wherever they
// lead. Without it the bound is 16 MiB, and only what the result collects counts.
func WithOutput(bytes int64) Option {
	return func(e *Extension) error {
		e.limits.Output, e.limits.AllOutput = bytes, true
		return require(bytes > 0, "WithOutput", "a positive size")
	}
}

// WithConcurrency bounds the guests of one shell that run at once, 4 by default.
// A guest that waits for a pipe or for another command does not count.
func WithConcurrency(guests int) Option {
	return func(e *Extension) error {
		e.concurrency = guests
		return require(guests > 0, "WithConcurrency", "a positive number")
	}
}

// Pool caps the guests that run at once in several shells together.
type Pool struct {
	turns *wasmrun.Turns
	size  int
}

// NewPool returns a pool that lets so many guests run at once.
func NewPool(guests int) *Pool { return &Pool{wasmrun.NewTurns(guests, "NewPool"), guests} }

// WithPool makes each guest take a turn from pool as well as from its shell.
func WithPool(pool *Pool) Option {
	return func(e *Extension) error {
		e.pool = pool
		return require(pool != nil && pool.size > 0, "WithPool", "a pool of positive size")
	}
}
