package main

import "github.com/whelk-sh/whelk/bash"

// extensions makes those that the flags turned on.
func (s *settings) extensions() (options []bash.Option, err error) {
	web, err := s.network.extension()
	if web != nil {
		options = append(options, bash.WithExtension(web))
	}
	return options, err
}
