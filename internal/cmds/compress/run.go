package compress

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/vfs"
)

// runner is one run of a program.
type runner struct {
	*command.Call
	*program
	on            map[string]bool
	output        string
	level, status int
	listed        int
	total         sizes
}

// sizes describe a finished stream. The overhead is gzip's header and trailer.
type sizes struct{ packed, plain, overhead int64 }

func (s sizes) saving() float64 {
	if s.plain == 0 {
		return 0
	}
	return 100 * float64(s.plain-s.packed+s.overhead) / float64(s.plain)
}

func run(c *command.Call, p *program, implied []string) error {
	options, names, err := p.spec.Parse(c)
	if err != nil {
		return err
	}
	r := runner{Call: c, program: p, on: map[string]bool{"k": p.format == codec.Zstd}}
	for _, name := range implied {
		r.on[name] = true
	}
	for _, o := range options {
		switch r.on[o.Name] = true; o.Name {
		case "#":
			r.level, _ = strconv.Atoi(o.Value)
			r.level = max(r.level, 1)
		case "fast":
			r.level = 1
		case "best":
			r.level = 9
		case "z":
			r.on["d"] = false
		case "t", "l":
			r.on["d"], r.on["c"] = true, true
		case "rm":
			r.on["k"] = false
		case "o":
			r.output = o.Value
		case "S":
			if p.suffixes = append([]string{o.Value, ""}, p.suffixes...); o.Value == "" || strings.Contains(o.Value, "/") {
				return c.Fatal(1, "invalid suffix '%s'", o.Value)
			}
		case "F", "C":
			if o.HasValue && o.Value != "auto" && o.Value != "crc64" && o.Value != string(p.format) {
				return c.Unsupported("-" + o.Name + " " + o.Value)
			}
		}
	}
	if r.output != "" && len(names) > 1 {
		return c.Unsupported("-o with several files")
	}
	for _, name := range gnu.OrStdin(names) {
		if err := r.operand(name); err != nil {
			return err
		}
	}
	if r.listed > 1 {
		r.list(r.total, "(totals)")
	}
	if r.status == 2 && r.on["Q"] {
		return nil
	}
	return command.Exit(r.status)
}

func (r *runner) complain(p problem, args ...any) {
	if r.status != 1 || r.format == codec.Bzip2 {
		r.status = cmp.Or(p.status, r.status)
	}
	if p.status == 1 || !r.on["q"] || r.format == codec.Bzip2 && p.status != 0 {
		r.Stderr.Printf(string(r.format)+": "+p.format+"\n", args...)
	}
}

// fail reports what went wrong with a file, unless it must end the command.
func (r *runner) fail(name string, err error) error {
	if codec.IsDataError(err) && r.format == codec.Gzip && (!r.on["q"] || !errors.Is(err, codec.ErrTrailing)) {
		r.Stderr.Print("\n")
	}
	switch {
	case err == nil:
	case errors.Is(err, codec.ErrFormat):
		r.complain(r.notFormat, name)
	case errors.Is(err, codec.ErrTruncated):
		r.complain(r.truncated, name)
	case errors.Is(err, codec.ErrTrailing):
		r.complain(r.trailing, name)
	case codec.IsDataError(err):
		r.complain(r.corrupt, name, err)
	case command.Stops(err):
		return err
	default:
		r.complain(problem{1, "%s: %v"}, name, err)
	}
	return nil
}

