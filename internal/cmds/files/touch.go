package files

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var touchSpec = getopt.Spec{
	Usage:   "[OPTION]... FILE...\nSet the times of each FILE to now, making it if need be.",
	Options: []string{"a", "c|no-create", "d|date=STRING", "f", "h|no-dereference", "m", "r|reference=FILE", "t=STAMP", "time=WORD"},
}

func touch(_ context.Context, c *command.Call) error {
	options, names, err := parse(c, &touchSpec, "missing file operand")
	if err != nil {
		return err
	}
	atime, mtime, err := touchTimes(c, options)
	if err != nil {
		return err
	}
	setTimes := func(name string) error { return c.FS.Chtimes(name, atime, mtime) }
	if options.has("h") {
		setTimes = func(name string) error { return c.FS.Lchtimes(name, atime, mtime) }
	} else if !options.has("d", "r", "t") && atime.Equal(mtime) {
		setTimes = c.FS.Touch
	}
	lenient, creates := options.has("c"), !options.has("c", "h")
	return each(c, names, func(name string) error {
		if name == "-" {
			name = "/dev/stdout"
		}
		err := setTimes(name)
		if errors.Is(err, vfs.ENOENT) && creates && !strings.HasSuffix(name, "/") {
			f, err := c.FS.OpenFile(name, vfs.WriteOnly|vfs.Create|vfs.NonBlock, 0o666)
			if err == nil {
				err = cmp.Or(f.Close(), setTimes(name))
			}
			return report(c, err, "cannot touch %s", name)
		}
		switch {
		case errors.Is(err, vfs.ENOENT) && lenient:
			return nil
		case creates && !errors.Is(err, vfs.EPERM) && !strings.HasSuffix(name, "/"):
			return report(c, err, "cannot touch %s", name)
		}
		return report(c, err, "setting times of %s", name)
	})
}

// touchTimes returns the times to set, zero for one to keep.
func touchTimes(c *command.Call, options given) (atime, mtime time.Time, err error) {
	if options.has("t") && options.has("d", "r") {
		return atime, mtime, touchSpec.Fail(c, "cannot specify times from more than one source")
	}
	atime = c.Shell.Now()
	mtime = atime
	if name := options.last("r").Value; options.has("r") {
		info, err := statOrLstat(c.FS, name, !options.has("h"))
		if atime, mtime = info.Atime, info.Mtime; err != nil {
			return atime, mtime, cmp.Or(report(c, err, "failed to get attributes of %s", name), error(command.Exit(1)))
		}
	}
	if source := options.last("d", "t"); source.HasValue {
		read, zone := dates.Parse, dates.ZoneOf(c)
		if source.Name == "t" {
			read = dates.ParseStamp
		}
		var okAccess, okModify bool
		atime, okAccess = read(source.Value, atime.In(zone))
		if mtime, okModify = read(source.Value, mtime.In(zone)); !okAccess || !okModify {
			return atime, mtime, c.Fatal(1, "invalid date format %s", gnu.Curly(source.Value))
		}
	}
	access, modify := options.has("a"), options.has("m")
	if options.has("time") {
		word, err := touchSpec.Choose(c, "time", options.last("time").Value, "atime", "access", "use", "mtime", "modify")
		if err != nil {
			return atime, mtime, err
		}
		access, modify = access || word[0] != 'm', modify || word[0] == 'm'
	}
	if access && !modify {
		mtime = time.Time{}
	} else if modify && !access {
		atime = time.Time{}
	}
	return atime, mtime, nil
}

var truncateSpec = getopt.Spec{
	Usage:   "OPTION... FILE...\nSet the size of each FILE. SIZE may start with + - < > / or %.",
	Options: []string{"c|no-create", "o|io-blocks", "r|reference=RFILE", "s|size=SIZE"},
}

// sizeChange is the argument of truncate -s.
type sizeChange struct {
	operator byte // zero for an absolute size
	amount   int64
}

func (s sizeChange) apply(size int64) int64 {
	switch s.operator {
	case '+':
		return size + min(s.amount, math.MaxInt64-size)
	case '-':
		return max(size-s.amount, 0)
	case '<':
		return min(size, s.amount)
	case '>':
		return max(size, s.amount)
	case '/':
		return size - size%s.amount
	case '%':
		return size + (s.amount-size%s.amount)%s.amount
	}
	return s.amount
}

func parseSizeChange(c *command.Call, options given) (s sizeChange, err error) {
	if !options.has("s") {
		switch {
		case !options.has("r"):
			err = truncateSpec.Fail(c, "you must specify either ‘--size’ or ‘--reference’")
		case options.has("o"):
			err = truncateSpec.Fail(c, "‘--io-blocks’ was specified but ‘--size’ was not")
		}
		return sizeChange{operator: '+'}, err
	}
	written := strings.TrimLeft(options.last("s").Value, " \t")
	text := written
	if text != "" && strings.IndexByte("+-<>/%", text[0]) >= 0 {
		s.operator, text = text[0], text[1:]
	}
	switch s.amount, err = gnu.ParseSize(text, "kmgt"); {
	case s.operator != 0 && strings.ContainsAny(text, "+-"):
		return s, truncateSpec.Fail(c, "multiple relative modifiers specified")
	case err != nil:
		return s, c.Fatal(1, "Invalid number: %s%s", gnu.Curly(written), gnu.SizeProblem(err))
	case s.amount == 0 && (s.operator == '/' || s.operator == '%'):
		return s, c.Fatal(1, "division by zero")
	case s.operator == 0 && options.has("r"):
		return s, truncateSpec.Fail(c, "you must specify a relative ‘--size’ with ‘--reference’")
	}
	if options.has("o") {
		s.amount = min(s.amount, math.MaxInt64/gnu.IOBlock) * gnu.IOBlock
	}
	return s, nil
}

func truncate(_ context.Context, c *command.Call) error {
	options, names, err := parse(c, &truncateSpec, "missing file operand")
	if err != nil {
		return err
	}
	change, err := parseSizeChange(c, options)
	if err != nil {
		return err
	}
	if name := options.last("r").Value; options.has("r") {
		info, err := c.FS.Stat(name)
		if err != nil {
			return report(c, err, "cannot stat %s", name)
		}
		change = sizeChange{amount: change.apply(info.Size)}
	}
	flags := vfs.WriteOnly | vfs.NonBlock | vfs.Create
	if options.has("c") {
		flags &^= vfs.Create
	}
	return each(c, names, func(name string) error {
		f, err := c.FS.OpenFile(name, flags, 0o666)
		if errors.Is(err, vfs.ENOENT) && flags&vfs.Create == 0 {
			return nil
		} else if err != nil {
			return report(c, err, "cannot open %s for writing", name)
		}
		info, err := f.Stat()
		size := change.apply(info.Size)
		if err == nil {
			err = f.Truncate(size)
		}
		return gnu.Report(c, cmp.Or(err, f.Close()), "failed to truncate %s at %d bytes", gnu.Quote(name), size)
	})
}
