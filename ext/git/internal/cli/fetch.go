package cli

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/remote"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// connect returns a remote, and a function that closes it.
func (g *git) connect(address string) (remote.Remote, func()) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		parsed, err := url.Parse(address)
		if err != nil {
			repo.Die("'%s' is not a valid URL", address)
		} else if g.transport == nil {
			repo.Die("unable to access '%s': the network is off; turn it on with --allow-net HOST, or git.WithTransport", withoutPassword(address))
		}
		return &remote.HTTP{Ctx: g.ctx, Repo: g.Repo, Transport: g.transport, URL: parsed, Message: func(line string) { g.warn("remote: %s", line) }}, func() {}
	}
	dir := strings.TrimPrefix(address, "file://")
	if first, _, _ := strings.Cut(dir, "/"); strings.Contains(first, ":") {
		unsupported("a remote that is neither HTTP nor a path")
	}
	dir = repo.Absolute(cmp.Or(g.Root, g.cwd), dir)
	there := repo.New(*g.FS, g.Meter)
	there.Committer = g.Committer
	opened := false
	if err := repo.Try(func() { opened = there.Open(dir) || there.Open(dir+".git") }); !opened {
		there.Close()
		repo.Check(err)
		repo.Die("'%s' does not appear to be a git repository\nfatal: Could not read from remote repository.\n\n"+
			"Please make sure you have the correct access rights\nand the repository exists.", address)
	}
	return remote.Local{Here: g.Repo, There: there}, there.Close
}

func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		parsed.User = nil
		return parsed.String()
	}
	return address
}

// sourceName is an address as fetch shows it.
func sourceName(address string) string {
	return strings.TrimSuffix(strings.TrimRight(withoutPassword(address), "/"), ".git")
}

func (g *git) defaultRemote() string {
	return cmp.Or(g.Config.Get("branch."+repo.ShortRef(g.Head().Target)+".remote"), "origin")
}

func (g *git) lsRemote(args []string) {
	o := g.parse(args, "heads|h tags|t refs exit-code quiet|q")
	operands := either(len(o.operands()) == 0, []string{g.defaultRemote()}, o.operands())
	address := g.remoteURL(operands[0], false)
	server, done := g.connect(address)
	defer done()
	if len(o.operands()) == 0 {
		g.note("From %s", withoutPassword(address))
	}
	var patterns []string
	for _, pattern := range operands[1:] {
		patterns = append(patterns, "*/"+pattern)
	}
	status, matches := either(o.has("exit-code"), 2, 0), g.anyGlob(patterns, true)
	for _, ref := range server.Refs(false) {
		if isListed(o, ref.Name, nil) && matches("/"+ref.Name) && (!o.has("refs") || ref.Name != "HEAD" && !strings.HasSuffix(ref.Name, "^{}")) {
			status = 0
			g.printf("%s\t%s\n", ref.ID, ref.Name)
		}
	}
	exit(status)
}

// fetched is a ref of a remote, and where it goes here.
type fetched struct {
	repo.Ref
	local          string // or "" for FETCH_HEAD alone
	force, toMerge bool
}

// description is as in "branch 'main' of URL".
func (f fetched) description(address string) string {
	kind := either(strings.HasPrefix(f.Name, repo.Heads), "branch ", either(strings.HasPrefix(f.Name, repo.Tags), "tag ", ""))
	return either(f.Name == "HEAD", "", kind+"'"+repo.ShortRef(f.Name)+"' of ") + sourceName(address)
}

const fetchOptions = " all p|prune t|tags no-tags f|force depth=N unshallow quiet|q v|verbose progress no-progress "

func (g *git) fetch(args []string) {
	o := g.parse(args, fetchOptions)
	names := g.remoteNames()
	if operands := o.operands(); len(operands) > 0 {
		g.fetchFrom(o, operands[0], operands[1:])
		return
	} else if !o.has("all") && len(names) > 0 {
		names = []string{g.defaultRemote()}
	}
	for _, name := range names {
		g.say("%s", either(len(names) > 1, "Fetching "+name+"\n", ""))
		g.fetchFrom(o, name, nil)
	}
}

func findRef(refs []repo.Ref, short string) (repo.Ref, bool) {
	for _, name := range repo.RefCandidates(short) {
		if i := slices.IndexFunc(refs, func(ref repo.Ref) bool { return ref.Name == name }); i >= 0 {
			return refs[i], true
		}
	}
	return repo.Ref{}, false
}

func mapRefs(refs []repo.Ref, spec repo.Refspec) (list []fetched) {
	for _, ref := range refs {
		if local, ok := spec.Map(ref.Name); ok && !strings.HasSuffix(ref.Name, "^{}") {
			list = append(list, fetched{Ref: ref, local: local, force: spec.Force})
		}
	}
	return list
}

