package main

import (
	"os"

	"github.com/whelk-sh/whelk/bash"
)

func analyzeFlags() []flagGroup { return nil }

func analyze(s *settings) (int, error) {
	if len(s.operands) > 1 || len(s.bashFlags) > 0 || s.interactive {
		return statusUsage, usagef("analyze takes one script: -c SCRIPT, a file, or standard input")
	}
	script, _, status, err := s.readScript()
	if err == nil && s.readsStdin() {
		script, err = readAll("standard input", os.Stdin)
	}
	if err != nil {
		return max(status, statusFailed), err
	}
	analysis, err := bash.Analyze(script)
	if err != nil {
		return statusUsage, err
	} else if err := printJSON(analysis); err != nil {
		return statusFailed, err
	}
	return 0, nil
}
