package cli

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gitpatch"
)

const diffOptions = " p|patch|u s|no-patch stat[=WIDTH] numstat shortstat summary name-only name-status raw z U|unified[N] w|ignore-all-space " +
	"b|ignore-space-change ignore-space-at-eol ignore-cr-at-eol ignore-blank-lines a|text binary full-index abbrev[=N] no-prefix src-prefix=TEXT dst-prefix=TEXT " +
	"M|find-renames[N] no-renames diff-filter=LETTERS R relative color[=WHEN] no-color no-ext-diff no-textconv !word-diff[=MODE] !color-words !patience !histogram !C|find-copies[N] "

// differ chooses and prints changes as the options of diff say.
type differ struct {
	*diff.Printer
	g          *git
	o          *options
	similarity int // 0 finds no renames
}

func (g *git) newDiffer(o *options, patchByDefault bool) *differ {
	p := diff.NewPrinter(g.Repo, g.call.Stdout)
	p.Stat, p.Numstat, p.Shortstat, p.Summary = o.has("stat"), o.has("numstat"), o.has("shortstat"), o.has("summary")
	p.NameOnly, p.NameStatus, p.Raw = o.has("name-only"), o.has("name-status"), o.has("raw")
	if p.Patch = o.has("p", "U", "binary") || patchByDefault && !p.Any(); o.has("s") && o.last("s", "p", "stat") == "s" {
		p = diff.NewPrinter(g.Repo, g.call.Stdout)
	}
	p.Context, p.Zero, p.Text, p.Binary = max(o.number(3, "U"), 0), o.has("z"), o.has("a"), o.has("binary")
	p.IDLength, p.IgnoreBlankLines = either(o.has("full-index"), 40, o.number(0, "abbrev")), o.has("ignore-blank-lines")
	columns, _ := strconv.Atoi(g.call.Getenv("COLUMNS"))
	p.Width = o.number(cmp.Or(max(columns, 0), 80), "stat")
	for spacing, name := range []string{"ignore-cr-at-eol", "ignore-space-at-eol", "b", "w"} {
		p.Spacing = either(o.has(name), diff.Spacing(spacing+1), p.Spacing)
	}
	p.OldPrefix = either(o.has("src-prefix", "no-prefix"), o.value("src-prefix", "no-prefix"), p.OldPrefix)
	p.NewPrefix = either(o.has("dst-prefix", "no-prefix"), o.value("dst-prefix", "no-prefix"), p.NewPrefix)
	if o.has("R") {
		p.OldPrefix, p.NewPrefix = p.NewPrefix, p.OldPrefix
	}
	d := &differ{p, g, o, diff.DefaultSimilarity}
	if text := o.value("M"); text != "" {
		digits, percent := strings.CutSuffix(text, "%")
		n, err := strconv.ParseUint(either(percent, digits, (digits + "0")[:2]), 10, 8)
		if d.similarity = max(int(n), 1); err != nil {
			repo.Fail(129, "error: invalid argument to find-renames")
		}
	}
	plumbing := strings.HasPrefix(g.name, "diff-")
	if last := o.last("M", "no-renames"); last == "no-renames" || last == "" && (plumbing || g.Config.Get("diff.renames") == "false") {
		d.similarity = 0
	}
	return d
}

// choose finds the renames among changes, and filters them.
func (d *differ) choose(changes []diff.Change) []diff.Change {
	if d.o.has("R") {
		for i, c := range changes {
			changes[i].Old, changes[i].New = c.New, c.Old
		}
	}
	if d.o.has("relative") {
		changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return !strings.HasPrefix(c.New.Path, d.g.Prefix) })
		d.Strip = d.g.Prefix
	}
	if d.similarity > 0 {
		changes = diff.Renames(d.Repo, changes, d.similarity)
	}
	filter := d.o.value("diff-filter")
	return slices.DeleteFunc(changes, func(c diff.Change) bool {
		return strings.IndexByte(filter, c.Status()|0x20) >= 0 || filter != strings.ToLower(filter) && strings.IndexByte(filter, c.Status()) < 0 ||
			!d.NameOnly && !d.NameStatus && !d.Differs(c)
	})
}

