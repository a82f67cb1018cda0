package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash"
)

func policyFlags() flagGroup {
	return flagGroup{"Policy (all may be repeated)", []flag{
		{"--read-only", "[=PATH]", "let nothing be changed, or nothing under PATH", func(s *settings, path string) error {
			if path == "" {
				return s.add(bash.ReadOnly())
			}
			return s.add(bash.ReadOnly(path))
		}},
		{"--hide", "GLOB", "make files such as .env or '*.pem' seem not to exist", func(s *settings, glob string) error { return s.add(bash.HidePaths(glob)) }},
		{"--deny", "GLOB", "list such files, but keep them from being read or changed", func(s *settings, glob string) error { return s.add(bash.DenyPaths(glob)) }},
		{"--allow-commands", "LIST", "remove all other programs, as in 'ls,grep,sed !-i'", func(s *settings, list string) error {
			return s.add(bash.AllowCommands(strings.Split(list, ",")...))
		}},
		{"--deny-commands", "LIST", "remove these programs, as in rm,mv", denyCommands},
		{"--trace", "[=full]", "write each command to stderr as JSON; secrets only if full", setTrace},
	}}
}

func denyCommands(s *settings, list string) error {
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	plain, err := bash.New()
	if err != nil {
		return err
	}
	defer plain.Close()
	for _, name := range names {
		if kind, _ := plain.Exec(context.Background(), `type -t -- "$1"`, bash.Args(name)); kind.Stdout == "builtin\n" || kind.Stdout == "keyword\n" {
			return errors.New(name + " is part of the shell, and only programs can be removed")
		}
	}
	return s.add(bash.WithCommandFilter(func(name string) bool { return !slices.Contains(names, name) }))
}

func setTrace(s *settings, detail string) error {
	mode := bash.TraceRedacted
	if detail == "full" {
		mode = bash.TraceFull
	} else if detail != "" && detail != "redacted" {
		return errors.New("expected redacted or full")
	}
	return s.add(bash.WithTrace(mode, func(_ context.Context, event bash.Event) {
		encoder := json.NewEncoder(os.Stderr)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(event) // there is nowhere else to say that stderr failed
	}))
}
