package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash"
)

// savedDir is where output that a model did not see whole is kept.
const savedDir = "/tmp/output"

func (t *Tool) report(ctx context.Context, result *bash.Result, stopped error) string {
	var text strings.Builder
	call := t.calls.Add(1)
	errorShare := min(len(result.Stderr), max(t.MaxOutput/3, t.MaxOutput-len(result.Stdout)))
	text.WriteString(t.show(ctx, result.Stdout, t.MaxOutput-errorShare, fmt.Sprintf("%s/%d.stdout", savedDir, call)))
	if result.Stderr != "" {
		text.WriteString("[stderr]\n" + t.show(ctx, result.Stderr, errorShare, fmt.Sprintf("%s/%d.stderr", savedDir, call)))
	}
	for _, missing := range result.Unsupported {
		fmt.Fprintf(&text, "[not supported here: %+q: %s. Its result cannot be trusted; find another way]\n", missing.Command, strings.ToValidUTF8(missing.Feature, "?"))
	}
	for _, tripped := range result.Limits {
		fmt.Fprintf(&text, "[%+q failed at its %s limit of %s; give it less to do]\n", tripped.Command, tripped.Limit.Limit, tripped.Limit.Value)
	}
	if limit, ok := errors.AsType[*bash.LimitError](stopped); ok {
		fmt.Fprintf(&text, "[stopped at the %s limit of %s. What ran before that has taken effect, and the shell still works; split the job]\n", limit.Limit, limit.Value)
	} else if stopped != nil {
		fmt.Fprintf(&text, "[stopped: %v]\n", stopped)
	}
	if result.Status != 0 {
		fmt.Fprintf(&text, "[exit status %d]\n", result.Status)
	} else if text.Len() == 0 {
		return "[no output]\n"
	}
	return text.String()
}

// show returns a stream as lines of valid text, of about room bytes at most.
func (t *Tool) show(ctx context.Context, stream string, room int, file string) string {
	valid := strings.ToValidUTF8(stream, "\uFFFD")
	switch {
	case stream == "":
		return ""
	case strings.Contains(stream, "\x00") || strings.Count(valid, "\uFFFD") > 1+len(stream)/20:
		return fmt.Sprintf("[%d bytes of binary data, starting with hex %x; %s]\n", len(stream), stream[:min(len(stream), 16)], t.save(ctx, stream, file))
	case len(valid) <= room:
		return endLine(valid)
	}
	head, tail := valid[:cutBack(valid, max(room, 0)/2)], valid[cutForward(valid, len(valid)-max(room, 0)/2):]
	middle := valid[len(head) : len(valid)-len(tail)]
	return fmt.Sprintf("%s[... %d bytes, %d lines left out; %s ...]\n%s", endLine(head), len(middle), strings.Count(middle, "\n"), t.save(ctx, stream, file), endLine(tail))
}

func (t *Tool) save(ctx context.Context, stream, file string) string {
	if err := t.shell.WriteFile(ctx, file, []byte(stream)); err != nil {
		return fmt.Sprintf("the whole could not be saved (%v)", err)
	}
	return "the whole is in " + file
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// cutBack moves a cut to the end of a line near before it, or else to a character's start.
func cutBack(text string, at int) int {
	if i := strings.LastIndexByte(text[:at], '\n'); i > at/2 {
		return i + 1
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

func cutForward(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 && i < (len(text)-at)/2 {
		return at + i + 1
	}
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}
