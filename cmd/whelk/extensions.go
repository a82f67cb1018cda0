package main

import (
	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
)

// extensions makes those that the flags turned on.
func (s *settings) extensions() (options []bash.Option, err error) {
	web, err := s.network.extension()
	if err != nil {
		return nil, err
	} else if web != nil {
		options = append(options, bash.WithExtension(web))
	}
	// Each returns nil if it is off.
	for _, build := range []func() (command.Extension, error){
		s.ssh.extension,
		func() (command.Extension, error) { return s.git.extension(web) },
		s.host.extension,
		s.sqliteExtension,
		s.jsExtension,
	} {
		if extension, err := build(); err != nil {
			return nil, err
		} else if extension != nil {
			options = append(options, bash.WithExtension(extension))
		}
	}
	return options, nil
}
