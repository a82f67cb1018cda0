package archive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/vfs"
)

var zipSpec = getopt.Spec{
	Usage:  "[OPTION]... ZIPFILE [FILE]... [-x PATTERN...] [-i PATTERN...]\nAdd FILEs to a zip archive.",
	Status: 16,
	Options: []string{
		"r|recurse-paths", "q|quiet", "j|junk-paths", "#", "d|delete", "u|update", "f|freshen", "m|move", "y|symlinks", "D|no-dir-entries",
		"X|no-extra", "x|exclude[=PATTERN]", "i|include[=PATTERN]", "@|names-stdin", "g|grow", "T|test", "show-files", "filesync", "h",
		"!e|encrypt", "!P|password=TEXT", "!l|to-crlf", "!v|verbose", "!c|entry-comments", "!z|archive-comment", "!o|latest-time",
		"!F|fix", "!A|adjust-sfx", "!J|junk-sfx", "!n|suffixes=LIST", "!s|split-size=SIZE", "!R|recurse-patterns", "!t|from-date=DATE",
		"!b|temp-path=DIR", "!Z|compression-method=NAME", "!O|output-file=FILE", "!U|copy-entries", "!k|DOS-names", "!L|license",
	},
}

// openZip reads an archive's directory. Its error is zip.ErrFormat if the file is something else.
func openZip(c *command.Call, name string) (*zip.Reader, vfs.Info, error) {
	file, err := c.FS.Open(name)
	if err != nil {
		return nil, vfs.Info{}, err
	}
	c.NewInput(file) // to be closed with the call
	info, err := file.Stat()
	if err == nil && info.Mode.IsDir() {
		err = vfs.EISDIR
	}
	if err != nil {
		return nil, info, err
	}
	source := &meteredFile{file: file, meter: c.Meter, weight: 8}
	reader, err := zip.NewReader(source, info.Size)
	if source.weight = 0; source.err != nil {
		return nil, info, source.err
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, info, zip.ErrFormat
	}
	return reader, info, nil
}

// meteredFile charges work for what is read, and weight bytes of memory for each byte, as a directory takes.
type meteredFile struct {
	file   *vfs.File
	meter  *command.Meter
	weight int
	err    error
}

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.err = cmp.Or(f.err, f.meter.Work(len(p)), f.meter.Reserve(f.weight*len(p))); f.err != nil {
		return 0, f.err
	}
	return f.file.ReadAt(p, offset)
}

// globs are the patterns of zip and unzip, in which a star matches slashes too.
type globs struct {
	count    int
	literal  map[string]int // patterns without wildcards, of which there may be one for each entry
	patterns []*glob.Pattern
	numbers  []int // of the patterns
}

