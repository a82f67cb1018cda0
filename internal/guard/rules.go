package guard

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/netpolicy"
)

// Rules loosen or tighten a profile. What tightens wins.
type Rules struct {
	AllowNet   []string `toml:"allow-net,omitempty"`
	AllowEnv   []string `toml:"allow-env,omitempty"`
	AllowRead  []string `toml:"allow-read,omitempty"`
	AllowWrite []string `toml:"allow-write,omitempty"`
	DenyRead   []string `toml:"deny-read,omitempty"`
	DenyWrite  []string `toml:"deny-write,omitempty"`
	ScrubEnv   []string `toml:"scrub-env,omitempty"`
}

// RuleList is one kind of rule. Its name is that of a flag and of a key in TOML.
type RuleList struct {
	Name, Value, Help string
	Items             *[]string
	check             func(string) error
}

// Lists gives each kind.
func (r *Rules) Lists() []RuleList {
	return []RuleList{
		{"allow-net", "HOST[:PORT]", "reach this host, which may be *.DOMAIN", &r.AllowNet, checkHost},
		{"allow-env", "NAME", "pass this variable, though it holds a secret", &r.AllowEnv, checkVariable},
		{"allow-read", "PATH", "read this file or directory", &r.AllowRead, checkPath},
		{"allow-write", "PATH", "read and write this file or directory", &r.AllowWrite, checkPath},
		{"deny-read", "GLOB", "hide the files that match", &r.DenyRead, checkGlob},
		{"deny-write", "PATH", "keep this file or directory read-only", &r.DenyWrite, checkPath},
		{"scrub-env", "NAME", "remove this variable", &r.ScrubEnv, checkVariable},
	}
}

// Plus returns the rules of both.
func (r Rules) Plus(more Rules) Rules {
	others := more.Lists()
	for i, list := range r.Lists() {
		*list.Items = slices.Concat(*list.Items, *others[i].Items)
	}
	return r
}

// Check finds the first malformed rule.
func (r Rules) Check() error {
	for _, list := range r.Lists() {
		for _, item := range *list.Items {
			if err := list.check(item); err != nil {
				return fmt.Errorf("%s %q: %w", list.Name, item, err)
			}
		}
	}
	return nil
}

func checkHost(rule string) error {
	if _, err := netpolicy.ParseRule(rule); err != nil {
		return errors.New("expected HOST[:PORT], where HOST is a name, an address or *.DOMAIN")
	} else if strings.Contains(authorityOf(rule), "/") {
		return errors.New("a path cannot be held, since the guard does not look inside TLS; name the host alone")
	}
	return nil
}

// authorityOf is a rule of the network without its scheme.
func authorityOf(rule string) string {
	if _, rest, found := strings.Cut(rule, "://"); found {
		rule = rest
	}
	return strings.ToLower(strings.TrimRight(strings.TrimSpace(rule), "/"))
}

func checkVariable(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.ContainsAny(pattern, "=,$ \t\x00") {
		return errors.New("expected the name of one variable, in which * is any text")
	}
	return nil
}

func checkPath(name string) error {
	if name == "" || strings.Contains(name, "\x00") {
		return errors.New("expected a path")
	}
	return nil
}

func checkGlob(pattern string) error {
	if clean := path.Clean(pattern); clean == "." || clean == "/" || checkPath(pattern) != nil {
		return errors.New("expected a glob of files")
	}
	return nil
}
