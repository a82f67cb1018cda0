package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const switchOptions = " orphan=NAME detach|d t|track no-track quiet|q no-progress !m|merge "

func (g *git) checkout(args []string) {
	o := g.parse(args, "b=NAME B=NAME f|force ours theirs !p|patch"+switchOptions)
	g.LockIndex()
	source, paths := "", o.operands()
	if len(o.args) > 0 {
		first := g.previousIfDash(o.args[0])
		if _, ok := g.ResolveTo(repo.TreeKind, first); ok || o.dashes || o.has("b", "B") || g.guessRemote(first) != "" {
			source, paths = first, paths[1:]
		}
	}
	if len(paths) == 0 {
		g.switchTo(o, source)
		return
	} else if o.has("b", "B", "orphan", "detach") {
		repo.Die("Cannot update paths and switch to branch '%s' at the same time.", o.value("b", "B", "orphan"))
	}
	count := g.restorePaths(o, source, g.Paths(paths), source != "", true, true)
	if !o.dashes && source == "" {
		g.note("Updated %s from the index", gnu.Counted(count, "path"))
	} else if !o.dashes {
		g.note("Updated %s from %s", gnu.Counted(count, "path"), g.Abbrev(g.resolve(repo.TreeKind, source, ambiguous)))
	}
}

func (g *git) previousIfDash(name string) string {
	if name == "-" || name == "@{-1}" {
		return cmp.Or(g.PreviousBranch(1), name)
	}
	return name
}

// guessRemote is the one remote branch of this name, or "".
func (g *git) guessRemote(name string) (found string) {
	for _, remote := range g.remoteNames() {
		if ref := g.Tracking(remote, repo.Heads+name); g.HasRef(ref) {
			if found != "" {
				return ""
			}
			found = repo.ShortRef(ref)
		}
	}
	return found
}

func (g *git) switchBranch(args []string) {
	o := g.parse(args, "c|create=NAME C|force-create=NAME f|force|discard-changes"+switchOptions)
	g.LockIndex()
	target, creates := g.previousIfDash(o.between(0, 1, "switch [<options>] [<branch>]")[0]), o.has("c", "C", "orphan", "detach", "t")
	if _, known := g.Resolve(target); target == "" && !creates {
		repo.Die("missing branch or commit argument")
	} else if known && !creates && !g.HasRef(repo.Heads+target) {
		kind := map[string]string{repo.Tags: "tag", repo.Remotes: "remote branch"}[strings.TrimSuffix(g.RefNamed(target), target)]
		repo.Die("a branch is expected, got %s '%s'\nhint: If you want to detach HEAD at the commit, try again with the --detach option.", cmp.Or(kind, "commit"), target)
	} else if g.HasRef("MERGE_HEAD") {
		repo.Die("cannot switch branch while merging\nConsider \"git merge --quit\" or \"git worktree add\".")
	}
	g.switchTo(o, target)
}

