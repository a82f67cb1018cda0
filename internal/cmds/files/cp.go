package files

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var cpSpec = getopt.Spec{
	Usage: "[OPTION]... SOURCE... DESTINATION\nCopy SOURCE to DESTINATION, or each SOURCE into that directory.",
	Options: []string{
		"a|archive", "attributes-only", "b", "backup[=CONTROL]", "copy-contents", "d", "f|force", "i|interactive", "H", "l|link",
		"L|dereference", "n|no-clobber", "P|no-dereference", "p", "preserve[=ATTR_LIST]", "no-preserve=ATTR_LIST", "parents",
		"R|r|recursive", "reflink[=WHEN]", "remove-destination", "sparse=WHEN", "strip-trailing-slashes", "s|symbolic-link",
		"S|suffix=SUFFIX", "t|target-directory=DIRECTORY", "T|no-target-directory", "u|update[=WHICH]", "v|verbose",
		"x|one-file-system", "Z|context[=CTX]",
	},
}

func cp(_ context.Context, c *command.Call) error {
	options, operands, err := parse(c, &cpSpec, "missing file operand")
	if err != nil {
		return err
	}
	k := &copier{call: c}
	if err := k.configureCopy(options); err != nil {
		return err
	}
	p, err := place(c, &cpSpec, options, operands, c.FS.Stat)
	if err != nil {
		return err
	}
	parents, strip := options.has("parents"), options.has("strip-trailing-slashes")
	if parents && !p.inDirectory {
		return cpSpec.Fail(c, "with --parents, the destination must be a directory")
	}
	k.several = len(p.sources) > 1
	return each(c, p.sources, func(source string) error {
		if strip {
			source = gnu.TrimSlashes(source)
		}
		if parents {
			return k.copyWithParents(source, p.target)
		}
		return k.copy(source, p.destination(source), nil)
	})
}

// configureCommon reads the options that cp and mv share.
func (k *copier) configureCommon(spec *getopt.Spec, options given) (err error) {
	k.verbose = options.has("v")
	if options.has("u") {
		which, err := spec.Choose(k.call, "update", cmp.Or(options.last("u").Value, "older"), "all", "none", "older")
		if err != nil {
			return err
		}
		if k.update = which == "older"; which == "none" {
			k.existing = "n"
		}
	}
	if k.backups, err = parseBackups(k.call, spec, options); err == nil && k.backups.method != "" && k.existing == "n" {
		return spec.Fail(k.call, "options --backup and --no-clobber are mutually exclusive")
	}
	return err
}

func (k *copier) configureCopy(options given) error {
	k.recursive, k.force, k.removeFirst = options.has("R", "a"), options.has("f"), options.has("remove-destination")
	k.existing, k.oneDevice = options.last("i", "n").Name, options.has("x")
	k.attributesOnly, k.readSpecial = options.has("attributes-only"), !k.recursive || options.has("copy-contents")
	k.hardLink, k.symbolicLink = options.has("l"), options.has("s")
	if k.hardLink && k.symbolicLink {
		return cpSpec.Fail(k.call, "cannot make both hard and symbolic links")
	}
	switch last := options.last("a", "d", "H", "L", "P").Name; {
	case last == "L" || last == "" && (!k.recursive || k.hardLink):
		k.follow = filetree.Always
	case last == "H":
		k.follow = filetree.Roots
	}
	for _, option := range options {
		var err error
		switch option.Name {
		case "a":
			err = k.setKept("preserve", "all")
		case "d":
			k.keep.links = true
		case "p", "preserve":
			err = k.setKept("preserve", cmp.Or(option.Value, "mode,ownership,timestamps"))
		case "no-preserve":
			err = k.setKept(option.Name, option.Value)
		case "reflink":
			_, err = cpSpec.Choose(k.call, "reflink", cmp.Or(option.Value, "always"), "auto", "always", "never")
		case "sparse":
			_, err = cpSpec.Choose(k.call, "sparse", option.Value, "never", "auto", "always")
		}
		if err != nil {
			return err
		}
	}
	return k.configureCommon(&cpSpec, options)
}

