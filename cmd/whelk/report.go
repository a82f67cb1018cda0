package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash"
)

type reportSettings struct {
	json               bool
	diff               bool
	diffFile           string
	apply, applyAlways bool
	state              string
	allowMissing       bool
}

func reportFlags() flagGroup {
	return flagGroup{"After the script", []flag{
		{"--diff", "[=FILE]", "print what changed in the working directory, for git apply", func(s *settings, file string) error {
			s.report.diff, s.report.diffFile = true, file
			return nil
		}},
		{"--apply", "[=always]", "write the changes to the workspace if the status is 0, or always", func(s *settings, when string) error {
			if s.report.apply, s.report.applyAlways = true, when != ""; when != "" && when != "always" {
				return errors.New("expected --apply or --apply=always")
			}
			return nil
		}},
		{"--json", "", "print the whole result as one JSON object", func(s *settings, _ string) error {
			s.report.json = true
			return nil
		}},
		{"--state", "FILE", "resume the shell from FILE, if it exists, and save it there", func(s *settings, file string) error {
			s.report.state = file
			return nil
		}},
		{"--allow-missing", "", "resume even without a command, mount or secret that the state had", func(s *settings, _ string) error {
			s.report.allowMissing = true
			return nil
		}},
	}}
}

// report is what --json prints. Text that is not UTF-8 goes in the field ending in _base64.
type report struct {
	Status       int                 `json:"status"`
	Stdout       *string             `json:"stdout,omitempty"`
	StdoutBase64 []byte              `json:"stdout_base64,omitempty"`
	Stderr       *string             `json:"stderr,omitempty"`
	StderrBase64 []byte              `json:"stderr_base64,omitempty"`
	Exited       bool                `json:"exited"`
	Error        string              `json:"error,omitempty"`
	Unsupported  []map[string]string `json:"unsupported"`
	Limits       []map[string]string `json:"limits"`
	Seconds      float64             `json:"seconds"`
	Work         int64               `json:"work"`
	PeakMemory   int64               `json:"peak_memory"`
	Changes      []bash.Change       `json:"changes"`
	Diff         *string             `json:"diff,omitempty"`
	DiffBase64   []byte              `json:"diff_base64,omitempty"`
	Applied      bool                `json:"applied"`
}

func textOrBytes(text string) (*string, []byte) {
	if utf8.ValidString(text) {
		return &text, nil
	}
	return nil, []byte(text)
}

// finish deals with the shell's changes and state, and prints the report if one was asked for.
func (run *session) finish(ctx context.Context) error {
	var r report
	err := errors.Join(run.review(ctx, &r), run.save(ctx))
	if !run.report.json {
		return err
	}
	result := &run.result
	r.Status, r.Exited, r.Seconds, r.Work, r.PeakMemory = result.Status, result.Exited, result.Time.Seconds(), result.Work, result.PeakMemory
	r.Stdout, r.StdoutBase64 = textOrBytes(result.Stdout)
	r.Stderr, r.StderrBase64 = textOrBytes(result.Stderr)
	r.Unsupported, r.Limits, r.Changes = []map[string]string{}, []map[string]string{}, append([]bash.Change{}, r.Changes...)
	for _, u := range result.Unsupported {
		r.Unsupported = append(r.Unsupported, map[string]string{"command": u.Command, "feature": u.Feature})
	}
	for _, l := range result.Limits {
		r.Limits = append(r.Limits, map[string]string{"command": l.Command, "limit": l.Limit.Limit, "message": l.Limit.Error()})
	}
	if failure := errors.Join(run.stopped, err); failure != nil {
		r.Error = failure.Error()
	}
	return errors.Join(err, printJSON(r))
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
