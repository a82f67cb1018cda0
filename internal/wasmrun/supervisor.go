package wasmrun

import (
	"context"
	"errors"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/vfs"
)

// fuelBatch is the work between two visits to the host. Native code cannot be
// preempted, so it also bounds how long a guest holds up garbage collection.
const fuelBatch = 200_000

// refill(left) charges the fuel used since the last batch, and returns the next.
func (r *run) refill(stack []uint64) (uint32, error) {
	used := max(int(r.fuel)-int(int32(stack[0])), 0)
	r.fuel = int32(stack[0])
	if err := r.call.Meter.Work(used); err != nil {
		return 0, err
	}
	if err := r.checkTime(); err != nil {
		return 0, err
	}
	r.fuel = fuelBatch
	return fuelBatch, nil
}

func (r *run) checkTime() error {
	r.hostWork = 0
	if time.Until(r.deadline) < 0 {
		return errTimeout
	}
	return nil
}

// Work implements wasifs.Supervisor.
func (r *run) Work(units int) error {
	if err := r.call.Meter.Work(units); err != nil {
		return err
	}
	if r.hostWork += units; r.hostWork > fuelBatch {
		return r.checkTime()
	}
	return nil
}

// Reserve implements wasifs.Supervisor.
func (r *run) Reserve(bytes int) error {
	if !r.call.Meter.TryReserve(bytes) {
		r.memory.overBudget = true
		return vfs.ENOMEM
	}
	return nil
}

// Release implements wasifs.Supervisor.
func (r *run) Release(bytes int) { r.call.Meter.Release(bytes) }

// Pause implements wasifs.Supervisor: it stops the program's clock and gives up its turn.
func (r *run) Pause() {
	if r.pauses++; r.pauses == 1 {
		r.pausedAt = time.Now()
		r.giveTurn()
	}
}

// Resume implements wasifs.Supervisor.
func (r *run) Resume() error {
	if r.pauses--; r.pauses > 0 {
		return nil
	}
	turns := turnSet(r.limits.Turns)
	if r.hasTurn = turns.tryTake() || turns.take(r.Context) == nil; !r.hasTurn {
		return context.Cause(r.Context)
	}
	r.deadline = r.deadline.Add(time.Since(r.pausedAt))
	return nil
}

// Sleep implements wasifs.Supervisor.
func (r *run) Sleep(d time.Duration) error {
	left := time.Until(r.deadline)
	timer := time.NewTimer(min(d, left))
	defer timer.Stop()
	select {
	case <-r.Done():
		return context.Cause(r.Context)
	case <-timer.C:
	}
	if d > left {
		return errTimeout
	}
	return nil
}

// Admit implements wasifs.Supervisor.
func (r *run) Admit(f *vfs.File, n int) (int, error) {
	c := r.call
	standard := r.limits.AllOutput && (f.SameDescription(c.Stdout.File()) || f.SameDescription(c.Stderr.File()))
	if !standard && !c.Shell.Collects(f) {
		return n, nil
	}
	allowed := min(int64(n), r.limits.Output-r.written)
	r.written += allowed
	if allowed < int64(n) {
		return int(allowed), errOutput
	}
	return n, nil
}

// Filter implements wasifs.Supervisor.
func (r *run) Filter(script, file string, stdin *vfs.File) (int, error) {
	shell := r.call.Shell
	status, err := shell.Run(r.Context, command.Launch{
		Args: []string{"sh", "-c", script}, Env: append(shell.Environ(), "FILE="+file), Stdin: stdin,
	})
	if failure, ok := errors.AsType[*command.StartError](err); ok {
		return failure.Status(), nil
	}
	return status, err
}

// zoneOffset(time) returns the seconds by which the zone of $TZ is then ahead of UTC.
func (r *run) zoneOffset(stack []uint64) (uint32, error) {
	if r.zone == nil {
		r.zone = dates.ZoneOf(r.call)
	}
	_, offset := time.Unix(int64(stack[0]), 0).In(r.zone).Zone()
	return uint32(offset), r.Work(100)
}
