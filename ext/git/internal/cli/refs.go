package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const refOptions = " contains=COMMIT no-contains=COMMIT merged=COMMIT no-merged=COMMIT points-at=OBJECT sort=KEY format=FORMAT color[=WHEN] no-color no-column "

// withDefaultCommit supplies the HEAD that a last option may leave out.
func withDefaultCommit(args []string) []string {
	if len(args) > 0 && slices.Contains([]string{"--contains", "--no-contains", "--merged", "--no-merged", "--points-at"}, args[len(args)-1]) {
		return append(slices.Clip(args), "HEAD")
	}
	return args
}

// chooseRefs filters and sorts.
func (g *git) chooseRefs(o *options, refs []repo.Ref) []repo.Ref {
	for _, option := range o.list {
		test, negated := strings.CutPrefix(option.Name, "no-")
		switch test {
		case "contains", "merged":
			other := g.resolve(repo.CommitKind, option.Value, "malformed object name %s")
			refs = slices.DeleteFunc(refs, func(ref repo.Ref) bool {
				id, ok := g.PeelTo(repo.CommitKind, ref.ID)
				return !ok || g.Reaches(either(test == "merged", other, id), either(test == "merged", id, other)) == negated
			})
		case "points-at":
			other := g.objectNamed(option.Value)
			refs = slices.DeleteFunc(refs, func(ref repo.Ref) bool {
				peeled, _ := g.Peel(ref.ID)
				return ref.ID != other && peeled != other
			})
		case "sort":
			g.sortRefs(refs, option.Value)
		}
	}
	return refs
}

func (g *git) sortRefs(refs []repo.Ref, key string) {
	key, descending := strings.CutPrefix(key, "-")
	field := strings.TrimPrefix(strings.TrimPrefix(key, "version:"), "v:")
	compare := either(field != key || strings.HasSuffix(key, "date"), gnu.CompareVersions, strings.Compare)
	values := map[string]string{}
	for _, ref := range refs {
		values[ref.Name] = g.refField(ref, field+either(strings.HasSuffix(key, "date"), ":unix", ""))
	}
	slices.SortStableFunc(refs, func(a, b repo.Ref) int { return either(descending, -1, 1) * compare(values[a.Name], values[b.Name]) })
}

func (g *git) printRefs(refs []repo.Ref, format string) {
	for _, ref := range refs {
		for rest := format; rest != ""; {
			text, code, found := strings.Cut(rest, "%")
			g.printf("%s", text)
			n, err := strconv.ParseUint(code[:min(2, len(code))], 16, 8)
			if field, after, closed := strings.Cut(code, ")"); closed && code[0] == '(' {
				text, rest = g.refField(ref, field[1:]), after
			} else if err == nil && len(code) > 1 {
				text, rest = string([]byte{byte(n)}), code[2:]
			} else {
				text, rest = either(found, "%", ""), strings.TrimPrefix(code, "%")
			}
			g.printf("%s", text)
		}
		g.printf("\n")
	}
}

func (g *git) refField(ref repo.Ref, field string) string {
	defer g.Scope()()
	if own, peel := strings.CutPrefix(field, "*"); peel && g.KindOf(ref.ID) == repo.TagKind {
		return g.refField(repo.Ref{Name: ref.Name, ID: g.Tag(ref.ID).Target}, own)
	} else if peel {
		return ""
	}
	name, modifier, _ := strings.Cut(field, ":")
	switch field {
	case "refname", "upstream", "symref", "refname:short", "upstream:short", "symref:short":
		full := map[string]string{"refname": ref.Name, "upstream": g.Upstream(ref.Name), "symref": ref.Target}[name]
		return either(modifier == "", full, repo.ShortRef(full))
	case "refname:lstrip=2", "refname:strip=2":
		return repo.ShortRef(ref.Name)
	case "upstream:track":
		return around("[", g.tracking(ref).counts(), "]")
	case "objectname":
		return ref.ID.String()
	case "objectname:short":
		return g.Abbrev(ref.ID)
	case "objecttype":
		return g.KindOf(ref.ID).String()
	case "HEAD":
		return either(g.Head().Target == ref.Name, "*", " ")
	}
	var message string
	people := map[string]repo.Signature{}
	if kind := g.KindOf(ref.ID); kind == repo.TagKind {
		tag := g.Tag(ref.ID)
		message, people["tagger"], people["creator"] = tag.Message, tag.Tagger, tag.Tagger
	} else if kind == repo.CommitKind {
		c := g.Commit(ref.ID)
		message, people["author"], people["committer"], people["creator"] = c.Message, c.Author, c.Committer, c.Committer
	}
	subject, body := repo.SplitMessage(message)
	if text, known := map[string]string{"subject": subject, "contents:subject": subject, "body": body, "contents:body": body, "contents": message}[field]; known {
		return text
	}
	for _, role := range []string{"author", "committer", "tagger", "creator"} {
		switch who, present := people[role]; {
		case field == role+"name":
			return who.Name
		case field == role+"email":
			return around("<", who.Email, ">")
		case name == role+"date":
			return either(present, g.formatDate(who.When, modifier), "")
		}
	}
	if name != "color" {
		unsupported("the field %(" + field + ")")
	}
	return ""
}

