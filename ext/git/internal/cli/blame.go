package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// origin is a file in a commit, with the lines that may have come from it.
type origin struct {
	commit   *repo.Commit
	file     repo.Entry
	lines    []tracedLine
	previous *origin
}

// tracedLine is a line's number in the final text, and in an origin.
type tracedLine struct {
	final, own int
	origin     *origin
}

func (g *git) blame(args []string) {
	o := g.parse(args, "L=RANGE s e|show-email l t w f|show-name n|show-number root date=STYLE p|porcelain line-porcelain")
	operands := o.between(1, 2, "blame [<options>] [<revision>] [--] <file>")
	revision, name := either(operands[1] == "", "", operands[0]), g.Relative(cmp.Or(operands[1], operands[0]))
	start := &origin{commit: g.Commit(g.resolve(repo.CommitKind, cmp.Or(revision, "HEAD"), "bad revision '%s'"))}
	if start.file = g.Lookup(start.commit.Tree, name); revision == "" && g.Root != "" && repo.Find(g.Index().Entries(), name).Exists() {
		nobody := repo.Signature{Name: "Not Committed Yet", Email: "not.committed.yet", When: g.now()}
		start.commit = &repo.Commit{Parents: []repo.ID{g.head()}, Author: nobody, Committer: nobody, Message: "Version of " + name + " from " + name}
		start.file = g.Working(repo.Find(g.Index().Entries(), name))
	}
	if !start.file.Exists() || start.file.Kind() != repo.BlobKind {
		repo.Die("no such path %s in %s", either(revision == "", "'"+name+"'", name), cmp.Or(revision, "HEAD"))
	}
	text := diff.Lines(g.Repo, g.Content(start.file))
	g.Reserve(200 * text.Len())
	wanted := slices.Repeat([]bool{!o.has("L")}, text.Len())
	for _, spec := range o.values("L") {
		for from, to := g.lineRange(spec, name, text); from < to; from++ {
			wanted[from] = true
		}
	}
	for i := range wanted {
		if wanted[i] {
			start.lines = append(start.lines, tracedLine{final: i, own: i})
		}
	}
	lines := g.trace(start, either(o.has("w"), diff.IgnoreAll, diff.ExactSpace))
	if o.has("p", "line-porcelain") {
		g.printBlamePorcelain(o, lines, text)
	} else {
		g.printBlame(o, lines, text, name)
	}
}

// lineRange reads START,END, in which either may be left out or a /pattern/, and END may be +COUNT or -COUNT.
func (g *git) lineRange(spec, name string, text textdiff.Text) (from, to int) {
	first, last, _ := strings.Cut(spec, ",")
	locate := func(word string, after, otherwise int) int {
		if pattern, found := strings.CutPrefix(word, "/"); found {
			match := g.matcher([]string{strings.TrimSuffix(pattern, "/")}, 0)
			for i := after; i < text.Len(); i++ {
				if match(gnu.View(text.Line(i))) {
					return i + 1
				}
			}
			repo.Die("-L parameter '%s' starting at line %d: No match", word, after+1)
		}
		n, err := strconv.ParseInt(cmp.Or(word, strconv.Itoa(otherwise)), 10, 32)
		if err != nil || n == 0 || n < 0 && after == 0 {
			repo.Die("invalid -L range '%s'", spec)
		}
		return int(n) + either(strings.HasPrefix(word, "+"), after-1, either(n < 0, after+1, 0))
	}
	if from = locate(first, 0, 1); from > text.Len() {
		repo.Die("file %s has only %s", name, gnu.Counted(text.Len(), "line"))
	}
	to = locate(last, from, text.Len())
	return max(min(from, to), 1) - 1, min(max(from, to), text.Len())
}

// trace hands each line to the parents that have it, and returns the lines in order with the origins that kept them.
func (g *git) trace(start *origin, spacing diff.Spacing) (traced []tracedLine) {
	waiting := map[repo.ID][]*origin{start.commit.ID: {start}}
	var queue repo.Queue
	for queue.Push(start.commit); queue.Len() > 0; {
		c := queue.Pop()
		origins := waiting[c.ID]
		delete(waiting, c.ID)
		for _, own := range origins {
			for _, parent := range g.parentOrigins(own) {
				own.previous = cmp.Or(own.previous, parent)
				passed, id := g.passLines(own, parent, spacing), parent.commit.ID
				if len(passed) == 0 {
					continue
				} else if waiting[id] == nil {
					queue.Push(parent.commit)
				}
				if i := slices.IndexFunc(waiting[id], func(other *origin) bool { return other.file.Path == parent.file.Path }); i >= 0 {
					waiting[id][i].lines = append(waiting[id][i].lines, passed...)
				} else {
					parent.lines, waiting[id] = passed, append(waiting[id], parent)
				}
			}
			for _, line := range own.lines {
				traced = append(traced, tracedLine{line.final, line.own, own})
			}
			own.lines = nil
		}
	}
	slices.SortFunc(traced, func(a, b tracedLine) int { return a.final - b.final })
	return traced
}

