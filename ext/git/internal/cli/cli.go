// Package cli is git's command line: a method of one type for each subcommand.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// Config is what the embedder decides.
type Config struct {
	Name, Email string
	Transport   http.RoundTripper
}

// git is one run of the command.
type git struct {
	*repo.Repo
	ctx       context.Context
	call      *command.Call
	transport http.RoundTripper
	name      string // of the subcommand
	cwd       string
	quiet     bool

	gitDir, workTree string // as given by options
}

type need uint8

const (
	needsNothing need = iota
	mayUseRepo
	needsRepo
	needsWorkTree
)

type subcommand struct {
	run   func(*git, []string)
	needs need
}

var (
	subcommands     map[string]subcommand
	subcommandsOnce sync.Once
)

func listSubcommands() {
	subcommands = map[string]subcommand{
		"add": {(*git).add, needsWorkTree}, "apply": {(*git).apply, mayUseRepo}, "blame": {(*git).blame, needsRepo},
		"branch": {(*git).branch, needsRepo}, "cat-file": {(*git).catFile, needsRepo}, "check-ignore": {(*git).checkIgnore, needsWorkTree},
		"checkout": {(*git).checkout, needsWorkTree}, "cherry-pick": {(*git).pick, needsWorkTree}, "clean": {(*git).clean, needsWorkTree},
		"clone": {(*git).clone, needsNothing}, "commit": {(*git).commit, needsWorkTree}, "config": {(*git).config, mayUseRepo},
		"describe": {(*git).describe, needsRepo}, "diff": {(*git).diff, mayUseRepo}, "diff-index": {(*git).diffIndex, needsWorkTree},
		"diff-tree": {(*git).diffTree, needsRepo}, "fetch": {(*git).fetch, needsRepo}, "for-each-ref": {(*git).forEachRef, needsRepo},
		"grep": {(*git).grep, needsRepo}, "hash-object": {(*git).hashObject, mayUseRepo}, "help": {(*git).help, needsNothing},
		"init": {(*git).init, needsNothing}, "log": {(*git).log, needsRepo}, "ls-files": {(*git).lsFiles, needsWorkTree},
		"ls-remote": {(*git).lsRemote, mayUseRepo}, "ls-tree": {(*git).lsTree, needsRepo}, "merge": {(*git).merge, needsWorkTree},
		"merge-base": {(*git).mergeBase, needsRepo}, "mv": {(*git).mv, needsWorkTree}, "pull": {(*git).pull, needsWorkTree},
		"push": {(*git).push, needsRepo}, "rebase": {(*git).rebase, needsWorkTree}, "reflog": {(*git).reflog, needsRepo},
		"remote": {(*git).remote, needsRepo}, "reset": {(*git).reset, needsWorkTree}, "restore": {(*git).restore, needsWorkTree},
		"rev-list": {(*git).revList, needsRepo}, "rev-parse": {(*git).revParse, needsRepo}, "revert": {(*git).pick, needsWorkTree},
		"rm": {(*git).rm, needsWorkTree}, "shortlog": {(*git).shortlog, needsRepo}, "show": {(*git).show, needsRepo},
		"show-ref": {(*git).showRef, needsRepo}, "stash": {(*git).stash, needsWorkTree}, "status": {(*git).status, needsWorkTree},
		"switch": {(*git).switchBranch, needsWorkTree}, "symbolic-ref": {(*git).symbolicRef, needsRepo}, "tag": {(*git).tag, needsRepo},
		"update-ref": {(*git).updateRef, needsRepo}, "version": {(*git).version, needsNothing},
	}
}

