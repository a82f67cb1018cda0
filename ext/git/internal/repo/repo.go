// Package repo is a git repository in the VFS: its objects, refs, configuration,
// index and work tree. Its functions report errors by aborting to [Try].
package repo

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// Repo is a repository as one command sees it.
type Repo struct {
	FS     *vfs.View     // at Root, if there is one
	Meter  *budget.Meter // for memory that a [Repo.Scope] gives back
	Config *Config
	Dir    string // the git directory, or "" outside a repository
	Common string // differs from Dir in a linked work tree
	Root   string // of the work tree, or "" if there is none
	Prefix string // the way from Root to the working directory, with a final slash
	// Committer signs the entries of reflogs.
	Committer func() Signature

	kept  *budget.Meter
	locks map[string]bool
	store
	history
	worktree
	packedRefs map[string]ID
	index      *Index
}

// New returns no repository yet: see [Repo.Discover], [Repo.Open] and [Repo.Init]. It must be closed.
func New(view vfs.View, meter *budget.Meter) *Repo {
	r := &Repo{FS: &view, Meter: meter.Fork(), kept: meter.Fork(), locks: map[string]bool{}}
	r.Config = &Config{r: r}
	return r
}

// Close drops the locks and gives back the memory.
func (r *Repo) Close() {
	r.FS.Ctx = context.WithoutCancel(r.FS.Ctx)
	for name := range r.locks {
		_ = r.FS.Unlink(name)
	}
	r.closePacks()
	r.Meter.Close()
	r.kept.Close()
}

// Scope returns a function that gives back what [Repo.Meter] is charged in between.
func (r *Repo) Scope() func() {
	held := r.Meter.Held()
	return func() { r.Meter.Release(max(0, r.Meter.Held()-held)) }
}

// Reserve charges memory to the current scope.
func (r *Repo) Reserve(bytes int) { Check(r.Meter.Reserve(bytes)) }

// Keep charges memory until the command ends.
func (r *Repo) Keep(bytes int) { Check(r.kept.Reserve(bytes)) }

// Work charges work.
func (r *Repo) Work(units int) { Check(r.Meter.Work(units)) }

// Discover looks for a repository in dir and above.
func (r *Repo) Discover(dir string) bool {
	for at := dir; ; at = path.Dir(at) {
		if r.Open(at) {
			if at != dir && r.Root != "" {
				r.Prefix = strings.TrimPrefix(dir[len(at):], "/") + "/"
			}
			return true
		} else if at == "/" {
			return false
		}
	}
}

// Open opens the repository whose work tree or git directory is dir.
func (r *Repo) Open(dir string) bool {
	gitDir := path.Join(dir, ".git")
	if link, found := strings.CutPrefix(r.ReadText(gitDir), "gitdir: "); found {
		gitDir = Absolute(dir, strings.TrimSpace(link))
	}
	return r.OpenAt(gitDir, dir) || r.OpenAt(dir, "")
}

// OpenAt opens a git directory with the given work tree.
func (r *Repo) OpenAt(gitDir, root string) bool {
	if !r.Exists(gitDir + "/HEAD") {
		return false
	}
	common := Absolute(gitDir, strings.TrimSpace(r.ReadText(gitDir+"/commondir")))
	if !r.Exists(common+"/objects") || !r.Exists(common+"/refs") {
		return false
	}
	r.Dir, r.Common, r.Root = gitDir, common, root
	if root != "" {
		Check(r.FS.Chdir(root))
	}
	r.Config.Load(Local, common+"/config")
	for _, s := range r.Config.Settings() {
		if s.Scope == Local && strings.HasPrefix(s.Key, "extensions.") && s.Value != "sha1" && s.Value != "files" && s.Key != "extensions.worktreeconfig" {
			Check(Unsupported("a repository with " + s.Key))
		}
	}
	return true
}

// Init makes a repository in dir, and opens it.
func (r *Repo) Init(dir, branch string, bare bool) {
	gitDir, root, extra := dir, "", ""
	if !bare {
		gitDir, root, extra = path.Join(dir, ".git"), dir, "\tlogallrefupdates = true\n"
	}
	if !ValidRef(Heads + branch) {
		Die("invalid initial branch name: '%s'", branch)
	}
	for _, name := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"} {
		checkFile(r.FS.MkdirAll(gitDir+"/"+name, 0o777), "cannot mkdir", dir)
	}
	r.WriteFile(gitDir+"/config", fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = %t\n%s", bare, extra))
	r.WriteFile(gitDir+"/HEAD", "ref: "+Heads+branch+"\n")
	r.OpenAt(gitDir, root)
}

// Discard removes a repository that was just made in dir, even once the command is cancelled.
func (r *Repo) Discard(dir string, keepDir bool) {
	ctx := context.WithoutCancel(r.FS.Ctx)
	cleaner := New(*r.FS, budget.Unlimited(ctx))
	defer cleaner.Close()
	cleaner.FS.Ctx = ctx
	_ = Try(func() { // the failure that led here is the one to report
		for _, entry := range cleaner.ReadDir(dir) {
			cleaner.RemoveAll(dir + "/" + entry.Name)
		}
		if !keepDir {
			cleaner.RemoveAll(dir)
		}
	})
}

// Absolute resolves name from dir.
func Absolute(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// Path locates a file of the git directory.
func (r *Repo) Path(name string) string {
	if strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "logs/refs/") {
		return r.Common + "/" + name
	}
	return r.Dir + "/" + name
}
