package archive

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/internal/tarfile"
	"github.com/whelk-sh/whelk/vfs"
)

// unpacker goes through the members of a tar archive.
type unpacker struct {
	*tarRun
	reader   *tarfile.Reader
	files    extractor
	home     vfs.View
	entered  int            // how many of the -C options are in effect
	literal  map[string]int // operands by name
	patterns []wanted       // the other operands
	found    []bool
	copies   []int          // of the member that each operand names, so far
	kept     tarfile.Writer // for --delete
}

type wanted struct {
	pattern
	operand int
}

func compressionIn(source *codec.Source) codec.Format {
	if start, _ := source.Peek(tarfile.BlockSize); tarfile.IsHeader(start) {
		return ""
	}
	return source.Format()
}

func (t *tarRun) read() error {
	name := t.options["f"]
	in, err := t.Open(name)
	if err != nil {
		return t.fatal(name, "Cannot open", err)
	}
	source := codec.NewSource(in)
	compression := cmp.Or(compressionIn(source), t.compression)
	decoder, err := codec.NewReader(t.Meter, source, compression)
	if errors.Is(err, codec.ErrFormat) {
		return codec.DataError(name + ": not in " + string(t.compression) + " format")
	} else if err != nil {
		return err
	}
	defer decoder.Close()
	decoder.IgnoreTrailing = true
	u := unpacker{tarRun: t, reader: tarfile.NewReader(decoder), files: extractor{Call: t.Call, unconfined: t.has("P")}, home: *t.FS}
	if u.reader.IgnoreZeros = t.has("i"); t.has("O") {
		t.listing = t.Stderr
	}
	if err := u.index(); err != nil {
		return err
	}
	if t.operation == "delete" {
		err = u.rewrite(in, compression)
	} else {
		err = u.each()
	}
	if err == nil {
		// The checksum of a compressed stream is at its end, and a writer to our pipe should not be cut off.
		err = gnu.Copy(io.Discard, decoder)
	}
	if err = cmp.Or(err, u.finishDirs()); err != nil {
		return err
	}
	if t.has("totals") {
		t.Stderr.Printf("Total bytes read: %d\n", source.Offset())
	}
	for i, o := range t.operands {
		if u.found[i] {
			continue
		}
		if o.matching.wildcards == 0 && strings.ContainsAny(o.name, "*?[") {
			t.Warn("Pattern matching characters used in file names")
			t.Warn("Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning")
		}
		if u.copies[i] > 0 {
			t.Warn("%s: Required occurrence not found in archive", t.quote(o.name))
		} else {
			t.Warn("%s: Not found in archive", t.quote(o.name))
		}
		t.status = 2
	}
	return nil
}

func (u *unpacker) finishDirs() error {
	return u.files.finish(func(name string, err error) error { return u.fail(name, "Cannot utime", err) })
}

func (u *unpacker) index() error {
	u.literal, u.found = map[string]int{}, make([]bool, len(u.operands))
	u.copies = make([]int, len(u.operands))
	for i, o := range u.operands {
		name := gnu.TrimSlashes(o.name)
		if o.matching == (matching{}) && !o.flat {
			_, u.found[i] = u.literal[name]
			if !u.found[i] {
				u.literal[name] = i
			}
			continue
		}
		p, err := o.matching.compile(u.Meter, name, false)
		if p.flat = o.flat; err != nil {
			return err
		}
		u.patterns = append(u.patterns, wanted{p, i})
	}
	return nil
}

