package cli

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

const walkOptions = " max-count=N # skip=N all branches tags remotes not since|after=DATE until|before=DATE author=PATTERN committer=PATTERN grep=PATTERN " +
	"i|regexp-ignore-case E|extended-regexp F|fixed-strings P|perl-regexp all-match invert-grep merges no-merges min-parents=N max-parents=N " +
	"first-parent reverse topo-order date-order no-walk "

// walk is a choice of commits.
type walk struct {
	g            *git
	o            *options
	tips, hidden []repo.ID
	left         repo.ID // of A...B
	paths        *repo.Pathspec
	followed     string                // the file of --follow, under its name at this point
	skipped      map[repo.ID][]repo.ID // commits that leave the paths as they were, and where the walk went on
}

func (g *git) newWalk(o *options, revisions, paths []string) *walk {
	w := &walk{g: g, o: o, paths: g.Paths(paths), skipped: map[repo.ID][]repo.ID{}}
	add := func(position int, hide bool, ids ...repo.ID) {
		for _, option := range o.list {
			hide = hide != (option.Name == "not" && option.Operands <= position)
		}
		list := either(hide, &w.hidden, &w.tips)
		*list = append(*list, ids...)
	}
	negated := false
	for _, option := range o.list {
		negated = negated != (option.Name == "not")
		if prefix, ok := map[string]string{"all": "refs/", "branches": repo.Heads, "tags": repo.Tags, "remotes": repo.Remotes}[option.Name]; ok {
			add(-1, negated, g.CommitsOf(append(g.Refs(prefix), either(option.Name == "all", g.Head(), repo.Ref{})))...)
		}
	}
	for i, text := range revisions {
		text, hide := strings.CutPrefix(text, "^")
		text, alone := strings.CutSuffix(text, "^!")
		from, to, dots := cutRange(text)
		tip := g.commitNamed(to)
		switch {
		case alone:
			add(i, true, g.Commit(tip).Parents...)
		case dots == 2:
			add(i, true, g.commitNamed(from))
		case dots == 3:
			w.left = g.commitNamed(from)
			add(i, false, w.left)
			add(i, true, g.MergeBases(w.left, tip)...)
		}
		add(i, hide, tip)
	}
	if len(revisions) == 0 && !o.has("all", "branches", "tags", "remotes") {
		w.tips = []repo.ID{g.head()}
	}
	if o.has("no-walk") && len(paths) > 0 {
		unsupported("--no-walk with paths")
	} else if o.has("follow") {
		if len(paths) != 1 {
			repo.Die("--follow requires exactly one pathspec")
		}
		w.followed, w.paths = g.Relative(paths[0]), nil
	}
	return w
}

// follow simplifies history as git does: it goes on only to a parent that has the same paths, if there is one.
func (w *walk) follow(c *repo.Commit) []repo.ID {
	parents := c.Parents[:min(len(c.Parents), either(w.o.has("first-parent"), 1, len(c.Parents)))]
	if w.o.has("no-walk") && w.hidden == nil {
		return nil
	} else if w.paths == nil {
		return parents
	}
	for i, parent := range either(len(parents) == 0, []repo.ID{{}}, parents) {
		if w.g.CompareTrees(w.g.TreeOf(parent), c.Tree, w.paths, func(_, _ repo.Entry) bool { return false }) {
			parents = parents[i:min(i+1, len(parents))]
			w.skipped[c.ID] = parents
			break
		}
	}
	return parents
}

func (g *git) matcher(patterns []string, flags regex.Flags) func(string) bool {
	m := repo.Must(regex.CompileAny(g.Meter, patterns, flags|regex.Multiline)).Matcher(g.call.Meter)
	return func(text string) bool { return repo.Must(m.Match(text)) }
}

func regexFlags(o *options) regex.Flags {
	return either(o.has("i"), regex.IgnoreCase, 0) | map[string]regex.Flags{"E": regex.Extended, "F": regex.Literal, "P": regex.Perl}[o.last("E", "F", "P")]
}

