// Package ls lists files, as ls, dir and vdir.
package ls

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "dir", Run: run}, {Name: "ls", Run: run}, {Name: "vdir", Run: run}}
}

const (
	minorTrouble   = 1
	seriousTrouble = 2
	// fileSize is the memory charged for each file of a listing, beside its name.
	fileSize = 400
)

type file struct {
	name       string
	kind       vfs.Mode
	info       *vfs.Info // nil if it is not needed, or cannot be had
	target     string
	targetMode vfs.Mode // zero if the link dangles
	quoted     string
	width      int // of the quoted name
}

type lister struct {
	settings
	call       *command.Call
	palette    *palette
	status     int
	headers    bool
	printedDir bool
	above      []vfs.Info // the directories being listed under -R
	now        time.Time
	zone       *time.Location
}

func run(_ context.Context, c *command.Call) error {
	options, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	l := &lister{call: c}
	if err := l.configure(c, options); err != nil {
		return err
	}
	if l.colored {
		if l.palette = newPalette(c); l.palette != nil {
			l.tabSize = 0
		}
	}
	if l.headers = len(names) > 1 || l.recursive; len(names) == 0 {
		names = []string{"."}
	}
	if err := l.listOperands(names); err != nil {
		return err
	}
	return command.Exit(l.status)
}

func (l *lister) trouble(status int, err error, action, name string) error {
	if command.Stops(err) {
		return err
	}
	l.call.Warn("%s %s: %v", action, gnu.Quote(name), err)
	l.status = max(l.status, status)
	return nil
}

