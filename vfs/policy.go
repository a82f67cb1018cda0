package vfs

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/glob"
)

// Policy restricts everyone but the superuser, by where files are once links are resolved.
//
// A glob that starts with a slash is matched from the root, and any other at
// every depth. In it "**" is any number of directories. Letter case is ignored,
// as some hosts ignore it. A rule for a directory covers all that it holds.
type Policy struct {
	// ReadOnly lists absolute paths at and below which changes fail with EROFS. Devices still take writes.
	ReadOnly []string
	// Hide lists globs of files that seem not to exist, and cannot be made.
	Hide []string
	// Deny lists globs of files that can be listed and described, and no more.
	Deny []string
	// Only, unless it is empty, lists the absolute paths at and below which
	// files can be seen. Of the directories above them, only the way down shows.
	Only []string
	// Enter lists further directories that can be reached despite Only. What they hold stays hidden.
	Enter []string
}

// policy is a Policy made ready. It never changes, so forks share it.
type policy struct {
	rules []rule
	// seals maps each read-only path to true, and the directories above it to false. The root is "".
	seals, foldedSeals map[string]bool
	// shown is like seals, for the only paths that can be seen. It is nil if all can.
	shown map[string]bool
}

type rule struct {
	parts []*glob.Pattern // nil stands for "**"
	hides bool
}

// maxRuleParts lets the progress of a rule fit in one word.
const maxRuleParts = 62

