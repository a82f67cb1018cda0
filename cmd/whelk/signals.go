package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
)

// relay passes the process's signals on to a shell, so that its traps run.
type relay struct{ last atomic.Int32 }

func relaySignals(sh *bash.Shell) *relay {
	r := new(relay)
	signal.Ignore(syscall.SIGPIPE) // a closed stdout is for the command that writes to find
	go func() {                    // listening starts a thread, which short scripts need not wait for
		arrivals := make(chan os.Signal, 4)
		for _, number := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
			if !signal.Ignored(number) { // as under nohup
				signal.Notify(arrivals, number)
			}
		}
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or real programs would inherit the ignoring
		for arrival := range arrivals {
			number, _ := arrival.(syscall.Signal)
			r.last.Store(int32(number))
			sh.Signal(command.Signal(number))
			go func() {
				if stalled() { // a call cannot end while its output blocks
					r.reraise(128 + int(number))
				}
			}()
		}
	}()
	return r
}

// reraise dies of the signal that ended the script, if one did: that is how a
// calling shell knows to stop its own loop.
func (r *relay) reraise(status int) {
	number := syscall.Signal(r.last.Load())
	if number == 0 || status != 128+int(number) {
		return
	}
	signal.Reset(number)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(number) == nil {
		time.Sleep(time.Second) // it arrives long before this ends
	}
}
