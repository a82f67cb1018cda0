package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The descriptors that bubblewrap is given. Those of Text mounts follow.
const (
	controlFD = 3 + iota // to and from the first process
	envFD
	stderrFD // the command's: bubblewrap's own complaints are kept apart
	argsFD
	firstTextFD
)

const initPath = "/dev/whelk-guard-init"

// Supported fails on other systems.
func Supported() error { return nil }

// Check says why no jail can be made here, as far as that shows without trying.
func Check() error {
	_, err := findBubblewrap()
	return err
}

// findBubblewrap leaves PATH alone, where a jailed script may have put a program of that name.
func findBubblewrap() (string, error) {
	if chosen := os.Getenv("WHELK_BWRAP"); chosen != "" {
		if _, err := exec.LookPath(chosen); err != nil || chosen[0] != '/' {
			return "", fmt.Errorf("WHELK_BWRAP=%s is not the absolute path of a program; install the package bubblewrap; nothing was run", chosen)
		}
		return chosen, nil
	}
	for _, dir := range []string{"/usr/bin", "/usr/local/bin", "/bin", "/run/current-system/sw/bin"} {
		if name, err := exec.LookPath(dir + "/bwrap"); err == nil {
			return name, nil
		}
	}
	return "", errors.New("bwrap is missing: install the package bubblewrap (with apt, dnf, pacman or apk), or set WHELK_BWRAP to its path; nothing was run")
}

// Forwarded is the signals that [Spec.Signals] should carry. Those that the caller ignores stay ignored.
func Forwarded() []os.Signal {
	return slices.DeleteFunc(relayed(), ignored)
}

// Run runs the command to its end, or until ctx ends. Nothing in the jail outlives it.
func Run(ctx context.Context, spec *Spec) (Exit, error) {
	bwrap, err := findBubblewrap()
	if err != nil {
		return Exit{}, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return Exit{}, err
	}
	control := os.NewFile(uintptr(pair[0]), "control")
	defer control.Close()

	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, bwrap, append([]string{"--args", strconv.Itoa(argsFD), "--", initPath}, spec.initArgs()...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = []string{}, "/", spec.Stdout, &complaints
	if spec.Stdin != nil {
		cmd.Stdin = spec.Stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: spec.Signals == nil, Pdeathsig: syscall.SIGKILL}

	var background sync.WaitGroup
	defer background.Wait()
	cmd.ExtraFiles, err = spec.descriptors(os.NewFile(uintptr(pair[1]), "control"), &background)
	if spec.Stdout == spec.Stderr {
		cmd.Stdout = cmd.ExtraFiles[stderrFD-controlFD] // one pipe keeps their order
	}
	// The jail dies with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err == nil {
		err = startDeaf(cmd)
	}
	for _, file := range cmd.ExtraFiles {
		_ = file.Close() // bubblewrap has its own
	}
	if err != nil {
		return Exit{}, err
	}

	exit, started, ended := spec.attend(pair[0], &background)
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return Exit{}, context.Cause(ctx)
	case ended:
		return exit, nil
	case started:
		return Exit{Status: 128 + int(unix.SIGKILL), Signal: int(unix.SIGKILL)}, nil
	}
	return Exit{}, setupError(cmp.Or(strings.TrimSpace(complaints.String()), fmt.Sprint(err)))
}

func setupError(complaint string) error {
	advice := ""
	if strings.Contains(complaint, "Unknown option") {
		advice = "\ninstall bubblewrap 0.8 or later"
	} else if strings.Contains(complaint, "namespace") || strings.Contains(complaint, "uid map") || strings.Contains(complaint, "not permitted") {
		advice = "\nit needs unprivileged user namespaces: install your distribution's package bubblewrap (on Ubuntu, with its AppArmor profile)," +
			" and see that the sysctl user.max_user_namespaces is not 0 and that no container forbids them"
	}
	return fmt.Errorf("bubblewrap could not make the sandbox, so nothing was run: %s%s", complaint, advice)
}

// startDeaf starts bubblewrap with signals blocked, or Ctrl-C would kill it and so the command, unwarned.
func startDeaf(cmd *exec.Cmd) error {
	var blocked, before unix.Sigset_t
	for _, signal := range relayed() {
		blocked.Val[0] |= 1 << (signal.(syscall.Signal) - 1)
	}
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before); err != nil {
		return err
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // the same call has just worked
	return cmd.Start()
}

// initArgs is the ports and the sockets, each list ended by "--", and then the command.
func (s *Spec) initArgs() (args []string) {
	for _, port := range slices.Sorted(maps.Keys(s.Ports)) {
		args = append(args, strconv.Itoa(int(port)))
	}
	return slices.Concat(args, []string{"--"}, s.Sockets, []string{"--"}, s.Args)
}

