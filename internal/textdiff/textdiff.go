// Package textdiff compares and merges texts by line. Where several edit scripts are equally short,
// it picks the one that GNU diff does.
package textdiff

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Text is a text cut into lines.
type Text struct {
	data   []byte
	starts []int // of each line, then len(data)
}

// Split indexes data, which must not change afterwards. The index stays charged to m until [Text.Release].
func Split(m *budget.Meter, data []byte) (Text, error) {
	n := bytes.Count(data, []byte{'\n'})
	if err := m.Reserve(8 * (n + 2)); err != nil {
		return Text{}, err
	}
	starts := make([]int, 1, n+2)
	for at := 0; at < len(data); {
		length := bytes.IndexByte(data[at:], '\n') + 1
		if length == 0 {
			length = len(data) - at
		}
		if err := m.Work(8 + length/16); err != nil {
			return Text{}, err
		}
		at += length
		starts = append(starts, at)
	}
	return Text{data, starts}, nil
}

// Release gives back what Split charged.
func (t Text) Release(m *budget.Meter) { m.Release(8 * cap(t.starts)) }

// Len is the number of lines.
func (t Text) Len() int { return max(len(t.starts)-1, 0) }

// Line returns line i, counted from 0, with its newline if it has one.
func (t Text) Line(i int) []byte { return t.data[t.starts[i]:t.starts[i+1]] }

// Lines returns the lines of r as one slice.
func (t Text) Lines(r Range) []byte { return t.data[t.starts[r.Start]:t.starts[r.End]] }

// Range is the lines from Start up to End, counted from 0.
type Range struct{ Start, End int }

// Len is the number of lines.
func (r Range) Len() int { return r.End - r.Start }

// Edit replaces some lines of the old text by some of the new one. Either range may be empty.
type Edit struct{ Old, New Range }

// Options adjust Compare.
type Options struct {
	// Key, if set, appends to dst the form in which a line is compared.
	Key func(dst, line []byte) []byte
	// Horizon is how far an edit may slide into the lines that both texts start or end with.
	Horizon int
	// Minimal turns off two shortcuts: not aligning on a very common line that stands among
	// rewritten ones, and settling for a good path after thousands of edits.
	Minimal bool
}

// Compare returns the edits that turn a into b, in order.
func Compare(m *budget.Meter, a, b Text, options Options) ([]Edit, error) {
	shorter := min(a.Len(), b.Len())
	head, tail := 0, 0
	for head < shorter && bytes.Equal(a.Line(head), b.Line(head)) {
		head++
	}
	if head == a.Len() && head == b.Len() {
		return nil, m.Work(8 * head)
	}
	head = max(head-options.Horizon, 0)
	for tail < shorter-head && bytes.Equal(a.Line(a.Len()-1-tail), b.Line(b.Len()-1-tail)) {
		tail++
	}
	tail = max(tail-options.Horizon, 0)
	if err := m.Work(8 * (head + tail)); err != nil {
		return nil, err
	}

	inA, inB := Range{head, a.Len() - tail}, Range{head, b.Len() - tail}
	scratch := scratchPerLine * (inA.Len() + inB.Len() + 4)
	if err := m.Reserve(scratch); err != nil {
		return nil, err
	}
	defer m.Release(scratch)
	classes := newClassifier(m, options.Key, inA.Len()+inB.Len())
	left, err := classes.side(a, inA, nil)
	if err != nil {
		return nil, err
	}
	right, err := classes.side(b, inB, left)
	if err != nil {
		return nil, err
	}
	if err := align(m, left, right, len(classes.members), options.Minimal); err != nil {
		return nil, err
	}
	left.slide(right)
	right.slide(left)
	return collect(m, left, right, head)
}

// scratchPerLine covers the tables of the classifier and of the search.
const scratchPerLine = 56

// side is the part of one text that is being compared.
type side struct {
	text    Text
	first   int
	class   []int32 // equal lines have equal classes
	changed []bool
}

func (s *side) isChanged(i int) bool { return uint(i) < uint(len(s.changed)) && s.changed[i] }

// classifier numbers the distinct lines.
type classifier struct {
	meter      *budget.Meter
	key        func(dst, line []byte) []byte
	seed       maphash.Seed
	slots      []uint64 // the top half of a hash, then a class plus one
	members    []int32  // one line of each class: an index into the first side, or the complement of one into the second
	sides      []*side
	mine, than []byte
}

