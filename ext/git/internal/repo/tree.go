package repo

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// The modes of git's entries.
const (
	ModeFile       = vfs.ModeRegular | 0o644
	ModeExecutable = vfs.ModeRegular | 0o755
	ModeLink       = vfs.ModeSymlink
	ModeTree       = vfs.ModeDir
	ModeSubmodule  = vfs.ModeDir | vfs.ModeSymlink
)

// EmptyTree is known to every repository.
var EmptyTree = ID{0x4b, 0x82, 0x5d, 0xc6, 0x42, 0xcb, 0x6e, 0xb9, 0xa0, 0x60, 0xe5, 0x4b, 0xf8, 0xd6, 0x92, 0x88, 0xfb, 0xee, 0x49, 0x04}

// Entry is a file of a tree, of the index or of the work tree. With no mode, it is the lack of one.
type Entry struct {
	Path   string
	ID     ID
	Mode   vfs.Mode
	Stage  uint8  // in a conflict: 1 for the base, 2 for ours and 3 for theirs
	OnDisk bool   // its content is in the work tree, and may not be stored
	Intent bool   // it was added with -N
	flags  uint32 // of the index, which say that the file is not to be looked at
	stat   stamp
}

const entrySize = 192

// Exists reports whether there is a file.
func (e Entry) Exists() bool { return e.Mode != 0 }

// Same reports whether two entries have one content and mode.
func (e Entry) Same(other Entry) bool { return e.Mode == other.Mode && e.ID == other.ID }

// Kind is that of the object named.
func (e Entry) Kind() Kind {
	switch e.Mode {
	case ModeTree:
		return TreeKind
	case ModeSubmodule:
		return CommitKind
	}
	return BlobKind
}

func (r *Repo) treeData(id ID) []byte {
	data, drafted := r.drafts[id]
	if !drafted && !id.IsZero() {
		data = r.readAs(TreeKind, id)
	}
	r.Work(len(data))
	return data
}

// cutEntry reads the first entry of a tree, with its name for a path.
func cutEntry(data []byte) (e Entry, rest []byte) {
	at := 0
	for ; at < len(data) && '0' <= data[at] && data[at] <= '7'; at++ {
		e.Mode = e.Mode<<3 | vfs.Mode(data[at]-'0')
	}
	nul := bytes.IndexByte(data, 0)
	if at == 0 || nul <= at+1 || data[at] != ' ' || nul+1+idSize > len(data) {
		Die("a tree is corrupt")
	}
	switch e.Path, e.ID = gnu.View(data[at+1:nul]), ID(data[nul+1:]); {
	case e.Mode.IsRegular() && e.Mode&0o100 != 0:
		e.Mode = ModeExecutable
	case e.Mode.IsRegular():
		e.Mode = ModeFile
	case e.Mode.IsDir() || e.Mode.IsSymlink():
		e.Mode = e.Mode.Type()
	default:
		e.Mode = ModeSubmodule
	}
	return e, data[nul+1+idSize:]
}

// Tree yields the entries of a tree, which is read into the current scope. The zero ID is an empty one.
func (r *Repo) Tree(id ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var e Entry
		for data := r.treeData(id); len(data) > 0; {
			if e, data = cutEntry(data); !yield(e) {
				return
			}
		}
	}
}

// Lookup finds a path in a tree.
func (r *Repo) Lookup(tree ID, name string) Entry {
	defer r.Scope()()
	found := Entry{ID: tree, Mode: ModeTree}
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '/' }) {
		dir := found
		if found = (Entry{}); dir.Mode != ModeTree {
			break
		}
		for e := range r.Tree(dir.ID) {
			if e.Path == part {
				found = e
				break
			}
		}
	}
	found.Path = name
	return found
}

// Files lists the files of a tree that match, in the order of the index.
func (r *Repo) Files(tree ID, paths *Pathspec) (files []Entry) {
	r.EachChange(ID{}, tree, paths, entrySize, func(_, e Entry) { files = append(files, e) })
	return files
}

// EachChange is CompareTrees to the end, and charges the current scope for each path and size bytes more.
func (r *Repo) EachChange(from, to ID, paths *Pathspec, size int, visit func(before, after Entry)) {
	held := r.Meter.Fork() // the comparison has scopes of its own
	defer held.Close()
	r.CompareTrees(from, to, paths, func(before, after Entry) bool {
		Check(held.Reserve(size + len(after.Path)))
		visit(before, after)
		return true
	})
	total := held.Held()
	held.Release(total)
	held.Trim()
	r.Reserve(total)
}

// CompareTrees visits the files that differ, until visit returns false. It reports whether it came to the end.
func (r *Repo) CompareTrees(from, to ID, paths *Pathspec, visit func(before, after Entry) bool) bool {
	return r.compareTrees("", from, to, paths, visit)
}

