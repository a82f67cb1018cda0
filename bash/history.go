package bash

import (
	"context"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

// WithHistoryFile keeps the history in a file of the shell's filesystem. A new
// shell reads it, and each script is added to it with secrets redacted. As in
// bash, a file that cannot be read or written is no error.
func WithHistoryFile(path string) Option {
	return func(c *config) error {
		c.historyFile = path
		return checkPairs([]string{"HISTFILE=" + path})
	}
}

func (s *Shell) loadHistory() error {
	data, _ := s.ReadFile(context.Background(), s.config.historyFile) // there may be none yet
	r := s.session.Main()
	return r.Attempt(func() {
		for line := range strings.Lines(string(data)) {
			r.AddHistory(strings.Clone(strings.TrimRight(line, "\r\n")))
		}
		r.Settings.Set(&r.State, historySaved, strconv.Itoa(r.HistoryLength()))
	})
}

// historySaved is the setting in which history -a finds how much the file has.
const historySaved = "history saved"

// saveHistory records a script, unless the shell did so itself, and appends what is new to the file.
func (s *Shell) saveHistory(ctx context.Context, script string) {
	r := s.session.Main()
	var text strings.Builder
	s.budget.Begin(func(error) {})
	_ = r.Attempt(func() { // a shell that is out of memory keeps no more history
		mark, _ := r.Settings.Get(historySaved)
		saved, _ := strconv.Atoi(mark)
		if script = strings.TrimSpace(script); script != "" && r.HistoryLength() <= saved {
			r.AddHistory(strings.Clone(script))
		}
		for i := saved; i < r.HistoryLength(); i++ {
			text.WriteString(r.HistoryEntry(i) + "\n")
		}
		r.Settings.Set(&r.State, historySaved, strconv.Itoa(r.HistoryLength()))
	})
	view := s.fs.View(ctx)
	if f, err := view.OpenFile(s.absolute(s.config.historyFile), vfs.WriteOnly|vfs.Create|vfs.Append|vfs.NonBlock, 0o600); err == nil {
		if info, err := f.Stat(); err == nil && info.Mode.IsRegular() {
			_, _ = f.WriteString(s.config.scrubber().Redact(text.String()))
		}
		_ = f.Close()
	}
}
