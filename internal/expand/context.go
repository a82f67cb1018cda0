// Package expand compiles words into closures that expand them.
package expand

import (
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/internal/arith"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/cache"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// small is the size up to which a string is not worth charging while it is in
// flight, and may share the memory of one that it was cut from.
const small = 128

// Commands runs the commands inside words.
type Commands interface {
	// CompileSubstitution compiles an *ast.Substitution, *ast.Backquoted or
	// *ast.Process into the function that runs it and returns its text.
	CompileSubstitution(part ast.Part) Text
}

// Context is the state that words see. Compiled code is bound to one shell,
// and may run in any of its contexts.
type Context struct {
	arith.Context
	FS       vfs.View
	Commands Commands
	// Fields is a stack of the expanded words of the commands now running.
	Fields []string

	held     int
	nesting  int
	builders *builder
	ifs      Separators
}

// Text is a word compiled to give one string.
type Text func(*Context) string

// Fields is words compiled to push their fields on Context.Fields.
type Fields func(*Context)

// Mark is a point to give back expansions to.
type Mark struct{ Fields, held int }

// Mark notes what expansions now hold.
func (c *Context) Mark() Mark { return Mark{len(c.Fields), c.held} }

// Release gives back the fields and memory of the expansions since mark.
func (c *Context) Release(mark Mark) {
	if c.held != mark.held {
		c.releaseMemory(mark)
	}
	c.Fields = c.Fields[:mark.Fields]
}

func (c *Context) releaseMemory(mark Mark) {
	c.Meter.Release(c.held - mark.held)
	c.held = mark.held
	roomy := cap(c.Fields) > 4*mark.Fields+1024
	if !roomy || mark.Fields > 0 { // the arguments of an outer command keep the old list alive
		clear(c.Fields[mark.Fields:])
	}
	if roomy {
		c.Fields = append([]string(nil), c.Fields[:mark.Fields]...)
	}
}

// Hold charges memory, and the work of filling it, until the next Release.
func (c *Context) Hold(bytes int) {
	c.Charge(bytes)
	c.held += bytes
	c.Work(bytes / 4)
}

// Keep makes the caller answerable for a part of what was held since the last Mark.
func (c *Context) Keep(bytes int) { c.held -= bytes }

// unhold gives back a part of what was held since the last Mark.
func (c *Context) unhold(bytes int) {
	c.Meter.Release(bytes)
	c.held -= bytes
}

func (c *Context) holdText(size int) {
	if size > small {
		c.Hold(size)
	}
}

// Cut returns a piece of a string of the given size, copied if it would keep
// much more than itself alive.
func (c *Context) Cut(piece string, whole int) string {
	if whole <= small || len(piece) == whole {
		return piece
	}
	c.holdText(len(piece))
	return strings.Clone(piece)
}

// Reset forgets the expansions that a failure cut short.
func (c *Context) Reset(mark Mark, holes, base int) {
	c.Release(mark)
	c.Holes, c.Base = c.Holes[:holes], base
}

type compiledWord struct {
	code any
	cost ast.Cost
}

// The ways in which text is compiled while a script runs.
const (
	asKey = iota
	asIndex
	asDocument
	asFields
	asReference
)

// withText parses and compiles text, and passes the result to use. Such text
// can lead to more, so the depth is bounded.
func withText[Code, Result any](c *Context, text string, use int, style parse.Style, compile func(*ast.Word) Code, run func(Code) Result) Result {
	c.Work(100 + len(text))
	key := cache.Key{Kind: cache.Word, Variant: use, Text: text}
	found, ok := c.Cache.Get(key).(compiledWord)
	var word *ast.Word
	if !ok {
		var err error
		word, found.cost, err = parse.Word(&c.Meter, text, style)
		c.CheckParse(err)
	}
	defer c.Leave(c.Enter(found.cost))
	if !ok {
		found.code = compile(word)
		c.Cache.Put(&c.Meter, key, found, found.cost.Bytes)
	}
	return run(found.code.(Code))
}

// CheckParse fails the expansion if err is a syntax error, and halts on any other.
func (c *Context) CheckParse(err error) {
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		state.Must(syntax)
	}
	state.Check(err)
}

