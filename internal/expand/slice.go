package expand

import (
	"math"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/state"
)

// slicer is ${x:offset:length}.
type slicer struct {
	offset, length Number // length may be nil
	lengthText     string
}

func (c *Context) compileSlice(p *ast.Param, in setting) operator {
	sl := &slicer{offset: c.CompileArith(p.Operands[0])}
	if length := p.Operands[1]; length != nil {
		sl.length, sl.lengthText = c.CompileArith(length), length.Text
	}
	return func(s *source) piece {
		switch {
		case s.list == nil:
			return piece{text: func(c *Context) string {
				text, set := s.scalar(c)
				if !set {
					s.unbound(c)
					return ""
				}
				return sl.substring(c, text)
			}}
		case s.isVar:
			return listPiece(func(c *Context) []string { return sl.elements(c, s) }, s.star, in.quoted)
		}
		return listPiece(sl.arguments, s.star, in.quoted)
	}
}

func (sl *slicer) substring(c *Context, text string) string {
	start, bytes := sl.offset(c), c.Bytes()
	if c.Work(len(text) / 8); start < 0 {
		if start += int64(chars.Count(text, bytes)); start < 0 {
			return ""
		}
	}
	rest := text[chars.Offset(text, start, bytes):]
	if sl.length != nil && (rest != "" || start <= int64(chars.Count(text, bytes))) {
		length := sl.length(c)
		if length < 0 {
			if length += int64(chars.Count(rest, bytes)); length < 0 {
				sl.fail()
			}
		}
		rest = rest[:chars.Offset(rest, length, bytes)]
	}
	return c.Cut(rest, len(text))
}

func (sl *slicer) fail() { state.Fail("%s: substring expression < 0", sl.lengthText) }

// bounds works out the slice of a list whose indexes stop before end.
func (sl *slicer) bounds(c *Context, end int64) (start, count int64) {
	if start = sl.offset(c); start < 0 {
		start += end
	}
	if start < 0 || start > end {
		return 0, 0
	} else if sl.length == nil {
		return start, math.MaxInt64
	} else if count = sl.length(c); count < 0 {
		sl.fail()
	}
	return start, count
}

func window(items []string, start, count int64) []string {
	items = items[min(start, int64(len(items))):]
	return items[:min(count, int64(len(items)))]
}

func (sl *slicer) arguments(c *Context) []string {
	start, count := sl.bounds(c, int64(len(c.Args))+1)
	if start > 0 {
		return window(c.Args, start-1, count)
	}
	c.Hold(fieldCost * len(c.Args))
	return window(append([]string{c.Zero}, c.Args...), 0, count)
}

func (sl *slicer) elements(c *Context, s *source) (items []string) {
	switch v := c.Lookup(s.sym); {
	case v.Len() == 0:
		return nil
	case v.Assoc != nil:
		start, count := sl.bounds(c, int64(v.Len())+1)
		return window(s.elements(c), max(start-1, 0), count)
	case v.Array == nil:
		text, _ := v.Text()
		return []string{sl.substring(c, text)}
	}
	start, count := sl.bounds(c, c.End(c.Lookup(s.sym)))
	if v := c.Lookup(s.sym); v != nil && v.Array != nil {
		for _, item := range v.Array.From(start) {
			if int64(len(items)) == count {
				break
			}
			c.Hold(fieldCost)
			items = append(items, item)
		}
	}
	return items
}
