package regex

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A transition is the offset of the next state's row, with these bits. A match
// shows one character late, since assertions need to see that character.
const (
	matchedBit = 1 << 30 // a match ends before the character
	deadBit    = 1 << 31 // no later match is possible
	unknown    = ^uint32(0)
)

const (
	dfaBytes   = 2 << 20 // the cache is emptied past this, plus an allowance by instruction
	stateBytes = 64      // a state's share of the index
	markBytes  = 8       // for each instruction
	scanChunk  = 1 << 16 // bytes between two charges of work
	maxMemo    = 1 << 15
	groupBreak = -1 // parts threads that began at different positions
)

type dfaMode uint8

const (
	findAny      dfaMode = iota // stop where the first match ends
	findLine                    // the same, taking each line as a text of its own
	findAnchored                // the best match from the starting position
	findLeftmost                // the end of the best match that starts leftmost
	findStart                   // the longest match of the reversed program
	dfaModes
)

// dfa builds the deterministic form of a program as the text asks for it.
//
// A state's key is the side behind it, whether new threads still start, and the
// instructions of its threads. Its row has a transition for each class of
// bytes and a last one for the end of the text. Transitions on wide characters
// are in memo, a table that forgets on collision.
type dfa struct {
	prog   *program
	owner  *Matcher
	mode   dfaMode
	stride uint32
	rows   []uint32
	keys   []string
	index  map[string]uint32
	starts [sides]uint32
	memo   []memoEntry
	misses int
	bytes  int
	resets int

	epoch         uint32
	seen, queued  []uint32
	stack, future []int32
	key           []byte
}

type memoEntry struct {
	state, next uint32
	char        rune
}

func newDFA(owner *Matcher, prog *program, mode dfaMode) *dfa {
	d := &dfa{prog: prog, owner: owner, mode: mode, stride: uint32(prog.classCount) + 1}
	marks := make([]uint32, 2*len(prog.insts))
	d.seen, d.queued = marks[:len(prog.insts)], marks[len(prog.insts):]
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.owner.shrink(d.bytes)
	d.rows, d.keys, d.memo, d.bytes = nil, nil, nil, 0
	d.index = map[string]uint32{}
	d.starts = [sides]uint32{unknown, unknown, unknown, unknown}
	d.resets++
}

func (d *dfa) startState(behind side) (uint32, error) {
	if s := d.starts[behind]; s != unknown {
		return s, nil
	}
	seeding := d.mode != findAnchored && d.mode != findStart && !d.prog.anchored
	d.future = d.future[:0]
	if !seeding {
		d.future = append(d.future, d.prog.start)
	}
	s, err := d.intern(behind, seeding)
	if err == nil {
		d.starts[behind] = s
	}
	return s, err
}

// intern returns the state whose threads are d.future.
func (d *dfa) intern(behind side, seeding bool) (uint32, error) {
	d.key = append(d.key[:0], byte(behind), 0)
	if seeding {
		d.key[1] = 1
	}
	for _, pc := range d.future {
		d.key = binary.LittleEndian.AppendUint32(d.key, uint32(pc))
	}
	if s, ok := d.index[string(d.key)]; ok {
		return s, nil
	}
	cost := stateBytes + len(d.key) + 8*int(d.stride)
	if d.bytes > min(dfaBytes+256*len(d.prog.insts), 16*dfaBytes) || !d.owner.tryGrow(cost) {
		d.reset()
		if err := d.owner.grow(cost); err != nil {
			return 0, err
		}
	}
	d.bytes += cost
	s, key := uint32(len(d.rows)), string(d.key)
	d.index[key], d.keys = s, append(d.keys, key)
	if cap(d.rows)-len(d.rows) < int(d.stride) {
		d.rows = slices.Grow(d.rows, len(d.rows)+int(d.stride))
	}
	for range d.stride {
		d.rows = append(d.rows, unknown)
	}
	return s, d.owner.meter.Work(cost)
}

// transition returns where state s goes on r, working it out if need be. It
// may empty the cache, after which only the state returned is valid.
func (d *dfa) transition(s uint32, r rune) (uint32, error) {
	if t := *d.cell(s, r); t != unknown {
		return t, nil
	}
	resets := d.resets
	t, err := d.step(s, r)
	if err == nil && resets == d.resets {
		*d.cell(s, r) = t
	}
	return t, err
}

func (d *dfa) cell(s uint32, r rune) *uint32 {
	switch {
	case r == endOfText:
		return &d.rows[s+d.stride-1]
	case r < d.prog.wideFrom:
		return &d.rows[s+uint32(d.prog.class[r])]
	}
	if d.misses >= len(d.memo) && len(d.memo) < maxMemo {
		d.growMemo()
	}
	e := &d.memo[(s*0x9e3779b1>>12+uint32(r))&uint32(len(d.memo)-1)]
	if e.state != s || e.char != r {
		*e = memoEntry{state: s, char: r, next: unknown}
		d.misses++
	}
	return &e.next
}

func (d *dfa) growMemo() {
	const entryBytes, least = 12, 32
	size := max(least, 4*len(d.memo))
	if cost := (size - len(d.memo)) * entryBytes; d.owner.tryGrow(cost) {
		d.bytes += cost
	} else {
		size = max(least, len(d.memo))
	}
	d.memo, d.misses = make([]memoEntry, size), 0
}

