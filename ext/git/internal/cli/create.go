package cli

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/remote"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

func (g *git) init(args []string) {
	o := g.parse(args, "quiet|q b|initial-branch=NAME bare")
	dir, bare := g.absolute(o.between(0, 1, "init [-b <branch>] [--bare] [<directory>]")[0]), o.has("bare")
	if g.gitDir+g.call.Getenv("GIT_DIR") != "" {
		unsupported("init with GIT_DIR")
	}
	if g.Open(dir) && (g.Root == "") == bare {
		if o.has("b") {
			g.warn("warning: re-init: ignored --initial-branch=%s", o.value("b"))
		}
		g.say("Reinitialized existing Git repository in %s/\n", g.Dir)
		return
	}
	g.Init(dir, cmp.Or(o.value("b"), g.defaultBranch()), bare)
	g.say("Initialized empty Git repository in %s/\n", g.Dir)
}

func (g *git) defaultBranch() string { return cmp.Or(g.Config.Get("init.defaultbranch"), "master") }

func (g *git) clone(args []string) {
	o := g.parse(args, "b|branch=NAME o|origin=NAME depth=N single-branch no-single-branch no-tags n|no-checkout bare c|config=SETTING quiet|q progress no-progress "+
		"!mirror !recurse-submodules|recursive !filter=FILTER")
	operands := o.between(1, 2, "clone [<options>] <repository> [<directory>]")
	address, depth := operands[0], fetchDepth(o)
	local := !strings.Contains(address, ":")
	if local {
		if !g.Exists(g.absolute(address)) && !g.Exists(g.absolute(address+".git")) {
			repo.Die("repository '%s' does not exist", address)
		}
		address = g.absolute(address)
	}
	name := cmp.Or(operands[1], path.Base(sourceName(address))+either(o.has("bare"), ".git", ""))
	dir := g.absolute(name)
	info, existed := g.Lstat(dir)
	if existed && (!info.Mode.IsDir() || len(g.ReadDir(dir)) > 0) {
		repo.Die("destination path '%s' already exists and is not an empty directory.", name)
	}
	if g.note("Cloning into %s'%s'...", either(o.has("bare"), "bare repository ", ""), name); local && depth > 0 {
		depth = 0
		g.warn("warning: --depth is ignored in local clones; use file:// instead.")
	}
	server, done := g.connect(address)
	defer done()
	refs := server.Refs(false)
	if err := repo.Try(func() {
		g.Init(dir, g.defaultBranch(), o.has("bare"))
		g.populate(o, server, refs, address, depth)
	}); err != nil {
		g.Discard(dir, existed)
		repo.Check(err)
	}
	if local {
		g.note("done.")
	}
}

// cloneStart is the remote's ref that a clone checks out.
func (g *git) cloneStart(o *options, refs []repo.Ref, origin string) repo.Ref {
	if name := o.value("b"); o.has("b") {
		branch, _ := findRef(refs, repo.Heads+name)
		if tag, _ := findRef(refs, repo.Tags+name); branch.Name+tag.Name != "" {
			return cmp.Or(branch, tag)
		}
		repo.Die("Remote branch %s not found in upstream %s", name, origin)
	}
	head, _ := findRef(refs, "HEAD")
	if i := slices.IndexFunc(refs, func(ref repo.Ref) bool {
		return strings.HasPrefix(ref.Name, repo.Heads) && either(head.Target == "", ref.ID == head.ID, ref.Name == head.Target)
	}); i >= 0 {
		return refs[i]
	}
	return head
}

func (g *git) populate(o *options, server remote.Remote, refs []repo.Ref, address string, depth int) {
	origin, bare := cmp.Or(o.value("o"), "origin"), o.has("bare")
	for _, setting := range o.values("c") {
		key, value, _ := strings.Cut(setting, "=")
		g.Config.Set(key, value)
	}
	g.addRemote(origin, address)
	start, tracking := g.cloneStart(o, refs, origin), either(bare, repo.Heads, repo.Remotes+origin+"/")
	spec, onBranch := repo.Refspec{From: repo.Heads + "*", To: tracking + "*"}, strings.HasPrefix(start.Name, repo.Heads)
	single := (o.has("single-branch") || depth > 0) && !o.has("no-single-branch") && strings.HasPrefix(start.Name, "refs/")
	if single {
		spec = repo.Refspec{From: start.Name, To: either(onBranch, tracking+repo.ShortRef(start.Name), start.Name)}
	}
	g.Config.Set("remote."+origin+".fetch", either(bare, nil, []string{"+" + spec.From + ":" + spec.To})...)
	list := mapRefs(refs, spec)
	if !single && !o.has("no-tags") {
		list = append(list, mapRefs(refs, repo.Refspec{From: repo.Tags + "*", To: repo.Tags + "*"})...)
	}
	if g.download(server, append(slices.Clip(list), either(start.ID.IsZero(), nil, []fetched{{Ref: start}})...), depth); !o.has("no-tags") {
		list = g.followTags(server, refs, list)
	}
	for _, f := range list {
		g.PointRef(f.local, repo.Ref{ID: f.ID}, "")
	}
	if head, _ := findRef(refs, "HEAD"); !bare && head.Target != "" && g.HasRef(g.Tracking(origin, head.Target)) {
		g.PointRef(tracking+"HEAD", repo.Ref{Target: g.Tracking(origin, head.Target)}, "")
	}
	if there, isLocal := server.(remote.Local); isLocal && start.ID.IsZero() {
		start.Name = there.There.Head().Target
	}
	g.checkOutClone(o, start, origin, len(list) == 0, "clone: from "+withoutPassword(address))
}

func (g *git) checkOutClone(o *options, start repo.Ref, origin string, empty bool, reason string) {
	if branch := cmp.Or(start.Name, g.Head().Target); strings.HasPrefix(branch, repo.Heads) {
		if g.PointRef("HEAD", repo.Ref{Target: branch}, ""); !o.has("bare") {
			g.setUpstream(repo.ShortRef(branch), origin, branch)
		}
	}
	if start.ID.IsZero() {
		g.warn("warning: %s", either(empty, "You appear to have cloned an empty repository.", "remote HEAD refers to nonexistent ref, unable to checkout"))
		return
	}
	id := g.commitNamed(start.ID.String())
	if strings.HasPrefix(start.Name, repo.Heads) {
		g.SetRef("HEAD", id, reason)
	} else {
		g.PointRef("HEAD", repo.Ref{ID: id}, reason)
	}
	if !o.has("bare", "n") {
		g.Force(g.filesOf(id), nil)
		g.Index().Save()
	}
}
