package cli

import (
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

func (g *git) add(args []string) {
	o := g.parse(args, "A|all u|update f|force n|dry-run v|verbose N|intent-to-add chmod=MODE !p|patch !i|interactive")
	if len(o.operands()) == 0 && !o.has("A", "u") {
		g.warn("Nothing specified, nothing added.\nhint: Maybe you wanted to say 'git add .'?\nhint: Turn this message off by running\nhint: \"git config advice.addEmptyPathspec false\"")
		return
	} else if mode := o.value("chmod"); o.has("chmod") && mode != "+x" && mode != "-x" {
		repo.Die("--chmod param '%s' must be either -x or +x", mode)
	}
	index, paths := g.LockIndex(), g.Paths(o.operands())
	files := index.Files(paths)
	if !o.has("u") {
		untracked, _ := g.Untracked(repo.Scan{Paths: paths, NoRules: o.has("f")})
		for _, name := range untracked {
			files = append(files, repo.Entry{Path: strings.TrimSuffix(name, "/")})
		}
	}
	ignored := g.explainUnmatched(paths)
	for _, old := range files {
		e := either(o.has("n", "N"), g.Working, g.Stage)(old)
		switch {
		case !e.Exists() && !old.Exists():
			repo.Fail(128, "error: '%s/' does not have a commit checked out\nfatal: adding files failed", e.Path)
		case e.Mode == repo.ModeSubmodule && !old.Exists():
			g.warn("warning: adding embedded git repository: %s", e.Path)
		case o.has("N") && old.Exists():
			continue
		case o.has("N"):
			e = repo.Entry{Path: e.Path, Mode: e.Mode, ID: g.Write(repo.BlobKind, nil), Intent: true}
		case o.has("chmod") && e.Mode.IsRegular():
			e.Mode = either(o.value("chmod") == "+x", repo.ModeExecutable, repo.ModeFile)
		}
		if e.Same(old) && old.Stage == 0 && !old.Intent {
			continue
		} else if o.has("n", "v") {
			g.printf("%s '%s'\n", either(e.Exists(), "add", "remove"), e.Path)
		}
		e.Stage = 0
		index.Add(e)
	}
	if !o.has("n") {
		index.Save()
	}
	if ignored != nil {
		repo.Fail(1, "The following paths are ignored by one of your .gitignore files:\n%s\nhint: Use -f if you really want to add them.\n"+
			"hint: Turn this message off by running\nhint: \"git config advice.addIgnoredFile false\"", strings.Join(ignored, "\n"))
	}
}

// explainUnmatched dies of a pathspec that names nothing, and lists those that name what is ignored.
func (g *git) explainUnmatched(paths *repo.Pathspec) (ignored []string) {
	for _, typed := range paths.Unmatched() {
		name := g.Relative(typed)
		if name == "" || typed == ":/" {
			continue
		}
		info, found := g.Stat(name)
		if !found && g.Exists(name) {
			repo.Die("pathspec '%s' is beyond a symbolic link", typed)
		} else if !found {
			repo.Die("pathspec '%s' did not match any files", typed)
		} else if rule, about := g.IgnoreRule(name, info.Mode.IsDir()); rule.Ignores() {
			ignored = append(ignored, about)
		}
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}

// stageTracked brings entries of the index up to date with the work tree.
func (g *git) stageTracked(files []repo.Entry) {
	for _, old := range files {
		if e := g.Stage(old); !e.Same(old) || old.Stage != 0 || old.Intent {
			e.Stage = 0
			g.Index().Add(e)
		}
	}
}

func (g *git) rm(args []string) {
	o := g.parse(args, "cached f|force r n|dry-run quiet|q ignore-unmatch")
	if len(o.operands()) == 0 {
		repo.Die("No pathspec was given. Which files should I remove?")
	}
	index, paths := g.LockIndex(), g.Paths(o.operands())
	files := index.Files(paths)
	if unmatched := paths.Unmatched(); unmatched != nil && !o.has("ignore-unmatch") {
		repo.Die("pathspec '%s' did not match any files", unmatched[0])
	}
	for _, typed := range o.operands() {
		if name := g.Relative(typed); !o.has("r") && (name == "" || len(repo.Below(files, name)) > 0) {
			repo.Die("not removing '%s' recursively without -r", typed)
		}
	}
	if !o.has("f") {
		g.checkRemovable(files, g.Files(g.TreeOf(g.Head().ID), paths), o.has("cached"))
	}
	for _, e := range files {
		g.say("rm '%s'\n", e.Path)
		index.Set(e.Path)
	}
	if o.has("n") {
		return
	}
	for _, e := range either(o.has("cached"), nil, files) {
		g.Delete(e.Path)
	}
	index.Save()
}

func (g *git) checkRemovable(files, committed []repo.Entry, cached bool) {
	var both, staged, local []string
	for _, e := range files {
		now := g.Working(e)
		switch isStaged, isLocal := !repo.Find(committed, e.Path).Same(e), !now.Same(e); {
		case e.Stage != 0 || !now.Exists() || cached && e.Intent:
		case isStaged && isLocal:
			both = append(both, e.Path)
		case isStaged && !cached:
			staged = append(staged, e.Path)
		case isLocal && !cached:
			local = append(local, e.Path)
		}
	}
	complain := func(names []string, problem, advice string) {
		if names != nil {
			g.warn("error: the following %s %s:\n    %s\n(use %s-f to force removal)", either(len(names) == 1, "file has", "files have"), problem, strings.Join(names, "\n    "), advice)
		}
	}
	complain(both, "staged content different from both the\nfile and the HEAD", "")
	complain(staged, "changes staged in the index", "--cached to keep the file, or ")
	complain(local, "local modifications", "--cached to keep the file, or ")
	if len(both)+len(staged)+len(local) > 0 {
		exit(1)
	}
}

func (g *git) mv(args []string) {
	o := g.parse(args, "f|force k n|dry-run v|verbose")
	operands := o.operands()
	if len(operands) < 2 {
		repo.Fail(129, "usage: git mv [<options>] <source>... <destination>")
	}
	index, typedTarget := g.LockIndex(), operands[len(operands)-1]
	target := g.Relative(typedTarget)
	info, _ := g.Stat(path.Clean(target))
	if len(operands) > 2 && !info.Mode.IsDir() {
		repo.Die("destination '%s' is not a directory", target)
	}
	var moves [][2]string
	taken := map[string]bool{}
	for _, typed := range operands[:len(operands)-1] {
		from, to := g.Relative(typed), target
		if info.Mode.IsDir() {
			to = path.Join(target, path.Base(from))
		} else if strings.HasSuffix(typedTarget, "/") && len(repo.Below(index.Entries(), from)) == 0 {
			repo.Die("destination directory does not exist, source=%s, destination=%s/", from, to)
		}
		if problem := either(taken[to], "multiple sources for the same target", g.moveProblem(from, to, o.has("f"))); problem == "" {
			moves, taken[to] = append(moves, [2]string{from, to}), true
		} else if !o.has("k") {
			repo.Die("%s, source=%s, destination=%s", problem, from, to)
		}
	}
	entries := index.Entries()
	defer index.Save() // what was moved before a failure stays moved
	for _, move := range moves {
		from, to := move[0], move[1]
		if o.has("n") {
			g.printf("Checking rename of '%s' to '%s'\nRenaming %[1]s to %[2]s\n", from, to)
			continue
		} else if o.has("v") {
			g.printf("Renaming %s to %s\n", from, to)
		}
		if err := g.FS.Rename(from, to); err != nil {
			repo.Die("renaming '%s' failed: %v", from, err)
		}
		for _, e := range append([]repo.Entry{repo.Find(entries, from)}, repo.Below(entries, from)...) {
			index.Set(e.Path)
			if o.has("v") && e.Path != from {
				g.printf("Renaming %s to %s\n", e.Path, to+e.Path[len(from):])
			}
			e.Path = to + e.Path[len(from):]
			index.Add(e)
		}
	}
}

func (g *git) moveProblem(from, to string, force bool) string {
	entries := g.Index().Entries()
	source, found := g.Stat(from)
	existing, exists := g.Stat(to)
	dir, _ := g.Stat(path.Dir(to))
	switch e := repo.Find(entries, from); {
	case !found:
		return "bad source"
	case repo.Within(to, from):
		return "can not move directory into itself"
	case !repo.ValidPath(to) || !dir.Mode.IsDir() && g.Exists(path.Dir(to)):
		return "invalid destination"
	case source.Mode.IsDir() && !e.Exists() && len(repo.Below(entries, from)) == 0:
		return "source directory is empty"
	case !source.Mode.IsDir() && !e.Exists():
		return "not under version control"
	case e.Stage != 0:
		return "conflicted"
	case exists && (!force || existing.Mode.IsDir() || source.Mode.IsDir()):
		return "destination exists"
	}
	return ""
}

func (g *git) clean(args []string) {
	o := g.parse(args, "f|force n|dry-run d x X quiet|q e|exclude=PATTERN")
	if !o.has("f", "n") && g.Config.Bool("clean.requireforce", true) {
		repo.Die("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
	}
	scan := repo.Scan{Paths: g.pathsOrHere(o.operands()), NoRules: o.has("x"), Excludes: o.values("e"), Ignored: true}
	doomed, spared := g.Untracked(scan)
	if o.has("X") {
		doomed, spared = spared, doomed
	}
	for _, name := range doomed {
		if strings.HasSuffix(name, "/") && len(o.values("f")) < 2 { // a repository within this one needs -ff
			spared = append(spared, name)
		}
	}
	slices.Sort(spared)
	scan.Collapse, scan.EmptyDirs = true, true
	tops, ignoredTops := g.Untracked(scan)
	var remove func(name string)
	remove = func(name string) {
		i, isSpared := slices.BinarySearch(spared, name)
		isDir := strings.HasSuffix(name, "/")
		switch {
		case isSpared || isDir && name != g.Prefix && !o.has("d") && len(o.operands()) == 0:
		case isDir && (name == g.Prefix || i < len(spared) && strings.HasPrefix(spared[i], name)):
			for _, entry := range g.ReadDir(name) {
				remove(name + entry.Name + either(entry.Type.IsDir(), "/", ""))
			}
		case o.has("n"):
			g.say("Would remove %s\n", g.display(name))
		default:
			g.say("Removing %s\n", g.display(name))
			g.RemoveAll(strings.TrimSuffix(name, "/"))
		}
	}
	for _, name := range either(o.has("X"), ignoredTops, tops) {
		remove(name)
	}
}

// anyGlob matches any of the patterns. With none, its answer is ifNone.
func (g *git) anyGlob(patterns []string, ifNone bool) func(string) bool {
	var globs []func(string) bool
	for _, pattern := range patterns {
		globs = append(globs, g.Glob(pattern))
	}
	return func(name string) bool {
		return globs == nil && ifNone || slices.ContainsFunc(globs, func(match func(string) bool) bool { return match(name) })
	}
}
