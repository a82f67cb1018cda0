package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// searcher is one run of grep.
type searcher struct {
	g             *git
	o             *options
	matcher       *regex.Matcher
	before, after int
	found         bool
	printed       bool
}

func (g *git) grep(args []string) {
	o := g.parse(args, "e=PATTERN f=FILE i|ignore-case w|word-regexp v|invert-match E|extended-regexp F|fixed-strings P|perl-regexp n|line-number "+
		"l|files-with-matches|name-only L|files-without-match c|count o|only-matching quiet|q h H I a|text r|recursive z|null A|after-context=N B|before-context=N "+
		"C|context=N # m|max-count=N cached untracked full-name color[=WHEN] no-color")
	patterns := o.values("e")
	for _, name := range o.values("f") {
		patterns = append(patterns, strings.TrimSuffix(string(g.readInput(name)), "\n"))
	}
	if patterns == nil && len(o.args) == 0 && len(o.paths) > 0 {
		patterns, o.paths = o.paths[:1], o.paths[1:]
	} else if patterns == nil && len(o.args) == 0 {
		repo.Die("no pattern given")
	} else if patterns == nil {
		patterns, o.args = o.args[:1], o.args[1:]
	}
	flags := regexFlags(o) | regex.Multiline | regex.Grep | either(o.has("w"), regex.WholeWord, 0) | either(g.call.UTF8(), 0, regex.Bytes)
	s := &searcher{g: g, o: o, matcher: repo.Must(regex.CompileAny(g.Meter, strings.Split(strings.Join(patterns, "\n"), "\n"), flags)).Matcher(g.call.Meter)}
	defer s.matcher.Close()
	s.before, s.after = o.number(0, "B", "C", "#"), o.number(0, "A", "C", "#")
	revisions, names := g.splitRevisions(o)
	paths := g.pathsOrHere(names)
	for _, revision := range revisions {
		for _, e := range g.Files(g.resolve(repo.TreeKind, revision, ambiguous), paths) {
			s.search(revision+":", e)
		}
	}
	if len(revisions) == 0 {
		for _, e := range g.filesToSearch(o, paths) {
			s.search("", e)
		}
	}
	exit(either(s.found, 0, 1))
}

func (g *git) filesToSearch(o *options, paths *repo.Pathspec) []repo.Entry {
	g.requireWorkTree()
	files := slices.Clone(g.Index().Files(paths))
	if o.has("untracked") {
		untracked, _ := g.Untracked(repo.Scan{Paths: paths})
		for _, name := range untracked {
			files = append(files, repo.Entry{Path: name, Mode: repo.ModeFile})
		}
		slices.SortFunc(files, func(a, b repo.Entry) int { return strings.Compare(a.Path, b.Path) })
	}
	for i := range files {
		files[i].OnDisk, files[i].Intent = !o.has("cached"), false
	}
	return files
}

func (s *searcher) search(prefix string, e repo.Entry) {
	g, o := s.g, s.o
	defer g.Scope()()
	var data []byte
	found := e.Mode.IsRegular()
	if found && e.OnDisk {
		data, found = g.ReadFile(e.Path)
	} else if found {
		data = g.Content(e)
	}
	binary := repo.IsBinary(data) && !o.has("a")
	if !found || binary && o.has("I") {
		return
	}
	text, limit := gnu.View(data), o.number(-1, "m")
	starts := s.matchingLines(text, either(limit != 0 && (g.quiet || o.has("l", "L") || binary && !o.has("c")), 1, limit))
	if (len(starts) > 0) == o.has("L") {
		return
	}
	name := either(o.has("full-name"), e.Path, g.fromHere(e.Path))
	name, s.found = prefix+either(o.has("z"), name, g.quote(name)), true
	switch {
	case g.quiet:
		exit(0)
	case o.has("l", "L"):
		g.printf("%s%s", name, either(o.has("z"), "\x00", "\n"))
	case o.has("c"):
		g.printf("%s%d\n", s.field(name, ":", o.last("h", "H") != "h"), len(starts))
	case binary:
		g.printf("Binary file %s matches\n", name)
	default:
		s.printLines(name, text, starts)
	}
}

func lineEnd(text string, start int) int {
	if i := strings.IndexByte(text[start:], '\n'); i >= 0 {
		return start + i
	}
	return len(text)
}

// matchingLines lists where the selected lines start.
func (s *searcher) matchingLines(text string, limit int) (starts []int) {
	for at := 0; at < len(text) && len(starts) != limit; {
		start, end, err := s.matcher.FindLine(text, at)
		if repo.Check(err); start < 0 {
			start, end = len(text), len(text)
		}
		for ; s.o.has("v") && at < start && len(starts) != limit; at = lineEnd(text, at) + 1 {
			s.g.Reserve(16)
			starts = append(starts, at)
		}
		if at = end + 1; start < len(text) && !s.o.has("v") {
			s.g.Reserve(16)
			starts = append(starts, start)
		}
	}
	return starts
}

func (s *searcher) field(text, separator string, shown bool) string {
	return either(shown, text+either(s.o.has("z"), "\x00", separator), "")
}

func (s *searcher) printLines(name, text string, starts []int) {
	next, number := 0, 1 // the first line that is not yet printed
	named, numbered := s.o.last("h", "H") != "h", s.o.has("n")
	print := func(separator string) {
		line := text[next:lineEnd(text, next)]
		head := s.field(name, separator, named) + s.field(strconv.Itoa(number), separator, numbered)
		if next, number = next+len(line)+1, number+1; !s.o.has("o") {
			s.g.call.Stdout.Print(head, line, "\n")
		}
		for at := 0; s.o.has("o") && at < len(line); {
			start, end, err := s.matcher.Span(line, at)
			if repo.Check(err); start < 0 || end == start {
				break
			}
			s.g.printf("%s%s\n", head, line[start:end])
			at = end
		}
		repo.Check(s.g.call.Stdout.Err())
	}
	for i, start := range starts {
		from := start
		for n := 0; n < s.before && from > next; n++ {
			from = strings.LastIndexByte(text[:from-1], '\n') + 1
		}
		if s.before+s.after > 0 && s.printed && (i == 0 || from > next) {
			s.g.printf("--\n")
		}
		for next, number = from, number+strings.Count(text[next:from], "\n"); next < start; {
			print("-")
		}
		print(":")
		for n := 0; n < s.after && next < len(text) && (i == len(starts)-1 || next < starts[i+1]); n++ {
			print("-")
		}
		s.printed = true
	}
}
