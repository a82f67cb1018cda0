package repo

import "fmt"

// abort carries an error up to [Try]. Nearly every step of a git command can
// fail and none can be mended on the way, so they unwind as git's own die does.
type abort struct{ err error }

// Failure ends a command with a message of git's.
type Failure struct {
	Status int
	Text   string // whole lines, for standard error
}

func (f *Failure) Error() string { return f.Text }

// Unsupported names something that git has and this one lacks.
type Unsupported string

func (u Unsupported) Error() string { return string(u) + " is not supported" }

// Try runs work, and returns the error with which it was aborted.
func Try(work func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case abort:
			err = p.err
		default:
			panic(p)
		}
	}()
	work()
	return nil
}

// Check aborts if err is not nil.
func Check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Must is [Check] for a call with a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Fail aborts with a status and a message.
func Fail(status int, format string, args ...any) {
	Check(&Failure{status, fmt.Sprintf(format, args...) + "\n"})
}

// Die aborts with a "fatal:" message and status 128.
func Die(format string, args ...any) { Fail(128, "fatal: "+format, args...) }
