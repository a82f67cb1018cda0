package shellbuiltin

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/interp"
	syntax "github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
)

// declaration is one run of declare, local, export or readonly.
type declaration struct {
	r           *runner
	name        string
	add, remove state.Attr
	local       bool
	global      bool
	inherit     bool
	arrays      []interp.ArrayArg
}

// operand is name[subscript]+=value, taken apart.
type operand struct {
	name, subscript, value      string
	isElement, assigns, appends bool
	elements                    []interp.Element
	isArray                     bool
}

func splitOperand(text string) (o operand, ok bool) {
	var rest string
	o.name, o.subscript, o.isElement, rest = syntax.SplitSubscript(text)
	rest, o.appends = strings.CutPrefix(rest, "+")
	o.value, o.assigns = strings.CutPrefix(rest, "=")
	return o, o.name != "" && (o.assigns || rest == "" && !o.appends) && (!o.isElement || o.subscript != "")
}

func attributes(set letters) (attr state.Attr) {
	for i := range len(state.AttrLetters) {
		if set.has(state.AttrLetters[i]) {
			attr |= 1 << i
		}
	}
	return attr
}

func declare(r *runner, args []string) int {
	d := declaration{r: r, name: args[0], arrays: r.TakeArrays()}
	if d.name == "local" && !r.InFunction() {
		return complain(r, d.name, "can only be used in a function")
	}
	o, ok := parse(r, args, "+aAcfFgiIlnprtux")
	if !ok {
		return misuse
	}
	d.add, d.remove, d.global, d.inherit = attributes(o.letters), attributes(o.plus), o.has('g'), o.has('I')
	d.local = r.InFunction() && !d.global
	if both := state.Upper | state.Lower; d.add&both == both {
		d.add, d.remove = d.add&^both, d.remove|both
	}
	switch {
	case o.any("fF"):
		return d.functions(o.operands, o.has('F'), o.has('p'))
	case len(o.operands) == 0:
		return d.listVariables(o.has('p'))
	case o.has('p') || o.plus.has('p'):
		return d.showVariables(o.operands)
	}
	return d.each(o.operands, d.declare)
}

func export(r *runner, args []string) int {
	d, spec := declaration{r: r, name: args[0], add: state.Exported, arrays: r.TakeArrays()}, "aAfnp"
	if d.name == "readonly" {
		d.add = state.ReadOnly
	}
	o, ok := parse(r, args, spec)
	if !ok {
		return fatalIfPosix(r, misuse)
	} else if o.has('n') && len(o.operands) > 0 {
		d.add, d.remove = 0, d.add&^state.ReadOnly
	}
	d.add |= attributes(o.letters) & state.Arrays
	switch {
	case o.has('f'):
		return d.functions(o.operands, false, false)
	case len(o.operands) == 0:
		return d.listVariables(true)
	}
	if status := d.each(o.operands, d.mark); status != 0 {
		return fatalIfPosix(r, status)
	}
	return 0
}

func (d *declaration) each(operands []string, apply func(operand) int) (status int) {
	for i, text := range operands {
		d.r.Work(50 + len(text)/8)
		if text == "-" && d.name == "local" {
			d.r.KeepFlagsLocal()
			continue
		}
		o, ok := splitOperand(text)
		if len(d.arrays) > 0 && d.arrays[0].FromEnd == len(operands)-i {
			o.elements, o.isArray, d.arrays = d.arrays[0].Elements, true, d.arrays[1:]
		}
		if !ok || o.isElement && (d.name == "export" || d.name == "readonly") {
			status = notIdentifier(d.r, d.name, text)
		} else if result := apply(o); result != 0 {
			status = result
		}
	}
	return status
}

// mark is export and readonly, which never make a local.
func (d *declaration) mark(o operand) int {
	r := d.r
	sym := r.Intern(o.name)
	if r.Promote(sym); o.assigns && !o.isArray {
		r.TraceAssignment(o.name+"=", o.value)
	}
	ref, _ := r.Resolve(state.Ref{Sym: sym})
	if o.assigns && (o.isArray || d.add&state.Arrays != 0) {
		return d.apply(ref, o)
	} else if o.assigns {
		if err := r.Assign(ref, o.value, o.appends); err != nil {
			r.Warn("%v", err)
			return failure
		}
	}
	if d.add != 0 || r.Find(ref) != nil {
		r.Attribute(ref, d.add&^state.Arrays, d.remove)
	}
	return 0
}

func (d *declaration) declare(o operand) int {
	r := d.r
	ref := state.Ref{Sym: r.Intern(o.name), Global: d.global}
	if d.local {
		if err := r.DeclareLocal(ref.Sym, d.inherit); err != nil {
			return d.refuse(o, err)
		}
	} else if d.add&(state.Exported|state.ReadOnly) != 0 {
		r.Promote(ref.Sym)
	}
	if d.add&state.NameRef != 0 {
		return d.reference(ref, o)
	}
	itself := ref
	if ref, _ = r.Resolve(ref); d.remove&state.NameRef != 0 && !o.assigns {
		ref = itself
	}
	status := d.apply(ref, o)
	if d.remove&state.NameRef != 0 && status == 0 {
		r.Attribute(itself, 0, state.NameRef)
	}
	return status
}

// refuse reports a read-only variable. For an array's value, that is a failed assignment.
func (d *declaration) refuse(o operand, err error) int {
	if o.isArray && !d.local {
		state.Must(err)
	}
	return complain(d.r, d.name, "%v", err)
}

