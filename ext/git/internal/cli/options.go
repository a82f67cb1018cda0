package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/getopt"
)

// options is a parsed command line. An option goes by the first name of its entry.
type options struct {
	list   []getopt.Option
	args   []string // the operands before any "--"
	paths  []string // and after it
	dashes bool
}

// parse reads args by the entries of a [getopt.Spec], parted by spaces.
func (g *git) parse(args []string, entries string) *options {
	o := &options{}
	if i := slices.Index(args, "--"); i >= 0 {
		args, o.paths, o.dashes = args[:i], args[i+1:], true
	}
	spec := getopt.Spec{Usage: g.name + " [OPTION]... [ARGUMENT]...", Options: strings.Fields(entries), Status: 129, HelpLetter: 'h'}
	var err error
	o.list, o.args, err = spec.ParseArgs(g.call, args)
	repo.Check(err)
	if when := o.value("color"); o.last("color", "no-color") == "color" && when != "never" && when != "auto" && when != "false" {
		unsupported("--color")
	}
	g.quiet = g.quiet || o.has("quiet")
	return o
}

// last is whichever of the names was given last, or "".
func (o *options) last(names ...string) string {
	for _, option := range slices.Backward(o.list) {
		if slices.Contains(names, option.Name) {
			return option.Name
		}
	}
	return ""
}

func (o *options) has(names ...string) bool { return o.last(names...) != "" }

func (o *options) values(names ...string) (values []string) {
	for _, option := range o.list {
		if slices.Contains(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

func (o *options) value(names ...string) string {
	if values := o.values(names...); values != nil {
		return values[len(values)-1]
	}
	return ""
}

func (o *options) number(otherwise int, names ...string) int {
	text := o.value(names...)
	if text == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		repo.Die("'%s': not an integer", text)
	}
	return int(n)
}

// operands is all of them, on both sides of "--".
func (o *options) operands() []string { return slices.Concat(o.args, o.paths) }

// between returns the operands, padded to most, and fails unless there are least to most.
func (o *options) between(least, most int, usage string) []string {
	operands := o.operands()
	if len(operands) < least || len(operands) > most {
		repo.Fail(129, "usage: git %s", usage)
	}
	return append(operands, make([]string, most-len(operands))...)
}

const ambiguous = "ambiguous argument '%s': unknown revision or path not in the working tree.\n" +
	"Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"

// cutRange splits A..B or A...B, in which HEAD may be left out.
func cutRange(text string) (from, to string, dots int) {
	revision, _, _ := repo.CutRevision(text)
	from, to, found := strings.Cut(revision, "..")
	if !found || text == ".." || revision != text {
		return "", text, 0
	}
	to, three := strings.CutPrefix(to, ".")
	return either(from == "", "HEAD", from), either(to == "", "HEAD", to), either(three, 3, 2)
}

func (g *git) isRevision(text string) bool {
	from, to, dots := cutRange(strings.TrimSuffix(strings.TrimPrefix(text, "^"), "^!"))
	_, ok := g.Resolve(to)
	if ok && dots > 0 {
		_, ok = g.Resolve(from)
	}
	return ok
}

// splitRevisions tells the operands that are revisions from those that are paths.
func (g *git) splitRevisions(o *options) (revisions, paths []string) {
	count := 0
	for count < len(o.args) && g.isRevision(o.args[count]) {
		count++
	}
	for _, name := range o.args[count:] {
		if o.dashes {
			repo.Die("bad revision '%s'", name)
		} else if !g.Exists(g.absolute(name)) && !strings.ContainsAny(name, "*?[") && !strings.HasPrefix(name, ":") {
			g.unknownRevision(name)
		}
	}
	return o.args[:count], slices.Concat(o.args[count:], o.paths)
}

func (g *git) unknownRevision(text string) {
	if revision, name, found := repo.CutRevision(text); found && revision != "" {
		if _, ok := g.Resolve(revision); !ok {
			repo.Die("invalid object name '%s'.", revision)
		} else if g.Exists(g.absolute(name)) {
			repo.Die("path '%s' exists on disk, but not in '%s'", name, revision)
		}
		repo.Die("path '%s' does not exist in '%s'", name, revision)
	}
	repo.Die(ambiguous, text)
}

// resolve finds an object of the wanted kind, or dies with a complaint that has a %s.
func (g *git) resolve(want repo.Kind, text, complaint string) repo.ID {
	id, ok := g.ResolveTo(want, text)
	if !ok {
		repo.Die(complaint, text)
	}
	return id
}

func (g *git) commitNamed(text string) repo.ID { return g.resolve(repo.CommitKind, text, ambiguous) }

func (g *git) objectNamed(text string) repo.ID {
	id, ok := g.Resolve(text)
	if !ok {
		repo.Die("Not a valid object name %s", text)
	}
	return id
}

// head is the current commit, which must exist.
func (g *git) head() repo.ID {
	head := g.Head()
	if head.ID.IsZero() {
		repo.Die("your current branch '%s' does not have any commits yet", repo.ShortRef(head.Target))
	}
	return head.ID
}
