// Package diff finds the changes between sets of files, and prints them as git does.
package diff

import (
	"cmp"
	"hash/maphash"
	"path"
	"slices"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// Change is what became of one file. Both sides have a path, even if they do not exist.
type Change struct {
	Old, New   repo.Entry
	Similarity int // of a rename, in percent
}

// Status is git's letter for the change.
func (c Change) Status() byte {
	switch {
	case c.Old.Stage+c.New.Stage != 0:
		return 'U'
	case !c.Old.Exists():
		return 'A'
	case !c.New.Exists():
		return 'D'
	case c.Similarity > 0:
		return 'R'
	case c.Old.Mode.Type() != c.New.Mode.Type():
		return 'T'
	}
	return 'M'
}

const changeSize = 500

// Trees compares two trees.
func Trees(r *repo.Repo, from, to repo.ID, paths *repo.Pathspec) (changes []Change) {
	r.EachChange(from, to, paths, changeSize, func(before, after repo.Entry) { changes = append(changes, Change{Old: before, New: after}) })
	return changes
}

// Lists compares two sorted lists of files.
func Lists(from, to []repo.Entry) (changes []Change) {
	for before, after := range repo.Pairs(from, to) {
		if before.Intent {
			before = repo.Entry{Path: before.Path}
		}
		if after.Intent {
			after = repo.Entry{Path: after.Path}
		}
		if !before.Same(after) || before.Stage+after.Stage != 0 {
			changes = append(changes, Change{Old: before, New: after})
		}
	}
	return changes
}

// Working lists what the work tree has for the files of the index.
func Working(r *repo.Repo, staged []repo.Entry) []repo.Entry {
	files := make([]repo.Entry, 0, len(staged))
	for _, e := range staged {
		if e = r.Working(e); e.Exists() {
			e.Stage, e.Intent = 0, false
			files = append(files, e)
		}
	}
	return files
}

// DefaultSimilarity is the least that makes a rename, in percent.
const DefaultSimilarity = 50

// maxPairs bounds the search for inexact renames, as git's diff.renameLimit does.
const maxPairs = 1000 * 1000

// Renames joins removals with the additions that are at least threshold percent alike.
func Renames(r *repo.Repo, changes []Change, threshold int) []Change {
	defer r.Scope()()
	var removed, added []int
	byID := map[repo.ID][]int{}
	for i, c := range changes {
		if c.Status() == 'D' {
			removed, byID[c.Old.ID] = append(removed, i), append(byID[c.Old.ID], i)
		} else if c.Status() == 'A' {
			added = append(added, i)
		}
	}
	used := map[int]bool{}
	link := func(from, to, similarity int) {
		if !used[from] && !used[to] && changes[from].Old.Mode.Type() == changes[to].New.Mode.Type() {
			used[from], used[to] = true, true
			changes[to].Old, changes[to].Similarity = changes[from].Old, similarity
		}
	}
	sameName := func(from, to int) bool { return path.Base(changes[from].Old.Path) == path.Base(changes[to].New.Path) }
	for _, to := range added {
		if twins := byID[changes[to].New.ID]; len(twins) > 0 {
			r.Work(len(twins) + 100)
			i := max(0, slices.IndexFunc(twins[:min(len(twins), 100)], func(from int) bool { return sameName(from, to) }))
			link(twins[i], to, 100)
			byID[changes[to].New.ID] = slices.Delete(twins, i, i+1)
		}
	}
	done := func(i int) bool {
		return used[i] || !changes[i].Old.Mode.IsRegular() && !changes[i].New.Mode.IsRegular()
	}
	removed, added = slices.DeleteFunc(removed, done), slices.DeleteFunc(added, done)
	if pairs := len(removed) * len(added); pairs > 0 && pairs <= maxPairs && threshold < 100 {
		type candidate struct{ from, to, score int }
		var candidates []candidate
		prints := make([]fingerprint, len(removed))
		for i, from := range removed {
			prints[i] = fingerprintOf(r, changes[from].Old)
		}
		for _, to := range added {
			own := fingerprintOf(r, changes[to].New)
			for i, from := range removed {
				if score := own.likeness(r, prints[i], threshold); score >= threshold*scoreUnit {
					r.Reserve(48)
					if score *= 2; sameName(from, to) {
						score++
					}
					candidates = append(candidates, candidate{from, to, score})
				}
			}
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
		for _, c := range candidates {
			link(c.from, c.to, c.score/2/scoreUnit)
		}
	}
	kept := changes[:0]
	for i, c := range changes {
		if !used[i] || c.New.Exists() {
			kept = append(kept, c)
		}
	}
	return kept
}

const scoreUnit = 600 // to a percent

// fingerprint is a file cut into lines of at most 64 bytes, sorted by their hashes.
type fingerprint struct {
	size   int
	pieces []piece
}

type piece struct{ hash, length uint32 }

func fingerprintOf(r *repo.Repo, e repo.Entry) fingerprint {
	release := r.Scope()
	data := r.Content(e)
	f, text := fingerprint{size: len(data)}, !repo.IsBinary(data)
	r.Work(10 * len(data))
	chunk := make([]byte, 0, 64)
	for i, b := range data {
		if text && b == '\r' && i+1 < len(data) && data[i+1] == '\n' {
			continue
		}
		if chunk = append(chunk, b); b == '\n' || len(chunk) == 64 || i == len(data)-1 {
			r.Reserve(16)
			f.pieces, chunk = append(f.pieces, piece{uint32(maphash.Bytes(seed, chunk)), uint32(len(chunk))}), chunk[:0]
		}
	}
	release()
	r.Reserve(8 * cap(f.pieces))
	slices.SortFunc(f.pieces, func(a, b piece) int { return cmp.Compare(a.hash, b.hash) })
	return f
}

var seed = maphash.MakeSeed()

func (f fingerprint) likeness(r *repo.Repo, other fingerprint, threshold int) int {
	larger, shared := int64(max(f.size, other.size)), int64(0)
	if larger == 0 || int64(min(f.size, other.size))*100 < larger*int64(threshold) {
		return 0
	}
	r.Work(20 + 3*(len(f.pieces)+len(other.pieces)))
	for a, b := f.pieces, other.pieces; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].hash < b[0].hash:
			a = a[1:]
		case a[0].hash > b[0].hash:
			b = b[1:]
		default:
			shared, a, b = shared+int64(a[0].length), a[1:], b[1:]
		}
	}
	return int(shared * 100 * scoreUnit / larger)
}
