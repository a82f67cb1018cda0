package jail

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// echoTime is how far apart the caller and the jail may see one signal that was sent to their process group.
const echoTime = 100 * time.Millisecond

// init runs on the main thread and stays there, as it must: the filters and the signal mask are a thread's.
func init() {
	if len(os.Args) > 0 && os.Args[0] == initPath {
		if err := supervise(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		syscall.Exit(0) // the status has gone by message
	}
}

func relayed() []os.Signal {
	return []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}
}

func ignored(s os.Signal) bool { return signal.Ignored(s) }

func send(control int, word uint32) {
	_ = unix.Send(control, binary.NativeEndian.AppendUint32(nil, word), unix.MSG_NOSIGNAL) // fails only if nobody is left to tell
}

func receive(control int) (word uint32, ok bool) {
	var message [4]byte
	for {
		if n, err := unix.Read(control, message[:]); !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ECONNRESET) {
			return binary.NativeEndian.Uint32(message[:]), n == len(message)
		}
	}
}

func cutList(args []string) (list, rest []string) {
	end := slices.Index(args, "--")
	return args[:end], args[end+1:]
}

// supervise is process 1 of the jail. When it returns, the kernel kills all the others.
func supervise(args []string) error {
	ports, args := cutList(args)
	sockets, args := cutList(args)
	direct := make(chan os.Signal, 16)
	signal.Notify(direct, Forwarded()...)
	env, err := io.ReadAll(os.NewFile(envFD, "environment"))
	if err != nil {
		return err
	}
	for _, port := range ports {
		if err := sendListener(port); err != nil {
			return fmt.Errorf("listening on port %s: %w", port, err)
		}
	}
	if err := restrict(sockets); err != nil {
		return err
	}
	send(controlFD, 0)
	for len(direct) > 0 {
		<-direct // the command has missed these, so the caller's copies must count
	}
	pid, status := start(args, strings.FieldsFunc(string(env), func(r rune) bool { return r == 0 }))
	if pid != 0 {
		go relay(pid, direct)
		status = reap(pid)
	}
	send(controlFD, uint32(status))
	return nil
}

func sendListener(port string) error {
	number, _ := strconv.Atoi(port)
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrInet4{Port: number}), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		return err
	}
	return unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(fd), nil, unix.MSG_NOSIGNAL)
}

// start returns the command's process, or else the status that a shell would give.
func start(args, env []string) (pid int, failed unix.WaitStatus) {
	for _, pair := range env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			_ = os.Setenv("PATH", path) // it holds no NUL
		}
	}
	program, err := exec.LookPath(args[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		attributes := &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, stderrFD}}
		if pid, err = syscall.ForkExec(program, args, attributes); errors.Is(err, unix.ENOEXEC) {
			pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, args[1:]...), attributes)
		}
	}
	if err == nil {
		return pid, 0
	}
	status, why := 126, err.Error()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status, why = 127, "command not found"
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		why = errno.Error()
	}
	fmt.Fprintf(os.NewFile(stderrFD, "stderr"), "whelk guard: %s: %s\n", args[0], why)
	return 0, unix.WaitStatus(status << 8)
}

// reap also buries the orphans.
func reap(pid int) (status unix.WaitStatus) {
	for {
		if ended, _ := unix.Wait4(-1, &status, 0, nil); ended == pid {
			return status
		}
	}
}

// relay passes on the caller's signals. One that also came here directly was sent
// to the whole process group, as Ctrl-C is, and so the command has had it already.
func relay(pid int, direct <-chan os.Signal) {
	asked := make(chan syscall.Signal)
	go func() {
		for {
			number, ok := receive(controlFD)
			if !ok {
				syscall.Exit(0) // the caller is gone
			}
			time.AfterFunc(echoTime, func() { asked <- syscall.Signal(number) })
		}
	}()
	seen := map[os.Signal]time.Time{}
	for {
		select {
		case s := <-direct:
			seen[s] = time.Now()
		case s := <-asked:
			if group, _ := unix.Getpgid(pid); time.Since(seen[s]) > 3*echoTime || group != unix.Getpgrp() {
				_ = unix.Kill(pid, s) // it may just have ended
			}
		}
	}
}
