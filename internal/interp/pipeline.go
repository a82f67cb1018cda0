package interp

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

const stageCost = 8 << 10

func (r *Runner) compilePipeline(s *ast.Stmt, c *ast.Pipeline) Code {
	var code Code
	if len(c.Stages) == 1 {
		code = r.compileStmt(c.Stages[0])
	} else {
		stages := make([]Code, len(c.Stages))
		for i, stage := range c.Stages {
			stages[i] = r.compileForked(stage)
		}
		code = func(r *Runner) { r.runPipeline(s, c, stages) }
	}
	if c.Negated {
		inner := code
		code = func(r *Runner) {
			if passed := r.test(inner); r.flow == proceed {
				r.Status = Status(!passed)
			}
		}
	}
	if !c.Timed {
		return code
	}
	return func(r *Runner) {
		r.checkContext()
		defer r.reportTime(r.Now(), r.Session.Budget.Work(), c.Portable)
		code(r)
	}
}

// pipeline runs its stages one after another on one goroutine, which is far
// cheaper for small jobs, until a stage is about to wait or has run for a while.
// Both show as a look at its context, and then the other stages start at once.
type pipeline struct {
	context.Context
	parent   *Runner
	stages   []Code
	ends     []*vfs.File // the input and the output of each stage
	statuses []int
	next     atomic.Int32
	halted   atomic.Bool
	running  sync.WaitGroup
}

func (p *pipeline) Done() <-chan struct{} {
	p.spread()
	return p.Context.Done()
}

func (p *pipeline) Err() error {
	p.spread()
	return p.Context.Err()
}

// withoutPipelines returns a context that can be looked at without starting any stage.
func withoutPipelines(ctx context.Context) context.Context {
	for p, ok := ctx.(*pipeline); ok; p, ok = ctx.(*pipeline) {
		ctx = p.Context
	}
	return ctx
}

func (p *pipeline) claim() (int, bool) {
	if int(p.next.Load()) >= len(p.stages) {
		return 0, false
	}
	i := int(p.next.Add(1)) - 1
	return i, i < len(p.stages)
}

func (p *pipeline) spread() {
	for i, ok := p.claim(); ok; i, ok = p.claim() {
		go p.runStage(p.Context, i)
	}
}

func (p *pipeline) runStage(ctx context.Context, i int) {
	defer p.running.Done()
	var child *Runner
	if p.parent.Attempt(func() { child = p.parent.fork(ctx, false) }) != nil {
		p.closeEnds(i)
		p.halted.Store(true)
		return
	}
	p.connect(child, i)
	var halt error
	if p.statuses[i], halt = child.run(p.stages[i]); halt != nil {
		p.halted.Store(true)
	}
}

func (p *pipeline) connect(child *Runner, i int) {
	child.traps.debug, child.disposable = "", true
	for fd, end := range p.ends[2*i : 2*i+2] {
		if end != nil {
			child.install(fd, end)
		}
	}
}

func (p *pipeline) closeEnds(i int) {
	for _, end := range p.ends[2*i : 2*i+2] {
		descriptor{file: end, owned: end != nil}.close()
	}
}

func (r *Runner) runPipeline(s *ast.Stmt, c *ast.Pipeline, stages []Code) {
	if r.Line = s.Line; r.traps.debug != "" {
		for _, stage := range c.Stages {
			if _, isSimple := stage.Command.(*ast.Simple); isSimple {
				r.beginCarefully(stage)
			}
		}
	}
	n := len(stages)
	r.Work(n * processWork)
	r.Charge(n * stageCost)
	defer r.Meter.Release(n * stageCost)
	p := &pipeline{Context: r.ctx, parent: r, stages: stages, ends: make([]*vfs.File, 2*n), statuses: make([]int, n)}
	if _, forks := c.Stages[n-1].Command.(*ast.Subshell); !forks && r.Shopts&state.LastPipe != 0 && r.Flags&state.Monitor == 0 {
		p.runLastHere(c)
	} else {
		p.statuses[n-1] = r.interruptible(p.runAll)
	}
	if p.halted.Load() {
		r.checkContext()
	}
	r.Status, r.PipeStatus = p.statuses[n-1], p.statuses
	for _, status := range slices.Backward(p.statuses) {
		if r.Status == 0 && r.Flags&state.PipeFail != 0 {
			r.Status = status
		}
	}
	if r.Status != 0 && r.conditions == 0 {
		if r.Line = s.Line; r.traps.running == 0 {
			r.current = c.Stages[n-1]
		}
		r.failed()
	}
}

