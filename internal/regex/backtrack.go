package regex

import (
	"errors"
	"math"
	"strings"
)

const (
	anywhere   = -1
	frameBytes = 24
	stepBatch  = 4096
	stepCost   = 4
)

// errSlow ends a first try, made without the table of visits, that is taking
// more than linear time.
var errSlow = errors.New("regex: backtracking needs its table")

type frameKind uint8

const (
	resume      frameKind = iota // try pc at pos
	shorten                      // try pc at each position from before pos back to least
	restoreSlot                  // put pos back in slot pc
)

type frame struct {
	kind       frameKind
	pc         int32
	pos, least int
}

// backtracker tries the paths through a program in order of preference.
type backtracker struct {
	prog    *program
	owner   *Matcher
	text    string
	slots   []int
	best    []int
	stack   []frame
	visited []uint64 // by position from base, then instruction; nil on a first try
	base    int
	steps   int // since work was last charged
	allowed int // steps left before errSlow
}

// search matches at start and leaves the groups in b.best. If end is not
// anywhere, a DFA has shown that the match ends there.
func (b *backtracker) search(text string, start, end int) (bool, error) {
	b.text, b.allowed = text, math.MaxInt
	if end != anywhere {
		b.allowed = 4 * (end - start + len(b.prog.insts))
	}
	found, err := b.attempt(start, end)
	if err != nil && errors.Is(err, errSlow) {
		words := int(min(int64(end-start+1)*int64(len(b.prog.insts))/64+1, math.MaxInt/16))
		if err = b.owner.meter.Reserve(8 * words); err == nil {
			b.visited, b.base, b.allowed = make([]uint64, words), start, math.MaxInt
			found, err = b.attempt(start, end)
			b.visited = nil
			b.owner.meter.Release(8 * words)
		}
	}
	b.text = ""
	return found, err
}

func (b *backtracker) attempt(start, end int) (bool, error) {
	for i := range b.slots {
		b.slots[i] = -1
	}
	b.slots[0], b.best[1], b.stack = start, -1, b.stack[:0]
	_, err := b.run(b.prog.start, start, end)
	if err == nil {
		err = b.settle()
	}
	return b.best[1] >= 0, err
}

func (b *backtracker) settle() error {
	steps := b.steps
	b.steps, b.allowed = 0, b.allowed-steps
	return b.owner.meter.Work(steps * stepCost)
}

// checkpoint charges the steps taken and makes room for one more frame.
func (b *backtracker) checkpoint() error {
	if err := b.settle(); err != nil {
		return err
	}
	if b.allowed < 0 {
		return errSlow
	}
	if n := cap(b.stack); len(b.stack) == n {
		if err := b.owner.grow((n + 16) * frameBytes); err != nil {
			return err
		}
		b.stack = append(make([]frame, 0, 2*n+16), b.stack...)
	}
	return nil
}

// run returns where the first path from pc that is accepted ends, or -1. The
// frames of that path stay on the stack.
func (b *backtracker) run(pc int32, pos, end int) (int, error) {
	prog, text, floor := b.prog, b.text, len(b.stack)
	for {
		if b.steps++; b.steps > stepBatch || len(b.stack) == cap(b.stack) {
			if err := b.checkpoint(); err != nil {
				return -1, err
			}
		}
		in := &prog.insts[pc]
		ok, next := true, in.next
		switch in.op {
		case opChar:
			r, size := prog.charAt(text, pos)
			ok, pos = r == in.arg, pos+size
		case opSet:
			r, size := prog.charAt(text, pos)
			ok, pos = prog.inSet(in.arg, r), pos+size
		case opStar:
			pos, ok = b.star(pc, pos, end)
		case opSplit:
			if ok = b.visited == nil || b.firstVisit(pc, pos, end); ok {
				b.stack = append(b.stack, frame{kind: resume, pc: in.alt, pos: pos})
			}
		case opSave:
			b.stack = append(b.stack, frame{kind: restoreSlot, pc: in.arg, pos: b.slots[in.arg]})
			b.slots[in.arg] = pos
		case opEndTurn:
			// POSIX lets only the first turn of a loop match nothing.
			if pos == b.slots[in.arg] {
				ok, next = pos == b.slots[in.arg+1] || prog.flags.perl() || prog.backrefs, in.alt
			}
		case opAssert:
			ok = assertion(in.arg).holds(prog.sideBefore(text, pos), prog.sideAfter(text, pos))
		case opBackref:
			pos, ok = b.backref(in, pos)
		case opLook, opAtomic:
			var err error
			if pos, ok, err = b.body(in, pos); err != nil {
				return -1, err
			}
		case opEndOfBody, opMatch:
			if (end == anywhere || pos == end) && (in.op == opEndOfBody || b.accept(pos, end)) {
				return pos, nil
			}
			ok = false
		}
		if pc = next; !ok {
			if pc, pos = b.retreat(floor); pos < 0 {
				return -1, nil
			}
		}
	}
}

