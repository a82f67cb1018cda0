package yq

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// maxAliased is how many values the aliases of one document may stand for.
const maxAliased = 5_000_000

// source is a container as it was read.
type source struct {
	node     *yaml.Node // nil for JSON
	value    value.Value
	document *document
}

// store ties values to the nodes that they were read from.
type store struct {
	sources  []source
	anchored map[*yaml.Node]anchored
	spelled  map[value.Value]*yaml.Node // scalars that would be written otherwise, by identity
	held     int
}

type anchored struct {
	value value.Value
	size  int // in values, with aliases expanded
}

// hold charges memory that lasts as long as the store.
func (r *run) hold(n int) {
	value.Check(r.Meter.Reserve(n))
	r.held += n
}

func (r *run) forget() {
	r.Meter.Release(r.held)
	r.store = store{}
}

// adopt records where a container came from.
func (r *run) adopt(v value.Value, node *yaml.Node, d *document) {
	if !v.IsContainer() {
		return
	}
	r.sources = append(r.sources, source{node, v, d})
	if id := value.Source(len(r.sources)); v.Kind() == value.KindArray {
		v.Array().Source = id
	} else {
		v.Object().Source = id
	}
}

func (s *store) sourceOf(v value.Value) source {
	if id := v.Source(); id > 0 && int(id) <= len(s.sources) {
		return s.sources[id-1]
	}
	return source{}
}

type converter struct {
	*run
	document      *document
	size, aliased int
}

func (r *run) convert(d *document) (value.Value, error) {
	if r.anchored == nil {
		r.anchored, r.spelled = map[*yaml.Node]anchored{}, map[value.Value]*yaml.Node{}
	}
	return (&converter{run: r, document: d}).value(d.root(), 0)
}

func (c *converter) value(n *yaml.Node, depth int) (v value.Value, err error) {
	value.Check(c.Meter.CheckDepth(depth))
	before := c.size
	c.size++
	switch n.Kind {
	case yaml.AliasNode:
		target, complete := c.anchored[n.Alias]
		c.size += target.size
		if c.aliased += target.size; !complete {
			err = fmt.Errorf("line %d: anchor '%s' contains itself", n.Line, n.Value)
		} else if c.aliased > maxAliased {
			err = fmt.Errorf("line %d: aliases expand to more than %d values", n.Line, maxAliased)
		}
		return target.value, err
	case yaml.MappingNode:
		v, err = c.mapping(n, depth+1)
	case yaml.SequenceNode:
		items := c.NewArray(len(n.Content))
		for i := 0; err == nil && i < len(n.Content); i++ {
			v, err = c.value(n.Content[i], depth+1)
			items.Items = append(items.Items, v)
		}
		v = items.Value()
	default:
		v = c.scalar(n)
	}
	if c.adopt(v, n, c.document); n.Anchor != "" {
		c.anchored[n] = anchored{v, c.size - before}
	}
	return v, err
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" }

func resolved(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (c *converter) mapping(n *yaml.Node, depth int) (value.Value, error) {
	o, inherited := c.NewObject(len(n.Content)/2), map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := resolved(n.Content[i])
		if key.Kind != yaml.ScalarNode || key.Value == "" && key.Tag == "!!null" {
			return o.Value(), c.keyError(key, "keys that are maps, lists or missing are not supported")
		} else if key.Anchor != "" && key == n.Content[i] {
			c.anchored[key] = anchored{c.scalar(key), 1}
		}
		v, err := c.value(n.Content[i+1], depth)
		switch {
		case err != nil:
			return v, err
		case isMergeKey(key):
			if err := c.inherit(o, v, inherited); err != nil {
				return v, c.keyError(key, err.Error())
			}
		case c.inPlace && o.Find(key.Value) >= 0 && !inherited[key.Value]:
			return v, c.keyError(key, "the key '"+key.Value+"' is repeated, and an edit would lose one")
		default:
			delete(inherited, key.Value)
			c.Set(o, key.Value, v)
		}
	}
	return o.Value(), nil
}

func (*converter) keyError(key *yaml.Node, problem string) error {
	return fmt.Errorf("line %d: %s", key.Line, problem)
}

// inherit adds what a merge key brings. Keys that are there already win.
func (c *converter) inherit(o *value.Object, from value.Value, inherited map[string]bool) error {
	if from.Kind() != value.KindArray {
		from = c.List(from)
	}
	for _, parent := range from.Items() {
		if parent.Kind() != value.KindObject {
			return errors.New("only maps can be merged")
		}
		for _, e := range parent.Object().Entries {
			if c.Work(20); o.Find(e.Key) < 0 {
				c.hold(100)
				inherited[e.Key] = true
				c.Set(o, e.Key, e.Value)
			}
		}
	}
	return nil
}

func (c *converter) scalar(n *yaml.Node) value.Value {
	var v value.Value
	switch tag := n.ShortTag(); tag {
	case "!!null":
		return v
	case "!!bool":
		return value.Bool(strings.EqualFold(n.Value, "true"))
	case "!!int", "!!float":
		if v = c.number(n.Value); v.IsFloat() {
			return v
		}
	}
	if v.IsNull() {
		if v = c.Clean(n.Value); n.ShortTag() == "!!str" && n.Style == 0 || n.Value == "" {
			return v
		}
	}
	c.spelled[v] = n
	return v
}

// number reads any of YAML's numbers, or gives null.
func (r *run) number(text string) value.Value {
	if v, ok := r.ParseNumber(text); ok && r.JSON(v).Text() == text {
		return v
	}
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	if n, err := strconv.ParseInt(text, 0, 64); err == nil && strings.ContainsAny(text, "xob") {
		text = strconv.FormatInt(n, 10)
	} else if sign, infinite := strings.CutSuffix(text, ".inf"); infinite {
		text = sign + "inf"
	} else if text == ".nan" {
		return value.Float(math.NaN())
	}
	// An exponent gives the number an identity, by which to find its spelling.
	v, ok := r.ParseNumber(text + "e0")
	if !ok {
		v, _ = r.ParseNumber(text)
	}
	return v
}
