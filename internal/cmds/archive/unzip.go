package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var unzipSpec = getopt.Spec{
	Usage:  "[OPTION]... ZIPFILE [MEMBER]... [-x MEMBER...] [-d DIR]\nExtract, list (-l) or test (-t) a zip archive.",
	Status: 10,
	Options: []string{
		"l", "v", "t", "p", "c", "z", "Z", "1", "d=DIR", "x", "o", "n", "u", "f", "q", "j", "C", "D", "b", "h",
		"!P=PASSWORD", "!2", "!a", "!L", "!U", "!X", "!K", "!V", "!M", "!T", "!O=CHARSET", "!I=CHARSET",
	},
}

// unzipper is one run of unzip or zipinfo.
type unzipper struct {
	*command.Call
	count   map[string]int // of each option
	name    string
	dir     string
	files   extractor
	zone    *time.Location
	status  int
	answers byte // 'A' or 'N', once that is the answer to every question
}

func (u *unzipper) has(option string) bool { return u.count[option] > 0 }

func (u *unzipper) tell(format string, args ...any) {
	if !u.has("q") {
		u.Stdout.Printf(format, args...)
	}
}

func (u *unzipper) complain(status int, format string, args ...any) {
	u.Stderr.Printf(format, args...)
	u.status = max(u.status, status)
}

func unzip(_ context.Context, c *command.Call) error {
	options, operands, err := unzipSpec.Parse(c)
	if err != nil {
		return err
	}
	u := unzipper{Call: c, count: map[string]int{}, files: extractor{Call: c}, zone: dates.ZoneOf(c)}
	for _, o := range options {
		if u.count[o.Name]++; o.Name == "d" {
			u.dir = o.Value
		}
	}
	if c.Name == "zipinfo" {
		u.count["Z"]++
	}
	if u.has("Z") && (u.has("l") || u.has("v")) {
		return c.Unsupported("zipinfo -l or -v")
	}
	if u.has("p") || u.has("1") {
		u.count["q"] = 2
	}
	var flags glob.Flags
	if u.has("C") {
		flags = glob.FoldCase
	}
	if u.has("1") && !u.has("Z") {
		return unzipSpec.Fail(c, "-1 needs -Z")
	}
	// Before the archive's name, -x is taken for "extract".
	options = slices.DeleteFunc(options, func(o getopt.Option) bool { return o.Name == "x" && o.Operands == 0 })
	var included, excluded globs
	names, err := splitLists(options, operands, "x", func(_, pattern string) error { return excluded.add(c.Meter, pattern, flags) })
	if len(names) == 0 || u.has("h") {
		return unzipSpec.Help(c)
	}
	for _, pattern := range names[1:] {
		err = cmp.Or(err, included.add(c.Meter, pattern, flags))
	}
	if err != nil {
		return err
	}
	reader, info, err := u.open(names[0])
	if err != nil {
		return err
	}
	if u.has("Z") && u.has("t") {
		u.count["q"] = 2
	}
	if u.tell("Archive:  %s\n", u.name); reader.Comment != "" && !u.has("Z") {
		u.tell("%s\n", strings.TrimSuffix(reader.Comment, "\n"))
	}
	matched := make([]bool, included.count)
	var chosen []*zip.File
	for _, f := range reader.File {
		in, errIn := included.find(c.Meter, f.Name)
		out, errOut := excluded.find(c.Meter, f.Name)
		if err := cmp.Or(errIn, errOut); err != nil {
			return err
		}
		if in >= 0 {
			matched[in] = true
		}
		if out < 0 && (in >= 0 || included.count == 0) {
			chosen = append(chosen, f)
		}
	}
	switch {
	case u.has("z"):
	case u.has("Z"):
		if included.count == 0 {
			u.tell("Zip file size: %d bytes, number of entries: %d\n", info.Size, len(reader.File))
		}
		u.describe(chosen, included.count == 0)
	case u.has("l") || u.has("v"):
		if u.list(chosen); len(chosen) == 0 {
			return command.Exit(11)
		}
		return nil
	default:
		if err := u.unpack(chosen); err != nil {
			return err
		} else if len(chosen) == 0 && len(reader.File) > 0 {
			u.status = 11
		}
	}
	for i, ok := range matched {
		if !ok {
			u.complain(11, "caution: filename not matched:  %s\n", names[1+i])
		}
	}
	return command.Exit(u.status)
}

func (u *unzipper) open(name string) (*zip.Reader, vfs.Info, error) {
	for _, u.name = range []string{name, name + ".zip", name + ".ZIP"} {
		reader, info, err := openZip(u.Call, u.name)
		if errors.Is(err, zip.ErrFormat) {
			u.tell("Archive:  %s\n", u.name)
			u.Stderr.Print("  End-of-central-directory signature not found.\n")
			return nil, info, u.Fatal(9, " cannot find zipfile directory in %s", u.name)
		} else if err == nil || command.Stops(err) {
			return reader, info, err
		}
	}
	return nil, vfs.Info{}, u.Fatal(9, " cannot find or open %[1]s, %[1]s.zip or %[1]s.ZIP.", name)
}

