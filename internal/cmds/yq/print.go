package yq

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// textWriter gathers text on the heap.
type textWriter struct {
	heap *value.Heap
	text []byte
}

func (w *textWriter) Write(p []byte) (int, error) {
	w.text = append(w.heap.Grow(w.text, len(p)), p...)
	return len(p), nil
}

func (r *run) toYAML(v value.Value) string {
	w := &textWriter{heap: &r.Heap}
	r.writeYAML(w, v, slot{}, nil)
	r.Alloc(cap(w.text))
	return r.Seal(w.text).Text()
}

func (r *run) toJSON(v value.Value, indent int) string {
	style := json.Style{Pretty: indent > 0, Indent: strings.Repeat(" ", min(max(indent, 0), maxIndent))}
	return (&json.Encoder{Style: style, Heap: &r.Heap}).Text(v).Text()
}

// locate finds the slot at a path in the current document.
func (r *run) locate(path []value.Value) slot {
	at := slot{r.current.root(), r.current.value}
	for _, key := range path {
		parent, next := resolved(at.node), slot{}
		switch {
		case parent == nil:
		case parent.Kind == yaml.SequenceNode && key.Kind() == value.KindNumber:
			if i := key.Float(); i >= 0 && i < float64(len(parent.Content)) {
				next = slot{parent.Content[int(i)], at.value.Member(int(i))}
			}
		case parent.Kind == yaml.MappingNode && key.Kind() == value.KindString:
			// Unless there are merges or repeats, the pairs line up with the entries.
			if i := at.value.Object().Find(key.Text()); i >= 0 && 2*i < len(parent.Content) && parent.Content[2*i].Value == key.Text() {
				next = slot{parent.Content[2*i+1], at.value.Member(i)}
			}
		}
		at = next
	}
	return at
}

// print writes one output, which the keys of path led to.
func (r *run) print(v value.Value, path []value.Value, exact bool) error {
	r.matched = r.matched || v.Truthy()
	if r.together && exact && len(path) > 0 && path[0].IsFloat() && path[0].Float() >= 0 && path[0].Float() < float64(len(r.documents)) {
		r.current = r.documents[int(path[0].Float())]
	}
	d, at := r.current, slot{}
	if from := r.sourceOf(v); from.document != nil {
		d, at = from.document, slot{from.node, from.value}
	} else if found := r.locate(path); !r.together && !r.fresh && !r.built && (exact || v.IsContainer() && v.Kind() == found.value.Kind()) {
		at = found
	}
	whole := at.node != nil && at.node == d.root() || d.value.IsNull() && len(path) == 0 && !r.fresh && (exact || v.IsContainer())
	if r.output == "yaml" {
		r.separate(d, whole)
	}
	end := "\n"
	if r.nul {
		end = "\x00"
	}
	switch {
	case r.output == "yaml" && whole && v.IsNull() && d.node == nil && r.input == "yaml":
		if d.header == "" {
			r.out.Print(end)
		}
	case !v.IsContainer() && r.unwrap:
		text := r.spell(v)
		if old := resolved(at.node); old != nil && at.value == v && r.output == "yaml" {
			text = old.Value
		}
		r.out.Print(text, end)
	case r.output == "json":
		r.out.Print(r.toJSON(v, r.indent), end)
	case r.nul:
		r.out.Print(strings.TrimSuffix(r.toYAML(v), "\n"), end)
	case whole:
		r.writeYAML(r.out, v, at, d.node)
	default:
		r.writeYAML(r.out, v, slot{resolved(at.node), at.value}, nil)
	}
	value.Check(r.out.Err())
	return nil
}

// separate writes what comes before an output from d.
func (r *run) separate(d *document, whole bool) {
	header := ""
	if whole && !r.uncommented {
		header = d.header
	}
	moved := r.previous != nil && (r.split || !r.fresh && *r.previous != d.position)
	if moved && !r.noSeparators && !strings.HasPrefix(header, "---") {
		r.out.Print("---\n")
	}
	r.previous = new(d.position)
	for line := range strings.Lines(header) {
		if !r.noSeparators || !strings.HasPrefix(line, "---") {
			r.out.Print(line)
		}
	}
}
