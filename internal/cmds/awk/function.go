package awk

import (
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

const (
	// bytesPerLevel bounds the Go stack that one level of the tree takes.
	bytesPerLevel = 256
	// maxStackBytes keeps recursion well short of the Go runtime's fatal limit,
	// however much memory the shell may use.
	maxStackBytes = 112 << 20
	chunkCells    = 128
)

type function struct {
	name       string
	body       statement
	params     int
	cost       int
	stackBytes int
}

// callStack keeps the parameters of all calls, in chunks so that none ever moves.
type callStack struct {
	stackMark
	chunks    [][]cell
	peakStack int // the Go stack does not shrink at once, so its peak stays charged
	result    value
}

type stackMark struct {
	frame      []cell
	chunk, top int
	bytes      int
}

func (r *interp) pushFrame(f *function) []cell {
	if r.bytes += f.stackBytes; r.bytes > r.peakStack {
		if r.bytes > maxStackBytes {
			r.fatal("function calls nest too deeply: the stack is limited to %s", budget.FormatBytes(maxStackBytes))
		}
		r.reserve(r.bytes - r.peakStack)
		r.peakStack = r.bytes
	}
	for r.chunk == len(r.chunks) || r.top+f.params > len(r.chunks[r.chunk]) {
		if r.chunk < len(r.chunks) {
			r.chunk, r.top = r.chunk+1, 0
			continue
		}
		size := max(4*f.params, chunkCells)
		r.reserve(size * cellBytes)
		r.chunks = append(r.chunks, make([]cell, size))
	}
	r.top += f.params
	return r.chunks[r.chunk][r.top-f.params : r.top]
}

// unwind ends the calls made since to was taken.
func (r *interp) unwind(to stackMark) {
	for chunk, top := to.chunk, to.top; chunk <= r.chunk && chunk < len(r.chunks); chunk, top = chunk+1, 0 {
		for i := top; i < len(r.chunks[chunk]) && (chunk < r.chunk || i < r.top); i++ {
			r.release(&r.chunks[chunk][i])
		}
	}
	r.stackMark = to
}

// argument sets a parameter.
type argument func(param *cell)

func (r *interp) invoke(f *function, args []argument) value {
	caller, chunk, top, floor, at := r.frame, r.chunk, r.top, r.floor, r.at
	frame := r.pushFrame(f)
	for i, pass := range args {
		if i < len(frame) {
			pass(&frame[i])
			continue
		}
		surplus := new(cell)
		pass(surplus)
		r.release(surplus)
	}
	r.work(f.cost)
	r.frame, r.floor = frame, r.transient
	result := value{kind: kindUnset}
	if how := f.body(); how == flowReturn {
		result = value{r.result.s, r.result.n, r.result.kind} // a copy of the whole would stall on the stores just made
	} else if how != flowNormal {
		panic(how)
	}
	for i := range frame {
		if param := &frame[i]; param.kind == kindNumber {
			param.kind, param.n = kindUntyped, 0
		} else {
			r.release(param)
		}
	}
	r.frame, r.chunk, r.top, r.bytes, r.floor, r.at = caller, chunk, top, r.bytes-f.stackBytes, floor, at
	return result
}

func (c *compiler) userCall(n *syntax.Node) func() value {
	r := c.interp
	if n.Kind == syntax.Indirect {
		name, args := c.text(n.Args[0]), c.arguments(n.Args[1:])
		return func() value { return r.invoke(r.function(name()), args) }
	}
	f, args := r.functions[n.Text], c.arguments(n.Args)
	if f == nil {
		return func() value { return r.invoke(r.function(n.Text), args) }
	}
	if len(args) > f.params {
		r.call.Warn("%s warning: function `%s' called with more arguments than declared", r.program.Where(n.Position), n.Text)
	}
	return func() value { return r.invoke(f, args) }
}

func (r *interp) function(name string) *function {
	f := r.functions[name]
	if f == nil && syntax.IsReserved(name) {
		r.check(r.call.Unsupported("an indirect call of a built-in function"))
	} else if f == nil {
		r.fatal("function `%s' not defined", name)
	}
	return f
}

func (c *compiler) arguments(nodes []*syntax.Node) []argument {
	args := make([]argument, len(nodes))
	for i, n := range nodes {
		args[i] = c.argument(n)
	}
	return args
}

func (c *compiler) argument(n *syntax.Node) argument {
	r := c.interp
	switch {
	case typeOf(n) == kindNumber:
		compute := c.number(n)
		return func(param *cell) { param.n, param.kind = compute(), kindNumber }
	case !hasCell(n) || n.Grouped:
		compute := c.owned(n)
		return func(param *cell) { r.store(param, compute()) }
	case n.Kind == syntax.Index:
		within, subscript := c.array(n.Args[0]), c.key(n.Args[1:])
		return func(param *cell) {
			outer := within()
			if r.pass(param, r.element(outer, subscript())); param.array != nil {
				r.nestIn(outer, param.array)
			}
		}
	}
	variable := c.cell(n)
	return func(param *cell) { r.pass(param, variable()) }
}

// pass copies a scalar and lends an array. An untyped cell is lent too, since
// the callee may make it an array.
func (r *interp) pass(param, source *cell) {
	if source.kind >= kindUnset {
		r.store(param, source.value())
	} else {
		param.array, param.kind, param.borrowed = r.share(source), source.kind, true
	}
}
