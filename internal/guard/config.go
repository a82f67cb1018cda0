package guard

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/whelk-sh/whelk/internal/glob"
)

const (
	configFile = "$XDG_CONFIG_HOME/whelk/guard.toml"
	// allowedFile is written by [AllowHosts], so that the user's own file and its comments are never rewritten.
	allowedFile = "$XDG_CONFIG_HOME/whelk/guard-allowed.toml"
	projectFile = "whelk-guard.toml"
)

// Config is the built-in profiles and aliases, with the user's changes.
type Config struct {
	// File is where the user's changes are, or would be.
	File     string
	Profiles []Profile
	Aliases  map[string]Alias
}

// LoadConfig reads the user's files, which need not exist.
func LoadConfig(environ []string) (*Config, error) {
	u, err := newUser(environ)
	if err != nil {
		return nil, err
	}
	own, errOwn := readDocument(u.place(configFile))
	allowed, errAllowed := readDocument(u.place(allowedFile))
	if err := errors.Join(errOwn, errAllowed); err != nil {
		return nil, err
	}
	c := &Config{File: own.path, Profiles: Builtins(), Aliases: BuiltinAliases()}
	for i := range c.Profiles {
		c.Profiles[i].Rules = c.Profiles[i].Rules.Plus(allowed.Profiles[c.Profiles[i].Name].Rules)
	}
	defined := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(own.Profiles)) {
		if err := c.define(name, own, allowed, defined); err != nil {
			return nil, err
		}
	}
	for i := range c.Profiles {
		c.Profiles[i].Rules = c.Profiles[i].Rules.Plus(own.Rules)
	}
	for _, name := range slices.Sorted(maps.Keys(own.Aliases)) {
		if err := c.alias(name, own); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Config) find(name string) int {
	return slices.IndexFunc(c.Profiles, func(p Profile) bool { return p.Name == name })
}

// Profile finds one by name.
func (c *Config) Profile(name string) (Profile, error) {
	if i := c.find(strings.ToLower(name)); i >= 0 {
		return c.Profiles[i], nil
	}
	var names []string
	for _, p := range c.Profiles {
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("there is no profile %q; there are %s", name, strings.Join(names, ", "))
}

// define applies a profile's table, after that of the profile it extends. While it does, the name is in defined as false.
func (c *Config) define(name string, own, allowed *document, defined map[string]bool) error {
	table, written := own.Profiles[name]
	if done, begun := defined[name]; done || !written {
		return nil
	} else if begun {
		return own.errorAt("profiles."+name+".extends", "the profile %s extends itself", name)
	}
	defined[name] = false
	i := c.find(name)
	if i >= 0 && table.Extends != "" {
		return own.errorAt("profiles."+name+".extends", "%s is built in, and cannot extend another profile", name)
	} else if i < 0 {
		base := Profile{Summary: "your own"}
		if table.Extends != "" {
			err := c.define(table.Extends, own, allowed, defined)
			if err != nil {
				return err
			} else if base, err = c.Profile(table.Extends); err != nil {
				return own.errorAt("profiles."+name+".extends", "%v", err)
			}
			base.Summary = "your own, on top of " + base.Name
		}
		base.Name, base.Rules = name, base.Rules.Plus(allowed.Profiles[name].Rules)
		i, c.Profiles = len(c.Profiles), append(c.Profiles, base)
	}
	p := &c.Profiles[i]
	p.Rules, p.Env, p.Caches = p.Rules.Plus(table.Rules), slices.Concat(p.Env, table.Env), slices.Concat(p.Caches, table.Caches)
	defined[name] = true
	return nil
}

func (c *Config) alias(name string, own *document) error {
	table, alias := own.Aliases[name], c.Aliases[name]
	if table.Off {
		delete(c.Aliases, name)
		return nil
	}
	if table.Profile != "" {
		alias.Profile = table.Profile
	}
	if table.Subcommands != nil {
		alias.Subcommands, alias.Except = table.Subcommands, nil
	}
	if table.Except != nil {
		alias.Except = table.Except
	}
	alias.DockerSocket = table.DockerSocket
	if alias.Profile == "" {
		return own.errorAt("aliases."+name, "the alias %s needs a profile", name)
	} else if _, err := c.Profile(alias.Profile); err != nil {
		return own.errorAt("aliases."+name+".profile", "%v", err)
	}
	c.Aliases[name] = alias
	return nil
}

// AllowHosts lets a profile reach some hosts from now on, and says in which file that is noted.
func AllowHosts(environ []string, profile string, hosts []string) (file string, err error) {
	u, err := newUser(environ)
	if err := errors.Join(err, Rules{AllowNet: hosts}.Check()); err != nil {
		return "", err
	}
	d, err := readDocument(u.place(allowedFile))
	if err != nil {
		return "", err
	}
	table := d.Profiles[profile]
	table.AllowNet = slices.Compact(slices.Sorted(slices.Values(append(table.AllowNet, hosts...))))
	d.Profiles[profile] = table
	text, err := toml.Marshal(d)
	if err != nil {
		return "", err
	}
	return d.path, WriteWhole(d.path, "# Written by \"whelk guard allow\". Take a host out to block it again.\n"+string(text))
}

// projectRules reads the files from dir up to the top of the project, and keeps only what tightens.
func projectRules(dir, project string) (rules Rules, warnings []string, err error) {
	for ; under(dir, project) && dir != "/"; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, projectFile)
		if filepath.Base(realPath(path)) != projectFile { // the errors would quote it
			return Rules{}, nil, fmt.Errorf("%s is a link to a file of another name", path)
		}
		d, err := readDocument(path)
		if err != nil {
			return Rules{}, nil, err
		}
		for _, key := range d.keys {
			first, _, _ := strings.Cut(key.name, ".")
			if key.assigned && !slices.Contains([]string{"version", "deny-read", "deny-write", "scrub-env"}, first) {
				warnings = append(warnings, fmt.Sprintf("%s:%d: %s is ignored: a project can only tighten the guard, with deny-read, deny-write and scrub-env", d.path, key.line, key.name))
			}
		}
		for i, pattern := range d.DenyRead {
			if strings.HasPrefix(pattern, "./") || strings.HasPrefix(pattern, "../") {
				d.DenyRead[i] = filepath.Join(glob.Escape(dir), pattern)
			}
		}
		for i, name := range d.DenyWrite {
			if !strings.HasPrefix(name, "~") {
				d.DenyWrite[i] = joinRelative(dir, name)
			}
		}
		rules = rules.Plus(Rules{DenyRead: d.DenyRead, DenyWrite: d.DenyWrite, ScrubEnv: d.ScrubEnv})
	}
	return rules, warnings, nil
}
