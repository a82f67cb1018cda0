package find

import (
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// maxCommandLine is the most bytes of arguments that -exec ... + passes at once.
const maxCommandLine = 128 << 10

func (p *parser) action(name string) predicate {
	f := p.finder
	switch name {
	case "-prune":
		p.prunes = true
		return func(*filetree.Entry) bool { f.pruned = true; return true }
	case "-quit":
		return func(*filetree.Entry) bool { return f.check(errQuit) }
	case "-delete":
		p.hasAction, p.deletes, p.depthFirst = true, true, true
		return f.remove
	case "-exec", "-execdir", "-ok", "-okdir":
		p.hasAction = true
		return p.execAction(name)
	case "-print", "-print0", "-printf", "-ls":
		return p.printAction(name, name[1:], p.Call.Stdout)
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		return p.printAction(name, name[2:], p.output(p.argument(name)))
	}
	return nil
}

func (p *parser) printAction(name, kind string, out *command.Output) predicate {
	switch p.hasAction = true; kind {
	case "print0":
		return p.printName(out, 0)
	case "printf":
		return p.formatAction(out, p.argument(name))
	case "ls":
		return p.listAction(out)
	}
	return p.printName(out, '\n')
}

// output opens a file once, however many actions name it.
func (p *parser) output(name string) *command.Output {
	switch {
	case p.err != nil || name == "/dev/stdout":
		return p.Call.Stdout
	case name == "/dev/stderr":
		return p.Call.Stderr
	case p.outputs == nil:
		p.outputs = map[string]*command.Output{}
	}
	if p.outputs[name] == nil {
		var err error
		if p.outputs[name], err = p.Call.Create(name, vfs.Truncate); err != nil {
			p.fail("%s: %v", gnu.Curly(name), err)
		}
	}
	return p.outputs[name]
}

func (f *finder) printName(out *command.Output, end byte) predicate {
	return func(e *filetree.Entry) bool {
		_, _ = out.WriteString(e.Path)
		return f.check(out.WriteByte(end))
	}
}

func (f *finder) remove(e *filetree.Entry) bool {
	if e.Path == "." {
		return true
	}
	err := e.Dir.Unlink(e.Name)
	if e.Type.IsDir() && errors.Is(err, vfs.EISDIR) {
		err = e.Dir.Rmdir(e.Name)
	}
	if err == nil || f.ignoreRace && errors.Is(err, vfs.ENOENT) {
		return true
	}
	f.check(gnu.Report(f.Call, err, "cannot delete %s", gnu.Curly(e.Path)))
	return false
}

func (p *parser) execAction(name string) predicate {
	asks, local := strings.HasPrefix(name, "-ok"), strings.HasSuffix(name, "dir")
	end := 0
	for end < len(p.rest) && p.rest[end] != ";" && (asks || end == 0 || p.rest[end] != "+" || !strings.Contains(p.rest[end-1], "{}")) {
		end++
	}
	if end == len(p.rest) {
		return p.fail("missing argument to `%s'", name)
	} else if end == 0 {
		return p.fail("invalid argument `;' to `%s'", name)
	}
	template, batched := p.rest[:end], p.rest[end] == "+"
	p.rest = p.rest[end+1:]
	if local {
		p.checkSearchPath(name)
	}
	switch f := p.finder; {
	case !batched:
		return func(e *filetree.Entry) bool { return f.execOne(e, template, local, asks) }
	case slices.ContainsFunc(template[:end-1], func(arg string) bool { return strings.Contains(arg, "{}") }):
		return p.fail("Only one instance of {} is supported with %s ... +", name)
	case template[end-1] != "{}":
		return p.fail("In ‘%s ... {} +’ the ‘{}’ must appear by itself, but you specified %s", name, gnu.Curly(template[end-1]))
	}
	b := &batch{finder: p.finder, fixed: template[:end-1], local: local}
	p.batches = append(p.batches, b)
	return b.add
}

func (p *parser) checkSearchPath(action string) {
	path, set := p.Call.Shell.Getenv("PATH")
	for dir := range strings.SplitSeq(path, ":") {
		if set && !strings.HasPrefix(dir, "/") {
			p.fail("The relative path %s is included in the PATH environment variable, which is insecure in combination with the %s action of find.  "+
				"Please remove that entry from $PATH", gnu.Curly(dir), action)
		}
	}
}

// locate returns where to run a command on e, and what to call e there.
func locate(e *filetree.Entry, local bool) (dir, name string) {
	if base := gnu.Base(e.Path); local && base != "/" {
		return gnu.Dir(e.Path), "./" + base + strings.Repeat("/", min(len(e.Path)-len(gnu.TrimSlashes(e.Path)), 1))
	}
	return "", e.Path
}

func (f *finder) execOne(e *filetree.Entry, template []string, local, asks bool) bool {
	launch, meter := command.Launch{Args: make([]string, len(template))}, f.Call.Meter
	var name string
	launch.Dir, name = locate(e, local)
	for i, arg := range template {
		size := strings.Count(arg, "{}") * len(name)
		if !f.check(meter.Reserve(size)) {
			return false
		}
		defer meter.Release(size)
		launch.Args[i] = strings.ReplaceAll(arg, "{}", name)
	}
	if asks {
		if yes, err := gnu.Confirm(f.Call, "< %s ... %s > ? ", launch.Args[0], e.Path); !f.check(err) || !yes {
			return false
		}
		launch.Stdin = vfs.NewText(f.ctx, "")
	}
	_, _ = e.Info() // later tests see the file as it was, even if the command removes it
	return f.exec(launch)
}

func (f *finder) exec(launch command.Launch) (succeeded bool) {
	status, err := f.Call.Run(f.ctx, launch)
	if failure, ok := errors.AsType[*command.StartError](err); ok {
		f.Call.Warn("%s: %v", gnu.Curly(launch.Args[0]), failure.Err)
		return false
	}
	if status == 128+int(command.SIGPIPE) {
		f.Call.Warn("%s terminated by signal %d", gnu.Curly(launch.Args[0]), command.SIGPIPE)
	}
	return f.check(err) && status == 0
}

// batch gathers the names for -exec ... +.
type batch struct {
	*finder
	fixed, names []string
	local        bool
	dir          string
	size         int
}

func (b *batch) add(e *filetree.Entry) bool {
	dir, name := locate(e, b.local)
	if dir != b.dir || b.size+len(name) >= maxCommandLine {
		b.flush()
	}
	b.dir, b.names, b.size = dir, append(b.names, name), b.size+len(name)+1
	return b.check(b.Call.Meter.Reserve(len(name) + 17))
}

func (b *batch) flush() {
	if len(b.names) == 0 || b.err != nil {
		return
	}
	if !b.exec(command.Launch{Args: slices.Concat(b.fixed, b.names), Dir: b.dir}) {
		b.failed = true
	}
	b.Call.Meter.Release(b.size + 16*len(b.names))
	b.names, b.size = nil, 0
}
