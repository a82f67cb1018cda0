package interp

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	jobStackCost = 16 << 10
	statusCost   = 48
	// tableSize is how many jobs are listed before the finished ones keep only their status.
	tableSize = 512
)

// Job is a command in the background.
type Job struct {
	// ID is 0 for a process substitution, which jobs does not list.
	ID, PID int
	Text    string
	status  atomic.Int32 // one more than the status, once it has ended
	process atomic.Pointer[process]
}

// Status returns how the job ended, if it has.
func (j *Job) Status() (status int, done bool) {
	n := j.status.Load()
	return int(n - 1), n > 0
}

type jobTable struct {
	list      []*Job
	finished  map[int]int
	inherited []*Job // a parent's, which can be listed but not waited for
}

func (t *jobTable) visible(job bool) []*Job {
	if job {
		return nil
	} else if t.list != nil {
		return t.list
	}
	return t.inherited
}

func (t *jobTable) signalAll(signal command.Signal) {
	for _, job := range t.list {
		if p := job.process.Load(); p != nil {
			p.post(signal, true)
		}
	}
}

// Jobs lists the jobs, oldest first. Unless own, they are the parent's.
func (r *Runner) Jobs() (jobs []*Job, own bool) {
	return slices.Clone(r.jobs.visible(false)), r.jobs.list != nil || r.jobs.inherited == nil
}

// Forget takes a job off the table. If it has ended, its status can still be asked for.
func (r *Runner) Forget(job *Job) {
	i := slices.Index(r.jobs.list, job)
	if i < 0 {
		return
	}
	r.jobs.list = slices.Delete(r.jobs.list, i, i+1)
	if status, done := job.Status(); done {
		if r.jobs.finished == nil {
			r.jobs.finished = map[int]int{}
		}
		r.jobs.finished[job.PID] = status
		r.Charge(statusCost)
	}
}

// FinishedStatus returns the status of a job that is no longer on the table.
func (r *Runner) FinishedStatus(pid int) (int, bool) {
	status, ok := r.jobs.finished[pid]
	return status, ok
}

// ForgetFinished drops what FinishedStatus knows.
func (r *Runner) ForgetFinished() {
	r.Meter.Release(statusCost * len(r.jobs.finished))
	r.jobs.finished = nil
}

// retireJobs forgets finished jobs, oldest first, while there are more than keep.
func (r *Runner) retireJobs(keep int) {
	_ = r.Attempt(func() { // running out of memory has already ended the call
		for _, job := range slices.Clone(r.jobs.list) {
			if _, done := job.Status(); done && len(r.jobs.list) > keep {
				r.Forget(job)
			}
		}
	})
}

// WaitUntil blocks until done, which is tried whenever a job ends. It returns
// the status of a wait that a signal cut short, or 0.
func (r *Runner) WaitUntil(done func() bool) int {
	if signal := r.sleepUntil(done); signal != 0 {
		return 128 + int(signal)
	}
	return 0
}

// spawn starts a job. prepare sets up its descriptors, and must not fail.
func (r *Runner) spawn(s *ast.Stmt, listed bool, prepare func(child *Runner), body Code) *Job {
	session := r.Session
	r.Work(processWork)
	r.takeSlots(1)
	ctx, cancel := context.WithCancelCause(session.jobContext)
	var child *Runner
	if err := r.Attempt(func() { child = r.fork(ctx, true) }); err != nil {
		session.slots.Add(-1)
		cancel(nil)
		state.Check(err)
	}
	prepare(child)
	p, waiter := &child.process, &r.process
	p.cancel, p.parent, p.stmt, p.started = cancel, r.PID, s, r.Now()
	job := r.addJob(s, listed, p)
	session.register(p)
	session.running.Go(func() {
		status, _ := child.run(func(r *Runner) {
			r.Charge(jobStackCost)
			body(r)
		})
		cancel(nil)
		session.unregister(p)
		session.slots.Add(-1)
		job.process.Store(nil)
		job.status.Store(int32(status) + 1)
		waiter.notify()
	})
	return job
}

func (r *Runner) addJob(s *ast.Stmt, listed bool, p *process) *Job {
	if len(r.jobs.list) >= tableSize+r.Session.Jobs {
		r.retireJobs(r.Session.Jobs)
	}
	job := &Job{PID: p.pid}
	job.process.Store(p)
	if listed {
		job.Text, job.ID = clip(ast.Format(s), 200), 1
		for _, other := range r.jobs.list {
			job.ID = max(job.ID, other.ID+1)
		}
	}
	r.jobs.list, r.LastJob = append(r.jobs.list, job), job.PID
	return job
}

func background(s *ast.Stmt, body Code) Code {
	return func(r *Runner) {
		job := r.spawn(s, true, func(child *Runner) {
			if child.Interactive() || child.Flags&state.Monitor != 0 {
				return
			}
			child.process.ignored.Or(signalBit(command.SIGINT) | signalBit(command.SIGQUIT))
			if stdin := child.File(0); stdin != nil && r.Session.isStream(stdin, 0) {
				child.install(0, vfs.NewText(child.ctx, ""))
			}
		}, body)
		if r.Status = 0; r.Interactive() && !r.forked {
			_ = r.Print(2, []byte("["+strconv.Itoa(job.ID)+"] "+strconv.Itoa(job.PID)+"\n"))
		}
	}
}

// isStream reports whether file is one of the call's standard streams.
func (s *Session) isStream(file *vfs.File, fd int) bool {
	call := s.call.Load()
	return call != nil && file.SameDescription(call.Streams[fd])
}

// pipeAt makes a pipe, gives one end to r at a high descriptor, and returns the other.
func (r *Runner) pipeAt(from int, keepWriter bool) (fd int, other *vfs.File) {
	fd, err := r.freeDescriptor(from, -1)
	if err != nil {
		state.Fail("cannot make pipe: %v", err)
	}
	kept, other := vfs.Pipe(r.ctx)
	if keepWriter {
		kept, other = other, kept
	}
	r.install(fd, kept)
	return fd, other
}

func (r *Runner) compileCoproc(s *ast.Stmt, c *ast.Coproc) Code {
	body := r.compileForked(c.Body)
	return func(r *Runner) {
		if r.Line = s.Line; !ast.IsName(c.Name) {
			r.Warn("`%s': not a valid identifier", c.Name)
			r.finish(1)
			return
		}
		readFD, output := r.pipeAt(63, false)
		defer descriptor{file: output, owned: true}.close()
		writeFD, input := r.pipeAt(60, true)
		defer descriptor{file: input, owned: true}.close()
		job := r.spawn(s, true, func(child *Runner) {
			child.install(readFD, nil)
			child.install(writeFD, nil)
			child.install(0, input.Dup(child.ctx))
			child.install(1, output.Dup(child.ctx))
		}, body)
		state.Must(r.SetList(r.Intern(c.Name), []string{strconv.Itoa(readFD), strconv.Itoa(writeFD)}))
		state.Must(r.SetNumber(r.Intern(c.Name+"_PID"), int64(job.PID)))
		r.Status = 0
	}
}
