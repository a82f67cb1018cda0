package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/getopt"
)

const logOptions = "n=N graph follow S=TEXT G=PATTERN no-notes no-show-signature !L=RANGE" + walkOptions + prettyOptions + diffOptions

func isEmptyFormat(option getopt.Option) bool {
	return (option.Name == "format" || option.Name == "pretty") && option.HasValue && option.Value == ""
}

// logger prints commits with their changes.
type logger struct {
	*pretty
	walk    *walk
	differ  *differ
	out     io.Writer
	graph   *graph
	pickaxe func(diff.Change) bool
	found   map[repo.ID][]diff.Change // changes that were needed to choose a commit
	started bool
}

func (g *git) newLogger(o *options, w *walk) *logger {
	return &logger{pretty: g.newPretty(o), walk: w, differ: g.newDiffer(o, g.name == "show"), out: g.call.Stdout, pickaxe: w.pickaxe(), found: map[repo.ID][]diff.Change{}}
}

func (g *git) log(args []string) {
	o := g.parse(args, logOptions)
	revisions, paths := g.splitRevisions(o)
	g.newLogger(o, g.newWalk(o, revisions, paths)).run()
}

func (l *logger) run() {
	commits, visible := l.walk.ordered(), map[repo.ID]bool{}
	if l.o.has("graph") {
		if l.o.has("reverse") {
			repo.Die("options '--reverse' and '--graph' cannot be used together")
		}
		commits = slices.Values(slices.Collect(commits))
		for c := range commits {
			visible[c.ID] = true
		}
		l.graph = &graph{out: l.out, pushedFrom: -1}
		l.out, l.differ.Out = l.graph, l.graph
	}
	for c := range l.walk.countOff(commits, l.wanted) {
		l.print(c, visible)
	}
}

// wanted leaves out a commit if its changes are filtered, and none is left.
func (l *logger) wanted(c *repo.Commit) bool {
	if l.pickaxe == nil && !l.o.has("follow", "diff-filter") {
		return true
	} else if len(c.Parents) > 1 && !l.o.has("first-parent") {
		return false
	}
	defer l.g.Scope()()
	changes := l.changes(c)
	if l.found[c.ID] = slices.Clone(changes); len(changes) == 0 {
		delete(l.found, c.ID)
	}
	l.g.Keep(500 * len(changes))
	return len(changes) > 0
}

func (l *logger) changes(c *repo.Commit) []diff.Change {
	if changes, known := l.found[c.ID]; known {
		delete(l.found, c.ID)
		return changes
	}
	from, name := l.g.TreeOf(c.FirstParent()), l.walk.followed
	var changes []diff.Change
	if name == "" {
		changes = l.differ.choose(diff.Trees(l.g.Repo, from, c.Tree, l.walk.paths))
	} else if !l.g.Lookup(from, name).Same(l.g.Lookup(c.Tree, name)) {
		changes = slices.DeleteFunc(l.differ.choose(diff.Trees(l.g.Repo, from, c.Tree, nil)), func(c diff.Change) bool { return !repo.Within(c.New.Path, name) })
		if len(changes) == 1 && changes[0].New.Path == name {
			l.walk.followed = changes[0].Old.Path
		}
	}
	return slices.DeleteFunc(changes, func(c diff.Change) bool { return l.pickaxe != nil && !l.pickaxe(c) })
}

func (l *logger) write(text string) { repo.Must(io.WriteString(l.out, text)) }

// graphParents is the nearest ancestors that are shown.
func (l *logger) graphParents(c *repo.Commit, visible map[repo.ID]bool) (parents []repo.ID) {
	for i, id := range c.Parents {
		for len(l.walk.skipped[id]) > 0 {
			l.g.Work(20)
			id = l.walk.skipped[id][0]
		}
		if visible[id] && !slices.Contains(parents, id) && (i == 0 || !l.o.has("first-parent")) {
			parents = append(parents, id)
		}
	}
	return parents
}

func (l *logger) print(c *repo.Commit, visible map[repo.ID]bool) {
	defer l.g.Scope()()
	gap, blank := l.started && !l.terminated, l.style+l.format == ""
	end := either(l.o.has("z"), "\x00", "\n")
	if l.graph != nil {
		l.g.Work(len(l.graph.lanes) * len(l.graph.lanes))
		l.graph.advance(c.ID, l.graphParents(c, visible), gap && !l.graph.midLine)
		l.differ.Width = l.o.number(80-l.graph.width, "stat")
	}
	l.write(either(gap, end, "") + l.text(c) + either(l.terminated && !blank, end, ""))
	if l.started = true; l.graph != nil {
		l.graph.finish()
	}
	d, isMerge := l.differ, len(c.Parents) > 1 && !l.o.has("first-parent")
	if !d.Any() || isMerge && l.g.name != "show" {
		return
	}
	if changes := l.changes(c); isMerge {
		l.write(either(blank, "", "\n"))
		l.printMerge(c, changes)
	} else if len(changes) > 0 {
		l.write(either(blank || l.style == "oneline", "", either(d.Stat && d.Patch, "---\n", "\n")))
		d.Print(changes)
	}
}

