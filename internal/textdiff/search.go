package textdiff

import (
	"math"
	"math/bits"

	"github.com/whelk-sh/whelk/internal/budget"
)

// align marks the lines of both sides that are not part of a longest common subsequence.
func align(m *budget.Meter, a, b *side, classes int, minimal bool) error {
	s := search{meter: m, a: a.candidates(b, classes, minimal), b: b.candidates(a, classes, minimal)}
	n := len(s.a.class) + len(s.b.class) + 3
	s.forward, s.backward = make([]int32, n), make([]int32, n)
	s.patience = max(4096, 1<<((bits.Len(uint(n))+1)/2))
	stack := []box{{0, len(s.a.class), 0, len(s.b.class), minimal}}
	for len(stack) > 0 {
		area := s.shrink(stack[len(stack)-1])
		stack = stack[:len(stack)-1]
		if area.x0 == area.x1 || area.y0 == area.y1 {
			for _, line := range s.a.line[area.x0:area.x1] {
				a.changed[line] = true
			}
			for _, line := range s.b.line[area.y0:area.y1] {
				b.changed[line] = true
			}
			continue
		}
		before, after, err := s.bisect(area)
		if err != nil {
			return err
		}
		stack = append(stack, after, before)
	}
	return nil
}

// sequence is the lines of a side that are worth searching.
type sequence struct{ class, line []int32 }

type rarity uint8

const (
	ordinary rarity = iota
	absent          // from the other side
	frequent        // on the other side
)

// candidates marks as changed the lines that cannot match, which keeps a rewrite linear, and returns the rest.
func (s *side) candidates(other *side, classes int, minimal bool) sequence {
	counts := make([]int32, classes)
	for _, class := range other.class {
		counts[class]++
	}
	many := roughRoot(len(s.class)/64) * 5
	kinds := make([]rarity, len(s.class))
	for i, class := range s.class {
		if counts[class] == 0 {
			kinds[i] = absent
		} else if int(counts[class]) > many && !minimal {
			kinds[i] = frequent
		}
	}
	for i := 0; i < len(kinds); i++ {
		if kinds[i] != absent {
			kinds[i] = ordinary
			continue
		}
		last := i
		for j := i; j < len(kinds) && kinds[j] != ordinary; j++ {
			if kinds[j] == absent {
				last = j
			}
		}
		keepAnchors(kinds[i : last+1])
		i = last
	}
	kept := sequence{make([]int32, 0, len(kinds)), make([]int32, 0, len(kinds))}
	for i, kind := range kinds {
		if s.changed[i] = kind != ordinary; kind == ordinary {
			kept.class, kept.line = append(kept.class, s.class[i]), append(kept.line, int32(i))
		}
	}
	return kept
}

// roughRoot is the power of two at or below the square root of n, and at least 1.
func roughRoot(n int) int { return 1 << (max(bits.Len(uint(n))-1, 0) / 2) }

// keepAnchors looks at a run of absent and frequent lines, and makes ordinary the frequent ones that
// are too many, too close together or too near an end to be mere chance.
func keepAnchors(run []rarity) {
	count := 0
	for _, kind := range run {
		if kind == frequent {
			count++
		}
	}
	crowd := roughRoot(len(run)/4) + 1
	if count*4 > len(run) {
		crowd = 1
	}
	for i := 0; i < len(run); i++ {
		start := i
		for i < len(run) && run[i] == frequent {
			i++
		}
		if i-start >= crowd {
			clear(run[start:i])
		}
	}
	for _, end := range [][2]int{{0, 1}, {len(run) - 1, -1}} {
		for depth, streak := 0, 0; depth < len(run) && streak < 3; depth++ {
			kind := &run[end[0]+depth*end[1]]
			if *kind != absent {
				*kind, streak = ordinary, 0
			} else if streak++; depth >= 8 {
				break
			}
		}
	}
}

// search is Myers's O(ND) algorithm in linear space.
type search struct {
	meter             *budget.Meter
	a, b              sequence
	forward, backward []int32 // the furthest x reached on each diagonal
	patience          int     // edits to try from each end before settling for the best path so far
}