func (r *runner) operand(name string) error {
	if name == "-" {
		if out := r.Stdout.File(); !r.on["d"] && !r.on["f"] && r.output == "" && out != nil && out.IsTerminal() {
			return r.Fatal(1, "compressed data not written to a terminal. Use -f to force compression.")
		}
		return r.convert(r.Stdin, r.stdin, r.output, vfs.Info{Mode: 0o666 &^ r.FS.Umask, UID: r.FS.User().UID, GID: r.FS.User().GID})
	}
	stat := r.FS.Lstat
	if r.on["c"] || r.on["f"] {
		stat = r.FS.Stat
	}
	info, err := stat(name)
	if errors.Is(err, vfs.ENOENT) && r.on["d"] && r.format == codec.Gzip && !strings.HasSuffix(name, r.suffixes[0]) {
		name += r.suffixes[0]
		info, err = stat(name)
	}
	switch {
	case command.Stops(err):
		return err
	case err != nil:
		r.complain(r.missing, name, err)
	case info.Mode.IsDir() && r.on["r"]:
		walker := filetree.Walker{
			Call:    r.Call,
			Problem: func(e *filetree.Entry, err error) error { return r.fail(e.Path, err) },
			Enter: func(e *filetree.Entry) (bool, error) {
				if _, suffix := r.restoredName(e.Path); e.Type.IsDir() || (suffix != "") != r.on["d"] {
					return true, nil
				}
				return false, r.operand(e.Path)
			},
		}
		return walker.Walk(name)
	case info.Mode.IsDir():
		r.complain(r.directory, name)
	default:
		return r.file(name, info)
	}
	return nil
}

func (r *runner) restoredName(name string) (restored, suffix string) {
	for i := 0; i < len(r.suffixes); i += 2 {
		if stem := len(name) - len(r.suffixes[i]); stem > 0 && name[stem-1] != '/' && strings.EqualFold(name[stem:], r.suffixes[i]) {
			return name[:stem] + r.suffixes[i+1], name[stem:]
		}
	}
	return name, ""
}

// destination names the file that name turns into, or says why there is none.
func (r *runner) destination(name string, info vfs.Info) string {
	restored, suffix := r.restoredName(name)
	switch {
	case info.Mode.IsSymlink() && r.format == codec.Gzip:
		r.complain(r.missing, name, vfs.ELOOP)
	case !info.Mode.IsRegular():
		r.complain(r.irregular, name)
	case info.Nlink > 1 && !r.on["f"] && !r.on["k"] && r.linked.format != "":
		r.complain(r.linked, name)
	case r.output != "":
		return r.output
	case !r.on["d"] && suffix != "" && r.hasSuffix.format != "" && (!r.on["f"] || r.format != codec.Gzip):
		r.complain(r.hasSuffix, name, suffix)
	case !r.on["d"]:
		return name + r.suffixes[0]
	case suffix != "":
		return restored
	default:
		if r.complain(r.noSuffix, name); r.format == codec.Bzip2 {
			return name + ".out"
		}
	}
	return ""
}

func (r *runner) file(name string, info vfs.Info) error {
	destination := ""
	if !r.on["c"] {
		if destination = r.destination(name, info); destination == "" {
			return nil
		}
	}
	in, err := r.Open(name)
	if err != nil {
		return r.fail(name, err)
	}
	defer in.Close() //nolint:errcheck // only read
	return r.convert(in, name, destination, info)
}

// openDecoder also lets -cf copy what is not compressed.
func (r *runner) openDecoder(source *codec.Source, toStdout bool) (*codec.Reader, error) {
	format := r.format
	if found := source.Format(); found != format && r.on["f"] && toStdout && !r.on["t"] && !r.on["l"] {
		format = ""
	}
	return codec.NewReader(r.Meter, source, format)
}

// isSpecial reports whether name is a device or a pipe, which is written to and not replaced.
func (r *runner) isSpecial(name string) bool {
	info, err := r.FS.Stat(name)
	return err == nil && !info.Mode.IsRegular() && !info.Mode.IsDir()
}

