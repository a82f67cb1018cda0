package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// survey is how HEAD, the index and the work tree differ.
type survey struct {
	head                          repo.Ref
	staged, unstaged              []diff.Change
	conflicts, untracked, ignored []string
	skippedUntracked              bool
}

func (g *git) stagedChanges(paths *repo.Pathspec) []diff.Change {
	if index := g.Index(); paths == nil && index.Conflicts() == nil {
		return diff.Trees(g.Repo, g.TreeOf(g.Head().ID), g.DraftTree(index.Entries()), nil)
	}
	return diff.Lists(g.Files(g.TreeOf(g.Head().ID), paths), g.Index().Files(paths))
}

func (g *git) unstagedChanges(paths *repo.Pathspec) []diff.Change {
	staged := g.Index().Files(paths)
	return diff.Lists(staged, diff.Working(g.Repo, staged))
}

func withoutConflicts(changes []diff.Change) []diff.Change {
	return slices.DeleteFunc(changes, func(c diff.Change) bool { return c.Status() == 'U' })
}

func (g *git) survey(paths *repo.Pathspec, untracked string, ignored, renames bool) survey {
	s := survey{head: g.Head(), staged: withoutConflicts(g.stagedChanges(paths)), unstaged: withoutConflicts(g.unstagedChanges(paths))}
	if renames {
		s.staged, s.unstaged = diff.Renames(g.Repo, s.staged, diff.DefaultSimilarity), diff.Renames(g.Repo, s.unstaged, diff.DefaultSimilarity)
	}
	s.conflicts = slices.DeleteFunc(g.Index().Conflicts(), func(name string) bool { return !paths.Match(name) })
	if s.skippedUntracked = untracked == "no"; !s.skippedUntracked {
		s.untracked, s.ignored = g.Untracked(repo.Scan{Paths: paths, Collapse: untracked != "all", Ignored: ignored})
	}
	return s
}

// worthRefreshing is how many files status must have read in vain before it rewrites the index.
const worthRefreshing = 64

func (g *git) status(args []string) {
	o := g.parse(args, "s|short b|branch porcelain[=VERSION] long z u|untracked-files[MODE] ignored no-renames")
	untracked := either(o.has("u"), cmp.Or(o.value("u"), "all"), cmp.Or(g.Config.Get("status.showuntrackedfiles"), "normal"))
	version := strings.TrimPrefix(o.value("porcelain"), "v")
	if !slices.Contains([]string{"no", "normal", "all"}, untracked) {
		repo.Die("Invalid untracked files mode '%s'", untracked)
	} else if version != "" && version != "1" && version != "2" {
		repo.Die("unsupported porcelain version '%s'", o.value("porcelain"))
	}
	locked := repo.Try(func() { g.LockIndex() }) == nil
	s := g.survey(g.Paths(o.operands()), untracked, o.has("ignored"), !o.has("no-renames"))
	if locked && g.Rehashed >= worthRefreshing {
		_ = repo.Try(g.Index().Save) // it only saves time
	}
	g.UnlockIndex()
	format := cmp.Or(o.last("s", "porcelain", "long"), either(o.has("z"), "porcelain", "long"))
	if format == "porcelain" && (version != "2" || o.has("z")) {
		g.Prefix = ""
	}
	switch {
	case format == "long":
		g.longStatus(s, "No commits yet")
	case version == "2":
		g.statusV2(s, o.has("b"), o.has("z"))
	default:
		g.shortStatus(s, o.has("b"), o.has("z"))
	}
}

// conflictKind is the two letters and the words for an unmerged path.
func (g *git) conflictKind(name string) (letters, words string) {
	mask := 0
	for stage, e := range g.Index().Stages(name) {
		mask |= either(e.Exists(), 1<<stage>>1, 0)
	}
	return [...]string{"", "DD", "AU", "UD", "UA", "DU", "AA", "UU"}[mask],
		[...]string{"", "both deleted", "added by us", "deleted by them", "added by them", "deleted by us", "both added", "both modified"}[mask]
}

// statusRow is a tracked path in the short formats.
type statusRow struct {
	letters          [2]byte
	staged, unstaged diff.Change
	from             string
}

func (g *git) statusRows(s survey) (names []string, rows map[string]*statusRow) {
	rows = map[string]*statusRow{}
	for column, changes := range [][]diff.Change{s.staged, s.unstaged} {
		for _, c := range changes {
			row := cmp.Or(rows[c.New.Path], &statusRow{letters: [2]byte{' ', ' '}})
			rows[c.New.Path], row.letters[column], *either(column == 0, &row.staged, &row.unstaged) = row, c.Status(), c
			if c.Status() == 'R' {
				row.from = c.Old.Path
			}
		}
	}
	for _, name := range s.conflicts {
		letters, _ := g.conflictKind(name)
		rows[name] = &statusRow{letters: [2]byte([]byte(letters))}
	}
	return slices.Sorted(maps.Keys(rows)), rows
}