func (r *Repo) compareTrees(dir string, from, to ID, paths *Pathspec, visit func(before, after Entry) bool) bool {
	if from == to {
		return true
	} else if len(dir) > vfs.MaxPath {
		Die("a path in tree %s is longer than %d bytes", to, vfs.MaxPath)
	}
	defer r.Scope()()
	for a, b := r.treeData(from), r.treeData(to); len(a)+len(b) > 0; {
		if n := bytes.IndexByte(a, 0) + 1 + idSize; n > idSize && n <= len(a) && bytes.HasPrefix(b, a[:n]) {
			a, b = a[n:], b[n:]
			continue
		}
		var before, after Entry
		if before, after, a, b = cutPair(a, b); before.Same(after) {
			continue
		}
		name := dir + max(before.Path, after.Path)
		before.Path, after.Path = name, name
		if r.Work(100 + len(name)); before.Mode == ModeTree || after.Mode == ModeTree {
			if paths.enters(name) && !r.compareTrees(name+"/", before.ID, after.ID, paths, visit) {
				return false
			}
		} else if paths.Match(name) && !visit(before, after) {
			return false
		}
	}
	return true
}

// cutPair takes the entry that comes first from whichever of two trees have it.
func cutPair(a, b []byte) (before, after Entry, restA, restB []byte) {
	if len(a) > 0 {
		before, restA = cutEntry(a)
	}
	if len(b) > 0 {
		after, restB = cutEntry(b)
	}
	if order := treeOrder(&before, &after); len(a) > 0 && len(b) > 0 && order < 0 {
		return before, Entry{}, restA, b
	} else if len(a) > 0 && len(b) > 0 && order > 0 {
		return Entry{}, after, a, restB
	}
	return before, after, restA, restB
}

// treeOrder sorts a directory as if its name ended in a slash.
func treeOrder(a, b *Entry) int {
	n := min(len(a.Path), len(b.Path))
	if order := strings.Compare(a.Path[:n], b.Path[:n]); order != 0 {
		return order
	}
	next := func(e *Entry) int {
		if n < len(e.Path) {
			return int(e.Path[n])
		} else if e.Mode == ModeTree {
			return '/'
		}
		return 0
	}
	return next(a) - next(b)
}

// Pairs lines up two sorted lists by path. A side that lacks the file has only its path.
func Pairs(left, right []Entry) iter.Seq2[Entry, Entry] {
	return func(yield func(Entry, Entry) bool) {
		for a, b, more := left, right, true; more && len(a)+len(b) > 0; {
			order := len(b) - len(a)
			if len(a) > 0 && len(b) > 0 {
				order = strings.Compare(a[0].Path, b[0].Path)
			}
			switch {
			case order < 0:
				more, a = yield(a[0], Entry{Path: a[0].Path}), a[1:]
			case order > 0:
				more, b = yield(Entry{Path: b[0].Path}, b[0]), b[1:]
			default:
				more, a, b = yield(a[0], b[0]), a[1:], b[1:]
			}
		}
	}
}

// Search is the index of the first entry whose path is not before name.
func Search(entries []Entry, name string) int {
	i, _ := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	return i
}

// Find is the first entry with this path in a sorted list, or its lack.
func Find(entries []Entry, name string) Entry {
	if i := Search(entries, name); i < len(entries) && entries[i].Path == name {
		return entries[i]
	}
	return Entry{Path: name}
}

// Below is the entries within a directory.
func Below(entries []Entry, dir string) []Entry {
	return entries[Search(entries, dir+"/"):Search(entries, dir+"0")] // '0' follows '/'
}

// WriteTree stores sorted files as trees.
func (r *Repo) WriteTree(files []Entry) ID {
	return buildTree(withoutIntents(files), 0, func(data []byte) ID { return r.Write(TreeKind, data) })
}

// DraftTree is WriteTree for this command alone. Comparing drafts spares reading the stored trees that are the same.
func (r *Repo) DraftTree(files []Entry) ID {
	if r.drafts == nil {
		r.drafts = map[ID][]byte{}
	}
	return buildTree(withoutIntents(files), 0, func(data []byte) ID {
		id := r.Hash(TreeKind, data)
		if r.drafts[id] == nil {
			r.Keep(cap(data) + 64)
			r.drafts[id] = data
		}
		return id
	})
}

func withoutIntents(files []Entry) []Entry {
	if intent := func(e Entry) bool { return e.Intent }; slices.ContainsFunc(files, intent) {
		return slices.DeleteFunc(slices.Clone(files), intent)
	}
	return files
}

func buildTree(all []Entry, skip int, store func([]byte) ID) ID {
	var data []byte
	for files := all; len(files) > 0; {
		e, count := files[0], 1
		name, _, nested := strings.Cut(e.Path[skip:], "/")
		if nested {
			dir := e.Path[:skip+len(name)]
			if count = len(Below(files, dir)); count == 0 || Find(all, dir).Exists() {
				Die("'%s' appears as both a file and as a directory", dir)
			}
			e = Entry{ID: buildTree(files[:count], len(dir)+1, store), Mode: ModeTree}
		}
		data = append(append(strconv.AppendUint(data, uint64(e.Mode), 8), ' '), name...)
		data, files = append(append(data, 0), e.ID[:]...), files[count:]
	}
	return store(data)
}
