package wasmrun

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Turns caps the programs that run at once.
type Turns struct {
	free *semaphore.Weighted

	size   int
	option string
}

// NewTurns returns a cap of size, which the option named raises.
func NewTurns(size int, option string) *Turns {
	return &Turns{free: semaphore.NewWeighted(int64(size)), size: size, option: option}
}

// turnSet is the caps that one program is under. Every program takes them in the same order.
type turnSet []*Turns

// tryTake takes a turn from each cap, if that needs no waiting.
func (s turnSet) tryTake() bool {
	for i, turns := range s {
		if !turns.free.TryAcquire(1) {
			s[:i].give()
			return false
		}
	}
	return true
}

// take waits for a turn from each cap. If ctx ends first, it returns the cap that was full.
func (s turnSet) take(ctx context.Context) *Turns {
	for i, turns := range s {
		if turns.free.Acquire(ctx, 1) != nil {
			s[:i].give()
			return turns
		}
	}
	return nil
}

func (s turnSet) give() {
	for _, turns := range s {
		turns.free.Release(1)
	}
}
