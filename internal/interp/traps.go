package interp

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/state"
)

// activeTraps are the traps that can fire here. State.Traps has all that trap shows.
type activeTraps struct {
	exit, err, debug, back string
	inFunctions            bool // one of the last three is set
	inherited              bool // State.Traps is still the parent's
	vetoed                 bool // under extdebug, the DEBUG trap failed for the command that has begun
	running                uint8
	statusBefore           int // of the innermost trap that is running
}

// The kinds of trap that cannot start again while they run.
const (
	exitRunning = 1 << iota
	errRunning
	debugRunning
	returnRunning
	signalRunning
)

func (r *Runner) trapsChanged() {
	t := &r.traps
	t.vetoed = false
	t.inFunctions = t.err != "" || t.debug != "" || t.back != ""
	r.refreshCare()
}

func (r *Runner) resetTraps() {
	t := &r.traps
	if t.exit, t.inherited = "", r.Traps.Len() > 0; t.inFunctions {
		r.withholdTraps(false)
	}
}

// withholdTraps turns off those that functions and subshells do not inherit.
func (r *Runner) withholdTraps(traced bool) {
	if r.Flags&state.ErrTrace == 0 {
		r.traps.err = ""
	}
	if r.Flags&state.FuncTrace == 0 && !traced {
		r.traps.debug, r.traps.back = "", ""
	}
	r.trapsChanged()
}

// SetTrap sets the action for a signal's name, or for EXIT, ERR, DEBUG or RETURN.
// With reset, it removes it.
func (r *Runner) SetTrap(name, action string, reset bool) {
	if r.traps.inherited {
		r.traps.inherited = false
		for _, old := range r.Traps.Keys() {
			if text, _ := r.Traps.Get(old); text != "" && (r.activeTrap(old) == nil || *r.activeTrap(old) == "") {
				r.Traps.Delete(&r.State, old)
			}
		}
	}
	if reset {
		action = ""
		r.Traps.Delete(&r.State, name)
	} else {
		r.Traps.Set(&r.State, name, action)
	}
	if active := r.activeTrap(name); active != nil {
		*active = action
		r.trapsChanged()
	} else if signal, ok := command.ParseSignal(name); ok && signal != 0 {
		r.process.dispose(signal, action != "", action == "" && !reset)
	}
}

func (r *Runner) activeTrap(name string) *string {
	switch name {
	case "EXIT":
		return &r.traps.exit
	case "ERR":
		return &r.traps.err
	case "DEBUG":
		return &r.traps.debug
	case "RETURN":
		return &r.traps.back
	}
	return nil
}

// StatusBeforeTrap is what exit and return use when given no status.
func (r *Runner) StatusBeforeTrap() int {
	if r.traps.running&^debugRunning != 0 {
		return r.traps.statusBefore
	}
	return r.Status
}

// runTrap runs an action, leaving the status and the like as they were.
func (r *Runner) runTrap(kind uint8, action string, line int) {
	if action == "" || r.traps.running&kind != 0 {
		return
	}
	status, lone, pipe, last, flow, levels := r.Status, r.LoneStatus, r.PipeStatus, r.LastArg, r.flow, r.levels
	running, before, outerLine, arrays, substituted := r.traps.running, r.traps.statusBefore, r.Line, r.arrays, r.substituted
	defer func() {
		r.traps.running, r.traps.statusBefore, r.Line, r.arrays, r.substituted = running, before, outerLine, arrays, substituted
		r.refreshCare()
	}()
	r.traps.running, r.traps.statusBefore, r.flow, r.careful = running|kind, status, proceed, true
	origin := [...]string{"exit trap: ", "error trap: ", "debug trap: ", "return trap: ", "trap: "}[bits.TrailingZeros8(kind)]
	r.RunText(Script{Text: action, Line: line, Origin: origin})
	r.traps.vetoed = kind == debugRunning && r.Status != 0 && r.Shopts&state.ExtDebug != 0
	if r.flow == proceed {
		r.Status, r.LoneStatus, r.PipeStatus, r.LastArg, r.flow, r.levels = status, lone, pipe, last, flow, levels
	}
}

