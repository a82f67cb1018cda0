package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/gitpatch"
	"github.com/whelk-sh/whelk/vfs"
)

type worktree struct {
	rules    map[[2]string][]*Rule
	realDirs map[string]bool // directories that no link leads to
	// Rehashed counts the files that were read only to find them unchanged.
	Rehashed int
}

// ValidPath reports whether a path stays in the work tree and out of .git, by any name that a host gives that.
func ValidPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || strings.IndexByte(part, 0) >= 0 {
			return false
		}
		for piece := range strings.SplitSeq(part, `\`) {
			if piece == ".." || isDotGit(piece) {
				return false
			}
		}
	}
	return len(name) <= vfs.MaxPath
}

func isDotGit(name string) bool {
	if name == "" || name[0] != '.' && name[0]|0x20 != 'g' && name[0] < 0x80 {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	name = strings.Map(func(c rune) rune { // HFS+ passes over these
		if 0x200c <= c && c <= 0x200f || 0x202a <= c && c <= 0x202e || 0x206a <= c && c <= 0x206f || c == 0xfeff {
			return -1
		}
		return c
	}, strings.TrimRight(name, ". "))
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// CheckPath aborts unless [ValidPath].
func CheckPath(name string) {
	if !ValidPath(name) {
		Fail(128, "error: invalid path '%s'", name)
	}
}

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

func (r *Repo) isRealDir(dir string) bool {
	if dir == "" || r.realDirs[dir] {
		return true
	}
	if info, _ := r.Stat(dir); !info.Mode.IsDir() {
		return false
	}
	if r.Keep(64 + len(dir)); r.realDirs == nil {
		r.realDirs = map[string]bool{}
	}
	r.realDirs[dir] = true
	return true
}

// Stat describes a path of the work tree. What lies beyond a symbolic link is not in it.
func (r *Repo) Stat(name string) (vfs.Info, bool) {
	if !r.isRealDir(parent(name)) {
		return vfs.Info{}, false
	}
	return r.Lstat(name)
}

// Working is what the work tree has for an entry of the index, or for just a path.
func (r *Repo) Working(e Entry) Entry { return r.working(e, false) }

// Stage is Working, and stores the content.
func (r *Repo) Stage(e Entry) Entry { return r.working(e, true) }

func (r *Repo) working(e Entry, store bool) Entry {
	if e.flags != 0 {
		return e
	}
	info, _ := r.Stat(e.Path)
	now := Entry{Path: e.Path, Mode: gitpatch.Mode(info.Mode), OnDisk: true, stat: stampOf(&info)}
	switch {
	case info.Mode.IsDir():
		return r.submodule(e)
	case !info.Mode.IsRegular() && !info.Mode.IsSymlink():
		return Entry{Path: e.Path}
	case now.Mode != e.Mode && now.Mode.IsRegular() && !r.Config.Bool("core.filemode", true):
		if now.Mode = ModeFile; e.Mode.IsRegular() {
			now.Mode = e.Mode
		}
	}
	if now.Mode == e.Mode && e.stat.matches(now.stat) {
		return e
	}
	defer r.Scope()()
	if data := r.Content(now); store {
		now.ID = r.Write(BlobKind, data)
	} else {
		now.ID = r.Hash(BlobKind, data)
	}
	if now.OnDisk = !store && (!now.Same(e) || e.Intent); now.Same(e) && e.Stage == 0 && !e.Intent {
		r.refresh(now)
	}
	return now
}

// refresh notes the times of a file that is found unchanged.
func (r *Repo) refresh(e Entry) {
	entries := r.Index().entries
	if i := Search(entries, e.Path); i < len(entries) && entries[i].Path == e.Path && entries[i].Same(e) {
		entries[i].stat = e.stat
		r.Rehashed++
	}
}

// submodule is the entry for a directory, which counts only if it is or should be a repository.
func (r *Repo) submodule(e Entry) Entry {
	inner := New(*r.FS, r.Meter)
	defer inner.Close()
	if r.Exists(e.Path+"/.git") && inner.Open(path.Join(r.Root, e.Path)) && inner.HasRef("HEAD") {
		return Entry{Path: e.Path, Mode: ModeSubmodule, ID: inner.Head().ID}
	} else if e.Mode == ModeSubmodule {
		return e
	}
	return Entry{Path: e.Path}
}

// Content reads a file into the current scope, as it is or would be stored.
func (r *Repo) Content(e Entry) []byte {
	switch {
	case !e.Exists() || e.Intent:
		return nil
	case e.Mode == ModeSubmodule:
		return []byte("Subproject commit " + e.ID.String() + "\n")
	case !e.OnDisk:
		return r.readAs(BlobKind, e.ID)
	case e.Mode == ModeLink:
		return []byte(Must(r.FS.Readlink(e.Path)))
	}
	data, _ := r.ReadFile(e.Path)
	return r.toStored(e.Path, data)
}

// Dirty reports whether a file holds changes that the index lacks. A missing file holds none.
func (r *Repo) Dirty(e Entry) bool {
	e.flags = 0
	now := r.Working(e)
	return now.Exists() && !now.Same(e) && e.Mode != ModeSubmodule
}

// makeParents makes real directories above a path, in place of any file or link.
func (r *Repo) makeParents(name string) {
	if dir := parent(name); !r.isRealDir(dir) {
		r.makeParents(dir)
		r.RemoveFile(dir)
		checkFile(r.FS.Mkdir(dir, 0o777), "cannot create directory at", dir)
	}
}

// Checkout writes a stored file to the work tree, and returns its entry for the index.
func (r *Repo) Checkout(e Entry) Entry {
	defer r.Scope()()
	return r.Place(e, r.Content(e))
}

// Place writes a file in place of whatever is there, never through a link.
func (r *Repo) Place(e Entry, data []byte) Entry {
	CheckPath(e.Path)
	if e.Mode.IsRegular() {
		data = r.toWorking(e.Path, data)
	}
	r.makeParents(e.Path)
	info, found := r.Lstat(e.Path)
	if e.Mode == ModeSubmodule && info.Mode.IsDir() {
		return e
	} else if found {
		r.RemoveAll(e.Path)
	}
	if info.Mode.IsDir() || e.Mode == ModeLink {
		r.realDirs = nil
	}
	switch e.Mode {
	case ModeSubmodule:
		checkFile(r.FS.Mkdir(e.Path, 0o777), "cannot create directory at", e.Path)
	case ModeLink:
		checkFile(r.FS.Symlink(string(data), e.Path), "unable to create symlink", e.Path)
	default:
		r.put(e.Path, vfs.Exclusive, e.Mode.Perm()|0o666, data)
	}
	if name := path.Base(e.Path); name == ".gitattributes" || name == ".gitignore" {
		r.rules = nil
	}
	info, _ = r.Lstat(e.Path)
	return Entry{Path: e.Path, ID: e.ID, Mode: e.Mode, stat: stampOf(&info)}
}

// Delete removes a file of the work tree, and the directories that this leaves empty.
func (r *Repo) Delete(name string) {
	CheckPath(name)
	if !r.isRealDir(parent(name)) {
		return
	}
	if info, _ := r.Lstat(name); !info.Mode.IsDir() {
		r.RemoveFile(name)
		name = parent(name)
	}
	for ; name != "" && name+"/" != r.Prefix && r.FS.Rmdir(name) == nil; name = parent(name) {
		delete(r.realDirs, name)
	}
}

// Scan says which files outside the index are looked for.
type Scan struct {
	Paths     *Pathspec
	Collapse  bool     // name a directory with a slash, in place of all its files
	EmptyDirs bool     // and even if it has none
	NoRules   bool     // nothing counts as ignored
	Excludes  []string // patterns that count above all rules, and despite NoRules
	Ignored   bool     // list what is ignored too
}

// Untracked lists the files that the index lacks, sorted. A repository within this one ends in a slash.
func (r *Repo) Untracked(s Scan) (untracked, ignored []string) {
	tracked, excludes := r.Index().Entries(), r.parseRules("", strings.Join(s.Excludes, "\n"), "", false)
	var scan func(dir string, dirIgnored bool, tracked []Entry)
	scan = func(dir string, dirIgnored bool, tracked []Entry) {
		for _, entry := range r.ReadDir("./" + dir) {
			name, isDir := dir+entry.Name, entry.Type.IsDir()
			if e := Find(tracked, name); entry.Name == ".git" || e.Exists() && (!isDir || e.Mode == ModeSubmodule) {
				continue
			} else if isDir && !s.Paths.enters(name) || !isDir && !entry.Type.IsRegular() && !entry.Type.IsSymlink() {
				continue
			}
			rule := lastMatch(excludes, name, isDir)
			if rule == nil && !s.NoRules && !dirIgnored {
				rule = r.ownRule(name, isDir)
			}
			list, isIgnored := &untracked, dirIgnored || rule.Ignores()
			if isIgnored {
				if list = &ignored; !s.Ignored {
					continue
				}
			}
			if r.Reserve(len(name) + 48); !isDir {
				if s.Paths.Match(name) {
					*list = append(*list, name)
				}
				continue
			}
			below := Below(tracked, name)
			whole := len(below) == 0 && s.Paths.Match(name)
			if len(below) == 0 && r.Exists(name+"/.git") {
				if whole {
					*list = append(*list, name+"/")
				}
				continue
			}
			u, i := len(untracked), len(ignored)
			scan(name+"/", isIgnored, below)
			switch {
			case !whole || !s.Collapse || s.Paths.excludesBelow(name):
			case len(untracked) > u:
				untracked = append(untracked[:u], name+"/")
			case len(ignored) > i:
				ignored = append(ignored[:i], name+"/")
			case s.EmptyDirs:
				*list = append(*list, name+"/")
			}
		}
	}
	scan("", false, tracked)
	slices.Sort(untracked)
	slices.Sort(ignored)
	return untracked, ignored
}
