package text

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

var yesSpec = getopt.Spec{Usage: "[STRING]...\nPrint a line of the STRINGs, or of y, without end."}

func yes(_ context.Context, c *command.Call) error {
	_, words, err := yesSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(words) == 0 {
		words = []string{"y"}
	}
	size := len(words)
	for _, word := range words {
		size += len(word)
	}
	if err := c.Meter.Reserve(2 * size); err != nil {
		return err
	}
	buffer := lines.GetBuffer()
	defer lines.PutBuffer(buffer)
	text := append(append(buffer[:0], strings.Join(words, " ")...), '\n')
	for len(text) < lines.BufferSize/4 {
		text = append(text, text...)
	}
	for err == nil {
		err = write(c.Stdout, text)
	}
	return err
}

var revSpec = getopt.Spec{Usage: "[FILE]...\nReverse the characters of each line.", Options: []string{"0|zero"}, HelpLetter: 'h', VersionLetter: 'V'}

func rev(_ context.Context, c *command.Call) error {
	options, names, err := revSpec.Parse(c)
	if err != nil {
		return err
	}
	reader := lines.NewReader(nil, gnu.Terminator(len(options) > 0), c.Meter)
	defer reader.Close()
	isUTF8 := c.UTF8()
	return gnu.EachInput(c, names, gnu.Messages{Open: "cannot open %s", Bare: true}, func(in *command.Input, _ string) error {
		reader.Reset(in)
		for line := reader.Next(); line != nil; line = reader.Next() {
			text := reader.Trim(line)
			for i := 0; isUTF8 && i < len(text); i++ {
				if text[i] >= utf8.RuneSelf { // reversed twice, its bytes end up in order
					_, size := utf8.DecodeRune(text[i:])
					slices.Reverse(text[i : i+size])
					i += size - 1
				}
			}
			slices.Reverse(text)
			if err := write(c.Stdout, line); err != nil {
				return err
			}
		}
		return reader.Err()
	})
}

var teeSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nCopy standard input to each FILE and to standard output.",
	Options: []string{"a|append", "i|ignore-interrupts", "p|output-error[=MODE]"},
}

type teeTarget struct {
	name string
	file *vfs.File
}

func tee(_ context.Context, c *command.Call) error {
	options, names, err := teeSpec.Parse(c)
	if err != nil {
		return err
	}
	how, onError := vfs.Truncate, ""
	for _, option := range options {
		switch option.Name {
		case "a":
			how = vfs.Append
		case "p":
			onError, err = teeSpec.Choose(c, "output-error", cmp.Or(option.Value, "warn-nopipe"), "warn", "warn-nopipe", "exit", "exit-nopipe")
			if err != nil {
				return err
			}
		}
	}
	targets := []teeTarget{{"standard output", c.Stdout.File()}}
	for _, name := range names {
		out, err := c.Create(name, how)
		if err == nil {
			targets = append(targets, teeTarget{name, out.File()})
		} else if err := teeFailure(c, onError, name, err); err != nil {
			return err
		}
	}
	err = gnu.EachBlock(c.Stdin, func(block []byte) (err error) {
		if targets, err = teeBlock(c, targets, block, onError); err == nil && len(targets) == 0 {
			return errNoTargets
		}
		return err
	})
	if errors.Is(err, errNoTargets) {
		return nil
	}
	return gnu.Report(c, err, "read error")
}

var errNoTargets = errors.New("nowhere left to write")

// teeBlock returns the targets that still work.
func teeBlock(c *command.Call, targets []teeTarget, block []byte, onError string) ([]teeTarget, error) {
	working := targets[:0]
	for _, target := range targets {
		err := error(vfs.EBADF)
		if target.file != nil {
			_, err = target.file.Write(block)
		}
		if err == nil {
			working, err = append(working, target), c.Meter.Work(len(block))
		} else {
			err = teeFailure(c, onError, target.name, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return working, nil
}

func teeFailure(c *command.Call, onError, name string, err error) error {
	switch broken := errors.Is(err, vfs.EPIPE); {
	case broken && onError == "":
		return command.Exit(128 + int(command.SIGPIPE))
	case broken && strings.HasSuffix(onError, "nopipe"):
		return nil
	case !broken && command.Stops(err):
		return err
	case strings.HasPrefix(onError, "exit"):
		return c.Fatal(1, "%s: %v", gnu.Name(name), err)
	}
	c.Fail(1, "%s: %v", gnu.Name(name), err)
	return nil
}
