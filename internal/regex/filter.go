package regex

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

const (
	windowBytes = 8
	buckets     = 4
	maxOdds     = 0.1 // of a false alarm at each byte, for a filter to be worth it

	// A false alarm from IndexByte costs as much as sifting this many bytes.
	alarmCost    = 128
	startCredit  = 16 * alarmCost
	siftInterval = 256 << 10
)

// filter finds factors, one of which every match contains.
//
// It sifts with shift-or over a window of up to eight bytes of each factor. A
// byte's mask has a group of bits for each distance from a window's end, and in
// that group a set bit for each bucket of factors that rules the byte out
// there. A lone factor is first sought by IndexByte on each of its bytes in
// turn, in the hope that one is rare.
type filter struct {
	factors       factors
	windowEnd     []int
	masks         [256]uint32
	rare          []rareByte
	literal       string // the lone factor, if it is plain text
	lead          int    // if every match starts with a factor, how far the first found may be from the leftmost; else -1
	decisive      bool   // finding a factor is finding a match
	decisiveLines bool   // and no factor spans lines
}

type rareByte struct {
	value  byte
	offset int
}

// filterState is what a matcher has learnt about its text.
type filterState struct {
	rare     int // the rare byte in use
	debt     int // cost of false alarms, less the bytes skipped
	siftLeft int // bytes to sift before trying another rare byte
}

// frequency guesses how often b occurs in text and source code.
func frequency(b byte) float64 {
	switch {
	case b == ' ':
		return 0.12
	case 'a' <= b && b <= 'z':
		return 0.003 + float64(strings.IndexByte("zqjxkvbywgpfmucdlhrsnioate", b))*0.002
	case '0' <= b && b <= '9':
		return 0.015
	case strings.IndexByte("\n\t.,-_/:\"=()", b) >= 0:
		return 0.012
	case b >= 0xc0:
		return 0.005
	}
	return 0.002
}

func (s *byteSet) frequency() float64 {
	sum := 0.0
	for b := range s.members {
		sum += frequency(b)
	}
	return min(sum, 1)
}

// window returns the part of f least likely to occur by chance, and its odds.
func (f factor) window() (start, end int, odds float64) {
	frequencies := make([]float64, 0, maxFactorBytes)
	for i := range f {
		frequencies = append(frequencies, f[i].frequency())
	}
	size := min(len(f), windowBytes)
	odds = 2
	for i := 0; i+size <= len(f); i++ {
		product := 1.0
		for _, p := range frequencies[i : i+size] {
			product *= p
		}
		if product < odds {
			start, odds = i, product
		}
	}
	return start, start + size, odds
}

func newFilter(choice factors, decisive bool, lineEnd byte) *filter {
	if choice == nil || slices.ContainsFunc(choice, func(f factor) bool { return len(f) == 0 }) {
		return nil
	}
	// Factors of like length share a bucket, since its shortest sets its width.
	choice = slices.SortedFunc(slices.Values(choice), func(a, b factor) int { return len(a) - len(b) })
	f := &filter{factors: choice, decisive: decisive, decisiveLines: decisive, lead: -1}
	var allowed [256]uint32
	var always uint32
	total := 0.0
	for i, sets := range choice {
		start, end, odds := sets.window()
		total += odds
		f.windowEnd = append(f.windowEnd, end)
		for distance := range windowBytes {
			bit := uint32(1) << (distance*buckets + i*buckets/len(choice))
			if distance >= end-start {
				always |= bit
				continue
			}
			for b := range sets[end-1-distance].members {
				allowed[b] |= bit
			}
		}
		if slices.ContainsFunc(sets, func(s byteSet) bool { return s.has(lineEnd) }) {
			f.decisiveLines = false
		}
	}
	if total > maxOdds && !decisive {
		return nil
	}
	for b := range f.masks {
		f.masks[b] = ^(allowed[b] | always)
	}
	if len(choice) == 1 {
		if f.rare = rareBytes(choice[0]); len(f.rare) == len(choice[0]) {
			f.literal = choice[0].literalPrefix()
		}
	}
	return f
}

func rareBytes(f factor) []rareByte {
	var rare []rareByte
	for i := range f {
		if b, ok := f[i].only(); ok {
			rare = append(rare, rareByte{b, i})
		}
	}
	slices.SortStableFunc(rare, func(a, b rareByte) int { return cmp.Compare(frequency(a.value), frequency(b.value)) })
	return rare
}

func (f *filter) at(index int, text string, start int) bool {
	sets := f.factors[index]
	if start < 0 || start+len(sets) > len(text) {
		return false
	}
	if text = text[start:]; f.literal != "" {
		return text[:len(f.literal)] == f.literal
	}
	for i := range sets {
		if !sets[i].has(text[i]) {
			return false
		}
	}
	return true
}

// find looks for factors that start in text[from:limit]. It returns where one
// starts, or -1; no factor lies wholly on an earlier line.
func (f *filter) find(text string, from, limit int, state *filterState) int {
	for state.siftLeft <= 0 && len(f.rare) > 0 {
		rare := f.rare[state.rare]
		stop := min(limit+rare.offset, len(text))
		skip := strings.IndexByte(text[min(from+rare.offset, stop):stop], rare.value)
		if skip < 0 {
			state.debt = max(state.debt-(limit-from), -startCredit)
			return -1
		}
		from += skip
		if state.debt = max(state.debt-skip, -8*startCredit); f.at(0, text, from) {
			return from
		}
		from++
		if state.debt += alarmCost; state.debt > startCredit {
			*state = filterState{rare: (state.rare + 1) % len(f.rare), siftLeft: siftInterval}
		}
	}
	hit := f.sift(text, from, min(limit+maxFactorBytes, len(text)))
	if state.siftLeft > 0 {
		state.siftLeft -= max(hit, from) - from
		if hit < 0 {
			state.siftLeft -= limit - from
		}
	}
	return hit
}

func (f *filter) sift(text string, from, limit int) int {
	carry := uint64(0)
	for i := from; i < limit; i += windowBytes {
		var state uint64
		i, state = siftBlocks(&f.masks, text[:limit], i, carry)
		for alarms := ^uint32(state); alarms != 0; alarms &= alarms - 1 {
			last := i + bits.TrailingZeros32(alarms)/buckets
			for index, end := range f.windowEnd {
				if start := last + 1 - end; start >= from && f.at(index, text, start) {
					return start
				}
			}
		}
		carry = state >> 32
	}
	return -1
}

// siftBlocks stops at the first block of eight bytes in which a window may end,
// or at the last. A clear bit in the low half of the state tells where.
func siftBlocks(masks *[256]uint32, text string, i int, carry uint64) (block int, state uint64) {
	_ = masks[0]
	for ; i <= len(text)-windowBytes; i += windowBytes {
		b := text[i : i+windowBytes]
		state = carry | (uint64(masks[b[0]]) | uint64(masks[b[1]])<<4 | uint64(masks[b[2]])<<8 | uint64(masks[b[3]])<<12 |
			uint64(masks[b[4]])<<16 | uint64(masks[b[5]])<<20 | uint64(masks[b[6]])<<24 | uint64(masks[b[7]])<<28)
		if ^uint32(state) != 0 {
			return i, state
		}
		carry = state >> 32
	}
	state = carry | ^uint64(0)<<(buckets*(len(text)-i))
	for j := i; j < len(text); j++ {
		state |= uint64(masks[text[j]]) << (buckets * (j - i))
	}
	return i, state
}
