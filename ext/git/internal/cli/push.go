package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/remote"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// pushed is a ref to be moved in a remote.
type pushed struct {
	remote.Update
	source   string // as it was typed
	force    bool
	rejected string // the reason, if it is not even sent
}

func (g *git) push(args []string) {
	o := g.parse(args, "u|set-upstream f|force force-with-lease d|delete all tags follow-tags n|dry-run quiet|q no-verify progress no-progress")
	operands := either(len(o.operands()) == 0, []string{g.defaultRemote()}, o.operands())
	name, specs := operands[0], operands[1:]
	if len(o.operands()) == 0 && !slices.Contains(g.remoteNames(), name) {
		repo.Die("No configured push destination.\nEither specify the URL from the command-line or configure a remote repository using\n\n" +
			"    git remote add <name> <url>\n\nand then push using the remote name\n\n    git push <name>\n")
	}
	for _, ref := range slices.Concat(either(o.has("all"), g.Refs(repo.Heads), nil), either(o.has("tags"), g.Refs(repo.Tags), nil)) {
		specs = append(specs, ref.Name)
	}
	track := o.has("u")
	if len(specs) == 0 && !o.has("all", "tags") {
		if o.has("d") {
			repo.Die("--delete doesn't make sense without any refs")
		}
		track = track || g.Config.Bool("push.autosetupremote", false)
		specs = []string{g.defaultPush(name, g.Config.Bool("push.autosetupremote", false))}
	}
	address := g.remoteURL(name, true)
	server, done := g.connect(address)
	defer done()
	refs := server.Refs(true)
	failure := "error: failed to push some refs to '" + withoutPassword(address) + "'"
	var list []*pushed
	for _, text := range specs {
		list = append(list, g.planPush(either(o.has("d"), ":", "")+text, refs, failure))
	}
	if o.has("follow-tags") {
		list = append(list, g.tagsToFollow(list, refs)...)
	}
	g.send(o, server, name, list, refs)
	failed := g.reportPush(list, address)
	for _, p := range list {
		if o.has("n") || p.rejected+p.Refusal != "" {
			continue
		}
		if local := g.Tracking(name, p.Name); local != "" && p.New.IsZero() {
			g.DeleteRef(local)
		} else if local != "" {
			g.SetRef(local, p.New, "update by push")
		}
		if branch := g.sourceRef(p.source); track && strings.HasPrefix(branch, repo.Heads) && strings.HasPrefix(p.Name, repo.Heads) {
			g.setUpstream(repo.ShortRef(branch), name, p.Name)
			g.say("branch '%s' set up to track '%s/%s'.\n", repo.ShortRef(branch), name, repo.ShortRef(p.Name))
		}
	}
	if failed {
		repo.Fail(1, "%s", failure)
	}
}

func (g *git) defaultPush(name string, mayStart bool) string {
	branch, mode := repo.ShortRef(g.Head().Target), cmp.Or(g.Config.Get("push.default"), "simple")
	upstream := g.Config.Get("branch." + branch + ".merge")
	switch {
	case branch == "":
		repo.Die("You are not currently on a branch.\nTo push the history leading to the current (detached HEAD)\nstate now, use\n\n    git push %s HEAD:<name-of-remote-branch>\n", name)
	case mode != "simple" && mode != "current" && mode != "upstream":
		unsupported("push.default=" + mode)
	case mode == "current" || name != g.defaultRemote() || upstream == "" && mayStart:
		return branch
	case upstream == "":
		repo.Die("The current branch %s has no upstream branch.\nTo push the current branch and set the remote as upstream, use\n\n    git push --set-upstream %s %[1]s\n\n"+
			"To have this happen automatically for branches without a tracking\nupstream, see 'push.autoSetupRemote' in 'git help config'.\n", branch, name)
	case mode == "simple" && upstream != repo.Heads+branch:
		repo.Die("The upstream branch of your current branch does not match\nthe name of your current branch. Use: git push %s HEAD:%s", name, repo.ShortRef(upstream))
	}
	return repo.Heads + branch + ":" + upstream
}

func (g *git) sourceRef(source string) string {
	ref := g.RefNamed(source)
	return cmp.Or(g.Ref(ref).Target, ref)
}