func (w *walk) filters() (tests []func(*repo.Commit) bool) {
	g, o := w.g, w.o
	least, most := o.number(either(o.has("merges"), 2, 0), "min-parents"), o.number(either(o.has("no-merges"), 1, -1), "max-parents")
	tests = append(tests, func(c *repo.Commit) bool {
		_, skipped := w.skipped[c.ID]
		return !skipped && len(c.Parents) >= least && (most < 0 || len(c.Parents) <= most)
	})
	for name, outside := range map[string]int{"since": -1, "until": 1} {
		if o.has(name) {
			limit := g.parseDate(o.value(name))
			tests = append(tests, func(c *repo.Commit) bool { return c.Committer.When.Compare(limit) != outside })
		}
	}
	for _, role := range []string{"author", "committer"} {
		if o.has(role) {
			match := g.matcher(o.values(role), regexFlags(o))
			tests = append(tests, func(c *repo.Commit) bool { return match(either(role == "author", c.Author, c.Committer).Person()) })
		}
	}
	patterns := o.values("grep")
	for group := range slices.Chunk(patterns, either(o.has("all-match"), 1, len(patterns)+1)) {
		match := g.matcher(group, regexFlags(o))
		tests = append(tests, func(c *repo.Commit) bool { return match(c.Message) != o.has("invert-grep") })
	}
	return tests
}

// pickaxe returns a test for the changes that -S or -G look for, or nil.
func (w *walk) pickaxe() func(diff.Change) bool {
	g, o := w.g, w.o
	switch needle := []byte(o.value("S")); {
	case o.has("S"):
		fold := either(o.has("i"), bytes.ToLower, func(text []byte) []byte { return text })
		return func(c diff.Change) bool {
			defer g.Scope()()
			return bytes.Count(fold(g.Content(c.Old)), fold(needle)) != bytes.Count(fold(g.Content(c.New)), fold(needle))
		}
	case o.has("G"):
		match := g.matcher(o.values("G"), regex.Extended|regexFlags(o)&regex.IgnoreCase)
		return func(c diff.Change) bool {
			defer g.Scope()()
			a, b := diff.Lines(g.Repo, g.Content(c.Old)), diff.Lines(g.Repo, g.Content(c.New))
			for _, e := range diff.Edits(g.Repo, a, b, diff.ExactSpace) {
				if e.Old.Len() > 0 && match(gnu.View(a.Lines(e.Old))) || e.New.Len() > 0 && match(gnu.View(b.Lines(e.New))) {
					return true
				}
			}
			return false
		}
	}
	return nil
}

// ordered yields the commits that pass the filters, before they are counted off.
func (w *walk) ordered() iter.Seq[*repo.Commit] {
	all, tests := w.g.Walk(w.tips, w.hidden, w.follow), w.filters()
	if w.o.has("graph", "topo-order", "date-order") {
		all = slices.Values(childrenFirst(slices.Collect(all), w.o.has("date-order")))
	}
	return func(yield func(*repo.Commit) bool) {
		for c := range all {
			if !slices.ContainsFunc(tests, func(test func(*repo.Commit) bool) bool { return !test(c) }) && !yield(c) {
				return
			}
		}
	}
}

// countOff applies --skip, --max-count and --reverse to the commits that wanted accepts.
func (w *walk) countOff(commits iter.Seq[*repo.Commit], wanted func(*repo.Commit) bool) iter.Seq[*repo.Commit] {
	counted := func(yield func(*repo.Commit) bool) {
		skip, left := w.o.number(0, "skip"), w.o.number(-1, "max-count", "n", "#")
		for c := range commits {
			if left == 0 {
				return
			} else if wanted != nil && !wanted(c) {
				continue
			} else if skip--; skip >= 0 {
				continue
			}
			if left--; !yield(c) || left == 0 {
				return
			}
		}
	}
	if !w.o.has("reverse") {
		return counted
	}
	list := slices.Collect(counted)
	slices.Reverse(list)
	return slices.Values(list)
}

func (w *walk) commits() iter.Seq[*repo.Commit] { return w.countOff(w.ordered(), nil) }

// childrenFirst puts no commit before its children. Unless byDate is set, it keeps each line of history together.
func childrenFirst(commits []*repo.Commit, byDate bool) (sorted []*repo.Commit) {
	byID, children := map[repo.ID]*repo.Commit{}, map[repo.ID]int{}
	for _, c := range commits {
		byID[c.ID] = c
		for _, parent := range c.Parents {
			children[parent]++
		}
	}
	var stack []*repo.Commit
	var queue repo.Queue
	ready := either(byDate, queue.Push, func(c *repo.Commit) { stack = append(stack, c) })
	for _, c := range commits {
		if children[c.ID] == 0 {
			ready(c)
		}
	}
	for slices.Reverse(stack); len(stack)+queue.Len() > 0; {
		var c *repo.Commit
		if byDate {
			c = queue.Pop()
		} else {
			c, stack = stack[len(stack)-1], stack[:len(stack)-1]
		}
		sorted = append(sorted, c)
		for _, parent := range c.Parents {
			if children[parent]--; children[parent] == 0 && byID[parent] != nil {
				ready(byID[parent])
			}
		}
	}
	return sorted
}
