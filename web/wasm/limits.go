//go:build js

package main

import (
	"strings"
	"syscall/js"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

func limitsOf(limits js.Value) bash.Limits {
	get := func(name string) int64 {
		if v := limits.Get(name); !v.IsUndefined() {
			return int64(v.Float())
		}
		return 0
	}
	return bash.Limits{
		Time: milliseconds(get("timeMs")), Work: get("work"), Memory: get("memory"), Depth: int(get("depth")),
		FileBytes: get("fileBytes"), Files: get("files"), Output: get("output"), Jobs: int(get("jobs")),
		Descriptors: int(get("descriptors")), Commands: get("commands"), LoopTurns: get("loopTurns"),
		TotalTime: milliseconds(get("totalTimeMs")), TotalWork: get("totalWork"), TotalCalls: get("totalCalls"),
	}
}

func milliseconds(n int64) time.Duration {
	if n == bash.Unlimited {
		return bash.Unlimited
	}
	return time.Duration(min(n, 1e12)) * time.Millisecond
}

func guestOptions(limits js.Value) (options []wasmutils.Option) {
	if v := limits.Get("guestTimeMs"); !v.IsUndefined() {
		options = append(options, wasmutils.WithTimeout(milliseconds(int64(v.Float()))))
	}
	if v := limits.Get("guestMemory"); !v.IsUndefined() {
		options = append(options, wasmutils.WithMemory(int64(v.Float())))
	}
	if v := limits.Get("guestOutput"); !v.IsUndefined() {
		options = append(options, wasmutils.WithOutput(int64(v.Float())))
	}
	if v := limits.Get("guestConcurrency"); !v.IsUndefined() {
		options = append(options, wasmutils.WithConcurrency(v.Int()))
	}
	return options
}

// limitName gives the field of Limits that stands for a Go option.
func limitName(option string) string {
	switch option {
	case "Limits.Time":
		return "limits.timeMs"
	case "Limits.TotalTime":
		return "limits.totalTimeMs"
	case "wasmutils.WithTimeout":
		return "limits.guestTimeMs"
	case "wasmutils.WithMemory":
		return "limits.guestMemory"
	case "wasmutils.WithOutput":
		return "limits.guestOutput"
	case "wasmutils.WithConcurrency":
		return "limits.guestConcurrency"
	}
	if field, ok := strings.CutPrefix(option, "Limits."); ok {
		return "limits." + strings.ToLower(field[:1]) + field[1:]
	}
	return option
}
