package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
	"github.com/whelk-sh/whelk/wasmutils"
)

// settings is what the command line asked for.
type settings struct {
	help, version               bool
	command, stdin, interactive bool
	bashFlags, operands         []string

	user, dir, workspace string
	mounts               []mount
	preset               bash.Option
	limits               bash.Limits
	options              []bash.Option
	guestOptions         []wasmutils.Option
	noCache              bool
	network              networkSettings
	git                  gitSettings
	ssh                  sshSettings
	host                 hostSettings
	sqlite               sqliteSettings
	js                   jsSettings
	report               reportSettings
	mcp                  mcpSettings

	opened []io.Closer
}

type mount struct {
	host, path string
	mode       vfs.MountMode
}

// shellFlags say what a shell is given, in any mode that makes one.
func shellFlags() []flagGroup {
	return []flagGroup{fileFlags(), identityFlags(), limitFlags(), policyFlags(), networkFlags(), gitFlags(), sqliteFlags(), jsFlags(), sshFlags(), hostFlags(), guestFlags()}
}

func fileFlags() flagGroup {
	return flagGroup{"Files", []flag{
		{"--workspace", "DIR", "work in DIR; writes stay in memory unless applied", func(s *settings, dir string) error {
			if s.workspace != "" {
				return errors.New("there is one workspace; use --mount for more")
			}
			s.workspace = dir
			return nil
		}},
		{"--mount", "DIR:PATH[:MODE]", "show DIR at PATH; MODE is ro (default), overlay or rw", addMount},
		{"--dir", "PATH", "the working directory, and the workspace's place (~/work)", func(s *settings, dir string) error {
			if s.dir = path.Clean(dir); !path.IsAbs(dir) {
				return errors.New("the path must be absolute")
			}
			return nil
		}},
	}}
}

func addMount(s *settings, spec string) error {
	m := mount{mode: vfs.MountReadOnly}
	for suffix, mode := range map[string]vfs.MountMode{":ro": vfs.MountReadOnly, ":overlay": vfs.MountOverlay, ":rw": vfs.MountWritable} {
		if rest, found := strings.CutSuffix(spec, suffix); found {
			spec, m.mode = rest, mode
			break
		}
	}
	i := strings.LastIndex(spec, ":/") // from the end, as DIR may start with a drive
	if i <= 0 || strings.Contains(spec[i+1:], ":") {
		return errors.New("expected DIR:PATH with an absolute PATH, then perhaps :ro, :overlay or :rw")
	}
	m.host, m.path = spec[:i], spec[i+1:]
	s.mounts = append(s.mounts, m)
	return nil
}

func identityFlags() flagGroup {
	return flagGroup{"Variables and identity", []flag{
		{"--env", "NAME[=VALUE]", "export a variable; with no value, the host's own", func(s *settings, pair string) error {
			if !strings.Contains(pair, "=") {
				value, set := os.LookupEnv(pair)
				if !set {
					return errors.New("the host has no such variable")
				}
				pair += "=" + value
			}
			return s.add(bash.WithEnv(pair))
		}},
		{"--host-env", "", "export the host's variables, less those that look like secrets", func(s *settings, _ string) error {
			return s.add(bash.WithHostEnv(os.Environ()...))
		}},
		{"--user", "NAME", "the user's name (user)", func(s *settings, name string) error {
			s.user = name
			return s.add(bash.WithUser(name))
		}},
		{"--hostname", "NAME", "the machine's name (sandbox)", func(s *settings, name string) error { return s.add(bash.WithHostname(name)) }},
		{"--clock", "TIME", "stop the clock at a time such as 2030-01-02T15:04:05Z", func(s *settings, text string) error {
			now, err := time.Parse(time.RFC3339, text)
			if err != nil {
				return errors.New("expected a time such as 2030-01-02T15:04:05Z")
			}
			return s.add(bash.WithClock(func() time.Time { return now }))
		}},
		{"--seed", "N", "make every random source repeat", func(s *settings, text string) error {
			seed, err := strconv.ParseUint(text, 10, 64)
			if err != nil {
				return errors.New("expected a whole number")
			}
			return s.add(bash.WithSeed(seed))
		}},
	}}
}

func (s *settings) add(option bash.Option) error {
	s.options = append(s.options, option)
	return nil
}

// workDir is where scripts start, and where a workspace appears.
func (s *settings) workDir() string {
	switch {
	case s.dir != "":
		return s.dir
	case s.user != "":
		return "/home/" + s.user + "/work"
	}
	return "/home/user/work"
}

// shellOptions opens what the flags name. The options may serve many shells.
// Those given come before the flags' own, which may change them.
func (s *settings) shellOptions(options ...bash.Option) ([]bash.Option, error) {
	options = append(options, bash.WithDir(s.workDir()), bash.WithEnv("LC_ALL=C.UTF-8", "TZ=UTC"), bash.WithExtension(s.guest()))
	if s.preset != nil {
		options = append(options, s.preset)
	}
	mounts := s.mounts
	if s.workspace != "" {
		mounts = append([]mount{{s.workspace, s.workDir(), vfs.MountOverlay}}, mounts...)
	}
	for _, m := range mounts {
		dir, err := hostfs.Open(m.host)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.host, bareError(err))
		}
		if s.opened = append(s.opened, dir); m.mode == vfs.MountWritable {
			if err := s.checkWritable(m.host); err != nil {
				return nil, err
			}
		}
		options = append(options, bash.WithMount(m.path, dir, m.mode))
	}
	extensions, err := s.extensions()
	return slices.Concat(options, []bash.Option{bash.WithLimits(s.limits)}, s.options, extensions), err
}

func (s *settings) close() {
	for _, opened := range s.opened {
		_ = opened.Close() // what was written has been flushed and checked
	}
}