func (g *git) switchTo(o *options, start string) {
	old, create := g.Head(), o.value("b", "B", "c", "C", "orphan")
	if _, known := g.Resolve(start); !known && create == "" && g.guessRemote(start) != "" {
		create, start = start, g.guessRemote(start)
	} else if create == "" && o.has("t") {
		_, create, _ = strings.Cut(strings.TrimPrefix(start, "remotes/"), "/")
	}
	to := repo.Ref{ID: old.ID, Target: either(o.has("detach"), "", old.Target)}
	stays := start == "" || start == "HEAD"
	if create == "" && !o.has("detach") && g.HasRef(repo.Heads+start) {
		to = repo.Ref{ID: g.Ref(repo.Heads + start).ID, Target: repo.Heads + start}
	} else if !stays {
		complaint := either(g.name == "checkout" && create != "", "'%s' is not a commit and a branch '"+strings.ReplaceAll(create, "%", "%%")+"' cannot be created from it", "invalid reference: %s")
		to = repo.Ref{ID: g.resolve(repo.CommitKind, start, complaint)}
	}
	existed := g.HasRef(repo.Heads + create)
	if create != "" || o.has("b", "B", "c", "C", "orphan") {
		g.checkNewBranch(create, o.has("B", "C"))
		to.Target = repo.Heads + create
	}
	if at := g.checkedOutAt(to.Target); to.Target != "" && to.Target != old.Target && at != "" {
		repo.Die("'%s' is already checked out at '%s'", repo.ShortRef(to.Target), at)
	} else if o.has("orphan") && g.name == "switch" {
		to.ID = repo.ID{}
	}
	if create == "" || start != "" || o.has("f", "B", "orphan") {
		g.moveWorkTree(old.ID, to.ID, o.has("f"))
	}
	if o.has("orphan") {
		to.ID = repo.ID{}
	} else if create != "" && !to.ID.IsZero() {
		g.SetRef(to.Target, to.ID, "branch: Created from "+cmp.Or(start, "HEAD"))
		g.trackStart(o, create, start)
	}
	if !stays || to.Target != old.Target || create != "" {
		g.PointRef("HEAD", to, "checkout: moving from "+cmp.Or(repo.ShortRef(old.Target), old.ID.String())+" to "+cmp.Or(create, start, "HEAD"))
		g.announceSwitch(o, old, to, start, create != "", existed)
	}
	if create == "" || existed {
		g.say("%s", g.tracking(to))
	}
}

func (g *git) moveWorkTree(from, to repo.ID, force bool) {
	files := g.filesOf(to)
	if conflicts := g.Index().Conflicts(); force {
		g.Force(files, nil)
	} else if conflicts != nil {
		g.warn("error: you need to resolve your current index first")
		g.printf("%s: needs merge\n", strings.Join(conflicts, ": needs merge\n"))
		exit(1)
	} else if refusal := g.Switch(g.filesOf(from), files, "checkout"); refusal != "" {
		repo.Fail(1, "%s", refusal)
	} else if !g.quiet {
		g.printNameStatus(diff.Lists(files, diff.Working(g.Repo, g.Index().Entries())))
	}
	g.Index().Save()
	g.endOperation()
}

func (g *git) printNameStatus(changes []diff.Change) {
	p := diff.NewPrinter(g.Repo, g.call.Stdout)
	p.NameStatus = true
	p.Print(changes)
}

func (g *git) announceSwitch(o *options, old, to repo.Ref, start string, created, existed bool) {
	if old.Target == "" && old.ID != to.ID {
		var titles []string
		for c := range g.Walk([]repo.ID{old.ID}, g.CommitsOf(append(g.Refs("refs/"), to)), nil) {
			titles = append(titles, g.title(c.ID))
		}
		if them := either(len(titles) == 1, "it", "them"); titles != nil {
			g.note("Warning: you are leaving %s behind, not connected to\nany of your branches:\n\n  %s\n\nIf you want to keep %s by creating a new branch, this may be a good time\n"+
				"to do so with:\n\n git branch <new-branch-name> %s\n", gnu.Counted(len(titles), "commit"), strings.Join(titles[:min(len(titles), 5)], "\n  "), them, g.Abbrev(old.ID))
		} else {
			g.note("Previous HEAD position was %s", g.title(old.ID))
		}
	}
	switch name := repo.ShortRef(to.Target); {
	case name == "":
		if old.Target != "" && !o.has("detach") && g.Config.Bool("advice.detachedhead", true) {
			g.note("Note: switching to '%s'.\n\nYou are in 'detached HEAD' state. To keep commits that you make here, use: git switch -c <new-branch-name>\n", start)
		}
		g.note("HEAD is now at %s", g.title(to.ID))
	case existed:
		g.note("%s branch '%s'", either(to.Target == old.Target, "Reset", "Switched to and reset"), name)
	case created:
		g.note("Switched to a new branch '%s'", name)
	default:
		g.note("%s '%s'", either(to.Target == old.Target, "Already on", "Switched to branch"), name)
	}
}

func (g *git) restore(args []string) {
	o := g.parse(args, "s|source=TREE S|staged W|worktree ours theirs quiet|q !p|patch")
	if len(o.operands()) == 0 {
		repo.Die("you must specify path(s) to restore")
	}
	g.LockIndex()
	g.restorePaths(o, cmp.Or(o.value("s"), either(o.has("S"), "HEAD", "")), g.Paths(o.operands()), o.has("S"), o.has("W") || !o.has("S"), false)
}

