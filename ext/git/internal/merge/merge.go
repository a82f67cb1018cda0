// Package merge combines two revisions of a set of files.
package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// Options name the sides.
type Options struct {
	Base, Ours, Theirs string
	Favour             string // "ours" or "theirs" settles conflicts within a file
}

// Result is a merge that has touched neither the index nor the work tree.
type Result struct {
	Files     []repo.Entry            // for the work tree, so with conflict markers
	Conflicts map[string][]repo.Entry // for the index
	Messages  string
}

// Install puts a result in the index and the work tree, which have ours. It fails as [repo.Repo.Switch] does.
func (result *Result) Install(r *repo.Repo, ours []repo.Entry) (refusal string) {
	if refusal = r.Switch(ours, result.Files, "merge"); refusal == "" {
		for name, stages := range result.Conflicts {
			r.Index().Set(name, stages...)
		}
	}
	return refusal
}

// sides is one file in the base, in ours and in theirs, under the name that it has in each.
type sides [3]repo.Entry

type merger struct {
	Options
	r         *repo.Repo
	files     map[string]repo.Entry
	conflicts map[string][]repo.Entry
	messages  map[string]string
}

// Base is the files against which two commits are merged. Several best ancestors are first merged with each other.
func Base(r *repo.Repo, bases []repo.ID) []repo.Entry { return virtualBase(r, bases, 0) }

func virtualBase(r *repo.Repo, bases []repo.ID, depth int) (files []repo.Entry) {
	repo.Check(r.Meter.CheckDepth(depth))
	for i, id := range bases {
		if own := r.Files(r.TreeOf(id), nil); i == 0 {
			files = own
		} else {
			older := virtualBase(r, r.MergeBases(id, bases[:i]...), depth+1)
			files = Files(r, older, files, own, Options{Ours: "Temporary merge branch 1", Theirs: "Temporary merge branch 2"}).Files
		}
	}
	return files
}

// Files merges, and follows renamed files.
func Files(r *repo.Repo, base, ours, theirs []repo.Entry, options Options) *Result {
	m := &merger{options, r, map[string]repo.Entry{}, map[string][]repo.Entry{}, map[string]string{}}
	r.Reserve(400 * (len(ours) + len(theirs)))
	all := map[string]*sides{}
	for i, files := range [][]repo.Entry{base, ours, theirs} {
		r.Work(300 * len(files))
		for _, e := range files {
			if all[e.Path] == nil {
				all[e.Path] = &sides{}
			}
			all[e.Path][i] = e
		}
	}
	m.followRenames(all, m.renames(base, ours), m.renames(base, theirs))
	for name, s := range all {
		m.mergeFile(name, *s)
	}
	m.makeWayForDirectories(ours)
	result := &Result{Files: m.sorted(), Conflicts: m.conflicts}
	var messages strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m.messages)) {
		messages.WriteString(m.messages[name])
	}
	result.Messages = messages.String()
	return result
}

func (m *merger) sorted() []repo.Entry {
	return slices.SortedFunc(maps.Values(m.files), func(a, b repo.Entry) int { return strings.Compare(a.Path, b.Path) })
}

func (m *merger) say(name, format string, args ...any) {
	m.messages[name] += fmt.Sprintf(format, args...) + "\n"
}

func (m *merger) keep(name string, e repo.Entry) {
	if e.Exists() {
		m.files[name] = repo.Entry{Path: name, ID: e.ID, Mode: e.Mode}
	}
}

func (m *merger) conflict(name string, s sides, kept repo.Entry) {
	m.keep(name, kept)
	m.conflicts[name] = nil
	for i, e := range s {
		m.conflicts[name] = append(m.conflicts[name], repo.Entry{ID: e.ID, Mode: e.Mode, Stage: uint8(i + 1)})
	}
}

func (m *merger) label(side int) string { return [...]string{m.Base, m.Ours, m.Theirs}[side] }

func (m *merger) renames(base, side []repo.Entry) map[string]string {
	renames := map[string]string{}
	empty := m.r.Hash(repo.BlobKind, nil)
	for _, c := range diff.Renames(m.r, diff.Lists(base, side), diff.DefaultSimilarity) {
		if c.Status() == 'R' && c.Old.ID != empty {
			renames[c.Old.Path] = c.New.Path
		}
	}
	return renames
}

