package blocksort

// fitLengths sets the lengths of a Huffman code. While one is too long, the counts are flattened.
func fitLengths(lengths []uint8, counts []int32) {
	for i, count := range counts {
		counts[i] = max(count, 1)
	}
	for !tryLengths(lengths, counts) {
		for i, count := range counts {
			counts[i] = 1 + count/2
		}
	}
}

func tryLengths(lengths []uint8, counts []int32) bool {
	var parents [2 * mostSymbols]int16
	queue := make(forest, 0, mostSymbols)
	for i, count := range counts {
		queue = queue.push(tree{count << 8, int16(i)})
	}
	for next := int16(len(counts)); len(queue) > 1; next++ {
		var a, b tree
		a, queue = queue.pop()
		b, queue = queue.pop()
		parents[a.root], parents[b.root] = next, next
		queue = queue.push(tree{a.weight&^0xff + b.weight&^0xff + max(a.weight&0xff, b.weight&0xff) + 1, next})
	}
	var depths [2 * mostSymbols]uint8
	for node := int(queue[0].root) - 1; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	copy(lengths, depths[:])
	return queue[0].weight&0xff <= longestCode
}

// tree has its height in the low byte of its weight, so that of two that are as heavy the lower is joined first.
type tree struct {
	weight int32
	root   int16
}

// forest is a heap. Unlike container/heap it sinks a tree past its equals, which decides ties as bzip2 does.
type forest []tree

func (f forest) push(t tree) forest {
	i := len(f)
	for f = append(f, t); i > 0 && t.weight < f[(i-1)/2].weight; i = (i - 1) / 2 {
		f[i] = f[(i-1)/2]
	}
	f[i] = t
	return f
}

func (f forest) pop() (tree, forest) {
	first, n := f[0], len(f)-1
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && f[child+1].weight < f[child].weight {
			child++
		}
		if f[n].weight < f[child].weight {
			break
		}
		f[i], i = f[child], child
	}
	f[i] = f[n]
	return first, f[:n]
}

// canonicalCodes numbers the symbols in order of length.
func canonicalCodes(lengths []uint8) []uint32 {
	var next [longestCode + 2]uint32
	for _, length := range lengths {
		next[length+1]++
	}
	for length := 1; length <= longestCode; length++ {
		next[length] = (next[length-1] + next[length]) << 1
	}
	codes := make([]uint32, len(lengths))
	for symbol, length := range lengths {
		codes[symbol] = next[length]
		next[length]++
	}
	return codes
}
