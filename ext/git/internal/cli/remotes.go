package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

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
