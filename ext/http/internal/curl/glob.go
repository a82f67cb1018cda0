package curl

import (
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// piece is a part of a URL pattern: text, a set such as {a,b}, or a range such as [01-10:2].
type piece struct {
	count  int
	item   func(i int) string
	varies bool
}

func setOf(items ...string) piece {
	return piece{count: len(items), item: func(i int) string { return items[i] }}
}

func parsePattern(text string) (pieces []piece, err error) {
	for rest := text; rest != ""; {
		next, size := setOf(rest[:1]), 1
		switch i := strings.IndexAny(rest, `\{}[]`); {
		case i < 0:
			next, size = setOf(rest), len(rest)
		case i > 0:
			next, size = setOf(rest[:i]), i
		case rest[0] == '\\':
			if len(rest) > 1 && strings.IndexByte("{}[]", rest[1]) >= 0 {
				next, size = setOf(rest[1:2]), 2
			}
		case rest[0] == '{':
			inside, _, closed := strings.Cut(rest[1:], "}")
			next, size = setOf(strings.Split(inside, ",")...), len(inside)+2
			if next.varies = true; !closed || inside == "" || strings.ContainsAny(inside, "{[]") {
				next.count = 0
			}
		case rest[0] == '[' && strings.Contains(rest, "]"):
			inside, _, _ := strings.Cut(rest[1:], "]")
			next, size = parseRange(inside), len(inside)+2
		default:
			next.count = 0
		}
		if next.count == 0 {
			return nil, failf(3, "bad range or brace in URL position %d (-g turns globbing off): %s", len(text)-len(rest)+1, text)
		}
		pieces, rest = append(pieces, next), rest[size:]
	}
	return pieces, nil
}

// parseRange returns a piece with no items if the range is bad.
func parseRange(text string) piece {
	if _, err := netip.ParseAddr(text); err == nil || text == "" {
		return setOf("[" + text + "]")
	}
	ends, by, stepped := strings.Cut(text, ":")
	from, to, _ := strings.Cut(ends, "-")
	number := func(text string) int {
		n, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return -1
		}
		return int(n)
	}
	first, last, step := number(from), number(to), 1
	if stepped {
		step = number(by)
	}
	item := func(i int) string { return fmt.Sprintf("%0*d", len(from), first+i*step) }
	if len(from) == 1 && len(to) == 1 && 'a' <= from[0]|0x20 && to[0]|0x20 <= 'z' && from[0]&0x20 == to[0]&0x20 {
		first, last = int(from[0]), int(to[0])
		item = func(i int) string { return string(rune(first + i*step)) }
	}
	if first < 0 || last < first || step < 1 {
		return piece{}
	}
	return piece{(last-first)/step + 1, item, true}
}

// expand yields each URL, with the text of the pieces that vary. The last varies fastest.
func expand(pieces []piece) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		at := make([]int, len(pieces))
		for more := true; more; {
			var url strings.Builder
			var chosen []string
			for i, p := range pieces {
				if url.WriteString(p.item(at[i])); p.varies {
					chosen = append(chosen, p.item(at[i]))
				}
			}
			if !yield(url.String(), chosen) {
				return
			}
			more = false
			for i, p := range slices.Backward(pieces) {
				if at[i] = (at[i] + 1) % p.count; at[i] > 0 {
					more = true
					break
				}
			}
		}
	}
}

// fill puts the chosen pieces in place of #1 to #9. The result is cut where no path could be so long.
func fill(name string, chosen []string) string {
	const longestPath = 4096
	var filled strings.Builder
	for i := 0; i < len(name) && filled.Len() <= longestPath; i++ {
		if name[i] == '#' && i+1 < len(name) && int(name[i+1]-'1') < min(len(chosen), 9) {
			i++
			filled.WriteString(chosen[name[i]-'1'])
		} else {
			filled.WriteByte(name[i])
		}
	}
	return filled.String()
}
