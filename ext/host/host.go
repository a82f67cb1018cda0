// Package host lets scripts call real programs of the host, each inside the kernel's fence of "whelk guard".
//
// A program runs in the host directory behind the mount that the script is working in, and sees no other
// file of the shell's. It needs Linux on x86-64 and bubblewrap. The shell's deadline ends it, but the
// shell's limits on memory, work and disk do not bind it.
package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// Program is one that scripts may call. It takes the place of any command of the same name.
type Program struct {
	// Name is looked up in the PATH of this process.
	Name string
	// Profile is one of the guard's: npm, pip, cargo, go, terraform or minimal.
	// If empty, it is the program's usual one, or else minimal, which has no network.
	Profile string
	// ReadOnly keeps the program from changing any file.
	ReadOnly bool
	// Within, unless it is empty, lists the shell's absolute paths that are all
	// the program can read, beside programs and their libraries. It implies ReadOnly.
	Within []string
}

// Development lists the usual build tools, as far as they are installed.
func Development() []Program {
	return installed(Program{}, "git make cmake ninja cc c++ gcc g++ clang node npm npx pnpm yarn python python3 pip pip3 uv pytest cargo rustc go gofmt")
}

// ReadOnly lists programs that inspect files, as far as they are installed. Whatever their arguments, they can change none.
func ReadOnly() []Program { return ReadOnlyWithin() }

// ReadOnlyWithin is [ReadOnly], for only some of the shell's paths.
func ReadOnlyWithin(paths ...string) []Program {
	return installed(Program{Profile: "minimal", ReadOnly: true, Within: paths}, "git fd ag ack cloc tokei shellcheck nm objdump readelf size pdftotext")
}

func installed(model Program, names string) (programs []Program) {
	for name := range strings.FieldsSeq(names) {
		if _, err := exec.LookPath(name); err == nil {
			model.Name = name
			programs = append(programs, model)
		}
	}
	return programs
}

// Extension is a set of programs. One value may serve many shells.
type Extension struct {
	commands   command.List
	environ    []string
	rules      guard.Rules
	userConfig bool
}

// Option configures an extension.
type Option func(*Extension)

// AllowNet lets the programs reach further hosts, each HOST[:PORT] or *.DOMAIN.
func AllowNet(hosts ...string) Option {
	return func(e *Extension) { e.rules.AllowNet = append(e.rules.AllowNet, hosts...) }
}

// AllowEnv passes these variables of this process to the programs, secret or not. Scripts can then learn them.
func AllowEnv(names ...string) Option {
	return func(e *Extension) { e.rules.AllowEnv = append(e.rules.AllowEnv, names...) }
}

// WithUserProfiles applies the user's guard.toml, which is otherwise not read.
func WithUserProfiles() Option { return func(e *Extension) { e.userConfig = true } }

// New fails where the guard cannot work. Of two programs with one name, the later counts.
func New(programs []Program, options ...Option) (*Extension, error) {
	e := &Extension{environ: os.Environ()}
	for _, option := range options {
		option(e)
	}
	if err := e.add(programs); err != nil {
		return nil, fmt.Errorf("host: %w", err)
	}
	return e, nil
}

func (e *Extension) add(programs []Program) (err error) {
	config := &guard.Config{Profiles: guard.Builtins(), Aliases: guard.BuiltinAliases()}
	if e.userConfig {
		config, err = guard.LoadConfig(e.environ)
	}
	if err := cmp.Or(jail.Check(), err, e.rules.Check()); err != nil {
		return err
	}
	for _, program := range programs {
		profile, err := config.Profile(cmp.Or(program.Profile, config.Aliases[program.Name].Profile, "minimal"))
		if err != nil {
			return err
		} else if _, err := exec.LookPath(program.Name); err != nil || strings.Contains(program.Name, "/") {
			return fmt.Errorf("%q is not the name of a program in PATH", program.Name)
		} else if i := slices.IndexFunc(program.Within, func(name string) bool { return !path.IsAbs(name) }); i >= 0 {
			return fmt.Errorf("the path %q is not absolute", program.Within[i])
		}
		e.commands = slices.DeleteFunc(e.commands, func(c command.Command) bool { return c.Name == program.Name })
		e.commands = append(e.commands, command.Command{Name: program.Name, Run: func(ctx context.Context, c *command.Call) error {
			return e.run(ctx, c, program, profile)
		}})
	}
	return nil
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set { return e.commands }
