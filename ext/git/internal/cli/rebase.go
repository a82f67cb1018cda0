package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const rebaseDir = "rebase-merge/"

func (g *git) rebasing() bool { return g.Exists(g.Path(rebaseDir + "head-name")) }

func (g *git) rebaseState(name string) string {
	return strings.TrimSpace(g.ReadText(g.Path(rebaseDir + name)))
}

func (g *git) setRebaseState(name, text string) { g.WriteFile(g.Path(rebaseDir+name), text) }

func (g *git) rebase(args []string) {
	o := g.parse(args, "onto=COMMIT continue abort skip X|strategy-option=OPTION quiet|q no-verify !i|interactive !autosquash !autostash !r|rebase-merges !x|exec=COMMAND !root")
	g.LockIndex()
	switch action := o.last("continue", "abort", "skip"); {
	case action == "":
		operands := o.between(0, 2, "rebase [--onto <commit>] [<upstream> [<branch>]]")
		upstream := cmp.Or(operands[0], repo.ShortRef(g.Upstream(g.Head().Target)))
		if upstream == "" {
			repo.Fail(1, "There is no tracking information for the current branch.\nPlease specify which branch you want to rebase against.")
		}
		g.startRebase(o, g.resolve(repo.CommitKind, upstream, "invalid upstream '%s'"), cmp.Or(o.value("onto"), upstream), operands[1])
	case !g.rebasing():
		repo.Die("No rebase in progress?")
	case action == "abort":
		start := g.commitNamed(g.rebaseState("orig-head"))
		g.moveWorkTree(start, start, true)
		g.endRebase(start, "abort")
	case action == "skip":
		g.moveWorkTree(g.head(), g.head(), true)
		g.runRebase()
	case g.Index().Conflicts() != nil || g.unstagedChanges(nil) != nil:
		for _, name := range g.Index().Conflicts() {
			g.printf("%s: needs merge\n", name)
		}
		g.printf("You must edit all merge conflicts and then\nmark them as resolved using git add\n")
		exit(1)
	default:
		if g.HasRef("REBASE_HEAD") && g.commitReplayed(g.Commit(g.Ref("REBASE_HEAD").ID), "continue", false) {
			g.printCommitted(g.head(), false)
		}
		g.runRebase()
	}
}

func (g *git) startRebase(o *options, upstream repo.ID, ontoName, branch string) {
	onto, doing := g.resolve(repo.CommitKind, ontoName, "Does not point to a valid commit '%s'"), either(g.name == "pull", "pull with rebase", "rebase")
	switch {
	case g.rebasing():
		repo.Die("a rebase is in progress: use git rebase (--continue | --abort | --skip)")
	case g.unstagedChanges(nil) != nil:
		repo.Fail(either(g.name == "pull", 128, 1), "error: cannot %s: You have unstaged changes.\nerror: Please commit or stash them.", doing)
	case g.stagedChanges(nil) != nil:
		repo.Fail(either(g.name == "pull", 128, 1), "error: cannot %s: Your index contains uncommitted changes.\nerror: Please commit or stash them.", doing)
	}
	wasQuiet := g.quiet
	if g.name, g.quiet = "rebase", true; branch != "" {
		g.switchTo(&options{}, branch)
	}
	head := g.Head()
	if bases := g.MergeBases(g.head(), upstream); slices.Equal(bases, []repo.ID{onto}) {
		g.quiet = wasQuiet
		g.say("%s is up to date.\n", either(head.Target == "", "HEAD", "Current branch "+repo.ShortRef(head.Target)))
		return
	}
	var todo []repo.ID
	for _, c := range slices.Backward(childrenFirst(slices.Collect(g.Walk([]repo.ID{head.ID}, []repo.ID{upstream}, nil)), false)) {
		if len(c.Parents) < 2 {
			todo = append(todo, c.ID)
		}
	}
	side := favour(o)
	g.moveWorkTree(head.ID, onto, false)
	g.quiet = wasQuiet
	g.SetRef("ORIG_HEAD", head.ID, "")
	for name, text := range map[string]string{
		"head-name": cmp.Or(head.Target, "detached HEAD") + "\n", "onto": onto.String() + "\n", "orig-head": head.ID.String() + "\n",
		"git-rebase-todo": g.todoList("pick", todo), "done": "", "interactive": "", "strategy_opts": around(" --", side, "\n"),
	} {
		g.setRebaseState(name, text)
	}
	g.PointRef("HEAD", repo.Ref{ID: onto}, "rebase (start): checkout "+ontoName)
	g.runRebase()
}

