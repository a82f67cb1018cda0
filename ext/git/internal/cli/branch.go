package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

func (g *git) branch(args []string) {
	o := g.parse(withDefaultCommit(args), "a|all r|remotes l|list v|verbose d|delete D m|move M f|force show-current u|set-upstream-to=UPSTREAM unset-upstream "+
		"t|track no-track quiet|q"+refOptions)
	current := repo.ShortRef(g.Head().Target)
	switch operands := o.operands(); {
	case o.has("show-current"):
		g.printf("%s", around("", current, "\n"))
	case o.has("d", "D"):
		g.deleteBranches(operands, o.has("r"), o.has("D", "f"))
	case o.has("m", "M"):
		names := o.between(1, 2, "branch -m [<old>] <new>")
		g.renameBranch(either(names[1] == "", current, names[0]), cmp.Or(names[1], names[0]), o.has("M", "f"))
	case o.has("u", "unset-upstream"):
		g.changeUpstream(cmp.Or(o.between(0, 1, "branch -u <upstream> [<branch>]")[0], current), o.value("u"))
	case len(operands) == 0 || o.has("l", "a", "r", "contains", "no-contains", "merged", "no-merged", "points-at"):
		g.listBranches(o)
	default:
		names := o.between(1, 2, "branch <name> [<start>]")
		if g.checkNewBranch(names[0], o.has("f")); names[0] == current && g.HasRef("HEAD") {
			repo.Die("cannot force update the branch '%s' checked out at '%s'", current, g.Root)
		}
		start := cmp.Or(names[1], current, "HEAD")
		g.SetRef(repo.Heads+names[0], g.resolve(repo.CommitKind, start, "not a valid object name: '%s'"), "branch: Created from "+start)
		g.trackStart(o, names[0], start)
	}
}

func (g *git) checkNewBranch(name string, force bool) {
	if !repo.ValidRef(repo.Heads+name) || name == "HEAD" || name[0] == '-' {
		repo.Die("'%s' is not a valid branch name", name)
	} else if !force && g.HasRef(repo.Heads+name) {
		repo.Die("a branch named '%s' already exists", name)
	}
	g.CheckNewRef(repo.Heads + name)
}

// trackStart makes a new branch track the remote one that it starts from.
func (g *git) trackStart(o *options, branch, start string) {
	if ref := g.RefNamed(start); !o.has("no-track") && (strings.HasPrefix(ref, repo.Remotes) || o.has("t") && strings.HasPrefix(ref, repo.Heads)) {
		g.track(branch, cmp.Or(g.Ref(ref).Target, ref))
	}
}

func (g *git) track(branch, upstream string) {
	remote, merge := ".", upstream
	for _, name := range g.remoteNames() {
		for _, text := range g.Config.All("remote." + name + ".fetch") {
			if source, ok := repo.ParseRefspec(text).Reversed().Map(upstream); ok {
				remote, merge = name, source
			}
		}
	}
	g.setUpstream(branch, remote, merge)
	g.say("branch '%s' set up to track '%s'.\n", branch, repo.ShortRef(upstream))
}

func (g *git) setUpstream(branch, remote, merge string) {
	g.Config.Set("branch."+branch+".remote", remote)
	g.Config.Set("branch."+branch+".merge", merge)
}

func (g *git) changeUpstream(branch, upstream string) {
	switch {
	case !g.HasRef(repo.Heads + branch):
		repo.Die("branch '%s' does not exist", branch)
	case upstream == "" && g.Config.Get("branch."+branch+".merge") == "":
		repo.Die("Branch '%s' has no upstream information", branch)
	case upstream == "":
		g.Config.Set("branch." + branch + ".remote")
		g.Config.Set("branch." + branch + ".merge")
	case g.RefNamed(upstream) == "":
		repo.Die("the requested upstream branch '%s' does not exist", upstream)
	default:
		g.track(branch, g.RefNamed(upstream))
	}
}

