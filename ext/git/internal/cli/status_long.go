package cli

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// detachedAt describes a HEAD that is on no branch, or returns "".
func (g *git) detachedAt(head repo.ID) string {
	for _, entry := range g.Reflog("HEAD") {
		if move, found := strings.CutPrefix(entry.Reason, "checkout: moving from "); found {
			_, name, _ := strings.Cut(move, " to ")
			if ref := g.ExpandRef(name); ref == "" || ref == "HEAD" || !slices.Equal(g.CommitsOf([]repo.Ref{g.Ref(ref)}), []repo.ID{entry.New}) {
				name = g.Abbrev(entry.New)
			}
			return "HEAD detached " + either(entry.New == head, "at ", "from ") + name
		}
	}
	return ""
}

func (g *git) section(title string, hints, lines []string) {
	if len(lines) == 0 {
		return
	}
	g.printf("%s\n", title)
	for _, hint := range hints {
		g.printf("%s", around("  (", hint, ")\n"))
	}
	g.printf("\t%s\n\n", strings.Join(lines, "\n\t"))
}

func padRight(text string, width int) string {
	return text + strings.Repeat(" ", max(width-len(text), 0))
}

func (g *git) describeChanges(changes []diff.Change) (lines []string) {
	labels := map[byte]string{'A': "new file:", 'D': "deleted:", 'M': "modified:", 'R': "renamed:", 'T': "typechange:"}
	for _, c := range changes {
		line := padRight(labels[c.Status()], 12) + either(c.Status() == 'R', g.display(c.Old.Path)+" -> ", "") + g.display(c.New.Path)
		lines = append(lines, line+either(c.New.Mode == repo.ModeSubmodule && c.Status() == 'M', " (new commits)", ""))
	}
	return lines
}

func (g *git) displayAll(names []string) (shown []string) {
	for _, name := range names {
		shown = append(shown, g.display(name))
	}
	return shown
}

func (g *git) longStatus(s survey, unborn string) {
	if s.head.Target != "" {
		g.printf("On branch %s\n%s", repo.ShortRef(s.head.Target), either(s.head.ID.IsZero(), "", around("", g.tracking(s.head).String(), "\n")))
	} else if !g.rebasing() {
		detached := g.detachedAt(s.head.ID)
		g.printf("%s\n", either(detached == "", "Not currently on any branch.", detached))
	}
	g.operationStatus(len(s.conflicts) > 0)
	unstage := `use "git restore --staged <file>..." to unstage`
	if s.head.ID.IsZero() {
		g.printf("\n%s\n\n", unborn)
		unstage = `use "git rm --cached <file>..." to unstage`
	} else if g.HasRef("MERGE_HEAD") || g.HasRef("CHERRY_PICK_HEAD") {
		unstage = ""
	}
	g.section("Changes to be committed:", []string{unstage}, g.describeChanges(s.staged))
	var unmerged []string
	resolve := `use "git add <file>..." to mark resolution`
	for _, name := range s.conflicts {
		letters, words := g.conflictKind(name)
		if unmerged = append(unmerged, padRight(words+":", 17)+g.display(name)); strings.Contains(letters, "D") {
			resolve = `use "git add/rm <file>..." as appropriate to mark resolution`
		}
	}
	g.section("Unmerged paths:", []string{unstage, resolve}, unmerged)
	add := either(slices.ContainsFunc(s.unstaged, func(c diff.Change) bool { return c.Status() == 'D' }), "add/rm", "add")
	g.section("Changes not staged for commit:", []string{
		`use "git ` + add + ` <file>..." to update what will be committed`, `use "git restore <file>..." to discard changes in working directory`,
	}, g.describeChanges(s.unstaged))
	g.section("Untracked files:", []string{`use "git add <file>..." to include in what will be committed`}, g.displayAll(s.untracked))
	g.section("Ignored files:", []string{`use "git add -f <file>..." to include in what will be committed`}, g.displayAll(s.ignored))
	switch committable := len(s.staged) > 0 || len(s.conflicts) == 0 && g.HasRef("MERGE_HEAD"); {
	case committable && s.skippedUntracked:
		g.printf("Untracked files not listed (use -u option to show untracked files)\n")
	case committable:
	case len(s.unstaged)+len(s.conflicts) > 0:
		g.printf("no changes added to commit (use \"git add\" and/or \"git commit -a\")\n")
	case len(s.untracked) > 0:
		g.printf("nothing added to commit but untracked files present (use \"git add\" to track)\n")
	case s.head.ID.IsZero():
		g.printf("nothing to commit (create/copy files and use \"git add\" to track)\n")
	case s.skippedUntracked:
		g.printf("nothing to commit (use -u to show untracked files)\n")
	default:
		g.printf("nothing to commit, working tree clean\n")
	}
}

// operationStatus tells of a merge, cherry-pick, revert or rebase that has stopped.
func (g *git) operationStatus(conflicts bool) {
	switch operation := g.stoppedPick(); {
	case g.rebasing():
		g.rebaseStatus(conflicts)
	case g.HasRef("MERGE_HEAD") && conflicts:
		g.printf("You have unmerged paths.\n  (fix conflicts and run \"git commit\")\n  (use \"git merge --abort\" to abort the merge)\n\n")
	case g.HasRef("MERGE_HEAD"):
		g.printf("All conflicts fixed but you are still merging.\n  (use \"git commit\" to conclude merge)\n\n")
	case operation != "":
		headline := "You are currently " + operation + "ing commit " + g.Abbrev(g.Ref(pickHead(operation)).ID)
		if g.Exists(g.Path("sequencer")) {
			headline = strings.ToUpper(operation[:1]) + operation[1:] + " currently in progress"
		}
		g.printf("%[2]s.\n  (%s run \"git %[1]s --continue\")\n  (use \"git %[1]s --skip\" to skip this patch)\n"+
			"  (use \"git %[1]s --abort\" to cancel the %[1]s operation)\n\n",
			operation, headline, either(conflicts, "fix conflicts and", "all conflicts fixed:"))
	}
}
