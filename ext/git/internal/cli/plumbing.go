package cli

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

func (g *git) revParse(args []string) {
	o := g.parse(args, "verify quiet|q short[=N] abbrev-ref symbolic-full-name show-toplevel show-prefix show-cdup git-dir absolute-git-dir git-common-dir git-path=NAME "+
		"is-inside-work-tree is-inside-git-dir is-bare-repository is-shallow-repository")
	single := o.has("verify", "short")
	if single && (len(o.args) != 1 || !g.isRevision(o.args[0])) {
		repo.Check(either[error](g.quiet, &repo.Failure{Status: 1}, &repo.Failure{Status: 128, Text: "fatal: Needed a single revision\n"}))
	}
	for position := range len(o.args) + 1 {
		seen := &options{}
		for _, option := range o.list {
			if option.Operands == position {
				g.printFact(option.Name, option.Value)
			}
			if option.Operands <= position || single {
				seen.list = append(seen.list, option)
			}
		}
		if position < len(o.args) {
			g.printRevision(seen, o.args[position])
		}
	}
}

func (g *git) printFact(name, value string) {
	near := func(dir string) string {
		return either(dir == g.cwd, ".", strings.TrimPrefix(dir, g.cwd+"/"))
	}
	if name == "show-toplevel" {
		g.requireWorkTree()
	}
	if fact, known := map[string]any{
		"show-toplevel": g.Root, "show-prefix": g.Prefix, "show-cdup": strings.Repeat("../", strings.Count(g.Prefix, "/")),
		"git-dir": near(g.Dir), "absolute-git-dir": g.Dir, "git-common-dir": near(g.Common), "git-path": near(g.Path(value)),
		"is-inside-work-tree": g.Root != "", "is-inside-git-dir": repo.Within(g.cwd, g.Dir),
		"is-bare-repository": g.Config.Bool("core.bare", false), "is-shallow-repository": len(g.Shallow()) > 0,
	}[name]; known {
		g.printf("%v\n", fact)
	}
}

func (g *git) printRevision(o *options, text string) {
	if !g.isRevision(text) {
		if g.printf("%s\n", text); !g.Exists(g.absolute(text)) {
			g.unknownRevision(text)
		}
		return
	}
	name, negated := strings.CutPrefix(text, "^")
	switch from, to, dots := cutRange(name); {
	case dots == 3:
		unsupported("rev-parse A...B")
	case dots == 2:
		g.printRevision(o, to)
		g.printRevision(o, "^"+from)
	case o.has("abbrev-ref", "symbolic-full-name"):
		ref := g.RefNamed(name)
		ref = cmp.Or(g.Ref(ref).Target, ref)
		g.printf("%s", around("", either(o.has("abbrev-ref"), repo.ShortRef(ref), ref), "\n"))
	default:
		id := g.objectNamed(name)
		g.printf("%s%s\n", either(negated, "^", ""), g.AbbrevTo(id, either(o.has("short"), o.number(len(g.Abbrev(id)), "short"), 40)))
	}
}

func (g *git) lsFiles(args []string) {
	o := g.parse(args, "c|cached o|others m|modified d|deleted s|stage u|unmerged i|ignored x|exclude=PATTERN exclude-standard directory no-empty-directory z full-name error-unmatch")
	paths := g.pathsOrHere(o.operands())
	if o.has("i") && (!o.has("o", "c") || !o.has("exclude-standard") || o.has("c") && o.has("x")) {
		repo.Die("ls-files -i must be used with --exclude-standard, and either -o or -c")
	}
	show := func(name string) { g.printName(either(o.has("full-name"), name, g.fromHere(name)), o.has("z")) }
	if o.has("o") {
		untracked, ignored := g.Untracked(repo.Scan{
			Paths: paths, NoRules: !o.has("exclude-standard"), Excludes: o.values("x"), Ignored: o.has("i"), Collapse: o.has("directory"), EmptyDirs: !o.has("no-empty-directory"),
		})
		for _, name := range either(o.has("i"), ignored, untracked) {
			show(name)
		}
	}
	for _, e := range g.Index().Entries() {
		if !paths.Match(e.Path) || o.has("u") && e.Stage == 0 {
			continue
		} else if o.has("i") {
			if rule, _ := g.IgnoreRule(e.Path, false); !rule.Ignores() {
				continue
			}
		}
		for _, listed := range []bool{o.has("c", "s", "u") || !o.has("o", "m", "d"), o.has("d") && !g.Working(e).Exists(), o.has("m") && !g.Working(e).Same(e)} {
			if listed && o.has("s", "u") {
				g.printf("%06o %s %d\t", uint32(e.Mode), e.ID, e.Stage)
			}
			if listed {
				show(e.Path)
			}
		}
	}
	if unmatched := paths.Unmatched(); o.has("error-unmatch") && unmatched != nil {
		repo.Fail(1, "error: pathspec '%s' did not match any file(s) known to git\nDid you forget to 'git add'?", unmatched[0])
	}
}

