package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// cleanMessage drops blanks at the ends of lines, and needless empty lines.
func cleanMessage(text string, dropComments bool) string {
	var out strings.Builder
	gap := false
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" {
			gap = out.Len() > 0
		} else if !dropComments || line[0] != '#' {
			out.WriteString(either(gap, "\n", "") + line + "\n")
			gap = false
		}
	}
	return out.String()
}

// typedMessage is that of -m or -F.
func (g *git) typedMessage(o *options) string {
	if o.has("F") {
		return string(g.readInput(o.value("F")))
	}
	return strings.Join(o.values("m"), "\n\n")
}

func (g *git) refuseConflicts(doing string) {
	if g.Index().Conflicts() != nil {
		repo.Fail(128, "error: %s is not possible because you have unmerged files.\nhint: Fix them up in the work tree, and then use 'git add/rm <file>'\n"+
			"hint: as appropriate to mark resolution and make a commit.\nfatal: Exiting because of an unresolved conflict.", doing)
	}
}

// endOperation forgets a merge or a pick that had stopped.
func (g *git) endOperation() {
	for _, name := range []string{"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		g.RemoveFile(g.Path(name))
	}
}

func (g *git) commit(args []string) {
	o := g.parse(args, "m|message=TEXT F|file=FILE C|reuse-message=COMMIT fixup=COMMIT a|all o|only amend no-edit allow-empty allow-empty-message quiet|q "+
		"author=AUTHOR date=DATE reset-author s|signoff n|no-verify no-gpg-sign dry-run !S|gpg-sign !p|patch")
	index, head := g.LockIndex(), g.Head().ID
	c, action := repo.Commit{Author: g.identity("AUTHOR"), Committer: g.Committer()}, "commit"
	switch merging, picking := g.Ref("MERGE_HEAD").ID, g.Ref("CHERRY_PICK_HEAD").ID; {
	case o.has("amend") && head.IsZero():
		repo.Die("You have nothing to amend.")
	case !merging.IsZero() && o.has("amend"):
		repo.Die("You are in the middle of a merge -- cannot amend.")
	case !merging.IsZero() && len(o.operands()) > 0:
		repo.Die("cannot do a partial commit during a merge.")
	case o.has("amend"):
		old := g.Commit(head)
		c.Parents, c.Author, c.Message, action = old.Parents, old.Author, old.Message, "commit (amend)"
	case head.IsZero():
		action = "commit (initial)"
	case !merging.IsZero():
		c.Parents, action = []repo.ID{head, merging}, "commit (merge)"
	case !picking.IsZero():
		c.Parents, c.Author, action = []repo.ID{head}, g.Commit(picking).Author, "commit (cherry-pick)"
	default:
		c.Parents = []repo.ID{head}
	}
	c.Tree = g.WriteTree(g.filesToCommit(o))
	empty := !o.has("allow-empty", "amend") && len(c.Parents) < 2 && c.Tree == cmp.Or(g.TreeOf(head), repo.EmptyTree)
	if empty || o.has("dry-run") {
		g.longStatus(g.survey(nil, "normal", false, true), "Initial commit")
		exit(either(empty, 1, 0))
	}
	g.describeCommit(o, &c)
	id := g.WriteCommit(c)
	index.Save()
	g.SetRef("HEAD", id, action+": "+c.Subject())
	g.endOperation()
	g.printCommitted(id, o.has("amend", "date", "C") && !o.has("reset-author") || action == "commit (cherry-pick)")
}

func (g *git) filesToCommit(o *options) []repo.Entry {
	index, paths := g.Index(), g.Paths(o.operands())
	if o.has("a") && paths != nil {
		repo.Die("paths '%s ...' with -a does not make sense", o.operands()[0])
	} else if o.has("a") {
		g.stageTracked(index.Files(nil))
	}
	if paths == nil {
		for _, name := range index.Conflicts() {
			defer g.printf("U\t%s\n", name)
		}
		g.refuseConflicts("Committing")
		return either(o.has("o"), g.filesOf(g.Head().ID), index.Entries())
	}
	others := slices.DeleteFunc(g.filesOf(g.Head().ID), func(e repo.Entry) bool { return paths.Match(e.Path) })
	g.stageTracked(index.Files(paths))
	g.requireMatches(paths)
	return slices.SortedFunc(slices.Values(append(others, index.Files(paths)...)), func(a, b repo.Entry) int { return strings.Compare(a.Path, b.Path) })
}