// Run is the command.
func (config *Config) Run(ctx context.Context, c *command.Call) error {
	subcommandsOnce.Do(listSubcommands)
	g := &git{Repo: repo.New(*c.FS, c.Meter), ctx: ctx, call: c, transport: config.Transport}
	defer g.Close()
	g.Committer = func() repo.Signature { return g.identity("COMMITTER") }
	err := repo.Try(func() {
		g.cwd = repo.Must(c.FS.Getwd())
		g.Config.Add(repo.Setting{Key: "user.name", Value: cmp.Or(config.Name, c.FS.User().Name)})
		g.Config.Add(repo.Setting{Key: "user.email", Value: cmp.Or(config.Email, c.FS.User().Name+"@"+c.Shell.Hostname())})
		g.Config.Load(repo.Global, g.globalConfig())
		g.dispatch(g.globalOptions(c.Args))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if failure, ok := errors.AsType[*repo.Failure](err); ok {
		c.Stderr.Print(failure.Text)
		return command.Exit(failure.Status)
	} else if feature, ok := errors.AsType[repo.Unsupported](err); ok {
		return c.Unsupported(string(feature))
	} else if bad, ok := errors.AsType[*regex.SyntaxError](err); ok {
		c.Stderr.Printf("fatal: %v\n", bad)
		return command.Exit(128)
	}
	return err
}

func (g *git) globalConfig() string {
	return cmp.Or(g.call.Getenv("GIT_CONFIG_GLOBAL"), cmp.Or(g.call.Getenv("HOME"), g.FS.User().Home)+"/.gitconfig")
}

func (g *git) globalOptions(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, attached := strings.Cut(args[0], "=")
		if args = args[1:]; !attached && slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree"}, name) {
			if len(args) == 0 {
				repo.Fail(129, "error: %s requires a value", name)
			}
			value, args = args[0], args[1:]
		}
		switch name {
		case "-C":
			if err := g.FS.Chdir(cmp.Or(value, ".")); err != nil {
				repo.Die("cannot change to '%s': %v", value, err)
			}
			g.cwd = repo.Must(g.FS.Getwd())
		case "-c":
			key, text, assigned := strings.Cut(value, "=")
			g.Config.Add(repo.Setting{Key: key, Value: text, Bare: !assigned, Scope: repo.CommandLine})
		case "--git-dir":
			g.gitDir = value
		case "--work-tree":
			g.workTree = value
		case "-P", "--no-pager", "-p", "--paginate", "--no-optional-locks", "--no-replace-objects":
		case "-v", "--version":
			return []string{"version"}
		case "-h", "--help":
			return []string{"help"}
		default:
			unsupported(name)
		}
	}
	return args
}

func (g *git) dispatch(args []string) {
	if len(args) == 0 {
		g.help(nil)
		exit(1)
	}
	sub, known := subcommands[args[0]]
	if !known || sub.needs != needsNothing {
		g.findRepo()
	}
	if alias := g.Config.Get("alias." + args[0]); !known && strings.HasPrefix(alias, "!") {
		unsupported("an alias that runs a shell")
	} else if !known && alias != "" {
		args = append(splitAlias(alias), args[1:]...)
		sub, known = subcommands[args[0]]
	}
	switch g.name = args[0]; {
	case !known:
		unsupported("the subcommand '" + g.name + "'")
	case sub.needs >= needsRepo:
		g.requireRepo()
	}
	if sub.needs == needsWorkTree {
		g.requireWorkTree()
	}
	sub.run(g, args[1:])
}

func splitAlias(text string) []string {
	words, quote := []string{""}, rune(0)
	for _, c := range strings.TrimSpace(text) {
		switch last := len(words) - 1; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 || c != ' ' && c != '\t':
			words[last] += string(c)
		case words[last] != "":
			words = append(words, "")
		}
	}
	return words
}

func (g *git) findRepo() {
	for _, variable := range []string{"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"} {
		if g.call.Getenv(variable) != "" {
			unsupported(variable)
		}
	}
	gitDir, workTree := cmp.Or(g.gitDir, g.call.Getenv("GIT_DIR")), cmp.Or(g.workTree, g.call.Getenv("GIT_WORK_TREE"))
	if gitDir+workTree == "" {
		g.Discover(g.cwd)
		return
	}
	root := g.absolute(workTree)
	if !g.OpenAt(g.absolute(cmp.Or(gitDir, ".git")), root) {
		repo.Die("not a git repository: '%s'", gitDir)
	} else if workTree == "" && g.Config.Bool("core.bare", false) {
		g.Root = ""
	} else if root != g.cwd && repo.Within(g.cwd, root) {
		g.Prefix = g.cwd[len(root)+1:] + "/"
	}
}

