// Command whelk runs bash scripts in a sandbox.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

// workDir is where scripts start, and where a workspace appears.
const workDir = "/home/user/work"

const statusUsage = 2

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	s, err := parseArgs(args)
	status := statusUsage
	if err == nil {
		status, err = s.runScript()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "whelk:", err)
	}
	return status
}

func (s *settings) shellOptions() ([]bash.Option, error) {
	options := []bash.Option{
		bash.WithDir(workDir), bash.WithEnv("LC_ALL=C.UTF-8", "TZ=UTC"), bash.WithLimits(s.limits), bash.WithExtension(s.guest()),
	}
	if s.workspace != "" {
		dir, err := hostfs.Open(s.workspace)
		if err != nil {
			return nil, fmt.Errorf("--workspace %s: %w", s.workspace, err)
		}
		options = append(options, bash.WithMount(workDir, dir, vfs.MountOverlay))
	}
	return options, nil
}

func (s *settings) runScript() (int, error) {
	tuneCollector()
	options, err := s.shellOptions()
	if err != nil {
		return statusUsage, err
	}
	sh, err := bash.New(options...)
	if err != nil {
		return statusUsage, err
	}
	out := newStreams()
	defer out.flush()
	call := []bash.ExecOption{bash.Stdin(standardInput()), bash.Stdout(out), bash.Stderr(errorStream{out}), bash.Flags(s.flags...)}
	script, operands := "", s.operands
	switch {
	case s.command && len(operands) == 0:
		return statusUsage, errors.New("-c: option requires an argument")
	case s.command:
		if script, operands = operands[0], operands[1:]; len(operands) > 0 {
			call, operands = append(call, bash.Name(operands[0])), operands[1:]
		}
	case s.stdin || len(operands) == 0:
		call = append(call, bash.FromStdin())
	default:
		data, err := os.ReadFile(operands[0])
		if err != nil {
			return 127, err
		}
		script, call, operands = string(data), append(call, bash.AsFile(operands[0])), operands[1:]
	}
	result, _ := sh.Exec(context.Background(), script, append(call, bash.Args(operands...))...)
	return result.Status, nil
}
