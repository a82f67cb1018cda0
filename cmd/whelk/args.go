package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash"
)

type settings struct {
	command, stdin bool
	flags          []string
	operands       []string
	limits         bash.Limits
	workspace      string
	preferGuest    bool
}

func parseArgs(args []string) (s *settings, err error) {
	s = new(settings)
	for ; len(args) > 0 && len(args[0]) > 1 && strings.ContainsAny(args[0][:1], "-+"); args = args[1:] {
		switch arg := args[0]; {
		case arg == "--prefer-guest":
			s.preferGuest = true
		case arg == "--workspace" && len(args) > 1:
			s.workspace, args = args[1], args[1:]
		case arg == "--timeout" && len(args) > 1:
			if s.limits.Time, err = time.ParseDuration(args[1]); err != nil {
				return nil, err
			}
			args = args[1:]
		case arg == "-c":
			s.command = true
		case arg == "-s":
			s.stdin = true
		default:
			return nil, fmt.Errorf("%s: invalid option", arg)
		}
	}
	s.operands = args
	return s, nil
}