// modified takes a bare MS-DOS time, which the library marks as UTC, to be local.
func (u *unzipper) modified(f *zip.File) time.Time {
	if t := f.Modified; t.Location() == time.UTC {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, u.zone)
	}
	return f.Modified.In(u.zone)
}

func saving(packed, size uint64) float64 {
	if size == 0 {
		return 0
	}
	return 100 - 100*float64(packed)/float64(size)
}

func (u *unzipper) list(files []*zip.File) {
	long, framed := u.has("v"), u.count["q"] < 2
	if framed && long {
		u.Stdout.Print(" Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n--------  ------  ------- ---- ---------- ----- --------  ----\n")
	} else if framed {
		u.Stdout.Print("  Length      Date    Time    Name\n---------  ---------- -----   ----\n")
	}
	var size, packed uint64
	for _, f := range files {
		size, packed = size+f.UncompressedSize64, packed+f.CompressedSize64
		if when := u.modified(f).Format("2006-01-02 15:04"); long {
			method := cmp.Or(map[uint16]string{zip.Store: "Stored", zip.Deflate: "Defl:N", 12: "BZip2"}[f.Method], fmt.Sprintf("Unk:%03d", f.Method))
			u.Stdout.Printf("%8d  %-7s%8d %3.0f%% %s %08x  %s\n", f.UncompressedSize64, method, f.CompressedSize64,
				saving(f.CompressedSize64, f.UncompressedSize64), when, f.CRC32, visible(f.Name))
		} else {
			u.Stdout.Printf("%9d  %s   %s\n", f.UncompressedSize64, when, visible(f.Name))
		}
	}
	if framed && long {
		u.Stdout.Printf("--------          -------  ---%28s-------\n%8d         %8d %3.0f%%%28s%s\n", "", size, packed, saving(packed, size), "", gnu.Counted(len(files), "file"))
	} else if framed {
		u.Stdout.Printf("---------%21s-------\n%9d%21s%s\n", "", size, "", gnu.Counted(len(files), "file"))
	}
}

// describe prints zipinfo's listing.
func (u *unzipper) describe(files []*zip.File, totals bool) {
	var size, packed uint64
	for _, f := range files {
		if size, packed = size+f.UncompressedSize64, packed+f.CompressedSize64; u.has("t") && !u.has("1") {
			continue
		} else if !u.has("1") {
			u.Stdout.Printf("%s %2d.%d %s %8d b%c %s %s ", vfs.ModeOf(f.Mode()), f.CreatorVersion&0xff/10, f.CreatorVersion&0xff%10,
				cmp.Or(map[uint16]string{0: "fat", 3: "unx"}[f.CreatorVersion>>8], "???"), f.UncompressedSize64, "-x"[min(len(f.Extra), 1)],
				cmp.Or(map[uint16]string{zip.Store: "stor", zip.Deflate: "defN"}[f.Method], "????"), u.modified(f).Format("06-Jan-02 15:04"))
		}
		u.Stdout.Print(visible(f.Name), "\n")
	}
	if totals && !u.has("q") || u.has("t") && !u.has("1") {
		u.Stdout.Printf("%s, %d bytes uncompressed, %d bytes compressed:  %.1f%%\n", gnu.Counted(len(files), "file"), size, packed, saving(packed, size))
	}
}

// checkedReader verifies an entry's size and checksum.
type checkedReader struct {
	io.Reader
	entry *zip.File
	sum   uint32
	size  uint64
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.sum, r.size = crc32.Update(r.sum, crc32.IEEETable, p[:n]), r.size+uint64(n)
	if r.size > r.entry.UncompressedSize64 || errors.Is(err, io.EOF) && r.sum != r.entry.CRC32 {
		err = codec.ErrChecksum
	}
	return n, err
}

func readEntry(m *command.Meter, f *zip.File, use func(io.Reader) error) error {
	format, known := map[uint16]codec.Format{zip.Store: "", zip.Deflate: codec.Deflate, 12: codec.Bzip2, 93: codec.Zstd, 95: codec.XZ}[f.Method]
	if f.Flags&1 != 0 {
		return codec.DataError("encryption is not supported")
	} else if !known {
		return codec.DataError(fmt.Sprintf("compression method %d is not supported", f.Method))
	}
	raw, err := f.OpenRaw()
	if err != nil {
		return cmp.Or(m.Check(), error(codec.ErrCorrupt))
	}
	decoder, err := codec.NewReader(m, codec.NewSource(raw), format)
	if err != nil {
		return err
	}
	defer decoder.Close()
	return use(&checkedReader{Reader: decoder, entry: f})
}

