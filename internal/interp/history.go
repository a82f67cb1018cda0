package interp

import "strconv"

// The history is kept in Settings: its length, and each entry under its number.
const (
	historyLength = "history"
	historyPrefix = "history "
)

// History lists the commands that have been recorded, oldest first.
func (r *Runner) History() []string {
	entries := make([]string, r.HistoryLength())
	for i := range entries {
		r.Work(100)
		entries[i] = r.HistoryEntry(i)
	}
	return entries
}

// HistoryEntry is one recorded command, counting from 0.
func (r *Runner) HistoryEntry(i int) string {
	text, _ := r.Settings.Get(historyPrefix + strconv.Itoa(i))
	return text
}

// HistoryLength is how many commands have been recorded.
func (r *Runner) HistoryLength() int {
	text, _ := r.Settings.Get(historyLength)
	n, _ := strconv.Atoi(text)
	return n
}

// AddHistory records a command.
func (r *Runner) AddHistory(text string) {
	n := r.HistoryLength()
	r.Settings.Set(&r.State, historyPrefix+strconv.Itoa(n), text)
	r.Settings.Set(&r.State, historyLength, strconv.Itoa(n+1))
}

// SetHistory replaces the record.
func (r *Runner) SetHistory(entries []string) {
	for i := range r.HistoryLength() {
		r.Settings.Delete(&r.State, historyPrefix+strconv.Itoa(i))
	}
	r.Settings.Delete(&r.State, historyLength)
	for _, entry := range entries {
		r.AddHistory(entry)
	}
}