// Restrict sets the filesystem's policy. Forks inherit it.
func (fs *FS) Restrict(p Policy) error {
	ready := &policy{seals: map[string]bool{}, foldedSeals: map[string]bool{}}
	for i, pattern := range slices.Concat(p.Hide, p.Deny) {
		parts, err := compileRule(pattern)
		if err != nil {
			return err
		}
		ready.rules = append(ready.rules, rule{parts, i < len(p.Hide)})
	}
	root := fs.RootView(context.Background())
	for _, name := range p.ReadOnly {
		name = path.Join("/", name)
		for _, name := range [...]string{name, root.resolveExisting(name)} {
			seal(ready.seals, name)
			seal(ready.foldedSeals, strings.ToLower(name))
		}
	}
	if len(p.Only) > 0 {
		ready.shown = map[string]bool{}
		for i, name := range slices.Concat(p.Only, p.Enter) {
			name = path.Join("/", name)
			for _, name := range [...]string{name, root.resolveExisting(name)} {
				if i >= len(p.Only) {
					name = strings.TrimSuffix(name, "/") + "/." // no file has such a path
				}
				seal(ready.shown, name)
			}
		}
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.policy = ready
	return nil
}

// resolveExisting is Realpath for as much of name as exists.
func (v *View) resolveExisting(name string) string {
	if resolved, err := v.Realpath(name); err == nil {
		return resolved
	} else if name == "/" {
		return name
	}
	return path.Join(v.resolveExisting(path.Dir(name)), path.Base(name))
}

func seal(seals map[string]bool, name string) {
	name = strings.TrimSuffix(name, "/")
	for seals[name] = true; name != ""; {
		if name = name[:strings.LastIndexByte(name, '/')]; !seals[name] {
			seals[name] = false
		}
	}
}

// marked reports whether a path is at or below one that was sealed, or else above one.
func marked(seals map[string]bool, name string) (within, above bool) {
	for end := range len(name) + 1 {
		if end == len(name) || name[end] == '/' {
			if within, above = seals[name[:end]]; within || !above {
				return within, false
			}
		}
	}
	return false, true
}

// excludes reports whether a path lies outside those that can be seen.
func (p *policy) excludes(name string) bool {
	within, above := marked(p.shown, strings.TrimSuffix(name, "/"))
	return p.shown != nil && !within && !above
}

func compileRule(pattern string) (parts []*glob.Pattern, err error) {
	names := splitPath(path.Clean(pattern))
	if len(names) == 0 || len(names) >= maxRuleParts || names[0] == "." || names[0] == ".." {
		return nil, fmt.Errorf("%q is not a glob of files", pattern)
	}
	if pattern[0] != '/' {
		parts = append(parts, nil)
	}
	for i, name := range names {
		var part *glob.Pattern
		if name != "**" || i == len(names)-1 {
			if part, err = glob.Compile(budget.Unlimited(context.Background()), name, glob.FoldCase); err != nil {
				return nil, err
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func splitPath(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

func (r *rule) matches(meter *budget.Meter, part int, name string) bool {
	matched, err := r.parts[part].Match(meter, name)
	return matched || err != nil
}

// progress has a bit for each part that may come next after names. Once the rule has matched it is done.
func (r *rule) progress(meter *budget.Meter, names []string) uint64 {
	states := uint64(1)
	for {
		for i, part := range r.parts {
			if part == nil && states&(1<<i) != 0 {
				states |= 2 << i
			}
		}
		if states&r.done() != 0 {
			return r.done()
		} else if len(names) == 0 {
			return states
		}
		next := uint64(0)
		for i, part := range r.parts {
			if states&(1<<i) != 0 && part == nil {
				next |= 1 << i
			} else if states&(1<<i) != 0 && r.matches(meter, i, names[0]) {
				next |= 2 << i
			}
		}
		states, names = next, names[1:]
	}
}

func (r *rule) done() uint64 { return 1 << len(r.parts) }

// covers reports whether an absolute path is hidden or denied.
func (p *policy) covers(name string) bool {
	meter := budget.Unlimited(context.Background())
	return p != nil && (p.excludes(name) || slices.ContainsFunc(p.rules, func(r rule) bool { return r.progress(meter, splitPath(name)) == r.done() }))
}

// alike reports whether the rules treat two paths, and all below them, in the same way.
func (p *policy) alike(a, b string) bool {
	meter := budget.Unlimited(context.Background())
	_, aboveA := marked(p.shown, a)
	_, aboveB := marked(p.shown, b)
	return (a == b || !aboveA && !aboveB) && !slices.ContainsFunc(p.rules, func(r rule) bool { return r.progress(meter, splitPath(a)) != r.progress(meter, splitPath(b)) })
}

func (v *View) restricted() bool { return v.fs.policy != nil && v.uid != 0 }

// judge applies the rules to a name in a directory that they let the view reach.
func (v *View) judge(dir *node, name string) (hidden, denied bool) {
	switch p := v.fs.policy; {
	case name == "." || name == "..":
		return false, false
	case p.shown != nil && p.excludes((&location{dir: dir, name: name}).path()):
		return true, true
	case len(p.rules) == 0:
		return false, false
	}
	if v.fs.ruleMeter == nil {
		v.fs.ruleMeter = budget.Unlimited(context.Background())
	}
	meter := v.fs.ruleMeter
	for _, r := range v.fs.policy.rules {
		if !r.matches(meter, len(r.parts)-1, name) {
			continue
		}
		at := location{dir: dir, name: name}
		if len(r.parts) == 2 && r.parts[0] == nil || r.progress(meter, splitPath(at.path())) == r.done() {
			hidden, denied = hidden || r.hides, true
		}
	}
	return hidden, denied
}

// visibleEntries is entries without those that are hidden.
func (v *View) visibleEntries(dir *node) ([]DirEntry, error) {
	list, err := v.entries(dir)
	if !v.restricted() {
		return list, err
	}
	return slices.DeleteFunc(list, func(e DirEntry) bool {
		hidden, _ := v.judge(dir, e.Name)
		return hidden
	}), err
}

// path is where a location is. The root is "".
func (l *location) path() string {
	if l.isDot() {
		name, _ := pathOf(l.node) // what has been removed holds nothing
		return strings.TrimSuffix(name, "/")
	}
	dir, _ := pathOf(l.dir)
	return strings.TrimSuffix(dir, "/") + "/" + l.name
}

// sealed reports whether a location is read-only, or above something that is.
func (v *View) sealed(at *location) (within, above bool) {
	if !v.restricted() || len(v.fs.policy.seals) == 0 {
		return false, false
	}
	name, seals := at.path(), v.fs.policy.seals
	if at.dir.mount != nil {
		name, seals = strings.ToLower(name), v.fs.policy.foldedSeals
	}
	return marked(seals, name)
}

// mayChange checks that the policy lets the file at a location be made, changed or removed.
func (v *View) mayChange(at *location) error {
	if at.denied {
		return EACCES
	} else if within, _ := v.sealed(at); within {
		return EROFS
	}
	return nil
}

// mayMove checks that a rename takes nothing out of the policy's reach, or into it.
func (v *View) mayMove(from, to *location) error {
	if !v.restricted() {
		return nil
	}
	_, fromAbove := v.sealed(from)
	_, toAbove := v.sealed(to)
	switch {
	case fromAbove || toAbove:
		return EROFS
	case from.node.dir != nil && !v.fs.policy.alike(from.path(), to.path()):
		return EACCES
	}
	return nil
}

// openAt opens a file that exists, within the policy.
func (v *View) openAt(at *location, flag Flag) (*File, error) {
	within, _ := v.sealed(at)
	return v.openSealed(at.node, flag, within)
}

// openSealed marks a read-only file as such, since /dev/fd reaches it by no path.
func (v *View) openSealed(n *node, flag Flag, sealed bool) (*File, error) {
	if sealed && n.mode.IsRegular() && (flag.Writable() || flag&Truncate != 0) {
		return nil, EROFS
	}
	f, err := v.openNode(n, flag)
	if err == nil {
		f.desc.sealed = sealed
	}
	return f, err
}
