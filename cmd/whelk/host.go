package main

import (
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/host"
)

type hostSettings struct {
	on       bool
	programs []host.Program
	options  []host.Option
}

func hostFlags() flagGroup {
	return flagGroup{"Real programs, under the guard (all may be repeated)", []flag{
		{"--host-program", "NAME[:PROFILE]", "let scripts call this program of the host", func(s *settings, spec string) error {
			name, profile, _ := strings.Cut(spec, ":")
			return s.host.add(host.Program{Name: name, Profile: profile})
		}},
		{"--host-preset", "NAME", "development, read-only, or read-only:PATH[:PATH]...", func(s *settings, spec string) error {
			switch words := strings.Split(spec, ":"); {
			case spec == "development":
				return s.host.add(host.Development()...)
			case words[0] == "read-only":
				return s.host.add(host.ReadOnlyWithin(words[1:]...)...)
			}
			return errors.New("expected development, read-only or read-only:PATH")
		}},
		{"--host-allow-net", "HOST", "let those programs reach this host too", func(s *settings, name string) error {
			s.host.options = append(s.host.options, host.AllowNet(name))
			return nil
		}},
	}}
}

func (s *hostSettings) add(programs ...host.Program) error {
	s.on, s.programs = true, append(s.programs, programs...)
	return nil
}

// extension is nil if no program was asked for.
func (s *hostSettings) extension() (command.Extension, error) {
	if !s.on && s.options != nil {
		return nil, usagef("--host-allow-net needs --host-program or --host-preset")
	} else if !s.on {
		return nil, nil
	}
	return host.New(s.programs, append(s.options, host.WithUserProfiles())...)
}
