package repo

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// Resolve reads a revision such as main~2, v1^{tree}, @{u}, HEAD:file or :2:file.
func (r *Repo) Resolve(text string) (ID, bool) {
	if pattern, found := strings.CutPrefix(text, ":/"); found && pattern != "" {
		return r.searchMessages(r.CommitsOf(append(r.Refs("refs/"), r.Head())), pattern)
	}
	revision, name, hasPath := CutRevision(text)
	if !hasPath {
		return r.resolveSteps(text)
	}
	stage := uint8(0)
	if revision == "" && len(name) > 2 && name[1] == ':' {
		stage, name = name[0]-'0', name[2:]
	}
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || name == "." {
		name = strings.TrimPrefix(path.Join("/", r.Prefix, name), "/")
	}
	if revision == "" {
		e := r.Index().Stages(name)[stage&3]
		return e.ID, e.Exists()
	}
	tree, ok := r.ResolveTo(TreeKind, revision)
	if !ok {
		return ID{}, false
	}
	e := r.Lookup(tree, name)
	return e.ID, e.Exists()
}

// CutRevision splits REVISION:PATH.
func CutRevision(text string) (revision, name string, found bool) {
	depth := 0
	for i := range len(text) {
		if text[i] == '{' {
			depth++
		} else if text[i] == '}' && depth > 0 {
			depth--
		} else if text[i] == ':' && depth == 0 {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

// ResolveTo is Resolve and then PeelTo.
func (r *Repo) ResolveTo(want Kind, text string) (ID, bool) {
	if id, ok := r.Resolve(text); ok {
		return r.PeelTo(want, id)
	}
	return ID{}, false
}

func (r *Repo) resolveSteps(text string) (ID, bool) {
	end := strings.IndexAny(text+"^", "^~")
	id, ok := r.resolveName(text[:end])
	for steps := text[end:]; ok && steps != ""; {
		if inner, braced := strings.CutPrefix(steps, "^{"); braced {
			if inner, steps, ok = strings.Cut(inner, "}"); ok {
				id, ok = r.resolveBraces(id, inner)
			}
			continue
		}
		operator := steps[0]
		var digits string
		digits, steps = gnu.CutDigits(steps[1:])
		n, err := strconv.Atoi(cmp.Or(digits, "1"))
		if id, ok = r.PeelTo(CommitKind, id); !ok || err != nil || operator != '^' && operator != '~' {
			return ID{}, false
		}
		if parents := r.Commit(id).Parents; operator == '^' && n > 0 {
			if ok = n <= len(parents); ok {
				id = parents[n-1]
			}
		}
		for ; operator == '~' && n > 0 && ok; n-- {
			id = r.Commit(id).FirstParent()
			ok = !id.IsZero()
		}
	}
	return id, ok
}

func (r *Repo) resolveBraces(id ID, inner string) (ID, bool) {
	switch {
	case !r.Has(id) && id != EmptyTree:
		return id, false
	case inner == "":
		id, _ = r.Peel(id)
		return id, true
	case inner == "object" || inner == "tag":
		return id, inner == "object" || r.KindOf(id) == TagKind
	case inner[0] == '/':
		return r.searchMessages(r.CommitsOf([]Ref{{ID: id}}), inner[1:])
	}
	kind, _ := plumbing.ParseObjectType(inner)
	return r.PeelTo(kind, id)
}

func (r *Repo) searchMessages(tips []ID, pattern string) (ID, bool) {
	re := Must(regex.Compile(r.Meter, pattern, regex.Extended))
	for c := range r.Walk(tips, nil, nil) {
		if Must(re.MatchString(r.kept, c.Message)) {
			return c.ID, true
		}
	}
	return ID{}, false
}

func (r *Repo) resolveName(name string) (ID, bool) {
	if id, ok := ParseID(name); ok {
		return id, true
	} else if ref := r.RefNamed(name); ref != "" {
		id := r.Ref(ref).ID
		return id, !id.IsZero()
	}
	if base, selector, found := strings.Cut(name, "@{"); found && strings.HasSuffix(selector, "}") {
		n, err := strconv.Atoi(strings.TrimSuffix(selector, "}"))
		ref := r.RefNamed(cmp.Or(base, r.Head().Target, "HEAD"))
		if ref == "" {
			return ID{}, false
		} else if err != nil {
			Check(Unsupported("the revision @{" + selector))
		} else if n < 0 {
			return ParseID(r.PreviousBranch(-n))
		}
		log := r.Reflog(ref)
		if n >= len(log) {
			Die("log for '%s' only has %d entries", cmp.Or(base, ShortRef(ref)), len(log))
		}
		return log[n].New, true
	}
	if i := strings.LastIndex(name, "-g"); i > 0 { // as describe prints
		name = name[i+2:]
	}
	if len(name) < 4 || len(name) > 2*idSize {
		return ID{}, false
	}
	ids := r.withPrefix(strings.ToLower(name))
	if len(ids) > 1 {
		Fail(128, "error: short object ID %s is ambiguous", name)
	}
	return append(ids, ID{})[0], len(ids) == 1
}

// RefNamed is the full name of the ref that text means, as do main, @, @{-1} and @{u}, or "".
func (r *Repo) RefNamed(text string) string {
	base, selector, found := strings.Cut(text, "@{")
	if text == "@" {
		return "HEAD"
	} else if !found {
		return r.ExpandRef(text)
	}
	selector = strings.ToLower(strings.TrimSuffix(selector, "}"))
	if n, _ := strconv.Atoi(selector); n < 0 && base == "" {
		return r.ExpandRef(Heads + r.PreviousBranch(-n))
	} else if selector != "u" && selector != "upstream" && selector != "push" {
		return ""
	}
	if base == "" || base == "HEAD" {
		if base = ShortRef(r.Head().Target); base == "" {
			Die("HEAD does not point to a branch")
		}
	}
	upstream := r.Upstream(base)
	if upstream == "" {
		Die("no upstream configured for branch '%s'", base)
	}
	return upstream
}

// PreviousBranch is the branch or commit that was checked out n switches ago, or "".
func (r *Repo) PreviousBranch(n int) string {
	for _, entry := range r.Reflog("HEAD") {
		if move, found := strings.CutPrefix(entry.Reason, "checkout: moving from "); found {
			if n--; n == 0 {
				from, _, _ := strings.Cut(move, " ")
				return from
			}
		}
	}
	return ""
}
