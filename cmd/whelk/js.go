package main

import (
	"errors"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/js"
)

type jsSettings struct {
	on      bool
	options []js.Option
}

func jsFlags() flagGroup {
	return flagGroup{"JavaScript", []flag{
		{"--js", "[=no-aliases]", "turn on js and ts, and their aliases node, deno and bun", func(s *settings, value string) error {
			if s.js.on = true; value == "no-aliases" {
				s.js.options = append(s.js.options, js.WithoutAliases())
			} else if value != "" {
				return errors.New("expected --js or --js=no-aliases")
			}
			return nil
		}},
		{"--js-timeout", "TIME", "time of one call (30s)", func(s *settings, text string) error {
			n, err := parseTime(text)
			s.js.options = append(s.js.options, js.WithTimeout(time.Duration(n)))
			return err
		}},
		{"--js-memory", "SIZE", "memory of one call (128M)", func(s *settings, text string) error {
			n, err := parseSize(text)
			s.js.options = append(s.js.options, js.WithMemory(n))
			return err
		}},
	}}
}

func (s *settings) jsExtension() (command.Extension, error) {
	if !s.js.on && s.js.options != nil {
		return nil, usagef("the flags on JavaScript need --js")
	} else if !s.js.on {
		return nil, nil
	}
	return js.New(append(s.js.options, js.WithCacheDir(s.cacheDir()))...)
}
