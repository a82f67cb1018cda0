package repo

import (
	"container/heap"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

type history struct {
	commits map[ID]*Commit
	shallow map[ID]bool
}

// Shallow is the commits whose parents were not fetched.
func (r *Repo) Shallow() map[ID]bool {
	if r.shallow == nil {
		r.shallow = map[ID]bool{}
		for word := range strings.FieldsSeq(r.ReadText(r.Common + "/shallow")) {
			if id, ok := ParseID(word); ok {
				r.Keep(64)
				r.shallow[id] = true
			}
		}
	}
	return r.shallow
}

// SetShallow moves the edge of the history.
func (r *Repo) SetShallow(edge map[ID]bool) {
	var lines []string
	for id := range edge {
		lines = append(lines, id.String()+"\n")
	}
	if slices.Sort(lines); lines == nil {
		r.RemoveFile(r.Common + "/shallow")
	} else {
		r.WriteFile(r.Common+"/shallow", strings.Join(lines, ""))
	}
	r.history = history{shallow: edge}
}

// Queue gives out commits newest first, and those of one date in the order they came.
type Queue struct {
	items  queueHeap
	pushed int
}

type queued struct {
	commit *Commit
	date   int64
	order  int
}

type queueHeap []queued

func (q queueHeap) Len() int      { return len(q) }
func (q queueHeap) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queueHeap) Less(i, j int) bool {
	return q[i].date > q[j].date || q[i].date == q[j].date && q[i].order < q[j].order
}
func (q *queueHeap) Push(item any) { *q = append(*q, item.(queued)) }
func (q *queueHeap) Pop() (item any) {
	item, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]
	return item
}

// Len is the number of commits waiting.
func (q *Queue) Len() int { return len(q.items) }

// Push adds a commit.
func (q *Queue) Push(c *Commit) {
	q.pushed++
	heap.Push(&q.items, queued{c, c.Committer.When.Unix(), q.pushed})
}

// Pop takes the newest commit.
func (q *Queue) Pop() *Commit { return heap.Pop(&q.items).(queued).commit }

// Walk yields what tips reach and hidden does not, newest first. If follow is not nil, it chooses among a commit's parents.
func (r *Repo) Walk(tips, hidden []ID, follow func(*Commit) []ID) iter.Seq[*Commit] {
	return func(yield func(*Commit) bool) {
		seen := r.hide(tips, hidden)
		var queue Queue
		add := func(ids []ID) {
			for _, id := range ids {
				if !seen[id] {
					seen[id] = true
					queue.Push(r.Commit(id))
				}
			}
		}
		for add(tips); queue.Len() > 0; {
			c := queue.Pop()
			parents := c.Parents
			if follow != nil {
				parents = follow(c)
			}
			if !yield(c) {
				return
			}
			add(parents)
		}
	}
}

// hide marks enough of what hidden reaches to stop a walk from tips. Like git, it
// trusts dates, and goes on for a few commits after they say that it is done.
func (r *Repo) hide(tips, hidden []ID) map[ID]bool {
	const slack = 20
	marked := map[ID]bool{}
	if len(hidden) == 0 {
		return marked
	}
	var queue Queue
	seen, open := map[ID]bool{}, map[ID]bool{}
	add := func(ids []ID, hide bool) {
		for _, id := range ids {
			if hide && !marked[id] {
				marked[id] = true
				delete(open, id)
			} else if !seen[id] {
				open[id] = true
			} else {
				continue
			}
			seen[id] = true
			queue.Push(r.Commit(id))
		}
	}
	add(hidden, true)
	add(tips, false)
	shown, oldest := map[ID]bool{}, int64(math.MaxInt64)
	for spare := slack; queue.Len() > 0 && spare > 0 && len(open)+len(shown) > 0; {
		c := queue.Pop()
		if delete(open, c.ID); marked[c.ID] {
			delete(shown, c.ID)
		} else {
			shown[c.ID], oldest = true, min(oldest, c.Committer.When.Unix())
		}
		add(c.Parents, marked[c.ID])
		if spare--; len(open) > 0 || c.Committer.When.Unix() >= oldest {
			spare = slack
		}
	}
	return marked
}

// Count is the number of commits that tip reaches and hidden does not.
func (r *Repo) Count(tip, hidden ID) (n int) {
	for range r.Walk([]ID{tip}, []ID{hidden}, nil) {
		n++
	}
	return n
}

// Reaches reports whether ancestor is in the history of tip.
func (r *Repo) Reaches(tip, ancestor ID) bool { return r.hide([]ID{ancestor}, []ID{tip})[ancestor] }

// MergeBases lists the best common ancestors of a and any of others, newest first.
func (r *Repo) MergeBases(a ID, others ...ID) (bases []ID) {
	own, edge := map[ID]bool{}, []ID{a}
	for c := range r.Walk([]ID{a}, others, nil) {
		own[c.ID], edge = true, append(edge, c.Parents...)
	}
	for _, id := range edge {
		if !own[id] {
			own[id], bases = true, append(bases, id)
		}
	}
	var parents []ID
	for _, id := range bases {
		parents = append(parents, r.Commit(id).Parents...)
	}
	if len(bases) > 1 {
		redundant := r.hide(bases, parents)
		bases = slices.DeleteFunc(bases, func(id ID) bool { return redundant[id] })
	}
	slices.SortStableFunc(bases, func(a, b ID) int { return r.Commit(b).Committer.When.Compare(r.Commit(a).Committer.When) })
	return bases
}

// Objects lists what a repository that has the commits known lacks to have tips. It aborts if any is missing here.
func (r *Repo) Objects(tips, known []ID) []ID {
	found := map[ID]bool{} // false for those that it has
	var addTree func(id ID, wanted bool, depth int)
	addTree = func(id ID, wanted bool, depth int) {
		if _, seen := found[id]; seen {
			return
		} else if depth > 2048 {
			Die("tree %s is nested too deeply", id)
		}
		defer r.Scope()()
		r.Keep(80)
		found[id] = wanted
		for e := range r.Tree(id) {
			if _, seen := found[e.ID]; e.Mode == ModeTree {
				addTree(e.ID, wanted, depth+1)
			} else if !seen && e.Mode != ModeSubmodule {
				if r.Keep(80); wanted && !r.Has(e.ID) {
					Die("missing blob object '%s'", e.ID)
				}
				found[e.ID] = wanted
			}
		}
	}
	var heads []ID
	for _, id := range tips {
		for ; r.KindOf(id) == TagKind; id = r.Tag(id).Target {
			found[id] = true
		}
		switch r.KindOf(id) {
		case CommitKind:
			heads = append(heads, id)
		case TreeKind:
			addTree(id, true, 0)
		default:
			found[id] = true
		}
	}
	commits := slices.Collect(r.Walk(heads, known, nil))
	for _, c := range commits {
		found[c.ID] = true
	}
	for _, c := range commits {
		for _, parent := range c.Parents {
			if !found[parent] {
				addTree(r.Commit(parent).Tree, false, 0)
			}
		}
	}
	for _, c := range commits {
		addTree(c.Tree, true, 0)
	}
	maps.DeleteFunc(found, func(_ ID, wanted bool) bool { return !wanted })
	return slices.SortedFunc(maps.Keys(found), func(a, b ID) int { return slices.Compare(a[:], b[:]) })
}

// CommitsOf lists the commits that refs lead to, leaving out what is not stored here.
func (r *Repo) CommitsOf(refs []Ref) (ids []ID) {
	for _, ref := range refs {
		if r.Has(ref.ID) {
			if id, ok := r.PeelTo(CommitKind, ref.ID); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