// parentOrigins finds the file in each parent, through renames. One that has it unchanged takes all.
func (g *git) parentOrigins(own *origin) (parents []*origin) {
	defer g.Scope()()
	for _, id := range own.commit.Parents {
		g.Keep(256)
		parent := &origin{commit: g.Commit(id), file: g.Lookup(g.TreeOf(id), own.file.Path)}
		if !parent.file.Exists() {
			var changes []diff.Change
			if own.commit.ID.IsZero() {
				changes = g.stagedChanges(nil)
			} else {
				changes = diff.Trees(g.Repo, parent.commit.Tree, own.commit.Tree, nil)
			}
			changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return c.New.Exists() && c.New.Path != own.file.Path })
			for _, c := range diff.Renames(g.Repo, changes, diff.DefaultSimilarity) {
				parent.file = either(c.Status() == 'R', c.Old, parent.file)
			}
		}
		if parent.file.ID == own.file.ID {
			return []*origin{parent}
		} else if parent.file.Exists() && parent.file.Kind() == repo.BlobKind {
			parents = append(parents, parent)
		}
	}
	return parents
}

// passLines takes from own the lines that parent has too.
func (g *git) passLines(own, parent *origin, spacing diff.Spacing) (passed []tracedLine) {
	lines := own.lines
	if own.lines = nil; own.file.ID == parent.file.ID || lines == nil {
		return lines
	}
	defer g.Scope()()
	edits := diff.Edits(g.Repo, diff.Lines(g.Repo, g.Content(parent.file)), diff.Lines(g.Repo, g.Content(own.file)), spacing)
	g.Work(20 * len(lines))
	slices.SortFunc(lines, func(a, b tracedLine) int { return a.own - b.own })
	passed, shift := lines[:0], 0
	for _, line := range lines {
		for ; len(edits) > 0 && edits[0].New.End <= line.own; edits = edits[1:] {
			shift = edits[0].Old.End - edits[0].New.End
		}
		if len(edits) > 0 && edits[0].New.Start <= line.own {
			own.lines = append(own.lines, line)
		} else {
			passed = append(passed, tracedLine{final: line.final, own: line.own + shift})
		}
	}
	return passed
}

func (g *git) printBlame(o *options, lines []tracedLine, text textdiff.Text, name string) {
	author := func(c *repo.Commit) string { return either(o.has("e"), "<"+c.Author.Email+">", c.Author.Name) }
	var authors, paths, last, lastOwn int
	showPaths, digits := o.has("f"), either(o.has("l"), 40, len(g.Abbrev(repo.EmptyTree))+1)
	for _, line := range lines {
		authors, paths = max(authors, gnu.Width(author(line.origin.commit))), max(paths, len(line.origin.file.Path))
		last, lastOwn, showPaths = line.final+1, max(lastOwn, line.own+1), showPaths || line.origin.file.Path != name
	}
	style := either(o.has("t"), "raw", cmp.Or(o.value("date"), "iso"))
	for _, line := range lines {
		c := line.origin.commit
		head := (either(c.Parents == nil && !o.has("root"), "^", "") + c.ID.String())[:min(digits, 40)]
		if showPaths {
			head += " " + padRight(line.origin.file.Path, paths)
		}
		if o.has("n") {
			head += fmt.Sprintf(" %*d", len(strconv.Itoa(lastOwn)), line.own+1)
		}
		if !o.has("s") {
			head += fmt.Sprintf(" (%s%*s %-*s", author(c), authors-gnu.Width(author(c)), "", either(style == "relative", 22, 0), g.formatDate(c.Author.When, style))
		}
		g.printf("%s %*d) %s\n", head, len(strconv.Itoa(last)), line.final+1, strings.TrimSuffix(gnu.View(text.Line(line.final)), "\n"))
	}
}

func (g *git) printBlamePorcelain(o *options, lines []tracedLine, text textdiff.Text) {
	described, left := map[repo.ID]bool{}, 0
	for i, line := range lines {
		c := line.origin.commit
		if g.printf("%s %d %d", c.ID, line.own+1, line.final+1); left == 0 {
			for i+left < len(lines) && lines[i+left] == (tracedLine{line.final + left, line.own + left, line.origin}) {
				left++
			}
			g.printf(" %d", left)
		}
		if left--; !described[c.ID] || o.has("line-porcelain") {
			described[c.ID] = true
			for j, who := range []repo.Signature{c.Author, c.Committer} {
				g.printf("\n%s %s\n%[1]s-mail <%[3]s>\n%[1]s-time %[4]d\n%[1]s-tz %[5]s", either(j == 0, "author", "committer"), who.Name, who.Email, who.When.Unix(), who.When.Format("-0700"))
			}
			g.printf("\nsummary %s%s", c.Subject(), either(c.Parents == nil && !o.has("root"), "\nboundary", ""))
			if previous := line.origin.previous; previous != nil {
				g.printf("\nprevious %s %s", previous.commit.ID, g.quote(previous.file.Path))
			}
			g.printf("\nfilename %s", g.quote(line.origin.file.Path))
		}
		g.printf("\n\t%s\n", strings.TrimSuffix(gnu.View(text.Line(line.final)), "\n"))
	}
}