func (d *declaration) reference(ref state.Ref, o operand) int {
	r := d.r
	v := r.Find(ref)
	if old, _ := v.Text(); o.appends || !o.assigns {
		o.value = old + o.value
	}
	switch target, _, _ := strings.Cut(o.value, "["); {
	case o.isElement || o.isArray || v.Is(state.Arrays):
		return complain(r, d.name, "%s: reference variable cannot be an array", o.name)
	case v.Is(state.ReadOnly):
		return d.refuse(o, r.CheckWritable(ref))
	case !o.assigns && !v.IsSet():
	case o.value == "" && o.assigns:
		return notIdentifier(r, d.name, "")
	case !state.IsReference(o.value):
		return complain(r, d.name, "`%s': invalid variable name for name reference", o.value)
	case target == o.name && !d.local:
		return complain(r, d.name, "%s: nameref variable self references not allowed", o.name)
	case target == o.name:
		r.Warn("%s: warning: %s: circular name reference", d.name, o.name)
		fallthrough
	default:
		state.Must(r.Point(ref, o.value))
	}
	r.Attribute(ref, d.add&^state.Arrays, d.remove|state.Integer)
	return 0
}

func (d *declaration) apply(ref state.Ref, o operand) int {
	r, add := d.r, d.add
	v := r.Find(ref)
	if (o.isElement || o.isArray) && add&state.Arrays == 0 && !v.Is(state.Arrays) {
		add |= state.Indexed
	} else if add&state.Associative != 0 {
		add &^= state.Indexed
	}
	switch {
	case v.Is(state.ReadOnly) && (o.assigns || d.remove&state.ReadOnly != 0):
		return d.refuse(o, r.CheckWritable(ref))
	case v.Is(d.remove & state.Arrays):
		return complain(r, d.name, "%s: cannot destroy array variables in this way", o.name)
	case add&state.Associative != 0 && v.Is(state.Indexed):
		return complain(r, d.name, "%s: cannot convert indexed to associative array", o.name)
	case add&state.Indexed != 0 && v.Is(state.Associative):
		return complain(r, d.name, "%s: cannot convert associative to indexed array", o.name)
	}
	r.Attribute(ref, add&^state.ReadOnly, d.remove&^state.NameRef)
	var err error
	if o.assigns {
		err = d.assign(ref, o)
	}
	if r.Attribute(ref, add&state.ReadOnly, 0); err != nil {
		r.Warn("%v", err)
		return failure
	}
	return 0
}

func (d *declaration) assign(ref state.Ref, o operand) error {
	r := d.r
	v := r.Find(ref)
	inParens := len(o.value) > 1 && o.value[0] == '(' && o.value[len(o.value)-1] == ')'
	if !o.isArray && inParens && v.Is(state.Arrays) && (!o.isElement || d.add&state.Arrays != 0) {
		o.elements, o.isArray = r.ParseElements(o.value[1:len(o.value)-1], v.Is(state.Associative)), true
	}
	if o.isArray {
		return r.AssignArray(ref, o.elements, o.appends)
	} else if o.isElement {
		ref.Subscript = o.subscript
	}
	return r.Assign(ref, r.Cut(o.value, len(o.value)+len(o.subscript)), o.appends)
}

func unset(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "fnv")
	if !ok {
		return fatalIfPosix(r, misuse)
	} else if o.has('f') && o.has('v') {
		return complain(r, args[0], "cannot simultaneously unset a function and a variable")
	}
	for _, text := range o.operands {
		r.Work(50)
		name, subscript, isElement, rest := syntax.SplitSubscript(text)
		sym, known := r.Names.Find(name)
		switch valid := name != "" && rest == ""; {
		case !valid && o.has('v'):
			status = notIdentifier(r, args[0], text)
		case o.has('f') || !valid || !o.has('v') && !isElement && (!known || r.Raw(sym) == nil):
			status |= unsetFunction(r, text)
		case known && (!isElement || subscript != ""):
			status |= unsetVariable(r, state.Ref{Sym: sym, Subscript: subscript}, o.has('n'))
		}
	}
	return status
}

func unsetFunction(r *runner, name string) int {
	if f := r.FindFunction(name); f != nil && f.Attr&state.ReadOnly != 0 {
		return complain(r, "unset", "%s: cannot unset: readonly function", name)
	}
	r.Undefine(name)
	return 0
}

func unsetVariable(r *runner, ref state.Ref, itself bool) int {
	if itself && !r.Raw(ref.Sym).Is(state.NameRef) {
		return 0
	} else if !itself {
		ref, _ = r.Resolve(ref)
	}
	name, v := r.Names.Name(ref.Sym), r.Find(ref)
	switch {
	case v == nil:
	case ref.Subscript == "" || v.Is(state.ReadOnly):
		if err := r.Unset(ref); err != nil {
			return fatalIfPosix(r, complain(r, "unset", "%v", err))
		}
	case v.Is(state.Associative):
		r.UnsetKey(ref, r.Key(ref.Subscript))
	case !v.Is(state.Indexed):
		if ref.Subscript == "@" || ref.Subscript == "*" || r.Index(ref.Subscript) != 0 {
			return complain(r, "unset", "%s: not an array variable", name)
		}
		state.Must(r.Unset(ref))
	case ref.Subscript == "@" || ref.Subscript == "*":
		state.Must(r.SetList(ref.Sym, nil))
	case !r.UnsetIndex(ref, r.Index(ref.Subscript)):
		return complain(r, "unset", "[%s]: bad array subscript", ref.Subscript)
	}
	return 0
}
