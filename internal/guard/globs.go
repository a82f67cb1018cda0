package guard

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/glob"
)

// globs are read as those of vfs.Policy: from the root if they start with a slash and else at
// every depth, with "**" for any number of directories, in any letter case. They serve one goroutine.
type globs struct {
	meter    *budget.Meter
	patterns [][]*glob.Pattern // nil stands for "**"
	also     func(path string) bool
}

func (g globs) empty() bool { return len(g.patterns) == 0 && g.also == nil }

func compileGlobs(patterns []string) globs {
	g := globs{meter: budget.Unlimited(context.Background())}
	for _, pattern := range patterns {
		var parts []*glob.Pattern
		if pattern[0] != '/' {
			parts = append(parts, nil)
		}
		names := splitPath(filepath.Clean(pattern))
		for i, name := range names {
			var part *glob.Pattern
			if name != "**" || i == len(names)-1 {
				part, _ = glob.Compile(g.meter, strings.ToLower(name), 0) // fails only on a limit
			}
			parts = append(parts, part)
		}
		g.patterns = append(g.patterns, parts)
	}
	return g
}

// clone returns globs for another goroutine.
func (g globs) clone() globs {
	return globs{budget.Unlimited(context.Background()), g.patterns, g.also}
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func (g globs) matchesName(part *glob.Pattern, name string) bool {
	matched, err := part.Match(g.meter, name)
	return matched || err != nil
}

func (g globs) match(dir, name string) bool {
	lower := strings.ToLower(name) // once, which is faster than folding in each pattern
	for _, parts := range g.patterns {
		if last := len(parts) - 1; g.matchesName(parts[last], lower) && g.matchesAll(parts[:last], splitPath(strings.ToLower(dir))) {
			return true
		}
	}
	return g.also != nil && g.also(filepath.Join(dir, name))
}

// covers reports whether a path matches, or a directory above it.
func (g globs) covers(path string) bool {
	return path != "/" && (g.match(filepath.Dir(path), filepath.Base(path)) || g.covers(filepath.Dir(path)))
}

// matchesAll goes back only to the last "**", which is enough and keeps the time polynomial.
func (g globs) matchesAll(parts []*glob.Pattern, names []string) bool {
	part, name, star, resume := 0, 0, -1, 0
	for name < len(names) {
		switch {
		case part < len(parts) && parts[part] == nil:
			star, resume, part = part, name, part+1
		case part < len(parts) && g.matchesName(parts[part], names[name]):
			part, name = part+1, name+1
		case star < 0:
			return false
		default:
			resume++
			part, name = star+1, resume
		}
	}
	return !slices.ContainsFunc(parts[part:], func(left *glob.Pattern) bool { return left != nil })
}

// denials is the user's deny-read rules.
type denials struct {
	globs globs
	// paths need no search. Starts are where the search for an absolute glob begins.
	paths, starts []string
}

func (l *layout) denials(dir string, patterns []string) (d denials) {
	var searched []string
	for _, pattern := range patterns {
		first, rest, _ := strings.Cut(pattern, "/")
		start, anchored := map[string]string{"": "/", ".": dir, "..": filepath.Dir(dir), "~": l.user.home}[first]
		if !anchored {
			searched = append(searched, pattern)
			continue
		}
		names := splitPath(rest)
		for len(names) > 0 && !strings.ContainsAny(names[0], `*?[\`) {
			start, names = filepath.Join(start, names[0]), names[1:]
		}
		if len(names) == 0 {
			d.paths = append(d.paths, start)
		} else {
			d.starts = append(d.starts, realPath(start))
		}
		if whole := filepath.Join(append([]string{glob.Escape(realPath(start))}, names...)...); whole != "/" {
			searched = append(searched, whole)
		}
	}
	d.globs = compileGlobs(searched)
	return d
}
