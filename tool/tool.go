// Package tool offers a shell to a language model as a tool: a name, a JSON
// schema, a description and a handler, with no vendor's SDK.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/whelk-sh/whelk/bash"
)

// Name is what the model calls the tool.
const Name = "bash"

// Schema is the JSON schema of [Input].
const Schema = `{
  "type": "object",
  "properties": {
    "script": {"type": "string", "description": "The bash script to run."},
    "stdin": {"type": "string", "description": "Text for the script's standard input."},
    "timeout_seconds": {"type": "number", "exclusiveMinimum": 0, "description": "Stop the script after this long. It cannot raise the shell's own limit."}
  },
  "required": ["script"],
  "additionalProperties": false
}`

// DefaultMaxOutput is how many bytes of a call's output a model sees by default.
const DefaultMaxOutput = 30_000

// Input is the arguments of one call.
type Input struct {
	Script         string  `json:"script"`
	Stdin          string  `json:"stdin,omitempty"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
}

// Output is the answer to one call.
type Output struct {
	// Text is for the model. It is valid UTF-8.
	Text string
	// Failed says that the arguments were bad, or that the status was not zero.
	Failed bool
	// Result is nil if the script did not run.
	Result *bash.Result
}

// Tool runs a model's scripts in one shell. It is safe for concurrent use.
type Tool struct {
	// MaxOutput is how many bytes of stdout and stderr a model sees. The middle
	// of anything longer is left out. Set it before the first call.
	MaxOutput int

	shell *bash.Shell
	calls atomic.Int64
}

// New returns the tool for a shell, which remains the caller's to close.
func New(shell *bash.Shell) *Tool { return &Tool{MaxOutput: DefaultMaxOutput, shell: shell} }

// Description tells a model what this shell really has.
func (t *Tool) Description() string {
	limits := t.shell.Limits()
	var text strings.Builder
	text.WriteString("Run a bash 5.2 script in a sandbox with GNU-compatible tools and a virtual filesystem. " +
		"Variables, functions, the working directory and files last from one call to the next; background jobs do not. ")
	if limits.Time > 0 {
		fmt.Fprintf(&text, "A call may take %v. ", limits.Time)
	}
	fmt.Fprintf(&text, "Output past %d bytes is cut, and saved whole in a file.\n", t.MaxOutput)
	text.WriteString("Nothing can be installed. Beside bash's builtins, these are all the programs: " + strings.Join(t.shell.Commands(), " "))
	return text.String()
}

// Call handles the arguments that a model gave as JSON. Mistakes in them are
// explained in the output, so that the model can try again.
func (t *Tool) Call(ctx context.Context, arguments []byte) (Output, error) {
	input := struct {
		Input
		Script *string `json:"script"`
	}{}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&input); err != nil {
		return refuse(err.Error()), nil //nolint:nilerr // it is the model's to mend
	} else if input.Script == nil {
		return refuse("there is no script"), nil
	}
	input.Input.Script = *input.Script
	return t.Run(ctx, input.Input)
}

func refuse(problem string) Output {
	return Output{Failed: true, Text: "Bad arguments: " + problem + `. Give an object with "script", and optionally "stdin" and "timeout_seconds".`}
}

var errTimeout = fmt.Errorf("timeout_seconds has passed: %w", context.DeadlineExceeded)

// Run runs one script. The error is only the cause of ctx or [bash.ErrClosed]:
// all else is told to the model.
func (t *Tool) Run(ctx context.Context, input Input, options ...bash.ExecOption) (Output, error) {
	if input.TimeoutSeconds < 0 {
		return refuse("timeout_seconds is negative"), nil
	}
	limited := ctx
	if input.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, time.Duration(min(input.TimeoutSeconds, 1e9)*1e9), errTimeout)
		defer cancel()
	}
	if input.Stdin != "" {
		options = append(options[:len(options):len(options)], bash.Stdin(strings.NewReader(input.Stdin)))
	}
	result, err := t.shell.Exec(limited, input.Script, options...)
	if ctx.Err() != nil || errors.Is(err, bash.ErrClosed) {
		return Output{Failed: true, Result: result}, errors.Join(err, context.Cause(ctx))
	}
	return Output{Text: t.report(ctx, result, err), Failed: result.Status != 0, Result: result}, nil
}
