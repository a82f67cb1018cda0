package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/tool"
	"github.com/whelk-sh/whelk/wasmutils"
)

// patience is how long one run may take before it counts as not finishing.
const patience = 10 * time.Second

// outcome is one run: what it printed, and how long it took. The rivals' drivers print it as JSON.
type outcome struct {
	SHA256 string  `json:"sha256"`
	Millis float64 `json:"millis"`
}

func outcomeOf(stdout []byte, took time.Duration) outcome {
	return outcome{fmt.Sprintf("%x", sha256.Sum256(stdout)), took.Seconds() * 1e3}
}

type contestant struct {
	name string
	run  func(ctx context.Context, script string) (outcome, error)
}

func process(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "LC_ALL=C.UTF-8", "TZ=UTC"), time.Second
	return cmd
}

// program is timed as a whole process, on the files of dir.
func program(name, dir string, args ...string) contestant {
	return contestant{name, func(ctx context.Context, script string) (outcome, error) {
		start := time.Now()
		stdout, err := process(ctx, dir, append(args, "-c", script)...).Output()
		return outcomeOf(stdout, time.Since(start)), err
	}}
}

// server is whelk mcp on the files of dir. The time is a client's, for one call on a session that has made another.
func server(dir string, args ...string) contestant {
	return contestant{"MCP", func(ctx context.Context, script string) (outcome, error) {
		transport := &mcp.CommandTransport{Command: process(ctx, dir, args...)}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "compare"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return outcome{}, err
		}
		defer session.Close()
		var last outcome
		for _, script := range []string{"echo", script} {
			start := time.Now()
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: tool.Input{Script: script}})
			if err != nil {
				return outcome{}, err
			}
			last = outcomeOf([]byte(result.Content[0].(*mcp.TextContent).Text), time.Since(start))
		}
		return last, nil
	}}
}

// uses reports whether a script names a file, or the directory at the top of its path.
func uses(script, name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return strings.Contains(script, top)
}

// library is whelk in this process. As for the rivals, the files are in memory and only the call is timed.
func library(files map[string][]byte) contestant {
	guest := wasmutils.New(wasmutils.WithMemory(wasmutils.MaxMemory))
	return contestant{"whelk", func(ctx context.Context, script string) (outcome, error) {
		options := []bash.Option{bash.WithExtension(guest), bash.WithLimits(bash.Limits{Memory: 4 << 30, FileBytes: 4 << 30, Files: 1e7})}
		for name, data := range files {
			if uses(script, name) {
				options = append(options, bash.WithFile(name, data))
			}
		}
		sh, err := bash.New(options...)
		if err != nil {
			return outcome{}, err
		}
		defer sh.Close()
		result, err := sh.Exec(ctx, script)
		return outcomeOf([]byte(result.Stdout), result.Time), err
	}}
}

// rival runs a driver from ../rivals, which loads the files that the script names and times only the call.
func rival(name, dir string, args ...string) contestant {
	return contestant{name, func(ctx context.Context, script string) (result outcome, err error) {
		report, err := process(ctx, dir, append(args, script)...).Output()
		if err != nil {
			return result, err
		}
		return result, json.Unmarshal(report, &result)
	}}
}
