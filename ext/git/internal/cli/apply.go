package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gitpatch"
	"github.com/whelk-sh/whelk/internal/textpatch"
	"github.com/whelk-sh/whelk/vfs"
)

// patcher works out every file before it writes any.
type patcher struct {
	g       *git
	o       *options
	results map[string]gitpatch.File
}

func (g *git) apply(args []string) {
	o := g.parse(args, "check cached index R|reverse p=N directory=DIR stat numstat summary apply v|verbose quiet|q whitespace=ACTION ignore-whitespace|ignore-space-change "+
		"unidiff-zero allow-empty include=PATTERN exclude=PATTERN !3|3way !reject !recount")
	if action := o.value("whitespace"); action != "" && action != "nowarn" && action != "warn" {
		unsupported("--whitespace=" + action)
	}
	if o.has("cached", "index") {
		g.requireRepo()
		g.LockIndex()
	} else if g.Root == "" {
		g.Root = g.cwd
	}
	p := &patcher{g, o, map[string]gitpatch.File{}}
	files := p.read()
	if o.has("stat", "numstat", "summary") {
		if p.summarize(files); !o.has("apply", "check") {
			return
		}
	}
	failed := false
	for _, f := range files {
		if o.has("v") {
			g.warn("Checking patch %s...", cmp.Or(f.New.Name, f.Old.Name))
		}
		if problem := p.prepare(f); problem != "" {
			failed = true
			g.note("error: %s", problem)
		}
	}
	if failed || o.has("check") {
		exit(either(failed, 1, 0))
	}
	p.write()
	for _, f := range either(o.has("v"), files, nil) {
		g.warn("Applied patch %s cleanly.", cmp.Or(f.New.Name, f.Old.Name))
	}
}

// read parses the patches, and turns their names into paths from the root, or "" for no file.
func (p *patcher) read() (files []*textpatch.File) {
	g, o := p.g, p.o
	included, excluded, count := g.anyGlob(o.values("include"), true), g.anyGlob(o.values("exclude"), false), 0
	for _, name := range either(len(o.operands()) == 0, []string{"-"}, o.operands()) {
		data := g.readInput(name)
		parser := textpatch.NewParser(g.Meter, data)
		parser.KeepCR = true
		for f, err := parser.Next(); !errors.Is(err, io.EOF); f, err = parser.Next() {
			if bad, ok := errors.AsType[textpatch.SyntaxError](err); ok || parser.Truncated {
				repo.Fail(128, "error: corrupt patch: %s", cmp.Or(string(bad), "it ends in the middle of a line"))
			} else if repo.Check(err); f.Format != textpatch.Unified {
				unsupported("a binary or non-unified patch")
			}
			p.settleNames(f)
			if count++; o.has("R") {
				f.Reverse()
			}
			if name := cmp.Or(f.New.Name, f.Old.Name); strings.HasPrefix(name, g.Prefix) && included(name) && !excluded(name) {
				files = append(files, f)
			}
		}
	}
	if count == 0 && !o.has("allow-empty") {
		repo.Fail(128, "error: No valid patches in input (allow with \"--allow-empty\")")
	}
	return files
}

func (p *patcher) settleNames(f *textpatch.File) {
	for _, side := range []*textpatch.Side{&f.Old, &f.New} {
		if side.Absent {
			side.Name = ""
			continue
		}
		name := textpatch.Strip(side.Name, max(p.o.number(either(strings.Contains(side.Name, "/"), 1, 0), "p"), 0))
		side.Name = either(f.Git, "", p.g.Prefix) + around("", strings.TrimSuffix(p.o.value("directory"), "/"), "/") + name
		repo.CheckPath(side.Name)
	}
	if f.Old.Absent && f.New.Absent {
		repo.Fail(128, "error: the patch names no file")
	} else if !f.Git && !f.Old.Absent && !f.New.Absent {
		f.Old.Name = f.New.Name
	}
}

// current is a file as the patches so far leave it.
func (p *patcher) current(name string) (f gitpatch.File, problem string) {
	if f, patched := p.results[name]; patched || name == "" {
		return f, ""
	}
	e := repo.Entry{Path: name}
	if !p.o.has("cached", "index") {
		e = p.g.Working(e)
	} else if e = repo.Find(p.g.Index().Entries(), name); !p.o.has("cached") && p.g.Dirty(e) {
		problem = name + either(e.Exists(), ": does not match index", ": already exists in working directory")
	}
	return gitpatch.File{Mode: e.Mode, Data: p.g.Content(e)}, problem
}

