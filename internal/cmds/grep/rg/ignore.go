package rg

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/vfs"
)

// The ignore files of a directory, in order of precedence.
const (
	rgIgnore = iota
	dotIgnore
	gitIgnore
	gitExclude
	ignoreKinds
)

// scope is the ignore rules of one directory.
type scope struct {
	parent *scope
	prefix int // the length of its absolute path, with the final slash
	rules  [ignoreKinds][]rule
	isRepo bool
	inRepo bool
}

// newScope reads the ignore files of dir, whose entries are known if not nil.
func (r *ripgrep) newScope(parent *scope, dir string, entries []vfs.DirEntry) (*scope, error) {
	s := &scope{parent: parent, prefix: len(search.Join(dir, ""))}
	if r.on["no-ignore"] {
		return s, nil
	}
	has := func(name string) bool {
		if entries == nil {
			return r.call.FS.Access(search.Join(dir, name), 0) == nil
		}
		_, found := slices.BinarySearchFunc(entries, name, func(e vfs.DirEntry, name string) int { return strings.Compare(e.Name, name) })
		return found
	}
	s.isRepo = has(".git")
	s.inRepo = s.isRepo || r.on["no-require-git"] || parent != nil && parent.inRepo
	dot, git := !r.on["no-ignore-dot"], !r.on["no-ignore-vcs"]
	wanted := [ignoreKinds]bool{dot && has(".rgignore"), dot && has(".ignore"), git && has(".gitignore"), git && s.isRepo && !r.on["no-ignore-exclude"]}
	for kind, name := range [ignoreKinds]string{".rgignore", ".ignore", ".gitignore", ".git/info/exclude"} {
		if !wanted[kind] {
			continue
		}
		var err error
		if s.rules[kind], err = r.readRules(search.Join(dir, name), nil); command.Stops(err) {
			return nil, err
		}
	}
	return s, nil
}

func (r *ripgrep) readRules(path string, rules []rule) ([]rule, error) {
	lines, err := search.ReadLines(r.call, path, nil)
	for _, line := range lines {
		if line = strings.TrimPrefix(line, search.ByteOrderMark); strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		x, err := r.parseRule(line, r.on["ignore-file-case-insensitive"])
		switch {
		case err == nil:
			rules = append(rules, x)
		case !errors.Is(err, errBadGlob):
			return nil, err
		case !r.on["no-ignore-messages"] && !r.on["no-messages"]:
			r.call.Stderr.Printf("%s: error parsing glob '%s': %v\n", path, line, err)
		}
	}
	return rules, err
}

// readOuterRules reads the ignore files that belong to no directory.
func (r *ripgrep) readOuterRules() (err error) {
	for _, path := range r.ignores {
		if r.on["no-ignore-files"] {
			break
		}
		if r.extra, err = r.readRules(path, r.extra); command.Stops(err) {
			return err
		} else if err != nil {
			r.call.Stderr.Print(path, ": ", describe(err), "\n")
		}
	}
	if r.on["no-ignore"] || r.on["no-ignore-vcs"] || r.on["no-ignore-global"] {
		return nil
	}
	config := cmp.Or(r.call.Getenv("XDG_CONFIG_HOME"), r.call.Getenv("HOME")+"/.config")
	if r.global, err = r.readRules(config+"/git/ignore", nil); command.Stops(err) {
		return err
	}
	return nil
}

// scopeAbove returns the rules of the directories that hold dir, an absolute path.
func (r *ripgrep) scopeAbove(dir string) (s *scope, err error) {
	for i := 0; i < len(dir)-1 && err == nil; i++ {
		if dir[i] != '/' {
			continue
		}
		if s, err = r.newScope(s, dir[:i+1], nil); err == nil && r.on["no-ignore-parent"] {
			s.rules = [ignoreKinds][]rule{}
		}
	}
	return s, err
}

// judgeIgnores asks each kind of ignore file in turn, the nearest first.
func (r *ripgrep) judgeIgnores(here *scope, e entry) (v verdict, err error) {
	for kind := range ignoreKinds {
		for s := here; s != nil && (kind < gitIgnore || here.inRepo); s = s.parent {
			if v, err = r.judge(s.rules[kind], e.absolute[s.prefix:], e.mode.IsDir()); v != undecided || err != nil {
				return v, err
			}
			if kind >= gitIgnore && s.isRepo {
				break
			}
		}
	}
	if here.inRepo {
		v, err = r.judge(r.global, e.relative(), e.mode.IsDir())
	}
	if v != undecided || err != nil {
		return v, err
	}
	return r.judge(r.extra, e.relative(), e.mode.IsDir())
}

// admits decides on an entry found in a directory.
func (r *ripgrep) admits(s *scope, e entry, name string) (bool, error) {
	isDir := e.mode.IsDir()
	v, err := r.judge(r.overrides, strings.TrimPrefix(e.relative(), r.workDir), isDir)
	if v != undecided || err != nil || r.globsRequired && !isDir {
		return v == admitted && err == nil, err
	}
	if v, err = r.judgeIgnores(s, e); v == ignored || err != nil {
		return false, err
	}
	if !isDir {
		if byType, err := r.judge(r.types, name, false); byType != undecided || r.typeRequired || err != nil {
			return byType == admitted && err == nil, err
		}
	}
	return v == admitted || name[0] != '.' || r.on["hidden"], nil
}
