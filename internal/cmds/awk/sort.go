package awk

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

// item is an element being sorted. It has a copy of the cell, since a program's
// comparison may change the array.
type item struct {
	key   key
	name  string
	value value
	array *array
}

// sortKeys orders keys as a value of PROCINFO["sorted_in"] says.
func (r *interp) sortKeys(a *array, keys []key, order string) {
	if order == "" || order == "@unsorted" {
		return
	}
	compare := r.ordering(order)
	r.hold(len(keys) * (int(unsafe.Sizeof(item{})) + 8))
	items, sorted := make([]item, len(keys)), make([]*item, len(keys))
	for i, k := range keys {
		c := a.find(k)
		if items[i] = (item{key: k, name: k.String(), value: c.value().resolved()}); c.isArray() {
			items[i].array = c.array
		}
		if sorted[i] = &items[i]; order[0] != '@' {
			r.holdUnread(len(k.name) + len(c.s))
		}
		r.work(20 + len(c.s)/8)
	}
	slices.SortFunc(sorted, func(x, y *item) int {
		r.work(20)
		return compare(x, y)
	})
	for i, x := range sorted {
		keys[i] = x.key
	}
}

func (r *interp) ordering(order string) func(x, y *item) int {
	name, descending := strings.CutSuffix(order, "_desc")
	if !descending {
		name, _ = strings.CutSuffix(order, "_asc")
	}
	var compare func(x, y *item) int
	switch name {
	case order:
		return r.programOrdering(order)
	case "@ind_str":
		compare = r.byName
	case "@ind_num":
		compare = func(x, y *item) int { return cmp.Compare(r.numericName(x), r.numericName(y)) }
	case "@val_type":
		compare = r.byType
	case "@val_str":
		compare = r.byText
	case "@val_num":
		compare = r.byNumber
	default:
		return r.programOrdering(order)
	}
	return func(x, y *item) int {
		if descending {
			x, y = y, x
		}
		if result := compare(x, y); result != 0 {
			return result
		}
		return r.byName(x, y)
	}
}

func (r *interp) numericName(x *item) float64 {
	if x.key.id >= 0 {
		return float64(x.key.id)
	}
	r.scan(len(x.name))
	return toNumber(x.name)
}

func (r *interp) byName(x, y *item) int { return r.compareText(x.name, y.name) }

// arraysLast reports whether either item is an array, and if so their order.
func arraysLast(x, y *item) (int, bool) {
	return int(boolean(x.array != nil) - boolean(y.array != nil)), x.array != nil || y.array != nil
}

func (r *interp) byText(x, y *item) int {
	if result, decided := arraysLast(x, y); decided {
		return result
	}
	return r.compareText(r.text(x.value), r.text(y.value))
}

func (r *interp) byNumber(x, y *item) int {
	if result, decided := arraysLast(x, y); decided {
		return result
	}
	if result := cmp.Compare(x.value.number(), y.value.number()); result != 0 {
		return result
	}
	return r.byText(x, y)
}

// byType puts numbers before strings.
func (r *interp) byType(x, y *item) int {
	if result, decided := arraysLast(x, y); decided {
		return result
	}
	switch a, b := x.value.isNumeric(), y.value.isNumeric(); {
	case a && b:
		return cmp.Compare(x.value.n, y.value.n)
	case a || b:
		return int(boolean(b) - boolean(a))
	}
	return r.compareText(x.value.s, y.value.s)
}

func (r *interp) programOrdering(name string) func(x, y *item) int {
	var pair [2]*item
	var args []argument
	for i := range pair {
		args = append(args, func(param *cell) { r.store(param, text(pair[i].name)) }, func(param *cell) {
			r.pass(param, &cell{s: pair[i].value.s, n: pair[i].value.n, kind: pair[i].value.kind, array: pair[i].array})
		})
	}
	sorting := *r.function(name)
	sorting.stackBytes += 64 * bytesPerLevel // for the sort's own recursion
	return func(x, y *item) int {
		pair = [2]*item{x, y}
		return cmp.Compare(r.invoke(&sorting, args).number(), 0)
	}
}

func (c *compiler) asort(n *syntax.Node) func() float64 {
	r, source, destination, order := c.interp, c.array(n.Args[0]), c.optionalArray(n, 1), c.optionalText(n, 2)
	byIndex, fallback := n.Text == "asorti", "@val_type_asc"
	if byIndex {
		fallback = "@ind_str_asc"
	}
	return func() float64 {
		from := source()
		to := cmp.Or(destination(), from)
		how := cmp.Or(order(), fallback)
		keys, result := r.keys(from), array{depth: to.depth}
		r.sortKeys(from, keys, how)
		for i, k := range keys {
			target := r.element(&result, key{id: int64(i + 1)})
			if original := from.find(k); byIndex {
				r.store(target, text(k.String()))
			} else if original != nil {
				r.copyCell(&result, target, original)
			}
		}
		r.empty(to)
		to.dropStorage(r.meter)
		*to = result
		return float64(len(keys))
	}
}

func (r *interp) copyCell(within *array, to, from *cell) {
	if r.work(20); !from.isArray() {
		r.store(to, from.value())
		return
	}
	a := r.arrayIn(to, "")
	r.nestIn(within, a)
	for _, k := range r.keys(from.array) {
		r.copyCell(a, r.element(a, k), from.array.find(k))
	}
}
