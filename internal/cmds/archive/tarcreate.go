package archive

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/tarfile"
	"github.com/whelk-sh/whelk/vfs"
)

// packer adds files to a tar archive.
type packer struct {
	*tarRun
	writer      tarfile.Writer
	archive     vfs.Info
	operand     operand
	user, group accounts
	linked      map[[2]uint64]string // the first name of each file that has several
	stored      map[string]time.Time // for --update
	packed      []string             // absolute paths, for --remove-files
	rules       []dirRules           // of each directory above the current file
}

func (t *tarRun) create() error {
	if len(t.operands) == 0 && !t.has("T") && t.operation == "c" {
		return t.usage("Cowardly refusing to create an empty archive")
	}
	p := packer{tarRun: t, linked: map[[2]uint64]string{}, stored: map[string]time.Time{}}
	p.user = accounts{t.options["owner"], wellKnownUsers, gnu.UserName, gnu.UserID}
	p.group = accounts{t.options["group"], wellKnownGroups, gnu.GroupName, gnu.GroupID}
	if t.has("a") {
		t.compression = cmp.Or(codec.FormatOf(t.options["f"]), t.compression)
	}
	out, err := p.openArchive()
	if err != nil {
		return err
	}
	p.archive, _ = gnu.StatOf(out.File())
	encoder, err := codec.NewWriter(t.Meter, out, t.compression, t.level, codec.Header{})
	if err != nil {
		return err
	}
	p.writer.Out, p.writer.Format, p.writer.Numeric = encoder, t.format, t.has("numeric-owner")
	walker := filetree.Walker{Call: t.Call, Enter: p.visit, Problem: func(e *filetree.Entry, err error) error {
		if e.Type == 0 {
			return p.unreadable(e.Path, "Cannot stat", err)
		} else if errors.Is(err, filetree.ErrLoop) {
			err = vfs.ELOOP
		}
		return p.unreadable(e.Path, "Cannot open", err)
	}}
	if t.has("h") {
		walker.Follow = filetree.Always
	}
	for _, o := range t.operands {
		if err := t.enter(p.operand.dirs, o.dirs); err != nil {
			return err
		}
		p.operand = o
		if t.operation == "A" {
			err = p.concatenate(o.name)
		} else {
			err = walker.Walk(gnu.TrimSlashes(o.name))
		}
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(p.writer.Finish(t.recordSize), encoder.Close(), out.Close()); err != nil {
		return err
	}
	if t.has("totals") {
		t.Stderr.Printf("Total bytes written: %d\n", p.writer.Offset)
	}
	return p.removeFiles()
}

// concatenate adds the members of another archive.
func (p *packer) concatenate(name string) error {
	in, err := p.Open(name)
	if err != nil {
		return p.fail(name, "Cannot open", err)
	}
	defer in.Close() //nolint:errcheck // only read
	if info, _ := gnu.StatOf(in.File()); vfs.SameFile(info, p.archive) {
		return p.fail(name, "Cannot read", errors.New("file is the archive"))
	}
	for reader := tarfile.NewReader(in); ; {
		h, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return p.fail(name, "Cannot read", err)
		} else if err := cmp.Or(p.writer.WriteHeader(h), gnu.Copy(&p.writer, reader)); err != nil {
			return err
		}
	}
}

func (p *packer) removeFiles() error {
	for _, name := range slices.Backward(p.packed) {
		err := p.FS.Unlink(name)
		if errors.Is(err, vfs.EISDIR) {
			err = p.FS.Rmdir(name)
		}
		if errors.Is(err, vfs.ENOENT) { // it was named twice
			continue
		}
		if err := p.fail(name, "Cannot remove", err); err != nil {
			return err
		}
	}
	return nil
}