func (k *copier) setKept(option, list string) error {
	on := option == "preserve"
	for word := range strings.SplitSeq(list, ",") {
		word, err := cpSpec.Choose(k.call, option, word, "mode", "timestamps", "ownership", "links", "context", "xattr", "all")
		switch word {
		case "mode":
			k.keep.mode, k.defaultMode = on, !on
		case "timestamps":
			k.keep.times = on
		case "ownership":
			k.keep.owner = on
		case "links":
			k.keep.links = on
		case "all":
			k.keep, k.defaultMode = attributes{on, on, on, on}, !on
		case "":
			return err
		}
	}
	return nil
}

// copyWithParents first makes, under dir, the directories named in source.
func (k *copier) copyWithParents(source, dir string) error {
	c := k.call
	under := func(path string) string { return gnu.Join(gnu.TrimSlashes(dir), strings.TrimLeft(path, "/")) }
	for i := 1; i < len(gnu.TrimSlashes(source)); i++ {
		if source[i] != '/' || source[i-1] == '/' {
			continue
		}
		from, to := source[:i], under(source[:i])
		info, err := c.FS.Stat(from)
		if err == nil && !info.Mode.IsDir() {
			err = vfs.ENOTDIR
		}
		if err != nil {
			return report(c, err, "failed to get attributes of %s", from)
		}
		if err = c.FS.Mkdir(to, k.creationMode(&info)|0o700); errors.Is(err, vfs.EEXIST) {
			continue
		} else if err != nil {
			return report(c, err, "cannot make directory %s", to)
		}
		if k.verbose {
			c.Stdout.Print(from, " -> ", to, "\n")
		}
		defer func() { _ = k.finishDirectory(to, &info, true) }() // only cancellation is left unreported
	}
	return k.copy(source, under(source), nil)
}

var mvSpec = getopt.Spec{
	Usage: "[OPTION]... SOURCE... DESTINATION\nRename SOURCE to DESTINATION, or move each SOURCE into that directory.",
	Options: []string{
		"b", "backup[=CONTROL]", "f|force", "i|interactive", "n|no-clobber", "strip-trailing-slashes", "S|suffix=SUFFIX",
		"t|target-directory=DIRECTORY", "T|no-target-directory", "u|update[=WHICH]", "v|verbose", "Z|context",
	},
}

func mv(_ context.Context, c *command.Call) error {
	options, operands, err := parse(c, &mvSpec, "missing file operand")
	if err != nil {
		return err
	}
	k := &copier{call: c, moves: true, recursive: true, keep: attributes{true, true, true, true}, existing: options.last("f", "i", "n").Name}
	if err := k.configureCommon(&mvSpec, options); err != nil {
		return err
	}
	p, err := place(c, &mvSpec, options, operands, c.FS.Stat)
	if err != nil {
		return err
	}
	strip := options.has("strip-trailing-slashes")
	k.several = len(p.sources) > 1
	return each(c, p.sources, func(source string) error {
		if strip {
			source = gnu.TrimSlashes(source)
		}
		return k.copy(source, p.destination(source), nil)
	})
}

// rename moves a file whose destination has been checked; between mounts it copies, then removes.
func (k *copier) rename(j *job) error {
	c := k.call
	switch err := c.FS.Rename(j.from, j.to); {
	case err == nil:
		k.announce("renamed ", j)
		k.remember(j)
		return nil
	case errors.Is(err, vfs.EINVAL):
		return k.refuse("cannot move %s to a subdirectory of itself, %s", j.from, j.to)
	case !errors.Is(err, vfs.EXDEV):
		k.restore(j)
		return k.report(err, "cannot move %s to %s", j.from, j.to)
	}
	if j.exists() {
		remove := c.FS.Unlink
		if j.old.Mode.IsDir() {
			remove = c.FS.Rmdir
		}
		if err := remove(j.to); err != nil {
			return k.report(err, "inter-device move failed: %s to %s; unable to remove target", j.from, j.to)
		}
		j.old = vfs.Info{}
	}
	failures := k.failures
	if err := k.create(j); err != nil || k.failures > failures {
		return err
	}
	r := remover{call: c, recursive: true, verbose: k.verbose}
	return r.remove(j.from)
}
