// Package paths has the commands that take paths apart and resolve them.
package paths

import (
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "basename", Run: basename}, {Name: "dirname", Run: dirname},
		{Name: "readlink", Run: readlink}, {Name: "realpath", Run: realpath},
	}
}

var basenameSpec = getopt.Spec{
	Usage:   "NAME [SUFFIX]\nPrint NAME without its directories and SUFFIX.",
	Options: []string{"a|multiple", "s|suffix=SUFFIX", "z|zero"},
	InOrder: true,
}

func basename(_ context.Context, c *command.Call) error {
	options, names, err := basenameSpec.Parse(c)
	if err != nil {
		return err
	}
	multiple, suffix, end := false, "", "\n"
	for _, option := range options {
		switch option.Name {
		case "a":
			multiple = true
		case "s":
			multiple, suffix = true, option.Value
		case "z":
			end = "\x00"
		}
	}
	switch {
	case len(names) == 0:
		return basenameSpec.Fail(c, "missing operand")
	case !multiple && len(names) > 2:
		return basenameSpec.Fail(c, "extra operand %s", gnu.Curly(names[2]))
	case !multiple && len(names) == 2:
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		base := gnu.Base(name)
		c.Stdout.Print(cmp.Or(strings.TrimSuffix(base, suffix), base), end)
	}
	return nil
}

var dirnameSpec = getopt.Spec{Usage: "[OPTION] NAME...\nPrint each NAME without its last part.", Options: []string{"z|zero"}}

func dirname(_ context.Context, c *command.Call) error {
	options, names, err := dirnameSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return dirnameSpec.Fail(c, "missing operand")
	}
	for _, name := range names {
		c.Stdout.Print(gnu.Dir(name))
		_ = c.Stdout.WriteByte(gnu.Terminator(len(options) > 0))
	}
	return nil
}

var readlinkSpec = getopt.Spec{
	Usage: "[OPTION]... FILE...\nPrint the target of a symbolic link, or a file's canonical name.",
	Options: []string{
		"f|canonicalize", "e|canonicalize-existing", "m|canonicalize-missing", "n|no-newline", "q|s|quiet|silent", "v|verbose", "z|zero",
	},
}

func existence(option string) gnu.Existence { return gnu.Existence(strings.Index("fem", option)) }

func readlink(_ context.Context, c *command.Call) error {
	options, names, err := readlinkSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return readlinkSpec.Fail(c, "missing operand")
	}
	resolve, verbose, bare, end := c.FS.Readlink, false, false, "\n"
	for _, option := range options {
		switch option.Name {
		case "f", "e", "m":
			resolve = func(name string) (string, error) { return gnu.Canonical(c, name, existence(option.Name), true) }
		case "n":
			bare = true
		case "q", "v":
			verbose = option.Name == "v"
		case "z":
			end = "\x00"
		}
	}
	if bare && len(names) > 1 {
		c.Warn("ignoring --no-newline with multiple arguments")
	} else if bare {
		end = ""
	}
	return printEach(c, names, resolve, end, verbose)
}

func printEach(c *command.Call, names []string, resolve func(string) (string, error), end string, verbose bool) (status error) {
	for _, name := range names {
		path, err := resolve(name)
		switch {
		case command.Stops(err):
			return err
		case err == nil:
			c.Stdout.Print(path, end)
			continue
		case verbose:
			c.Warn("%s: %v", gnu.Name(name), err)
		}
		status = command.Exit(1)
	}
	return status
}

var realpathSpec = getopt.Spec{
	Usage: "[OPTION]... FILE...\nPrint the resolved, absolute name of each FILE.",
	Options: []string{
		"e|canonicalize-existing", "m|canonicalize-missing", "L|logical", "P|physical", "q|quiet", "relative-to=DIR",
		"relative-base=DIR", "s|strip|no-symlinks", "z|zero",
	},
}

type resolver struct {
	call     *command.Call
	must     gnu.Existence
	links    string // the last of the options L, P and s
	to, base string
}

func realpath(_ context.Context, c *command.Call) error {
	options, names, err := realpathSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return realpathSpec.Fail(c, "missing operand")
	}
	r, verbose, end := resolver{call: c}, true, "\n"
	for _, option := range options {
		switch option.Name {
		case "e", "m":
			r.must = existence(option.Name)
		case "L", "P", "s":
			r.links = option.Name
		case "q":
			verbose = false
		case "z":
			end = "\x00"
		}
	}
	for _, option := range options {
		switch option.Name {
		case "relative-to":
			r.to, err = r.directory(option.Value)
		case "relative-base":
			r.base, err = r.directory(option.Value)
		}
		if err != nil {
			return gnu.Report(c, err, "%s", gnu.Name(option.Value))
		}
	}
	r.to = cmp.Or(r.to, r.base)
	return printEach(c, names, r.relative, end, verbose)
}

func (r *resolver) resolve(name string) (string, error) {
	path, err := gnu.Canonical(r.call, name, r.must, r.links != "L" && r.links != "s")
	if err == nil && r.links == "L" {
		return gnu.Canonical(r.call, path, r.must, true)
	}
	return path, err
}

func (r *resolver) directory(name string) (string, error) {
	path, err := r.resolve(name)
	if err == nil && r.must == gnu.All {
		if info, _ := r.call.FS.Stat(path); !info.Mode.IsDir() {
			err = vfs.ENOTDIR
		}
	}
	return path, err
}

func (r *resolver) relative(name string) (string, error) {
	path, err := r.resolve(name)
	inBase := func(path string) bool { return r.base == "" || strings.HasPrefix(path+"/", gnu.Join(r.base, "")) }
	if err == nil && r.to != "" && inBase(r.to) && inBase(path) {
		path = gnu.Relative(r.to, path)
	}
	return path, err
}