// selects reports whether a member is asked for, and how many -C options apply to it.
func (u *unpacker) selects(name string) (ok bool, dirs int, err error) {
	name = gnu.TrimSlashes(name)
	if len(u.operands) == 0 {
		ok, dirs = true, len(u.dirs)
	}
	take := func(i int) {
		if u.copies[i] == 0 || !strings.HasPrefix(name, gnu.TrimSlashes(u.operands[i].name)+"/") {
			u.copies[i]++
		}
		if u.occurrence == 0 || u.copies[i] == u.occurrence {
			u.found[i], ok, dirs = true, true, u.operands[i].dirs
		}
	}
	for end := min(len(name), vfs.MaxPath); end > 0 && len(u.literal) > 0; end = strings.LastIndexByte(name[:end], '/') {
		if i, listed := u.literal[name[:end]]; listed {
			take(i)
		}
	}
	for _, p := range u.patterns {
		if matched, err := p.matches(u.Meter, name); err != nil {
			return false, 0, err
		} else if matched {
			take(p.operand)
		}
	}
	excluded, err := matchesAny(u.Meter, u.excluded, name, false)
	return ok && !excluded, dirs, err
}

func (u *unpacker) each() error {
	for {
		h, err := u.reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		ok, dirs, err := u.selects(h.Name)
		switch {
		case err != nil:
		case u.operation == "delete":
			if !ok || len(u.operands) == 0 {
				err = cmp.Or(u.kept.WriteHeader(h), gnu.Copy(&u.kept, u.reader))
			}
		case ok:
			err = u.member(h, dirs)
		}
		if err = cmp.Or(err, u.Meter.Work(1000)); err != nil {
			return err
		}
	}
}

// rewrite copies the archive without the members named.
func (u *unpacker) rewrite(in *command.Input, compression codec.Format) error {
	if compression != "" {
		return tarfile.FormatError("Cannot update compressed archives")
	}
	if u.kept.Out = u.Stdout; in == u.Stdin {
		return cmp.Or(u.each(), u.kept.Finish(u.recordSize))
	}
	info, _ := gnu.StatOf(in.File())
	out, err := inplace.Begin(u.Call, u.options["f"], info)
	if err != nil {
		return err
	}
	u.kept.Out = out
	if err := cmp.Or(u.each(), u.kept.Finish(u.recordSize)); err != nil {
		out.Abandon()
		return err
	}
	return out.Commit("")
}