func (p *pipeline) makePipes() {
	for i := 1; i < len(p.stages); i++ {
		p.ends[2*i], p.ends[2*i-1] = vfs.Pipe(p.Context)
	}
}

func (p *pipeline) runAll() (status int) {
	n := len(p.stages)
	p.Context = p.parent.ctx
	p.parent.takeSlots(n)
	defer p.parent.Session.slots.Add(-int32(n))
	p.makePipes()
	p.running.Add(n)
	for i, ok := p.claim(); ok; i, ok = p.claim() {
		p.runStage(p, i)
	}
	p.running.Wait()
	return p.statuses[n-1]
}

// runLastHere runs the last stage in the shell itself, and the others as jobs.
func (p *pipeline) runLastHere(c *ast.Pipeline) {
	r, last := p.parent, len(p.stages)-1
	p.makePipes()
	started, lastJob := 0, r.LastJob
	defer func() {
		for ; started < len(p.stages); started++ {
			p.closeEnds(started)
		}
	}()
	jobs, earlier := make([]*Job, last), slices.Clone(r.jobs.visible(false))
	for i := range jobs {
		jobs[i] = r.spawn(c.Stages[i], false, func(child *Runner) {
			p.connect(child, i)
			child.jobs.inherited = earlier
		}, p.stages[i])
		started++
	}
	r.LastJob = lastJob
	func() {
		defer r.restoreDescriptors(len(r.saved))
		r.redirectTo(0, p.ends[2*last])
		defer func(level int, trap string) { r.Subshell, r.traps.err = level, cmp.Or(r.traps.err, trap) }(r.Subshell, r.traps.err)
		started++
		p.stages[last](r)
	}()
	p.statuses[last] = r.Status
	for i, job := range jobs {
		for done := false; !done; r.handleSignals() {
			r.WaitUntil(func() bool { p.statuses[i], done = job.Status(); return done })
		}
		r.Forget(job)
	}
}

// reportTime prints what time measured. A shell has no processor time of its
// own, so user time is its metered work, at a nanosecond a unit.
func (r *Runner) reportTime(start time.Time, work int64, portable bool) {
	_ = r.Meter.Settle() // a tripped limit has already ended the call
	elapsed := r.Now().Sub(start)
	user := min(time.Duration(r.Session.Budget.Work()-work), elapsed)
	format, set := r.Get("TIMEFORMAT")
	if portable {
		format = "real %2R\nuser %2U\nsys %2S"
	} else if !set {
		format = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
	}
	if format != "" {
		_ = r.Write(2, []byte(formatTimes(clip(format, 4<<10), elapsed, user)+"\n"))
	}
}

func formatTimes(format string, elapsed, user time.Duration) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(format, "%")
		if out.WriteString(before); !found || rest == "" {
			return out.String()
		}
		digits := 3
		if '0' <= rest[0] && rest[0] <= '9' {
			digits, rest = min(int(rest[0]-'0'), 3), rest[1:]
		}
		rest, long := strings.CutPrefix(rest, "l")
		switch letter := rest[:min(len(rest), 1)]; letter {
		case "R":
			out.WriteString(FormatSeconds(elapsed, digits, long))
		case "U":
			out.WriteString(FormatSeconds(user, digits, long))
		case "S":
			out.WriteString(FormatSeconds(0, digits, long))
		case "P":
			out.WriteString(strconv.FormatFloat(100*float64(user)/float64(max(elapsed, 1)), 'f', 2, 64))
		default:
			out.WriteString(letter)
		}
		format = rest[min(len(rest), 1):]
	}
}

// FormatSeconds writes a time as bash's time does; long is the form 0m0.000s.
func FormatSeconds(d time.Duration, digits int, long bool) string {
	unit := [...]time.Duration{time.Second, 100 * time.Millisecond, 10 * time.Millisecond, time.Millisecond}[digits]
	if d = d.Truncate(unit); long {
		return strconv.Itoa(int(d/time.Minute)) + "m" + FormatSeconds(d%time.Minute, digits, false) + "s"
	}
	return strconv.FormatFloat(d.Seconds(), 'f', digits, 64)
}
