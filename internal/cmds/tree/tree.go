// Package tree has tree, which draws directories.
package tree

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "tree", Run: tree}} }

var spec = getopt.Spec{
	Usage: "[OPTION]... [DIRECTORY]...\nDraw the contents of each DIRECTORY as a tree.",
	Options: []string{
		"a", "d", "l", "f", "x", "L=LEVEL", "P=PATTERN", "I=PATTERN", "ignore-case", "prune", "noreport", "charset=NAME", "filelimit=NUM", "o=FILE",
		"q", "N", "Q", "p", "u", "g", "s", "h", "si", "du", "D", "timefmt=FORMAT", "F", "inodes", "v", "t", "c", "U", "r", "dirsfirst",
		"filesfirst", "sort=KEY", "i", "n", "J", "!R", "!gitignore", "!gitfile=FILE", "!matchdirs", "!metafirst", "!info", "!infofile=FILE",
		"!device", "!A", "!S", "!C", "!X", "!H=BASE", "!T=TITLE", "!nolinks", "!hintro=FILE", "!houtro=FILE", "!fromfile", "!fflinks",
	},
}

// node is a file to be drawn.
type node struct {
	name, target, note string
	info               *vfs.Info // if any option needs it
	mode               vfs.Mode  // of a link's target
	children           []*node
}

// lister is one run of tree.
type lister struct {
	*command.Call
	options          map[string]string
	patterns         map[string][]*glob.Pattern
	depth, fileLimit int
	detailed         bool
	open             []*node // the directories being walked
	out              *command.Output
	dirs, files      int
	status           int
}

func (l *lister) has(option string) bool {
	_, ok := l.options[option]
	return ok
}

