package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/internal/guard/jail"
	"github.com/whelk-sh/whelk/internal/guard/shield"
)

const bypassVariable = "WHELK_GUARD_BYPASS"

func bypassed() bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv(bypassVariable)))
}

// ownPath prefers the name in PATH, which outlasts an upgrade where a link's target may not.
func ownPath() (string, error) {
	self, err := os.Executable()
	if found, missing := exec.LookPath("whelk"); missing == nil && filepath.IsAbs(found) && realPath(found) == realPath(self) {
		return found, nil
	}
	return self, err
}

func startupFiles(shells []string) (files []string, err error) {
	if !filepath.IsAbs(os.Getenv("HOME")) {
		return nil, errors.New("HOME must be set to an absolute path")
	}
	for _, shell := range shells {
		file, err := shield.StartupFile(shell, os.Getenv)
		if err != nil {
			return nil, usageError(err.Error())
		}
		files = append(files, file)
	}
	return files, nil
}

// tryGuard runs a command that does nothing.
func tryGuard() error {
	plan, err := guard.Prepare(context.Background(), guard.Request{Args: []string{"/bin/sh", "-c", ":"}, Dir: "/", Environ: os.Environ()})
	if err == nil {
		_, err = plan.Run(context.Background(), guard.Streams{})
	}
	return err
}

func guardShield(shells []string) (int, error) {
	if len(shells) == 0 {
		shells = []string{filepath.Base(cmp.Or(os.Getenv("SHELL"), "bash"))}
	}
	if err := tryGuard(); err != nil {
		return 0, err
	}
	files, err := startupFiles(shells)
	program, errProgram := ownPath()
	_, errConfig := guard.LoadConfig(os.Environ())
	if err := errors.Join(err, errProgram, errConfig); err != nil {
		return 0, err
	}
	for _, file := range files {
		if changed, err := shield.Install(file, program); err != nil {
			return 0, err
		} else if changed {
			fmt.Printf("Added the hooks to %s. They take effect in new shells.\n", file)
		} else {
			fmt.Printf("%s has the hooks already.\n", file)
		}
	}
	return 0, nil
}

func guardUnshield(shells []string) (int, error) {
	if len(shells) == 0 {
		shells = []string{"bash", "zsh"}
	}
	files, err := startupFiles(shells)
	if err != nil {
		return 0, err
	}
	found := false
	for _, file := range files {
		if changed, err := shield.Uninstall(file); err != nil {
			return 0, err
		} else if changed {
			found = true
			fmt.Printf("Took the hooks out of %s. Shells that are open keep them.\n", file)
		}
	}
	if !found {
		fmt.Println("No start-up file has the hooks.")
	}
	return 0, nil
}

func guardStatus(args []string) (status int, err error) {
	if len(args) > 0 {
		return 0, usagef("status takes no arguments")
	}
	files, err := startupFiles([]string{"bash", "zsh"})
	config, errConfig := guard.LoadConfig(os.Environ())
	if err := cmp.Or(err, errConfig); err != nil {
		return 0, err
	}
	row := func(title, text string) { fmt.Printf("%-11s %s\n", title, text) }
	onOff := map[bool]string{true: "on", false: "off"}
	if err := tryGuard(); err != nil {
		row("sandbox", err.Error())
		status = statusFailed
	} else {
		row("sandbox", "works")
	}
	row("settings", config.File)
	for _, file := range files {
		installed, err := shield.Installed(file)
		if err != nil {
			return 0, err
		}
		row("shield", onOff[installed]+" in "+file)
	}
	row("shield", onOff[os.Getenv(shield.ActiveVariable) != ""]+" in this shell")
	row("bypass", onOff[bypassed()])
	for _, tool := range slices.Sorted(maps.Keys(config.Aliases)) {
		alias := config.Aliases[tool]
		calls := cmp.Or(strings.Join(alias.Subcommands, " "), "every call")
		if len(alias.Except) > 0 {
			calls += ", except " + strings.Join(alias.Except, " ")
		}
		row(tool, "profile "+alias.Profile+": "+calls)
	}
	return status, nil
}

// guardHook prints the usual hooks even if the configuration is broken: each then refuses, where none would let all through.
func guardHook(args []string) (int, error) {
	program, err := ownPath()
	if err != nil {
		return 0, err
	} else if len(args) > 0 {
		return 0, usagef("hook takes no arguments")
	}
	aliases := guard.BuiltinAliases()
	config, err := guard.LoadConfig(os.Environ())
	if err == nil {
		aliases = config.Aliases
	}
	fmt.Print(shield.Hooks(program, slices.Sorted(maps.Keys(aliases))))
	return 0, err
}

func guardRoute(args []string) (int, error) {
	if len(args) == 0 {
		return 0, usagef("route needs a tool")
	}
	config, err := guard.LoadConfig(os.Environ())
	if err != nil && bypassed() {
		return guardBypass(args)
	} else if err != nil {
		return 0, err
	}
	alias, hooked := config.Aliases[args[0]]
	if _, missing := exec.LookPath(args[0]); !hooked || !alias.Risky(args[1:]) || errors.Is(missing, exec.ErrNotFound) {
		return become(args), nil
	} else if bypassed() {
		return guardBypass(args)
	}
	call := guardCall{Args: args, DockerSocket: alias.DockerSocket, profile: alias.Profile}
	return call.run(config)
}

func guardBypass(args []string) (int, error) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return 0, usagef("name a command to run")
	} else if err := jail.Supported(); err != nil {
		return 0, err
	}
	guardSay("bypassed: %s runs with no guard", args[0])
	return become(args), nil
}

// become replaces this process by a program, or returns the status that a shell would give.
func become(args []string) int {
	program, err := exec.LookPath(args[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		err = syscall.Exec(program, args, os.Environ())
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		guardSay("%s: command not found", args[0])
		return 127
	}
	guardSay("%s: %v", args[0], err)
	return 126
}
