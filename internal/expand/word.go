package expand

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
)

// role is how a piece's text is treated.
type role uint8

const (
	literal  role = iota // unquoted source text
	quoted               // never split or matched
	expanded             // the result of an unquoted expansion
)

// piece is a compiled part of a word. It is a constant, or has text if it always
// gives one string, or else has emit.
type piece struct {
	role     role
	constant string
	text     Text
	emit     func(*Context, *builder)
	// number gives the value without side effects, if it is now a decimal integer.
	number func(*Context) (int64, bool)
	// compute is set for arithmetic, whose value is always a number.
	compute Number
	// list is set if the piece is "$@" or "${a[@]}" and nothing else.
	list func(*Context) []string
}

func (p *piece) isConstant() bool { return p.text == nil && p.emit == nil }

// setting is where the parts of a word stand.
type setting struct {
	quoted     bool
	operand    bool // unquoted text is split, as in ${x:-a b}
	tilde      bool
	assignment bool // a tilde also counts after a colon
	skip       int  // parts before the value of an assignment
}

func (c *Context) compileParts(parts []ast.Part, in setting) []piece {
	pieces := make([]piece, 0, len(parts))
	for i, part := range parts {
		switch p := part.(type) {
		case ast.Literal:
			pieces = compileLiteral(pieces, string(p), in, i == in.skip, i == len(parts)-1, i >= in.skip)
		case *ast.Quoted:
			pieces = append(pieces, piece{role: quoted, constant: p.Text})
		case *ast.DoubleQuoted:
			pieces = append(pieces, c.compileDoubleQuoted(p)...)
		default:
			pieces = append(pieces, c.compileExpansion(part, in))
		}
	}
	return pieces
}

func (c *Context) compileDoubleQuoted(p *ast.DoubleQuoted) []piece {
	inner := c.compileParts(p.Parts, setting{quoted: true})
	if len(inner) == 0 {
		return []piece{{role: quoted}}
	} else if allScalar(inner) {
		return inner
	}
	result := piece{role: quoted, emit: func(c *Context, b *builder) {
		present, pending, size, fields := b.present, b.pending, len(b.buffer), len(c.Fields)
		b.vanished = false
		emit(c, b, inner)
		if b.vanished && len(b.buffer) == size && len(c.Fields) == fields {
			b.present, b.pending = present, pending
		} else {
			b.quoted("")
		}
	}}
	if len(inner) == 1 {
		result.list = inner[0].list
	}
	return []piece{result}
}

func (c *Context) compileExpansion(part ast.Part, in setting) (result piece) {
	switch p := part.(type) {
	case *ast.Param:
		result = c.compileParam(p, in)
	case *ast.Arith:
		compute := c.CompileArith(p.Expr)
		result = piece{compute: compute, text: func(c *Context) string { return strconv.FormatInt(compute(c), 10) }}
	case *ast.Array:
		in.quoted = true
		result.text = c.compileArrayText(p)
	case *ast.Bad:
		result.text = func(*Context) string { panic(&state.Failure{Message: p.Message}) }
	case *ast.Process:
		in.quoted = true
		result.text = c.Commands.CompileSubstitution(part)
	default:
		result.text = c.Commands.CompileSubstitution(part)
	}
	if result.role = expanded; in.quoted {
		result.role = quoted
	}
	return result
}

// compileArrayText handles (a b) where it is only text, as in eval a=(b c).
func (c *Context) compileArrayText(array *ast.Array) Text {
	parts := []ast.Part{&ast.Quoted{Text: "("}}
	for i, element := range array.Elements {
		if i > 0 {
			parts = append(parts, &ast.Quoted{Text: " "})
		}
		parts = append(parts, element.Parts...)
	}
	return joined(c.compileParts(append(parts, &ast.Quoted{Text: ")"}), setting{}), toText)
}

func allScalar(pieces []piece) bool {
	for i := range pieces {
		if pieces[i].emit != nil {
			return false
		}
	}
	return true
}

func emit(c *Context, b *builder, pieces []piece) {
	for i := range pieces {
		p := &pieces[i]
		if p.emit != nil {
			p.emit(c, b)
			continue
		}
		text := p.constant
		if p.text != nil {
			text = p.text(c)
		}
		switch p.role {
		case literal:
			b.literal(text)
		case quoted:
			b.quoted(text)
		case expanded:
			b.expanded(text)
		}
	}
}

func constantText(s string) Text { return func(*Context) string { return s } }