func (g *git) runRebase() {
	g.endOperation()
	g.RemoveFile(g.Path("REBASE_HEAD"))
	o := g.parse(strings.Fields(around("-X", strings.Trim(g.rebaseState("strategy_opts"), "-'"), "")), "X=OPTION")
	todo, done := g.readTodo(rebaseDir+"git-rebase-todo"), g.readTodo(rebaseDir+"done")
	for i, id := range todo {
		c, release := g.Commit(id), g.Scope()
		result := g.replay(o, c, c.FirstParent(), false)
		if len(result.Conflicts) == 0 {
			g.commitReplayed(c, "pick", c.Tree == g.TreeOf(c.FirstParent()))
		}
		g.setRebaseState("git-rebase-todo", g.todoList("pick", todo[i+1:]))
		g.setRebaseState("done", g.todoList("pick", slices.Concat(done, todo[:i+1])))
		if len(result.Conflicts) > 0 {
			g.SetRef("REBASE_HEAD", id, "")
			g.prepareMessage(c.Message, result)
			repo.Fail(1, "error: could not apply %s... %s\nhint: Resolve all conflicts manually, mark them as resolved with\nhint: \"git add/rm <conflicted_files>\", then run \"git rebase --continue\".\n"+
				"hint: You can instead skip this commit: run \"git rebase --skip\".\nhint: To abort and get back to the state before \"git rebase\", run \"git rebase --abort\".\n"+
				"Could not apply %[1]s... %[2]s", g.Abbrev(id), c.Subject())
		}
		release()
	}
	name := g.rebaseState("head-name")
	g.endRebase(g.head(), "finish")
	g.note("Successfully rebased and updated %s.", name)
}

// commitReplayed commits the index as a copy of c, unless it holds no change.
func (g *git) commitReplayed(c *repo.Commit, step string, evenIfEmpty bool) bool {
	tree := g.WriteTree(g.Index().Entries())
	if tree == g.TreeOf(g.head()) && !evenIfEmpty {
		return false
	}
	id := g.WriteCommit(repo.Commit{Tree: tree, Parents: []repo.ID{g.head()}, Author: c.Author, Committer: g.Committer(), Message: c.Message})
	g.SetRef("HEAD", id, "rebase ("+step+"): "+c.Subject())
	return true
}

func (g *git) endRebase(id repo.ID, step string) {
	to := repo.Ref{ID: id}
	if name := g.rebaseState("head-name"); strings.HasPrefix(name, repo.Heads) {
		to.Target = name
		g.SetRef(name, id, "rebase (finish): "+name+" onto "+g.rebaseState("onto"))
	}
	g.PointRef("HEAD", to, "rebase ("+step+"): returning to "+cmp.Or(to.Target, id.String()))
	g.RemoveFile(g.Path("REBASE_HEAD"))
	g.RemoveAll(g.Path(strings.TrimSuffix(rebaseDir, "/")))
}

func (g *git) rebaseStatus(conflicts bool) {
	onto := g.Abbrev(g.commitNamed(g.rebaseState("onto")))
	done, todo := g.readTodo(rebaseDir+"done"), g.readTodo(rebaseDir+"git-rebase-todo")
	list := func(ids []repo.ID) {
		for _, id := range ids {
			g.printf("   pick %s\n", g.title(id))
		}
	}
	g.printf("interactive rebase in progress; onto %s\nLast command%s done (%s done):\n", onto, either(len(done) == 1, "", "s"), gnu.Counted(len(done), "command"))
	if list(done[max(len(done)-2, 0):]); len(todo) == 0 {
		g.printf("No commands remaining.\n")
	} else {
		g.printf("Next command%s to do (%s):\n", either(len(todo) == 1, "", "s"), gnu.Counted(len(todo), "remaining command"))
		list(todo[:min(len(todo), 2)])
	}
	g.printf("You are currently rebasing branch '%s' on '%s'.\n%s\n", repo.ShortRef(g.rebaseState("head-name")), onto, either(conflicts,
		"  (fix conflicts and then run \"git rebase --continue\")\n  (use \"git rebase --skip\" to skip this patch)\n  (use \"git rebase --abort\" to check out the original branch)\n",
		"  (all conflicts fixed: run \"git rebase --continue\")\n"))
}