func (g *git) forEachRef(args []string) {
	o := g.parse(withDefaultCommit(args), "count=N"+refOptions)
	matches := g.anyGlob(o.operands(), true)
	refs := g.chooseRefs(o, slices.DeleteFunc(g.Refs("refs/"), func(ref repo.Ref) bool {
		return !matches(ref.Name) && !slices.ContainsFunc(o.operands(), func(dir string) bool { return repo.Within(ref.Name, strings.TrimSuffix(dir, "/")) })
	}))
	g.printRefs(refs[:min(len(refs), cmp.Or(max(o.number(0, "count"), 0), len(refs)))], cmp.Or(o.value("format"), "%(objectname) %(objecttype)\t%(refname)"))
}

func (g *git) tag(args []string) {
	o := g.parse(withDefaultCommit(args), "a|annotate m|message=TEXT F|file=FILE f|force d|delete l|list n[LINES] !s|sign !v|verify"+refOptions)
	switch {
	case o.has("d"):
		status := 0
		for _, name := range o.operands() {
			if id := g.Ref(repo.Tags + name).ID; id.IsZero() {
				status = 1
				g.warn("error: tag '%s' not found.", name)
			} else {
				g.DeleteRef(repo.Tags + name)
				g.printf("Deleted tag '%s' (was %s)\n", name, g.Abbrev(id))
			}
		}
		exit(status)
	case len(o.operands()) == 0 && !o.has("a", "m", "F") || o.has("l", "n", "contains", "no-contains", "merged", "no-merged", "points-at"):
		g.listTags(o)
	default:
		names := o.between(1, 2, "tag [-a] [-f] [-m <message>] <name> [<object>]")
		g.createTag(o, names[0], cmp.Or(names[1], "HEAD"))
	}
}

func (g *git) listTags(o *options) {
	matches := g.anyGlob(o.operands(), true)
	refs := g.chooseRefs(o, slices.DeleteFunc(g.Refs(repo.Tags), func(ref repo.Ref) bool { return !matches(repo.ShortRef(ref.Name)) }))
	if !o.has("n") || o.number(1, "n") < 1 {
		g.printRefs(refs, cmp.Or(o.value("format"), "%(refname:short)"))
		return
	}
	for _, ref := range refs {
		lines := strings.Split(strings.TrimSuffix(g.refField(ref, "contents"), "\n"), "\n")
		g.printf("%-15s %s\n", repo.ShortRef(ref.Name), strings.Join(lines[:min(len(lines), o.number(1, "n"))], "\n    "))
	}
}

func (g *git) createTag(o *options, name, target string) {
	id, ok := g.Resolve(target)
	old := g.Ref(repo.Tags + name).ID
	switch {
	case !ok || !g.Has(id):
		repo.Die("Failed to resolve '%s' as a valid ref.", target)
	case !repo.ValidRef(repo.Tags + name):
		repo.Die("'%s' is not a valid tag name.", name)
	case !old.IsZero() && !o.has("f"):
		repo.Die("tag '%s' already exists", name)
	case o.has("m", "F"):
		id = g.WriteTag(repo.Tag{Target: id, Name: name, Message: cleanMessage(g.typedMessage(o), true), Tagger: g.Committer()})
	case o.has("a"):
		repo.Fail(1, "error: there is no editor\nPlease supply the message using either -m or -F option.")
	}
	if g.SetRef(repo.Tags+name, id, ""); !old.IsZero() && old != id {
		g.printf("Updated tag '%s' (was %s)\n", name, g.Abbrev(old))
	}
}

func (g *git) showRef(args []string) {
	o := g.parse(args, "heads tags verify quiet|q s|hash d|dereference")
	status := 1
	for _, name := range either(o.has("verify"), o.operands(), nil) {
		if !g.HasRef(name) {
			repo.Check(either[error](g.quiet, &repo.Failure{Status: 1}, &repo.Failure{Status: 128, Text: "fatal: '" + name + "' - not a valid ref\n"}))
		}
	}
	for _, ref := range g.Refs("refs/") {
		if !isListed(o, ref.Name, o.operands()) {
			continue
		}
		status = 0
		g.say("%s%s\n", ref.ID, either(o.has("s"), "", " "+ref.Name))
		if peeled, _ := g.Peel(ref.ID); o.has("d") && peeled != ref.ID {
			g.say("%s %s^{}\n", peeled, ref.Name)
		}
	}
	exit(status)
}