// constant returns the text of pieces that are all constants.
func constant(pieces []piece) (string, bool) {
	if len(pieces) == 1 {
		return pieces[0].constant, pieces[0].isConstant()
	}
	var text strings.Builder
	for i := range pieces {
		if !pieces[i].isConstant() {
			return "", false
		}
		text.WriteString(pieces[i].constant)
	}
	return text.String(), true
}

// joined compiles pieces into one string.
func joined(pieces []piece, m mode) Text {
	if text, ok := constant(pieces); ok && m == toText {
		return constantText(text)
	} else if len(pieces) == 1 && pieces[0].text != nil && (m == toText || pieces[0].role != quoted) {
		return pieces[0].text
	} else if m == toText && allScalar(pieces) {
		return func(c *Context) string { return c.concatenate(pieces) }
	}
	return func(c *Context) string {
		b := c.newBuilder(m)
		emit(c, b, pieces)
		return b.finish()
	}
}

func (c *Context) concatenate(pieces []piece) string {
	b := c.newBuilder(toText)
	for i := range pieces {
		p := &pieces[i]
		if p.text == nil {
			b.write(p.constant)
		} else if n, ok := p.unboxed(c); ok {
			b.reserve(20)
			b.buffer = strconv.AppendInt(b.buffer, n, 10)
		} else {
			b.write(p.text(c))
		}
	}
	return b.finish()
}

// unboxed evaluates the piece, if it is known to give a number.
func (p *piece) unboxed(c *Context) (int64, bool) {
	if p.compute != nil {
		return p.compute(c), true
	} else if p.number != nil {
		return p.number(c)
	}
	return 0, false
}

// CompileText compiles a word that is not split, such as the subject of a case.
func (c *Context) CompileText(word *ast.Word) Text {
	return joined(c.compileParts(word.Parts, setting{tilde: true}), toText)
}

// CompileKey compiles the subscript of an associative array.
func (c *Context) CompileKey(word *ast.Word) Text {
	return joined(c.compileParts(word.Parts, setting{}), toText)
}

// CompileDocument compiles the body of a here-document.
func (c *Context) CompileDocument(word *ast.Word) Text {
	return joined(c.compileParts(word.Parts, setting{quoted: true}), toText)
}

// CompileRegexp compiles the right side of =~.
func (c *Context) CompileRegexp(word *ast.Word) Text {
	return joined(c.compileParts(word.Parts, setting{tilde: true}), toRegexp)
}

// Value is a word compiled to give one string, or a number without printing it.
type Value struct {
	Text Text
	// Number, if not nil, gives the value without side effects if it is now a decimal integer.
	Number func(*Context) (int64, bool)
	// Compute, if not nil, evaluates the word, which is arithmetic.
	Compute Number
	// Single says that as an argument the word is one field, given that IFS has no digit.
	Single bool
}

// CompileValue compiles the value of an assignment, or with assignment false, an operand.
func (c *Context) CompileValue(word *ast.Word, assignment bool) Value {
	pieces := c.compileParts(word.Parts, setting{tilde: true, assignment: assignment})
	value := Value{Text: joined(pieces, toText), Single: word.Braces == nil && isOneField(pieces)}
	if text, ok := constant(pieces); ok {
		if n, ok := state.ParseDecimal(text); ok {
			value.Number = func(*Context) (int64, bool) { return n, true }
		}
	} else if len(pieces) == 1 {
		value.Number, value.Compute = pieces[0].number, pieces[0].compute
	}
	return value
}

// Pattern is a word compiled to give a pattern with the given flags.
type Pattern func(*Context, glob.Flags) *glob.Pattern

// CompilePattern compiles a word that is matched against.
func (c *Context) CompilePattern(word *ast.Word) Pattern {
	pieces := c.compileParts(word.Parts, setting{tilde: true})
	source := joined(pieces, toPattern)
	_, fixed := constant(pieces)
	type compiled struct {
		*glob.Pattern
		text  string
		flags glob.Flags
	}
	var last atomic.Pointer[compiled]
	return func(c *Context, flags glob.Flags) *glob.Pattern {
		known := last.Load()
		if fixed && known != nil && known.flags == flags {
			return known.Pattern
		}
		text := source(c)
		if known != nil && known.flags == flags && known.text == text {
			return known.Pattern
		}
		pattern := c.Pattern(text, flags)
		if len(text) <= small && (fixed || known == nil) {
			last.Store(&compiled{pattern, text, flags})
		}
		return pattern
	}
}

