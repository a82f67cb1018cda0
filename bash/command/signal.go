package command

import (
	"strconv"
	"strings"
)

// Signal is a Linux signal number. As the cause of a context it ends a command
// as that signal would, with status 128 plus the number.
type Signal int

// The signals that the shell itself sends or treats specially.
const (
	SIGHUP  Signal = 1
	SIGINT  Signal = 2
	SIGQUIT Signal = 3
	SIGKILL Signal = 9
	SIGPIPE Signal = 13
	SIGTERM Signal = 15
	// MaxSignal is the highest signal number.
	MaxSignal Signal = 64
)

const firstRealTime = 34

var signalNames = [...]string{
	"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
	"STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
}

func (s Signal) Error() string { return "signal " + s.Name() }

// Name is the name without "SIG", or the number if the signal has no name.
func (s Signal) Name() string {
	switch {
	case s >= 0 && int(s) < len(signalNames):
		return signalNames[s]
	case s < firstRealTime || s > MaxSignal:
		return strconv.Itoa(int(s))
	case s == firstRealTime:
		return "RTMIN"
	case s == MaxSignal:
		return "RTMAX"
	case s <= (firstRealTime+MaxSignal)/2:
		return "RTMIN+" + strconv.Itoa(int(s-firstRealTime))
	}
	return "RTMAX-" + strconv.Itoa(int(MaxSignal-s))
}

// Fatal reports whether the signal ends a process that does not handle it.
func (s Signal) Fatal() bool {
	switch s.Name() {
	case "EXIT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH":
		return false
	}
	return true
}

// ParseSignal reads a number, or a name in any case with or without "SIG".
func ParseSignal(text string) (Signal, bool) {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return Signal(n), n >= 0 && Signal(n) <= MaxSignal
	}
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	for s := Signal(0); s <= MaxSignal; s++ {
		if s.Name() == name {
			return s, true
		}
	}
	return 0, false
}
