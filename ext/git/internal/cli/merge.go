package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/merge"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

const mergeOptions = " ff no-ff ff-only squash commit no-commit no-edit stat n|no-stat X|strategy-option=OPTION allow-unrelated-histories no-verify quiet|q "

func favour(o *options) string {
	if side := o.value("X"); side != "" && side != "ours" && side != "theirs" {
		unsupported("-X " + side)
	}
	return o.value("X")
}

func (g *git) merge(args []string) {
	o := g.parse(args, "m|message=TEXT F|file=FILE abort continue quit !s|strategy=NAME"+mergeOptions)
	g.LockIndex()
	switch merging := g.HasRef("MERGE_HEAD"); {
	case o.has("abort", "continue") && !merging:
		repo.Die("There is no merge %s (MERGE_HEAD missing).", either(o.has("abort"), "to abort", "in progress"))
	case o.has("abort"):
		g.undoOperation(g.head())
	case o.has("quit"):
		g.endOperation()
	case o.has("continue"):
		g.commit(nil)
	case len(o.operands()) > 1:
		unsupported("a merge of several branches at once")
	default:
		g.refuseUnfinishedMerge("Merging")
		name := g.previousIfDash(append(o.operands(), repo.ShortRef(g.Upstream(g.Head().Target)))[0])
		id, ok := g.ResolveTo(repo.CommitKind, name)
		if name == "" {
			repo.Die("No remote for the current branch.")
		} else if !ok {
			repo.Fail(1, "merge: %s - not something we can merge", name)
		}
		ref := g.RefNamed(name)
		kind := map[string]string{repo.Heads: "branch", repo.Tags: "tag", repo.Remotes: "remote-tracking branch"}[strings.TrimSuffix(ref, repo.ShortRef(ref))]
		g.mergeCommit(o, id, name, cmp.Or(kind, "commit")+" '"+name+"'", "merge "+name)
	}
}

func (g *git) refuseUnfinishedMerge(doing string) {
	if g.refuseConflicts(doing); g.HasRef("MERGE_HEAD") {
		repo.Die("You have not concluded your merge (MERGE_HEAD exists).\nPlease, commit your changes before you merge.")
	}
}

// undoOperation goes back to a commit, and keeps the local changes to files that the operation did not touch.
func (g *git) undoOperation(to repo.ID) {
	var changes []repo.Entry
	for staged, e := range repo.Pairs(g.Index().Files(nil), g.filesOf(to)) {
		if staged.Stage == 0 && staged.Same(e) {
			continue
		} else if staged.Stage == 0 && g.Dirty(staged) {
			repo.Fail(128, "error: Entry '%s' not uptodate. Cannot merge.\nfatal: Could not reset index file to revision 'HEAD'.", e.Path)
		}
		changes = append(changes, e)
	}
	g.Apply(changes)
	g.Index().Save()
	g.SetRef("HEAD", to, "reset: moving to HEAD")
	g.endOperation()
}

func (g *git) mergeCommit(o *options, theirs repo.ID, label, description, action string) {
	head := g.Head()
	if head.ID.IsZero() {
		g.fastForward(head.ID, theirs)
		g.SetRef("HEAD", theirs, "initial pull")
		return
	}
	bases := g.MergeBases(head.ID, theirs)
	policy := cmp.Or(o.last("ff", "no-ff", "ff-only"), map[string]string{"false": "no-ff", "only": "ff-only"}[cmp.Or(g.Config.Get(g.name+".ff"), g.Config.Get("merge.ff"))])
	switch {
	case len(bases) == 0 && !o.has("allow-unrelated-histories"):
		repo.Die("refusing to merge unrelated histories")
	case slices.Contains(bases, theirs):
		g.say("Already up to date.\n")
		return
	case slices.Contains(bases, head.ID) && policy != "no-ff":
		g.say("Updating %s..%s\n", g.Abbrev(head.ID), g.Abbrev(theirs))
		g.fastForward(head.ID, theirs)
		g.finishFastForward(o, head.ID, theirs, action)
		return
	case policy == "ff-only":
		repo.Die("Not possible to fast-forward, aborting.")
	}
	branch := cmp.Or(repo.ShortRef(head.Target), "HEAD")
	message := cleanMessage(cmp.Or(g.typedMessage(o), "Merge "+description+either(branch == "master" || branch == "main", "", " into "+branch)), false)
	sides := merge.Options{Base: "merged common ancestors", Ours: "HEAD", Theirs: label, Favour: favour(o)}
	if len(bases) == 1 {
		sides.Base = g.Abbrev(bases[0])
	}
	if staged := g.stagedChanges(nil); staged != nil {
		var names []string
		for _, c := range staged {
			names = append(names, c.New.Path)
		}
		repo.Fail(2, "error: Your local changes to the following files would be overwritten by merge:\n  %s\nMerge with strategy ort failed.", strings.Join(names, " "))
	}
	result := g.mergeFiles(merge.Base(g.Repo, bases), g.filesOf(theirs), sides, 2, "Merge with strategy ort failed.")
	g.SetRef("ORIG_HEAD", head.ID, "")
	if len(result.Conflicts) > 0 || o.has("squash") || o.last("commit", "no-commit") == "no-commit" {
		g.stopMerge(o, result, theirs, message)
		return
	}
	id := g.WriteCommit(repo.Commit{Tree: g.WriteTree(result.Files), Parents: []repo.ID{head.ID, theirs}, Author: g.identity("AUTHOR"), Committer: g.Committer(), Message: message})
	g.SetRef("HEAD", id, action+": Merge made by the 'ort' strategy.")
	g.say("Merge made by the 'ort' strategy.\n")
	g.printMerged(o, head.ID, id)
}