func (g *git) requireMatches(paths *repo.Pathspec) {
	for _, typed := range paths.Unmatched() {
		g.warn("error: pathspec '%s' did not match any file(s) known to git", typed)
	}
	if paths.Unmatched() != nil {
		exit(1)
	}
}

// describeCommit settles the message and the author. There is no editor, so a prepared message stands as it is.
func (g *git) describeCommit(o *options, c *repo.Commit) {
	switch prepared := g.ReadText(g.Path("SQUASH_MSG")) + g.ReadText(g.Path("MERGE_MSG")); {
	case o.has("fixup"):
		c.Message = "fixup! " + g.Commit(g.commitNamed(o.value("fixup"))).Subject() + "\n\n" + g.typedMessage(o)
	case o.has("m", "F"):
		c.Message = g.typedMessage(o)
	case o.has("C"):
		model := g.Commit(g.commitNamed(o.value("C")))
		c.Message, c.Author = model.Message, model.Author
	case o.has("amend"):
	case prepared != "":
		c.Message = cleanMessage(prepared, !o.has("no-edit"))
	case !o.has("allow-empty-message"):
		repo.Fail(1, "error: there is no editor\nPlease supply the message using either -m or -F option.")
	}
	if c.Message = cleanMessage(c.Message, false); c.Message == "" && !o.has("allow-empty-message") {
		repo.Fail(1, "Aborting commit due to empty commit message.")
	}
	if line := "Signed-off-by: " + c.Committer.Person(); o.has("s") && !strings.HasSuffix(c.Message, line+"\n") {
		c.Message = addTrailer(c.Message, line)
	}
	if o.has("reset-author") {
		c.Author = g.identity("AUTHOR")
	}
	if text := o.value("author"); o.has("author") {
		who := repo.ParseSignature(text)
		if who.Name == "" || !strings.HasSuffix(strings.TrimSpace(text), ">") || strings.ContainsAny(who.Name+who.Email, "<>\n") {
			repo.Die("--author '%s' is not 'Name <email>' and matches no existing author", text)
		}
		c.Author.Name, c.Author.Email = who.Name, who.Email
	}
	if o.has("date") {
		c.Author.When = g.parseDate(o.value("date"))
	}
}

// addTrailer adds a line to the block of such lines that ends a message, or starts one.
func addTrailer(message, line string) string {
	start := strings.LastIndex(message, "\n\n")
	block := start >= 0
	for old := range strings.Lines(message[min(start+2, len(message)):]) {
		word, _, _ := strings.Cut(old, " ")
		block = block && (strings.HasSuffix(word, ":") || word == "(cherry")
	}
	return message + either(block, "", "\n") + line + "\n"
}

func (g *git) printCommitted(id repo.ID, showDate bool) {
	if g.quiet {
		return
	}
	c := g.Commit(id)
	g.printf("[%s%s %s] %s\n", cmp.Or(repo.ShortRef(g.Head().Target), "detached HEAD"), either(c.Parents == nil && !showDate, " (root-commit)", ""), g.Abbrev(id), c.Subject())
	if c.Author.Person() != c.Committer.Person() {
		g.printf(" Author: %s\n", c.Author.Person())
	}
	if showDate {
		g.printf(" Date: %s\n", g.formatDate(c.Author.When, ""))
	}
	if len(c.Parents) < 2 {
		g.printSummary(c.FirstParent(), id, false)
	}
}

// printSummary sums up the changes between two commits.
func (g *git) printSummary(from, to repo.ID, bars bool) {
	p := diff.NewPrinter(g.Repo, g.call.Stdout)
	p.Stat, p.Shortstat, p.Summary = bars, true, true
	p.Print(diff.Renames(g.Repo, diff.Trees(g.Repo, g.TreeOf(from), g.TreeOf(to), nil), diff.DefaultSimilarity))
}
