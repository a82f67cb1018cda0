package guard

import (
	"slices"
	"strings"
)

// Alias says which calls of a program the shield sends through the guard.
type Alias struct {
	Profile string
	// Subcommands are the risky ones. If there are none, every call is risky but those in Except.
	Subcommands, Except []string
	DockerSocket        bool
}

// BuiltinAliases returns those that need no configuration, by program.
func BuiltinAliases() map[string]Alias {
	only := func(profile, subcommands string) Alias {
		return Alias{Profile: profile, Subcommands: strings.Fields(subcommands)}
	}
	// These run a script of the project for any word that they do not know.
	scriptRunner := Alias{Profile: "npm", Except: strings.Fields("help config info view list ls why outdated login logout whoami publish --version -v --help -h")}
	pip := only("pip", "install download wheel lock")
	terraform := only("terraform", "init get plan apply destroy import refresh validate test console")
	return map[string]Alias{
		"npm": only("npm", `install add isntall ci clean-install install-clean ic isntall-clean install-test it install-ci-test cit clean-install-test sit
			update upgrade udpate uninstall remove rm unlink rebuild rb dedupe ddp prune audit link ln
			run-script rum urn test tst start stop restart exec x explore init innit create pack`),
		"npx": {Profile: "npm"}, "pnpx": {Profile: "npm"}, "bunx": {Profile: "npm"}, "pnpm": scriptRunner, "yarn": scriptRunner, "bun": scriptRunner,
		"pip": pip, "pip3": pip, "python": only("pip", "pip"), "python3": only("pip", "pip"),
		"uv":        only("pip", "add remove sync lock run build pip"),
		"cargo":     only("cargo", "build check run test bench doc clippy fix install rustc rustdoc package nextest"),
		"go":        only("go", "build run test install get generate vet tool"),
		"docker":    only("docker", "build buildx run compose"),
		"terraform": terraform, "tofu": terraform,
	}
}

// Risky errs towards the guard: a word behind a flag may be its value or the subcommand, and tools take abbreviations.
func (a Alias) Risky(args []string) bool {
	if len(args) > 0 && slices.Contains(a.Except, args[0]) {
		return false
	} else if len(a.Subcommands) == 0 {
		return true
	}
	mayBeValue := false
	for _, arg := range args {
		switch {
		case arg == "" || arg[0] == '-' || arg[0] == '+':
			mayBeValue = strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=")
		case slices.ContainsFunc(a.Subcommands, func(risky string) bool {
			return strings.HasPrefix(strings.ReplaceAll(risky, "-", ""), strings.ToLower(strings.ReplaceAll(arg, "-", "")))
		}):
			return true
		case !mayBeValue:
			return false
		default:
			mayBeValue = false
		}
	}
	return false
}