func (g *git) printMerged(o *options, from, to repo.ID) {
	if !g.quiet && o.last("stat", "n") != "n" {
		g.printSummary(from, to, true)
	}
}

func (g *git) fastForward(from, to repo.ID) {
	if refusal := g.Switch(g.filesOf(from), g.filesOf(to), "merge"); refusal != "" {
		repo.Fail(1, "%s", refusal)
	}
	g.Index().Save()
}

func (g *git) finishFastForward(o *options, from, to repo.ID, action string) {
	if g.say("Fast-forward%s\n", either(o.has("m"), " (no commit created; -m option ignored)", "")); o.has("squash") {
		g.prepareSquash(to)
	} else {
		g.moveHead(to, action+": Fast-forward")
	}
	g.printMerged(o, from, to)
}

func (g *git) prepareSquash(theirs repo.ID) {
	text, p := "Squashed commit of the following:\n", g.newPretty(&options{})
	for c := range g.Walk([]repo.ID{theirs}, []repo.ID{g.head()}, nil) {
		text += "\n" + p.text(c)
	}
	g.WriteFile(g.Path("SQUASH_MSG"), text)
	g.say("Squash commit -- not updating HEAD\n")
}

// mergeFiles merges into the index and the work tree. If that would lose changes, it fails with a status and last words.
func (g *git) mergeFiles(base, theirs []repo.Entry, sides merge.Options, status int, lastWords string) *merge.Result {
	ours := g.LockIndex().Staged()
	result := merge.Files(g.Repo, base, ours, theirs, sides)
	if refusal := result.Install(g.Repo, ours); refusal != "" {
		repo.Fail(status, "%s\n%s", refusal, lastWords)
	}
	if g.Index().Save(); len(result.Conflicts) > 0 || g.name != "rebase" {
		g.printf("%s", result.Messages)
	}
	return result
}

func (g *git) prepareMessage(message string, result *merge.Result) {
	g.WriteFile(g.Path("MERGE_MSG"), message+around("\n# Conflicts:\n#\t", strings.Join(slices.Sorted(maps.Keys(result.Conflicts)), "\n#\t"), "\n"))
}

func (g *git) stopMerge(o *options, result *merge.Result, theirs repo.ID, message string) {
	if len(result.Conflicts) == 0 {
		g.warn("Automatic merge went well; stopped before committing as requested")
	}
	if o.has("squash") {
		g.prepareSquash(theirs)
	} else {
		g.prepareMessage(message, result)
		g.SetRef("MERGE_HEAD", theirs, "")
	}
	if len(result.Conflicts) > 0 {
		g.printf("Automatic merge failed; fix conflicts and then commit the result.\n")
		exit(1)
	}
}

func (g *git) mergeBase(args []string) {
	o := g.parse(args, "a|all is-ancestor")
	var ids []repo.ID
	for _, text := range o.operands() {
		ids = append(ids, g.resolve(repo.CommitKind, text, "Not a valid object name %s"))
	}
	if len(ids) < 2 {
		repo.Fail(129, "usage: git merge-base [--all | --is-ancestor] <commit> <commit>...")
	} else if o.has("is-ancestor") {
		exit(either(g.Reaches(ids[1], ids[0]), 0, 1))
	}
	bases := g.MergeBases(ids[0], ids[1:]...)
	for _, id := range bases[:either(o.has("a"), len(bases), min(len(bases), 1))] {
		g.printf("%s\n", id)
	}
	exit(either(len(bases) == 0, 1, 0))
}