// printMerge shows counts against the first parent, and otherwise only what differs from both.
func (l *logger) printMerge(c *repo.Commit, changes []diff.Change) {
	counts := *l.differ.Printer
	counts.Patch, counts.NameOnly, counts.NameStatus, counts.Raw = false, false, false, false
	counts.Print(changes)
	for _, change := range changes {
		other := diff.Change{Old: l.g.Lookup(l.g.TreeOf(c.Parents[1]), change.New.Path), New: change.New}
		switch d := l.differ; {
		case other.Old.Same(other.New) || other.Old.Mode == repo.ModeTree:
		case len(c.Parents) > 2 || d.Raw:
			unsupported("this combined diff")
		case d.NameOnly || d.NameStatus:
			l.g.printf("%s%s\n", either(d.NameOnly, "", string([]byte{change.Status(), other.Status(), '\t'})), l.g.quote(change.New.Path))
		case d.Patch:
			d.Combined([2]repo.Entry{change.Old, other.Old}, change.New, false)
		}
	}
}

func (g *git) show(args []string) {
	o := g.parse(args, "quiet|q "+logOptions)
	if o.has("quiet") {
		o.list = append(o.list, getopt.Option{Name: "s"})
	}
	revisions, paths := g.splitRevisions(o)
	if o.has("n", "#", "max-count") || slices.ContainsFunc(revisions, func(text string) bool { _, _, dots := cutRange(text); return dots > 0 }) {
		g.newLogger(o, g.newWalk(o, revisions, paths)).run()
		return
	} else if len(revisions) == 0 {
		revisions = []string{g.head().String()}
	}
	l := g.newLogger(o, &walk{g: g, o: o, paths: g.Paths(paths)})
	for _, text := range revisions {
		l.showObject(text, g.objectNamed(text))
	}
}

func (l *logger) showObject(text string, id repo.ID) {
	g := l.g
	defer g.Scope()()
	for ; g.KindOf(id) == repo.TagKind; id = g.Tag(id).Target {
		tag := g.Tag(id)
		g.printf("%stag %s\n%s\n%s", either(l.started, "\n", ""), tag.Name, either(l.style == "oneline" || l.style == "", "", l.person("Tagger", tag.Tagger)), tag.Message)
		l.started = true
	}
	switch kind, data := g.Read(id); kind {
	case repo.BlobKind:
		repo.Must(l.out.Write(data))
	case repo.TreeKind:
		g.printf("tree %s\n\n", text)
		for e := range g.Tree(id) {
			g.printf("%s%s\n", e.Path, either(e.Mode == repo.ModeTree, "/", ""))
		}
	default:
		if c := g.Commit(id); l.walk.paths == nil || len(l.changes(c)) > 0 {
			l.print(c, nil)
		}
	}
}

func (g *git) reflog(args []string) {
	if len(args) > 0 && args[0] == "show" {
		args = args[1:]
	}
	o := g.parse(append([]string{"--oneline"}, args...), "n|max-count=N #"+prettyOptions+diffOptions)
	name := cmp.Or(o.between(0, 1, "reflog [show] [<ref>]")[0], "HEAD")
	if name == "HEAD" {
		g.head()
	} else if g.RefNamed(name) == "" {
		repo.Die(ambiguous, name)
	}
	g.printReflog(o, g.RefNamed(name), name)
}

func (g *git) printReflog(o *options, ref, name string) {
	l := g.newLogger(o, &walk{g: g, o: o})
	for i, entry := range g.Reflog(ref) {
		if i == o.number(-1, "n", "#") {
			break
		}
		l.selector, l.reason = name+"@{"+either(l.date == "", fmt.Sprint(i), g.formatDate(entry.Who.When, l.date))+"}", entry.Reason
		l.print(g.Commit(entry.New), nil)
	}
}

func (g *git) revList(args []string) {
	o := g.parse(args, "n=N count left-right parents abbrev-commit oneline"+walkOptions)
	revisions, paths := g.splitRevisions(o)
	if len(revisions) == 0 && !o.has("all", "branches", "tags", "remotes") {
		repo.Fail(129, "usage: git rev-list [<options>] <commit>... [--] [<path>...]")
	}
	w, left := g.newWalk(o, revisions, paths), map[repo.ID]bool{}
	if o.has("left-right") && !w.left.IsZero() {
		for c := range g.Walk([]repo.ID{w.left}, w.hidden, nil) {
			left[c.ID] = true
		}
	}
	counts := map[bool]int{}
	for c := range w.commits() {
		if counts[left[c.ID]]++; !o.has("count") {
			ids := joinIDs(append([]repo.ID{c.ID}, either(o.has("parents"), c.Parents, nil)...), either(o.has("oneline", "abbrev-commit"), g.Abbrev, repo.ID.String))
			g.printf("%s%s%s\n", either(o.has("left-right"), either(left[c.ID], "<", ">"), ""), ids, either(o.has("oneline"), " "+c.Subject(), ""))
		}
	}
	if o.has("count") {
		g.printf("%s%d\n", either(o.has("left-right"), fmt.Sprint(counts[true], "\t"), ""), counts[false])
	}
}

func (g *git) shortlog(args []string) {
	o := g.parse(args, "s|summary numbered|n e|email"+walkOptions)
	revisions, paths := g.splitRevisions(o)
	subjects := map[string][]string{}
	for c := range g.newWalk(o, revisions, paths).commits() {
		who := either(o.has("e"), c.Author.Person(), c.Author.Name)
		subjects[who] = append(subjects[who], c.Subject())
	}
	authors := slices.Sorted(maps.Keys(subjects))
	if o.has("numbered") {
		slices.SortStableFunc(authors, func(a, b string) int { return len(subjects[b]) - len(subjects[a]) })
	}
	for _, who := range authors {
		if slices.Reverse(subjects[who]); o.has("s") {
			g.printf("%6d\t%s\n", len(subjects[who]), who)
		} else {
			g.printf("%s (%d):\n      %s\n\n", who, len(subjects[who]), strings.Join(subjects[who], "\n      "))
		}
	}
}
