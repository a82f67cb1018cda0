package expand

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
)

// source is the parameter that an expansion names, before any operator.
type source struct {
	label     string // as messages name it
	sym       state.Sym
	isVar     bool
	subscript *Subscript
	// Exactly one of these two is set.
	scalar func(*Context) (string, bool)
	list   func(*Context) []string
	star   bool
	number func(*Context) (int64, bool)
}

func (c *Context) compileSource(name string, subscript *ast.Word) *source {
	s := &source{label: name}
	switch {
	case name == "@" || name == "*":
		s.list, s.star = func(c *Context) []string { return c.Args }, name == "*"
	case '0' <= name[0] && name[0] <= '9':
		s.positional(name)
	case !ast.IsName(name):
		s.special(name[0])
	case subscript == nil:
		sym := c.Intern(name)
		s.sym, s.isVar = sym, true
		s.scalar = func(c *Context) (string, bool) { return c.Text(sym) }
		s.number = func(c *Context) (int64, bool) { return c.Number(sym) }
	default:
		s.sym, s.isVar, s.label = c.Intern(name), true, name+"["+subscript.Text+"]"
		if s.star = subscript.Text == "*"; s.star || subscript.Text == "@" {
			s.list = s.elements
		} else {
			compiled := c.CompileSubscript(subscript)
			s.subscript, s.scalar = &compiled, s.element
		}
	}
	return s
}

func (s *source) positional(digits string) {
	n, _ := strconv.Atoi(digits) // one that is too large becomes the largest
	s.scalar = func(c *Context) (string, bool) {
		if n == 0 {
			return c.Zero, true
		} else if n <= len(c.Args) {
			return c.Args[n-1], true
		}
		return "", false
	}
	s.number = func(c *Context) (int64, bool) {
		if n == 0 || n > len(c.Args) {
			return 0, false
		}
		return state.ParseDecimal(c.Args[n-1])
	}
}

func (s *source) special(name byte) {
	switch name {
	case '-':
		s.scalar = func(c *Context) (string, bool) { return c.Letters(), true }
		return
	case '#':
		s.number = func(c *Context) (int64, bool) { return int64(len(c.Args)), true }
	case '?':
		s.number = func(c *Context) (int64, bool) { return int64(c.Status), true }
	case '$':
		s.number = func(c *Context) (int64, bool) { return int64(c.ShellPID), true }
	default:
		s.number = func(c *Context) (int64, bool) { return int64(c.LastJob), c.LastJob != 0 }
	}
	s.scalar = func(c *Context) (string, bool) {
		if n, set := s.number(c); set {
			return strconv.FormatInt(n, 10), true
		}
		return "", false
	}
}

func (s *source) elements(c *Context) []string {
	v := c.Lookup(s.sym)
	c.Hold(fieldCost * v.Len())
	if items, ok := v.Dense(); ok {
		return c.Extend(nil, items)
	}
	return v.AppendValues(nil)
}

func (s *source) element(c *Context) (string, bool) {
	if c.Lookup(s.sym).Is(state.Associative) {
		key := s.subscript.Key(c)
		if c.Work(len(key)); key == "" {
			c.Host.Warn("%s: bad array subscript", c.Names.Name(s.sym))
		}
		return c.Lookup(s.sym).Under(key)
	}
	i := s.subscript.Index(c)
	text, set, valid := c.Lookup(s.sym).At(i)
	if !valid {
		c.Host.Warn("%s: bad array subscript", c.Names.Name(s.sym))
	}
	return text, set
}

// required is the value of a scalar, which must be set under set -u.
func (s *source) required(c *Context) string {
	text, set := s.scalar(c)
	if !set {
		s.unbound(c)
	}
	return text
}

func (s *source) unbound(c *Context) {
	if c.Flags&state.NoUnset == 0 {
		return
	} else if s.isVar || s.label[0] == '!' && len(s.label) > 1 {
		panic(&state.Failure{Message: s.label + ": unbound variable", Fatal: true})
	}
	panic(&state.Failure{Message: "$" + s.label + ": unbound variable", Fatal: true})
}

// operator is a compiled operator, which makes a piece from any source.
type operator func(*source) piece

func (c *Context) compileParam(p *ast.Param, in setting) piece {
	s := c.compileSource(p.Name, p.Subscript)
	switch {
	case p.Length:
		return compileLength(s)
	case p.Op == "*" || p.Op == "@":
		return namesPiece(func(c *Context) []string { return c.setNames(p.Name) }, p.Op == "*", in.quoted, "")
	case p.Indirect && s.isVar && s.list != nil && p.Op == "":
		return namesPiece(s.keys, s.star, in.quoted, " ")
	case p.Indirect:
		return compileIndirect(s, c.compileOperator(p, in), in, p.Op == "")
	}
	return c.compileOperator(p, in)(s)
}

func (c *Context) compileOperator(p *ast.Param, in setting) operator {
	switch {
	case p.Op == "":
		return func(s *source) piece { return plainPiece(s, in.quoted) }
	case p.Op == ":":
		return c.compileSlice(p, in)
	case p.Op[0] == '@':
		return compileTransform(p.Op[1], in)
	case strings.IndexByte("-=?+", p.Op[len(p.Op)-1]) >= 0:
		return c.compileDefault(p, in)
	}
	return mapped(c.compileEdit(p), in)
}