// box is a part of the edit graph.
type box struct {
	x0, x1, y0, y1 int
	exact          bool
}

func (s *search) shrink(r box) box {
	for r.x0 < r.x1 && r.y0 < r.y1 && s.a.class[r.x0] == s.b.class[r.y0] {
		r.x0, r.y0 = r.x0+1, r.y0+1
	}
	for r.x0 < r.x1 && r.y0 < r.y1 && s.a.class[r.x1-1] == s.b.class[r.y1-1] {
		r.x1, r.y1 = r.x1-1, r.y1-1
	}
	return r
}

func (r box) split(x, y int, exactBefore, exactAfter bool) (before, after box, err error) {
	return box{r.x0, x, r.y0, y, exactBefore}, box{x, r.x1, y, r.y1, exactAfter}, nil
}

// frontier is the diagonals that a search from one corner has reached.
type frontier struct{ low, high int }

// widen takes f one edit further, and fences it with a value that no path will prefer.
func (f *frontier) widen(reach []int32, limits frontier, fence int32) {
	if f.low++; f.low-1 > limits.low {
		f.low -= 2
		reach[f.low-1] = fence
	}
	if f.high--; f.high+1 < limits.high {
		f.high += 2
		reach[f.high+1] = fence
	}
}

// bisect cuts r at the middle of a shortest path.
func (s *search) bisect(r box) (before, after box, err error) {
	a, b, forward, backward := s.a.class, s.b.class, s.forward, s.backward
	origin := len(b) + 1 // point (x, y) is on diagonal x-y+origin
	limits := frontier{r.x0 - r.y1 + origin, r.x1 - r.y0 + origin}
	top, bottom := r.x0-r.y0+origin, r.x1-r.y1+origin
	down, up := frontier{top, top}, frontier{bottom, bottom}
	forward[top], backward[bottom] = int32(r.x0), int32(r.x1)
	odd := (top-bottom)&1 != 0
	for cost := 1; ; cost++ {
		work := 0
		down.widen(forward, limits, -1)
		for d := down.high; d >= down.low; d -= 2 {
			x := int(max(forward[d-1]+1, forward[d+1]))
			y := x - d + origin
			for ; x < r.x1 && y < r.y1 && a[x] == b[y]; work++ {
				x, y = x+1, y+1
			}
			forward[d] = int32(x)
			if odd && up.low <= d && d <= up.high && int(backward[d]) <= x {
				return r.split(x, y, true, true)
			}
		}
		up.widen(backward, limits, math.MaxInt32)
		for d := up.high; d >= up.low; d -= 2 {
			x := int(min(backward[d-1], backward[d+1]-1))
			y := x - d + origin
			for ; x > r.x0 && y > r.y0 && a[x-1] == b[y-1]; work++ {
				x, y = x-1, y-1
			}
			backward[d] = int32(x)
			if !odd && down.low <= d && d <= down.high && x <= int(forward[d]) {
				return r.split(x, y, true, true)
			}
		}
		if err := s.meter.Work(work + 3*(down.high-down.low+4)); err != nil {
			return box{}, box{}, err
		}
		if !r.exact && cost >= s.patience {
			return s.settle(r, down, up, origin)
		}
	}
}

// settle cuts r where either search has come furthest.
func (s *search) settle(r box, down, up frontier, origin int) (before, after box, err error) {
	downX, downY, upX, upY := r.x0, r.y0, r.x1, r.y1
	for d := down.high; d >= down.low; d -= 2 {
		x := min(int(s.forward[d]), r.x1, r.y1+d-origin)
		if y := x - d + origin; x+y > downX+downY {
			downX, downY = x, y
		}
	}
	for d := up.high; d >= up.low; d -= 2 {
		x := max(int(s.backward[d]), r.x0, r.y0+d-origin)
		if y := x - d + origin; x+y < upX+upY {
			upX, upY = x, y
		}
	}
	if r.x1+r.y1-upX-upY < downX+downY-r.x0-r.y0 {
		return r.split(downX, downY, true, false)
	}
	return r.split(upX, upY, false, true)
}
