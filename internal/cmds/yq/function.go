package yq

import (
	_ "embed"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/eval"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

//go:embed library.jq
var library string

func (r *run) natives() []eval.Native {
	ofInput := func(name string, fn func(value.Value) (value.Value, error)) eval.Native {
		return eval.Native{Name: name, Run: func(_ *eval.Machine, in, _, _ value.Value) (value.Value, error) { return fn(in) }}
	}
	total := func(name string, fn func(value.Value) value.Value) eval.Native {
		return ofInput(name, func(in value.Value) (value.Value, error) { return fn(in), nil })
	}
	ofText := func(name string, fn func(string) (value.Value, error)) eval.Native {
		return ofInput(name, func(in value.Value) (value.Value, error) {
			if in.Kind() != value.KindString {
				return in, r.Errorf("%s needs a string, not %s", strings.TrimPrefix(name, "_"), r.tagOf(in))
			}
			r.Work(4 * len(in.Text()))
			return fn(in.Text())
		})
	}
	return []eval.Native{
		total("tag", func(in value.Value) value.Value { return value.String(r.tagOf(in)) }),
		total("di", func(in value.Value) value.Value { return value.Int(r.documentOf(in).index) }),
		total("fi", func(in value.Value) value.Value { return value.Int(r.documentOf(in).file) }),
		total("filename", func(in value.Value) value.Value { return r.Clean(r.documentOf(in).name) }),
		total("_root", func(in value.Value) value.Value { return r.documentOf(in).value }),
		total("to_yaml", func(in value.Value) value.Value { return value.String(r.toYAML(in)) }),
		total("to_string", func(in value.Value) value.Value {
			if in.IsContainer() {
				return value.String(strings.TrimSuffix(r.toYAML(in), "\n"))
			}
			return value.String(r.spell(in))
		}),
		ofInput("_here", func(in value.Value) (value.Value, error) {
			if path, known := r.Here(in); known {
				return path, nil
			}
			return in, r.Call.Unsupported("key, path or parent of a value that is not reached by a path")
		}),
		ofText("upcase", func(text string) (value.Value, error) { return r.Copy(strings.ToUpper(text)), nil }),
		ofText("downcase", func(text string) (value.Value, error) { return r.Copy(strings.ToLower(text)), nil }),
		ofText("from_yaml", func(text string) (value.Value, error) {
			return r.gather(func(use func(*document) error) error {
				return r.decode(strings.NewReader(text), document{position: r.current.position, name: "-"}, "yaml", use)
			})
		}),
		ofText("_load", func(name string) (value.Value, error) {
			return r.gather(func(use func(*document) error) error { return r.read(name, r.current.file, "yaml", use) })
		}),
		ofText("_load_str", func(name string) (value.Value, error) {
			text, err := r.ReadFile(name)
			defer r.Meter.Release(cap(text))
			return r.Clean(gnu.View(text)), r.fileError("open", name, err)
		}),
		{Name: "_json", Arity: 1, Run: func(_ *eval.Machine, in, indent, _ value.Value) (value.Value, error) {
			if indent.Kind() != value.KindNumber {
				return in, r.Errorf("an indent must be a number")
			}
			return value.String(r.toJSON(in, int(indent.Float()))), nil
		}},
	}
}

func (r *run) documentOf(v value.Value) *document {
	if d := r.sourceOf(v).document; d != nil {
		return d
	}
	return r.current
}

// gather is the one document that read gives, or an array if it gives several.
func (r *run) gather(read func(use func(*document) error) error) (value.Value, error) {
	all := r.NewArray(0)
	err := read(func(d *document) error {
		d.position = r.current.position
		r.Append(all, d.value)
		return nil
	})
	if len(all.Items) > 1 {
		return all.Value(), err
	}
	return append(all.Items, value.Null())[0], err
}
