package bash

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/internal/scrub"
)

// TraceMode says how much a trace shows.
type TraceMode int

// The modes.
const (
	TraceOff      TraceMode = iota
	TraceRedacted           // secrets are replaced by [REDACTED]
	TraceFull
)

// EventKind says what a trace has seen.
type EventKind string

// The kinds. A command that a hook or a policy stops has one event, CommandRefused.
const (
	ScriptStarted  EventKind = "script started"
	ScriptEnded    EventKind = "script ended"
	CommandStarted EventKind = "command started"
	CommandEnded   EventKind = "command ended"
	CommandRefused EventKind = "command refused"
)

// Event is one step of a trace.
type Event struct {
	Kind EventKind `json:"kind"`
	// Script is set when one starts.
	Script  string   `json:"script,omitempty"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Line    int      `json:"line,omitempty"`
	// Status and Time are set when something ends.
	Status int           `json:"status"`
	Time   time.Duration `json:"nanoseconds,omitempty"`
	// Error says why a command was refused, or a call cut short.
	Error string `json:"error,omitempty"`
}

type tracer struct {
	mode TraceMode
	emit func(context.Context, Event)
}

// WithTrace sends an event as each script, builtin and program starts and ends.
// The function must be safe for concurrent use.
func WithTrace(mode TraceMode, emit func(context.Context, Event)) Option {
	return func(c *config) error {
		if mode == TraceOff {
			return nil
		} else if emit == nil || mode != TraceRedacted && mode != TraceFull {
			return errors.New("bash: a trace needs a mode and a function")
		}
		c.tracers = append(c.tracers, tracer{mode, emit})
		return nil
	}
}

// WithLogger logs the end of each call at level Info, refusals and calls cut
// short at Warn, and each command at Debug. Secrets are redacted. Scripts and
// arguments are left out unless [LogScripts] is given.
func WithLogger(logger *slog.Logger) Option {
	return func(c *config) error {
		if logger == nil {
			return errors.New("bash: the logger is nil")
		}
		return WithTrace(TraceRedacted, func(ctx context.Context, e Event) { log(ctx, logger, &e, c.logScripts) })(c)
	}
}

// LogScripts adds the text of scripts and the arguments of commands to the log, redacted.
func LogScripts() Option {
	return func(c *config) error {
		c.logScripts = true
		return nil
	}
}

func log(ctx context.Context, logger *slog.Logger, e *Event, text bool) {
	level := slog.LevelInfo
	switch {
	case e.Kind == CommandStarted, e.Kind == ScriptStarted && !text:
		return
	case e.Kind == ScriptStarted:
		logger.LogAttrs(ctx, level, string(e.Kind), slog.String("script", e.Script))
		return
	case e.Error != "":
		level = slog.LevelWarn
	case e.Kind == CommandEnded:
		level = slog.LevelDebug
	}
	var attrs []slog.Attr
	if e.Command != "" {
		if attrs = append(attrs, slog.String("command", e.Command), slog.Int("line", e.Line)); text {
			attrs = append(attrs, slog.Any("args", e.Args))
		}
	}
	if attrs = append(attrs, slog.Int("status", e.Status), slog.Duration("duration", e.Time)); e.Error != "" {
		attrs = append(attrs, slog.String("error", e.Error))
	}
	logger.LogAttrs(ctx, level, string(e.Kind), attrs...)
}

// scrubber knows the secrets that the shell was given.
func (c *config) scrubber() *scrub.Scrubber {
	secrets := &scrub.Scrubber{Names: c.secretNames}
	secrets.Learn(c.env)
	return secrets
}

// maxLearned bounds the secrets that scripts can make a trace look for.
const maxLearned = 256

// learn notes the secrets among variables of one call, or that a script exports.
func (s *Shell) learn(pairs []string) {
	for len(s.config.tracers) > 0 && len(pairs) > 0 {
		old := s.secrets.Load()
		grown := &scrub.Scrubber{Names: old.Names}
		grown.Learn(pairs)
		grown.Values = slices.DeleteFunc(grown.Values, old.Holds)
		if len(grown.Values) == 0 {
			return
		}
		grown.Values = slices.Concat(s.config.scrubber().Values, old.Values[max(0, len(old.Values)-maxLearned):], grown.Values[:min(len(grown.Values), maxLearned)])
		if s.secrets.CompareAndSwap(old, grown) {
			return
		}
	}
}

func (s *Shell) traceCommand(ctx context.Context, kind EventKind, c *Command, err error) {
	if len(s.config.tracers) == 0 {
		return
	} else if kind == CommandStarted && (c.Name == "export" || c.Name == "env") {
		s.learn(c.Args)
	}
	s.trace(ctx, Event{Kind: kind, Command: c.Name, Args: slices.Clone(c.Args), Dir: c.Dir, Line: c.Line, Status: c.Status, Time: c.Time}, err)
}

func (s *Shell) trace(ctx context.Context, full Event, err error) {
	for _, t := range s.config.tracers {
		e := full
		if err != nil {
			e.Error = err.Error()
		}
		if secrets := s.secrets.Load(); t.mode == TraceRedacted {
			e.Script, e.Args, e.Dir, e.Error = secrets.Redact(e.Script), secrets.RedactArgs(e.Args), secrets.Redact(e.Dir), secrets.Redact(e.Error)
		}
		t.emit(ctx, e)
	}
}
