package compress

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var zgrepSpec = getopt.Spec{
	Usage:  "[OPTION]... [-e] PATTERN [FILE]...\nRun grep on each FILE, decompressed if need be.",
	Status: 2,
	Options: []string{
		"E|extended-regexp", "F|fixed-strings", "G|basic-regexp", "P|perl-regexp", "e|regexp=PATTERNS", "f|file=FILE", "i|ignore-case",
		"w|word-regexp", "x|line-regexp", "s|no-messages", "v|invert-match", "m|max-count=NUM", "b|byte-offset", "n|line-number",
		"line-buffered", "H|with-filename", "h|no-filename", "o|only-matching", "q|quiet|silent", "binary-files=TYPE", "a|text", "I",
		"L|files-without-match", "l|files-with-matches", "c|count", "T|initial-tab", "B|before-context=NUM", "A|after-context=NUM",
		"C|context=NUM", "#", "color|colour[=WHEN]", "!r|recursive", "!R|dereference-recursive", "!z|null-data", "!Z|null",
		"!include=GLOB", "!exclude=GLOB", "!exclude-dir=GLOB",
	},
}

func zgrep(ctx context.Context, c *command.Call) error {
	options, names, err := zgrepSpec.Parse(c)
	if err != nil {
		return err
	}
	var flags []string
	for _, o := range options {
		switch {
		case o.Name == "#":
			flags = append(flags, "-"+o.Value)
		case len(o.Name) > 1:
			flags = append(flags, strings.TrimSuffix("--"+o.Name+"="+o.Value, "="))
		case o.HasValue:
			flags = append(flags, "-"+o.Name, o.Value)
		default:
			flags = append(flags, "-"+o.Name)
		}
	}
	if !slices.ContainsFunc(options, func(o getopt.Option) bool { return o.Name == "e" || o.Name == "f" }) {
		if len(names) == 0 {
			return zgrepSpec.Fail(c, "missing pattern")
		}
		flags, names = append(flags, "-e", names[0]), names[1:]
	}
	if len(names) > 1 {
		flags = append([]string{"-H"}, flags...)
	}
	result := 1
	for _, name := range gnu.OrStdin(names) {
		status, err := search(ctx, c, name, flags)
		if err != nil && command.Stops(err) && !codec.IsDataError(err) {
			return err
		} else if err != nil {
			c.Warn("%s: %v", name, err)
			status = 2
		}
		if status > 1 || result == 1 {
			result = status
		}
	}
	return command.Exit(result)
}

func search(ctx context.Context, c *command.Call, name string, flags []string) (int, error) {
	in, err := c.Open(name)
	if err != nil {
		return 0, err
	}
	defer in.Close() //nolint:errcheck // only read
	source := codec.NewSource(in)
	decoder, err := codec.NewReader(c.Meter, source, source.Format())
	if err != nil {
		return 0, err
	}
	defer decoder.Close()
	if name != "-" {
		flags = slices.Concat(flags, []string{"--label=" + name})
	}
	var (
		grep    sync.WaitGroup
		status  int
		grepErr error
	)
	r, w := vfs.Pipe(ctx)
	grep.Go(func() {
		defer r.Close() //nolint:errcheck // a pipe
		status, grepErr = c.Shell.Run(ctx, command.Launch{Args: append([]string{"grep"}, flags...), Stdin: r})
	})
	func() {
		defer grep.Wait()
		defer w.Close() //nolint:errcheck // a pipe
		err = gnu.Copy(w, decoder)
	}()
	if errors.Is(err, vfs.EPIPE) || errors.Is(err, codec.ErrTrailing) {
		err = nil
	}
	return status, cmp.Or(grepErr, err)
}