func (g *git) deleteBranches(names []string, remote, force bool) {
	if len(names) == 0 {
		repo.Die("branch name required")
	}
	status, kind := 0, either(remote, "remote-tracking branch", "branch")
	for _, name := range names {
		ref := g.Ref(either(remote, repo.Remotes, repo.Heads) + name)
		into := cmp.Or(g.Ref(g.Upstream(name)).ID, g.Head().ID)
		switch {
		case ref.ID.IsZero():
			g.warn("error: %s '%s' not found.", kind, name)
		case g.checkedOutAt(ref.Name) != "":
			g.warn("error: Cannot delete branch '%s' checked out at '%s'", name, g.checkedOutAt(ref.Name))
		case !force && !remote && (into.IsZero() || !g.Reaches(into, ref.ID)):
			g.warn("error: The branch '%s' is not fully merged.\nIf you are sure you want to delete it, run 'git branch -D %[1]s'.", name)
		default:
			g.DeleteRef(ref.Name)
			g.Config.RenameSection(repo.Local, g.Common+"/config", "branch."+name, "")
			g.say("Deleted %s %s (was %s).\n", kind, name, g.Abbrev(ref.ID))
			continue
		}
		status = 1
	}
	exit(status)
}

// checkedOutAt is the work tree that is on a branch, or "".
func (g *git) checkedOutAt(branch string) string {
	if g.Head().Target == branch {
		return g.Root
	}
	isOn := func(dir string) bool { return g.ReadText(dir+"/HEAD") == "ref: "+branch+"\n" }
	if main, found := strings.CutSuffix(g.Common, "/.git"); found && isOn(g.Common) {
		return main
	}
	for _, entry := range g.ReadDir(g.Common + "/worktrees") {
		if dir := g.Common + "/worktrees/" + entry.Name; isOn(dir) {
			return strings.TrimSuffix(g.ReadText(dir+"/gitdir"), "/.git\n")
		}
	}
	return ""
}

func (g *git) renameBranch(from, to string, force bool) {
	current, exists := g.Head().Target == repo.Heads+from, g.HasRef(repo.Heads+from)
	if !current && !exists {
		repo.Die("No branch named '%s'.", from)
	} else if from == to {
		return
	} else if !strings.HasPrefix(to, from+"/") {
		g.checkNewBranch(to, force)
	}
	if at := g.checkedOutAt(repo.Heads + to); at != "" {
		repo.Die("cannot force update the branch '%s' checked out at '%s'", to, at)
	} else if exists {
		g.RenameRef(repo.Heads+from, repo.Heads+to)
	}
	if current {
		g.PointRef("HEAD", repo.Ref{Target: repo.Heads + to}, "")
	}
	g.Config.RenameSection(repo.Local, g.Common+"/config", "branch."+from, "branch."+to)
}

func (g *git) listBranches(o *options) {
	head, matches := g.Head(), g.anyGlob(o.operands(), true)
	refs := slices.Concat(either(o.last("a", "r") == "r", nil, g.Refs(repo.Heads)), either(o.has("a", "r"), g.Refs(repo.Remotes), nil))
	refs = g.chooseRefs(o, slices.DeleteFunc(refs, func(ref repo.Ref) bool { return !matches(repo.ShortRef(ref.Name)) }))
	if head.Target == "" && !o.has("r") && len(o.operands()) == 0 {
		refs = append(g.chooseRefs(o, []repo.Ref{head}), refs...)
	}
	if o.has("format") {
		g.printRefs(refs, o.value("format"))
		return
	}
	names, width := make([]string, len(refs)), 0
	for i, ref := range refs {
		if names[i] = either(o.has("a") && strings.HasPrefix(ref.Name, repo.Remotes), "remotes/", "") + repo.ShortRef(ref.Name); ref.Name == "HEAD" {
			names[i] = "(" + either(g.rebasing(), "no branch, rebasing "+repo.ShortRef(g.rebaseState("head-name")), cmp.Or(g.detachedAt(ref.ID), "no branch")) + ")"
		}
		width = max(width, len(names[i]))
	}
	for i, ref := range refs {
		verbosity := len(o.values("v"))
		g.printf("%s %s", either(ref.Name == head.Target || ref.Name == "HEAD", "*", " "), padRight(names[i], min(verbosity, 1)*width))
		if ref.Target != "" || verbosity == 0 {
			g.printf("%s\n", around(" -> ", repo.ShortRef(ref.Target), ""))
			continue
		}
		t := g.tracking(ref)
		g.printf(" %s %s%s\n", g.Abbrev(ref.ID), around("[", either(verbosity > 1, t.name+around(": ", t.counts(), ""), t.counts()), "] "), g.Commit(ref.ID).Subject())
	}
}
