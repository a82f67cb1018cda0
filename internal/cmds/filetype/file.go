// Package filetype has file, which knows the common kinds of text, archive, image and program.
package filetype

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "file", Run: file}} }

var spec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... FILE...\nSay what kind of data each FILE holds.",
	Options: []string{
		"b|brief", "i|mime", "mime-type", "mime-encoding", "L|dereference", "h|no-dereference", "N|no-pad", "F|separator=TEXT",
		"f|files-from=FILE", "0|print0", "E", "n|no-buffer", "r|raw", "S|no-sandbox", "!z|uncompress", "!Z|uncompress-noreport",
		"!k|keep-going", "!s|special-files", "!m|magic-file=LIST", "!e|exclude=TEST", "!exclude-quiet=TEST", "!extension", "!apple",
		"!l|list", "p|preserve-date", "!P|parameter=VALUE", "!C|compile", "!c|checking-printout", "!d|debug",
	},
}

// kind is what a file turned out to be.
type kind struct{ description, mime, charset string }

// How much of a file is read, and how much of that decides its encoding.
const (
	sampleSize = 1 << 20
	textSample = 64 << 10
)

func file(_ context.Context, c *command.Call) error {
	options, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	on, separator := map[string]bool{}, ":"
	for _, o := range options {
		switch on[o.Name] = true; o.Name {
		case "h":
			on["L"] = false
		case "i":
			on["mime-type"], on["mime-encoding"] = true, true
		case "F":
			separator = o.Value
		case "f":
			listed, err := readList(c, o.Value)
			if names = append(listed, names...); err != nil {
				return err
			}
		}
	}
	if len(names) == 0 && !on["f"] {
		return spec.Fail(c, "missing operand")
	}
	if on["0"] {
		separator = "\x00" + separator
	}
	widest := 0
	for i := 0; i < len(names) && !on["N"]; i++ {
		widest = max(widest, gnu.Width(names[i]))
	}
	if err := c.Meter.Reserve(sampleSize); err != nil {
		return err
	}
	var sample []byte
	for _, name := range names {
		k, err := examine(c, name, on["L"], &sample)
		if err = cmp.Or(c.Stdout.Err(), err); command.Stops(err) {
			return err
		}
		if !on["b"] {
			c.Stdout.Print(cmp.Or(map[string]string{"-": "/dev/stdin"}[name], name), separator, strings.Repeat(" ", 1+max(widest-gnu.Width(name), 0)))
		}
		switch {
		case err != nil && on["E"]:
			c.Stdout.Printf("ERROR: cannot stat `%s' (%v)\n", name, err)
			return command.Exit(1)
		case err != nil:
			c.Stdout.Printf("cannot open `%s' (%v)\n", name, err)
		case on["mime-type"] && on["mime-encoding"]:
			c.Stdout.Print(k.mime, "; charset=", cmp.Or(k.charset, "binary"), "\n")
		case on["mime-type"]:
			c.Stdout.Print(k.mime, "\n")
		case on["mime-encoding"]:
			c.Stdout.Print(cmp.Or(k.charset, "binary"), "\n")
		default:
			c.Stdout.Print(k.description, "\n")
		}
	}
	return nil
}

func readList(c *command.Call, name string) ([]string, error) {
	in, err := c.Open(name)
	if err != nil {
		return nil, c.Fatal(1, "Cannot open `%s' (%v)", name, err)
	}
	data, err := in.ReadAll()
	if err = cmp.Or(err, c.Meter.Reserve(48*strings.Count(gnu.View(data), "\n"))); err != nil {
		return nil, err
	}
	return strings.FieldsFunc(gnu.View(data), func(r rune) bool { return r == '\n' }), nil
}

func examine(c *command.Call, name string, follow bool, sample *[]byte) (kind, error) {
	size := int64(sampleSize)
	if name != "-" {
		stat := c.FS.Lstat
		if follow {
			stat = c.FS.Stat
		}
		info, err := stat(name)
		if err = cmp.Or(c.Meter.Work(gnu.FileCost), err); err != nil || !info.Mode.IsRegular() || info.Size == 0 {
			return byType(c.FS, name, info), err
		}
		size = min(size, info.Size)
	}
	in, err := c.Open(name)
	if errors.Is(err, vfs.EACCES) {
		return kind{"regular file, no read permission", "regular file, no read permission", ""}, nil
	} else if err != nil {
		return kind{}, err
	}
	defer in.Close() //nolint:errcheck // only read
	if int64(len(*sample)) < size {
		*sample = make([]byte, size)
	}
	n, err := io.ReadFull(in, (*sample)[:size])
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return kind{}, err
	}
	k := classify(gnu.View((*sample)[:n]))
	if _, size, regular := gnu.Remaining(in); k.mime == "application/gzip" && regular && size >= 18 {
		var trailer [4]byte
		if _, err := in.File().ReadAt(trailer[:], size-4); err == nil {
			k.description += fmt.Sprint(", original size modulo 2^32 ", little(string(trailer[:]), 0, 4))
		}
	}
	return k, c.Meter.Work(20 * n)
}

func byType(v *vfs.View, name string, info vfs.Info) kind {
	switch info.Mode.Type() {
	case vfs.ModeDir:
		return kind{map[bool]string{true: "sticky, "}[info.Mode&vfs.ModeSticky != 0] + "directory", "inode/directory", ""}
	case vfs.ModeSymlink:
		target, _ := v.Readlink(name)
		return kind{map[bool]string{true: "broken "}[v.Access(name, 0) != nil] + "symbolic link to " + target, "inode/symlink", ""}
	case vfs.ModeFIFO:
		return kind{"fifo (named pipe)", "inode/fifo", ""}
	case vfs.ModeChar:
		return kind{fmt.Sprintf("character special (%d/%d)", info.Rdev>>8, info.Rdev&0xff), "inode/chardevice", ""}
	case vfs.ModeBlock:
		return kind{"block special", "inode/blockdevice", ""}
	case vfs.ModeSocket:
		return kind{"socket", "inode/socket", ""}
	}
	return kind{"empty", "inode/x-empty", ""}
}

func classify(data string) kind {
	switch len(data) {
	case 0:
		return kind{"empty", "application/x-empty", ""}
	case 1:
		return kind{"very short file (no magic)", "application/octet-stream", ""}
	}
	text, encoding := decodeText(data[:min(len(data), textSample)])
	k := byMagic(data)
	if k.description == "" && encoding.description != "" {
		k = byContent(data, text, encoding.description+lineFacts(text))
	}
	return kind{cmp.Or(k.description, "data"), cmp.Or(k.mime, "application/octet-stream"), encoding.charset}
}
