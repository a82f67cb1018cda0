package grep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/vfs"
)

// rule is one --include, --exclude or --exclude-dir.
type rule struct {
	pattern *glob.Pattern
	include bool
}

func (g *grep) addRule(rules []rule, pattern string, include bool) ([]rule, error) {
	if err := g.call.Meter.Reserve(glob.Size(pattern)); err != nil {
		return rules, err
	}
	compiled, err := glob.Compile(g.call.Meter, pattern, 0)
	return append(rules, rule{compiled, include}), err
}

// admits applies the last rule that matches name, or any part of it after a slash.
func (g *grep) admits(rules []rule, name string) (bool, error) {
	for _, r := range slices.Backward(rules) {
		for tail, more := name, true; more; _, tail, more = strings.Cut(tail, "/") {
			if matched, err := r.pattern.Match(g.call.Meter, tail); matched || err != nil {
				return r.include && err == nil, err
			}
		}
	}
	return len(rules) == 0 || !rules[0].include, nil
}

func (g *grep) searchOperands(operands []string) error {
	g.named = g.names == "H" || g.names == "" && len(operands) > 1
	g.queue = g.searcher.NewQueue(g.searchFile)
	var err error
	switch {
	case len(operands) == 0 && g.recursive:
		err = g.searchTree("", nil)
	case len(operands) == 0:
		return g.searchFile("-", nil)
	}
	for i := 0; i < len(operands) && err == nil; i++ {
		err = g.searchOperand(operands[i], len(operands))
	}
	if err != nil {
		return err
	}
	return g.queue.Flush()
}

func (g *grep) searchOperand(path string, count int) error {
	if path == "-" || count == 1 && !g.recursive && !g.skipDirs && !g.skipDevices && g.fileRules == nil && g.dirRules == nil {
		return g.searchNow(path)
	}
	info, err := g.call.FS.Stat(path)
	if err != nil {
		return g.complainInOrder(path, err)
	}
	return g.searchEntry(path, path, info.Mode, !g.skipDevices, nil)
}

func (g *grep) searchEntry(path, name string, mode vfs.Mode, devices bool, above []vfs.Info) error {
	rules := g.fileRules
	if mode.IsDir() {
		rules = g.dirRules
	}
	switch admitted, err := g.admits(rules, name); {
	case !admitted:
		return err
	case mode.IsDir() && g.recursive:
		return g.searchTree(path, above)
	case mode.IsDir() && g.skipDirs, !mode.IsDir() && !mode.IsRegular() && !devices:
		return nil
	case mode.IsRegular() && !g.unzip && !g.tabbed && !g.isOutput(path):
		return g.queue.Add(path)
	}
	return g.searchNow(path)
}

func (g *grep) isOutput(path string) bool {
	if g.output == nil {
		return false
	}
	info, err := g.call.FS.Stat(path)
	return err == nil && vfs.SameFile(info, *g.output)
}

func (g *grep) searchNow(path string) error {
	if err := g.queue.Flush(); err != nil {
		return err
	}
	return g.searchFile(path, nil)
}

func (g *grep) complainInOrder(path string, problem error) error {
	if err := g.queue.Flush(); err != nil {
		return err
	}
	return g.complain(path, problem)
}

// searchTree needs no bound on its depth but the one on the length of a path.
func (g *grep) searchTree(dir string, above []vfs.Info) error {
	g.named = g.names != "h"
	if g.follow {
		info, _ := g.call.FS.Stat(cmp.Or(dir, "."))
		if slices.ContainsFunc(above, func(a vfs.Info) bool { return vfs.SameFile(a, info) }) {
			if !g.silent {
				g.call.Warn("%s: warning: recursive directory loop", dir)
			}
			return nil
		}
		above = append(above, info)
	}
	entries, err := g.call.FS.ReadDir(cmp.Or(dir, "."))
	if err != nil {
		return g.complainInOrder(dir, err)
	}
	err = g.call.Meter.Work(budget.CommandCost * (10 + len(entries)))
	for i := 0; i < len(entries) && err == nil; i++ {
		err = g.searchChild(search.Join(dir, entries[i].Name), entries[i], above)
	}
	return err
}

func (g *grep) searchChild(path string, entry vfs.DirEntry, above []vfs.Info) error {
	if path == "-" {
		path = "./-"
	}
	if entry.Type.IsSymlink() {
		if !g.follow {
			return nil
		}
		info, err := g.call.FS.Stat(path)
		if err != nil {
			return g.complainInOrder(path, err)
		}
		entry.Type = info.Mode
	}
	return g.searchEntry(path, entry.Name, entry.Type, g.inDevices || g.follow && !g.skipDevices, above)
}