func (g *git) planPush(text string, refs []repo.Ref, failure string) *pushed {
	spec := repo.ParseRefspec(text)
	p, source := &pushed{source: spec.From, force: spec.Force}, g.sourceRef(spec.From)
	id, ok := g.Resolve(spec.From)
	if strings.Contains(text, "*") {
		unsupported("a pattern in a refspec to push")
	} else if spec.From != "" && !ok {
		repo.Fail(1, "error: src refspec %s does not match any\n%s", spec.From, failure)
	} else if spec.From != "" {
		p.New = id
	}
	target := cmp.Or(spec.To, source)
	switch existing, found := findRef(refs, target); {
	case found:
		p.Name, p.Old = existing.Name, existing.ID
	case spec.From == "":
		repo.Fail(1, "error: unable to delete '%s': remote ref does not exist\n%s", target, failure)
	case strings.HasPrefix(target, "refs/"):
		p.Name = target
	case refKind(source) != "ref":
		p.Name = strings.TrimSuffix(source, repo.ShortRef(source)) + target
	}
	if !strings.HasPrefix(p.Name, "refs/") || !repo.ValidRef(p.Name) {
		repo.Fail(1, "error: The destination you provided is not a full refname (i.e.,\nstarting with \"refs/\").\n%s", failure)
	}
	return p
}

func (g *git) tagsToFollow(list []*pushed, refs []repo.Ref) (tags []*pushed) {
	for _, tag := range g.Refs(repo.Tags) {
		if _, there := findRef(refs, tag.Name); !there && g.KindOf(tag.ID) == repo.TagKind && !slices.ContainsFunc(list, func(p *pushed) bool { return p.Name == tag.Name }) &&
			slices.ContainsFunc(list, func(p *pushed) bool { return g.isFastForward(tag.ID, p.New) }) {
			tags = append(tags, &pushed{Name: tag.Name, New: tag.ID, source: tag.Name})
		}
	}
	return tags
}

func (g *git) send(o *options, server remote.Remote, name string, list []*pushed, refs []repo.Ref) {
	var updates []*remote.Update
	var tips []repo.ID
	for _, p := range list {
		switch {
		case p.Old == p.New:
			continue
		case p.force || o.has("f"):
		case o.has("force-with-lease"):
			p.rejected = either(g.Ref(g.Tracking(name, p.Name)).ID == p.Old, "", "stale info")
		case p.Old.IsZero() || p.New.IsZero():
		case refKind(p.Name) == "tag":
			p.rejected = "already exists"
		case !g.isFastForward(p.Old, p.New):
			p.rejected = either(g.Has(p.Old), "non-fast-forward", "fetch first")
		}
		if p.rejected == "" {
			updates, tips = append(updates, &p.Update), append(tips, either(p.New.IsZero(), nil, []repo.ID{p.New})...)
		}
	}
	if updates == nil || o.has("n") {
		return
	}
	var pack []byte
	if tips != nil {
		pack = g.MakePack(g.Objects(tips, g.CommitsOf(refs)))
	}
	server.Push(updates, pack)
}

func (g *git) reportPush(list []*pushed, address string) (failed bool) {
	var lines, refusals []string
	for _, p := range list {
		mark, summary, reason, names := ' ', g.Abbrev(p.Old)+".."+g.Abbrev(p.New), "", around("", repo.ShortRef(p.source), " -> ")+repo.ShortRef(p.Name)
		switch {
		case p.Old == p.New:
			continue
		case p.rejected+p.Refusal != "":
			mark, summary, reason = '!', either(p.rejected == "", "[remote rejected]", "[rejected]"), p.rejected+p.Refusal
		case p.New.IsZero():
			mark, summary = '-', "[deleted]"
		case p.Old.IsZero():
			mark, summary = '*', "[new "+either(refKind(p.Name) == "ref", "reference", refKind(p.Name))+"]"
		case !g.isFastForward(p.Old, p.New):
			mark, summary, reason = '+', strings.Replace(summary, "..", "...", 1), "forced update"
		}
		group := either(mark == '!', &refusals, &lines)
		*group = append(*group, fmt.Sprintf(" %c %-17s %s%s", mark, summary, names, around(" (", reason, ")")))
	}
	if lines = append(lines, refusals...); lines == nil {
		g.note("Everything up-to-date")
	} else if !g.quiet || refusals != nil {
		g.warn("To %s\n%s", withoutPassword(address), strings.Join(lines, "\n"))
	}
	return refusals != nil
}
