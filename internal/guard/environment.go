package guard

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/scrub"
)

type environment struct {
	kept []string
	// removed is the names of the secrets, and secretFiles the files that they named.
	removed, secretFiles []string
}

func matchesName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToUpper(pattern), strings.ToUpper(name)) // patterns have been checked
		return matched
	})
}

// Every program needs these.
func isBasic(name string) bool {
	return matchesName([]string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_*", "TZ", "SSL_CERT_*", "*_CA_BUNDLE", "GIT_SSL_CAINFO"}, name)
}

// leadsOutside reports whether a variable points at something that the sandbox lacks or replaces.
func leadsOutside(name string) bool {
	return matchesName([]string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "NO_PROXY", "*_HTTP_PROXY", "*_HTTPS_PROXY", "NPM_CONFIG_*PROXY", "PIP_PROXY",
		"SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "CONTAINER_HOST",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "TMUX", "TMP", "TEMP",
	}, name)
}

// isSetting reports whether a value is plainly no secret, whatever its variable is called.
func isSetting(value string) bool {
	return slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off", "legacy", "web"}, strings.ToLower(value))
}

func scrubEnvironment(r *Request, u *user, rules Rules) (env environment) {
	pairs := u.environ
	if r.Exports != nil {
		needed := slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return !isBasic(name) && !matchesName(r.Profile.Env, name) && !matchesName(rules.AllowEnv, name)
		})
		pairs = overridden(needed, r.Exports)
	}
	var shapes, known scrub.Scrubber
	isSecret := func(name, value string) bool {
		// A wildcard is no reason to pass NODE_AUTH_TOKEN, but one that is listed by name was meant.
		needed := slices.Contains(r.Profile.Env, name) || matchesName(r.Profile.Env, name) && isSetting(value)
		return matchesName(rules.ScrubEnv, name) || !matchesName(rules.AllowEnv, name) && (shapes.Holds(value) || shapes.SecretName(name) && !needed)
	}
	for _, pair := range slices.Concat(u.environ, r.Exports) {
		if name, value, _ := strings.Cut(pair, "="); isSecret(name, value) && (!filepath.IsAbs(value) || !exists(value)) {
			known.Learn([]string{pair})
		}
	}
	for _, pair := range pairs {
		switch name, value, _ := strings.Cut(pair, "="); {
		case leadsOutside(name) && (!matchesName(rules.AllowEnv, name) || matchesName(rules.ScrubEnv, name)):
		case isSecret(name, value) || known.Holds(value) && !isBasic(name) && !matchesName(rules.AllowEnv, name):
			if env.removed = append(env.removed, name); filepath.IsAbs(value) && shapes.SecretName(name) && isFile(value) {
				env.secretFiles = append(env.secretFiles, value)
			}
		default:
			env.kept = append(env.kept, pair)
		}
	}
	slices.Sort(env.removed)
	return env
}

// overridden is the pairs of base that changes does not name, and then changes.
func overridden(base, changes []string) []string {
	changed := map[string]bool{}
	for _, pair := range changes {
		name, _, _ := strings.Cut(pair, "=")
		changed[name] = true
	}
	return append(slices.DeleteFunc(slices.Clone(base), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return changed[name]
	}), changes...)
}