func (g *git) lsTree(args []string) {
	o := g.parse(args, "r d t l|long z name-only|name-status full-name full-tree")
	operands := o.operands()
	if len(operands) == 0 {
		repo.Fail(129, "usage: git ls-tree [<options>] <tree-ish> [<path>...]")
	}
	tree := g.resolve(repo.TreeKind, operands[0], "Not a valid object name %s")
	if o.has("full-tree") {
		g.Prefix = ""
	}
	var wanted []string // one that ends in a slash asks for what the directory holds
	for _, typed := range operands[1:] {
		name := g.Relative(typed)
		wanted = append(wanted, name+either(name != "" && (strings.HasSuffix(typed, "/") || path.Base(typed) == "."), "/", ""))
	}
	g.listTree(o, tree, "", either(wanted == nil, []string{g.Prefix}, wanted))
}

func (g *git) listTree(o *options, tree repo.ID, dir string, wanted []string) {
	defer g.Scope()()
	if len(dir) > vfs.MaxPath {
		repo.Die("tree %s is nested too deeply", tree)
	}
	for e := range g.Tree(tree) {
		name, isTree := dir+e.Path, e.Mode == repo.ModeTree
		leads := isTree && slices.ContainsFunc(wanted, func(w string) bool { return strings.HasPrefix(w, name+"/") })
		if !leads && !slices.ContainsFunc(wanted, func(w string) bool { return repo.Within(name, strings.TrimSuffix(w, "/")) }) {
			continue
		}
		enter := leads || isTree && o.has("r")
		if (!enter || o.has("t") || o.has("d") && o.has("r")) && (isTree || !o.has("d")) {
			g.printTreeEntry(o, e, either(o.has("full-name"), name, g.fromHere(name)))
		}
		if enter {
			g.listTree(o, e.ID, name+"/", wanted)
		}
	}
}

func (g *git) printTreeEntry(o *options, e repo.Entry, name string) {
	defer g.Scope()()
	switch {
	case o.has("name-only"):
	case !o.has("l"):
		g.printf("%06o %s %s\t", uint32(e.Mode), e.Kind(), e.ID)
	case e.Kind() == repo.BlobKind:
		g.printf("%06o blob %s %7d\t", uint32(e.Mode), e.ID, len(g.Content(e)))
	default:
		g.printf("%06o %s %s %7s\t", uint32(e.Mode), e.Kind(), e.ID, "-")
	}
	g.printName(name, o.has("z"))
}

func (g *git) catFile(args []string) {
	o := g.parse(args, "t s e p !batch !batch-check")
	count := either(len(o.list) == 0, 2, 1)
	operands := o.between(count, count, "cat-file (-t | -s | -e | -p | <type>) <object>")
	text := operands[count-1]
	if strings.Contains(text, ":") && !g.isRevision(text) {
		g.unknownRevision(text)
	}
	id := g.objectNamed(text)
	if o.has("e") {
		exit(either(g.Has(id), 0, 1))
	} else if count == 2 {
		id = g.objectNamed(id.String() + "^{" + operands[0] + "}")
	}
	switch kind, data := g.Read(id); {
	case o.has("t"):
		g.printf("%s\n", kind)
	case o.has("s"):
		g.printf("%d\n", len(data))
	case o.has("p") && kind == repo.TreeKind:
		for e := range g.Tree(id) {
			g.printTreeEntry(o, e, e.Path)
		}
	default:
		repo.Must(g.call.Stdout.Write(data))
	}
}

func (g *git) hashObject(args []string) {
	o := g.parse(args, "w stdin")
	if o.has("w") {
		g.requireRepo()
	}
	for _, name := range append(either(o.has("stdin"), []string{"-"}, nil), o.operands()...) {
		g.printf("%s\n", either(o.has("w"), g.Write, g.Hash)(repo.BlobKind, g.readInput(name)))
	}
}

func (g *git) checkIgnore(args []string) {
	o := g.parse(args, "v|verbose quiet|q stdin no-index")
	names, status := o.operands(), 1
	if o.has("stdin") {
		names = strings.FieldsFunc(gnu.View(g.readInput("-")), func(c rune) bool { return c == '\n' })
	} else if len(names) == 0 {
		repo.Die("no path specified")
	}
	for _, typed := range names {
		name := g.Relative(typed)
		info, _ := g.Stat(name)
		rule, _ := g.IgnoreRule(name, info.Mode.IsDir() || strings.HasSuffix(typed, "/"))
		if rule == nil || rule.Negated && !o.has("v") || !o.has("no-index") && repo.Find(g.Index().Entries(), name).Exists() {
			continue
		}
		if status = 0; o.has("v") {
			g.say("%s:%d:%s\t", rule.File, rule.Line, rule.Text)
		}
		g.say("%s\n", g.quote(typed))
	}
	exit(status)
}
