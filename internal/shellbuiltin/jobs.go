package shellbuiltin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/state"
)

const statusUnknown = 127

func isDone(job *interp.Job) bool {
	_, done := job.Status()
	return done
}

// listed returns the jobs that have numbers.
func listed(r *runner) []*interp.Job {
	all, _ := r.Jobs()
	return slices.DeleteFunc(all, func(job *interp.Job) bool { return job.ID == 0 })
}

// findJob resolves a spec such as %1, %+ or %sleep.
func findJob(r *runner, builtin, spec string) *interp.Job {
	all, name := listed(r), strings.TrimPrefix(spec, "%")
	id, isID := integer(name)
	for i, job := range slices.Backward(all) {
		switch inside, anywhere := strings.CutPrefix(name, "?"); {
		case name == "" || name == "%" || name == "+":
			return job
		case name == "-":
			return all[max(i-1, 0)]
		case isID && int64(job.ID) == id, !isID && strings.HasPrefix(job.Text, name), anywhere && strings.Contains(job.Text, inside):
			return job
		}
	}
	complain(r, builtin, "%s: no such job", spec)
	return nil
}

func jobs(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "lnprsx")
	if !ok {
		return misuse
	} else if o.has('x') {
		return runWithJobs(r, o.operands)
	}
	all := listed(r)
	chosen := all
	if len(o.operands) > 0 {
		chosen = nil
	}
	for _, spec := range o.operands {
		if job := findJob(r, args[0], spec); job != nil {
			chosen = append(chosen, job)
		} else {
			status = failure
		}
	}
	out := newOutput(r, args[0])
	for _, job := range chosen {
		done := isDone(job)
		switch {
		case o.has('s') || o.has('r') && done || o.has('n') && !done:
		case o.has('p'):
			out.print(strconv.Itoa(job.PID), "\n")
		default:
			printJob(&out, job, len(all)-1-slices.Index(all, job), o.has('l'))
			if done {
				r.Forget(job)
			}
		}
	}
	return out.close(status)
}

func printJob(out *output, job *interp.Job, age int, long bool) {
	condition, ending, pid := "Done", "", " "
	switch status, done := job.Status(); {
	case !done:
		condition, ending = "Running", " &"
	case status == 128+int(command.SIGTERM):
		condition = "Terminated"
	case status == 128+int(command.SIGKILL):
		condition = "Killed"
	case status != 0:
		condition = "Exit " + strconv.Itoa(status)
	}
	if long {
		pid = strconv.Itoa(job.PID) + " "
	}
	out.printf("[%d]%c %s%-24s%s%s\n", job.ID, "+- "[min(age, 2)], pid, condition, job.Text, ending)
}

func runWithJobs(r *runner, words []string) int {
	words = slices.Clone(words)
	for i, word := range words {
		if !strings.HasPrefix(word, "%") {
			continue
		}
		job := findJob(r, "jobs", word)
		if job == nil {
			return failure
		}
		words[i] = strconv.Itoa(job.PID)
	}
	if len(words) == 0 {
		return 0
	}
	defer r.Leave(r.Enter(smallStep))
	return r.Execute(words, true)
}

// ownJob resolves a process id or a spec to a job of this process.
func ownJob(r *runner, builtin, operand string) *interp.Job {
	all, own := r.Jobs()
	if !own {
		all = nil
	}
	if strings.HasPrefix(operand, "%") {
		if job := findJob(r, builtin, operand); own {
			return job
		}
	}
	pid, _ := integer(operand)
	if i := slices.IndexFunc(all, func(job *interp.Job) bool { return int64(job.PID) == pid }); i >= 0 {
		return all[i]
	}
	return nil
}

func disown(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "ahr")
	if !ok {
		return misuse
	}
	var chosen []*interp.Job
	if len(o.operands) == 0 && o.any("ar") {
		chosen = listed(r)
	} else if len(o.operands) == 0 {
		o.operands = []string{"%+"}
	}
	for _, operand := range o.operands {
		if job := ownJob(r, args[0], operand); job != nil {
			chosen = append(chosen, job)
		} else if status = failure; !strings.HasPrefix(operand, "%") {
			complain(r, args[0], "%s: no such job", operand)
		}
	}
	for _, job := range chosen {
		if !o.has('h') && (!o.has('r') || !isDone(job)) {
			r.Forget(job)
		}
	}
	return status
}

func wait(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "fnp:")
	switch {
	case !ok:
		return misuse
	case o.has('p') && !state.IsReference(o.value('p')):
		return notIdentifier(r, args[0], o.value('p'))
	case o.has('p'):
		unset(r, []string{"unset", "-v", o.value('p')})
	}
	if o.has('n') {
		return waitAny(r, &o)
	} else if len(o.operands) == 0 {
		return waitAll(r)
	}
	for _, operand := range o.operands {
		pid, isPID := integer(operand)
		job := ownJob(r, args[0], operand)
		finished, known := r.FinishedStatus(int(pid))
		switch {
		case job != nil:
			if interrupted := r.WaitUntil(func() bool { return isDone(job) }); interrupted != 0 {
				return interrupted
			}
			status = reap(r, job, &o)
		case isPID && known:
			status = finished
		case isPID:
			complain(r, args[0], "pid %d is not a child of this shell", pid)
			fallthrough
		case strings.HasPrefix(operand, "%"):
			status = statusUnknown
		default:
			status = complain(r, args[0], "`%s': not a pid or valid job spec", operand)
		}
	}
	return status
}

func reap(r *runner, job *interp.Job, o *options) int {
	status, _ := job.Status()
	if r.Forget(job); o.has('p') {
		assign(r, "wait", o.value('p'), strconv.Itoa(job.PID))
	}
	return status
}

func waitAll(r *runner) int {
	all, own := r.Jobs()
	for _, job := range all {
		if !own || job.ID == 0 && job.PID != r.LastJob {
			continue
		} else if interrupted := r.WaitUntil(func() bool { return isDone(job) }); interrupted != 0 {
			return interrupted
		}
		r.Forget(job)
	}
	r.ForgetFinished()
	return 0
}

func waitAny(r *runner, o *options) int {
	var waiting []*interp.Job
	if _, own := r.Jobs(); own && len(o.operands) == 0 {
		waiting = listed(r)
	}
	for _, operand := range o.operands {
		if job := ownJob(r, "wait", operand); job != nil {
			waiting = append(waiting, job)
		} else if !strings.HasPrefix(operand, "%") {
			complain(r, "wait", "%s: no such job", operand)
		}
	}
	if len(waiting) == 0 {
		return statusUnknown
	} else if interrupted := r.WaitUntil(func() bool { return slices.ContainsFunc(waiting, isDone) }); interrupted != 0 {
		return interrupted
	}
	return reap(r, waiting[slices.IndexFunc(waiting, isDone)], o)
}

func noJobControl(r *runner, args []string) int {
	if r.Flags&state.Monitor != 0 || r.Interactive() {
		return r.Unsupported(args[0], "job control")
	}
	return complain(r, args[0], "no job control")
}
