package rg

import (
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// prepareFilters compiles the globs, file types and ignore files of the options.
func (r *ripgrep) prepareFilters() error {
	for _, o := range r.globs {
		x, err := r.userRule(o.Value, o.Name == "iglob" || r.on["glob-case-insensitive"])
		if err != nil {
			return err
		}
		// A glob is an ignore rule turned around.
		x.verdict = ignored + admitted - x.verdict
		r.overrides, r.globsRequired = append(r.overrides, x), r.globsRequired || x.verdict == admitted
	}
	if len(r.typing) > 0 || r.on["type-list"] {
		return r.prepareTypes()
	}
	return nil
}

func (r *ripgrep) userRule(glob string, fold bool) (rule, error) {
	x, err := r.parseRule(glob, fold)
	if err == errBadGlob { //nolint:errorlint // it is never wrapped
		err = r.fatal("error parsing glob '%s': %v", glob, err)
	}
	return x, err
}

func (r *ripgrep) defineTypes() (map[string][]string, error) {
	types := map[string][]string{}
	for line := range strings.Lines(builtinTypes) {
		words := strings.Fields(line)
		types[words[0]] = words[1:]
	}
	for _, o := range r.typing {
		switch name, glob, ok := strings.Cut(o.Value, ":"); {
		case o.Name == "type-clear":
			delete(types, name)
		case o.Name != "type-add":
		case !ok:
			return nil, r.fatal("invalid definition (format is type:glob, e.g., html:*.html)")
		case strings.HasPrefix(glob, "include:"):
			for other := range strings.SplitSeq(strings.TrimPrefix(glob, "include:"), ",") {
				if err := r.call.Meter.Reserve(32 * len(types[other])); err != nil {
					return nil, err
				}
				types[name] = append(types[name], types[other]...)
			}
		default:
			types[name] = append(types[name], glob)
		}
	}
	return types, nil
}

func (r *ripgrep) prepareTypes() error {
	types, err := r.defineTypes()
	if err != nil {
		return err
	}
	if r.on["type-list"] {
		for _, name := range slices.Sorted(maps.Keys(types)) {
			r.call.Stdout.Print(name, ": ", strings.Join(slices.Sorted(slices.Values(types[name])), ", "), "\n")
		}
		return command.Exit(0)
	}
	for _, o := range r.typing {
		if o.Name != "t" && o.Name != "T" {
			continue
		}
		globs := types[o.Value]
		if o.Value == "all" {
			globs = slices.Concat(slices.Collect(maps.Values(types))...)
		} else if globs == nil {
			return r.fatal("unrecognized file type: %s", o.Value)
		}
		for _, glob := range globs {
			x, err := r.userRule(glob, false)
			if err != nil {
				return err
			}
			if o.Name == "t" {
				x.verdict, r.typeRequired = admitted, true
			}
			r.types = append(r.types, x)
		}
	}
	return nil
}
