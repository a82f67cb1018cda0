package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/merge"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

func (g *git) stash(args []string) {
	action := "push"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		action, args = args[0], args[1:]
	}
	switch action {
	case "push", "save":
		o := g.parse(args, "m|message=TEXT u|include-untracked a|all k|keep-index quiet|q !p|patch !S|staged")
		g.pushStash(o, either(action == "save", strings.Join(o.operands(), " "), "")+o.value("m"), g.Paths(either(action == "save", nil, o.operands())))
	case "list":
		g.printReflog(g.parse(append([]string{"--format=%gd: %gs", "--first-parent"}, args...), "n|max-count=N # first-parent"+prettyOptions+diffOptions), repo.Stash, "stash")
	case "show":
		o := g.parse(args, diffOptions)
		c, _, _ := g.findStash(o)
		d := g.newDiffer(o, false)
		d.Stat = d.Stat || !d.Any()
		d.finish(diff.Trees(g.Repo, g.TreeOf(c.Parents[0]), c.Tree, nil), false)
	case "apply", "pop", "drop":
		o := g.parse(args, "quiet|q"+either(action == "drop", "", " index"))
		c, position, name := g.findStash(o)
		if action != "apply" && position < 0 {
			repo.Fail(1, "error: '%s' is not a stash reference", name)
		} else if action != "drop" && !g.applyStash(c, o.has("index")) {
			g.printf("%s", either(action == "pop", "The stash entry is kept in case you need it again.\n", ""))
			exit(1)
		} else if action != "apply" {
			g.dropStash(position)
			g.say("Dropped %s (%s)\n", name, c.ID)
		}
	case "clear":
		g.parse(args, "").between(0, 0, "stash clear")
		g.DeleteRef(repo.Stash)
	default:
		unsupported("stash " + action)
	}
}

// findStash also returns the position in the list, or -1.
func (g *git) findStash(o *options) (c *repo.Commit, position int, name string) {
	name = cmp.Or(o.between(0, 1, "stash <action> [<stash>]")[0], "0")
	if _, err := strconv.ParseUint(name, 10, 16); err == nil {
		name = repo.Stash + "@{" + name + "}"
	}
	if !g.HasRef(repo.Stash) && len(o.operands()) == 0 {
		repo.Fail(1, "No stash entries found.")
	}
	id, ok := g.ResolveTo(repo.CommitKind, name)
	if !ok {
		repo.Fail(1, "error: %s is not a valid reference", name)
	} else if c = g.Commit(id); len(c.Parents) < 2 {
		repo.Die("'%s' is not a stash-like commit", name)
	}
	if _, err := fmt.Sscanf(strings.TrimPrefix(name, "refs/"), "stash@{%d}", &position); err != nil {
		position = -1
	}
	return c, position, name
}

func (g *git) dropStash(position int) {
	log := g.Reflog(repo.Stash)
	if position > 0 {
		log[position-1].Old = log[position].Old
	}
	if log = slices.Delete(log, position, position+1); len(log) == 0 {
		g.DeleteRef(repo.Stash)
		return
	}
	g.PointRef(repo.Stash, repo.Ref{ID: log[0].New}, "")
	g.WriteReflog(repo.Stash, log)
}

