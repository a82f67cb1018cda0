package transfer

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh/internal/remote"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var scpSpec = getopt.Spec{
	Usage:   "[OPTION]... SOURCE... TARGET\nCopy files to or from [USER@]HOST:PATH, on a host that the sandbox allows.",
	InOrder: true,
	Options: append([]string{"P=PORT", "r", "p", "B", "s", "!O", "!3", "!R", "!l=LIMIT", "!T"}, remote.Options...),
}

func has(options []getopt.Option, name string) bool {
	return slices.ContainsFunc(options, func(o getopt.Option) bool { return o.Name == name })
}

// cutHost splits HOST:PATH, or a URL. host is "" for a local path.
func cutHost(text string) (host, name string) {
	if u, err := url.Parse(text); err == nil && (u.Scheme == "scp" || u.Scheme == "sftp") && u.Host != "" {
		name, u.Path, u.RawPath = strings.TrimPrefix(u.Path, "/"), "", ""
		return u.String(), cmp.Or(name, ".")
	}
	from := 0
	if strings.HasPrefix(text, "[") || strings.Contains(text, "@[") {
		from = max(strings.Index(text, "]:"), 0)
	}
	colon := from + strings.IndexByte(text[from:], ':')
	if colon <= 0 || strings.Contains(text[:colon], "/") {
		return "", text
	}
	if host, name = text[:colon], text[colon+1:]; name == "~" || strings.HasPrefix(name, "~/") {
		name = "." + name[1:]
	}
	return host, cmp.Or(name, ".")
}

// SCP returns scp.
func SCP(g *remote.Grant) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		options, operands, err := scpSpec.Parse(c)
		if err != nil {
			return err
		} else if len(operands) < 2 {
			return scpSpec.Fail(c, "a source and a target are needed")
		}
		sources := operands[:len(operands)-1]
		targetHost, target := cutHost(operands[len(operands)-1])
		if slices.ContainsFunc(sources, func(source string) bool { host, _ := cutHost(source); return (host == "") == (targetHost == "") }) {
			return c.Unsupported("a copy that does not have one side here and one on a host")
		}
		job := &copier{Call: c, ctx: ctx, from: local{c}, to: local{c}, recursive: has(options, "r"), preserve: has(options, "p")}
		on := func(host string, use func(*server) error) error {
			t, err := remote.NewTarget(c, host, options, "P")
			if err != nil {
				return remote.Failed(c, err)
			}
			return withServer(ctx, c, g, t, use)
		}
		if targetHost != "" {
			err = on(targetHost, func(s *server) error {
				if job.to = s; len(sources) > 1 {
					if info, err := s.Stat(target); err != nil || !info.IsDir() {
						return c.Fatal(remote.StatusFailed, "remote %s is not a directory", target)
					}
				}
				return job.copyAll(sources, target, false)
			})
		}
		for i := 0; targetHost == "" && err == nil && i < len(sources); i++ {
			host, pattern := cutHost(sources[i])
			err = on(host, func(s *server) error {
				job.from = s
				names, err := expand(s, pattern)
				if err != nil {
					return job.report(pattern, err)
				}
				return job.copyAll(names, target, len(sources) > 1)
			})
		}
		if err == nil && job.failed {
			return command.Exit(1)
		}
		return err
	}
}