func (d *dfa) step(s uint32, r rune) (uint32, error) {
	newLine := d.mode == findLine && r == rune(d.prog.flags.lineEnd())
	if newLine {
		r = endOfText
	}
	key := d.keys[s/d.stride]
	matched, visits := d.advance(key, r)
	if err := d.owner.meter.Work(50 + 10*visits); err != nil {
		return 0, err
	}
	var flag uint32
	if matched {
		flag = matchedBit
	}
	seeding := key[1] != 0 && !matched
	switch {
	case matched && d.mode <= findLine:
		return deadBit | flag, nil
	case newLine:
		return d.startState(sideEdge)
	case r == endOfText || len(d.future) == 0 && !seeding:
		return deadBit | flag, nil
	}
	next, err := d.intern(d.prog.sideOf(r), seeding)
	return next | flag, err
}

// advance moves the threads of a state over r into d.future. Once a thread
// matches, those that could only give a worse match are dropped.
func (d *dfa) advance(key string, r rune) (matched bool, visits int) {
	if d.epoch++; d.epoch == 0 {
		clear(d.seen)
		clear(d.queued)
		d.epoch = 1
	}
	d.future = d.future[:0]
	ordered := d.prog.flags.perl() && (d.mode == findAnchored || d.mode == findLeftmost)
	behind, ahead, group := side(key[0]), d.prog.sideOf(r), 0
	closeGroup := func() {
		if !ordered && len(d.future) > group {
			slices.Sort(d.future[group:])
			if d.mode == findLeftmost {
				d.future = append(d.future, groupBreak)
			}
		}
		group = len(d.future)
	}
	for i := 2; i <= len(key) && (!matched || !ordered); i += 4 {
		pc := d.prog.start
		if i < len(key) {
			pc = int32(uint32(key[i]) | uint32(key[i+1])<<8 | uint32(key[i+2])<<16 | uint32(key[i+3])<<24)
		} else if key[1] == 0 {
			break
		}
		if pc != groupBreak {
			found, n := d.follow(pc, r, behind, ahead, ordered)
			matched, visits = matched || found, visits+n
		} else if closeGroup(); matched {
			break
		}
	}
	closeGroup()
	return matched, visits
}

// follow runs one thread up to the instructions that consume a character.
func (d *dfa) follow(pc int32, r rune, behind, ahead side, ordered bool) (matched bool, visits int) {
	stack := append(d.stack[:0], pc)
	for len(stack) > 0 && (!matched || !ordered) {
		pc, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if d.seen[pc] == d.epoch {
			continue
		}
		d.seen[pc] = d.epoch
		visits++
		switch in := &d.prog.insts[pc]; in.op {
		case opMatch:
			matched = true
		case opChar:
			d.queue(in.next, in.arg == r)
		case opSet:
			d.queue(in.next, d.prog.inSet(in.arg, r))
		case opStar, opBackref: // a back-reference stands for any text
			d.queue(pc, in.op == opBackref || d.prog.inSet(in.arg, r))
			stack = append(stack, in.next)
		case opSplit, opEndTurn:
			stack = append(stack, in.alt, in.next)
		case opAtomic:
			stack = append(stack, in.alt)
		case opAssert:
			if assertion(in.arg).holds(behind, ahead) {
				stack = append(stack, in.next)
			}
		default:
			stack = append(stack, in.next)
		}
	}
	d.stack = stack
	return matched, visits
}

func (d *dfa) queue(pc int32, consumed bool) {
	if consumed && d.queued[pc] != d.epoch {
		d.queued[pc] = d.epoch
		d.future = append(d.future, pc)
	}
}

// run follows known transitions on narrow characters from text[i].
func (d *dfa) run(text string, i int, s uint32, end int) (stopped int, state uint32, newEnd int) {
	rows, class := d.rows, &d.prog.class
	for ; i < len(text); i++ {
		t := rows[s+uint32(class[text[i]])]
		if t >= matchedBit {
			if t >= deadBit {
				break
			}
			end, t = i, t-matchedBit
		}
		s = t
	}
	return i, s, end
}

// scan returns the end of the match that the mode asks for, or -1, and how far
// it read.
func (d *dfa) scan(text string, from int, behind side) (end, stopped int, err error) {
	s, err := d.startState(behind)
	end = -1
	for i := from; err == nil; {
		before := i
		i, s, end = d.run(text[:min(len(text), i+scanChunk)], i, s, end)
		if err = d.owner.meter.Work(i - before + 8); err != nil {
			break
		}
		r, size := d.prog.charAt(text, i)
		if s, err = d.transition(s, r); s&matchedBit != 0 {
			end, s = i, s-matchedBit
		}
		if i += size; s < deadBit {
			continue
		}
		if d.mode != findLine || end >= 0 || err != nil {
			return end, i, err
		}
		skip := strings.IndexByte(text[i:], d.prog.flags.lineEnd())
		if skip < 0 {
			return -1, len(text), d.owner.meter.Work((len(text) - i) / 8)
		}
		i += skip + 1
		if err = d.owner.meter.Work(skip / 8); err == nil {
			s, err = d.startState(sideEdge)
		}
	}
	return -1, from, err
}

// scanBack returns the least start, not before from, of a match that ends at end.
func (d *dfa) scanBack(text string, from, end int) (int, error) {
	s, err := d.startState(d.prog.sideAfter(text, end))
	start := end
	for i := end; i >= from && s < deadBit && err == nil; {
		r, size := d.prog.charBefore(text, i)
		if s, err = d.transition(s, r); s&matchedBit != 0 {
			start, s = i, s-matchedBit
		}
		if i -= size; err == nil {
			err = d.owner.meter.Work(4)
		}
	}
	return start, err
}
