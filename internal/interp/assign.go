package interp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

type assignment struct {
	*ast.Assign
	sym       state.Sym
	subscript *expand.Subscript
	value     expand.Value
	elements  []element
}

// value is an expanded word, which is still a number if it was one.
type value struct {
	text     string
	number   int64
	isNumber bool
}

func (r *Runner) evaluate(v *expand.Value) value {
	if v.Compute != nil {
		return value{number: v.Compute(&r.Context), isNumber: true}
	}
	return value{text: v.Text(&r.Context)}
}

func (r *Runner) store(sym state.Sym, v value) error {
	if v.isNumber {
		return r.SetNumber(sym, v.number)
	}
	return r.SetText(sym, v.text)
}

func (r *Runner) compileAssignment(word *ast.Word) assignment {
	a := assignment{Assign: word.Assign, sym: r.Intern(word.Assign.Name)}
	if a.Subscript != nil {
		subscript := r.CompileSubscript(a.Subscript)
		a.subscript = &subscript
	}
	if a.Array != nil {
		a.elements = r.compileElements(a.Array)
	} else {
		a.value = r.CompileValue(a.Value, true)
	}
	return a
}

// expandText gives the value where only text can be assigned.
func (a *assignment) expandText(r *Runner) string {
	if a.Array != nil {
		return r.CompileText(a.Value)(&r.Context)
	}
	return a.value.Text(&r.Context)
}

func (a *assignment) perform(r *Runner) error {
	if a.Array != nil {
		return a.performArray(r)
	} else if a.subscript == nil && !a.Append && !r.tracing() {
		if a.value.Number != nil {
			if n, ok := a.value.Number(&r.Context); ok {
				return r.SetNumber(a.sym, n)
			}
		}
		return r.store(a.sym, r.evaluate(&a.value))
	}
	text, ref := a.value.Text(&r.Context), state.Ref{Sym: a.sym}
	if r.tracing() {
		r.TraceAssignment(a.head(), text)
	}
	switch {
	case a.subscript == nil:
		return r.Assign(ref, text, a.Append)
	case a.Subscript.Text == "":
		return fmt.Errorf("%s[]: bad array subscript", a.Name)
	case a.Subscript.Text == "@" || a.Subscript.Text == "*":
		ref.Subscript = a.Subscript.Text
		return r.Assign(ref, text, a.Append)
	}
	err := a.subscript.Assign(&r.Context, ref, text, a.Append)
	if err != nil && strings.HasSuffix(err.Error(), "bad array subscript") {
		err = fmt.Errorf("%s[%s]: bad array subscript", a.Name, a.Subscript.Text)
	}
	return err
}

func (a *assignment) head() string {
	head := a.Name
	if a.Subscript != nil {
		head += "[" + a.Subscript.Text + "]"
	}
	if a.Append {
		return head + "+="
	}
	return head + "="
}

// TraceAssignment prints an assignment if set -x is on.
func (r *Runner) TraceAssignment(head, text string) {
	if r.tracing() && text != "" {
		r.trace(head + r.Quote(text, shellquote.IfNeeded))
	} else if r.tracing() {
		r.trace(head)
	}
}

func (a *assignment) performArray(r *Runner) error {
	if r.tracing() {
		r.trace(a.head() + a.Value.Text)
	}
	if a.Subscript != nil {
		return fmt.Errorf("%s[%s]: cannot assign list to array member", a.Name, a.Subscript.Text)
	}
	var room [4]Element
	elements := r.expandElements(room[:0], a.elements, r.Lookup(a.sym).Is(state.Associative))
	return r.AssignArray(state.Ref{Sym: a.sym}, elements, a.Append)
}

// element is one compiled word of name=(...).
type element struct {
	word   *ast.Word
	fields *expand.Lazy[expand.Fields]
	text   *expand.Lazy[expand.Text]
	// For [key]=value, which has no tilde expansion in an associative array:
	key    expand.Text
	plain  *expand.Lazy[expand.Text]
	braced bool
}

// Element is one expanded element of name=(...).
type Element struct {
	Key, Value    string
	Keyed, Append bool
}

func (r *Runner) compileElements(array *ast.Array) []element {
	elements := make([]element, len(array.Elements))
	for i, word := range array.Elements {
		e := &elements[i]
		if word.Assign != nil && word.Assign.Name != "" { // here x=~ is an ordinary word
			plain := *word
			plain.Assign, word = nil, &plain
		}
		e.word, e.fields = word, expand.Lazily(word, (*expand.Context).CompileFields)
		if a := word.Assign; a != nil && a.Name == "" {
			e.key, e.plain, e.braced = r.CompileKey(a.Subscript), expand.Lazily(a.Value, (*expand.Context).CompileKey), r.HasBraces(word)
			e.text = expand.Lazily(a.Value, func(c *expand.Context, value *ast.Word) expand.Text { return c.CompileValue(value, true).Text })
		} else {
			e.text = expand.Lazily(word, (*expand.Context).CompileText)
		}
	}
	return elements
}