// followRenames gathers the three versions of a renamed file under its new name.
func (m *merger) followRenames(all map[string]*sides, ours, theirs map[string]string) {
	renames := [3]map[string]string{1: ours, 2: theirs}
	for side := 1; side <= 2; side++ {
		other := 3 - side
		for _, from := range slices.Sorted(maps.Keys(renames[side])) {
			to, rival := renames[side][from], renames[other][from]
			old, s := all[from], all[to]
			switch {
			case old == nil || s == nil:
				continue
			case rival == to:
				s[0] = old[0]
			case s[other].Exists() || rival != "" && (all[rival] == nil || all[rival][side].Exists()):
				continue // the new name is taken, which shows as a conflict there
			case rival != "":
				m.say(from, "CONFLICT (rename/rename): %s renamed to %s in %s and to %s in %s.", from, to, m.Ours, rival, m.Theirs)
				m.conflict(from, sides{0: old[0]}, repo.Entry{})
				m.conflict(to, *s, s[side])
				m.conflict(rival, *all[rival], all[rival][other])
				delete(all, to)
				delete(all, rival)
			case !old[other].Exists():
				m.say(to, "CONFLICT (rename/delete): %s renamed to %s in %s, but deleted in %s.", from, to, m.label(side), m.label(other))
				if s[0] = old[0]; s[0].Same(s[side]) {
					m.conflict(to, *s, s[side])
					delete(all, to)
				}
			default:
				s[0], s[other] = old[0], old[other]
			}
			delete(all, from)
		}
	}
}

func (m *merger) mergeFile(name string, s sides) {
	base, ours, theirs := s[0], s[1], s[2]
	switch {
	case ours.Same(theirs) || base.Same(theirs):
		m.keep(name, ours)
	case base.Same(ours):
		m.keep(name, theirs)
	case !ours.Exists() || !theirs.Exists():
		side := 1
		if theirs.Exists() {
			side = 2
		}
		m.say(name, "CONFLICT (modify/delete): %s deleted in %s and modified in %s.  Version %[3]s of %[1]s left in tree.", name, m.label(3-side), m.label(side))
		m.conflict(name, s, s[side])
	default:
		merged, clean := m.mergeContent(name, s)
		if m.keep(name, merged); !clean {
			kind := "content"
			if !base.Exists() {
				kind = "add/add"
			}
			m.say(name, "CONFLICT (%s): Merge conflict in %s", kind, name)
			m.conflict(name, s, merged)
		}
	}
}

func (m *merger) mergeContent(name string, s sides) (merged repo.Entry, clean bool) {
	defer m.r.Scope()()
	base, ours, theirs := s[0], s[1], s[2]
	merged, clean = ours, ours.Mode == theirs.Mode || base.Mode == ours.Mode || base.Mode == theirs.Mode
	if base.Mode == ours.Mode {
		merged.Mode = theirs.Mode
	}
	switch {
	case !ours.Mode.IsRegular() || !theirs.Mode.IsRegular():
		return m.favoured(s)
	case ours.ID == theirs.ID || base.ID == theirs.ID:
		return merged, clean
	case base.ID == ours.ID:
		merged.ID = theirs.ID
		return merged, clean
	}
	labels, data := m.Options, [3][]byte{m.r.Content(base), m.r.Content(ours), m.r.Content(theirs)}
	if ours.Path != theirs.Path {
		labels.Base, labels.Ours, labels.Theirs = m.Base+":"+base.Path, m.Ours+":"+ours.Path, m.Theirs+":"+theirs.Path
	}
	defer m.say(name, "Auto-merging %s", name)
	if slices.ContainsFunc(data[:], repo.IsBinary) || m.r.Attribute(name, "merge") == "unset" {
		if m.Favour == "" {
			m.say(name, "warning: Cannot merge binary files: %s (%s vs. %s)", name, m.Ours, m.Theirs)
		}
		return m.favoured(s)
	}
	text, cleanText := m.mergeText(data[0], data[1], data[2], labels)
	merged.ID = m.r.Write(repo.BlobKind, text)
	return merged, clean && cleanText
}

func (m *merger) favoured(s sides) (repo.Entry, bool) {
	if m.Favour == "theirs" {
		return s[2], true
	}
	return s[1], m.Favour == "ours"
}

// makeWayForDirectories renames each file that stands where the other side has a directory.
func (m *merger) makeWayForDirectories(ours []repo.Entry) {
	files := m.sorted()
	for _, e := range files {
		if len(repo.Below(files, e.Path)) == 0 {
			continue
		}
		side := 2
		if repo.Find(ours, e.Path).Exists() {
			side = 1
		}
		name := e.Path + "~" + strings.ReplaceAll(m.label(side), "/", "_")
		for m.files[name].Exists() || len(repo.Below(files, name)) > 0 {
			name += "_0"
		}
		m.say(name, "CONFLICT (file/directory): directory in the way of %s from %s; moving it to %s instead.", e.Path, m.label(side), name)
		var s sides
		s[side] = e
		if m.conflict(name, s, e); m.conflicts[e.Path] != nil {
			m.conflicts[name] = m.conflicts[e.Path]
		}
		delete(m.files, e.Path)
		delete(m.conflicts, e.Path)
	}
}