// descriptors makes those from controlFD on. They are the caller's to close, also after an error.
func (s *Spec) descriptors(control *os.File, background *sync.WaitGroup) ([]*os.File, error) {
	self, errSelf := os.Executable()
	args, texts := s.bubblewrapArgs(self)
	stderr, errStderr := asFile(s.Stderr, background)
	env, errEnv := memoryList(s.Env)
	list, errList := memoryList(args)
	files, errs := []*os.File{control, env, stderr, list}, []error{errSelf, errStderr, errEnv, errList}
	for _, text := range texts {
		file, err := memoryFile(text)
		files, errs = append(files, file), append(errs, err)
	}
	return files, errors.Join(errs...)
}

func (s *Spec) bubblewrapArgs(self string) (args, texts []string) {
	args = []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent", "--as-pid-1",
		"--proc", "/proc", "--dev", "/dev", "--chdir", s.Dir,
	}
	// Root owns /proc/sys even with no capabilities.
	sealed := []string{"--ro-bind", self, initPath, "--remount-ro", "/proc", "--remount-ro", "/"}
	for _, path := range slices.Sorted(maps.Keys(s.Mounts)) {
		switch mount := s.Mounts[path]; mount.Kind {
		case ReadOnly:
			args = append(args, "--ro-bind", path, path)
		case Writable:
			args = append(args, "--bind", path, path)
		case Empty:
			args, sealed = append(args, "--tmpfs", path), append(sealed, "--remount-ro", path)
		case Scratch:
			args = append(args, "--perms", "1777", "--tmpfs", path)
		case HiddenFile:
			args = append(args, "--ro-bind", os.DevNull, path) // such a mount opens no device
		case HiddenDir:
			args, sealed = append(args, "--perms", "0111", "--tmpfs", path), append(sealed, "--remount-ro", path)
		case Text:
			args, texts = append(args, "--perms", "0555", "--ro-bind-data", strconv.Itoa(firstTextFD+len(texts)), path), append(texts, mount.Data)
		case Link:
			args = append(args, "--symlink", mount.Data, path)
		}
	}
	return append(args, sealed...), texts
}

func memoryList(items []string) (*os.File, error) {
	var text strings.Builder
	for _, item := range items {
		if strings.Contains(item, "\x00") {
			return nil, errors.New("a path or a variable holds a NUL")
		}
		text.WriteString(item + "\x00")
	}
	return memoryFile(text.String())
}

func memoryFile(text string) (*os.File, error) {
	fd, err := unix.MemfdCreate("whelk-guard", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "memory")
	_, err = file.WriteAt([]byte(text), 0)
	return file, err
}

// asFile returns a new descriptor that leads to w.
func asFile(w io.Writer, background *sync.WaitGroup) (*os.File, error) {
	if file, ok := w.(*os.File); ok {
		fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), file.Name()), err
	} else if w == nil {
		w = io.Discard
	}
	r, file, err := os.Pipe()
	if err == nil {
		background.Go(func() {
			defer r.Close()
			_, _ = io.Copy(w, r) // the command learns of a failure by SIGPIPE
		})
	}
	return file, err
}

// attend serves the first process until it ends. That sends a message for each
// port, an empty-handed one as it starts the command, and then the wait status.
func (s *Spec) attend(control int, background *sync.WaitGroup) (exit Exit, started, ended bool) {
	for _, port := range slices.Sorted(maps.Keys(s.Ports)) {
		listener, err := receiveListener(control)
		if err != nil {
			_ = unix.Shutdown(control, unix.SHUT_RDWR) // which ends the first process
			return exit, false, false
		}
		defer listener.Close()
		background.Go(func() { s.Ports[port](listener) })
	}
	if _, started = receive(control); !started {
		return exit, false, false
	}
	done := make(chan struct{})
	defer close(done)
	background.Go(func() {
		for {
			select {
			case signal := <-s.Signals:
				send(control, uint32(signal.(syscall.Signal)))
			case <-done:
				return
			}
		}
	})
	word, ended := receive(control)
	if status := unix.WaitStatus(word); status.Signaled() {
		return Exit{Status: 128 + int(status.Signal()), Signal: int(status.Signal())}, true, ended
	}
	return Exit{Status: unix.WaitStatus(word).ExitStatus()}, true, ended
}

func receiveListener(control int) (net.Listener, error) {
	extra := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(control, make([]byte, 1), extra, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, err := unix.ParseSocketControlMessage(extra[:n])
	if err != nil {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}