// accept notes a match and reports whether no better one can follow.
func (b *backtracker) accept(pos, end int) bool {
	if pos > b.best[1] {
		b.slots[1] = pos
		b.steps += copy(b.best, b.slots) / 8
	}
	return end != anywhere || pos == len(b.text) || b.prog.flags.perl() || b.owner.anyWillDo
}

func (b *backtracker) firstVisit(pc int32, pos, end int) bool {
	if pos > end {
		return false
	}
	bit := uint64(pos-b.base)*uint64(len(b.prog.insts)) + uint64(pc)
	word, mask := &b.visited[bit/64], uint64(1)<<(bit%64)
	first := *word&mask == 0
	*word |= mask
	return first
}

// star consumes all it can, leaving one frame from which to give it back.
func (b *backtracker) star(pc int32, start, end int) (int, bool) {
	in, text, pos := &b.prog.insts[pc], b.text, start
	if end != anywhere {
		text = text[:end]
	}
	if b.visited != nil && !b.firstVisit(pc, pos, end) {
		return 0, false
	}
	for narrow := &b.prog.sets[in.arg].narrow; pos < len(text); {
		size := 1
		if c := text[pos]; !narrow.has(c) {
			if rune(c) < b.prog.wideFrom {
				break
			}
			var r rune
			if r, size = decode(text[pos:]); !b.prog.inSet(in.arg, r) {
				break
			}
		}
		if b.visited != nil && !b.firstVisit(pc, pos+size, end) {
			break
		}
		pos += size
	}
	b.steps += (pos - start) / stepCost
	if pos > start {
		b.stack = append(b.stack, frame{kind: shorten, pc: in.next, pos: pos, least: start})
	}
	return pos, true
}

// retreat returns the next path to try, or a negative position.
func (b *backtracker) retreat(floor int) (pc int32, pos int) {
	for top := len(b.stack) - 1; top >= floor; top-- {
		switch f := &b.stack[top]; f.kind {
		case restoreSlot:
			b.slots[f.pc] = f.pos
		case shorten:
			if b.giveBack(f); f.pos > f.least {
				top++
			}
			fallthrough
		default:
			b.stack = b.stack[:top]
			return f.pc, f.pos
		}
	}
	b.stack = b.stack[:floor]
	return 0, -1
}

// giveBack shortens a run by a character, or by as many as it takes to reach
// the ASCII character that must follow it.
func (b *backtracker) giveBack(f *frame) {
	in := &b.prog.insts[f.pc]
	if in.op == opSave {
		in = &b.prog.insts[in.next]
	}
	if in.op == opChar && in.arg < b.prog.wideFrom {
		kept := max(strings.LastIndexByte(b.text[f.least:f.pos], byte(in.arg)), 0)
		b.steps += (f.pos - f.least - kept) / stepCost
		f.pos = f.least + kept
		return
	}
	_, size := b.prog.charBefore(b.text[f.least:], f.pos-f.least)
	f.pos -= size
}

func (b *backtracker) backref(in *inst, pos int) (int, bool) {
	start, end := b.slots[2*in.arg], b.slots[2*in.arg+1]
	if start < 0 || end < start {
		return 0, false
	}
	if in.alt == 0 {
		b.steps += (end - start) / 64
		return pos + end - start, strings.HasPrefix(b.text[pos:], b.text[start:end])
	}
	for ; start < end; b.steps++ {
		want, wantSize := b.prog.charAt(b.text, start)
		got, gotSize := b.prog.charAt(b.text, pos)
		if foldCase(want, b.prog.flags) != foldCase(got, b.prog.flags) {
			return 0, false
		}
		start, pos = start+wantSize, pos+gotSize
	}
	return pos, true
}

// body runs look-around or an atomic group, and returns where to go on from.
func (b *backtracker) body(in *inst, pos int) (next int, ok bool, err error) {
	floor, kind := len(b.stack), int32(0)
	if in.op == opLook {
		kind = b.prog.looks[in.arg].index
	}
	if kind&lookBehind != 0 {
		next, err = b.runBehind(in, pos)
	} else {
		next, err = b.run(in.alt, pos, anywhere)
	}
	// The body's choices are final, but the groups it set may yet be undone.
	kept := b.stack[:floor]
	for _, f := range b.stack[floor:] {
		if f.kind == restoreSlot {
			kept = append(kept, f)
		}
	}
	b.stack = kept
	if in.op == opAtomic {
		return next, next >= 0, err
	}
	return pos, next >= 0 != (kind&lookNegated != 0), err
}

func (b *backtracker) runBehind(in *inst, pos int) (int, error) {
	look := b.prog.looks[in.arg]
	for start, chars := pos, int32(0); chars <= look.max; chars++ {
		if chars >= look.min {
			if end, err := b.run(in.alt, start, pos); end >= 0 || err != nil {
				return end, err
			}
		}
		_, size := b.prog.charBefore(b.text, start)
		if size == 0 {
			break
		}
		start -= size
	}
	return -1, nil
}