// isListed applies --heads, --tags, and patterns that match the end of a name.
func isListed(o *options, name string, patterns []string) bool {
	return (!o.has("heads", "tags") || o.has("heads") && strings.HasPrefix(name, repo.Heads) || o.has("tags") && strings.HasPrefix(name, repo.Tags)) &&
		(len(patterns) == 0 || slices.ContainsFunc(patterns, func(end string) bool { return strings.HasSuffix("/"+name, "/"+end) }))
}

func (g *git) symbolicRef(args []string) {
	o := g.parse(args, "short quiet|q")
	operands := o.between(1, 2, "symbolic-ref [--short] <name> [<ref>]")
	switch target := g.Ref(operands[0]).Target; {
	case operands[1] != "":
		g.PointRef(operands[0], repo.Ref{Target: operands[1]}, "")
	case target != "":
		g.printf("%s\n", either(o.has("short"), repo.ShortRef(target), target))
	case g.quiet:
		exit(1)
	default:
		repo.Die("ref %s is not a symbolic ref", operands[0])
	}
}

func (g *git) updateRef(args []string) {
	o := g.parse(args, "d m=REASON")
	if o.has("d") {
		name := o.between(1, 1, "update-ref -d <ref>")[0]
		g.DeleteRef(cmp.Or(g.Ref(name).Target, name))
		return
	}
	operands := o.between(2, 2, "update-ref <ref> <new>")
	id := g.objectNamed(operands[1])
	if kind := g.KindOf(id); kind != repo.CommitKind && (operands[0] == "HEAD" || strings.HasPrefix(operands[0], repo.Heads)) {
		repo.Die("cannot update ref '%s': trying to write non-commit object %s", operands[0], id)
	}
	g.SetRef(operands[0], id, o.value("m"))
}

func (g *git) describe(args []string) {
	o := g.parse(args, "tags always long exact-match abbrev[=N] dirty[=MARK] match=PATTERN")
	id := g.resolve(repo.CommitKind, cmp.Or(o.between(0, 1, "describe [<options>] [<commit>]")[0], "HEAD"), "Not a valid object name %s")
	dirty := ""
	if o.has("dirty") && g.compareWithIndex("HEAD", nil, false) != nil {
		dirty = cmp.Or(o.value("dirty"), "-dirty")
	}
	names, dates, matches, plain := map[repo.ID]string{}, map[repo.ID]int64{}, g.anyGlob(o.values("match"), true), false
	for _, ref := range g.Refs(repo.Tags) {
		target, _ := g.Peel(ref.ID)
		date := int64(1)
		if target != ref.ID {
			date = g.Tag(ref.ID).Tagger.When.Unix() + 2
		} else if plain = true; !o.has("tags") {
			continue
		}
		if name := repo.ShortRef(ref.Name); matches(name) && date > dates[target] {
			names[target], dates[target] = name, date
		}
	}
	best, distance, candidates := "", 0, 10
	for c := range g.Walk(either(len(names) == 0, nil, []repo.ID{id}), nil, nil) {
		if names[c.ID] != "" {
			if n := g.Count(id, c.ID); best == "" || n < distance {
				best, distance = names[c.ID], n
			}
			if candidates--; candidates == 0 || distance == 0 {
				break
			}
		}
	}
	switch length := o.number(len(g.Abbrev(id)), "abbrev"); {
	case best != "" && (distance == 0 && !o.has("long") || length == 0 && !o.has("exact-match")):
		g.printf("%s%s\n", best, dirty)
	case len(names) > 0 && o.has("exact-match"):
		repo.Die("no tag exactly matches '%s'", id)
	case best != "":
		g.printf("%s-%d-g%s%s\n", best, distance, g.AbbrevTo(id, length), dirty)
	case o.has("always"):
		g.printf("%s%s\n", g.AbbrevTo(id, cmp.Or(length, 40)), dirty)
	case plain && !o.has("tags"):
		repo.Die("No annotated tags can describe '%s'.\nHowever, there were unannotated tags: try --tags.", id)
	case len(names) == 0:
		repo.Die("No names found, cannot describe anything.")
	default:
		repo.Die("No tags can describe '%s'.\nTry --always, or create some tags.", id)
	}
}
