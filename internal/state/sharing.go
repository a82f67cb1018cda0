package state

import (
	"slices"
	"sync/atomic"
)

// A State changes a value in place only if it made that value and no running
// job can see it. A subshell that is waited for needs no bookkeeping, since its
// parent is idle. A job starts a new generation in each ancestor, and those
// copy older values before they write, for as long as the job runs.

// lineage identifies a State as the owner of values.
type lineage struct {
	parent     *lineage
	generation atomic.Uint64
	sharers    []*share // guarded by Names.mu
	inherited  []*share // set if this is a job
}

// stamp says who made a value, and when.
type stamp struct {
	owner      *lineage
	generation uint64
}

// share records that jobs see the values that a State made before a generation.
type share struct {
	of         *lineage
	generation uint64
	jobs       int
	leases     []*lease
}

// lease is memory that its owner has dropped, but jobs still see.
type lease struct{ bytes, shares int }

func (s *State) stamp() stamp { return stamp{&s.self, s.self.generation.Load()} }

func (s *State) owns(st *stamp) bool {
	return st.owner == &s.self && st.generation == s.self.generation.Load()
}

// claim reports whether a value may be changed in place. If not, the caller is
// about to replace it, and its cost passes to the jobs that see it.
func (s *State) claim(st *stamp, cost int) bool {
	if s.owns(st) {
		return true
	} else if st.owner != &s.self || s.bequeath(st.generation, cost) {
		return false
	}
	*st = s.stamp()
	return true
}

// drop ends the charge for a value, and reports whether nobody else sees it.
func (s *State) drop(st *stamp, cost int) bool {
	mine := s.claim(st, cost)
	if mine {
		s.Meter.Release(cost)
	}
	return mine
}

// bequeath hands bytes to the jobs that see a generation, if there are any.
func (s *State) bequeath(generation uint64, bytes int) bool {
	if s.self.generation.Load() == 0 {
		return false
	}
	s.Names.mu.Lock()
	defer s.Names.mu.Unlock()
	l := &lease{bytes: bytes}
	for _, sh := range s.self.sharers {
		if sh.generation > generation {
			sh.leases = append(sh.leases, l)
			l.shares++
		}
	}
	if l.shares > 0 {
		s.Meter.Detach(bytes)
	}
	return l.shares > 0
}

func (s *State) share() {
	s.Names.mu.Lock()
	defer s.Names.mu.Unlock()
	for ancestor := s.self.parent; ancestor != nil; ancestor = ancestor.parent {
		sh := &share{of: ancestor, generation: ancestor.generation.Add(1)}
		ancestor.sharers = append(ancestor.sharers, sh)
		s.self.inherited = append(append(s.self.inherited, sh), ancestor.inherited...)
	}
	for _, sh := range s.self.inherited {
		sh.jobs++
	}
	s.self.parent = nil
}

func (s *State) unshare() {
	if s.self.inherited == nil {
		return
	}
	s.Names.mu.Lock()
	defer s.Names.mu.Unlock()
	for _, sh := range s.self.inherited {
		if sh.jobs--; sh.jobs > 0 {
			continue
		}
		sh.of.sharers = slices.DeleteFunc(sh.of.sharers, func(other *share) bool { return other == sh })
		for _, l := range sh.leases {
			if l.shares--; l.shares == 0 {
				s.Meter.Budget().Release(int64(l.bytes))
			}
		}
	}
	s.self.inherited = nil
}
