package expand

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// pushMatches pushes the paths that match a pattern. It reports false if the
// word should stand for itself.
func (c *Context) pushMatches(pattern string) bool {
	if c.Flags&state.NoGlob != 0 {
		return false
	}
	paths, isPattern := c.Glob(pattern)
	switch {
	case len(paths) > 0:
		c.Fields = append(c.Fields, paths...)
		return true
	case isPattern && c.Shopts&state.FailGlob != 0:
		state.Fail("no match: %s", pattern)
	}
	return isPattern && c.Shopts&state.NullGlob != 0
}

type globber struct {
	*Context
	flags glob.Flags
	dots  bool
}

// Glob lists the paths that match, in order, and reports whether pattern has
// anything special.
func (c *Context) Glob(pattern string) (paths []string, isPattern bool) {
	ignore, _ := c.Text(state.GlobIgnore)
	g := globber{c, c.PatternFlags(state.NoCaseGlob), c.Shopts&state.DotGlob != 0 || ignore != ""}
	if !g.dots {
		g.flags |= glob.Period
	}
	c.Hold(16 * strings.Count(pattern, "/"))
	segments := strings.Split(strings.ReplaceAll(pattern, `\/`, "/"), "/")
	if !slices.ContainsFunc(segments, g.isPattern) {
		return nil, false
	}
	paths = []string{""}
	for i := 0; i < len(segments) && len(paths) > 0; i++ {
		last := i == len(segments)-1
		if segments[i] != "**" || last || segments[i+1] != "**" || c.Shopts&state.GlobStar == 0 {
			paths = g.step(paths, segments[i], last)
		}
	}
	if ignore != "" {
		paths = g.without(paths, ignore)
	}
	c.Work(50 * len(paths))
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), true
}

func (g *globber) isPattern(segment string) bool {
	if !mayBePattern(segment) {
		return false
	}
	_, isLiteral := g.Pattern(segment, g.flags).Literal()
	return !isLiteral
}

func (g *globber) add(paths []string, path string) []string {
	g.Hold(fieldCost + len(path))
	return append(paths, path)
}

// step extends each directory, which is empty or ends in a slash, by one segment.
func (g *globber) step(dirs []string, segment string, last bool) (paths []string) {
	suffix := "/"
	if last {
		suffix = ""
	}
	pattern := g.Pattern(segment, g.flags)
	name, isLiteral := pattern.Literal()
	for _, dir := range dirs {
		g.Work(200)
		switch {
		case segment == "**" && g.Shopts&state.GlobStar != 0:
			if dir == "" || g.isDir(dir) {
				paths = g.descend(g.add(paths, dir), dir, last)
			}
		case isLiteral:
			if _, err := g.FS.Lstat(dir + name); err == nil || !last && dir+name == "" {
				paths = g.add(paths, dir+name+suffix)
			}
		default:
			for _, entry := range g.entries(dir, segment) {
				matches, err := pattern.Match(&g.Meter, entry.Name)
				if state.Check(err); matches && (last || entry.Type.IsDir() || entry.Type.IsSymlink() && g.isDir(dir+entry.Name)) {
					paths = g.add(paths, dir+entry.Name+suffix)
				}
			}
		}
	}
	return paths
}

func (g *globber) isDir(path string) bool {
	info, err := g.FS.Stat(path)
	return err == nil && info.Mode.IsDir()
}

func (g *globber) entries(dir, segment string) []vfs.DirEntry {
	entries, _ := g.FS.ReadDir(cmp.Or(dir, ".")) // what cannot be listed matches nothing
	g.Work(200 + 50*len(entries))
	if g.Shopts&state.GlobSkipDots == 0 && strings.HasPrefix(segment, ".") {
		entries = append(slices.Clip(entries), vfs.DirEntry{Name: ".", Type: vfs.ModeDir}, vfs.DirEntry{Name: "..", Type: vfs.ModeDir})
	}
	return entries
}

// descend adds the directories below dir, or with all, everything. It follows
// no link, so the longest path bounds its depth.
func (g *globber) descend(paths []string, dir string, all bool) []string {
	for _, entry := range g.entries(dir, "") {
		if entry.Name[0] == '.' && !g.dots {
			continue
		}
		path := dir + entry.Name
		if all {
			paths = g.add(paths, path)
		} else if entry.Type.IsDir() {
			paths = g.add(paths, path+"/")
		}
		if entry.Type.IsDir() {
			paths = g.descend(paths, path+"/", all)
		}
	}
	return paths
}

func (g *globber) without(paths []string, ignore string) []string {
	start, depth := 0, 0
	for i := 0; i <= len(ignore); i++ {
		switch {
		case i == len(ignore) || ignore[i] == ':' && depth == 0:
			pattern := g.Pattern(ignore[start:i], g.flags|glob.Pathname)
			paths = slices.DeleteFunc(paths, func(path string) bool {
				matches, err := pattern.Match(&g.Meter, path)
				state.Check(err)
				base := path[strings.LastIndexByte(path, '/')+1:]
				return matches || base == "." || base == ".."
			})
			start = i + 1
		case ignore[i] == '[' || ignore[i] == '(':
			depth++
		case (ignore[i] == ']' || ignore[i] == ')') && depth > 0:
			depth--
		}
	}
	return paths
}
