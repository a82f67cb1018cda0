package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/merge"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

func pickHead(operation string) string {
	return either(operation == "revert", "REVERT_HEAD", "CHERRY_PICK_HEAD")
}

// stoppedPick is "cherry-pick" or "revert" if one waits to be continued.
func (g *git) stoppedPick() string {
	return either(g.HasRef("CHERRY_PICK_HEAD"), "cherry-pick", either(g.HasRef("REVERT_HEAD"), "revert", ""))
}

// todoList writes commits as the lines of git's list of work.
func (g *git) todoList(verb string, ids []repo.ID) string {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "%s %s %s\n", verb, id, g.Commit(id).Subject())
	}
	return text.String()
}

func (g *git) readTodo(name string) (ids []repo.ID) {
	for line := range strings.Lines(cleanMessage(g.ReadText(g.Path(name)), true)) {
		if words := strings.Fields(line); len(words) > 1 && (words[0] == "pick" || words[0] == "revert") {
			ids = append(ids, g.commitNamed(words[1]))
		} else if len(words) > 0 {
			unsupported("the step '" + words[0] + "'")
		}
	}
	return ids
}

// pick is cherry-pick and revert.
func (g *git) pick(args []string) {
	const stepOptions = "n|no-commit x m|mainline=N X|strategy-option=OPTION allow-empty no-edit"
	o := g.parse(args, "continue abort skip quit "+stepOptions)
	g.LockIndex()
	var todo []repo.ID
	switch action, inProgress := o.last("continue", "abort", "skip", "quit"), g.stoppedPick() != "" || g.Exists(g.Path("sequencer")); {
	case action != "" && !inProgress:
		repo.Fail(128, "error: no cherry-pick or revert in progress\nfatal: %s failed", g.name)
	case action == "abort":
		start, _ := repo.ParseID(strings.TrimSpace(g.ReadText(g.Path("sequencer/head"))))
		g.undoOperation(cmp.Or(start, g.head()))
	case action == "quit":
		g.endOperation()
	case action != "":
		if action == "skip" {
			g.undoOperation(g.head())
		} else if g.stoppedPick() != "" {
			g.commit(nil)
		}
		todo = g.readTodo("sequencer/todo")
		todo, o = todo[min(1, len(todo)):], g.parse(strings.Fields(g.ReadText(g.Path("sequencer/flags"))), stepOptions)
	case len(o.operands()) == 0:
		repo.Fail(129, "usage: git %s [<options>] <commit>...", g.name)
	case g.Exists(g.Path("sequencer")):
		repo.Fail(128, "error: %s is already in progress\nhint: try \"git %[1]s (--continue | --abort | --quit)\"\nfatal: %[1]s failed", g.name)
	default:
		g.refuseUnfinishedMerge(either(g.name == "revert", "Reverting", "Cherry-picking"))
		todo = g.commitsToPick(o)
	}
	start := g.head()
	for i, id := range todo {
		if err := repo.Try(func() { g.pickOne(o, g.Commit(id)) }); err != nil {
			if g.stoppedPick() != "" && (len(todo) > 1 || g.Exists(g.Path("sequencer"))) {
				g.saveSequence(o, start, todo[i:])
			}
			repo.Check(err)
		}
	}
	g.RemoveAll(g.Path("sequencer"))
}

func (g *git) saveSequence(o *options, start repo.ID, todo []repo.ID) {
	if !g.Exists(g.Path("sequencer")) {
		var flags string
		for _, option := range o.list {
			flags += either(len(option.Name) == 1, " -", " --") + option.Name + option.Value
		}
		g.WriteFile(g.Path("sequencer/head"), start.String()+"\n")
		g.WriteFile(g.Path("sequencer/flags"), flags)
	}
	g.WriteFile(g.Path("sequencer/todo"), g.todoList(either(g.name == "revert", "revert", "pick"), todo))
}

