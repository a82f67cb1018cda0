package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const unlimited = "unlimited"

func limitFlags() flagGroup {
	type limits = bash.Limits
	return flagGroup{"Limits (most may be \"" + unlimited + "\")", []flag{
		{"--preset", "NAME", "default; hardened (tighter); or interactive (no deadline)", setPreset},
		{"--timeout", "TIME", "time of one script (30s)", limit(parseTime, func(l *limits) *time.Duration { return &l.Time })},
		{"--max-work", "N", "work of one script, in units of about 1 ns (50e9)", limit(parseCount, func(l *limits) *int64 { return &l.Work })},
		{"--max-memory", "SIZE", "variables, buffers and guests (256M)", limit(parseSize, func(l *limits) *int64 { return &l.Memory })},
		{"--max-output", "SIZE", "stdout and stderr together (16M if collected)", limit(parseSize, func(l *limits) *int64 { return &l.Output })},
		{"--max-file-bytes", "SIZE", "files held in memory (256M)", limit(parseSize, func(l *limits) *int64 { return &l.FileBytes })},
		{"--max-files", "N", "number of files held in memory (100000)", limit(parseCount, func(l *limits) *int64 { return &l.Files })},
		{"--max-depth", "N", "depth of calls and of nesting (1000)", limit(parseCount, func(l *limits) *int { return &l.Depth })},
		{"--max-jobs", "N", "jobs and pipeline stages at once (256)", limit(parseCount, func(l *limits) *int { return &l.Jobs })},
		{"--max-descriptors", "N", "open descriptors (1024)", limit(parseCount, func(l *limits) *int { return &l.Descriptors })},
		{"--max-commands", "N", "commands in one script", limit(parseCount, func(l *limits) *int64 { return &l.Commands })},
		{"--max-loop-turns", "N", "loop turns in one script", limit(parseCount, func(l *limits) *int64 { return &l.LoopTurns })},
	}}
}

func setPreset(s *settings, name string) error {
	switch name {
	case "default":
		s.preset = nil
	case "hardened":
		s.preset = bash.Hardened()
	case "interactive":
		s.preset = bash.WithLimits(bash.Limits{Time: bash.Unlimited, Work: bash.Unlimited})
	default:
		return errors.New("the presets are default, hardened and interactive")
	}
	return nil
}

func limit[T ~int | ~int64](parse func(string) (int64, error), field func(*bash.Limits) *T) func(*settings, string) error {
	return func(s *settings, text string) error {
		n, err := int64(bash.Unlimited), error(nil)
		if !strings.EqualFold(text, unlimited) {
			n, err = parse(text)
		}
		*field(&s.limits) = T(n)
		return err
	}
}

// parseTime reads Go's durations, and bare seconds as timeout(1) does.
func parseTime(text string) (int64, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, _ = gnu.ParseInterval(text) // zero if it is none
	}
	if d <= 0 {
		return 0, errors.New("expected a time above zero, such as 500ms, 30s or 5m")
	}
	return int64(d), nil
}

func parseSize(text string) (int64, error) {
	n, err := gnu.ParseSize(text, "kmgB")
	if err != nil || n <= 0 {
		return 0, errors.New("expected a size above zero, such as 4096, 64K or 256M")
	}
	return n, nil
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 1 || n != math.Trunc(n) || n >= math.MaxInt64 {
		return 0, errors.New("expected a whole number above zero, such as 1000 or 5e9")
	}
	return int64(n), nil
}
