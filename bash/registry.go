package bash

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds"
	"github.com/whelk-sh/whelk/internal/shellbuiltin"
)

// WithCommand adds a command. It replaces any of that name, a shell builtin
// too; only shell functions come before it.
func WithCommand(name string, run command.Func) Option {
	return func(c *config) error {
		c.own = append(c.own, command.Command{Name: name, Run: run})
		return checkCommand(name, run)
	}
}

func checkCommand(name string, run command.Func) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00\n") || run == nil {
		return fmt.Errorf("bash: the command %q needs a file's name and a function", name)
	}
	return nil
}

// WithExtension adds an extension's commands. They replace native commands and
// those of earlier extensions, but not shell builtins or those of [WithCommand].
func WithExtension(extension command.Extension) Option {
	return func(c *config) error {
		c.extensions = append(c.extensions, extension)
		exporter, ok := extension.(command.Exporter)
		if !ok {
			return nil
		}
		for _, pair := range exporter.Exports() {
			name, _, _ := strings.Cut(pair, "=")
			c.secretNames = append(c.secretNames, name)
		}
		return WithEnv(exporter.Exports()...)(c)
	}
}

// WithCommandFilter removes the programs for which keep returns false, however
// they are reached. It must be safe for concurrent use.
func WithCommandFilter(keep func(name string) bool) Option {
	return func(c *config) error {
		c.filters = append(c.filters, keep)
		return nil
	}
}

// Register is [WithCommand] for a shell that exists. It may be called at any time.
func (s *Shell) Register(name string, run command.Func) error {
	err := checkCommand(name, run)
	if err == nil {
		s.registry.set(name, run)
	}
	return err
}

// Unregister removes a command that [WithCommand] or [Shell.Register] added.
func (s *Shell) Unregister(name string) { s.registry.set(name, nil) }

// Commands lists the programs that scripts can run. Shell builtins are not among them.
func (s *Shell) Commands() []string { return s.registry.Names() }

// registry is the programs of one shell.
type registry struct {
	sets    []command.Set // the later wins
	filters []func(string) bool

	mu       sync.RWMutex
	own      map[string]command.Func
	hasOwn   atomic.Bool
	replaces atomic.Bool
}

func (r *registry) init(c *config) {
	r.sets, r.filters = append(make([]command.Set, 0, 1+len(c.extensions)), cmds.Native{}), c.filters
	for _, extension := range c.extensions {
		r.sets = append(r.sets, extension.Bind())
	}
	for _, own := range c.own {
		r.set(own.Name, own.Run)
	}
}

func (r *registry) set(name string, run command.Func) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run == nil {
		delete(r.own, name)
		return
	} else if r.own == nil {
		r.own = map[string]command.Func{}
	}
	r.own[name] = run
	r.hasOwn.Store(true)
	if shellbuiltin.Lookup(name) != nil {
		r.replaces.Store(true)
	}
}

func (r *registry) lookupOwn(name string) command.Func {
	if !r.hasOwn.Load() {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.own[name]
}

// Allows reports whether the filters let a program run.
func (r *registry) Allows(name string) bool {
	for _, keep := range r.filters {
		if !keep(name) {
			return false
		}
	}
	return true
}

func (r *registry) Resolve(name string) (primary, fallback command.Func) {
	primary = r.lookupOwn(name)
	for _, set := range slices.Backward(r.sets) {
		switch found, ok := set.Lookup(name); {
		case !ok:
		case primary == nil && !found.Fallback:
			primary = found.Run
		case fallback == nil:
			fallback = found.Run
		}
	}
	return primary, fallback
}

func (r *registry) Replaces(name string) bool {
	return r.replaces.Load() && (name == "" || r.lookupOwn(name) != nil && shellbuiltin.Lookup(name) != nil)
}

func isInternal(name string) bool {
	builtin := shellbuiltin.Lookup(name)
	return name == "bash" || name == "sh" || builtin != nil && builtin.Program
}

func (r *registry) Has(name string) bool {
	for _, set := range r.sets {
		if _, ok := set.Lookup(name); ok {
			return r.Allows(name)
		}
	}
	return (r.lookupOwn(name) != nil || isInternal(name)) && r.Allows(name)
}

func (r *registry) Names() []string {
	names := append(slices.DeleteFunc(shellbuiltin.Names(), func(name string) bool { return !isInternal(name) }), "bash", "sh")
	for _, set := range r.sets {
		names = append(names, set.Names()...)
	}
	r.mu.RLock()
	names = slices.AppendSeq(names, maps.Keys(r.own))
	r.mu.RUnlock()
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !r.Allows(name) })
}

func (r *registry) Hint(name string) string {
	if !r.Allows(name) {
		return ""
	}
	return cmds.Hint(name)
}

func (r *registry) close() error {
	var errs []error
	for _, set := range r.sets {
		if closer, ok := set.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(errs...)
}
