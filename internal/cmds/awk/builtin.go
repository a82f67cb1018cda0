package awk

import (
	"math"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

// optional returns argument i, or a constant in its place.
func optional(n *syntax.Node, i int, fallback syntax.Node) *syntax.Node {
	if i < len(n.Args) {
		return n.Args[i]
	}
	return &fallback
}

func wholeRecord() syntax.Node {
	return syntax.Node{Kind: syntax.Field, Args: []*syntax.Node{{Kind: syntax.Number}}}
}

func (c *compiler) optionalText(n *syntax.Node, i int) func() string {
	return c.text(optional(n, i, syntax.Node{Kind: syntax.String}))
}

func (c *compiler) textBuiltin(n *syntax.Node) func() string {
	r := c.interp
	switch n.Text {
	case "substr":
		return c.substr(n)
	case "gensub":
		return c.gensub(n)
	case "strftime":
		return c.strftime(n)
	case "typeof":
		return c.typeName(n.Args[0])
	}
	subject, upper := c.text(n.Args[0]), n.Text == "toupper"
	return func() string { return r.changeCase(subject(), upper) }
}

func (c *compiler) substr(n *syntax.Node) func() string {
	r, subject, start := c.interp, c.text(n.Args[0]), c.operand(n.Args[1])
	count := c.operand(optional(n, 2, syntax.Node{Kind: syntax.Number, Num: math.Inf(1)}))
	return func() string { return r.substring(subject(), max(toInt(start.get()), 1)-1, max(toInt(count.get()), 0)) }
}

func (c *compiler) typeName(n *syntax.Node) func() string {
	if hasCell(n) {
		open := c.cell(n)
		return func() string {
			inspected := open()
			inspected.isArray()
			return inspected.value().resolved().kind.String()
		}
	}
	if r := c.interp; n.Kind == syntax.Field {
		index := c.number(n.Args[0])
		return func() string {
			if i := toInt(index()); i <= r.fieldCount() && r.field(i).kind != kindUntyped {
				return r.field(i).resolved().kind.String()
			}
			return kindUnset.String()
		}
	}
	compute := c.value(n)
	return func() string { return compute().resolved().kind.String() }
}

func (k kind) String() string {
	return [...]string{
		kindUntyped: "untyped", kindArray: "array", kindUnset: "unassigned", kindNumber: "number",
		kindString: "string", kindRegex: "regexp", kindStrnum: "strnum",
	}[k]
}

func (c *compiler) numberBuiltin(n *syntax.Node) func() float64 {
	switch n.Text {
	case "length":
		return c.lengthOf(optional(n, 0, wholeRecord()))
	case "index":
		return c.index(n)
	case "match":
		return c.match(n)
	case "sub", "gsub":
		return c.sub(n)
	case "split", "patsplit":
		return c.split(n)
	case "asort", "asorti":
		return c.asort(n)
	case "isarray":
		name := c.typeName(n.Args[0])
		return func() float64 { return boolean(name() == "array") }
	case "mkbool":
		holds := c.condition(n.Args[0])
		return func() float64 { return boolean(holds()) }
	case "strtonum":
		return c.strtonum(n.Args[0])
	case "and", "or", "xor", "compl", "lshift", "rshift":
		return c.bitwise(n)
	case "close", "fflush", "system", "systime", "mktime", "rand", "srand":
		return c.systemBuiltin(n)
	}
	return c.mathBuiltin(n)
}

func (c *compiler) systemBuiltin(n *syntax.Node) func() float64 {
	r := c.interp
	switch n.Text {
	case "close":
		name, end := c.text(n.Args[0]), c.optionalText(n, 1)
		return func() float64 { return r.closeNamed(name(), strings.ToLower(end())) }
	case "fflush":
		name := c.optionalText(n, 0)
		return func() float64 { return r.flush(name()) }
	case "system":
		code := c.text(n.Args[0])
		return func() float64 { return r.system(code()) }
	case "mktime":
		fields, utc := c.text(n.Args[0]), c.condition(optional(n, 1, syntax.Node{Kind: syntax.Number}))
		return func() float64 { return r.mktime(fields(), utc()) }
	case "rand":
		return func() float64 { return r.generator().float() }
	case "srand":
		seed := c.number(optional(n, 0, syntax.Node{Kind: syntax.Builtin, Text: "systime"}))
		return func() float64 { return r.srand(seed()) }
	}
	return func() float64 { return float64(r.call.Shell.Now().Unix()) }
}

func (c *compiler) mathBuiltin(n *syntax.Node) func() float64 {
	r, x := c.interp, c.number(n.Args[0])
	switch n.Text {
	case "int":
		return func() float64 { return math.Trunc(x()) }
	case "atan2":
		y := c.number(n.Args[1])
		return func() float64 { return math.Atan2(x(), y()) }
	case "sin":
		return func() float64 { return invalidIsNegative(math.Sin(x())) }
	case "cos":
		return func() float64 { return invalidIsNegative(math.Cos(x())) }
	case "exp":
		return func() float64 { return math.Exp(x()) }
	}
	apply := math.Sqrt
	if n.Text == "log" {
		apply = math.Log
	}
	return func() float64 {
		operand := x()
		if operand < 0 {
			r.warn("%s: received negative argument %g", n.Text, operand)
		}
		return invalidIsNegative(apply(operand))
	}
}

func (c *compiler) lengthOf(n *syntax.Node) func() float64 {
	r := c.interp
	if !hasCell(n) {
		subject := c.text(n)
		return func() float64 { return float64(r.length(subject())) }
	}
	open := c.cell(n)
	return func() float64 {
		measured := open()
		if measured.isArray() {
			return float64(measured.array.count)
		}
		return float64(r.length(r.text(measured.value())))
	}
}

func (c *compiler) index(n *syntax.Node) func() float64 {
	r, haystack, needle := c.interp, c.text(n.Args[0]), c.text(n.Args[1])
	if n.Args[1].Kind == syntax.Regex {
		r.at = n.Position
		r.fatal("index: regexp constant as second argument is not allowed")
	}
	return func() float64 {
		s, part := haystack(), needle()
		if r.ignoreCase {
			s, part = r.changeCase(s, false), r.changeCase(part, false)
		}
		i := strings.Index(s, part)
		if i < 0 {
			r.scan(len(s))
			return 0
		}
		r.scan(i + len(part))
		return float64(r.countBefore(s, i) + 1)
	}
}

func (c *compiler) strtonum(n *syntax.Node) func() float64 {
	r, operand := c.interp, c.value(n)
	return func() float64 {
		v := operand()
		r.scan(len(v.s))
		if strings.HasPrefix(v.s, "0") {
			result, _ := syntax.ScanConstant(v.s)
			return result
		}
		return v.number()
	}
}

func (c *compiler) bitwise(n *syntax.Node) func() float64 {
	r, name, operands := c.interp, n.Text, make([]func() float64, len(n.Args))
	for i, arg := range n.Args {
		operands[i] = c.number(arg)
	}
	combine := bitOperation(name)
	bitsOf := func(i int) uint64 {
		x := operands[i]()
		if x < 0 {
			r.fatal("%s: argument %d negative value %g is not allowed", name, i+1, x)
		} else if x >= 1<<64 {
			return 0
		}
		return uint64(x)
	}
	return func() float64 {
		result := bitsOf(0)
		for i := 1; i < len(operands); i++ {
			result = combine(result, bitsOf(i))
		}
		if combine == nil {
			result = ^result
		}
		return representable(result)
	}
}

func bitOperation(name string) func(x, y uint64) uint64 {
	switch name {
	case "and":
		return func(x, y uint64) uint64 { return x & y }
	case "or":
		return func(x, y uint64) uint64 { return x | y }
	case "xor":
		return func(x, y uint64) uint64 { return x ^ y }
	case "lshift":
		return func(x, y uint64) uint64 { return x << y }
	case "rshift":
		return func(x, y uint64) uint64 { return x >> y }
	}
	return nil
}

// representable drops the high bits that a float cannot hold along with the low ones.
func representable(n uint64) float64 {
	lowest := n & -n
	return float64(n & (lowest<<53 - 1))
}