func (g *git) commitsToPick(o *options) (ids []repo.ID) {
	for _, text := range o.operands() {
		if _, _, dots := cutRange(text); dots == 0 {
			ids = append(ids, g.resolve(repo.CommitKind, text, "bad revision '%s'"))
			continue
		}
		start := len(ids)
		for c := range g.newWalk(&options{}, []string{text}, nil).commits() {
			ids = append(ids, c.ID)
		}
		if g.name != "revert" {
			slices.Reverse(ids[start:])
		}
	}
	return ids
}

// replay merges into the index the change from parent to c, or its reverse.
func (g *git) replay(o *options, c *repo.Commit, parent repo.ID, reverse bool) *merge.Result {
	label := g.Abbrev(c.ID) + " (" + c.Subject() + ")"
	sides, from, to := merge.Options{Base: "parent of " + label, Ours: "HEAD", Theirs: label, Favour: favour(o)}, parent, c.ID
	if reverse {
		sides.Base, sides.Theirs, from, to = sides.Theirs, sides.Base, to, from
	}
	return g.mergeFiles(g.filesOf(from), g.filesOf(to), sides, 128, "fatal: "+g.name+" failed")
}

func (g *git) pickOne(o *options, c *repo.Commit) {
	defer g.Scope()()
	revert, parent, head := g.name == "revert", c.FirstParent(), g.head()
	switch mainline := o.number(0, "m"); {
	case !o.has("n") && g.stagedChanges(nil) != nil:
		repo.Fail(128, "error: your local changes would be overwritten by %s.\nhint: commit your changes or stash them to proceed.\nfatal: %[1]s failed", g.name)
	case len(c.Parents) > 1 && mainline == 0:
		repo.Fail(128, "error: commit %s is a merge but no -m option was given.\nfatal: %s failed", c.ID, g.name)
	case mainline < 0 || mainline > len(c.Parents):
		repo.Fail(128, "error: commit %s does not have parent %d\nfatal: %s failed", c.ID, mainline, g.name)
	case mainline > 0:
		parent = c.Parents[mainline-1]
	}
	next := repo.Commit{Parents: []repo.ID{head}, Author: c.Author, Committer: g.Committer(), Message: c.Message}
	if revert {
		next.Author = g.identity("AUTHOR")
		next.Message = fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s%s.\n", c.Subject(), c.ID, either(len(c.Parents) > 1, ", reversing\nchanges made to "+parent.String(), ""))
	} else if o.has("x") {
		next.Message = addTrailer(c.Message, "(cherry picked from commit "+c.ID.String()+")")
	}
	result := g.replay(o, c, parent, revert)
	next.Tree = g.WriteTree(result.Files)
	empty := next.Tree == g.TreeOf(head) && (!o.has("allow-empty") || c.Tree != g.TreeOf(parent))
	if len(result.Conflicts) == 0 && !empty && !o.has("n") {
		id := g.WriteCommit(next)
		g.SetRef("HEAD", id, g.name+": "+next.Subject())
		g.printCommitted(id, true)
		return
	}
	if g.prepareMessage(next.Message, result); !o.has("n") && (!revert || len(result.Conflicts) > 0) {
		g.SetRef(pickHead(g.name), c.ID, "")
	}
	if len(result.Conflicts) > 0 {
		repo.Fail(1, "error: could not %s %s... %s\nhint: After resolving the conflicts, mark them with\nhint: \"git add/rm <pathspec>\", then run\nhint: \"git %s --continue\".\n"+
			"hint: You can instead skip this commit with \"git %[4]s --skip\".\nhint: To abort and get back to the state before \"git %[4]s\",\nhint: run \"git %[4]s --abort\".",
			either(revert, "revert", "apply"), g.Abbrev(c.ID), c.Subject(), g.name)
	} else if !o.has("n") {
		g.longStatus(g.survey(nil, "normal", false, true), "")
		repo.Fail(1, "The %s is empty.%s", g.name, either(revert, "", " Use 'git commit --allow-empty' or 'git cherry-pick --skip'."))
	}
}
