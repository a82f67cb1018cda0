package jail

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that can keep signals, and connections to Unix sockets, inside the jail.
const (
	landlockSignals = 6
	landlockSockets = 9
)

// FencesSockets reports whether the kernel refuses the host's Unix sockets by itself. If not, they must be hidden.
func FencesSockets() bool { return landlockVersion() >= landlockSockets }

func landlockVersion() int {
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version)
}

// restrict closes, for this thread and its children, the ways out that namespaces leave open.
func restrict(sockets []string) error {
	version := landlockVersion()
	filter := systemCallFilter(version < landlockSignals)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	err := errors.Join(
		unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), // so that the command cannot take this process's descriptors
		unix.PthreadSigmask(unix.SIG_SETMASK, new(unix.Sigset_t), nil),
		landlock(version, sockets),
	)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return err
}

func landlock(version int, sockets []string) error {
	if version < landlockSignals {
		return nil
	}
	attributes := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_SIGNAL}
	grants := map[string]uint64{}
	if version >= landlockSockets {
		// Any rule on files forbids moves between directories, unless they are granted.
		attributes.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER
		grants["/"] = unix.LANDLOCK_ACCESS_FS_REFER
		for _, socket := range sockets {
			grants[socket] = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	for path, access := range grants {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("landlock: %s: %w", path, err)
		} else if errno == 0 {
			rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
			_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		}
	}
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	return nil
}

// Offsets in the kernel's struct seccomp_data. Each argument that is tested is 32 bits wide.
const (
	callNumber     = 0
	architecture   = 4
	firstArgument  = 16
	secondArgument = 24
)

func systemCallFilter(refuseGroupKill bool) []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	fail := func(errno unix.Errno) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	// The 32-bit and x32 interfaces number their calls otherwise, and would slip past the rest.
	const firstX32Call = 1 << 30
	filter := []unix.SockFilter{
		load(architecture), jump(unix.BPF_JEQ, unix.AUDIT_ARCH_X86_64, 1, 0), fail(unix.ENOSYS),
		load(callNumber), jump(unix.BPF_JGE, firstX32Call, 0, 1), fail(unix.ENOSYS),
	}
	// The session's keyring holds secrets, and io_uring makes calls that no filter sees.
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		filter = append(filter, jump(unix.BPF_JEQ, call, 0, 1), fail(unix.ENOSYS))
	}
	refuse := func(call, argument, value uint32) {
		filter = append(filter, load(callNumber), jump(unix.BPF_JEQ, call, 0, 3), load(argument), jump(unix.BPF_JEQ, value, 0, 1), fail(unix.EPERM))
	}
	refuse(unix.SYS_IOCTL, secondArgument, unix.TIOCSTI) // types into the user's shell
	refuse(unix.SYS_IOCTL, secondArgument, unix.TIOCLINUX)
	refuse(unix.SYS_SOCKET, firstArgument, unix.AF_VSOCK) // reaches a virtual machine's host from any network namespace
	// The process group has members outside the jail.
	const ioPriorityOfGroup = 2
	refuse(unix.SYS_SETPRIORITY, firstArgument, unix.PRIO_PGRP)
	refuse(unix.SYS_IOPRIO_SET, firstArgument, ioPriorityOfGroup)
	if refuseGroupKill {
		refuse(unix.SYS_KILL, firstArgument, 0)
	}
	return append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
}
