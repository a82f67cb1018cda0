package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/glob"
)

// Glob compiles a pattern whose wildcards match slashes too.
func (r *Repo) Glob(pattern string) func(string) bool { return r.glob(pattern, 0) }

func (r *Repo) glob(pattern string, flags glob.Flags) func(string) bool {
	r.Keep(glob.Size(pattern))
	p := Must(glob.Compile(r.Meter, pattern, flags|glob.Bytes))
	return func(name string) bool { return Must(p.Match(r.Meter, name)) }
}

// pathGlob compiles a pattern in which only "**" crosses directories.
func (r *Repo) pathGlob(pattern string) func(string) bool {
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	var parts []func(string) bool // nil for "**"
	for part := range strings.SplitSeq(pattern, "/") {
		if parts = append(parts, nil); part != "**" {
			parts[len(parts)-1] = r.glob(part, 0)
		}
	}
	return func(name string) bool {
		next, star, resume := 0, -1, ""
		for name != "" {
			r.Work(10)
			first, rest, _ := strings.Cut(name, "/")
			switch {
			case next < len(parts) && parts[next] == nil:
				next, star, resume = next+1, next, name
			case next < len(parts) && parts[next](first):
				next, name = next+1, rest
			case star < 0:
				return false
			default:
				_, resume, _ = strings.Cut(resume, "/")
				next, name = star+1, resume
			}
		}
		return next == len(parts)
	}
}

// Pathspec is the paths that a command is limited to. A nil one matches all.
type Pathspec struct {
	r                *Repo
	include, exclude []*pathItem
	plain            map[string][]*pathItem // those of include, by path
	wild             []*pathItem
}

type pathItem struct {
	typed, path string
	match       func(string) bool // nil without wildcards
	used        bool
}

// Relative turns a name as typed into a path from the root, which is "" for the root itself.
func (r *Repo) Relative(name string) string {
	root := strings.TrimSuffix(r.Root, "/")
	full := Absolute(root+"/"+r.Prefix, name)
	if !Within(full, root) { // it may be reached through a link
		if dir, err := r.FS.Realpath(path.Dir(full)); err == nil && path.IsAbs(name) {
			full = path.Join(dir, path.Base(full))
		}
	}
	if !Within(full, root) {
		Die("%s: '%[1]s' is outside repository at '%s'", name, r.Root)
	}
	return strings.TrimPrefix(full[len(root):], "/")
}

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "" || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// Paths reads pathspecs as they are typed.
func (r *Repo) Paths(args []string) *Pathspec {
	if len(args) == 0 {
		return nil
	}
	p := &Pathspec{r: r, plain: map[string][]*pathItem{}}
	for _, arg := range args {
		if arg == "" {
			Die("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
		}
		magic, name := cutMagic(arg)
		item := &pathItem{typed: arg, path: strings.TrimPrefix(path.Clean("/"+name), "/")}
		if !slices.Contains(magic, "top") {
			item.path = r.Relative(name)
		}
		switch {
		case slices.Contains(magic, "literal") || !strings.ContainsAny(name, `*?[\`):
		case slices.Contains(magic, "glob"):
			item.match = r.pathGlob(item.path)
		default:
			item.match = r.Glob(item.path)
		}
		switch {
		case slices.Contains(magic, "exclude"):
			p.exclude = append(p.exclude, item)
			continue
		case item.match != nil:
			p.wild = append(p.wild, item)
		}
		p.include, p.plain[item.path] = append(p.include, item), append(p.plain[item.path], item)
	}
	return p
}

func cutMagic(arg string) (magic []string, name string) {
	if inner, long := strings.CutPrefix(arg, ":("); long {
		inner, name, _ = strings.Cut(inner, ")")
		for word := range strings.SplitSeq(inner, ",") {
			if magic = append(magic, word); !slices.Contains([]string{"top", "exclude", "glob", "literal"}, word) {
				Check(Unsupported("the pathspec magic " + word))
			}
		}
		return magic, name
	}
	name, short := strings.CutPrefix(arg, ":")
	for ; short && name != "" && strings.Contains("/!^", name[:1]); name = name[1:] {
		if magic = append(magic, "exclude"); name[0] == '/' {
			magic[len(magic)-1] = "top"
		}
	}
	return magic, name
}

// Match reports whether a file is selected.
func (p *Pathspec) Match(name string) bool {
	if p == nil {
		return true
	}
	p.r.Work(50 + 5*len(p.exclude))
	matched := p.include == nil
	for dir := name; ; dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)] {
		for _, item := range p.plain[dir] {
			item.used, matched = true, true
		}
		if dir == "" {
			break
		}
	}
	for _, item := range p.wild {
		if item.match(name) {
			item.used, matched = true, true
		}
	}
	return matched && !slices.ContainsFunc(p.exclude, func(item *pathItem) bool {
		return Within(name, item.path) || item.match != nil && item.match(name)
	})
}

// enters reports whether a file below dir may be selected.
func (p *Pathspec) enters(dir string) bool {
	if p == nil || p.include == nil || p.wild != nil {
		return true
	}
	p.r.Work(5 * len(p.include))
	return slices.ContainsFunc(p.include, func(item *pathItem) bool { return Within(dir, item.path) || Within(item.path, dir) })
}

// excludesBelow reports whether a file below dir may be left out though dir matches.
func (p *Pathspec) excludesBelow(dir string) bool {
	return p != nil && slices.ContainsFunc(p.exclude, func(item *pathItem) bool { return item.match != nil || Within(item.path, dir) })
}

// Unmatched lists, as they were typed, the pathspecs that have matched nothing.
func (p *Pathspec) Unmatched() (typed []string) {
	if p != nil {
		for _, item := range p.include {
			if !item.used {
				typed = append(typed, item.typed)
			}
		}
	}
	return typed
}