// isOneField reports whether pieces need no splitting and no globbing.
func isOneField(pieces []piece) bool {
	for i := range pieces {
		p := &pieces[i]
		if p.emit != nil || p.role == expanded || p.role == literal && mayBePattern(p.constant) && (p.constant != "[" || len(pieces) > 1) {
			return false
		}
	}
	return len(pieces) > 0
}

// SplitsNumbers reports whether IFS could split a number.
func (c *Context) SplitsNumbers() bool {
	const digitsAndMinus = 0x3ff<<'0' | 1<<'-'
	return c.IFS().starts[0]&digitsAndMinus != 0
}

// CompileFields compiles a word of a command.
func (c *Context) CompileFields(word *ast.Word) Fields {
	braced := c.compileBraces(word)
	if braced == nil {
		return c.compileUnbraced(word)
	}
	plain := Lazily(word, (*Context).compileUnbraced)
	return func(c *Context) {
		if c.Flags&state.BraceExpand != 0 {
			braced(c)
		} else {
			plain.Get(c)(c)
		}
	}
}

// CompileList compiles several words of a command.
func (c *Context) CompileList(words []*ast.Word) Fields {
	compiled := make([]Fields, len(words))
	for i, word := range words {
		compiled[i] = c.CompileFields(word)
	}
	if len(compiled) == 1 {
		return compiled[0]
	}
	return func(c *Context) {
		for _, word := range compiled {
			word(c)
		}
	}
}

func (c *Context) compileUnbraced(word *ast.Word) Fields {
	in := setting{tilde: true}
	if word.Assign != nil && word.Assign.Name != "" {
		in.assignment, in.skip = true, len(word.Parts)-len(word.Assign.Value.Parts)
	}
	pieces := c.compileParts(word.Parts, in)
	general := func(c *Context) {
		b := c.newBuilder(toFields)
		emit(c, b, pieces)
		b.endField()
		b.free()
	}
	switch fixed, isFixed := constant(pieces); {
	case isFixed && isOneField(pieces):
		return func(c *Context) { c.Fields = append(c.Fields, fixed) }
	case isOneField(pieces):
		text := joined(pieces, toText)
		return func(c *Context) {
			field := text(c)
			c.Fields = append(c.Fields, field)
		}
	case len(pieces) != 1:
		return general
	case pieces[0].list != nil:
		return pushList(pieces[0].list)
	case pieces[0].text != nil && pieces[0].role == expanded:
		return pushExpanded(pieces[0].text)
	}
	return general
}

func pushList(list func(*Context) []string) Fields {
	return func(c *Context) {
		items := list(c)
		c.Hold(fieldCost * len(items))
		c.Fields = c.Extend(c.Fields, items)
	}
}

// pushExpanded is the common case of a lone $x that turns out to be one plain field.
func pushExpanded(text Text) Fields {
	return func(c *Context) {
		field := text(c)
		if len(field) <= small && field != "" && !mayBePattern(field) {
			if at, _ := c.IFS().Index(field); at < 0 {
				c.Fields = append(c.Fields, field)
				return
			}
		}
		b := c.newBuilder(toFields)
		b.expanded(field)
		b.endField()
		b.free()
	}
}

// PushList splits text at the unquoted separators and expands each piece, with no globbing.
func (c *Context) PushList(text string) {
	flags := c.Flags
	defer func() { c.Flags = flags }()
	c.Flags |= state.NoGlob
	word, cost, err := parse.Word(&c.Meter, text, parse.AsWord)
	c.CheckParse(err)
	defer c.Leave(c.Enter(cost))
	start := len(c.Fields)
	b := c.newBuilder(toFields)
	emit(c, b, c.compileParts(word.Parts, setting{operand: true}))
	b.endField()
	b.free()
	fields := slices.Clone(c.Fields[start:])
	c.Fields = c.Fields[:start]
	for _, field := range fields {
		if word, _, err := parse.Word(&c.Meter, field, parse.AsElements); err == nil && !strings.ContainsAny(field, "$`'\"\\ ") && strings.Contains(field, "{") {
			c.CompileList(word.Parts[0].(*ast.Array).Elements)(c)
		} else {
			c.Fields = append(c.Fields, field)
		}
	}
}

// CompilePatternText compiles a word into the text of its pattern.
func (c *Context) CompilePatternText(word *ast.Word) Text {
	return joined(c.compileParts(word.Parts, setting{tilde: true}), toPattern)
}
