package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/tool"
)

const (
	progressInterval = 500 * time.Millisecond
	longestDiff      = 200_000
)

type readInput struct {
	Path      string `json:"path" jsonschema:"The file, absolute or relative to the shell's current directory."`
	FirstLine uint   `json:"first_line,omitempty" jsonschema:"The first line to show, counting from 1."`
	Lines     uint   `json:"lines,omitempty" jsonschema:"How many lines to show; by default, all."`
}

type writeInput struct {
	Path    string `json:"path" jsonschema:"The file, absolute or relative to the shell's current directory. Missing directories are made."`
	Content string `json:"content" jsonschema:"All of the file's new text."`
}

type changesInput struct {
	NamesOnly bool `json:"names_only,omitempty" jsonschema:"List the files without their differences."`
}

func (s *Server) addTools(description string) {
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	add(s, &mcp.Tool{Name: tool.Name, Description: description, InputSchema: json.RawMessage(tool.Schema)}, runScript)
	add(s, &mcp.Tool{Name: "read_file", Description: "Read a text file of the sandbox.", Annotations: readOnly}, readFile)
	add(s, &mcp.Tool{Name: "write_file", Description: "Create or replace a text file of the sandbox."}, writeFile)
	add(s, &mcp.Tool{Name: "show_changes", Description: "Show the pending changes under " + s.config.Dir + " as a diff that git apply takes.", Annotations: readOnly}, s.showChanges)
	if s.config.AllowApply {
		add(s, &mcp.Tool{Name: "apply_changes", Description: "Write the pending changes to the user's real files. It refuses if one of them has changed meanwhile."}, s.applyChanges)
	}
}

func add[In any](s *Server, spec *mcp.Tool, handle func(context.Context, *client, In) (tool.Output, error)) {
	mcp.AddTool(s.mcp, spec, func(ctx context.Context, request *mcp.CallToolRequest, input In) (*mcp.CallToolResult, any, error) {
		c, err := s.clientOf(request.Session)
		if err != nil {
			return nil, nil, err
		}
		defer reportProgress(ctx, request)()
		output, err := handle(ctx, c, input)
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: output.Text}}, IsError: output.Failed}, nil, nil
	})
}

// reportProgress tells a client that asked for it that the call is still running, until stop.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	start, ticker, done, stopped := time.Now(), time.NewTicker(progressInterval), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			elapsed := time.Since(start).Seconds()
			progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: elapsed, Message: fmt.Sprintf("running for %.1f s", elapsed)}
			if request.Session.NotifyProgress(ctx, progress) != nil {
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(done)
		<-stopped
	}
}

func runScript(ctx context.Context, c *client, input tool.Input) (tool.Output, error) {
	return c.tool.Run(ctx, input)
}

// The file tools are scripts, so that they see the shell's directory and obey its
// policy and limits. They use only builtins, and get users' text as arguments.

func readFile(ctx context.Context, c *client, input readInput) (tool.Output, error) {
	const script = `( [[ -d $1 ]] && { builtin echo "$1: Is a directory" >&2; exit 1; }
		if [[ $2$3 == 00 && -x /usr/bin/cat ]]; then /usr/bin/cat <"$1"; exit; fi
		builtin mapfile -s "$2" -n "$3" lines <"$1" && builtin printf %s "${lines[@]}" )`
	skip := strconv.FormatUint(uint64(max(input.FirstLine, 1)-1), 10)
	return c.tool.Run(ctx, tool.Input{Script: script}, bash.Args(input.Path, skip, strconv.FormatUint(uint64(input.Lines), 10)))
}

func writeFile(ctx context.Context, c *client, input writeInput) (tool.Output, error) {
	if strings.Contains(input.Content, "\x00") {
		return tool.Output{Failed: true, Text: "The content has a NUL; write binary files with base64 -d."}, nil
	}
	const script = `( [[ $1 != */* || -d ${1%/*}/ ]] || /usr/bin/mkdir -p -- "${1%/*}" || exit
		builtin printf %s "$2" >|"$1" && builtin echo "wrote $1" )`
	return c.tool.Run(ctx, tool.Input{Script: script}, bash.Args(input.Path, input.Content))
}

func (s *Server) listChanges(ctx context.Context, c *client) (string, error) {
	changes, err := c.shell.Changes(ctx, s.config.Dir, nil)
	var text strings.Builder
	for i, change := range changes {
		if text.Len() > longestDiff {
			fmt.Fprintf(&text, "and %d more\n", len(changes)-i)
			break
		}
		fmt.Fprintf(&text, "%v %+q\n", change.Kind, change.Path)
	}
	if len(changes) == 0 {
		return "No pending changes.\n", err
	}
	return text.String(), err
}

func (s *Server) showChanges(ctx context.Context, c *client, input changesInput) (tool.Output, error) {
	note := ""
	if !input.NamesOnly {
		diff, err := c.shell.Diff(ctx, s.config.Dir, nil)
		if err != nil || len(diff) > 0 && len(diff) <= longestDiff {
			return tool.Output{Text: strings.ToValidUTF8(string(diff), "\uFFFD")}, err
		} else if len(diff) > 0 {
			note = fmt.Sprintf("The diff has %d bytes, too many to show. The files are:\n", len(diff))
		}
	}
	names, err := s.listChanges(ctx, c)
	return tool.Output{Text: note + names}, err
}

func (s *Server) applyChanges(ctx context.Context, c *client, _ struct{}) (tool.Output, error) {
	names, err := s.listChanges(ctx, c)
	if err == nil {
		err = c.shell.Apply(ctx, s.config.Dir)
	}
	return tool.Output{Text: names}, err
}
