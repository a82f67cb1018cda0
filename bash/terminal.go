package bash

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/shellbuiltin"
)

// asideTime bounds the work of a prompt or a completion.
const asideTime = 2 * time.Second

// aside runs body in a subshell, so that the shell's state stays as it is.
func (s *Shell) aside(ctx context.Context, body interp.Code) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.yield()
	ctx, cancel := context.WithTimeout(ctx, asideTime)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.budget.Begin(stop)
	s.fs.Refresh()
	return s.session.Aside(ctx, body)
}

// Prompt expands PS1, or if a command is under way, PS2.
func (s *Shell) Prompt(ctx context.Context, continued bool) (prompt string, err error) {
	name := "PS1"
	if continued {
		name = "PS2"
	}
	err = s.aside(ctx, func(r *interp.Runner) {
		text, _ := r.Get(name)
		prompt = r.Prompt(text)
	})
	return prompt, err
}

// Incomplete reports whether a script needs more lines before it can run.
func (s *Shell) Incomplete(ctx context.Context, script string) (incomplete bool, err error) {
	err = s.aside(ctx, func(r *interp.Runner) {
		parser := parse.New(&r.Meter, script, 1, func(continued bool) (string, bool) {
			incomplete = continued
			return "", false
		})
		for err := error(nil); err == nil; {
			_, err = parser.Next(r.ParseOptions())
		}
	})
	return incomplete, err
}

// Complete lists the words that could replace line[start:], the last word of a
// line being typed: commands, variables or paths, quoted, in order.
func (s *Shell) Complete(ctx context.Context, line string) (start int, words []string, err error) {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if strings.IndexByte(" \t\n;|&()<>=`", line[i]) >= 0 {
			start = i + 1
		}
	}
	before := strings.TrimRight(line[:start], " \t")
	previous := before[strings.LastIndexAny(before, " \t\n")+1:]
	isCommand := before == "" || strings.IndexByte("\n;|&(`", before[len(before)-1]) >= 0 || parse.IsKeyword(previous) && previous != "in"
	err = s.aside(ctx, func(r *interp.Runner) { words = shellbuiltin.CompleteWord(r, line[start:], isCommand) })
	slices.Sort(words)
	return start, slices.Compact(words), err
}