// finish prints changes, and ends with the status that the options ask for.
func (d *differ) finish(changes []diff.Change, exitCode bool) {
	switch changes = d.choose(changes); {
	case d.o.has("check"):
		exit(either(d.Check(changes), 2, 0))
	case !d.o.has("quiet"):
		d.Print(changes)
	}
	if len(changes) > 0 && (exitCode || d.o.has("quiet", "exit-code")) {
		exit(1)
	}
}

func (g *git) diff(args []string) {
	o := g.parse(args, "cached|staged merge-base no-index quiet exit-code check"+diffOptions)
	d := g.newDiffer(o, true)
	outside := func(name string) bool { return path.IsAbs(name) && !repo.Within(name, g.Root) }
	if operands := o.operands(); o.has("no-index") || len(operands) == 2 && (g.Dir == "" || slices.ContainsFunc(operands, outside)) {
		operands = o.between(2, 2, "diff --no-index <path> <path>")
		repo.Check(g.FS.Chdir(g.cwd))
		g.Root, d.Loose = "", true
		d.finish(g.compareFiles(operands[0], operands[1], true), true)
		return
	}
	g.requireRepo()
	revisions, names := g.splitRevisions(o)
	paths, fromBase := g.Paths(names), o.has("merge-base")
	if len(revisions) == 1 {
		if from, to, dots := cutRange(revisions[0]); dots > 0 {
			revisions, fromBase = []string{from, to}, dots == 3
		} else if commit, found := strings.CutSuffix(to, "^!"); found {
			revisions = []string{commit + "^", commit}
		}
	}
	if fromBase && len(revisions) > 0 {
		other := append(slices.Clip(revisions), "HEAD")[1]
		bases := g.MergeBases(g.commitNamed(revisions[0]), g.commitNamed(other))
		if len(bases) == 0 {
			repo.Die("%s...%s: no merge base", revisions[0], other)
		}
		revisions[0] = bases[0].String()
	}
	switch {
	case len(revisions) > 2:
		unsupported("diff of more than two revisions")
	case len(revisions) == 2:
		d.finish(g.compareRevisions(revisions[0], revisions[1], paths), false)
	case len(revisions) == 1:
		d.finish(g.compareWithIndex(revisions[0], paths, o.has("cached")), false)
	case o.has("cached"):
		d.finish(g.stagedChanges(paths), false)
	default:
		g.requireWorkTree()
		d.finish(d.expandConflicts(g.unstagedChanges(paths)), false)
	}
}

// expandConflicts prints the combined patches of unmerged files, or else adds how each differs from our side.
func (d *differ) expandConflicts(changes []diff.Change) (expanded []diff.Change) {
	for _, c := range changes {
		if c.Status() != 'U' {
			expanded = append(expanded, c)
			continue
		}
		stages := d.g.Index().Stages(c.New.Path)
		if d.Patch && !d.Stat && stages[2].Exists() && stages[3].Exists() && !d.o.has("quiet", "check") {
			c.New.OnDisk = true
			d.Combined([2]repo.Entry(stages[2:]), c.New, true)
			continue
		}
		ours := stages[2]
		if ours.Stage, expanded = 0, append(expanded, c); ours.Exists() && !ours.Same(c.New) {
			expanded = append(expanded, diff.Change{Old: ours, New: c.New})
		}
	}
	return expanded
}

func (g *git) compareWithIndex(revision string, paths *repo.Pathspec, cached bool) []diff.Change {
	files := g.Index().Files(paths)
	if !cached {
		g.requireWorkTree()
		files = diff.Working(g.Repo, files)
	}
	return diff.Lists(g.Files(g.resolve(repo.TreeKind, revision, "bad revision '%s'"), paths), files)
}

