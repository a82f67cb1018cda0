package bash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

// ReadOnly keeps scripts from changing anything at or below the given paths, or
// with none, anywhere. Devices such as /dev/null still take writes.
func ReadOnly(paths ...string) Option {
	return func(c *config) error {
		if c.files.policy.ReadOnly = append(c.files.policy.ReadOnly, paths...); len(paths) == 0 {
			c.files.policy.ReadOnly = append(c.files.policy.ReadOnly, "/")
		}
		return nil
	}
}

// ReadOnlyWithin is [ReadOnly] everywhere, and also hides every file that is not
// at or below the given paths, wherever a link leads. Commands, devices and the
// files that name the user and the host stay. Several uses add up.
func ReadOnlyWithin(paths ...string) Option {
	return func(c *config) error {
		if len(paths) == 0 {
			return errors.New("bash: ReadOnlyWithin needs a path")
		}
		c.files.policy.Only = append(c.files.policy.Only, paths...)
		return ReadOnly()(c)
	}
}

// HidePaths makes files seem not to exist, in mounts and in memory, and keeps
// scripts from making them. A glob such as ".env", "*.pem" or ".git/config"
// matches at any depth unless it starts with a slash; see [vfs.Policy].
func HidePaths(globs ...string) Option {
	return func(c *config) error {
		c.files.policy.Hide = append(c.files.policy.Hide, globs...)
		return nil
	}
}

// DenyPaths is [HidePaths] for files that are listed, but cannot be read, changed or moved.
func DenyPaths(globs ...string) Option {
	return func(c *config) error {
		c.files.policy.Deny = append(c.files.policy.Deny, globs...)
		return nil
	}
}

func (s *Shell) restrict() error {
	p := s.config.files.policy
	if len(p.ReadOnly)+len(p.Hide)+len(p.Deny) == 0 {
		return nil
	}
	resolved := vfs.Policy{Hide: p.Hide, Deny: p.Deny}
	for _, name := range p.ReadOnly {
		resolved.ReadOnly = append(resolved.ReadOnly, s.absolute(name))
	}
	if len(p.Only) > 0 {
		resolved.Only = []string{"/bin", "/usr/bin", "/dev", "/etc/passwd", "/etc/group", "/etc/hostname"}
		resolved.Enter = []string{s.config.directory(), s.config.user.Home}
	}
	for _, name := range p.Only {
		resolved.Only = append(resolved.Only, s.absolute(name))
	}
	if err := s.fs.Restrict(resolved); err != nil {
		return fmt.Errorf("bash: %w", err)
	}
	return nil
}

// AllowCommands removes every program but those named, whatever starts it.
// Shell builtins stay. After a name come the options that it is refused, each
// behind "!", as in "sort !-o !--output" or "find !-delete". A short option is
// found in a bundle too, and a long one when abbreviated; list both spellings.
// Several uses add up.
func AllowCommands(rules ...string) Option {
	return func(c *config) error {
		if c.allowed == nil {
			allowed := allowlist{}
			c.allowed, c.filters = allowed, append(c.filters, func(name string) bool { _, ok := allowed[name]; return ok })
		}
		for _, rule := range rules {
			if err := c.allowed.add(rule); err != nil {
				return err
			}
		}
		return nil
	}
}

// allowlist maps a command to the options that it is refused.
type allowlist map[string][]string

func (a allowlist) add(rule string) error {
	words := strings.Fields(rule)
	if len(words) == 0 || strings.ContainsAny(words[0], "/!,") {
		return fmt.Errorf("bash: the rule %q does not start with a command's name", rule)
	}
	refused := a[words[0]]
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "!-") || strings.Trim(word, "!-") == "" {
			return fmt.Errorf("bash: in the rule %q, %q is not a refused option such as !-i", rule, word)
		}
		refused = append(refused, word[1:])
	}
	a[words[0]] = refused
	return nil
}

func (a allowlist) refusesOptions() bool {
	for _, refused := range a {
		if len(refused) > 0 {
			return true
		}
	}
	return false
}

// check looks past "--" too, since that may be the value of an option.
func (a allowlist) check(_ context.Context, c *Command) error {
	name, args := c.Name, c.Args
	if name == "tar" && len(args) > 0 && !strings.HasPrefix(args[0], "-") { // its first options need no dash
		args = append([]string{"-" + args[0]}, args[1:]...)
	}
	for _, option := range a[name] {
		if slices.ContainsFunc(args, func(arg string) bool { return maySpell(arg, option) }) {
			return Refusal("the option " + option + " is not allowed")
		}
	}
	return nil
}

func maySpell(arg, option string) bool {
	long, _, _ := strings.Cut(arg, "=")
	switch {
	case strings.HasPrefix(arg, "--"):
		return len(long) > 2 && strings.HasPrefix(option, long)
	case len(option) == 2:
		return strings.HasPrefix(arg, "-") && strings.Contains(arg[1:], option[1:])
	}
	return long == option
}

// WithHostEnv is [WithEnv] for variables of the host, such as os.Environ(). It
// drops those whose name or value looks like a secret, and those that describe
// the host's own session: HOME, PATH, PWD, USER and the like.
func WithHostEnv(pairs ...string) Option {
	return func(c *config) error {
		for _, pair := range pairs {
			switch name, _, _ := strings.Cut(pair, "="); name {
			case "", "_", "HOME", "PATH", "PWD", "OLDPWD", "USER", "LOGNAME", "HOSTNAME", "SHELL", "SHLVL", "TMPDIR", "BASH_ENV", "ENV":
			default:
				c.hostEnv = append(c.hostEnv, pair)
			}
		}
		return checkPairs(c.hostEnv)
	}
}

// WithSecretNames adds to the names of variables that are known to hold
// secrets, for [WithHostEnv], traces, logs and snapshots.
func WithSecretNames(names ...string) Option {
	return func(c *config) error {
		c.secretNames = append(c.secretNames, names...)
		return nil
	}
}
