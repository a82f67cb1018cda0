// Package shield writes the shell hooks that send risky commands through the guard, and edits start-up files.
package shield

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/internal/shellquote"
)

// ActiveVariable is set in a shell that has loaded the hooks.
const ActiveVariable = "WHELK_GUARD_SHIELD"

// The opening mark notes what else was done to the file, so that it can be undone.
const (
	opening      = "# >>> whelk guard >>>"
	closing      = "# <<< whelk guard <<<"
	madeFile     = " (made this file)"
	addedNewline = " (ended the line above)"
)

// Hooks is code for bash and zsh. It asks the program about each call, so it never holds stale rules.
func Hooks(program string, tools []string) string {
	var code strings.Builder
	for _, tool := range tools {
		fmt.Fprintf(&code, "function %s { %s guard route %[1]s \"$@\"; }\n", tool, shellquote.Single(program))
	}
	return code.String() + "export " + ActiveVariable + "=1\n"
}

// StartupFile is the one that an interactive shell reads.
func StartupFile(shell string, getenv func(string) string) (string, error) {
	switch shell {
	case "bash":
		return filepath.Join(getenv("HOME"), ".bashrc"), nil
	case "zsh":
		return filepath.Join(cmp.Or(getenv("ZDOTDIR"), getenv("HOME")), ".zshrc"), nil
	}
	return "", fmt.Errorf("there are hooks for bash and zsh, and none for %q", shell)
}

// startup is a file, cut around the marked block.
type startup struct {
	before, block, after string
	note                 string
}

func read(path string) (startup, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return startup{note: madeFile}, nil
	} else if err != nil {
		return startup{}, err
	}
	var s startup
	var parts [3]strings.Builder
	part := 0
	for line := range strings.Lines(string(data)) {
		mark := strings.TrimSpace(line)
		note, opens := strings.CutPrefix(mark, opening)
		if opens && part != 0 || mark == closing && part != 1 {
			return s, fmt.Errorf("%s has stray marks of whelk guard; take them out by hand", path)
		} else if opens {
			s.note, part = note, 1
		}
		if parts[part].WriteString(line); mark == closing {
			part = 2
		}
	}
	if part == 1 {
		return s, fmt.Errorf("%s lacks the line %q; put it back, or take the block out by hand", path, closing)
	}
	s.before, s.block, s.after = parts[0].String(), parts[1].String(), parts[2].String()
	return s, nil
}

// Installed reports whether a start-up file loads the hooks.
func Installed(path string) (bool, error) {
	s, err := read(path)
	return s.block != "", err
}

// Install adds the block, or brings it up to date, and reports whether the file changed.
func Install(path, program string) (changed bool, err error) {
	s, err := read(path)
	if err != nil {
		return false, err
	} else if s.block == "" && s.before != "" && !strings.HasSuffix(s.before, "\n") {
		s.before, s.note = s.before+"\n", addedNewline
	}
	block := fmt.Sprintf("%s%s\neval \"$(%s guard hook)\"\n%s\n", opening, s.note, shellquote.Single(program), closing)
	if block == s.block {
		return false, nil
	}
	return true, guard.WriteWhole(path, s.before+block+s.after)
}

// Uninstall leaves the file as it was before [Install], but for what others have changed since.
func Uninstall(path string) (changed bool, err error) {
	s, err := read(path)
	switch {
	case err != nil || s.block == "":
		return false, err
	case s.note == madeFile && s.before+s.after == "":
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			return false, err
		}
		return true, os.Remove(real)
	case s.note == addedNewline && s.after == "":
		s.before = strings.TrimSuffix(s.before, "\n")
	}
	return true, guard.WriteWhole(path, s.before+s.after)
}