func (g *git) requireRepo() {
	if g.Dir == "" {
		repo.Die("not a git repository (or any of the parent directories): .git")
	}
}

func (g *git) requireWorkTree() {
	if g.Root == "" {
		repo.Die("this operation must be run in a work tree")
	}
}

func (g *git) help(args []string) {
	if len(args) > 0 && args[0] != "help" && args[0][:min(1, len(args[0]))] != "-" {
		g.dispatch([]string{args[0], "--help"})
	}
	g.printf("usage: git [-C <path>] [-c <name>=<value>] <command> [<args>]\n\nThe commands, each of which lists its options with --help:\n")
	for names := range slices.Chunk(slices.Sorted(maps.Keys(subcommands)), 8) {
		g.printf("   %s\n", strings.Join(names, " "))
	}
}

func (g *git) version([]string) { g.printf("git version 2.39.5 (whelk)\n") }

func exit(status int) { repo.Check(command.Exit(status)) }

func unsupported(feature string) { repo.Check(repo.Unsupported(feature)) }

func (g *git) printf(format string, args ...any) {
	repo.Must(fmt.Fprintf(g.call.Stdout, format, args...))
}

// say is printf, unless the command is to be quiet.
func (g *git) say(format string, args ...any) {
	if !g.quiet {
		g.printf(format, args...)
	}
}

func (g *git) warn(format string, args ...any) { g.call.Stderr.Printf(format+"\n", args...) }

// note is warn, unless the command is to be quiet.
func (g *git) note(format string, args ...any) {
	if !g.quiet {
		g.warn(format, args...)
	}
}

func (g *git) absolute(name string) string { return repo.Absolute(g.cwd, name) }

// readInput reads a file named on the command line, or standard input for "-".
func (g *git) readInput(name string) []byte {
	full := name
	if name != "-" {
		full = g.absolute(name)
	}
	in, err := g.call.Open(full)
	if err == nil {
		defer in.Close()
		var data []byte
		if data, err = in.ReadAll(); err == nil {
			return data
		}
	}
	repo.Die("could not read '%s': %v", name, err)
	return nil
}

// fromHere turns a path from the root into one from the working directory.
func (g *git) fromHere(name string) string {
	if g.Prefix == "" {
		return name
	}
	relative := gnu.Relative("/"+strings.TrimSuffix(g.Prefix, "/"), "/"+strings.TrimSuffix(name, "/"))
	if strings.HasSuffix(name, "/") {
		relative += "/"
	}
	return relative
}

func (g *git) quote(name string) string { return diff.Quote(g.Repo, name) }

func (g *git) display(name string) string { return g.quote(g.fromHere(name)) }

// printName ends a record with a path.
func (g *git) printName(name string, zero bool) {
	if zero {
		g.call.Stdout.Print(name, "\x00")
	} else {
		g.call.Stdout.Print(g.quote(name), "\n")
	}
	repo.Check(g.call.Stdout.Err())
}

// pathsOrHere is the given pathspecs, or else the working directory.
func (g *git) pathsOrHere(args []string) *repo.Pathspec {
	if len(args) == 0 && g.Prefix != "" {
		args = []string{"."}
	}
	return g.Paths(args)
}

func (g *git) filesOf(commit repo.ID) []repo.Entry { return g.Files(g.TreeOf(commit), nil) }

// title is a commit's short name and subject.
func (g *git) title(id repo.ID) string { return g.Abbrev(id) + " " + g.Commit(id).Subject() }

// either is a if the condition holds, and otherwise b.
func either[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}