func plainPiece(s *source, quoted bool) piece {
	if s.list != nil {
		return listPiece(s.list, s.star, quoted)
	} else if sym := s.sym; s.isVar && s.subscript == nil {
		return piece{number: s.number, text: func(c *Context) string {
			text, set := c.Text(sym)
			if !set {
				s.unbound(c)
			}
			return text
		}}
	}
	return piece{text: s.required, number: s.number}
}

func listPiece(list func(*Context) []string, star, quoted bool) piece {
	result := piece{emit: func(c *Context, b *builder) { b.list(list(c), star, quoted) }}
	if quoted && !star {
		result.list = list
	}
	return result
}

// namesPiece is listPiece for ${!a*} and ${!a[*]}, which stay one word even when IFS is empty.
func namesPiece(list func(*Context) []string, star, quoted bool, separator string) piece {
	if !star || quoted {
		return listPiece(list, star, quoted)
	}
	return piece{emit: func(c *Context, b *builder) {
		if b.mode != toFields || c.IFS().first() != "" {
			b.list(list(c), true, false)
			return
		}
		for i, name := range list(c) {
			if i > 0 {
				b.expanded(separator)
			}
			b.expanded(name)
		}
	}}
}

func (c *Context) setNames(prefix string) (names []string) {
	for _, name := range c.VarNames(prefix) {
		if sym := c.Intern(name); c.IsDynamic(sym) || c.Raw(sym).IsSet() {
			names = append(names, name)
		}
	}
	return names
}

func (s *source) keys(c *Context) []string {
	v := c.Lookup(s.sym)
	c.Hold(2 * fieldCost * v.Len())
	keys := make([]string, 0, v.Len())
	for _, entry := range v.Entries() {
		keys = append(keys, entry.Key)
	}
	return keys
}

func compileLength(s *source) piece {
	var count Number
	switch {
	case s.scalar != nil:
		count = func(c *Context) int64 {
			text, set := s.scalar(c)
			if !set && (s.subscript == nil || !c.Lookup(s.sym).Is(state.Arrays)) {
				s.unbound(c)
			}
			c.Work(len(text) / 8)
			if chars.ASCIIPrefix(text) == len(text) {
				return int64(len(text))
			}
			return int64(chars.Count(text, c.Bytes()))
		}
	case s.isVar:
		count = func(c *Context) int64 {
			v := c.Lookup(s.sym)
			if !v.IsSet() && c.Flags&state.NoUnset != 0 {
				state.Fail("%s: unbound variable", c.Names.Name(s.sym))
			}
			return int64(v.Len())
		}
	default:
		count = func(c *Context) int64 { return int64(len(c.Args)) }
	}
	return piece{compute: count, text: func(c *Context) string { return strconv.FormatInt(count(c), 10) }}
}

func compileIndirect(pointer *source, apply operator, in setting, bare bool) piece {
	role := expanded
	if in.quoted {
		role = quoted
	}
	return piece{emit: func(c *Context, b *builder) {
		if bare {
			if text, ok := pointer.plainTarget(c); ok {
				b.add(text, in.quoted)
				return
			}
		}
		pointer.follow(c, func(s *source) {
			result := apply(s)
			result.role = role
			emit(c, b, []piece{result})
		})
	}}
}

// plainTarget is the common case of follow: a variable that names another, which is set.
func (s *source) plainTarget(c *Context) (text string, ok bool) {
	if s.isVar && s.subscript == nil && s.list == nil && !c.Raw(s.sym).Is(state.NameRef) {
		name, _ := c.Raw(s.sym).Text()
		if sym, known := c.Names.Find(name); known && ast.IsName(name) {
			return c.Text(sym)
		}
	}
	return "", false
}

// follow passes on the parameter that s names.
func (s *source) follow(c *Context, use func(*source)) {
	var name string
	var set bool
	switch v := c.Raw(s.sym); {
	case s.isVar && s.subscript == nil && s.list == nil && v.Is(state.NameRef) && v.IsSet():
		name, _ = v.Text()
		use(&source{label: s.label, scalar: func(*Context) (string, bool) { return name, true }})
		return
	case s.list != nil:
		items := s.list(c)
		name, set = strings.Join(items[:min(len(items), 2)], " "), len(items) > 0
	default:
		name, set = s.scalar(c)
	}
	if !set && s.isVar && c.Lookup(s.sym) == nil {
		state.Fail("%s: invalid indirect expansion", s.label)
	} else if !set {
		use(&source{label: "!" + s.label, scalar: func(*Context) (string, bool) { return "", false }})
		return
	}
	if !state.IsReference(name) && (name == "" || strings.Trim(name, "0123456789") != "") && (len(name) != 1 || !strings.Contains("@*#?-$!", name)) {
		state.Fail("%s: invalid variable name", name)
	}
	compile := func(word *ast.Word) *source {
		param, ok := word.Parts[0].(*ast.Param)
		if !ok || len(word.Parts) > 1 || param.Op != "" {
			state.Fail("%s: invalid variable name", name)
		}
		return c.compileSource(param.Name, param.Subscript)
	}
	withText(c, "${"+name+"}", asReference, parse.AsWord, compile, func(target *source) bool {
		named := *target
		named.label = "!" + s.label
		use(&named)
		return true
	})
}
