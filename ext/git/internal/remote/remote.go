// Package remote reaches other repositories: over git's smart HTTP protocol, or in the VFS.
package remote

import (
	"maps"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// Remote is another repository.
type Remote interface {
	// Refs lists its refs. A name that ends in ^{} gives what the tag before it points to.
	Refs(toPush bool) []repo.Ref
	// Fetch stores here what wants reach. A depth above zero cuts their history to that many commits.
	Fetch(wants []repo.ID, depth int)
	// Push sends a pack, and notes in each update why it was refused, if it was.
	Push(updates []*Update, pack []byte)
}

// Update moves a ref of a remote.
type Update struct {
	Name     string
	Old, New repo.ID
	Refusal  string
}

// Local is a repository in the VFS.
type Local struct{ Here, There *repo.Repo }

// Refs implements [Remote].
func (l Local) Refs(bool) (refs []repo.Ref) {
	if head := l.There.Head(); !head.ID.IsZero() {
		refs = append(refs, head)
	}
	for _, ref := range l.There.Refs("refs/") {
		refs = append(refs, ref)
		if peeled, _ := l.There.Peel(ref.ID); peeled != ref.ID {
			refs = append(refs, repo.Ref{Name: ref.Name + "^{}", ID: peeled})
		}
	}
	return refs
}

// Fetch implements [Remote].
func (l Local) Fetch(wants []repo.ID, depth int) {
	if depth > 0 {
		repo.Check(repo.Unsupported("a shallow fetch from a path"))
	}
	defer l.There.Scope()()
	if refs := l.Here.Refs("refs/"); len(refs) > 0 || !l.Here.CopyObjects(l.There) {
		l.Here.AddPack(l.There.MakePack(l.There.Objects(wants, l.There.CommitsOf(refs))))
	}
	if edge := maps.Clone(l.There.Shallow()); len(edge) > 0 {
		maps.DeleteFunc(edge, func(id repo.ID, _ bool) bool { return !l.Here.Has(id) })
		maps.Copy(edge, l.Here.Shallow())
		l.Here.SetShallow(edge)
	}
}

// Push implements [Remote].
func (l Local) Push(updates []*Update, pack []byte) {
	if pack != nil {
		l.There.AddPack(pack)
	}
	known := l.There.CommitsOf(l.There.Refs("refs/"))
	for _, u := range updates {
		switch {
		case l.There.Root != "" && l.There.Head().Target == u.Name:
			u.Refusal = "branch is currently checked out"
		case u.New.IsZero():
			l.There.DeleteRef(u.Name)
		default:
			l.There.Objects([]repo.ID{u.New}, known)
			l.There.SetRef(u.Name, u.New, "push")
		}
	}
}
