package interp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// CompileSubstitution compiles the commands inside a word.
func (r *Runner) CompileSubstitution(part ast.Part) expand.Text {
	var body Code
	switch p := part.(type) {
	case *ast.Process:
		return r.compileProcess(p)
	case *ast.Substitution:
		body = r.compileCaptured(p.Body)
	case *ast.Backquoted:
		script := Script{Text: p.Source, Line: p.Line, Origin: "command substitution: ", captured: true}
		body = func(r *Runner) { r.RunText(script) }
	}
	return func(c *expand.Context) string { return runnerOf(c).Capture(body) }
}

// compileCaptured is compileList, but knows $(<file).
func (r *Runner) compileCaptured(list ast.List) Code {
	if len(list) != 1 || len(list[0].Redirects) != 1 || list[0].Redirects[0].Op != "<" || list[0].Redirects[0].FD > 0 {
		return r.compileList(list)
	} else if c, ok := list[0].Command.(*ast.Simple); !ok || len(c.Words)+len(c.Assigns) > 0 {
		return r.compileList(list)
	}
	return inProcess(r.compileRedirects(list[0].Redirects), func(r *Runner) {
		buffer := lines.GetBuffer()
		defer lines.PutBuffer(buffer)
		input := r.File(0).Borrow(r.ctx)
		for r.Status = 0; ; {
			n, err := input.Read(buffer)
			if _ = r.Print(1, buffer[:n]); errors.Is(err, io.EOF) || err == error(vfs.EISDIR) { //nolint:errorlint // errnos are never wrapped
				return
			} else if r.CheckIO(err); err != nil {
				r.Exit(1)
			}
		}
	})
}

// capture gathers the output of a substitution, which jobs may write to as well.
type capture struct {
	mu     sync.Mutex
	meter  budget.Meter
	data   []byte
	taken  bool
	closed bool
	wake   chan struct{}
	small  [64]byte
}

func (c *capture) Write(p []byte) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.taken {
		return 0, vfs.EPIPE
	} else if c.data, err = budget.Grow(&c.meter, c.data, len(p), 1); err != nil {
		return 0, err
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

func (c *capture) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.wake != nil {
		close(c.wake)
	}
}

// wait returns once every writer is gone.
func (c *capture) wait(ctx context.Context) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	c.wake = make(chan struct{})
	c.mu.Unlock()
	select {
	case <-c.wake:
	case <-ctx.Done():
		state.Check(context.Cause(ctx))
	}
}

func (c *capture) take() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = true
	c.meter.Close()
	return c.data
}

// Capture runs body in a subshell and returns its output as $(...) does.
func (r *Runner) Capture(body Code) string {
	child := r.fork(r.ctx, false)
	output := new(capture)
	output.meter.Init(r.ctx, r.Session.Budget)
	output.data = output.small[:0]
	defer output.take()
	child.install(1, vfs.NewStream(r.ctx, vfs.Stream{Writer: output, Closed: output.close}))
	child.traceDepth, child.loops, child.disposable = r.traceDepth+1, r.loops, true
	if r.Shopts&state.InheritErrExit == 0 {
		child.Flags &^= state.ErrExit
	}
	child.Flags &^= state.Verbose
	status := r.await(child, body)
	output.wait(r.ctx)
	r.Status, r.substituted = status, true

	data := output.take()
	if r.Hold(cap(data)); bytes.IndexByte(data, 0) >= 0 {
		r.Warn("warning: command substitution: ignored null byte in input")
		data = slices.DeleteFunc(data, func(b byte) bool { return b == 0 })
	}
	data = bytes.TrimRight(data, "\n")
	if len(data) > len(output.small) && len(data) > cap(data)-cap(data)/4 {
		return unsafe.String(&data[0], len(data))
	}
	return string(data)
}

func (r *Runner) compileProcess(p *ast.Process) expand.Text {
	body, childFD := r.compileCaptured(p.Body), 1
	if p.Output {
		childFD = 0
	}
	stmt := &ast.Stmt{Command: &ast.Subshell{Body: p.Body}}
	return func(c *expand.Context) string {
		r := runnerOf(c)
		fd, other := r.pipeAt(63, p.Output)
		defer descriptor{file: other, owned: true}.close()
		r.substitutions = append(r.substitutions, fd)
		r.spawn(stmt, false, func(child *Runner) {
			child.install(fd, nil)
			child.install(childFD, other.Dup(child.ctx))
			child.traceDepth++
		}, body)
		return "/dev/fd/" + strconv.Itoa(fd)
	}
}
