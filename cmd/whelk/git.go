package main

import (
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/git"
	"github.com/whelk-sh/whelk/ext/http"
)

type gitSettings struct {
	on      bool
	options []git.Option
}

func gitFlags() flagGroup {
	return flagGroup{"Git", []flag{
		{"--git", "", "turn on git; it reaches the remotes that --allow-net allows", func(s *settings, _ string) error {
			s.git.on = true
			return nil
		}},
		{"--git-author", "'NAME <EMAIL>'", "turn on git, with this author", func(s *settings, text string) error {
			name, email, _ := strings.Cut(text, "<")
			email, closed := strings.CutSuffix(strings.TrimSpace(email), ">")
			if !closed {
				return errors.New("expected 'Name <email>'")
			}
			s.git.on, s.git.options = true, append(s.git.options, git.WithAuthor(strings.TrimSpace(name), email))
			_, err := git.New(s.git.options...)
			return err
		}},
	}}
}

// extension is nil if git is off. With no web, it reaches no server.
func (g *gitSettings) extension(web *http.Extension) (command.Extension, error) {
	if !g.on {
		return nil, nil
	} else if web == nil {
		return git.New(g.options...)
	}
	return git.New(append(g.options, git.WithTransport(web.Transport()))...)
}
