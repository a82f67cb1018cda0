// Package repl is the interactive shell on a terminal.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/whelk-sh/whelk/bash"
)

// mostListed is how many completions are shown.
const mostListed = 200

var errInterrupted = errors.New("interrupted")

// Terminal is the process's terminal, with a line editor.
type Terminal struct {
	keys   *keyboard
	editor *term.Terminal
}

// Open takes over standard input, which must be a terminal. The editor draws on stderr.
func Open() *Terminal {
	t := &Terminal{keys: newKeyboard(os.Stdin)}
	t.editor = t.newEditor(&history{keys: t.keys}, nil)
	return t
}

func (t *Terminal) newEditor(past term.History, complete func(string, int, rune) (string, int, bool)) *term.Terminal {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{t.keys, os.Stderr}, "")
	editor.History, editor.AutoCompleteCallback = past, complete
	return editor
}

// Run reads and runs commands until the shell exits, and returns its status.
// The options are passed to the first call, beside the streams.
func (t *Terminal) Run(ctx context.Context, sh *bash.Shell, streams []bash.ExecOption, first ...bash.ExecOption) (int, error) {
	t.editor.AutoCompleteCallback = func(line string, pos int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		head := t.complete(ctx, sh, line[:pos])
		return head + line[pos:], len(head), true
	}
	defer func() { t.editor.AutoCompleteCallback = nil }()
	// The first call reads the start-up files, which may set the prompt.
	if result, err := sh.Exec(ctx, "", append(first, streams...)...); result.Exited || errors.Is(err, bash.ErrClosed) {
		return result.Status, nil
	}
	for {
		script, err := t.readCommand(ctx, sh)
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr, "exit")
			script = "exit"
		} else if errors.Is(err, errInterrupted) {
			continue
		} else if err != nil {
			return 1, err
		}
		input, done := t.keys.lend()
		result, err := sh.Exec(ctx, script, append([]bash.ExecOption{bash.Stdin(input)}, streams...)...)
		done()
		if result.Exited || errors.Is(err, bash.ErrClosed) {
			return result.Status, nil
		} else if result.Status == bash.StatusCanceled {
			fmt.Fprintln(os.Stderr) // after the terminal's ^C
		}
	}
}

func (t *Terminal) readCommand(ctx context.Context, sh *bash.Shell) (string, error) {
	script := ""
	for incomplete := true; incomplete; {
		prompt, err := sh.Prompt(ctx, script != "")
		if err != nil {
			prompt = "$ " // a prompt that fails must not lock the user out
		}
		line, err := t.ReadLine(prompt)
		if errors.Is(err, io.EOF) && script != "" {
			return script, nil
		} else if err != nil {
			return "", err
		}
		script += line + "\n"
		if incomplete, err = sh.Incomplete(ctx, script); err != nil {
			break // running it will show what is wrong
		}
	}
	return script, nil
}

// ReadLine shows a prompt and returns the line typed.
func (t *Terminal) ReadLine(prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // the terminal is gone if this fails
	last := strings.LastIndexByte(prompt, '\n') + 1
	fmt.Fprint(os.Stderr, strings.ReplaceAll(prompt[:last], "\n", "\r\n"))
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = t.editor.SetSize(width, height) // it fails only as the next write does
	}
	t.editor.SetPrompt(prompt[last:])
	t.editor.SetBracketedPasteMode(true)
	defer t.editor.SetBracketedPasteMode(false)
	t.keys.interrupted = false
	line, err := t.editor.ReadLine()
	if errors.Is(err, io.EOF) { // the editor keeps a Ctrl-D, and would end every later line with it
		t.editor = t.newEditor(t.editor.History, t.editor.AutoCompleteCallback)
	}
	if t.keys.interrupted {
		return "", errInterrupted
	} else if errors.Is(err, term.ErrPasteIndicator) {
		err = nil
	}
	return line, err
}

// complete extends the last word of head as far as it can, or lists the choices.
func (t *Terminal) complete(ctx context.Context, sh *bash.Shell, head string) string {
	start, words, err := sh.Complete(ctx, head)
	if err != nil || len(words) == 0 {
		return head
	} else if len(words) == 1 && !strings.HasSuffix(words[0], "/") {
		return head[:start] + words[0] + " "
	}
	common := words[0]
	for !strings.HasPrefix(words[len(words)-1], common) {
		common = common[:len(common)-1]
	}
	if common = strings.TrimSuffix(strings.ToValidUTF8(common, ""), `\`); len(common) > len(head)-start {
		return head[:start] + common
	}
	list := strings.Join(words[:min(len(words), mostListed)], "  ")
	if len(words) > mostListed {
		list += fmt.Sprintf("  (%d more)", len(words)-mostListed)
	}
	fmt.Fprintln(t.editor, list)
	return head
}

// history is the lines typed, without blank, repeated or interrupted ones.
type history struct {
	keys  *keyboard
	lines []string
}

func (h *history) Add(line string) {
	if !h.keys.interrupted && strings.TrimSpace(line) != "" && (len(h.lines) == 0 || h.At(0) != line) {
		h.lines = append(h.lines, line)
	}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }
