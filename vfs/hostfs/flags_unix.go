//go:build unix

package hostfs

import "syscall"

// neverWait keeps an open harmless if the host has just put a FIFO or terminal in a file's place.
const neverWait = syscall.O_NONBLOCK | syscall.O_NOCTTY