func (r *Runner) expandElements(dst []Element, elements []element, associative bool) []Element {
	const elementCost = 48
	c := &r.Context
	for i := range elements {
		switch e := &elements[i]; {
		case e.key != nil && associative:
			dst = append(dst, Element{e.key(c), e.plain.Get(c)(c), true, e.word.Assign.Append})
		case e.key != nil && !e.braced:
			dst = append(dst, Element{e.key(c), e.text.Get(c)(c), true, e.word.Assign.Append})
		case associative:
			dst = append(dst, Element{Value: e.text.Get(c)(c)})
		default:
			start := len(c.Fields)
			e.fields.Get(c)(c)
			if n := len(c.Fields) - start; n > 1 {
				r.Hold(elementCost * n)
				dst = slices.Grow(dst, n)
			}
			for _, field := range c.Fields[start:] {
				r.Work(5)
				dst = append(dst, Element{Value: field})
			}
			clear(c.Fields[start:])
			c.Fields = c.Fields[:start]
		}
	}
	return dst
}

// ParseElements expands the text between the parentheses of an array's value.
func (r *Runner) ParseElements(text string, associative bool) []Element {
	word, cost, err := parse.Word(&r.Meter, text, parse.AsElements)
	r.CheckParse(err)
	defer r.Leave(r.Enter(cost))
	return r.expandElements(nil, r.compileElements(word.Parts[0].(*ast.Array)), associative)
}

// AssignArray gives a variable the elements, or with keep, adds them.
func (r *Runner) AssignArray(ref state.Ref, elements []Element, keep bool) error {
	ref, err := r.BeginArray(ref, keep)
	if err != nil {
		return err
	} else if r.Find(ref).Is(state.Associative) {
		return r.assignPairs(ref, elements)
	}
	next := r.End(r.Find(ref))
	for _, e := range elements {
		r.Work(20)
		if e.Keyed {
			i := r.Evaluate(e.Key)
			if i < 0 {
				i += r.End(r.Find(ref))
			}
			if i < 0 || e.Key == "" {
				r.Warn("[%s]=%s: bad array subscript", e.Key, e.Value)
				continue
			}
			next = i
		}
		if err := r.SetIndex(ref, next, e.Value, e.Append); err != nil {
			return err
		}
		next++
	}
	return nil
}

func (r *Runner) assignPairs(ref state.Ref, elements []Element) error {
	inPairs := len(elements) > 0 && !elements[0].Keyed
	for i := 0; i < len(elements); i++ {
		e := elements[i]
		if inPairs {
			if e, i = (Element{Key: e.Value}), i+1; i < len(elements) {
				e.Value = elements[i].Value
			}
		} else if !e.Keyed {
			r.Warn("%s: %s: must use subscript when assigning associative array", r.Names.Name(ref.Sym), e.Value)
			continue
		}
		if err := r.SetKey(ref, e.Key, e.Value, e.Append); err != nil {
			r.Warn("%v", err)
		}
	}
	return nil
}

// ArrayArg is the expanded value of an argument of the form name=(...).
type ArrayArg struct {
	// FromEnd is 1 for the last argument.
	FromEnd  int
	Elements []Element
}

// TakeArrays returns the array values among the arguments of this builtin.
func (r *Runner) TakeArrays() []ArrayArg {
	arrays := r.arrays
	r.arrays = nil
	return arrays
}

// compileDeclaration compiles the words of declare and its kin, whose
// assignments are not split.
func (r *Runner) compileDeclaration(words []*ast.Word) expand.Fields {
	type argument struct {
		fields expand.Fields
		array  *assignment
	}
	arguments := make([]argument, len(words))
	for i, word := range words {
		switch a := word.Assign; {
		case a != nil && a.Array != nil && words[0].Text != "alias":
			compiled := r.compileAssignment(word)
			arguments[i].array = &compiled
		case a != nil && !r.HasBraces(word):
			arguments[i].fields = r.compileDeclared(a)
		default:
			arguments[i].fields = r.CompileFields(word)
		}
	}
	return func(c *expand.Context) {
		r, start := runnerOf(c), len(c.Fields)
		var arrays []ArrayArg
		for _, arg := range arguments {
			if a := arg.array; a != nil {
				associative := c.Lookup(a.sym).Is(state.Associative) && !hasFlag(c.Fields[start:], 'a') || hasFlag(c.Fields[start:], 'A')
				arrays = append(arrays, ArrayArg{len(c.Fields), r.expandElements(nil, a.elements, associative)})
				c.Fields = append(c.Fields, a.head()+a.Value.Text)
			} else {
				arg.fields(c)
			}
		}
		for i := range arrays {
			arrays[i].FromEnd = len(c.Fields) - arrays[i].FromEnd
		}
		r.arrays = arrays
	}
}

func hasFlag(args []string, letter byte) bool {
	for _, arg := range args[1:] {
		if !strings.HasPrefix(arg, "-") {
			break
		} else if strings.IndexByte(arg, letter) > 0 {
			return true
		}
	}
	return false
}

func (r *Runner) compileDeclared(a *ast.Assign) expand.Fields {
	head, value := (&assignment{Assign: a}).head(), r.CompileValue(a.Value, true).Text
	return func(c *expand.Context) {
		text := value(c)
		c.Hold(len(text))
		c.Fields = append(c.Fields, head+text)
	}
}