// openArchive returns the archive, at the place where members are to be added.
func (p *packer) openArchive() (*command.Output, error) {
	name := p.options["f"]
	switch {
	case p.operation != "c" && name == "-":
		return nil, p.usage("Options '-Aru' are incompatible with '-f -'")
	case p.operation != "c" && p.compression != "":
		return nil, p.usage("Cannot update compressed archives")
	case name == "-":
		p.listing = p.Stderr
		return p.Stdout, nil
	}
	how := vfs.WriteOnly | vfs.Truncate
	if p.operation != "c" {
		how = vfs.ReadWrite
	}
	file, err := p.FS.OpenFile(name, how|vfs.Create, 0o666)
	if err != nil {
		return nil, p.fatal(name, "Cannot open", err)
	}
	out := p.NewOutput(file)
	if p.operation == "c" {
		return out, nil
	}
	source := codec.NewSource(p.NewInput(file.Dup(p.FS.Ctx)))
	if compressionIn(source) != "" {
		return nil, tarfile.FormatError("Cannot update compressed archives")
	}
	for reader := tarfile.NewReader(source); ; {
		h, err := reader.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, tarfile.ErrNotTar) && source.Offset() == 0 {
			p.writer.Offset, err = file.Seek(reader.End(), io.SeekStart)
			return out, err
		}
		if err == nil && p.operation == "u" {
			p.stored[h.Name], err = h.Mtime, p.Meter.Reserve(100+len(h.Name))
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *packer) unreadable(name, action string, err error) error {
	if p.has("ignore-failed-read") && !command.Stops(err) {
		p.Warn("%s: Warning: %s: %v", p.quote(name), action, err)
		return nil
	}
	return p.fail(name, action, err)
}

func (p *packer) visit(e *filetree.Entry) (descend bool, err error) {
	if skip, err := matchesAny(p.Meter, p.excluded[:p.operand.excluded], e.Path, e.Depth > 0); skip || err != nil {
		return false, err
	}
	if skip, err := p.skips(e); skip || err != nil {
		return false, err
	}
	info, err := e.Info()
	if err != nil {
		return false, p.unreadable(e.Path, "Cannot stat", err)
	}
	if info.Mode.IsRegular() && vfs.SameFile(*info, p.archive) {
		p.Warn("%s: file is the archive; not dumped", p.quote(e.Path))
		return false, nil
	}
	e.Mark = int64(info.Dev)
	descend = !p.operand.flat && (e.Parent == nil || e.Mark == e.Parent.Mark || !p.has("one-file-system"))
	if since, ok := p.times["newer-mtime"]; ok && !info.Mode.IsDir() && info.Mtime.Before(since) {
		return false, nil
	}
	if since, ok := p.times["N"]; ok && !info.Mode.IsDir() && info.Mtime.Before(since) && info.Ctime.Before(since) {
		return false, nil
	}
	h, err := p.describe(e, info)
	if err != nil {
		return false, p.unreadable(e.Path, "Cannot readlink", err)
	}
	if stored, ok := p.stored[h.Name]; ok && stored.Unix() >= info.Mtime.Unix() {
		return descend, nil
	}
	var in *command.Input
	if h.Type == tarfile.Regular {
		file, err := e.Dir.Open(e.Name)
		if err != nil {
			return false, p.unreadable(e.Path, "Cannot open", err)
		}
		in = p.NewInput(file)
		defer in.Close() //nolint:errcheck // only read
	}
	shown := e.Path
	if p.has("show-transformed-names") {
		shown = h.Name
	} else if info.Mode.IsDir() {
		shown = strings.TrimSuffix(shown, "/") + "/"
	}
	if err := p.writer.WriteHeader(h); errors.Is(err, tarfile.ErrTooLong) {
		p.Warn("%s: %v", p.quote(e.Path), err)
		p.status = 2
		return false, nil
	} else if err = cmp.Or(err, p.show(h, shown)); err != nil {
		return false, err
	}
	if in != nil {
		end := p.writer.Offset + h.Size
		if err := gnu.Copy(&p.writer, io.LimitReader(in, h.Size)); err != nil {
			return false, err
		}
		if missing := end - p.writer.Offset; missing > 0 {
			p.Warn("%s: File shrank by %d bytes; padding with zeros", p.quote(e.Path), missing)
			p.status = max(p.status, 1)
			return false, p.writer.Pad(missing)
		}
	}
	return descend, p.remember(e, info, h)
}

// remember notes a file that is now in the archive.
func (p *packer) remember(e *filetree.Entry, info *vfs.Info, h *tarfile.Header) error {
	mayRecur := info.Nlink > 1 || len(p.operands) > 1 || p.has("h")
	if mayRecur && (h.Type == tarfile.Regular || h.Type == tarfile.Symlink) && !p.has("hard-dereference") {
		p.relative(e.Path, "hard link targets") // for its warning
		p.linked[[2]uint64{info.Dev, info.Ino}] = e.Path
	} else if !p.has("remove-files") {
		return nil
	}
	if p.has("remove-files") && gnu.Base(e.Path) != "." {
		dir, err := p.FS.Realpath(gnu.Dir(e.Path))
		if err != nil {
			return err
		}
		p.packed = append(p.packed, gnu.Join(dir, gnu.Base(e.Path)))
	}
	return p.Meter.Reserve(200 + 2*len(e.Path))
}

func (p *packer) describe(e *filetree.Entry, info *vfs.Info) (h *tarfile.Header, err error) {
	h = &tarfile.Header{Mode: int64(info.Mode.Perm()), Mtime: info.Mtime, Major: int64(info.Rdev >> 8), Minor: int64(info.Rdev & 0xff)}
	if h.Name, err = p.rename(p.relative(e.Path, "member names"), "r"); err != nil {
		return nil, err
	}
	if p.mode != nil {
		h.Mode = int64(p.mode.Apply(info.Mode, p.FS.Umask).Perm())
	}
	if when, ok := p.times["mtime"]; ok && (!p.has("clamp-mtime") || when.Before(h.Mtime)) {
		h.Mtime = when
	}
	h.User, h.UID = p.user.describe(p.FS, info.UID)
	h.Group, h.GID = p.group.describe(p.FS, info.GID)
	if p.has("numeric-owner") {
		h.User, h.Group = "", ""
	}
	first, linked := p.linked[[2]uint64{info.Dev, info.Ino}]
	switch kind := info.Mode.Type(); {
	case linked:
		h.Type = tarfile.HardLink
		h.Link, err = p.rename(p.relative(first, "hard link targets"), "h")
	case kind == vfs.ModeDir:
		h.Type, h.Name = tarfile.Directory, strings.TrimSuffix(h.Name, "/")+"/"
	case kind == vfs.ModeSymlink:
		if h.Link, err = e.Dir.Readlink(e.Name); err == nil {
			h.Type = tarfile.Symlink
			h.Link, err = p.rename(h.Link, "s")
		}
	case kind == vfs.ModeChar:
		h.Type = tarfile.Char
	case kind == vfs.ModeBlock:
		h.Type = tarfile.Block
	case kind == vfs.ModeRegular:
		h.Type, h.Size = tarfile.Regular, info.Size
	default:
		h.Type = tarfile.FIFO
	}
	return h, err
}
