package awk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/internal/popen"
	"github.com/whelk-sh/whelk/vfs"
)

type streamKind uint8

const (
	toFile streamKind = iota
	toCommand
	fromFile
	fromCommand
	coprocess
	streamKinds
)

const (
	streamBytes  = 512
	maxProcesses = 256
)

type streamKey struct {
	name string
	kind streamKind
}

// stream is a file or a command that a redirection has opened.
type stream struct {
	streamKey
	order   int
	out     *command.Output
	in      recordReader
	process *popen.Process
}

type streams struct {
	stdout    *command.Output // the file being rewritten, under -i inplace
	open      map[streamKey]*stream
	latest    *stream
	opens     int
	processes int
	sandbox   bool
}

// failOn ends the program if err is not nil.
func (r *interp) failOn(err error, format string, args ...any) {
	if command.Stops(err) {
		r.check(err)
	} else if err != nil {
		r.fatal("%s: %v", fmt.Sprintf(format, args...), err)
	}
}

func (r *interp) refuseInSandbox(what string) {
	if r.sandbox {
		r.fatal("%s not allowed in sandbox mode", what)
	}
}

// stream finds or opens a redirection. Only a file to be read can fail softly.
func (r *interp) stream(k streamKey, operator string) (*stream, error) {
	if r.latest != nil && r.latest.streamKey == k {
		return r.latest, nil
	}
	s := r.open[k]
	if s == nil {
		s = &stream{streamKey: streamKey{r.copyOf(k.name), k.kind}, order: r.opens}
		if err := r.openStream(s, operator); err != nil {
			return nil, err
		}
		if r.opens++; r.open == nil {
			r.open = map[streamKey]*stream{}
		}
		r.open[s.streamKey] = s
		if s.in.source != nil {
			s.in.Reader = lines.NewReader(s.in.source, '\n', r.meter)
		}
		r.reserve(s.cost())
	}
	r.latest = s
	return s, nil
}

func (s *stream) cost() int {
	if s.in.Reader != nil {
		return streamBytes + len(s.name) + lines.BufferSize
	}
	return streamBytes + len(s.name)
}

func (r *interp) openStream(s *stream, operator string) (err error) {
	r.refuseInSandbox("redirection")
	r.work(2000)
	switch {
	case s.name == "":
		r.fatal("expression for `%s' redirection has null string value", operator)
	case strings.HasPrefix(s.name, "/inet"):
		r.check(r.call.Unsupported("networking through /inet"))
	case s.kind == fromFile:
		s.in.source, _, err = r.openInput(s.name)
	case s.kind == toFile:
		s.out = r.create(s.name, operator)
	default:
		r.startProcess(s)
	}
	return err
}

func (r *interp) create(name, operator string) *command.Output {
	switch name {
	case "/dev/stdout", "/dev/fd/1", "-":
		return r.call.Stdout
	case "/dev/stderr", "/dev/fd/2":
		return r.call.Stderr
	}
	how := vfs.Truncate
	if operator == ">>" {
		how = vfs.Append
	}
	out, err := r.call.Create(name, how)
	r.failOn(err, "cannot redirect to `%s'", name)
	return out
}

func (r *interp) startProcess(s *stream) {
	if r.processes >= maxProcesses {
		r.fatal("cannot open pipe `%s': %v", s.name, vfs.EMFILE)
	}
	pipes := popen.Stdin | popen.Stdout
	switch s.kind {
	case toCommand:
		pipes = popen.Stdin
	case fromCommand:
		pipes = popen.Stdout
	}
	r.flushAll()
	var err error
	s.process, err = popen.Start(r.ctx, r.call, s.name, r.environment(), pipes)
	r.check(err)
	s.out, s.in.source = s.process.In, s.process.Out
	r.processes++
}

func (r *interp) noteWrite(out *command.Output, name string, err error) {
	switch {
	case err == nil:
	case out == r.call.Stdout && !command.Stops(err):
		r.check(command.Exit(fatalStatus)) // the shell reports the error
	case out != r.call.Stdout && errors.Is(err, vfs.EPIPE):
		r.fatal("print to %q failed: %v", name, err)
	default:
		r.failOn(err, "print to %q failed", name)
	}
}

func (r *interp) flushAll() {
	r.noteWrite(r.stdout, "standard output", r.stdout.Flush())
	r.work(20 * len(r.open))
	for _, s := range r.open {
		if s.out != nil {
			r.noteWrite(s.out, s.name, s.out.Flush())
		}
	}
}

func (r *interp) flush(name string) float64 {
	if name == "" || name == "/dev/stdout" || name == "/dev/stderr" {
		r.flushAll()
		return 0
	}
	if s := r.find(name); s != nil && s.out != nil {
		r.noteWrite(s.out, name, s.out.Flush())
		return 0
	}
	r.warn("fflush: `%s' is not an open file, pipe or co-process", name)
	return -1
}

// find returns the latest stream of any kind that is called name.
func (r *interp) find(name string) (found *stream) {
	for k := range streamKinds {
		if s := r.open[streamKey{name, k}]; s != nil && (found == nil || s.order > found.order) {
			found = s
		}
	}
	return found
}

func (r *interp) closeNamed(name, end string) float64 {
	s := r.find(name)
	switch {
	case end != "" && end != "to" && end != "from":
		r.fatal("close: second argument must be `to' or `from'")
	case s == nil:
		r.publish("ERRNO", text("close of redirection that was never opened"))
		return -1
	case s.kind == coprocess && end == "to" && s.out != nil:
		_, s.out = s.out.Close(), nil // the command need not read all that it is sent
		return 0
	}
	r.noteWrite(r.stdout, "standard output", r.stdout.Flush())
	status, err := r.closeStream(s)
	r.failOn(err, "close of `%s' failed", name)
	r.meter.Release(s.cost())
	return float64(status)
}

func (r *interp) closeStream(s *stream) (status int, err error) {
	delete(r.open, s.streamKey)
	if r.latest = nil; s.in.Reader != nil {
		s.in.Close()
	}
	switch {
	case s.process != nil:
		r.processes--
		return s.process.Wait()
	case s.out != nil:
		return 0, s.out.Close()
	}
	return 0, s.in.source.Close()
}

// closeStreams closes the latest first, as gawk does.
func (r *interp) closeStreams() (first error) {
	all := make([]*stream, 0, len(r.open))
	for _, s := range r.open {
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *stream) int { return b.order - a.order })
	for _, s := range all {
		_, err := r.closeStream(s)
		if err != nil && !command.Stops(err) {
			err = r.call.Fatal(fatalStatus, "fatal: close of `%s' failed: %v", s.name, err)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (r *interp) system(code string) float64 {
	r.refuseInSandbox("'system' function")
	r.flushAll()
	process, err := popen.Start(r.ctx, r.call, r.copyOf(code), r.environment(), 0)
	r.check(err)
	status, err := process.Wait()
	r.check(err)
	return float64(status)
}

// readFrom is a redirected getline. Its result is 1, 0 at the end, or -1.
func (r *interp) readFrom(k streamKey, operator string) (line string, result float64) {
	s, err := r.stream(k, operator)
	if err == nil {
		if s.out != nil {
			r.noteWrite(s.out, s.name, s.out.Flush())
		}
		if line, ok := r.read(&s.in); ok {
			return line, 1
		}
		err = s.in.Err()
	}
	if err == nil {
		return "", 0
	} else if command.Stops(err) {
		r.check(err)
	}
	r.setErrno(err)
	return "", -1
}