// Enter starts code that runs other code, and charges the memory and the stack
// that it needs. Leave takes the result.
func (c *Context) Enter(cost ast.Cost) int {
	if c.nesting >= c.Meter.MaxDepth() {
		state.Check(c.Meter.CheckDepth(c.nesting + 1))
	}
	bytes := Footprint(cost)
	c.Charge(bytes)
	c.nesting++
	return bytes
}

// Footprint is the memory that code needs while it runs, its stack included.
func Footprint(cost ast.Cost) int {
	const stackPerLevel = 2 << 10
	return cost.Bytes + (cost.Nesting+1)*stackPerLevel
}

// Leave ends what Enter began.
func (c *Context) Leave(bytes int) {
	c.nesting--
	c.Meter.Release(bytes)
}

// Inherit makes c the context of a process started from parent.
func (c *Context) Inherit(parent *Context) {
	c.Cache, c.FS, c.nesting = parent.Cache, parent.FS, parent.nesting
}

func (c *Context) evaluateText(code Text) string { return code(c) }

// Key expands the subscript of an associative array.
func (c *Context) Key(subscript string) string {
	if !strings.ContainsAny(subscript, "$`'\"\\") || c.Shopts&state.AssocExpandOnce != 0 {
		return subscript
	}
	_, _, err := parse.Word(&c.Meter, subscript, parse.AsWord)
	if _, unbalanced := errors.AsType[*parse.Error](err); unbalanced {
		return subscript // as in unset "m[$key]", where the key has a quote
	}
	return withText(c, subscript, asKey, parse.AsWord, c.CompileKey, c.evaluateText)
}

// Index expands and computes the subscript of an indexed array.
func (c *Context) Index(subscript string) int64 {
	if !strings.ContainsAny(subscript, "$`\"\\") {
		return c.Evaluate(subscript)
	}
	return withText(c, subscript, asIndex, parse.AsWord, c.CompileArith, func(code Number) int64 { return code(c) })
}

// Document expands text as the body of a here-document.
func (c *Context) Document(text string) string {
	if !strings.ContainsAny(text, "$`\\") {
		return text
	}
	return withText(c, text, asDocument, parse.AsDocument, c.CompileDocument, c.evaluateText)
}

// pushWord expands text as one word of a command, braces aside.
func (c *Context) pushWord(text string) {
	withText(c, text, asFields, parse.AsWord, c.compileUnbraced, func(code Fields) bool { code(c); return true })
}

// Pattern compiles a pattern that is known only now.
func (c *Context) Pattern(text string, flags glob.Flags) *glob.Pattern {
	key := cache.Key{Kind: cache.Pattern, Variant: int(flags), Text: text}
	c.Work(len(text))
	pattern, ok := c.Cache.Get(key).(*glob.Pattern)
	if !ok {
		var err error
		pattern, err = glob.Compile(&c.Meter, text, flags)
		state.Check(err)
		c.Cache.Put(&c.Meter, key, pattern, glob.Size(text))
	}
	return pattern
}

// PatternFlags are the flags that the options call for. The option that makes
// this use ignore case is given as fold.
func (c *Context) PatternFlags(fold state.Shopts) (flags glob.Flags) {
	if c.Shopts&state.ExtGlob != 0 {
		flags |= glob.Extended
	}
	if c.Shopts&fold != 0 {
		flags |= glob.FoldCase
	}
	if c.Bytes() {
		flags |= glob.Bytes
	}
	return flags
}

// Rest drops the scratch memory of an idle shell.
func (c *Context) Rest() {
	c.Fields, c.Holes, c.builders = nil, nil, nil
	c.State.Rest()
}
