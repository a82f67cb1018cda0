package eval

import (
	_ "embed"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

//go:embed library.jq
var library string

func natives() [][]Native {
	return [][]Native{hostNatives[:], collectionNatives[:], textNatives[:], regexNatives[:], timeNatives[:], mathNatives[:]}
}

// builtin compiles a call of a function that the program has not defined.
func (m *Machine) builtin(n *syntax.Node, s *scope, tail bool) *code {
	name, arity := n.Text, len(n.Args)
	// The dialect's functions are for the program. Libraries see only those that start with "_".
	if s.source.Name != builtinSource || name[0] == '_' {
		if d := m.findDefinition(m.Library, "dialect ", name, arity); d != nil {
			return m.callDefinition(d, n, s, tail)
		}
	}
	for _, table := range append([][]Native{m.Natives}, natives()...) {
		for _, native := range table {
			if native.Name == name && native.Arity == arity {
				return m.native(native.Run, n, s)
			}
		}
	}
	for _, f := range forms {
		if f.name == name && f.arity == arity {
			m.nodes += 4
			return f.compile(m, m.compileAll(n.Args, s))
		}
	}
	if run := mathFunction(name, arity); run != nil {
		return m.native(run, n, s)
	} else if arity == 0 && name == "builtins" {
		return m.constant(m.builtinNames())
	} else if arity == 0 && name == "modulemeta" {
		return m.native((*Machine).moduleMeta, n, s)
	} else if d := m.findDefinition(library, "", name, arity); d != nil {
		return m.callDefinition(d, n, s, tail)
	}
	reject(n, s, "%s/%d is not defined", name, arity)
	return nil
}

const builtinSource = "<builtin>"

func (m *Machine) native(run operator, n *syntax.Node, s *scope) *code {
	var args [2]*syntax.Node
	copy(args[:], n.Args)
	return m.apply(m.compile(args[0], s), m.compile(args[1], s), run)
}

// signature reads the name and arity from a line of a library.
func signature(line string) (name string, arity int, ok bool) {
	line, ok = strings.CutPrefix(line, "def ")
	head, _, _ := strings.Cut(line, ":")
	name, params, some := strings.Cut(head, "(")
	if some {
		arity = 1 + strings.Count(params, ";")
	}
	return name, arity, ok
}

func (m *Machine) findDefinition(text, prefix, name string, arity int) *definition {
	if text == "" {
		return nil
	}
	key := prefix + name + "/" + strconv.Itoa(arity)
	if d := m.builtins[key]; d != nil {
		return d
	}
	m.Work(len(text))
	for line := range strings.Lines(text) {
		if called, count, ok := signature(line); ok && called == name && count == arity {
			source := &syntax.Source{Name: builtinSource, Text: line}
			outside := &scope{source: source}
			d := define(syntax.Parse(&m.Heap, source, false).Defs[0], outside).definition
			if m.builtins[key] = d; prefix != "" {
				d.scope = outside // so that it can call the function that it hides
			}
		}
	}
	return m.builtins[key]
}

func (m *Machine) builtinNames() Value {
	names := m.NewArray(0)
	add := func(name string, arity int) {
		if name[0] != '_' && !slices.Contains([]string{"null", "true", "false"}, name) {
			m.Append(names, m.Copy(name+"/"+strconv.Itoa(arity)))
		}
	}
	add("builtins", 0)
	add("modulemeta", 0)
	for _, native := range slices.Concat(natives()...) {
		add(native.Name, native.Arity)
	}
	for _, f := range forms {
		add(f.name, f.arity)
	}
	for _, f := range unaryMath {
		add(f.name, 0)
	}
	for _, f := range binaryMath {
		add(f.name, 2)
	}
	for line := range strings.Lines(library) {
		if name, arity, ok := signature(line); ok {
			add(name, arity)
		}
	}
	return names.Value()
}

var hostNatives = [...]Native{
	{"not", 0, func(_ *Machine, in, _, _ Value) (Value, error) { return value.Bool(!in.Truthy()), nil }},
	{"type", 0, func(_ *Machine, in, _, _ Value) (Value, error) { return value.String(in.Kind().String()), nil }},
	{"error", 0, func(_ *Machine, in, _, _ Value) (Value, error) { return in, &Error{in} }},
	{"halt", 0, func(_ *Machine, in, _, _ Value) (Value, error) { return in, &Halt{} }},
	{"halt_error", 1, func(m *Machine, in, status, _ Value) (Value, error) {
		if !isNumber(status) {
			return m.refuse(in, "halt_error/1: number required")
		}
		return in, &Halt{whole(status.Float()) & 0xff, in}
	}},
	{"env", 0, func(m *Machine, _, _, _ Value) (Value, error) { return m.environment(), nil }},
	{"input", 0, func(m *Machine, _, _, _ Value) (Value, error) {
		v, err := m.nextInput()
		if err == errEmpty {
			return m.fail("break")
		}
		return v, err
	}},
	{"input_filename", 0, func(m *Machine, _, _, _ Value) (Value, error) {
		name, _ := m.Position()
		return name, nil
	}},
	{"input_line_number", 0, func(m *Machine, _, _, _ Value) (Value, error) {
		_, line := m.Position()
		return value.Int(line), nil
	}},
	{"debug", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		m.Call.Stderr.Print(`["DEBUG:",`, m.JSON(in).Text(), "]\n")
		return in, nil
	}},
	{"stderr", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		m.Call.Stderr.Print(m.text(in).Text())
		return in, nil
	}},
	{"get_search_list", 0, func(m *Machine, _, _, _ Value) (Value, error) {
		list := m.NewArray(0)
		for _, dir := range m.SearchPath {
			m.Append(list, m.Clean(dir))
		}
		return list.Value(), nil
	}},
	{"get_prog_origin", 0, func(m *Machine, _, _, _ Value) (Value, error) { return m.Clean(m.Origin), nil }},
	{"get_jq_origin", 0, func(*Machine, Value, Value, Value) (Value, error) { return value.String(installedIn), nil }},
}

func (m *Machine) nextInput() (Value, error) {
	v, err := m.Input()
	if err == nil {
		return v, nil
	} else if errors.Is(err, io.EOF) {
		return v, errEmpty
	}
	return m.fail(err.Error())
}

func (m *Machine) environment() Value {
	if m.environ.IsNull() {
		o := m.NewObject(0)
		for _, variable := range m.Call.Shell.Environ() {
			name, text, _ := strings.Cut(variable, "=")
			m.Set(o, m.Clean(name).Text(), m.Clean(text))
		}
		m.environ = o.Value()
	}
	return m.environ
}
