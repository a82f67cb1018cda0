package rg

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
)

type walker struct {
	overrides, types, global, extra []rule
	globsRequired, typeRequired     bool
	matchers                        []*regex.Matcher // of all rules in force
	fromStdin                       bool
	workDir                         string     // with a final slash
	above                           []vfs.Info // the directories being walked
	output                          vfs.Info
	toFile                          bool
}

// entry is a file, under the path to print and the one that ignore rules see.
type entry struct {
	path, absolute string
	mode           vfs.Mode
}

func (e entry) relative() string { return strings.TrimPrefix(e.path, "./") }

func (r *ripgrep) isDir(path string) bool {
	info, err := r.call.FS.Stat(path)
	return err == nil && info.Mode.IsDir()
}

func (r *ripgrep) stdinIsReadable() bool {
	file := r.call.Stdin.File()
	if file == nil || file.IsTerminal() || slices.Contains(r.call.Args, "-") {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode.IsRegular() || info.Mode.Type() == vfs.ModeFIFO || info.Mode.Type() == vfs.ModeSocket)
}

func (r *ripgrep) walk(paths []string) error {
	if r.fromStdin {
		return r.visitOperand("-")
	}
	dir, _ := r.call.FS.Getwd()
	r.workDir = search.Join(dir, "")
	r.output, r.toFile = search.OutputFile(r.call)
	err := r.readOuterRules()
	if len(paths) == 0 && err == nil {
		if err = r.walkRoot(""); err == nil && !r.searched && !r.on["files"] {
			r.warn("No files were searched: every file was hidden, ignored or filtered out.")
		}
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		if path := paths[i]; path != "-" && r.isDir(path) {
			err = r.walkRoot(path)
		} else {
			err = r.visitOperand(path)
		}
	}
	return err
}

func (r *ripgrep) visitOperand(path string) error {
	if err := r.call.FS.Access(path, 0); err != nil && path != "-" {
		return r.complain(path, err)
	}
	r.explicit = true
	defer func() { r.explicit = false }()
	return r.visit(path)
}

func (r *ripgrep) visit(path string) error {
	r.searched = true
	switch {
	case r.on["files"]:
		if r.matched = true; r.on["q"] {
			return command.Exit(0)
		}
		r.beginFile(path)
		r.printPath("\n")
		return r.flush()
	case r.explicit || r.on["z"] || r.on["E"] || r.on["stats"] || r.on["json"]:
		return r.searchFile(path, nil)
	}
	return r.queue.Add(path)
}

func (r *ripgrep) walkRoot(dir string) error {
	absolute, err := r.call.FS.Realpath(cmp.Or(dir, "."))
	if err != nil {
		return r.complain(dir, err)
	}
	parent, err := r.scopeAbove(absolute)
	if err == nil {
		err = r.walkDir(parent, entry{path: dir, absolute: absolute})
	}
	if err == nil && r.queue != nil {
		err = r.queue.Flush()
	}
	return err
}

// walkDir needs no bound on its depth but the one on the length of a path.
func (r *ripgrep) walkDir(parent *scope, dir entry) error {
	var info vfs.Info
	if r.on["L"] || r.on["one-file-system"] {
		info, _ = r.call.FS.Stat(cmp.Or(dir.path, "."))
		if slices.ContainsFunc(r.above, func(a vfs.Info) bool { return vfs.SameFile(a, info) }) {
			r.warn("File system loop found: " + dir.path + " points to an ancestor")
			return nil
		}
	}
	if int64(len(r.above)) >= r.maxDepth || r.on["one-file-system"] && len(r.above) > 0 && info.Dev != r.above[0].Dev {
		return nil
	}
	entries, err := r.call.FS.ReadDir(cmp.Or(dir.path, "."))
	if err != nil || len(entries) == 0 {
		return r.complainIf(dir.path, err)
	}
	r.above = append(r.above, info)
	defer func() { r.above = r.above[:len(r.above)-1] }()
	defer r.closeGlobsFrom(len(r.matchers))
	s, err := r.newScope(parent, dir.absolute, entries)
	if err == nil {
		err = r.call.Meter.Work(budget.CommandCost * (10 + len(entries)))
	}
	r.sort(dir.path, entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name
		err = r.walkEntry(s, entry{search.Join(dir.path, name), search.Join(dir.absolute, name), entries[i].Type}, name)
	}
	return err
}

func (r *ripgrep) complainIf(path string, err error) error {
	if err == nil {
		return nil
	}
	return r.complain(path, err)
}

func (r *ripgrep) walkEntry(s *scope, e entry, name string) error {
	if e.path == "-" {
		e.path = "./-"
	}
	if e.mode.IsSymlink() && r.on["L"] {
		info, err := r.call.FS.Stat(e.path)
		if err != nil {
			return r.complain(e.path, err)
		}
		e.mode = info.Mode
	}
	switch ok, err := r.admits(s, e, name); {
	case !ok:
		return err
	case e.mode.IsDir():
		return r.walkDir(s, e)
	case !e.mode.IsRegular():
		return nil
	}
	if r.toFile || r.maxSize < math.MaxInt64 {
		if info, err := r.call.FS.Stat(e.path); err == nil && (info.Size > r.maxSize || r.toFile && vfs.SameFile(info, r.output)) {
			return nil
		}
	}
	return r.visit(e.path)
}

// sort orders the entries of one directory, which arrive sorted by name.
func (r *ripgrep) sort(dir string, entries []vfs.DirEntry) {
	if key := r.sortKey; key == "modified" || key == "accessed" || key == "created" {
		times := make(map[string]time.Time, len(entries))
		for _, e := range entries {
			info, _ := r.call.FS.Stat(search.Join(dir, e.Name))
			switch key {
			case "modified":
				times[e.Name] = info.Mtime
			case "accessed":
				times[e.Name] = info.Atime
			default:
				times[e.Name] = info.Btime
			}
		}
		slices.SortStableFunc(entries, func(a, b vfs.DirEntry) int { return times[a.Name].Compare(times[b.Name]) })
	}
	if r.on["sortr"] && r.sortKey != "none" {
		slices.Reverse(entries)
	}
}