// convert writes in, compressed or decompressed, to a file or to standard output. The original goes only once that has succeeded.
func (r *runner) convert(in *command.Input, name, destination string, info vfs.Info) (err error) {
	var (
		header  codec.Header
		decoder *codec.Reader
		source  *codec.Source
	)
	if r.on["d"] {
		source = codec.NewSource(in)
		if decoder, err = r.openDecoder(source, destination == ""); err != nil {
			return r.fail(name, err)
		}
		defer decoder.Close()
		if header = decoder.Header; r.on["N"] && destination != "" {
			if base := gnu.Base(header.Name); header.Name != "" && base != gnu.Base(name) {
				destination = strings.TrimSuffix(destination, gnu.Base(destination)) + base
			}
			if header.Mtime.Unix() > 0 {
				info.Mtime = header.Mtime
			}
		}
	} else if !r.on["n"] && in != r.Stdin {
		header = codec.Header{Name: gnu.Base(name), Mtime: info.Mtime}
	}

	var out io.Writer = r.Stdout
	var file *inplace.File
	if r.on["t"] || r.on["l"] {
		out = io.Discard
	} else if r.isSpecial(r.output) {
		special, err := r.Create(destination, vfs.Truncate)
		if err != nil {
			return r.fail(destination, err)
		}
		out = special // closed with the call
	} else if destination != "" {
		if old, err := r.FS.Lstat(destination); err == nil && (!r.on["f"] || vfs.SameFile(old, info) || !old.Mode.IsRegular() && !old.Mode.IsSymlink()) {
			r.complain(r.exists, destination)
			return nil
		}
		if file, err = inplace.Begin(r.Call, destination, info); err != nil {
			return r.fail(destination, err)
		}
		out = file
	}
	size := sizes{overhead: 18}
	if header.Name != "" {
		size.overhead += int64(len(header.Name)) + 1
	}
	if r.on["d"] {
		size.plain, err = count(out, decoder)
		if size.packed = source.Offset(); errors.Is(err, codec.ErrTrailing) {
			err = r.fail(name, err)
		}
	} else {
		size.plain, size.packed, err = r.encode(out, in, header)
	}
	if file != nil {
		err = r.commit(file, err, destination, info)
	}
	if err == nil && file != nil && in != r.Stdin && !r.on["k"] {
		err = r.FS.Unlink(name)
	}
	if err == nil {
		r.summarise(name, destination, size)
	}
	return r.fail(name, err)
}

func (r *runner) commit(file *inplace.File, err error, destination string, info vfs.Info) error {
	if err != nil {
		file.Abandon()
		return err
	}
	if err := file.Commit(""); err != nil {
		return err
	}
	return r.FS.Chtimes(destination, info.Atime, info.Mtime)
}

func count(out io.Writer, in io.Reader) (int64, error) {
	counted := io.LimitedReader{R: in, N: math.MaxInt64}
	err := gnu.Copy(out, &counted)
	return math.MaxInt64 - counted.N, err
}

func (r *runner) encode(out io.Writer, in io.Reader, header codec.Header) (plain, packed int64, err error) {
	encoder, err := codec.NewWriter(r.Meter, out, r.format, r.level, header)
	if err != nil {
		return 0, 0, err
	}
	if plain, err = count(encoder, in); !command.Stops(err) {
		err = cmp.Or(err, encoder.Close())
	}
	return plain, encoder.Size(), err
}

func (r *runner) summarise(name, destination string, size sizes) {
	switch {
	case r.on["l"]:
		if r.listed++; r.listed == 1 && !r.on["q"] {
			r.Stdout.Print("         compressed        uncompressed  ratio uncompressed_name\n")
		}
		restored, _ := r.restoredName(name)
		if name == r.stdin {
			restored = "stdout"
		}
		r.list(size, restored)
		r.total = sizes{r.total.packed + size.packed, r.total.plain + size.plain, size.overhead}
	case !r.on["v"]:
	case r.on["t"]:
		r.Stderr.Print(name, ":\t OK\n")
	case r.on["k"]:
		r.Stderr.Printf("%s:\t%5.1f%% -- created %s\n", name, size.saving(), cmp.Or(destination, "stdout"))
	default:
		r.Stderr.Printf("%s:\t%5.1f%% -- replaced with %s\n", name, size.saving(), cmp.Or(destination, "stdout"))
	}
}

func (r *runner) list(size sizes, name string) {
	r.Stdout.Printf("%19d %19d %5.1f%% %s\n", size.packed, size.plain, size.saving(), name)
}