func (g *globs) add(m *command.Meter, text string, flags glob.Flags) error {
	if g.count++; flags == 0 && !strings.ContainsAny(text, `*?[\`) {
		if g.literal == nil {
			g.literal = map[string]int{}
		}
		g.literal[text] = cmp.Or(g.literal[text], g.count)
		return m.Reserve(64)
	}
	p, err := compileGlob(m, text, flags)
	g.patterns, g.numbers = append(g.patterns, p), append(g.numbers, g.count)
	return err
}

// find returns the index of the first pattern that matches, or -1.
func (g *globs) find(m *command.Meter, name string) (int, error) {
	literal := g.literal[name]
	for i, p := range g.patterns {
		if literal > 0 && literal < g.numbers[i] {
			break
		} else if ok, err := p.Match(m, name); ok || err != nil {
			return g.numbers[i] - 1, err
		}
	}
	return literal - 1, m.Work(20 * len(g.patterns))
}

// addition is a file to be stored.
type addition struct {
	path, name string
	info       vfs.Info
}

// zipper is one run of zip.
type zipper struct {
	*command.Call
	on                 map[string]bool
	level              int
	messages           *command.Output
	included, excluded globs
	archive            vfs.Info
	additions          []*addition
	byName             map[string]*addition
	writer             *zip.Writer
	stored             []*addition
	unreadable         bool
}

func (z *zipper) tell(format string, args ...any) {
	if !z.on["q"] {
		z.messages.Printf(format, args...)
	}
}

func (z *zipper) fatal(status int, format string, args ...any) error {
	z.messages.Printf("\nzip error: "+format+"\n", args...)
	return command.Exit(status)
}

// splitLists gives to list each operand that follows one of the options named, up to the next option, and returns the others.
func splitLists(options []getopt.Option, operands []string, names string, list func(option, pattern string) error) (rest []string, err error) {
	current, taken := "", 0
	for _, o := range append(options, getopt.Option{Operands: len(operands)}) {
		for ; taken < o.Operands; taken++ {
			if current == "" {
				rest = append(rest, operands[taken])
			} else {
				err = cmp.Or(err, list(current, operands[taken]))
			}
		}
		if current = ""; len(o.Name) == 1 && strings.Contains(names, o.Name) {
			if o.HasValue {
				err = cmp.Or(err, list(o.Name, o.Value))
			} else {
				current = o.Name
			}
		}
	}
	return rest, err
}

func (z *zipper) parse() ([]string, error) {
	args := slices.Clone(z.Args)
	for i, arg := range args {
		args[i] = cmp.Or(map[string]string{"-sf": "--show-files", "-FS": "--filesync"}[arg], arg)
	}
	options, operands, err := zipSpec.ParseArgs(z.Call, args)
	if err != nil {
		return nil, err
	}
	for _, o := range options {
		if z.on[o.Name] = true; o.Name == "#" {
			z.level = int(o.Value[len(o.Value)-1] - '0')
		}
	}
	names, err := splitLists(options, operands, "xi", func(option, pattern string) error {
		return map[string]*globs{"x": &z.excluded, "i": &z.included}[option].add(z.Meter, strings.TrimPrefix(pattern, "./"), 0)
	})
	if err == nil && len(names) == 0 && (z.on["x"] || z.on["i"]) {
		return nil, z.fatal(16, "Invalid command arguments (nothing to select from)")
	} else if err == nil && (len(names) == 0 || z.on["h"]) {
		return nil, cmp.Or(zipSpec.Help(z.Call), error(command.Exit(0)))
	}
	if err == nil && z.on["@"] {
		var list []byte
		list, err = z.Stdin.ReadAll()
		names = append(names, strings.FieldsFunc(gnu.View(list), func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	return names, err
}

func zipFiles(_ context.Context, c *command.Call) error {
	z := zipper{Call: c, on: map[string]bool{}, level: 6, messages: c.Stdout, byName: map[string]*addition{}}
	names, err := z.parse()
	if err != nil {
		return err
	}
	name, names, old := names[0], names[1:], &zip.Reader{}
	if name == "-" {
		z.messages = c.Stderr
	} else {
		if !strings.Contains(gnu.Base(name), ".") {
			name += ".zip"
		}
		switch reader, info, err := openZip(c, name); {
		case err == nil:
			old, z.archive = reader, info
		case errors.Is(err, zip.ErrFormat):
			return z.fatal(3, "Zip file structure invalid (%s)", name)
		case !errors.Is(err, vfs.ENOENT):
			return err
		case z.on["d"] || z.on["u"] || z.on["f"] || z.on["g"]:
			z.tell("\tzip warning: %s not found or empty\n", name)
		}
	}
	if len(names) == 0 && z.on["show-files"] {
		return z.showFiles(old)
	} else if len(names) == 0 && z.on["T"] {
		return z.test(name)
	} else if z.on["show-files"] {
		return c.Unsupported("-sf with files")
	}
	if len(names) == 0 && (z.on["u"] || z.on["f"]) {
		for _, f := range old.File {
			names = append(names, f.Name)
		}
	}
	var doomed globs
	for _, name := range names {
		if z.on["d"] {
			err = doomed.add(c.Meter, name, 0)
		} else {
			err = z.gather(name)
		}
		if err != nil {
			return err
		}
	}
	return z.update(name, old, doomed)
}

func (z *zipper) showFiles(r *zip.Reader) error {
	z.Stdout.Print("Archive contains:\n")
	total := uint64(0)
	for _, f := range r.File {
		z.Stdout.Print("  ", f.Name, "\n")
		total += f.UncompressedSize64
	}
	z.Stdout.Printf("Total %d entries (%d bytes)\n", len(r.File), total)
	return nil
}

func (z *zipper) test(name string) error {
	r, _, err := openZip(z.Call, name)
	for i := 0; err == nil && i < len(r.File); i++ {
		err = readEntry(z.Meter, r.File[i], func(content io.Reader) error { return gnu.Copy(io.Discard, content) })
	}
	if codec.IsDataError(err) || errors.Is(err, zip.ErrFormat) {
		return z.fatal(8, "Zip file invalid (%s)", name)
	} else if err == nil {
		z.tell("test of %s OK\n", name)
	}
	return err
}

// gather finds the files that an operand stands for.
func (z *zipper) gather(operand string) error {
	if operand == "-" {
		return z.add("-", vfs.Info{Mode: vfs.ModeRegular | 0o600, Mtime: z.Shell.Now()})
	}
	walker := filetree.Walker{Call: z.Call, Follow: filetree.Always}
	if z.on["y"] {
		walker.Follow = filetree.Never
	}
	walker.Problem = func(e *filetree.Entry, _ error) error {
		z.tell("\tzip warning: name not matched: %s\n", e.Path)
		return nil
	}
	walker.Enter = func(e *filetree.Entry) (bool, error) {
		info, err := e.Info()
		if err != nil || info.Mode.IsSymlink() && !z.on["y"] {
			return false, walker.Problem(e, err)
		}
		return z.on["r"], z.add(e.Path, *info)
	}
	return walker.Walk(operand)
}

func (z *zipper) add(file string, info vfs.Info) error {
	name := strings.TrimLeft(path.Clean(file), "/")
	switch {
	case info.Mode.IsDir() && (z.on["D"] || z.on["j"] || name == "." || name == ""), z.archive.Mode != 0 && vfs.SameFile(info, z.archive):
		return nil
	case info.Mode.IsDir():
		name += "/"
	case !info.Mode.IsRegular() && !info.Mode.IsSymlink():
		z.tell("\tzip warning: ignoring special file: %s\n", file)
		return nil
	}
	out, errOut := z.excluded.find(z.Meter, name)
	in, errIn := z.included.find(z.Meter, name)
	if out >= 0 || in < 0 && z.included.count > 0 || errOut != nil || errIn != nil {
		return cmp.Or(errOut, errIn)
	}
	if z.on["j"] {
		name = gnu.Base(name)
	}
	if other := z.byName[name]; other != nil && !vfs.SameFile(other.info, info) {
		return z.fatal(16, "Invalid command arguments (cannot repeat names in zip file)")
	} else if other == nil {
		a := &addition{file, name, info}
		z.additions, z.byName[name] = append(z.additions, a), a
	}
	return z.Meter.Reserve(800 + 2*len(file))
}

// update writes the new archive beside the old one, which it replaces only if something changed.
func (z *zipper) update(name string, old *zip.Reader, doomed globs) error {
	if name == "-" {
		z.writer = zip.NewWriter(z.Stdout)
		_, err := z.merge(old, doomed)
		return err
	}
	info := z.archive
	if info.Mode == 0 {
		info = vfs.Info{Mode: 0o666 &^ z.FS.Umask, UID: z.FS.User().UID, GID: z.FS.User().GID}
	}
	out, err := inplace.Begin(z.Call, name, info)
	if err != nil {
		z.messages.Printf("zip I/O error: %v", err)
		return z.fatal(15, "Could not create output file (%s)", name)
	}
	z.writer = zip.NewWriter(out)
	changed, err := z.merge(old, doomed)
	if err != nil || !changed {
		if out.Abandon(); err != nil {
			return err
		} else if z.on["u"] || z.on["f"] {
			return command.Exit(12)
		}
		return z.fatal(12, "Nothing to do! (%s)", name)
	}
	if err = out.Commit(""); err == nil && z.on["T"] {
		err = z.test(name)
	}
	for _, a := range slices.Backward(z.stored) {
		if err == nil && z.on["m"] && a.info.Mode.IsDir() {
			_ = z.FS.Rmdir(a.path) // it may hold files that were left out
		} else if err == nil && z.on["m"] && a.path != "-" {
			err = z.FS.Unlink(a.path)
		}
	}
	if err == nil && z.unreadable {
		return command.Exit(18)
	}
	return err
}

func (z *zipper) merge(old *zip.Reader, doomed globs) (changed bool, err error) {
	for _, f := range old.File {
		a, before := z.byName[f.Name], len(z.stored)
		delete(z.byName, f.Name)
		i, err := doomed.find(z.Meter, f.Name)
		switch {
		case err != nil:
		case i >= 0 || a == nil && z.on["filesync"]:
			z.tell("deleting: %s\n", f.Name)
			changed = true
			continue
		case a == nil || (z.on["u"] || z.on["f"]) && a.info.Mtime.Unix() <= f.Modified.Unix():
		case z.on["f"]:
			err = z.store("freshening", a)
		default:
			err = z.store("updating", a)
		}
		if err == nil && len(z.stored) == before {
			err = z.writer.Copy(f)
		}
		if err != nil {
			return false, err
		}
	}
	for _, a := range z.additions {
		if z.byName[a.name] != nil && !z.on["f"] {
			if err := z.store("  adding", a); err != nil {
				return false, err
			}
		}
	}
	return changed || len(z.stored) > 0, cmp.Or(z.writer.SetComment(old.Comment), z.writer.Close())
}

func (z *zipper) content(a *addition) ([]byte, error) {
	if a.info.Mode.IsDir() {
		return nil, nil
	} else if a.info.Mode.IsSymlink() {
		target, err := z.FS.Readlink(a.path)
		return []byte(target), err
	}
	in, err := z.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer in.Close() //nolint:errcheck // only read
	return in.ReadAll()
}

// store compresses a file in memory, since its header says whether that paid.
func (z *zipper) store(verb string, a *addition) error {
	held := z.Meter.Held()
	defer func() { z.Meter.Release(z.Meter.Held() - held) }()
	data, err := z.content(a)
	if command.Stops(err) {
		return err
	} else if err != nil {
		z.tell("\tzip warning: could not open for reading: %s\n", a.path)
		z.unreadable = true
		return nil
	}
	h := z.header(a)
	h.CRC32, h.UncompressedSize64 = crc32.ChecksumIEEE(data), uint64(len(data))
	outcome := "stored 0%"
	if z.level > 0 && len(data) > 0 {
		packed, err := z.deflate(data)
		if err != nil {
			return err
		}
		if len(packed) < len(data) {
			outcome = fmt.Sprintf("deflated %d%%", (200*int64(len(data)-len(packed))/int64(len(data))+1)/2)
			h.Method, h.ReaderVersion, data = zip.Deflate, 20, packed
		}
	}
	h.CompressedSize64 = uint64(len(data))
	w, err := z.writer.CreateRaw(h)
	if err == nil {
		_, err = w.Write(data)
	}
	z.tell("%s: %s (%s)\n", verb, a.name, outcome)
	z.stored = append(z.stored, a)
	return err
}

// chargedBuffer is a buffer that pays for its growth.
type chargedBuffer struct {
	bytes.Buffer
	meter *command.Meter
}

func (b *chargedBuffer) Write(p []byte) (int, error) {
	if err := b.meter.Reserve(2 * len(p)); err != nil {
		return 0, err
	}
	return b.Buffer.Write(p)
}

func (z *zipper) deflate(data []byte) ([]byte, error) {
	packed := chargedBuffer{meter: z.Meter}
	encoder, err := codec.NewWriter(z.Meter, &packed, codec.Deflate, z.level, codec.Header{})
	if err != nil {
		return nil, err
	}
	_, err = encoder.Write(data)
	err = cmp.Or(err, encoder.Close())
	return packed.Bytes(), err
}

//nolint:staticcheck // CreateRaw takes the MS-DOS time as it is
func (z *zipper) header(a *addition) *zip.FileHeader {
	const madeByZip3, isUTF8 = 30, 0x800
	h := &zip.FileHeader{Name: a.name, CreatorVersion: madeByZip3, ReaderVersion: 10}
	h.SetMode(a.info.Mode.FileMode())
	if utf8.ValidString(a.name) && utf8.RuneCountInString(a.name) < len(a.name) {
		h.Flags |= isUTF8
	}
	t := a.info.Mtime.In(dates.ZoneOf(z.Call))
	if h.ModifiedDate = 1<<5 | 1; t.Year() >= 1980 {
		h.ModifiedDate, h.ModifiedTime = uint16((t.Year()-1980)<<9|int(t.Month())<<5|t.Day()), uint16(t.Hour()<<11|t.Minute()<<5|t.Second()/2)
	}
	if !z.on["X"] {
		h.Extra = binary.LittleEndian.AppendUint32([]byte("UT\x05\x00\x01"), uint32(max(t.Unix(), 0)))
	}
	return h
}
