// Package recode has iconv, dos2unix and unix2dos, which change how text is stored.
package recode

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "iconv", Run: iconv}, {Name: "dos2unix", Run: convertLineEnds}, {Name: "unix2dos", Run: convertLineEnds}}
}

var iconvSpec = getopt.Spec{
	HelpLetter: '?', VersionLetter: 'V',
	Usage:   "[OPTION]... [FILE]...\nConvert text from one encoding to another.",
	Options: []string{"f|from-code=NAME", "t|to-code=NAME", "l|list", "c", "o|output=FILE", "s|silent", "!verbose", "!usage"},
	Status:  64,
}

// converter turns one stream into another encoding.
type converter struct {
	*command.Call
	from, to       charset
	out            *command.Output
	translit, skip bool
	skipped        bool
	text           []byte
}

// badInput is why a conversion stopped.
type badInput struct {
	offset     int64
	incomplete bool
}

func (badInput) Error() string { return "illegal input sequence" }

func iconv(_ context.Context, c *command.Call) error {
	options, names, err := iconvSpec.Parse(c)
	if err != nil {
		return err
	}
	set := map[string]string{}
	for _, o := range options {
		set[o.Name] = cmp.Or(o.Value, "-")
	}
	if set["l"] != "" {
		c.Stdout.Print(strings.Join(charsetNames(), "//\n"), "//\n")
		return nil
	}
	suffixes := strings.ToUpper(set["t"])
	v := converter{Call: c, out: c.Stdout, translit: strings.Contains(suffixes, "TRANSLIT"), skip: set["c"] != "" || strings.Contains(suffixes, "IGNORE")}
	if v.from, err = charsetCalled(c, set["f"]); err != nil {
		return err
	}
	if v.to, err = charsetCalled(c, set["t"]); err != nil {
		return err
	}
	convertAll := func() error { return v.convertAll(names, set["c"] != "") }
	output := cmp.Or(set["o"], "-")
	if output == "-" {
		return convertAll()
	}
	if info, err := c.FS.Stat(output); err == nil && info.Mode.IsRegular() && c.FS.Access(output, vfs.CanWrite) == nil {
		// It may be one of the inputs.
		if output, err = c.FS.Realpath(output); err != nil {
			return err
		}
		return replace(c, output, info, func(out *command.Output) error { v.out = out; return convertAll() })
	}
	if v.out, err = c.Create(output, vfs.Truncate); err != nil {
		return c.Fatal(1, "cannot open output file: %v", err)
	}
	return cmp.Or(convertAll(), v.out.Close())
}

// replace gives a file the content that write produces, unless that fails.
func replace(c *command.Call, name string, info vfs.Info, write func(*command.Output) error) error {
	file, err := inplace.Begin(c, name, info)
	if err != nil {
		return err
	}
	if err := write(file.Output); err != nil {
		file.Abandon()
		return err
	}
	return file.Commit("")
}

func (v *converter) convertAll(names []string, quietly bool) error {
	err := gnu.EachInput(v.Call, names, gnu.Messages{Open: "cannot open input file `%s'", Read: "error while reading `%s'", Bare: true}, v.convert)
	bad, stopped := errors.AsType[badInput](err)
	switch {
	case stopped && bad.incomplete:
		return v.Fatal(1, "incomplete character or shift sequence at end of buffer")
	case stopped:
		return v.Fatal(1, "illegal input sequence at position %d", bad.offset)
	case err == nil && v.skipped && !quietly:
		return v.Fatal(1, "illegal input sequence")
	}
	return err
}

func (v *converter) convert(in *command.Input, _ string) error {
	var (
		pending []byte
		offset  int64
	)
	from := v.from
	err := gnu.EachBlock(in, func(block []byte) error {
		if len(pending) > 0 {
			block = append(pending, block...)
		}
		used, ok := v.convertBlock(&from, block)
		offset, pending = offset+int64(used), append([]byte(nil), block[used:]...)
		if _, err := v.out.Write(v.text); err != nil {
			return err
		} else if !ok {
			return badInput{offset: offset}
		}
		return v.Meter.Work(5 * used)
	})
	if err == nil && len(pending) > 0 {
		return badInput{incomplete: true}
	}
	return err
}

// convertBlock fills v.text, and stops at a character that is cut short or, with false, at one that is wrong.
func (v *converter) convertBlock(from *charset, block []byte) (used int, ok bool) {
	text := v.text[:0]
	defer func() { v.text = text }()
	for used < len(block) {
		var size int
		if text, size = convertRun(from, &v.to, text, block[used:]); size > 0 {
			used += size
			continue
		}
		r, size := from.decode(block[used:])
		if size == 0 {
			break
		}
		if r != noCharacter {
			if text, ok = v.to.encode(text, r); !ok && r != invalid && v.translit {
				text, ok = v.to.approximate(text, r), true
			}
			if !ok && !v.skip {
				return used, false
			}
			v.skipped = v.skipped || !ok
		}
		used += size
	}
	return used, true
}
