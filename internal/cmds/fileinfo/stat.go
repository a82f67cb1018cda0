// Package fileinfo has the commands that describe files and the room they take: stat, du and df.
package fileinfo

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "df", Run: df}, {Name: "du", Run: du}, {Name: "stat", Run: stat}}
}

var statSpec = getopt.Spec{
	Usage:   "[OPTION]... FILE...\nDescribe each FILE, or its filesystem.",
	Options: []string{"c|format=FORMAT", "L|dereference", "f|file-system", "cached=MODE", "printf=FORMAT", "t|terse"},
}

const (
	fileFormat = "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: %Hd,%Ld\tInode: %-11i Links: %h\n" +
		"Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n"
	terseFileFormat = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
	systemFormat    = "  File: \"%n\"\n    ID: %-8i Namelen: %-7l Type: %T\nBlock size: %-10s Fundamental block size: %S\n" +
		"Blocks: Total: %-10b Free: %-10f Available: %a\nInodes: Total: %-10c Free: %d\n"
	terseSystemFormat = "%n %i %l %t %s %S %b %f %a %c %d\n"
)

type describer struct {
	call                    *command.Call
	format, trailer         string
	custom, escapes, system bool
	follow                  bool

	name string
	info vfs.Info
}

// The types of value that are printed in another base.
type (
	octal int64
	hex   int64
)

// epoch is a time that is printed as seconds.
type epoch time.Time

func stat(_ context.Context, c *command.Call) error {
	options, names, err := statSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return statSpec.Fail(c, "missing operand")
	}
	d, terse := describer{call: c}, false
	for _, option := range options {
		switch option.Name {
		case "c":
			d.format, d.trailer, d.custom, d.escapes = option.Value, "\n", true, false
		case "printf":
			d.format, d.trailer, d.custom, d.escapes = option.Value, "", true, true
		case "L":
			d.follow = true
		case "f":
			d.system = true
		case "t":
			terse = true
		}
	}
	switch {
	case d.custom:
	case d.system && terse:
		d.format = terseSystemFormat
	case d.system:
		d.format = systemFormat
	case terse:
		d.format = terseFileFormat
	default:
		d.format = fileFormat
	}
	for _, name := range names {
		if err := cmp.Or(c.Meter.Work(gnu.FileCost), d.describe(name)); err != nil {
			return err
		}
	}
	return nil
}

func (d *describer) describe(name string) (err error) {
	c := d.call
	switch d.name = name; {
	case d.system:
		if d.info, err = c.FS.Stat(name); err != nil {
			return gnu.Report(c, err, "cannot read file system information for %s", gnu.Quote(name))
		}
	case name == "-":
		d.info, err = c.FS.Stat("/dev/stdin")
	case d.follow:
		d.info, err = c.FS.Stat(name)
	default:
		d.info, err = c.FS.Lstat(name)
	}
	if err != nil {
		return gnu.Report(c, err, "cannot statx %s", gnu.Quote(name))
	}
	format := d.format
	if kind := d.info.Mode.Type(); format == fileFormat && (kind == vfs.ModeChar || kind == vfs.ModeBlock) {
		format = strings.Replace(format, "%h", "%-5h Device type: %Hr,%Lr", 1)
	}
	for format != "" && err == nil {
		format, err = d.printNext(format)
	}
	if err == nil {
		_, err = c.Stdout.WriteString(d.trailer)
	}
	return err
}

func (d *describer) printNext(format string) (rest string, err error) {
	out := d.call.Stdout
	switch {
	case format[0] == '\\' && d.escapes:
		text, n, _ := printf.AppendEscape(nil, format[1:], printf.Format)
		_, err = out.Write(text)
		return format[1+n:], err
	case format[0] != '%' || format == "%":
		return format[1:], out.WriteByte(format[0])
	case format[1] == '%':
		return format[2:], out.WriteByte('%')
	}
	rest = strings.TrimLeft(format[1:], "'-+ #0123456789.")
	flags := format[1 : len(format)-len(rest)]
	if rest == "" || rest[0] == '%' {
		return "", d.call.Fatal(1, "%s: invalid directive", gnu.Curly(format[:len(format)-len(rest)+min(len(rest), 1)]))
	}
	verb := rest[:1]
	if len(rest) > 1 && strings.Contains("HL", verb) && strings.Contains("dr", rest[1:2]) {
		verb = rest[:2]
	}
	directive, _ := printf.Parse(strings.TrimSuffix(flags, ".") + "d")
	if strings.HasSuffix(flags, ".") {
		directive.Precision = 9
	}
	if err := d.call.Meter.Reserve(4 * directive.Size()); err != nil {
		return "", err
	}
	defer d.call.Meter.Release(4 * directive.Size())
	value := d.fileValue
	if d.system {
		value = d.systemValue
	}
	_, err = out.Write(d.appendValue(out.AvailableBuffer(), &directive, value(verb)))
	return rest[len(verb):], err
}

