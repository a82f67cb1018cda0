package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/regex"
)

func (g *git) config(args []string) {
	o := g.parse(args, "global local f|file=FILE get get-all get-regexp add replace-all unset unset-all remove-section rename-section "+
		"l|list name-only bool int type=TYPE default=VALUE show-origin show-scope")
	level, file := repo.Local, g.Common+"/config"
	if o.has("global") {
		level, file = repo.Global, g.globalConfig()
	} else if o.has("f") {
		level, file = repo.CommandLine+1, g.absolute(o.value("f"))
		g.Config.Load(level, file)
	}
	own := slices.DeleteFunc(slices.Clone(g.Config.Settings()), func(s repo.Setting) bool { return s.Scope != level })
	action := o.last("get", "get-all", "get-regexp", "add", "replace-all", "unset", "unset-all", "remove-section", "rename-section", "l")
	if action == "l" || strings.HasPrefix(action, "get") || action == "" && len(o.operands()) == 1 {
		g.showConfig(o, action, either(o.has("global", "local", "f"), own, g.Config.Settings()), file)
		return
	} else if level == repo.Local && g.Dir == "" {
		repo.Die("not in a git directory")
	}
	count := either(strings.HasPrefix(action, "unset") || action == "remove-section", 1, 2)
	operands := append(o.between(count, count, "config [<options>] <name> [<value>]"), "")
	key, value := operands[0], operands[1]
	var values []string
	for _, s := range own {
		if s.Key == repo.CanonicalKey(key) {
			values = append(values, either(s.Bare, "true", s.Value))
		}
	}
	switch {
	case strings.HasSuffix(action, "section"):
		if !g.Config.RenameSection(level, file, key, value) {
			repo.Die("no such section: %s", key)
		}
	case len(values) > 1 && (action == "" || action == "unset"):
		repo.Fail(5, "warning: %s has multiple values%s", key, either(action == "",
			"\nerror: cannot overwrite multiple values with a single value\n       Use a regexp, --add or --replace-all to change "+key+".", ""))
	case count == 1 && values == nil:
		exit(5)
	case count == 1:
		g.Config.Edit(level, file, key)
	default:
		g.Config.Edit(level, file, key, append(either(action == "add", values, nil), typedValue(o, repo.Setting{Key: key, Value: value}))...)
	}
}

func typedValue(o *options, s repo.Setting) string {
	switch kind := cmp.Or(o.value("type"), o.last("bool", "int")); kind {
	case "bool":
		return strconv.FormatBool(s.Bare || repo.ParseBool(s.Key, s.Value))
	case "int":
		digits := strings.TrimRight(strings.ToLower(s.Value), "kmg")
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			repo.Die("bad numeric config value '%s' for '%s'", s.Value, s.Key)
		} else if len(digits) < len(s.Value) {
			n <<= 10 * (1 + strings.IndexByte("kmg", s.Value[len(digits)]|0x20))
		}
		return strconv.FormatInt(n, 10)
	case "":
	default:
		unsupported("--type=" + kind)
	}
	return s.Value
}

func (g *git) showConfig(o *options, action string, settings []repo.Setting, file string) {
	count := either(action == "l", 0, 1)
	key := append(o.between(count, count, "config [<options>] <name>"), "")[0]
	wanted := func(name string) bool { return action == "l" || name == repo.CanonicalKey(key) }
	if action == "get-regexp" {
		wanted = g.matcher([]string{repo.CanonicalKey(key)}, regex.Extended)
	}
	var found []repo.Setting
	for _, s := range settings {
		overridden := s.Scope == repo.Defaults && len(g.Config.All(s.Key)) > 1
		if wanted(s.Key) && !overridden {
			found = append(found, s)
		}
	}
	if found == nil && o.has("default") {
		found = []repo.Setting{{Value: o.value("default")}}
	} else if found == nil && action != "l" {
		exit(1)
	} else if action == "" || action == "get" {
		found = found[len(found)-1:]
	}
	for _, s := range found {
		if o.has("show-scope") {
			g.printf("%s\t", []string{"system", "global", "local", "command", "command"}[s.Scope])
		}
		if o.has("show-origin") {
			g.printf("%s\t", []string{"default:", "file:" + g.globalConfig(), "file:" + strings.TrimPrefix(g.Common, g.Root+"/") + "/config", "command line:", "file:" + file}[s.Scope])
		}
		switch value := typedValue(o, s); {
		case action != "l" && action != "get-regexp":
			g.printf("%s\n", value)
		case o.has("name-only") || s.Bare:
			g.printf("%s\n", s.Key)
		default:
			g.printf("%s%s%s\n", s.Key, either(action == "l", "=", " "), value)
		}
	}
}
