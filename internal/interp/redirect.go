package interp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// openFileCost is charged for each redirection while it lasts.
const openFileCost = 256

var errAmbiguous = errors.New("ambiguous redirect")

type redirect struct {
	*ast.Redirect
	fd     int
	target expand.Fields
	text   expand.Text // of a here-document or here-string
}

func (r *Runner) compileRedirects(nodes []*ast.Redirect) []redirect {
	var redirects []redirect
	for _, node := range nodes {
		d := redirect{Redirect: node, fd: node.FD}
		if d.fd < 0 && node.Op[0] == '<' {
			d.fd = 0
		} else if d.fd < 0 {
			d.fd = 1
		}
		switch {
		case node.Body != nil:
			d.text = r.CompileDocument(node.Body)
		case node.Op == "<<<":
			d.text = r.CompileText(node.Target)
		case strings.HasPrefix(node.Op, "<<"): // its line ended inside a substitution
			d.text = func(*expand.Context) string { return "" }
		default:
			d.target = r.CompileFields(node.Target)
		}
		redirects = append(redirects, d)
	}
	return redirects
}

// redirected compiles a compound command with redirections.
func (r *Runner) redirected(s *ast.Stmt, body Code) Code {
	redirects := r.compileRedirects(s.Redirects)
	return func(r *Runner) {
		m := r.mark()
		defer r.undoRedirects(len(r.saved))
		if r.Line = s.Line; r.redirect(redirects) {
			body(r)
		} else {
			r.finish(1)
		}
		r.release(m)
	}
}

// undoRedirects is restoreDescriptors for a deferred call. A failure that is
// unwinding is reported first, since its message belongs under the redirections.
func (r *Runner) undoRedirects(height int) {
	fault := recover()
	if failure, ok := fault.(*state.Failure); ok {
		_ = r.Attempt(func() { r.report(failure) }) // the failure goes on either way
		fault = &state.Failure{Fatal: failure.Fatal, Arithmetic: failure.Arithmetic}
	}
	if r.restoreDescriptors(min(height, len(r.saved))); fault != nil {
		panic(fault)
	}
}

// redirect applies redirections until restoreDescriptors. If one fails, it says so.
func (r *Runner) redirect(redirects []redirect) bool {
	for i := range redirects {
		r.Hold(openFileCost)
		substitutions := len(r.substitutions)
		err := r.apply(&redirects[i])
		if r.closeSubstitutions(substitutions); err != nil {
			r.Warn("%v", err)
			return false
		}
	}
	return true
}

func (r *Runner) apply(d *redirect) error {
	if d.text != nil {
		text := d.text(&r.Context)
		if d.Op == "<<<" {
			r.Hold(len(text))
			text += "\n"
		}
		return r.place(d, r.textFile(text))
	}
	start := len(r.Fields)
	d.target(&r.Context)
	fields := r.Fields[start:]
	if r.Fields = r.Fields[:start]; len(fields) != 1 {
		return fmt.Errorf("%s: %w", d.Target.Text, errAmbiguous)
	}
	name, both := fields[0], d.Op[0] == '&'
	if strings.HasSuffix(d.Op, "&") {
		digits := strings.TrimSuffix(name, "-")
		if both = strings.Trim(digits, "0123456789") != ""; !both {
			return r.duplicate(d, digits, digits != name)
		} else if d.Op == "<&" || d.fd != 1 || d.Variable != "" {
			return fmt.Errorf("%s: %w", name, errAmbiguous)
		}
	}
	file, err := r.open(d.Op, name)
	if err != nil {
		return fmt.Errorf("%.5000s: %w", name, err)
	}
	if err = r.place(d, file); both && err == nil {
		r.redirectTo(2, file.Dup(r.ctx))
	}
	return err
}

// textFile keeps its text charged for as long as any process has it open.
func (r *Runner) textFile(text string) *vfs.File {
	const free = 1 << 10
	if len(text) <= free {
		return vfs.NewText(r.ctx, text)
	}
	r.Charge(len(text))
	r.Meter.Detach(len(text))
	b := r.Session.Budget
	return vfs.NewStream(r.ctx, vfs.Stream{Reader: strings.NewReader(text), Closed: func() { b.Release(int64(len(text))) }})
}

func (r *Runner) open(op, name string) (*vfs.File, error) {
	flags := vfs.WriteOnly | vfs.Create | vfs.Truncate
	switch op {
	case "<":
		flags = vfs.ReadOnly
	case "<>":
		flags = vfs.ReadWrite | vfs.Create
	case ">>", "&>>":
		flags = vfs.WriteOnly | vfs.Create | vfs.Append
	case ">|":
	default:
		if r.Flags&state.NoClobber != 0 {
			if info, err := r.FS.Stat(name); err == nil && info.Mode.IsRegular() {
				return nil, errors.New("cannot overwrite existing file")
			} else if err != nil {
				flags |= vfs.Exclusive // so that it can serve as a lock
			}
		}
	}
	if strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/") {
		r.Session.note(Note{Command: "bash", Feature: name[:8]})
		return nil, errors.New("sockets are not supported by whelk")
	}
	r.Work(200)
	file, err := r.FS.OpenFile(name, flags, 0o666)
	r.CheckIO(err)
	return file, err
}

// place gives file the descriptor that d names.
func (r *Runner) place(d *redirect, file *vfs.File) (err error) {
	fd := d.fd
	if d.Variable != "" {
		if fd, err = r.freeDescriptor(10, 1); err != nil {
			err = fmt.Errorf("redirection error: cannot duplicate fd: %w", err)
		} else if err = r.Assign(r.Reference(d.Variable), strconv.Itoa(fd), false); err != nil {
			r.Warn("%v", err)
			err = errors.New(d.Variable + ": cannot assign fd to variable")
		}
	} else if fd >= r.descriptorLimit {
		err = fmt.Errorf("%d: %w", fd, vfs.EBADF)
	}
	switch {
	case err != nil:
		descriptor{file: file, owned: true}.close()
	case d.Variable != "" && r.Shopts&state.VarRedirClose == 0:
		r.install(fd, file)
	default:
		r.redirectTo(fd, file)
	}
	return err
}

// Reference reads name or name[subscript], which must be valid.
func (r *Runner) Reference(text string) state.Ref {
	name, subscript, _, _ := parse.SplitSubscript(text)
	return state.Ref{Sym: r.Intern(name), Subscript: subscript}
}

// duplicate handles >&N, >&N- and >&-.
func (r *Runner) duplicate(d *redirect, digits string, closes bool) error {
	if digits == "" && closes {
		return r.closeNamed(d)
	}
	from, err := strconv.Atoi(digits)
	if err == nil && from == d.fd && d.Variable == "" {
		return nil
	}
	file := r.File(from)
	if err != nil || file == nil {
		return fmt.Errorf("%s: %w", d.Target.Text, vfs.EBADF)
	}
	if err = r.place(d, file.Dup(r.ctx)); err == nil && closes {
		r.install(from, nil)
	}
	return err
}

func (r *Runner) closeNamed(d *redirect) error {
	if d.Variable == "" {
		if d.fd < r.descriptorLimit {
			r.redirectTo(d.fd, nil)
		}
		return nil
	}
	ref := r.Reference(d.Variable)
	text, _ := r.Text(ref.Sym)
	if ref.Subscript != "" {
		text, _ = r.Element(ref)
	}
	fd, err := strconv.Atoi(text)
	if err != nil || fd < 0 {
		return fmt.Errorf("%s: %w", d.Variable, errAmbiguous)
	} else if r.File(fd) != nil {
		r.redirectTo(fd, nil)
	}
	return nil
}
