package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const formatVersion = 1

// document is one TOML file: the user's, a project's, or that of allowed hosts.
type document struct {
	Version int `toml:"version"`
	Rules
	Profiles map[string]profileTable `toml:"profiles,omitempty"`
	Aliases  map[string]aliasTable   `toml:"aliases,omitempty"`

	path string
	keys []key
}

type profileTable struct {
	Extends string   `toml:"extends,omitempty"`
	Env     []string `toml:"env,omitempty"`
	Caches  []string `toml:"caches,omitempty"`
	Rules
}

type aliasTable struct {
	Profile      string   `toml:"profile"`
	Subcommands  []string `toml:"subcommands"`
	Except       []string `toml:"except"`
	DockerSocket bool     `toml:"docker-socket"`
	Off          bool     `toml:"off"`
}

// key is where a table or a value stands. Its name is whole, dotted and in lower case.
type key struct {
	name     string
	line     int
	assigned bool
}

// readDocument takes a file that does not exist for an empty one.
func readDocument(path string) (*document, error) {
	text, err := readSmall(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseDocument(path, text)
}

func parseDocument(path, text string) (*document, error) {
	d := &document{path: path, Version: formatVersion, Profiles: map[string]profileTable{}}
	if text = strings.TrimPrefix(text, "\ufeff"); text == "" {
		return d, nil
	}
	d.keys = keysIn([]byte(text))
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(d)
	if d.Version != formatVersion {
		return nil, d.errorAt("version", "this whelk reads version %d, not %d", formatVersion, d.Version)
	} else if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := mistake.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, plainly(mistake))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, d.check()
}

// plainly leaves out the names of Go's types.
func plainly(mistake error) string {
	text := strings.TrimPrefix(mistake.Error(), "toml: ")
	for goType, wanted := range map[string]string{"[]string": `a list, as in ["a", "b"]`, "string": "text in quotes", "bool": "true or false", "int": "a number"} {
		if strings.HasPrefix(text, "cannot decode") && (strings.HasSuffix(text, " "+goType)) {
			return "expected " + wanted
		}
	}
	return text
}

// keysIn stops at a mistake, which the decoder reports.
func keysIn(data []byte) (keys []key) {
	var parser unstable.Parser
	parser.Reset(data)
	table, line, counted := "", 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var parts []string
		for each := node.Key(); each.Next(); {
			offset := int(each.Node().Raw.Offset)
			line, counted = line+strings.Count(string(data[counted:offset]), "\n"), offset
			parts = append(parts, strings.ToLower(string(each.Node().Data)))
		}
		if name := strings.Join(parts, "."); node.Kind == unstable.KeyValue {
			keys = append(keys, key{table + name, line, true})
		} else {
			keys, table = append(keys, key{name, line, false}), name+"."
		}
	}
	return keys
}

// errorAt gives the line of a key, or else of the nearest table around it.
func (d *document) errorAt(name, format string, args ...any) error {
	for name = strings.ToLower(name); ; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
		if i := slices.IndexFunc(d.keys, func(k key) bool { return strings.HasPrefix(k.name+".", name+".") }); i >= 0 {
			return fmt.Errorf("%s:%d: %s", d.path, d.keys[i].line, fmt.Sprintf(format, args...))
		} else if name == "" {
			return fmt.Errorf("%s: %s", d.path, fmt.Sprintf(format, args...))
		}
	}
}

func (d *document) check() error {
	seen := map[string]bool{}
	for _, k := range d.keys { // the decoder ignores letter case, and would let the later one win
		if seen[k.name] {
			return fmt.Errorf("%s:%d: %s is given twice", d.path, k.line, k.name)
		}
		seen[k.name] = true
	}
	if err := d.checkLists("", d.Lists()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(d.Profiles)) {
		table := d.Profiles[name]
		lists := append(table.Lists(), RuleList{Name: "env", Items: &table.Env, check: checkVariable}, RuleList{Name: "caches", Items: &table.Caches, check: checkCache})
		if !isPlainName(name) || name != strings.ToLower(name) {
			return d.errorAt("profiles."+name, "the name of a profile is made of small letters, digits, dots and dashes")
		} else if err := d.checkLists("profiles."+name+".", lists); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Aliases)) {
		if !isPlainName(name) {
			return d.errorAt("aliases."+name, "the name of an alias is that of a program: letters, digits, dots and dashes")
		}
	}
	return nil
}

func (d *document) checkLists(table string, lists []RuleList) error {
	for _, list := range lists {
		for _, item := range *list.Items {
			if err := list.check(item); err != nil {
				return d.errorAt(table+list.Name, "%s %q: %v", list.Name, item, err)
			}
		}
	}
	return nil
}

func checkCache(path string) error {
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "$") {
		return errors.New("expected a path that starts with /, ~/ or a $VARIABLE")
	}
	return checkPath(path)
}

// isPlainName reports whether a name can stand in shell code as it is.
func isPlainName(name string) bool {
	return name != "" && name[0] != '-' && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789._-+") == ""
}
