package repo

import (
	"fmt"
	"slices"
	"strings"
)

// Switch takes the index and the work tree from one list of files to another, and keeps local changes.
// If any would be lost it changes nothing, and returns git's refusal for the operation: checkout or merge.
func (r *Repo) Switch(from, to []Entry, operation string) (refusal string) {
	staged := r.Index().Entries()
	var changes []Entry
	var dirty, untracked []string
	for before, after := range Pairs(from, to) {
		if before.Same(after) {
			continue
		}
		switch e := Find(staged, after.Path); {
		case e.Stage == 0 && e.Same(after):
		case e.Stage != 0 || !e.Same(before) || e.Exists() && r.Dirty(e):
			dirty = append(dirty, e.Path)
		default:
			changes = append(changes, after)
		}
	}
	checkFiles(to)
	for _, e := range changes {
		if e.Exists() {
			untracked = append(untracked, r.inTheWay(e, changes)...)
		}
	}
	action := "merge"
	if operation == "checkout" {
		action = "switch branches"
	}
	if dirty != nil {
		refusal = fmt.Sprintf("error: Your local changes to the following files would be overwritten by %s:\n\t%s\nPlease commit your changes or stash them before you %s.\n",
			operation, strings.Join(dirty, "\n\t"), action)
	}
	if untracked != nil {
		refusal += fmt.Sprintf("error: The following untracked working tree files would be overwritten by %s:\n\t%s\nPlease move or remove them before you %s.\n",
			operation, strings.Join(slices.Compact(untracked), "\n\t"), action)
	}
	if refusal != "" {
		return refusal + "Aborting"
	}
	r.Apply(changes)
	return ""
}

// checkFiles refuses, before anything is written, what only a hostile tree holds.
func checkFiles(files []Entry) {
	for i, e := range files {
		if CheckPath(e.Path); i > 0 && files[i-1].Path >= e.Path || len(Below(files, e.Path)) > 0 {
			Fail(128, "error: invalid path '%s': the tree has it twice or out of order", e.Path)
		}
	}
}

// inTheWay lists the files that writing e would destroy, but for those that changes remove or rules ignore.
func (r *Repo) inTheWay(e Entry, changes []Entry) (names []string) {
	staged := r.Index().Entries()
	var visit func(name string)
	visit = func(name string) {
		info, found := r.Stat(name)
		if i := Search(changes, name); !found || Find(staged, name).Exists() && !info.Mode.IsDir() && i < len(changes) && changes[i].Path == name {
			return
		}
		if info.Mode.IsDir() && e.Mode != ModeSubmodule {
			for _, entry := range r.ReadDir(name) {
				visit(name + "/" + entry.Name)
			}
		} else if rule, _ := r.IgnoreRule(name, false); !info.Mode.IsDir() && (!rule.Ignores() || Find(staged, name).Exists()) {
			names = append(names, name)
		}
	}
	name := e.Path
	for !r.isRealDir(parent(name)) {
		name = parent(name)
	}
	visit(name)
	return names
}

// Blocked reports whether writing a file would replace anything.
func (r *Repo) Blocked(e Entry) bool { return r.Exists(e.Path) || r.inTheWay(e, nil) != nil }

// Apply writes files to the index and the work tree, and removes those that do not exist.
func (r *Repo) Apply(changes []Entry) {
	index := r.Index()
	for _, e := range changes {
		if !e.Exists() {
			r.Delete(e.Path)
			index.Set(e.Path)
		}
	}
	for _, attributes := range []bool{true, false} { // which decide how the others are written
		for _, e := range changes {
			if e.Exists() && strings.HasSuffix(e.Path, ".gitattributes") == attributes {
				index.Add(r.Checkout(e))
			}
		}
	}
}

// Force makes the tracked files that match what they are in files, whatever is lost.
func (r *Repo) Force(files []Entry, paths *Pathspec) {
	checkFiles(files)
	var changes []Entry
	for old, e := range Pairs(r.Index().Files(paths), files) {
		if !old.Same(e) || old.Stage != 0 || !r.Working(old).Same(e) {
			changes = append(changes, e)
		}
	}
	r.Apply(changes)
}
