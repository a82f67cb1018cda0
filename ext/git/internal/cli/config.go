package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/regex"
)

func (g *git) init(args []string) {
	o := g.parse(args, "quiet|q b|initial-branch=NAME bare")
	dir, bare := g.absolute(o.between(0, 1, "init [-b <branch>] [--bare] [<directory>]")[0]), o.has("bare")
	if g.gitDir+g.call.Getenv("GIT_DIR") != "" {
		unsupported("init with GIT_DIR")
	}
	if g.Open(dir) && (g.Root == "") == bare {
		if o.has("b") {
			g.warn("warning: re-init: ignored --initial-branch=%s", o.value("b"))
		}
		g.say("Reinitialized existing Git repository in %s/\n", g.Dir)
		return
	}
	g.Init(dir, cmp.Or(o.value("b"), g.defaultBranch()), bare)
	g.say("Initialized empty Git repository in %s/\n", g.Dir)
}

func (g *git) defaultBranch() string { return cmp.Or(g.Config.Get("init.defaultbranch"), "master") }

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

func (g *git) remote(args []string) {
	o := g.parse(args, "v|verbose f|fetch push")
	action := ""
	if len(o.args) > 0 {
		action, o.args = o.args[0], o.args[1:]
	}
	existing := func(name string) string {
		if g.Config.Get("remote."+name+".url") == "" {
			repo.Fail(2, "error: No such remote%s '%s'", either(strings.HasSuffix(action, "url"), "", ":"), name)
		}
		return name
	}
	urlKey := either(o.has("push"), ".pushurl", ".url")
	switch action {
	case "":
		for _, name := range g.remoteNames() {
			if o.has("v") {
				g.printf("%s\t%s (fetch)\n%[1]s\t%[3]s (push)\n", name, g.remoteURL(name, false), g.remoteURL(name, true))
			} else {
				g.printf("%s\n", name)
			}
		}
	case "add":
		operands := o.between(2, 2, "remote add [-f] <name> <url>")
		if g.addRemote(operands[0], operands[1]); o.has("f") {
			g.printf("Updating %s\n", operands[0])
			g.fetch(operands[:1])
		}
	case "remove", "rm":
		g.renameRemote(existing(o.between(1, 1, "remote remove <name>")[0]), "")
	case "rename":
		operands := o.between(2, 2, "remote rename <old> <new>")
		g.checkNewRemote(operands[1])
		g.renameRemote(existing(operands[0]), operands[1])
	case "update":
		g.fetch(append([]string{"--all"}, o.args...))
	case "get-url":
		g.printf("%s\n", g.remoteURL(existing(o.between(1, 1, "remote get-url [--push] <name>")[0]), o.has("push")))
	case "set-url":
		operands := o.between(2, 2, "remote set-url [--push] <name> <url>")
		g.Config.Set("remote."+existing(operands[0])+urlKey, operands[1])
	default:
		unsupported("remote " + action)
	}
}

func (g *git) remoteNames() (names []string) {
	for _, s := range g.Config.Settings() {
		if rest, found := strings.CutPrefix(s.Key, "remote."); found && strings.HasSuffix(rest, ".url") {
			names = append(names, strings.TrimSuffix(rest, ".url"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// remoteURL is the address of a remote, or name itself if there is none of that name.
func (g *git) remoteURL(name string, toPush bool) string {
	return cmp.Or(either(toPush, g.Config.Get("remote."+name+".pushurl"), ""), g.Config.Get("remote."+name+".url"), name)
}

func (g *git) checkNewRemote(name string) {
	if slices.Contains(g.remoteNames(), name) {
		repo.Fail(3, "error: remote %s already exists.", name)
	} else if !repo.ValidRef(repo.Remotes + name + "/HEAD") {
		repo.Die("'%s' is not a valid remote name", name)
	}
}

func (g *git) addRemote(name, address string) {
	g.checkNewRemote(name)
	g.Config.Set("remote."+name+".url", address)
	g.Config.Set("remote."+name+".fetch", "+refs/heads/*:"+repo.Remotes+name+"/*")
}

// renameRemote removes the remote if to is "".
func (g *git) renameRemote(from, to string) {
	moved := strings.NewReplacer(repo.Remotes+from+"/", repo.Remotes+to+"/").Replace
	for _, ref := range g.Refs(repo.Remotes + from + "/") {
		if g.DeleteRef(ref.Name); to != "" {
			g.PointRef(moved(ref.Name), repo.Ref{ID: ref.ID, Target: moved(ref.Target)}, "")
		}
	}
	for _, s := range g.Config.Settings() {
		if branch, found := strings.CutSuffix(s.Key, ".remote"); found && s.Value == from && to != "" {
			g.Config.Set(s.Key, to)
		} else if found && s.Value == from {
			g.Config.Set(s.Key)
			g.Config.Set(branch + ".merge")
		}
	}
	specs := g.Config.All("remote." + from + ".fetch")
	for i, spec := range specs {
		specs[i] = moved(spec)
	}
	if g.Config.RenameSection(repo.Local, g.Common+"/config", "remote."+from, either(to == "", "", "remote."+to)); to != "" {
		g.Config.Set("remote."+to+".fetch", specs...)
	}
}