// restorePaths copies files from a tree, or with no source from the index. With overlay, it removes none.
func (g *git) restorePaths(o *options, source string, paths *repo.Pathspec, toIndex, toWorkTree, overlay bool) (written int) {
	index := g.Index()
	staged := index.Files(either(overlay && source != "", nil, paths))
	files := slices.Clone(staged)
	if source != "" {
		files = g.Files(g.resolve(repo.TreeKind, source, either(g.name == "restore", "could not resolve %s", "invalid reference: %s")), paths)
	}
	g.requireMatches(paths)
	for i, e := range files {
		if repo.CheckPath(e.Path); e.Stage != 0 && !o.has("ours", "theirs") {
			repo.Fail(1, "error: path '%s' is unmerged", e.Path)
		} else if ours := o.last("ours", "theirs") == "ours"; e.Stage != 0 {
			if files[i] = index.Stages(e.Path)[either(ours, 2, 3)]; !files[i].Exists() {
				repo.Fail(1, "error: path '%s' does not have %s version", e.Path, either(ours, "our", "their"))
			}
		}
	}
	for old, e := range repo.Pairs(staged, files) {
		if !e.Exists() && overlay {
			continue
		}
		unchanged, stage := old.Same(e) && old.Stage == 0, e.Stage
		if toWorkTree && !e.Exists() {
			g.Delete(e.Path)
		} else if toWorkTree && (!unchanged || !g.Working(old).Same(e)) {
			written++
			e, unchanged = g.Checkout(e), false
		}
		if stage == 0 && !unchanged && (toIndex || source == "") {
			index.Add(e)
		}
	}
	index.Save()
	return written
}

func (g *git) reset(args []string) {
	o := g.parse(args, "soft mixed hard keep quiet|q !merge !p|patch")
	index, mode, head := g.LockIndex(), cmp.Or(o.last("soft", "mixed", "hard", "keep"), "mixed"), g.Head().ID
	if len(o.args) > 0 && o.args[0] == "HEAD" && head.IsZero() {
		o.args = o.args[1:]
	}
	revisions, names := g.splitRevisions(o)
	revision, target := "HEAD", head
	if len(revisions) > 0 {
		revision, names = revisions[0], slices.Concat(revisions[1:], names)
		target = g.resolve(repo.CommitKind, revision, "Could not parse object '%s'.")
	}
	switch paths := g.Paths(names); {
	case paths != nil && mode != "mixed":
		repo.Die("Cannot do %s reset with paths.", mode)
	case mode == "soft" && (g.HasRef("MERGE_HEAD") || index.Conflicts() != nil):
		repo.Die("Cannot do a soft reset in the middle of a merge.")
	case mode == "mixed":
		index.Reset(g.Files(g.TreeOf(target), paths), paths)
	case mode == "hard":
		g.Force(g.filesOf(target), nil)
	case mode == "keep":
		if refusal := g.Switch(g.filesOf(head), g.filesOf(target), "merge"); refusal != "" {
			repo.Die("Could not reset index file to revision '%s'.\n%s", revision, refusal)
		}
		index.Reset(g.filesOf(target), nil)
	}
	if mode == "mixed" && !g.quiet {
		if changes := g.unstagedChanges(nil); changes != nil {
			g.printf("Unstaged changes after reset:\n")
			g.printNameStatus(changes)
		}
	}
	if index.Save(); len(names) == 0 && !target.IsZero() {
		g.moveHead(target, "reset: moving to "+revision)
		if g.endOperation(); mode == "hard" {
			g.say("HEAD is now at %s\n", g.title(target))
		}
	}
}

// moveHead notes where HEAD was in ORIG_HEAD.
func (g *git) moveHead(to repo.ID, reason string) {
	if from := g.Head().ID; !from.IsZero() {
		g.SetRef("ORIG_HEAD", from, "")
	}
	g.SetRef("HEAD", to, reason)
}