func newClassifier(m *budget.Meter, key func(dst, line []byte) []byte, lines int) *classifier {
	return &classifier{
		meter: m, key: key, seed: maphash.MakeSeed(),
		slots: make([]uint64, 1<<bits.Len(uint(lines+lines/4))), members: make([]int32, 0, lines),
	}
}

func (c *classifier) side(text Text, in Range, earlier *side) (*side, error) {
	s := &side{text: text, first: in.Start, class: make([]int32, in.Len()), changed: make([]bool, in.Len())}
	c.sides = append(c.sides, s)
	follows := 0 // the line of the earlier side that is likely to come next
	for i := range s.class {
		line := text.Line(in.Start + i)
		if err := c.meter.Work(30 + len(line)); err != nil {
			return nil, err
		}
		if earlier == nil {
			s.class[i] = c.classify(line, int32(i))
			continue
		}
		if follows < len(earlier.class) && bytes.Equal(line, earlier.text.Line(earlier.first+follows)) {
			s.class[i] = earlier.class[follows]
			follows++
			continue
		}
		s.class[i] = c.classify(line, ^int32(i))
		if member := c.members[s.class[i]]; member >= 0 {
			follows = int(member) + 1
		}
	}
	return s, nil
}

func (c *classifier) classify(line []byte, member int32) int32 {
	if c.key != nil {
		c.mine = c.key(c.mine[:0], line)
		line = c.mine
	}
	hash := maphash.Bytes(c.seed, line)
	mask := uint64(len(c.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := c.slots[at]
		if slot == 0 {
			c.members = append(c.members, member)
			c.slots[at] = hash>>32<<32 | uint64(len(c.members))
			return int32(len(c.members) - 1)
		}
		if class := int32(slot) - 1; slot>>32 == hash>>32 && bytes.Equal(line, c.keyOf(class)) {
			return class
		}
	}
}

func (c *classifier) keyOf(class int32) []byte {
	s, i := c.sides[0], c.members[class]
	if i < 0 {
		s, i = c.sides[1], ^i
	}
	line := s.text.Line(s.first + int(i))
	if c.key == nil {
		return line
	}
	c.than = c.key(c.than[:0], line)
	return c.than
}

// slide moves each run of changed lines, where equal lines allow, so that it joins its neighbours,
// and then to the last place where it faces a change on the other side, or else as far down as it goes.
func (s *side) slide(other *side) {
	n := len(s.class)
	// facing is the line of other that is paired with line end of s.
	end, facing := 0, 0
	skipDown := func() (skipped bool) {
		for ; other.isChanged(facing); facing++ {
			skipped = true
		}
		return skipped
	}
	stepUp := func() {
		for facing--; other.isChanged(facing); {
			facing--
		}
	}
	for {
		for ; end < n && !s.changed[end]; end++ {
			skipDown()
			facing++
		}
		if end == n {
			return
		}
		start := end
		for s.isChanged(end) {
			end++
		}
		skipDown()
		moveUp := func() {
			start, end = start-1, end-1
			s.changed[start], s.changed[end] = true, false
			stepUp()
		}
		best := n
		for length := 0; length != end-start; {
			length = end - start
			for start > 0 && s.class[start-1] == s.class[end-1] {
				moveUp()
				for s.isChanged(start - 1) {
					start--
				}
			}
			if best = n; other.isChanged(facing - 1) {
				best = end
			}
			for end < n && s.class[start] == s.class[end] {
				s.changed[start], s.changed[end] = false, true
				start++
				for s.isChanged(end) {
					end++
				}
				if facing++; skipDown() {
					best = end
				}
			}
		}
		for best < end {
			moveUp()
		}
	}
}

func collect(m *budget.Meter, a, b *side, offset int) (edits []Edit, err error) {
	for i, j := 0, 0; i < len(a.class) || j < len(b.class); i, j = i+1, j+1 {
		if !a.isChanged(i) && !b.isChanged(j) {
			continue
		}
		fromI, fromJ := i, j
		for a.isChanged(i) {
			i++
		}
		for b.isChanged(j) {
			j++
		}
		if edits, err = budget.Grow(m, edits, 1, editSize); err != nil {
			return nil, err
		}
		edits = append(edits, Edit{Range{offset + fromI, offset + i}, Range{offset + fromJ, offset + j}})
	}
	return edits, nil
}

const editSize = 32

// releaseEdits gives back what Compare charged for its result.
func releaseEdits(m *budget.Meter, edits []Edit) { m.Release(editSize * cap(edits)) }