func (p *patcher) prepare(f *textpatch.File) (problem string) {
	old, problem := p.current(f.Old.Name)
	existing, otherProblem := p.current(f.New.Name)
	creates := f.Old.Absent || old.Mode == 0 && !f.Git && f.Old.Empty
	switch {
	case problem+otherProblem != "":
		return cmp.Or(problem, otherProblem)
	case old.Mode == 0 && !creates:
		return f.Old.Name + either(p.o.has("cached", "index"), ": does not exist in index", ": No such file or directory")
	case f.New.Name != f.Old.Name && existing.Mode != 0:
		return f.New.Name + ": already exists in " + either(p.o.has("cached", "index"), "index", "working directory")
	case !f.New.Absent && !p.o.has("cached") && p.obstructed(f.New.Name):
		return "affected file '" + f.New.Name + "' is beyond a symbolic link or a file, or is a directory"
	}
	if f.Old.Mode != 0 && old.Mode != 0 && vfs.Mode(f.Old.Mode) != old.Mode {
		p.g.note("warning: %s has type %o, expected %o", f.Old.Name, uint32(old.Mode), f.Old.Mode)
	}
	target := repo.Must(textpatch.NewTarget(p.g.Meter, old.Data))
	target.LooseSpace = p.o.has("ignore-whitespace")
	for i := range f.Hunks {
		h, hasContext := &f.Hunks[i], !p.o.has("unidiff-zero")
		_, after := h.Context()
		atStart := h.OldStart == 0 || h.OldStart == 1 && hasContext
		if at := repo.Must(target.LocateWhole(h, atStart, after == 0 && hasContext)); at == 0 || !target.Apply(h, at) {
			return fmt.Sprintf("patch failed: %s:%d\nerror: %[1]s: patch does not apply", f.Old.Name, h.OldStart)
		}
	}
	result := gitpatch.File{Mode: gitpatch.Mode(cmp.Or(vfs.Mode(either(f.New.Mode == f.Old.Mode, 0, f.New.Mode)), old.Mode, repo.ModeFile)), Data: repo.Must(target.Result())}
	if !result.Mode.IsRegular() && !result.Mode.IsSymlink() {
		unsupported("a patch to a submodule")
	} else if f.New.Absent && len(result.Data) > 0 {
		return "removal patch leaves file contents\nerror: " + f.Old.Name + ": patch does not apply"
	}
	if !f.Old.Absent && !f.Copy {
		p.results[f.Old.Name] = gitpatch.File{}
	}
	if !f.New.Absent {
		p.results[f.New.Name] = result
	}
	return ""
}

// obstructed reports whether a path is a directory, or has a file or link above it, once the patches so far are applied.
func (p *patcher) obstructed(name string) bool {
	for i := range len(name) + 1 {
		if i < len(name) && name[i] != '/' {
			continue
		}
		info, found := p.g.Stat(name[:i])
		if f, patched := p.results[name[:i]]; patched {
			info.Mode, found = f.Mode, f.Mode != 0
		}
		if found && info.Mode.IsDir() == (i == len(name)) {
			return true
		}
	}
	return false
}

func (p *patcher) write() {
	g, staged := p.g, p.o.has("cached", "index")
	for _, removals := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(p.results)) {
			f := p.results[name]
			e := repo.Entry{Path: name, Mode: f.Mode}
			if e.Exists() == removals {
				continue
			} else if staged && e.Exists() {
				e.ID = g.Write(repo.BlobKind, f.Data)
			}
			if !p.o.has("cached") && removals {
				g.Delete(name)
			} else if !p.o.has("cached") {
				e = g.Place(e, f.Data)
			}
			if staged {
				g.Index().Add(e)
			}
		}
	}
	if staged {
		g.Index().Save()
	}
}

func (p *patcher) summarize(files []*textpatch.File) {
	var names []string
	var counts [][2]int
	var total [2]int
	width, most := 0, 1
	for _, f := range files {
		var n [2]int
		for i := range f.Hunks {
			f.Hunks[i].Walk(func(mark byte, _ []byte) {
				if side := strings.IndexByte("+-", mark); side >= 0 {
					n[side]++
					total[side]++
				}
			})
		}
		name := p.g.quote(cmp.Or(f.New.Name, f.Old.Name))
		names, counts, width, most = append(names, name), append(counts, n), min(max(width, len(name)), 50), max(most, n[0]+n[1])
	}
	for i, n := range either(p.o.has("stat"), counts, nil) {
		scale := func(lines int) int { return (lines*min(most, 70-width) + most/2) / most }
		p.g.printf(" %-*s |%5d %s%s\n", width, names[i], n[0]+n[1], strings.Repeat("+", scale(n[0])), strings.Repeat("-", scale(n[0]+n[1])-scale(n[0])))
	}
	if p.o.has("stat") {
		p.g.printf("%s", diff.Totals(len(files), total[0], total[1]))
	}
	for i, n := range either(p.o.has("numstat"), counts, nil) {
		p.g.printf("%d\t%d\t%s\n", n[0], n[1], names[i])
	}
	for i, f := range either(p.o.has("summary"), files, nil) {
		if f.Old.Absent || f.New.Absent {
			p.g.printf(" %s mode %06o %s\n", either(f.Old.Absent, "create", "delete"), cmp.Or(f.New.Mode, f.Old.Mode, uint32(repo.ModeFile)), names[i])
		} else if f.Old.Name != f.New.Name {
			p.g.printf(" %s %s => %s\n", either(f.Copy, "copy", "rename"), f.Old.Name, f.New.Name)
		} else if f.Old.Mode != f.New.Mode {
			p.g.printf(" mode change %06o => %06o %s\n", f.Old.Mode, f.New.Mode, names[i])
		}
	}
}