func (d *describer) appendValue(dst []byte, directive *printf.Directive, value any) []byte {
	switch v := value.(type) {
	case string:
		return directive.AppendString(dst, v)
	case int64:
		directive.Verb = 'u'
		return directive.AppendInt(dst, v)
	case octal:
		directive.Verb = 'o'
		return directive.AppendInt(dst, int64(v))
	case hex:
		directive.Verb = 'x'
		return directive.AppendInt(dst, int64(v))
	case time.Time:
		return directive.AppendString(dst, v.In(dates.ZoneOf(d.call)).Format("2006-01-02 15:04:05.000000000 -0700"))
	case epoch:
		return appendEpoch(dst, *directive, time.Time(v))
	}
	return append(dst, '?')
}

func appendEpoch(dst []byte, directive printf.Directive, t time.Time) []byte {
	places := directive.Precision
	if directive.Precision = -1; places <= 0 {
		return directive.AppendInt(dst, t.Unix())
	}
	fraction := (fmt.Sprintf(".%09d", t.Nanosecond()) + strings.Repeat("0", max(places-9, 0)))[:1+places]
	if directive.Left {
		text := strconv.FormatInt(t.Unix(), 10) + fraction
		return directive.AppendPadded(dst, text, len(text))
	}
	directive.Width = max(directive.Width-len(fraction), 0)
	return append(directive.AppendInt(dst, t.Unix()), fraction...)
}

func (d *describer) fileValue(verb string) any {
	info := &d.info
	if i := strings.Index("wxyzWXYZ", verb); i >= 0 {
		t := [...]time.Time{info.Btime, info.Atime, info.Mtime, info.Ctime}[i%4]
		if i >= 4 {
			return epoch(t)
		}
		return t
	}
	if i := strings.Index("bBdghiorsu", verb); i >= 0 {
		return [...]int64{
			info.Blocks, 512, int64(info.Dev), int64(info.GID), int64(info.Nlink), int64(info.Ino), gnu.IOBlock,
			int64(info.Rdev), info.Size, int64(info.UID),
		}[i]
	}
	if i := strings.Index("DfRtT", verb); i >= 0 {
		return [...]hex{hex(info.Dev), hex(info.Mode), hex(info.Rdev), hex(info.Rdev >> 8), hex(info.Rdev & 0xff)}[i]
	}
	if len(verb) == 2 {
		return int64([...]uint64{info.Dev >> 8, info.Dev & 0xff, info.Rdev >> 8, info.Rdev & 0xff}[strings.Index("HdLdHrLr", verb)/2])
	}
	switch verb {
	case "a":
		return octal(info.Mode.Perm())
	case "A":
		return info.Mode.String()
	case "F":
		return gnu.TypeName(info)
	case "G":
		return known(gnu.GroupName(d.call.FS, info.GID))
	case "U":
		return known(gnu.UserName(d.call.FS, info.UID))
	case "m":
		return mountPoint(d.call, d.name)
	case "n":
		return d.name
	case "N":
		return d.quotedName()
	case "C":
		d.call.Fail(1, "failed to get security context of %s: No data available", gnu.Quote(d.name))
	}
	return nil
}

func known(name string, ok bool) string {
	if !ok {
		return "UNKNOWN"
	}
	return name
}

func (d *describer) quotedName() string {
	style := gnu.Literal
	if d.custom {
		style = gnu.StyleOf(d.call, gnu.ShellEscapeAlways)
	}
	text := style.Quote(d.name, d.call.UTF8())
	if target, err := d.call.FS.Readlink(d.name); err == nil && d.info.Mode.IsSymlink() {
		text += " -> " + style.Quote(target, d.call.UTF8())
	}
	return text
}

func (d *describer) systemValue(verb string) any {
	const tmpfsMagic = 0x01021994
	usage := d.call.FS.FS().Usage()
	free := max(usage.MaxBytes-usage.Bytes, 0) / gnu.IOBlock
	if i := strings.Index("abcdflsS", verb); i >= 0 {
		return [...]int64{
			free, usage.MaxBytes / gnu.IOBlock, usage.MaxInodes, usage.MaxInodes - usage.Inodes, free, vfs.MaxName, gnu.IOBlock, gnu.IOBlock,
		}[i]
	}
	switch verb {
	case "i":
		return hex(d.info.Dev)
	case "n":
		return d.name
	case "t":
		return hex(tmpfsMagic)
	case "T":
		return "tmpfs"
	}
	return nil
}

// mountPoint is the highest directory above name that is on the same device.
func mountPoint(c *command.Call, name string) string {
	path, err := gnu.Canonical(c, name, gnu.None, true)
	if err != nil {
		return "?"
	}
	for info, _ := c.FS.Stat(path); path != "/"; path = gnu.Dir(path) {
		if above, _ := c.FS.Stat(gnu.Dir(path)); above.Dev != info.Dev && info.Mode != 0 {
			break
		}
	}
	return path
}