func (l *lister) parse() ([]string, error) {
	options, roots, err := spec.Parse(l.Call)
	if err != nil {
		return nil, err
	}
	for _, o := range options {
		l.options[o.Name] = o.Value
		if key, ok := map[string]string{"v": "version", "t": "mtime", "c": "ctime"}[o.Name]; ok {
			l.options["sort"] = key
		}
		l.detailed = l.detailed || slices.Contains(strings.Fields("p u g s h si du D timefmt F inodes t c sort x"), o.Name)
	}
	for _, o := range options {
		switch o.Name {
		case "L":
			if l.depth, _ = strconv.Atoi(o.Value); l.depth < 1 {
				return nil, l.Fatal(1, "Invalid level, must be greater than 0.")
			}
		case "filelimit":
			l.fileLimit, _ = strconv.Atoi(o.Value)
		case "sort":
			l.options["sort"], err = spec.Choose(l.Call, "sort", o.Value, "name", "version", "size", "mtime", "ctime")
		case "P", "I":
			err = l.addPatterns(o.Name, o.Value)
		case "o":
			l.out, err = l.Create(o.Value, vfs.Truncate)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	return roots, nil
}

func (l *lister) addPatterns(option, text string) error {
	var flags glob.Flags
	if l.has("ignore-case") {
		flags = glob.FoldCase
	}
	for text := range strings.SplitSeq(text, "|") {
		if err := l.Meter.Reserve(glob.Size(text)); err != nil {
			return err
		}
		name := strings.TrimSuffix(text, "/")
		key := option + text[len(name):] // with a slash, it matches directories only
		p, err := glob.Compile(l.Meter, name, flags)
		if l.patterns[key] = append(l.patterns[key], p); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) matches(option, name string) bool {
	return slices.ContainsFunc(l.patterns[option], func(p *glob.Pattern) bool {
		ok, _ := p.Match(l.Meter, name) // the meter fails again in enter
		return ok
	})
}

func tree(_ context.Context, c *command.Call) error {
	l := lister{Call: c, options: map[string]string{}, patterns: map[string][]*glob.Pattern{}, out: c.Stdout}
	roots, err := l.parse()
	if err != nil {
		return err
	}
	walker := filetree.Walker{Call: c, Follow: filetree.Roots, Enter: l.enter, Problem: l.problem}
	if l.has("l") {
		walker.Follow = filetree.Always
	}
	top := &node{}
	for _, root := range roots {
		l.open = append(l.open[:0], top)
		if err := walker.Walk(root); err != nil {
			return err
		}
	}
	for _, root := range top.children {
		if err := l.arrange(root); err != nil {
			return err
		}
	}
	if l.has("J") {
		err = l.printJSON(top.children)
	} else {
		err = l.printText(top.children)
	}
	return cmp.Or(err, l.out.Close(), error(command.Exit(l.status)))
}

func (l *lister) problem(e *filetree.Entry, err error) error {
	parent := l.open[min(e.Depth, len(l.open)-1)]
	if e.Type == 0 || len(parent.children) == 0 || parent.children[len(parent.children)-1].name != e.Name {
		target, _ := e.Dir.Readlink(e.Name)
		parent.children = append(parent.children, &node{name: e.Name, target: target, mode: e.Type})
	}
	n := parent.children[len(parent.children)-1]
	if n.note = "recursive, not followed"; !errors.Is(err, filetree.ErrLoop) {
		n.note, l.status = "error opening dir", 2
	}
	return l.Meter.Reserve(200)
}

func (l *lister) enter(e *filetree.Entry) (descend bool, err error) {
	if err := l.Meter.Work(100); err != nil || e.Depth > 0 && e.Name[0] == '.' && !l.has("a") {
		return false, err
	}
	n := &node{name: e.Name, mode: e.Type}
	if l.detailed {
		if info, err := e.Dir.Lstat(e.Name); err == nil {
			n.info, n.mode = &info, e.Type|info.Mode.Perm()
		}
	}
	if e.Depth > 0 && (e.Type.IsSymlink() || e.Follows) {
		if n.target, err = e.Dir.Readlink(e.Name); err == nil {
			info, _ := e.Dir.Stat(e.Name)
			n.mode = info.Mode
		}
	}
	isDir := n.mode.IsDir()
	if e.Depth == 0 && !isDir {
		n.note = "error opening dir"
	} else if e.Depth > 0 && (l.matches("I", e.Name) || isDir && l.matches("I/", e.Name) || !isDir && (l.has("d") || l.has("P") && !l.matches("P", e.Name))) {
		return false, nil
	}
	parent := l.open[e.Depth]
	parent.children, l.open = append(parent.children, n), append(l.open[:e.Depth+1], n)
	sameDevice := !l.has("x") || n.info == nil || parent.info == nil || n.info.Dev == parent.info.Dev
	return sameDevice && (l.depth == 0 || e.Depth < l.depth), l.Meter.Reserve(320 + len(n.name) + len(n.target))
}

// arrange prunes, sums and sorts what is below dir.
func (l *lister) arrange(dir *node) error {
	if l.fileLimit > 0 && len(dir.children) > l.fileLimit {
		dir.note, dir.children = strconv.Itoa(len(dir.children))+" entries exceeds filelimit, not opening dir", nil
	}
	for _, n := range dir.children {
		if err := cmp.Or(l.Meter.Work(500), l.arrange(n)); err != nil {
			return err
		}
	}
	if l.has("prune") && !l.has("d") {
		dir.children = slices.DeleteFunc(dir.children, func(n *node) bool { return n.mode.IsDir() && len(n.children) == 0 })
	}
	for _, n := range dir.children {
		if l.has("du") && n.info != nil && dir.info != nil {
			dir.info.Size += n.info.Size
		}
	}
	if len(dir.children) > 1 && !l.has("U") {
		slices.SortStableFunc(dir.children, l.order())
	}
	return nil
}

func (l *lister) order() func(a, b *node) int {
	key, reversed, dirsFirst, grouped := l.options["sort"], l.has("r"), l.has("dirsfirst"), l.has("dirsfirst") || l.has("filesfirst")
	return func(a, b *node) (order int) {
		switch {
		case grouped && a.mode.IsDir() != b.mode.IsDir() && a.mode.IsDir() == dirsFirst:
			return -1
		case grouped && a.mode.IsDir() != b.mode.IsDir():
			return 1
		case key == "version":
			order = gnu.CompareVersions(a.name, b.name)
		case a.info == nil || b.info == nil:
		case key == "size":
			order = cmp.Compare(b.info.Size, a.info.Size)
		case key == "mtime":
			order = cmp.Compare(a.info.Mtime.Unix(), b.info.Mtime.Unix())
		case key == "ctime":
			order = cmp.Compare(a.info.Ctime.Unix(), b.info.Ctime.Unix())
		}
		if order = cmp.Or(order, strings.Compare(a.name, b.name)); reversed {
			return -order
		}
		return order
	}
}
