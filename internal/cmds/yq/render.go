package yq

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

const (
	renderBytes = 700 // a node and the library's events for it
)

// slot is a place in a document as it was read. It may be empty.
type slot struct {
	node  *yaml.Node
	value value.Value
}

// renderer makes the nodes of one output.
type renderer struct {
	*run
	anchors map[string]*yaml.Node // those written so far, to the nodes that had them
	flows   int                   // the open collections in flow style
}

func (r *run) writeYAML(out io.Writer, v value.Value, at slot, around *yaml.Node) {
	defer r.Rewind(r.Mark())
	top := yaml.Node{Kind: yaml.DocumentNode}
	if around != nil && !r.uncommented {
		top = *around
	}
	top.Content = []*yaml.Node{(&renderer{run: r, anchors: map[string]*yaml.Node{}}).node(v, at, 0)}
	dumper, err := yaml.NewDumper(out, yaml.WithV3Defaults(), yaml.WithLineWidth(-1),
		yaml.WithIndent(max(2, cmp.Or(r.indent, 4))), yaml.WithCompactSeqIndent(r.compactLists))
	if err == nil {
		err = cmp.Or(dumper.Dump(&top), dumper.Close())
	}
	if value.Check(r.out.Err()); err != nil {
		value.Check(r.Errorf("%v", err))
	}
}

// isWritten reports whether an alias can stay one.
func (w *renderer) isWritten(alias *yaml.Node) bool { return w.anchors[alias.Value] == alias.Alias }

// node renders v, which now stands in the slot at.
func (w *renderer) node(v value.Value, at slot, depth int) *yaml.Node {
	value.Check(w.Meter.CheckDepth(depth))
	w.Alloc(renderBytes)
	w.Work(1000)
	n, from := &yaml.Node{}, w.sourceOf(v)
	model := from.node
	if !v.IsContainer() {
		model = w.spelled[v]
	}
	if at.node == nil && v.IsContainer() {
		at = slot{from.node, from.value}
	}
	old := resolved(at.node)
	if old != nil && !w.uncommented {
		n.HeadComment, n.LineComment, n.FootComment = at.node.HeadComment, at.node.LineComment, at.node.FootComment
	}
	if old != at.node && v == at.value && w.isWritten(at.node) {
		n.Kind, n.Value = yaml.AliasNode, at.node.Value
		return n
	} else if old != nil && old == at.node && old.Anchor != "" && !w.exploded && w.anchors[old.Anchor] != old {
		n.Anchor, w.anchors[old.Anchor] = old.Anchor, old
	}
	if !v.IsContainer() {
		if old != nil && v == at.value {
			model = old
		}
		if w.scalar(n, v, model, old); v.IsNull() && n.Value == "" && (w.flows > 0 || depth == 0) {
			n.Value = "null" // the library would write an empty string
		}
		return n
	}
	if model == nil && old != nil && at.value.Kind() == v.Kind() {
		from = source{node: old, value: at.value}
	}
	if from.node != nil {
		if n.Tag, n.Style = from.node.Tag, from.node.Style; w.restyled || from.value.Len() == 0 {
			n.Style &^= yaml.FlowStyle
		}
	}
	if n.Style&yaml.FlowStyle != 0 {
		w.flows++
		defer func() { w.flows-- }()
	}
	if v.Kind() == value.KindArray {
		n.Kind, n.Content = yaml.SequenceNode, w.items(v.Items(), from, depth+1)
	} else {
		n.Kind, n.Content = yaml.MappingNode, w.pairs(v.Object(), from, depth+1)
	}
	return n
}

// scalar spells v as its model does, or else in the manner of the node that it replaces.
func (w *renderer) scalar(n *yaml.Node, v value.Value, model, old *yaml.Node) {
	n.Kind = yaml.ScalarNode
	if model != nil {
		n.Tag, n.Value, n.Style = model.Tag, model.Value, model.Style
	} else if n.Tag, n.Value = w.tagOf(v), w.spell(v); old != nil && old.Kind == yaml.ScalarNode && n.Tag == "!!str" {
		if n.Style = old.Style &^ yaml.TaggedStyle; !strings.HasPrefix(old.Tag, "!!") {
			n.Tag = old.Tag
		}
	}
	w.Alloc(2 * len(n.Value))
	w.Work(20 * len(n.Value))
	w.restyle(n)
}

func (w *renderer) restyle(n *yaml.Node) {
	// YAML 1.1 would take these for booleans.
	if w.restyled && (len(n.Value) > 3 || !slices.Contains([]string{"y", "yes", "n", "no", "on", "off"}, strings.ToLower(n.Value))) {
		n.Style &= yaml.TaggedStyle
	}
}

func (r *run) tagOf(v value.Value) string {
	if n := r.spelled[v]; n != nil {
		return n.ShortTag()
	} else if n := r.sourceOf(v).node; n != nil {
		return n.ShortTag()
	} else if v.Kind() == value.KindNumber && strings.ContainsAny(r.spell(v), ".eE") {
		return "!!float"
	}
	return [...]string{"!!null", "!!bool", "!!int", "!!str", "!!seq", "!!map"}[v.Kind()]
}