// local is where a stored name goes, or "" if nothing is left of it.
func (u *unpacker) local(name, kind, scope string) (string, error) {
	name = u.relative(name, kind)
	for n := 0; n < u.strip && name != ""; n++ {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	if name == "" {
		return "", nil
	}
	name, err := u.rename(name, scope)
	if top, ok := u.options["one-top-level"]; ok {
		if top == "" {
			top = gnu.Base(u.options["f"])
			top = strings.TrimSuffix(strings.TrimSuffix(top, path.Ext(top)), ".tar")
		}
		if !strings.HasPrefix(path.Clean(name)+"/", top+"/") {
			name = gnu.Join(top, name)
		}
	}
	return name, err
}

func (u *unpacker) member(h *tarfile.Header, dirs int) error {
	name, err := u.local(h.Name, "member names", "r")
	if err == nil && h.Type == tarfile.HardLink {
		h.Link, err = u.local(h.Link, "hard link targets", "h")
	} else if err == nil && h.Type == tarfile.Symlink {
		h.Link, err = u.rename(h.Link, "s")
	}
	shown := h.Name
	if u.has("show-transformed-names") {
		shown = name
	}
	if err != nil || name == "" && (u.operation != "t" || shown == "") {
		return err
	}
	if dirs != u.entered {
		if err := u.finishDirs(); err != nil {
			return err
		}
		*u.FS, u.entered = u.home, dirs
		if err := u.enter(0, dirs); err != nil {
			return err
		}
	}
	if err := u.show(h, shown); err != nil || u.operation == "t" {
		return err
	}
	switch {
	case u.operation == "d":
		return u.compare(h, name)
	case !u.has("P") && (hasDotDot(h.Name) || hasDotDot(name)):
		u.Warn("%s: Member name contains '..'", u.quote(h.Name))
		u.status = 2
		return nil
	case u.has("O"):
		return gnu.Copy(u.Stdout, u.reader)
	case u.has("to-command"):
		return u.feedCommand(h, name)
	}
	action, err := u.extract(h, name)
	if errors.Is(err, vfs.EEXIST) && u.has("skip-old-files") {
		return nil
	}
	return u.fail(name, action, err)
}

// extract makes one file. With an error, it says what could not be done.
func (u *unpacker) extract(h *tarfile.Header, name string) (action string, err error) {
	perm, mtime, replace := vfs.Mode(h.Mode), h.Mtime, !u.has("k") && !u.has("skip-old-files")
	if !u.has("p") && u.FS.User().UID != 0 {
		perm &= 0o777 &^ u.FS.Umask
	}
	if u.has("m") {
		mtime = time.Time{}
	}
	if u.has("keep-newer-files") {
		if old, err := u.FS.Lstat(name); err == nil && !old.Mode.IsDir() && !old.Mtime.Before(h.Mtime) {
			u.Warn("Current %s is newer or same age", gnu.Curly(name))
			return "", nil
		}
	}
	switch h.Type {
	case tarfile.Directory:
		_, err := u.files.directory(name, perm, mtime, !replace || u.has("no-overwrite-dir"))
		return "Cannot mkdir", err
	case tarfile.Symlink:
		return "Cannot create symlink to " + gnu.Curly(h.Link), u.files.symlink(h.Link, name, replace, mtime)
	case tarfile.HardLink:
		if err = u.files.inside(gnu.Dir(h.Link)); err == nil && name != h.Link {
			err = u.files.create(name, replace, func() error { return u.FS.Link(h.Link, name) })
			u.files.ready = ""
		}
		return "Cannot hard link to " + gnu.Curly(h.Link), err
	case tarfile.FIFO:
		if err := u.files.create(name, replace, func() error { return u.FS.Mkfifo(name, perm) }); err != nil {
			return "Cannot mkfifo", err
		}
		return "Cannot utime", u.files.restore(name, perm, mtime)
	case tarfile.Char, tarfile.Block:
		return "Cannot mknod", vfs.EPERM
	}
	open := u.files.open
	if u.has("overwrite") {
		open = u.files.reopen
	}
	out, err := open(name, replace)
	if err != nil {
		return "Cannot open", err
	}
	return "Cannot write", u.files.fill(out, u.reader, name, perm, mtime)
}

// compare reports how a file differs from its member.
func (u *unpacker) compare(h *tarfile.Header, name string) error {
	info, err := u.FS.Lstat(name)
	if command.Stops(err) {
		return err
	} else if err != nil {
		u.Warn("%s: Warning: Cannot stat: %v", u.quote(name), err)
		u.status = max(u.status, 1)
		return nil
	}
	check := func(differs bool, what string) bool {
		if differs {
			u.Stdout.Print(u.quote(name), ": ", what, "\n")
			u.status = max(u.status, 1)
		}
		return differs
	}
	switch h.Type {
	case tarfile.HardLink:
		first, _ := u.FS.Lstat(h.Link)
		check(!vfs.SameFile(first, info), "Not linked to "+u.quote(h.Link))
	case tarfile.Symlink:
		target, _ := u.FS.Readlink(name)
		check(target != h.Link, "Symlink differs")
	default:
		if check(info.Mode.IsDir() != (h.Type == tarfile.Directory) || info.Mode.IsRegular() != (h.Type == tarfile.Regular), "File type differs") {
			return nil
		}
		if check(int64(info.Mode.Perm()) != h.Mode, "Mode differs"); h.Type != tarfile.Regular {
			return nil
		}
		check(int64(info.UID) != h.UID, "Uid differs")
		check(int64(info.GID) != h.GID, "Gid differs")
		if check(info.Mtime.Unix() != h.Mtime.Unix(), "Mod time differs"); check(info.Size != h.Size, "Size differs") {
			return nil
		}
		in, err := u.Open(name)
		if err != nil {
			return u.fail(name, "Cannot open", err)
		}
		ours, theirs := sha256.New(), sha256.New()
		if err := cmp.Or(gnu.Copy(ours, in), gnu.Copy(theirs, u.reader), in.Close()); err != nil {
			return err
		}
		check(!bytes.Equal(ours.Sum(nil), theirs.Sum(nil)), "Contents differ")
	}
	return nil
}
