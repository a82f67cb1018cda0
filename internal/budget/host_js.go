package budget

import "context"

// Yield, if set, is called about once for each batch of work. WebAssembly has no
// preemption, so this is where a busy script lets timers and the event loop run.
var Yield func(context.Context)

// settleCost stands for the work of a command that is too short to charge any.
const settleCost = 2000

// unyielded is shared by all meters, which is safe with one thread.
var unyielded int64

func yield(ctx context.Context, spent int64) {
	if unyielded += spent + settleCost; unyielded >= workBatch && Yield != nil {
		unyielded = 0
		Yield(ctx)
	}
}

// Rename, if set, gives the name that JavaScript has for a Go option.
var Rename func(option string) string

func (e *Error) remedy() string {
	if Rename == nil {
		return e.Option
	}
	return Rename(e.Option)
}