func (l *lister) listOperands(names []string) error {
	if err := l.call.Meter.Reserve(len(names) * fileSize); err != nil {
		return err
	}
	all := make([]file, 0, len(names))
	for _, name := range names {
		f := file{name: name}
		if err := l.examine(l.call.FS, &f, true); err == nil {
			all = append(all, f)
		} else if err := l.trouble(seriousTrouble, err, "cannot access", name); err != nil {
			return err
		}
	}
	if err := l.arrange(all); err != nil {
		return err
	}
	shape := l.measure(all) // as in GNU ls, the directories count too
	var directories []string
	files := slices.DeleteFunc(all, func(f file) bool {
		opened := f.kind.IsDir() && !l.directories
		if opened {
			directories = append(directories, f.name)
		}
		return opened
	})
	if len(files) > 0 {
		if err := l.print(files, &shape); err != nil {
			return err
		}
		if len(directories) > 0 {
			l.call.Stdout.Print("\n")
		}
	}
	for _, name := range directories {
		if err := l.listDirectory(name, seriousTrouble); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) needsInfo(kind vfs.Mode) bool {
	return l.format == 'l' || l.inodes || l.blocks || l.order == 'S' || l.order == 't' || l.palette != nil ||
		l.indicator == 'F' && kind.IsRegular() ||
		kind.IsSymlink() && (l.groupDirectories || l.follow == 'L' && (l.recursive || l.indicator != 0))
}

func (l *lister) examine(dir *vfs.View, f *file, operand bool) error {
	if err := l.call.Meter.Work(gnu.FileCost); err != nil || !operand && !l.needsInfo(f.kind) {
		return err
	}
	var info vfs.Info
	var err error
	follows := l.follow == 'L' || operand && l.follow == 'H'
	if follows || operand && l.follow == 'd' {
		info, err = dir.Stat(f.name)
	}
	if !follows && !info.Mode.IsDir() {
		info, err = dir.Lstat(f.name)
	}
	if err != nil {
		return err
	}
	if f.info, f.kind = &info, info.Mode.Type(); f.kind.IsSymlink() {
		target, _ := dir.Stat(f.name)
		f.targetMode = target.Mode
		f.target, err = dir.Readlink(f.name)
	}
	return err
}

func (l *lister) listDirectory(path string, severity int) error {
	c := l.call
	dir, err := c.FS.OpenDir(path)
	if err != nil {
		return l.trouble(severity, err, "cannot open directory", path)
	}
	defer dir.Close()
	entries, err := dir.Entries()
	if err != nil {
		return l.trouble(severity, err, "cannot open directory", path)
	}
	if l.recursive && l.follow == 'L' {
		info, _ := c.FS.Stat(path)
		if slices.ContainsFunc(l.above, func(other vfs.Info) bool { return vfs.SameFile(info, other) }) {
			c.Warn("%s: not listing already-listed directory", gnu.Name(path))
			l.status = seriousTrouble
			return nil
		}
		l.above = append(l.above, info)
		defer func() { l.above = l.above[:len(l.above)-1] }()
	}
	size := len(entries) * fileSize
	if err := c.Meter.Reserve(size); err != nil {
		return err
	}
	defer c.Meter.Release(size)
	l.printHeader(path)
	files, err := l.gather(&dir.View, path, entries)
	if err == nil {
		err = l.printDirectory(files)
	}
	for i := 0; i < len(files) && l.recursive && err == nil; i++ {
		if f := &files[i]; f.kind.IsDir() && f.name != "." && f.name != ".." {
			err = l.listDirectory(gnu.Join(gnu.TrimSlashes(path), f.name), minorTrouble)
		}
	}
	return err
}

func (l *lister) printHeader(path string) {
	if !l.headers {
		return
	}
	if l.printedDir {
		l.call.Stdout.Print("\n")
	}
	l.printedDir = true
	l.call.Stdout.Print(l.quote(path), ":\n")
}

func (l *lister) gather(dir *vfs.View, path string, entries []vfs.DirEntry) ([]file, error) {
	if l.shown == 'a' {
		entries = append([]vfs.DirEntry{{Name: ".", Type: vfs.ModeDir}, {Name: "..", Type: vfs.ModeDir}}, entries...)
	}
	files := make([]file, 0, len(entries))
	for _, entry := range entries {
		skipped, err := l.skips(entry.Name)
		if err == nil && !skipped {
			files = append(files, file{name: entry.Name, kind: entry.Type})
			if err = l.examine(dir, &files[len(files)-1], false); err != nil {
				err = l.trouble(minorTrouble, err, "cannot access", strings.TrimPrefix(gnu.Join(path, entry.Name), "./"))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return files, l.arrange(files)
}

func (l *lister) skips(name string) (bool, error) {
	lists := [2][]*glob.Pattern{l.ignored}
	if l.shown == 0 {
		if lists[1] = l.hidden; name[0] == '.' {
			return true, nil
		}
	}
	for _, list := range lists {
		for _, pattern := range list {
			if matched, err := pattern.Match(l.call.Meter, name); matched || err != nil {
				return true, err
			}
		}
	}
	return false, nil
}

func (l *lister) printDirectory(files []file) error {
	if l.format == 'l' || l.blocks {
		var total int64
		for i := range files {
			if info := files[i].info; info != nil {
				total += info.Blocks
			}
		}
		l.call.Stdout.Print("total ", l.blockUnit.Format(total*512), l.end)
	}
	if len(files) == 0 {
		return nil
	}
	shape := l.measure(files)
	return l.print(files, &shape)
}

func (l *lister) quote(name string) string {
	if name = l.quoting.Quote(name, l.utf8); l.hideControls {
		name = gnu.HideControls(name, l.utf8)
	}
	return name
}

// arrange quotes the names and sorts them.
func (l *lister) arrange(files []file) error {
	for i := range files {
		f := &files[i]
		if f.quoted = l.quote(f.name); l.format != '1' && l.format != 'l' || l.order == 'w' {
			if f.width = len(f.quoted); l.utf8 {
				f.width = gnu.Width(f.quoted)
			}
		}
	}
	var err error
	if l.order != 'U' {
		slices.SortFunc(files, func(a, b file) int {
			if err == nil {
				err = l.call.Meter.Work(20)
			}
			if err != nil {
				return 0
			}
			return l.compare(&a, &b)
		})
	}
	return err
}

func (l *lister) compare(a, b *file) int {
	if first := a.kind.IsDir() || a.targetMode.IsDir(); l.groupDirectories && first != (b.kind.IsDir() || b.targetMode.IsDir()) {
		if first {
			return -1
		}
		return 1
	}
	if l.reverse {
		a, b = b, a
	}
	order := 0
	switch l.order {
	case 'S':
		order = cmp.Compare(b.size(), a.size())
	case 't':
		order = l.timeOf(b).Compare(l.timeOf(a))
	case 'v':
		order = gnu.CompareVersions(a.name, b.name)
	case 'X':
		order = strings.Compare(extension(a.name), extension(b.name))
	case 'w':
		order = cmp.Compare(a.width, b.width)
	}
	return cmp.Or(order, strings.Compare(a.name, b.name))
}

func (f *file) size() int64 {
	if f.info == nil {
		return 0
	}
	return f.info.Size
}

func extension(name string) string {
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		return name[i:]
	}
	return ""
}

func (l *lister) timeOf(f *file) time.Time {
	switch {
	case f.info == nil:
		return time.Time{}
	case l.clock == 'c':
		return f.info.Ctime
	case l.clock == 'u':
		return f.info.Atime
	case l.clock == 'w':
		return f.info.Btime
	}
	return f.info.Mtime
}
