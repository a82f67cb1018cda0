package eval

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const installedIn = "/usr/bin"

func rejectModule(format string, args ...any) {
	value.Check(&syntax.Error{Message: fmt.Sprintf(format, args...) + "\n"})
}

// ReadFile returns the content of a file, which stays charged.
func (m *Machine) ReadFile(name string) ([]byte, error) {
	in, err := m.Call.Open(name)
	var data []byte
	if err == nil {
		data, err = in.ReadAll()
		_ = in.Close()
	}
	if command.Stops(err) {
		value.Check(err)
	}
	return data, err
}

// Slurp reads all the values in JSON text.
func (m *Machine) Slurp(data []byte) (Value, error) {
	all := m.NewArray(0)
	for d := json.DecoderOf(&m.Heap, data); ; {
		v, err := d.Next()
		if errors.Is(err, io.EOF) {
			return all.Value(), nil
		} else if err != nil {
			return v, err
		}
		m.Append(all, v)
	}
}

// declare returns the scope after a program's imports and definitions.
func (m *Machine) declare(program *syntax.Program, source *syntax.Source, dir string) *scope {
	s := &scope{source: source}
	m.metadata(program.Meta, s)
	if home := path.Join(m.Call.Getenv("HOME"), ".jq"); m.modules == nil {
		m.modules = map[string][]*scope{}
		if info, err := m.Call.FS.Stat(home); err == nil && info.Mode.IsRegular() && !m.YQ {
			s = adopt(s, m.load(home), "")
		}
	}
	for _, i := range program.Imports {
		meta, suffix := m.metadata(i.Meta, s), ".jq"
		if i.Data {
			suffix = ".json"
		}
		file, err := m.findModule(i.Path, suffix, meta.Get("search"), dir)
		switch {
		case err != nil && meta.Get("optional").Truthy():
		case err != nil:
			rejectModule("%v", err)
		case i.Data:
			v := m.loadData(file, meta.Get("raw").Truthy())
			for _, name := range [...]string{i.Alias, i.Alias + "::" + i.Alias} {
				s = s.with("$"+name, 0)
				s.data = &v
			}
		default:
			exports := m.load(file)
			m.Alloc(codeBytes * len(exports))
			s = adopt(s, exports, i.Alias)
		}
	}
	for _, def := range program.Defs {
		s = define(def, s)
	}
	return s
}

func adopt(s *scope, exports []*scope, alias string) *scope {
	if alias != "" {
		alias += "::"
	}
	for _, export := range exports {
		s = s.with(alias+export.name, 0)
		s.arity, s.definition = export.arity, export.definition
	}
	return s
}

func (m *Machine) metadata(n *syntax.Node, s *scope) *value.Object {
	if n == nil {
		return m.NewObject(0)
	}
	c := m.compile(n, s)
	if !c.constant {
		reject(n, s, "Module metadata must be constant")
	} else if !isObject(c.value) {
		reject(n, s, "Module metadata must be an object")
	}
	return m.CloneObject(c.value.Object(), 0)
}

func (m *Machine) findModule(name, suffix string, search Value, origin string) (string, error) {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return "", fmt.Errorf("Relative paths to modules may not traverse to parent directories (%s)", name) //nolint:staticcheck // jq's words
	}
	dirs := []string{"."}
	if isString(search) {
		search = m.List(search)
	}
	if isArray(search) {
		dirs = nil
		for _, dir := range search.Items() {
			if text := m.text(dir).Text(); strings.IndexAny(text, "/~$") == 0 {
				dirs = append(dirs, text)
			} else {
				dirs = append(dirs, path.Join(origin, text))
			}
		}
	}
	for _, dir := range append(dirs, m.SearchPath...) {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = path.Join(m.Call.Getenv("HOME"), rest)
		} else if rest, ok := strings.CutPrefix(dir, "$ORIGIN/"); ok {
			dir = path.Join(installedIn, rest)
		}
		for _, stem := range [...]string{name, name + "/jq/main", name + "/" + path.Base(name)} {
			m.Work(gnu.FileCost + len(dir) + len(stem))
			if file, err := m.Call.FS.Realpath(path.Join(dir, stem+suffix)); err == nil {
				if _, err := m.Call.FS.Stat(file); err == nil {
					return file, nil
				}
			}
		}
	}
	return "", fmt.Errorf("module not found: %s", name)
}

func (m *Machine) loadData(file string, raw bool) Value {
	data, err := m.ReadFile(file)
	var v Value
	if err == nil && raw {
		v = m.Clean(gnu.View(data))
	} else if err == nil {
		v, err = m.Slurp(data)
	}
	if err != nil {
		rejectModule("error loading data file %s: %v", file, err)
	}
	return v
}

func (m *Machine) parseModule(file string) (*syntax.Program, *syntax.Source) {
	data, err := m.ReadFile(file)
	if err != nil {
		rejectModule("error loading module %s: %v", file, err)
	}
	source := &syntax.Source{Name: file, Text: gnu.View(data)}
	program := syntax.Parse(&m.Heap, source, false)
	if program.Body != nil {
		rejectModule("library should only have function definitions, not a main expression")
	}
	return program, source
}

// load returns the functions that a module defines.
func (m *Machine) load(file string) []*scope {
	if exports, seen := m.modules[file]; exports != nil {
		return exports
	} else if seen {
		rejectModule("circular import of %s", file)
	}
	m.modules[file] = nil
	m.nesting++
	value.Check(m.Meter.CheckDepth(m.nesting))
	program, source := m.parseModule(file)
	exports := make([]*scope, len(program.Defs))
	for s, i := m.declare(program, source, path.Dir(file)), len(exports)-1; i >= 0; s, i = s.up, i-1 {
		exports[i] = s
	}
	m.nesting--
	m.modules[file] = exports
	return exports
}

func (m *Machine) moduleMeta(name, _, _ Value) (Value, error) {
	if !isString(name) {
		return m.fail("modulemeta input module name must be a string")
	}
	v, err := m.describeModule(name.Text())
	if _, bad := errors.AsType[*syntax.Error](err); bad {
		return m.fail(strings.TrimSpace(err.Error()))
	}
	value.Check(err)
	return v, nil
}

func (m *Machine) describeModule(name string) (_ Value, err error) {
	defer value.Recover(&err)
	file, err := m.findModule(name, ".jq", Value{}, m.Origin)
	if err != nil {
		rejectModule("%v", err)
	}
	program, source := m.parseModule(file)
	s := &scope{source: source}
	meta, deps, defs := m.metadata(program.Meta, s), m.NewArray(0), m.NewArray(0)
	for _, i := range program.Imports {
		dep := m.metadata(i.Meta, s)
		if i.Alias != "" {
			m.Set(dep, "as", value.String(i.Alias))
		}
		m.Set(dep, "is_data", value.Bool(i.Data))
		m.Set(dep, "relpath", value.String(i.Path))
		m.Append(deps, dep.Value())
	}
	for _, def := range program.Defs {
		m.Append(defs, m.Copy(def.Text+"/"+strconv.Itoa(len(def.Params))))
	}
	m.Set(meta, "deps", deps.Value())
	m.Set(meta, "defs", defs.Value())
	return meta.Value(), nil
}