func (g *git) shortStatus(s survey, branch, zero bool) {
	end := either(zero, "\x00", "\n")
	shown := func(name string) string {
		if name = either(zero, name, g.display(name)); !zero && name[0] != '"' && strings.Contains(name, " ") {
			return `"` + name + `"`
		}
		return name
	}
	if t := g.tracking(s.head); branch && s.head.Target == "" {
		g.printf("## HEAD (no branch)%s", end)
	} else if branch {
		g.printf("## %s%s%s%s%s", either(s.head.ID.IsZero(), "No commits yet on ", ""), repo.ShortRef(s.head.Target), around("...", t.name, ""), around(" [", t.counts(), "]"), end)
	}
	names, rows := g.statusRows(s)
	for _, name := range names {
		if row := rows[name]; row.from == "" {
			g.printf("%s %s%s", row.letters[:], shown(name), end)
		} else if zero {
			g.printf("%s %s\x00%s\x00", row.letters[:], name, row.from)
		} else {
			g.printf("%s %s -> %s\n", row.letters[:], shown(row.from), shown(name))
		}
	}
	for i, name := range slices.Concat(s.untracked, s.ignored) {
		g.printf("%s %s%s", either(i < len(s.untracked), "??", "!!"), shown(name), end)
	}
}

func (g *git) statusV2(s survey, branch, zero bool) {
	end, shown := either(zero, "\x00", "\n"), either(zero, g.fromHere, g.display)
	if branch {
		g.printf("# branch.oid %s%s# branch.head %s%[2]s", either(s.head.ID.IsZero(), "(initial)", s.head.ID.String()), end, cmp.Or(repo.ShortRef(s.head.Target), "(detached)"))
		t := g.tracking(s.head)
		if g.printf("%s", around("# branch.upstream ", t.name, end)); t.name != "" && !t.gone {
			g.printf("# branch.ab +%d -%d%s", t.ahead, t.behind, end)
		}
	}
	names, rows := g.statusRows(s)
	for _, name := range names {
		row, e := rows[name], g.Index().Stages(name)
		if _, unmerged := slices.BinarySearch(s.conflicts, name); unmerged {
			continue
		}
		old, staged := either(row.letters[0] == ' ', row.unstaged.Old, row.staged.Old), either(row.letters[1] == ' ', e[0], row.unstaged.Old)
		g.printf("%d %s N... %06o %06o %06o %s %s ", either(row.from == "", 1, 2), strings.ReplaceAll(string(row.letters[:]), " ", "."),
			uint32(old.Mode), uint32(staged.Mode), uint32(either(row.letters[1] == ' ', staged, row.unstaged.New).Mode), old.ID, staged.ID)
		if row.from == "" {
			g.printf("%s%s", shown(name), end)
		} else {
			g.printf("R%d %s%s%s%s", max(row.staged.Similarity, row.unstaged.Similarity), shown(name), either(zero, "\x00", "\t"), shown(row.from), end)
		}
	}
	for _, name := range s.conflicts {
		e := g.Index().Stages(name)
		g.printf("u %s N... %06o %06o %06o %06o %s %s %s %s%s", rows[name].letters[:], uint32(e[1].Mode), uint32(e[2].Mode), uint32(e[3].Mode),
			uint32(g.Working(repo.Entry{Path: name}).Mode), e[1].ID, e[2].ID, e[3].ID, shown(name), end)
	}
	for i, name := range slices.Concat(s.untracked, s.ignored) {
		g.printf("%s %s%s", either(i < len(s.untracked), "?", "!"), shown(name), end)
	}
}

// around puts text between two others, unless it is empty.
func around(before, text, after string) string { return either(text == "", "", before+text+after) }

// tracking is how a branch stands to its upstream.
type tracking struct {
	name          string
	ahead, behind int
	gone          bool
}

func (g *git) tracking(branch repo.Ref) (t tracking) {
	upstream := g.Upstream(cmp.Or(branch.Target, branch.Name))
	if upstream == "" {
		return t
	}
	id := g.Ref(upstream).ID
	if t.name, t.gone = repo.ShortRef(upstream), id.IsZero() || branch.ID.IsZero(); !t.gone {
		t.ahead, t.behind = g.Count(branch.ID, id), g.Count(id, branch.ID)
	}
	return t
}

func (t tracking) counts() string {
	ahead, behind := either(t.ahead > 0, fmt.Sprint("ahead ", t.ahead), ""), either(t.behind > 0, fmt.Sprint("behind ", t.behind), "")
	return either(t.gone, "gone", ahead+either(t.ahead > 0 && t.behind > 0, ", ", "")+behind)
}

func (t tracking) String() string {
	switch {
	case t.name == "":
		return ""
	case t.gone:
		return fmt.Sprintf("Your branch is based on '%s', but the upstream is gone.\n  (use \"git branch --unset-upstream\" to fixup)\n", t.name)
	case t.ahead+t.behind == 0:
		return fmt.Sprintf("Your branch is up to date with '%s'.\n", t.name)
	case t.behind == 0:
		return fmt.Sprintf("Your branch is ahead of '%s' by %s.\n  (use \"git push\" to publish your local commits)\n", t.name, gnu.Counted(t.ahead, "commit"))
	case t.ahead == 0:
		return fmt.Sprintf("Your branch is behind '%s' by %s, and can be fast-forwarded.\n  (use \"git pull\" to update your local branch)\n", t.name, gnu.Counted(t.behind, "commit"))
	}
	return fmt.Sprintf("Your branch and '%s' have diverged,\nand have %d and %d different commits each, respectively.\n  (use \"git pull\" to merge the remote branch into yours)\n", t.name, t.ahead, t.behind)
}