// planFetch applies the given refspecs, or else those of the remote.
func (g *git) planFetch(name string, specs []string, refs []repo.Ref) (list []fetched) {
	configured := g.Config.All("remote." + name + ".fetch")
	if len(specs)+len(configured) == 0 {
		specs = []string{"HEAD"}
	}
	var tracked []fetched
	for _, text := range either(len(specs) == 0, configured, specs) {
		spec := repo.ParseRefspec(text)
		if len(specs) == 0 || strings.Contains(text, "*") {
			list = append(list, mapRefs(refs, spec)...)
			continue
		}
		ref, found := findRef(refs, cmp.Or(spec.From, "HEAD"))
		if !found {
			repo.Die("couldn't find remote ref %s", spec.From)
		}
		list = append(list, fetched{ref, either(spec.To == "" || strings.HasPrefix(spec.To, "refs/"), "", repo.Heads) + spec.To, spec.Force, true})
		if local := g.Tracking(name, ref.Name); local != "" {
			tracked = append(tracked, fetched{Ref: ref, local: local, force: true})
		}
	}
	if section := "branch." + repo.ShortRef(g.Head().Target); len(specs) == 0 && g.Config.Get(section+".remote") == name {
		if i := slices.IndexFunc(list, func(f fetched) bool { return f.Name == g.Config.Get(section+".merge") }); i >= 0 {
			first := list[i]
			first.toMerge = true
			list = slices.Insert(slices.Delete(list, i, i+1), 0, first)
		}
	}
	return append(list, tracked...)
}

// download fetches what is missing of list, and checks that a server left nothing out.
func (g *git) download(server remote.Remote, list []fetched, depth int) {
	var tips, wants []repo.ID
	for _, f := range list {
		if tips = append(tips, f.ID); depth > 0 || !g.Has(f.ID) {
			wants = append(wants, f.ID)
		}
	}
	if slices.SortFunc(wants, func(a, b repo.ID) int { return slices.Compare(a[:], b[:]) }); wants != nil {
		server.Fetch(slices.Compact(wants), depth)
	}
	if _, local := server.(remote.Local); !local {
		g.Objects(tips, g.CommitsOf(g.Refs("refs/")))
	}
}

// followTags fetches the new tags that point into the history that is here.
func (g *git) followTags(server remote.Remote, refs []repo.Ref, list []fetched) []fetched {
	var tags []fetched
	listed := map[string]bool{}
	for _, f := range list {
		listed[f.local] = true
	}
	for i, ref := range refs {
		target := either(i+1 < len(refs) && refs[min(i+1, len(refs)-1)].Name == ref.Name+"^{}", refs[min(i+1, len(refs)-1)], ref).ID
		if strings.HasPrefix(ref.Name, repo.Tags) && repo.ValidRef(ref.Name) && !listed[ref.Name] && g.Has(target) && !g.HasRef(ref.Name) {
			tags = append(tags, fetched{Ref: ref, local: ref.Name})
		}
	}
	g.download(server, tags, 0)
	return append(list, tags...)
}

func fetchDepth(o *options) int {
	if o.has("depth") && o.number(0, "depth") < 1 {
		repo.Die("depth %s is not a positive number", o.value("depth"))
	}
	return either(o.has("unshallow"), math.MaxInt32, o.number(0, "depth"))
}

func (g *git) fetchFrom(o *options, name string, specs []string) []fetched {
	address := g.remoteURL(name, false)
	server, done := g.connect(address)
	defer done()
	refs := server.Refs(false)
	list := g.planFetch(name, specs, refs)
	if o.has("t") {
		list = append(list, mapRefs(refs, repo.Refspec{From: repo.Tags + "*", To: repo.Tags + "*"})...)
	}
	for _, f := range list {
		if f.local != "" && !strings.HasPrefix(f.local, "refs/") {
			repo.Die("invalid refspec: '%s' is not below refs/", f.local)
		} else if at := g.checkedOutAt(f.local); strings.HasPrefix(f.local, repo.Heads) && at != "" {
			repo.Die("refusing to fetch into branch '%s' checked out at '%s'", f.local, at)
		}
	}
	g.download(server, list, fetchDepth(o))
	if !o.has("no-tags") && (len(specs) == 0 || strings.Contains(specs[0], ":")) {
		list = g.followTags(server, refs, list)
	}
	var report []string
	var fetchHead strings.Builder
	if o.has("p") || g.Config.Bool("fetch.prune", false) {
		report = g.prune(name, refs)
	}
	rejected, width := false, 10
	for _, f := range list {
		width = max(width, either(f.local == "" || g.Ref(f.local).ID == f.ID, 0, len(repo.ShortRef(f.Name))))
	}
	for _, f := range list {
		fmt.Fprintf(&fetchHead, "%s\t%s\t%s\n", f.ID, either(f.toMerge, "", "not-for-merge"), f.description(address))
		if mark, summary, reason := g.updateFetched(f, o.has("f")); mark != '=' || o.has("v") {
			rejected = rejected || mark == '!'
			report = append(report, fmt.Sprintf(" %c %-17s %-*s -> %s%s", mark, summary, width, repo.ShortRef(f.Name), cmp.Or(repo.ShortRef(f.local), "FETCH_HEAD"), around("  (", reason, ")")))
		}
	}
	if g.WriteFile(g.Path("FETCH_HEAD"), fetchHead.String()); report != nil {
		g.note("From %s\n%s", sourceName(address), strings.Join(report, "\n"))
	}
	if rejected {
		exit(1)
	}
	return list
}