func (g *git) pushStash(o *options, message string, paths *repo.Pathspec) {
	index, head := g.LockIndex(), g.Head()
	if conflicts := index.Conflicts(); head.ID.IsZero() {
		repo.Fail(1, "You do not have the initial commit yet")
	} else if conflicts != nil {
		repo.Fail(1, "%s: needs merge", strings.Join(conflicts, ": needs merge\n"))
	}
	var untracked []repo.Entry
	if o.has("u", "a") {
		names, _ := g.Untracked(repo.Scan{Paths: paths, NoRules: o.has("a")})
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }) {
			untracked = append(untracked, g.Stage(repo.Entry{Path: name}))
		}
	}
	unstaged := g.unstagedChanges(paths)
	if g.requireMatches(paths); unstaged == nil && untracked == nil && g.stagedChanges(paths) == nil {
		g.say("No local changes to save\n")
		return
	}
	branch := cmp.Or(repo.ShortRef(head.Target), "(no branch)")
	where := branch + ": " + g.title(head.ID)
	save := func(files []repo.Entry, message string, parents ...repo.ID) repo.ID {
		return g.WriteCommit(repo.Commit{Tree: g.WriteTree(files), Parents: parents, Author: g.identity("AUTHOR"), Committer: g.Committer(), Message: message})
	}
	staged := index.Entries()
	parents := []repo.ID{head.ID, save(staged, "index on "+where+"\n", head.ID)}
	if untracked != nil {
		parents = append(parents, save(untracked, "untracked files on "+where+"\n"))
	}
	working := g.filesToStash(g.filesOf(head.ID), staged, paths)
	message = either(message == "", "WIP on "+where, "On "+branch+": "+message)
	g.SetRef(repo.Stash, save(working, message, parents...), message)
	g.say("Saved working directory and index state %s\n", message)
	for _, e := range untracked {
		g.Delete(e.Path)
	}
	g.Force(g.Files(g.TreeOf(parents[either(o.has("k"), 1, 0)]), paths), paths)
	if index.Save(); paths == nil {
		g.moveHead(head.ID, "reset: moving to HEAD")
		g.endOperation()
	}
}

// filesToStash is the index with the work tree's version of each file that matches, even one that is only in HEAD.
func (g *git) filesToStash(committed, staged []repo.Entry, paths *repo.Pathspec) (files []repo.Entry) {
	for _, e := range repo.Pairs(committed, staged) {
		if e.Intent {
			repo.Fail(1, "error: Entry '%s' not uptodate. Cannot merge.\nCannot save the current worktree state", e.Path)
		} else if paths.Match(e.Path) {
			e = g.Stage(e)
		}
		if e.Exists() {
			files = append(files, e)
		}
	}
	return files
}

func (g *git) applyStash(c *repo.Commit, restoreIndex bool) (clean bool) {
	index := g.LockIndex()
	if conflicts := index.Conflicts(); conflicts != nil {
		g.printf("%s: needs merge\n", strings.Join(conflicts, ": needs merge\n"))
		return false
	}
	base, ours := g.filesOf(c.Parents[0]), index.Staged()
	sides := merge.Options{Base: "Stash base", Ours: "Updated upstream", Theirs: "Stashed changes"}
	var staged *merge.Result
	if restoreIndex && g.TreeOf(c.Parents[1]) != g.TreeOf(c.Parents[0]) {
		if staged = merge.Files(g.Repo, base, ours, g.filesOf(c.Parents[1]), sides); len(staged.Conflicts) > 0 {
			g.warn("error: conflicts in index. Try without --index.")
			return false
		}
	}
	untracked := g.filesOf(append(slices.Clip(c.Parents), repo.ID{})[2])
	for _, e := range untracked {
		if g.Blocked(e) {
			g.warn("%s already exists, no checkout\nerror: could not restore untracked files from stash", e.Path)
			return false
		}
	}
	result := merge.Files(g.Repo, base, ours, g.filesOf(c.ID), sides)
	refusal := result.Install(g.Repo, ours)
	if clean = refusal == "" && len(result.Conflicts) == 0; refusal != "" {
		g.warn("%s", refusal)
	} else {
		g.say("%s", either(c.Tree == g.TreeOf(c.Parents[0]), "Already up to date.\n", result.Messages))
		for _, e := range untracked {
			g.Checkout(e)
		}
	}
	if clean && staged != nil {
		index.Reset(staged.Files, nil)
	} else if clean { // only new files stay staged
		for _, change := range diff.Lists(ours, result.Files) {
			if change.Old.Exists() {
				index.Add(repo.Entry{Path: change.Old.Path, ID: change.Old.ID, Mode: change.Old.Mode})
			}
		}
	}
	if index.Save(); !g.quiet {
		g.longStatus(g.survey(nil, "normal", false, true), "")
	}
	return clean
}