func (u *unzipper) unpack(files []*zip.File) error {
	toDisk := !u.has("t") && !u.has("p") && !u.has("c")
	if toDisk && u.dir != "" {
		_ = u.FS.Mkdir(u.dir, 0o777) // Chdir reports what matters
		if err := u.FS.Chdir(u.dir); err != nil {
			u.complain(2, "checkdir:  cannot create extraction directory: %s\n           %v\n", u.dir, err)
			return nil
		}
	}
	for _, f := range files {
		var err error
		switch {
		case toDisk:
			err = u.extract(f)
		case u.has("t"):
			if err = readEntry(u.Meter, f, func(r io.Reader) error { return gnu.Copy(io.Discard, r) }); err == nil {
				u.tell("    testing: %s   OK\n", padded(f.Name))
			}
		default:
			u.announce(f, f.Name)
			err = readEntry(u.Meter, f, func(r io.Reader) error { return gnu.Copy(u.Stdout, r) })
			u.tell("\n")
		}
		if err := u.report(f.Name, cmp.Or(err, u.Meter.Work(10_000))); err != nil {
			return err
		}
	}
	if u.has("t") && u.status != 0 {
		u.Stdout.Printf("At least one error was detected in %s.\n", u.name)
	} else if u.has("t") && u.count["q"] < 2 {
		u.Stdout.Printf("No errors detected in compressed data of %s.\n", u.name)
	}
	return u.files.finish(u.report)
}

func (u *unzipper) report(name string, err error) error {
	switch {
	case codec.IsDataError(err):
		u.complain(2, "error:  %s: %v\n", name, err)
	case err == nil || command.Stops(err):
		return err
	default:
		u.complain(50, "error:  cannot create %s\n        %v\n", name, err)
	}
	return nil
}

func (u *unzipper) announce(f *zip.File, name string) {
	u.tell("%11s: %s  \n", []string{"extracting", "inflating"}[min(f.Method, 1)], padded(name))
}

// padded counts bytes, where package fmt would count characters.
func padded(name string) string {
	name = visible(name)
	return name + strings.Repeat(" ", max(22-len(name), 0))
}

// visible writes control characters as ^J and the like, so that a name cannot forge a line of a listing.
func visible(name string) string {
	shown := make([]byte, 0, len(name))
	for _, c := range []byte(name) {
		if c < ' ' {
			shown, c = append(shown, '^'), c+'@'
		}
		shown = append(shown, c)
	}
	return string(shown)
}

// localName drops what would lead out of the directory.
func (u *unzipper) localName(stored string) string {
	if strings.HasPrefix(stored, "/") {
		u.complain(1, "warning:  stripped absolute path spec from %s\n", stored)
	}
	if hasDotDot(stored) {
		u.complain(1, "warning:  skipped \"../\" path component(s) in %s\n", stored)
	}
	parts := slices.DeleteFunc(strings.Split(stored, "/"), func(part string) bool { return part == "" || part == "." || part == ".." })
	if u.has("j") && len(parts) > 0 {
		return parts[len(parts)-1]
	}
	return strings.Join(parts, "/")
}

// mayWrite decides about a file that may exist already.
func (u *unzipper) mayWrite(name, shown string, mtime time.Time) bool {
	old, err := u.FS.Lstat(name)
	switch {
	case err != nil:
		return !u.has("f")
	case u.has("n") || u.answers == 'N' || (u.has("u") || u.has("f")) && old.Mtime.Unix() >= mtime.Unix():
		return false
	case u.has("o") || u.answers == 'A':
		return true
	}
	u.Stderr.Printf("replace %s? [y]es, [n]o, [A]ll, [N]one, [r]ename: ", shown)
	var answer []byte
	if in := u.Stdin.File(); in != nil {
		answer, _ = in.ReadUntil(nil, '\n', 100)
	}
	if len(answer) == 0 {
		u.complain(1, " NULL\n(EOF or read error, treating as \"[N]one\" ...)\n")
		answer = []byte{'N'}
	}
	u.answers = answer[0]
	return strings.Contains("yYA", string(answer[:1]))
}

func (u *unzipper) extract(f *zip.File) error {
	const unix = 3
	name, mode, mtime := u.localName(f.Name), vfs.ModeOf(f.Mode()), u.modified(f)
	shown, perm := name, mode&0o777
	if u.dir != "" {
		shown = gnu.Join(u.dir, name)
	}
	if f.CreatorVersion>>8 != unix || perm == 0 {
		if perm = 0o666 &^ u.FS.Umask; mode.IsDir() {
			perm = 0o777 &^ u.FS.Umask
		}
	}
	if name == "" || mode.IsDir() && (u.has("j") || u.has("f")) || !mode.IsDir() && !u.mayWrite(name, shown, mtime) {
		return nil
	}
	if u.count["D"] > 1 || u.has("D") && mode.IsDir() {
		mtime = time.Time{}
	}
	if mode.IsDir() {
		made, err := u.files.directory(name, perm, mtime, true)
		if made && err == nil {
			u.tell("   creating: %s/\n", shown)
		}
		return err
	}
	return readEntry(u.Meter, f, func(content io.Reader) error {
		if mode.IsSymlink() {
			target, err := io.ReadAll(io.LimitReader(content, vfs.MaxPath+1))
			if err != nil {
				return err
			}
			u.tell("    linking: %s  -> %s \n", padded(shown), target)
			return u.files.symlink(string(target), name, true, mtime)
		}
		out, err := u.files.open(name, true)
		if err != nil {
			return err
		}
		u.announce(f, shown)
		return u.files.fill(out, content, name, perm, mtime)
	})
}