func (g *git) prune(name string, refs []repo.Ref) (report []string) {
	present := map[string]bool{}
	for _, ref := range refs {
		present[ref.Name] = true
	}
	for _, text := range g.Config.All("remote." + name + ".fetch") {
		for _, ref := range g.Refs("refs/") {
			if source, ok := repo.ParseRefspec(text).Reversed().Map(ref.Name); ok && !present[source] && ref.Target == "" {
				g.DeleteRef(ref.Name)
				report = append(report, " - [deleted]         (none)     -> "+repo.ShortRef(ref.Name))
			}
		}
	}
	return report
}

func refKind(name string) string {
	return either(strings.HasPrefix(name, repo.Tags), "tag", either(strings.HasPrefix(name, repo.Heads), "branch", "ref"))
}

// isFastForward reports whether both are commits that are here, and the second follows from the first.
func (g *git) isFastForward(from, to repo.ID) bool {
	ids := g.CommitsOf([]repo.Ref{{ID: from}, {ID: to}})
	return len(ids) == 2 && g.Reaches(ids[1], ids[0])
}

func (g *git) updateFetched(f fetched, force bool) (mark byte, summary, reason string) {
	old, isTag := g.Ref(f.local).ID, strings.HasPrefix(f.local, repo.Tags)
	switch {
	case f.local == "":
		return '*', either(refKind(f.Name) == "tag", "tag", "branch"), ""
	case old == f.ID:
		return '=', "[up to date]", ""
	case old.IsZero():
		mark, summary = '*', "[new "+refKind(f.Name)+"]"
	case !isTag && g.isFastForward(old, f.ID):
		mark, summary = ' ', g.Abbrev(old)+".."+g.Abbrev(f.ID)
	case !force && !f.force:
		return '!', "[rejected]", either(isTag, "would clobber existing tag", "non-fast-forward")
	case isTag:
		mark, summary = 't', "[tag update]"
	default:
		mark, summary, reason = '+', g.Abbrev(old)+"..."+g.Abbrev(f.ID), "forced update"
	}
	g.SetRef(f.local, f.ID, "fetch: "+either(mark == ' ', "fast-forward", either(mark == '*', "storing head", "forced-update")))
	return mark, summary, reason
}

func (g *git) pull(args []string) {
	o := g.parse(args, "r|rebase[=BOOL] no-rebase !autostash"+strings.Replace(fetchOptions, "quiet|q", "", 1)+mergeOptions)
	g.LockIndex()
	g.refuseUnfinishedMerge("Pulling")
	operands := either(len(o.operands()) == 0, []string{g.defaultRemote()}, o.operands())
	var list []fetched
	if len(o.operands())+len(g.remoteNames()) > 0 {
		list = slices.DeleteFunc(g.fetchFrom(o, operands[0], operands[1:]), func(f fetched) bool { return !f.toMerge })
	}
	if len(list) == 0 {
		repo.Fail(1, "There is no tracking information for the current branch.\nPlease specify which branch you want to merge with.\n"+
			"See git-pull(1) for details.\n\n    git pull <remote> <branch>\n")
	} else if len(list) > 1 {
		unsupported("a merge of several branches at once")
	}
	theirs, head := g.commitNamed(list[0].ID.String()), g.Head().ID
	choice := map[string]string{"r": cmp.Or(o.value("r"), "true"), "no-rebase": "false", "": g.Config.Get("pull.rebase")}[o.last("r", "no-rebase")]
	diverged := !head.IsZero() && !g.Reaches(theirs, head) && !g.Reaches(head, theirs)
	switch {
	case diverged && choice == "" && !o.has("ff", "no-ff", "ff-only") && g.Config.Get("pull.ff") == "":
		repo.Fail(128, "hint: You have divergent branches. Pass --no-rebase to merge, --rebase or --ff-only, or set pull.rebase.\nfatal: Need to specify how to reconcile divergent branches.")
	case diverged && repo.ParseBool("pull.rebase", choice) && !o.has("ff-only"):
		g.startRebase(o, theirs, theirs.String(), "")
	default:
		g.mergeCommit(o, theirs, theirs.String(), list[0].description(g.remoteURL(operands[0], false)), strings.Join(append([]string{"pull"}, args...), " "))
	}
}
