package blocksort

import (
	"bytes"
	"slices"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	groupSize   = 50 // symbols that share a table
	mostTables  = 6
	mostSymbols = 258
	longestCode = 17
	refinements = 4
	costWidth   = 10 // bits that hold the cost of a group
)

// encode writes a transformed block: the bytes in use, the tables, then the symbols.
func (s *scratch) encode(m *budget.Meter, out *bitWriter, block []byte) error {
	used := writeUsed(out, block)
	alphabet := len(used) + 2
	symbols, err := moveToFront(m, s.symbols[:0], block, used)
	if s.symbols = symbols; err != nil {
		return err
	}
	tables := firstTables(symbols, alphabet)
	choices := make([]byte, (len(symbols)+groupSize-1)/groupSize)
	for range refinements {
		refine(tables, choices, symbols)
		if err := m.Work(3 * len(symbols)); err != nil {
			return err
		}
	}
	out.write(uint32(len(tables)), 3)
	out.write(uint32(len(choices)), 15)
	recent := []byte{0, 1, 2, 3, 4, 5}
	for _, choice := range choices {
		rank := promote(recent, choice)
		out.write(2<<rank-2, uint8(rank+1))
	}
	var codes [mostTables][]uint32
	for i, lengths := range tables {
		writeLengths(out, lengths)
		codes[i] = canonicalCodes(lengths)
	}
	for i, choice := range choices {
		code, lengths := codes[choice], tables[choice]
		for _, symbol := range group(symbols, i) {
			out.write(code[symbol], lengths[symbol])
		}
	}
	return m.Work(5 * len(symbols))
}

func group(symbols []uint16, i int) []uint16 {
	return symbols[i*groupSize : min((i+1)*groupSize, len(symbols))]
}

// writeUsed writes the map of the bytes that block has, and returns them in order.
func writeUsed(out *bitWriter, block []byte) (used []byte) {
	var seen [256]bool
	for _, b := range block {
		seen[b] = true
	}
	var rows [16]uint32
	var present uint32
	for b, is := range seen {
		if is {
			used = append(used, byte(b))
			rows[b/16] |= 0x8000 >> (b % 16)
			present |= 0x8000 >> (b / 16)
		}
	}
	out.write(present, 16)
	for _, row := range rows {
		if row != 0 {
			out.write(row, 16)
		}
	}
	return used
}

// promote moves b to the front of recent, and returns where it was.
func promote(recent []byte, b byte) int {
	rank := bytes.IndexByte(recent, b)
	copy(recent[1:], recent[:rank])
	recent[0] = b
	return rank
}

// moveToFront appends one more than each byte's rank among the recent ones, then the end mark.
// A run of the front byte is its length in base two, with the symbols 0 and 1 as the digits one and two.
func moveToFront(m *budget.Meter, symbols []uint16, block, recent []byte) ([]uint16, error) {
	symbols = slices.Grow(symbols, len(block)+1)
	run := 0
	endRun := func() {
		for ; run > 0; run = (run - 1) / 2 {
			symbols = append(symbols, uint16(run-1)&1)
		}
	}
	for piece := range slices.Chunk(block, 64<<10) {
		for _, b := range piece {
			if b == recent[0] {
				run++
				continue
			}
			endRun()
			symbols = append(symbols, uint16(promote(recent, b)+1))
		}
		if err := m.Work(10 * len(piece)); err != nil {
			return symbols, err
		}
	}
	endRun()
	return append(symbols, uint16(len(recent)+1)), nil
}

// firstTables shares the alphabet out by frequency: each table starts with one range that is free.
func firstTables(symbols []uint16, alphabet int) [][]uint8 {
	var counts [mostSymbols]int
	for _, symbol := range symbols {
		counts[symbol]++
	}
	larger, _ := slices.BinarySearch([]int{200, 600, 1200, 2400}, len(symbols)+1)
	tables := make([][]uint8, 2+larger)
	left, start := len(symbols), 0
	for parts := len(tables); parts > 0; parts-- {
		end, share := start, 0
		for ; share < left/parts && end < alphabet; end++ {
			share += counts[end]
		}
		if end > start+1 && parts > 1 && (len(tables)-parts)%2 == 1 {
			end--
			share -= counts[end]
		}
		tables[parts-1] = bytes.Repeat([]byte{15}, alphabet)
		clear(tables[parts-1][start:end])
		left, start = left-share, end
	}
	return tables
}

// refine gives each group its cheapest table, then fits each table to its groups.
func refine(tables [][]uint8, choices []byte, symbols []uint16) {
	var costs [mostSymbols]uint64 // in all tables side by side
	for t, lengths := range tables {
		for symbol, length := range lengths {
			costs[symbol] |= uint64(length) << (costWidth * t)
		}
	}
	var counts [mostTables][mostSymbols]int32
	for i := range choices {
		var total uint64
		for _, symbol := range group(symbols, i) {
			total += costs[symbol]
		}
		best, least := 0, uint64(1<<costWidth)
		for t := range tables {
			if cost := total >> (costWidth * t) & (1<<costWidth - 1); cost < least {
				best, least = t, cost
			}
		}
		choices[i] = byte(best)
		for _, symbol := range group(symbols, i) {
			counts[best][symbol]++
		}
	}
	for t, lengths := range tables {
		fitLengths(lengths, counts[t][:len(lengths)])
	}
}

// writeLengths writes each length as steps from the last.
func writeLengths(out *bitWriter, lengths []uint8) {
	current := lengths[0]
	out.write(uint32(current), 5)
	for _, length := range lengths {
		for ; current < length; current++ {
			out.write(0b10, 2)
		}
		for ; current > length; current-- {
			out.write(0b11, 2)
		}
		out.write(0, 1)
	}
}