// spell is the text of a scalar.
func (r *run) spell(v value.Value) string {
	switch n := r.spelled[v]; {
	case n != nil:
		return n.Value
	case v.Kind() == value.KindString:
		return v.Text()
	case !v.IsFloat():
	case math.IsNaN(v.Float()):
		return ".nan"
	case math.IsInf(v.Float(), 1):
		return ".inf"
	case math.IsInf(v.Float(), -1):
		return "-.inf"
	}
	return r.JSON(v).Text()
}

// items gives each item the slot that it had before, or failing that the vacant one at its index.
func (w *renderer) items(items []value.Value, from source, depth int) []*yaml.Node {
	slots := make([]slot, len(items))
	if from.node != nil {
		before := from.value.Items()
		w.Work(100 * len(before))
		identity := func(v value.Value) value.Value {
			if original := w.sourceOf(v).value; !original.IsNull() {
				return original
			}
			return v
		}
		vacant, taken := map[value.Value][]int{}, make([]bool, len(before))
		for i, item := range before {
			if len(items) == len(before) && identity(items[i]) == item {
				slots[i], taken[i] = slot{from.node.Content[i], item}, true
			} else {
				vacant[item] = append(vacant[item], i)
			}
		}
		for i, item := range items {
			if at := vacant[identity(item)]; len(at) > 0 && slots[i].node == nil {
				slots[i], taken[at[0]], vacant[identity(item)] = slot{from.node.Content[at[0]], before[at[0]]}, true, at[1:]
			}
		}
		for i := range min(len(items), len(before)) {
			if slots[i].node == nil && !taken[i] && len(items) >= len(before) {
				slots[i] = slot{from.node.Content[i], before[i]}
			}
		}
	}
	nodes := make([]*yaml.Node, len(items))
	for i, item := range items {
		if nodes[i] = w.node(item, slots[i], depth); isBlock(nodes[i]) {
			putAbove(nodes[i], nodes[i].LineComment)
			nodes[i].LineComment = ""
		}
	}
	return nodes
}

// mergesHold reports whether the merge keys of a map can stay: their anchors are written, and no key has gone.
func (w *renderer) mergesHold(o *value.Object, from source, own map[string]int) bool {
	for i := 0; i < len(from.node.Content); i += 2 {
		if parents := from.node.Content[i+1]; isMergeKey(from.node.Content[i]) {
			list := []*yaml.Node{parents}
			if parents.Kind == yaml.SequenceNode {
				list = parents.Content
			}
			for _, alias := range list {
				if alias.Kind != yaml.AliasNode || !w.isWritten(alias) {
					return false
				}
			}
		}
	}
	return !slices.ContainsFunc(from.value.Object().Entries, func(e value.Entry) bool {
		_, isOwn := own[e.Key]
		return !isOwn && o.Find(e.Key) < 0
	})
}

func (w *renderer) pairs(o *value.Object, from source, depth int) (nodes []*yaml.Node) {
	own := map[string]int{}
	var old []*yaml.Node
	var merges []int
	if from.node != nil {
		old = from.node.Content
		w.Work(50 * len(old))
		for i := 0; i < len(old); i += 2 {
			if isMergeKey(old[i]) {
				merges = append(merges, i)
			} else {
				own[resolved(old[i]).Value] = i
			}
		}
	}
	merging := len(merges) > 0 && w.mergesHold(o, from, own)
	mergeUpTo := func(index int) {
		for ; merging && len(merges) > 0 && merges[0] < index; merges = merges[1:] {
			key := w.key("<<", old[merges[0]])
			key.Tag = ""
			nodes = append(nodes, key, new(*old[merges[0]+1]))
		}
	}
	for _, e := range o.Entries {
		if i, isOwn := own[e.Key]; isOwn {
			mergeUpTo(i)
			nodes = append(nodes, w.key(e.Key, old[i]), w.node(e.Value, slot{old[i+1], from.value.Object().Get(e.Key)}, depth))
			continue
		}
		mergeUpTo(len(old))
		if !merging || from.value.Object().Find(e.Key) < 0 || from.value.Object().Get(e.Key) != e.Value {
			nodes = append(nodes, w.key(e.Key, nil), w.node(e.Value, slot{}, depth))
		}
	}
	mergeUpTo(len(old))
	for i := 0; i < len(nodes); i += 2 {
		placeComment(nodes[i], nodes[i+1])
	}
	return nodes
}

func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

// placeComment moves the comment on a pair's line to where the library can write
// it, now that the value may have another shape. Elsewhere it breaks the YAML.
func placeComment(key, v *yaml.Node) {
	comment := strings.TrimSpace(key.LineComment + " " + v.LineComment)
	switch key.LineComment, v.LineComment = "", ""; {
	case !isBlock(v):
		v.LineComment = comment
	case v.Anchor == "" && v.Style&yaml.TaggedStyle == 0:
		key.LineComment = comment
	default:
		putAbove(key, comment)
	}
}

func putAbove(n *yaml.Node, comment string) {
	if comment != "" {
		n.HeadComment = strings.TrimPrefix(n.HeadComment+"\n"+comment, "\n")
	}
}

func (w *renderer) key(name string, old *yaml.Node) *yaml.Node {
	w.Alloc(renderBytes + 2*len(name))
	n := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}
	if old != nil && old.Kind == yaml.ScalarNode {
		if n = *old; w.exploded {
			n.Anchor = ""
		} else if n.Anchor != "" {
			w.anchors[n.Anchor] = old
		}
	}
	if w.restyle(&n); w.uncommented {
		n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	}
	return &n
}
