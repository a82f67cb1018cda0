package repo

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// stamp is what the index recalls of a file. Only its size and times are
// compared: inode numbers in the VFS are not the host's, nor the same twice.
type stamp struct {
	mtime, ctime             int64
	size, dev, ino, uid, gid uint32
}

func stampOf(info *vfs.Info) stamp {
	return stamp{info.Mtime.UnixNano(), cmp.Or(info.Ctime, info.Mtime).UnixNano(), uint32(info.Size), uint32(info.Dev), uint32(info.Ino), info.UID, info.GID}
}

func (s stamp) matches(now stamp) bool {
	return s.mtime != 0 && s.mtime == now.mtime && s.ctime == now.ctime && s.size == now.size
}

// Index is the staging area.
type Index struct {
	r       *Repo
	entries []Entry
	pending map[string][]Entry // replacements, merged in when the entries are next read
}

// LockIndex is Index for a command that will save it.
func (r *Repo) LockIndex() *Index {
	r.lock(r.Path("index"))
	return r.Index()
}

// UnlockIndex gives up the lock without saving.
func (r *Repo) UnlockIndex() {
	if name := r.Path("index.lock"); r.locks[name] {
		r.RemoveFile(name)
		delete(r.locks, name)
	}
}

// Index reads the index, once.
func (r *Repo) Index() *Index {
	if r.index != nil {
		return r.index
	}
	defer r.Scope()()
	info, _ := r.Lstat(r.Path("index"))
	data, found := r.ReadFile(r.Path("index"))
	if !found {
		r.index = &Index{r: r}
		return r.index
	}
	entries := r.decodeIndex(data)
	for i, e := range entries {
		// A file as new as the index can change and keep its times, and under a fixed clock every file can.
		if CheckPath(e.Path); max(e.stat.mtime, e.stat.ctime) >= info.Mtime.UnixNano() {
			entries[i].stat = stamp{}
		}
	}
	if !slices.IsSortedFunc(entries, indexOrder) {
		Die("index file corrupt: its entries are out of order")
	}
	r.index = &Index{r: r, entries: entries}
	return r.index
}

func indexOrder(a, b Entry) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Stage, b.Stage))
}

// Save writes the index.
func (x *Index) Save() {
	defer x.r.Scope()()
	x.r.WriteFile(x.r.Path("index"), gnu.View(x.r.encodeIndex(x.Entries())))
}

// Entries lists the index in order. The list does not follow later changes.
func (x *Index) Entries() []Entry {
	if len(x.pending) == 0 {
		return x.entries
	}
	x.r.Work(50 * (len(x.entries) + len(x.pending)))
	merged, rest := make([]Entry, 0, len(x.entries)+len(x.pending)), x.entries
	for _, name := range slices.Sorted(maps.Keys(x.pending)) {
		i := Search(rest, name)
		merged, rest = append(append(merged, rest[:i]...), x.pending[name]...), rest[i:]
		for len(rest) > 0 && rest[0].Path == name {
			rest = rest[1:]
		}
	}
	x.entries, x.pending = append(merged, rest...), nil
	return x.entries
}

// Set replaces all that the index has for a path. Entries that do not exist are left out.
func (x *Index) Set(name string, entries ...Entry) {
	CheckPath(name)
	x.r.Keep(2*entrySize + len(name))
	if x.pending == nil {
		x.pending = map[string][]Entry{}
	}
	x.pending[name] = nil
	for _, e := range entries {
		if e.Path, e.OnDisk = name, false; e.Exists() {
			x.pending[name] = append(x.pending[name], e)
		}
	}
}

// Add sets one entry, and drops files that stand where it needs a directory, or the other way round.
func (x *Index) Add(e Entry) {
	for dir := path.Dir(e.Path); e.Exists() && dir != "." && dir != "/"; dir = path.Dir(dir) {
		if Find(x.entries, dir).Exists() {
			x.Set(dir)
		}
	}
	for _, below := range Below(x.entries, e.Path) {
		if e.Exists() {
			x.Set(below.Path)
		}
	}
	x.Set(e.Path, e)
}

// Stages is the entries of a path, by stage.
func (x *Index) Stages(name string) (stages [4]Entry) {
	entries := x.Entries()
	for i := Search(entries, name); i < len(entries) && entries[i].Path == name; i++ {
		stages[entries[i].Stage] = entries[i]
	}
	return stages
}

// Files lists the entries that match, with only the first of each conflict. They must not be changed.
func (x *Index) Files(paths *Pathspec) []Entry {
	entries := x.Entries()
	if paths == nil && x.Conflicts() == nil {
		return slices.Clip(entries)
	}
	files := make([]Entry, 0, len(entries))
	for i, e := range entries {
		if (e.Stage == 0 || i == 0 || entries[i-1].Path != e.Path) && paths.Match(e.Path) {
			files = append(files, e)
		}
	}
	return files
}

// Staged is the entries but for those that only mark an intent to add.
func (x *Index) Staged() []Entry { return withoutIntents(x.Entries()) }

// Conflicts lists the unmerged paths.
func (x *Index) Conflicts() (names []string) {
	for _, e := range x.Entries() {
		if e.Stage != 0 {
			names = append(names, e.Path)
		}
	}
	return slices.Compact(names)
}

// Reset makes the entries that match what they are in files.
func (x *Index) Reset(files []Entry, paths *Pathspec) {
	for old, e := range Pairs(x.Files(paths), files) {
		if !old.Same(e) || old.Stage != 0 || old.Intent {
			x.Add(e)
		}
	}
}