func (r *Runner) runErrTrap()    { r.runTrap(errRunning, r.traps.err, r.Line) }
func (r *Runner) runDebugTrap()  { r.runTrap(debugRunning, r.traps.debug, r.Line) }
func (r *Runner) runReturnTrap() { r.runTrap(returnRunning, r.traps.back, r.Line) }

// skipped reports whether the command that has begun is not to run, and then ends it.
func (r *Runner) skipped() bool {
	if !r.traps.vetoed {
		return false
	}
	r.traps.vetoed = false
	r.finish(0)
	return true
}

func (r *Runner) callWithTraps(f *state.Function) {
	outer := r.traps
	defer func() {
		t := &r.traps
		t.err, t.debug, t.back = r.revived("ERR", t.err, outer.err), r.revived("DEBUG", t.debug, outer.debug), r.revived("RETURN", t.back, outer.back)
		r.trapsChanged()
	}()
	r.withholdTraps(f.Attr&state.Traced != 0)
	r.Line = f.Body.Line
	r.runDebugTrap()
	f.Code.(Code)(r)
	r.returned()
	r.Line = f.Body.Line
	r.runReturnTrap()
	r.returned()
}

// revived is the action that is active after a function returns.
func (r *Runner) revived(name, inner, outer string) string {
	if _, set := r.Traps.Get(name); inner == "" && outer != "" && !set && !r.traps.inherited {
		r.Traps.Set(&r.State, name, outer)
	}
	return cmp.Or(inner, outer)
}

// RunExitTrap runs the EXIT trap now, while a function's locals still exist.
func (r *Runner) RunExitTrap() {
	if action := r.traps.exit; action != "" {
		r.SetTrap("EXIT", "", true)
		r.conditions = 0
		r.runTrap(exitRunning, action, 1)
	}
}

// runExitTrap runs the trap of a process that ended with end, and returns how it
// ends now. After a signal, the trap runs under ctx.
func (r *Runner) runExitTrap(ctx context.Context, end error) error {
	signal, signalled := end.(command.Signal) //nolint:errorlint // never wrapped
	if r.traps.exit == "" && (!signalled || !r.process.traps(signal)) {
		return end
	}
	if signalled && signal != command.SIGKILL {
		r.bind(ctx)
		r.process.pending.Store(0)
	} else if end != nil && end != errExited { //nolint:errorlint // never wrapped
		r.traps.exit = ""
		r.Traps.Delete(&r.State, "EXIT")
		return end
	}
	r.flow = proceed
	if signalled && r.process.traps(signal) {
		_ = r.finishing(func() { r.Raise(signal) }) // the signal is what ends the process
	}
	if again := r.finishing(r.RunExitTrap); again != nil && !signalled {
		return again
	}
	return end
}

// Raise sends the process a signal of its own.
func (r *Runner) Raise(signal command.Signal) {
	r.process.post(signal, false)
	r.handleSignals()
}

func (r *Runner) handleSignals() {
	for r.traps.running&signalRunning == 0 || r.process.pending.Load()&^r.process.trapped.Load() != 0 {
		pending := r.process.pending.Load()
		if r.traps.running&signalRunning != 0 {
			pending &^= r.process.trapped.Load()
		}
		if pending == 0 {
			return
		}
		signal := command.Signal(bits.TrailingZeros64(pending) + 1)
		r.process.pending.And(^signalBit(signal))
		if r.process.traps(signal) {
			action, _ := r.Traps.Get(signal.Name())
			r.runTrap(signalRunning, action, 1)
		} else if signal.Fatal() {
			state.Check(signal)
		}
	}
}

// Trap returns the action that trap shows for a name.
func (r *Runner) Trap(name string) (string, bool) {
	action, set := r.Traps.Get(name)
	if active := r.activeTrap(name); active != nil && *active != action && !r.traps.inherited {
		return "", false // a function does not see its caller's
	}
	return action, set
}