func (g *git) compareRevisions(from, to string, paths *repo.Pathspec) []diff.Change {
	blob := func(text string) repo.Entry {
		_, name, found := repo.CutRevision(text)
		return repo.Entry{Path: either(found, name, text), Mode: repo.ModeFile, ID: g.resolve(repo.BlobKind, text, "bad revision '%s'")}
	}
	if g.KindOf(g.objectNamed(from)) == repo.BlobKind {
		return either(blob(from).Same(blob(to)), nil, []diff.Change{{Old: blob(from), New: blob(to)}})
	}
	return diff.Trees(g.Repo, g.resolve(repo.TreeKind, from, "bad revision '%s'"), g.resolve(repo.TreeKind, to, "bad revision '%s'"), paths)
}

// compareFiles compares two files or directories outside any index.
func (g *git) compareFiles(a, b string, named bool) (changes []diff.Change) {
	sides := [2]repo.Entry{{Path: b}, {Path: a}}
	var children []string
	for i, name := range []string{a, b} {
		info, found := g.Lstat(name)
		switch {
		case !found && named:
			repo.Fail(1, "error: Could not access '%s'", name)
		case !found || name == "/dev/null":
		case info.Mode.IsDir():
			for _, entry := range g.ReadDir(name) {
				children = append(children, entry.Name)
			}
		case !info.Mode.IsRegular() && !info.Mode.IsSymlink():
			unsupported("diff --no-index of a pipe or device")
		default:
			release := g.Scope()
			sides[i] = repo.Entry{Path: name, Mode: gitpatch.Mode(info.Mode), OnDisk: true}
			sides[i].ID = g.Hash(repo.BlobKind, g.Content(sides[i]))
			release()
		}
	}
	if !sides[0].Same(sides[1]) {
		g.Reserve(1000 + len(a+b))
		changes = append(changes, diff.Change{Old: sides[0], New: sides[1]})
	}
	slices.Sort(children)
	for _, name := range slices.Compact(children) {
		changes = append(changes, g.compareFiles(strings.TrimSuffix(a, "/")+"/"+name, strings.TrimSuffix(b, "/")+"/"+name, false)...)
	}
	return changes
}

func (g *git) newPlumbingDiffer(o *options) *differ {
	d := g.newDiffer(o, false)
	if !d.Any() && !o.has("s") {
		d.Raw, d.IDLength = true, o.number(40, "abbrev")
	}
	return d
}

func (g *git) diffIndex(args []string) {
	o := g.parse(args, "cached quiet exit-code check"+diffOptions)
	revisions, names := g.splitRevisions(o)
	if len(revisions) != 1 {
		repo.Fail(129, "usage: git diff-index [--cached] <tree-ish> [<path>...]")
	}
	g.newPlumbingDiffer(o).finish(g.compareWithIndex(revisions[0], g.Paths(names), o.has("cached")), false)
}

func (g *git) diffTree(args []string) {
	o := g.parse(args, "r root no-commit-id quiet exit-code check"+diffOptions)
	revisions, names := g.splitRevisions(o)
	d := g.newPlumbingDiffer(o)
	switch {
	case !o.has("r", "p", "stat", "numstat", "shortstat", "summary"):
		unsupported("diff-tree without -r")
	case len(revisions) == 2:
		d.finish(g.compareRevisions(revisions[0], revisions[1], g.Paths(names)), false)
	case len(revisions) != 1:
		repo.Fail(129, "usage: git diff-tree -r <tree-ish> [<tree-ish>] [<path>...]")
	default:
		c := g.Commit(g.commitNamed(revisions[0]))
		if changes := diff.Trees(g.Repo, g.TreeOf(c.FirstParent()), c.Tree, g.Paths(names)); changes != nil && (len(c.Parents) == 1 || c.Parents == nil && o.has("root")) {
			g.say("%s", either(o.has("no-commit-id"), "", c.ID.String()+"\n"))
			d.finish(changes, false)
		}
	}
}
