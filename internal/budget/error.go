package budget

import (
	"fmt"
	"time"
)

// Error reports a limit that tripped.
type Error struct {
	Limit  string // what was limited, such as "memory"
	Value  string // the limit, with its unit
	Option string // the Go option that raises it
	Flag   string // the program's flag that raises it, if there is one
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s limit of %s exceeded (raise it with %s)", e.Limit, e.Value, e.remedy())
}

// TimeError reports that a call ran for longer than limit.
func TimeError(limit time.Duration) *Error {
	return &Error{"time", limit.String(), "Limits.Time", "--timeout"}
}

// OutputError reports that a call wrote more than limit bytes.
func OutputError(limit int64) *Error {
	return &Error{"output", FormatBytes(limit), "Limits.Output", "--max-output"}
}

// depthError reports calls or syntax nested deeper than limit.
func depthError(limit int) *Error {
	return &Error{"depth", fmt.Sprint(limit), "Limits.Depth", "--max-depth"}
}

func workError(limit int64) *Error {
	return &Error{"work", fmt.Sprint(limit, " units"), "Limits.Work", "--max-work"}
}

func memoryError(limit int64) *Error {
	return &Error{"memory", FormatBytes(limit), "Limits.Memory", "--max-memory"}
}

// FormatBytes writes n in the largest binary unit that divides it.
func FormatBytes(n int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB"}
	for len(units) > 1 && n != 0 && n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprint(n, " ", units[0])
}

// JobsError reports more than limit jobs and pipeline stages at once.
func JobsError(limit int) *Error {
	return &Error{"job", fmt.Sprint(limit), "Limits.Jobs", "--max-jobs"}
}
