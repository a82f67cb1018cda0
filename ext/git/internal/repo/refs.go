package repo

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

// Where refs live.
const (
	Heads   = "refs/heads/"
	Tags    = "refs/tags/"
	Remotes = "refs/remotes/"
	Stash   = "refs/stash"
)

// Ref is a name for an object.
type Ref struct {
	Name   string
	ID     ID
	Target string // of a symbolic ref
}

// ValidRef reports whether name may name a ref, and so is safe as a path in the git directory.
func ValidRef(name string) bool {
	if !strings.HasPrefix(name, "refs/") {
		return strings.HasSuffix(name, "HEAD") && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c == 0x7f }) && !strings.ContainsAny(name, `~^:?*[\`) &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") && !strings.HasSuffix(name, ".")
}

// ShortRef drops the usual start of a ref's name.
func ShortRef(name string) string {
	for _, prefix := range []string{Heads, Tags, Remotes, "refs/"} {
		if short, found := strings.CutPrefix(name, prefix); found {
			return short
		}
	}
	return name
}

func (r *Repo) packed() map[string]ID {
	if r.packedRefs == nil {
		defer r.Scope()()
		text := r.ReadText(r.Common + "/packed-refs")
		r.Keep(4 * len(text))
		r.packedRefs = map[string]ID{}
		for line := range strings.Lines(text) {
			digits, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if id, ok := ParseID(digits); ok && ValidRef(name) {
				r.packedRefs[name] = id
			}
		}
	}
	return r.packedRefs
}

// Ref reads a ref. Its ID is zero if it, or the one that it points to, does not exist.
func (r *Repo) Ref(name string) Ref {
	defer r.Scope()()
	ref := Ref{Name: name}
	for hops := 0; hops < 5 && ValidRef(name) && r.Dir != ""; hops++ {
		text := r.ReadText(r.Path(name))
		if target, symbolic := strings.CutPrefix(text, "ref:"); symbolic {
			name = strings.TrimSpace(target)
			ref.Target = name
		} else if text == "" {
			ref.ID = r.packed()[name]
			break
		} else if id, ok := ParseID(text[:min(len(text), 2*idSize)]); ok {
			ref.ID = id
			break
		} else {
			Die("the ref %s is broken", name)
		}
	}
	return ref
}

// Head reads HEAD.
func (r *Repo) Head() Ref { return r.Ref("HEAD") }

// HasRef reports whether a ref names an object.
func (r *Repo) HasRef(name string) bool { return !r.Ref(name).ID.IsZero() }

// Refs lists the refs below a prefix that ends in a slash, sorted.
func (r *Repo) Refs(prefix string) []Ref {
	found := map[string]Ref{}
	for name, id := range r.packed() {
		if r.Work(20); strings.HasPrefix(name, prefix) {
			found[name] = Ref{Name: name, ID: id}
		}
	}
	var scan func(dir string)
	scan = func(dir string) {
		for _, entry := range r.ReadDir(r.Path(dir)) {
			if name := dir + entry.Name; entry.Type.IsDir() {
				scan(name + "/")
			} else if ref := r.Ref(name); !ref.ID.IsZero() {
				r.Reserve(128 + len(name))
				found[name] = ref
			}
		}
	}
	scan(prefix)
	return slices.SortedFunc(maps.Values(found), func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
}

// ExpandRef finds the ref that a short name means, or returns "".
func (r *Repo) ExpandRef(short string) string {
	for _, name := range RefCandidates(short) {
		if r.HasRef(name) {
			return name
		}
	}
	return ""
}

// RefCandidates lists what a short name may mean, the likeliest first.
func RefCandidates(short string) []string {
	return []string{short, "refs/" + short, Tags + short, Heads + short, Remotes + short, Remotes + short + "/HEAD"}
}

// CheckNewRef aborts if name is invalid, or clashes with a ref above or below it.
func (r *Repo) CheckNewRef(name string) {
	if !ValidRef(name) {
		Die("refusing to update ref with bad name '%s'", name)
	}
	clashes := r.Refs(name + "/")
	for dir := path.Dir(name); strings.Contains(dir, "/"); dir = path.Dir(dir) {
		if r.HasRef(dir) {
			clashes = append(clashes, Ref{Name: dir})
		}
	}
	if len(clashes) > 0 {
		Die("cannot lock ref '%s': '%s' exists; cannot create '%[1]s'", name, clashes[0].Name)
	}
}

// SetRef moves a ref, or the one that it points to, and logs the reason.
func (r *Repo) SetRef(name string, id ID, reason string) {
	old := r.Ref(name)
	if old.Target != "" {
		name = old.Target
	}
	if old.ID.IsZero() {
		r.CheckNewRef(name)
		if info, _ := r.Lstat(r.Path(name)); info.Mode.IsDir() {
			r.RemoveAll(r.Path(name))
		}
	}
	r.WriteFile(r.Path(name), id.String()+"\n")
	if old.ID != id {
		r.logRef(name, old.ID, id, reason)
	}
	if strings.HasPrefix(name, Heads) && r.Head().Target == name {
		r.logRef("HEAD", old.ID, id, reason)
	}
}

// PointRef makes name a symbolic ref to to.Target or, if there is none, a plain one to to.ID.
func (r *Repo) PointRef(name string, to Ref, reason string) {
	old, text := r.Ref(name), to.ID.String()
	if to.Target != "" {
		text = "ref: " + to.Target
	}
	if !ValidRef(name) || to.Target != "" && !ValidRef(to.Target) {
		Die("refusing to point '%s' at '%s'", name, to.Target)
	}
	r.WriteFile(r.Path(name), text+"\n")
	if reason != "" && !to.ID.IsZero() {
		r.logRef(name, old.ID, to.ID, reason)
	}
}

// DeleteRef removes a ref and its log.
func (r *Repo) DeleteRef(name string) {
	if !ValidRef(name) {
		Die("refusing to delete ref with bad name '%s'", name)
	}
	if _, packed := r.packed()[name]; packed {
		defer r.Scope()()
		var kept strings.Builder
		dropping := false
		for line := range strings.Lines(r.ReadText(r.Common + "/packed-refs")) {
			if dropping = strings.HasSuffix(line, " "+name+"\n") || dropping && line[0] == '^'; !dropping {
				kept.WriteString(line)
			}
		}
		r.WriteFile(r.Common+"/packed-refs", kept.String())
		delete(r.packedRefs, name)
	}
	for _, top := range []string{"", "logs/"} {
		r.RemoveFile(r.Path(top + name))
		for dir := path.Dir(name); strings.Count(dir, "/") > 1 && r.FS.Rmdir(r.Path(top+dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
}

// RenameRef moves a ref with its log.
func (r *Repo) RenameRef(from, to string) {
	id, log := r.Ref(from).ID, r.Reflog(from)
	r.DeleteRef(from)
	if err := Try(func() { r.SetRef(to, id, "") }); err != nil {
		to = from
		r.SetRef(to, id, "")
		defer Check(err)
	}
	r.WriteReflog(to, log)
}

// LogEntry is one move of a ref.
type LogEntry struct {
	Old, New ID
	Who      Signature
	Reason   string
}

func (e LogEntry) String() string {
	return fmt.Sprintf("%s %s %s\t%s\n", e.Old, e.New, e.Who, e.Reason)
}

func (r *Repo) logRef(name string, from, to ID, reason string) {
	if r.Root != "" && (name == "HEAD" || name == Stash || strings.HasPrefix(name, Heads) || strings.HasPrefix(name, Remotes)) {
		entry := LogEntry{from, to, r.Committer(), strings.Join(strings.Fields(reason), " ")}
		r.put(r.Path("logs/"+name), vfs.Append, 0o666, []byte(entry.String()))
	}
}

// Reflog lists the moves of a ref, the latest first.
func (r *Repo) Reflog(name string) (log []LogEntry) {
	for line := range strings.Lines(r.ReadText(r.Path("logs/" + name))) {
		head, reason, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(head, " ", 3); len(fields) == 3 {
			from, _ := ParseID(fields[0])
			to, _ := ParseID(fields[1])
			r.Reserve(400)
			log = append(log, LogEntry{from, to, ParseSignature(fields[2]), reason})
		}
	}
	slices.Reverse(log)
	return log
}

// WriteReflog replaces the log of a ref.
func (r *Repo) WriteReflog(name string, log []LogEntry) {
	var text strings.Builder
	for _, entry := range slices.Backward(log) {
		text.WriteString(entry.String())
	}
	r.WriteFile(r.Path("logs/"+name), text.String())
}

// Upstream is the ref that a branch tracks, or "".
func (r *Repo) Upstream(branch string) string {
	section := "branch." + strings.TrimPrefix(branch, Heads)
	remote, merge := r.Config.Get(section+".remote"), r.Config.Get(section+".merge")
	if remote == "." {
		return merge
	}
	return r.Tracking(remote, merge)
}

// Tracking is the local ref that stands for one of a remote, or "".
func (r *Repo) Tracking(remote, name string) string {
	for _, text := range r.Config.All("remote." + remote + ".fetch") {
		if local, ok := ParseRefspec(text).Map(name); ok {
			return local
		}
	}
	return ""
}

// Refspec maps the refs of one repository to those of another.
type Refspec struct {
	From, To string
	Force    bool
}

// ParseRefspec reads [+]FROM[:TO].
func ParseRefspec(text string) (s Refspec) {
	text, s.Force = strings.CutPrefix(text, "+")
	s.From, s.To, _ = strings.Cut(text, ":")
	return s
}

// Map is where a ref goes, if the spec covers it.
func (s Refspec) Map(name string) (string, bool) {
	prefix, suffix, wild := strings.Cut(s.From, "*")
	if !wild {
		return s.To, name == s.From
	}
	middle, starts := strings.CutPrefix(name, prefix)
	middle, ends := strings.CutSuffix(middle, suffix)
	return strings.Replace(s.To, "*", middle, 1), starts && ends
}

// Reversed maps the other way.
func (s Refspec) Reversed() Refspec { return Refspec{s.To, s.From, s.Force} }
