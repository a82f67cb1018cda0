package vfs

import "time"

// Mode is a Unix st_mode: a file's type and permissions.
type Mode uint32

// The file types, and the permission bits above rwxrwxrwx.
const (
	ModeType    Mode = 0o170000
	ModeSocket  Mode = 0o140000
	ModeSymlink Mode = 0o120000
	ModeRegular Mode = 0o100000
	ModeBlock   Mode = 0o060000
	ModeDir     Mode = 0o040000
	ModeChar    Mode = 0o020000
	ModeFIFO    Mode = 0o010000
	ModeSetuid  Mode = 0o4000
	ModeSetgid  Mode = 0o2000
	ModeSticky  Mode = 0o1000
)

// Type is m without its permissions.
func (m Mode) Type() Mode { return m & ModeType }

// Perm is m without its type.
func (m Mode) Perm() Mode { return m & 0o7777 }

// IsDir reports whether m describes a directory.
func (m Mode) IsDir() bool { return m&ModeType == ModeDir }

// IsRegular reports whether m describes a regular file.
func (m Mode) IsRegular() bool { return m&ModeType == ModeRegular }

// IsSymlink reports whether m describes a symbolic link.
func (m Mode) IsSymlink() bool { return m&ModeType == ModeSymlink }

// String writes m as ls -l does.
func (m Mode) String() string {
	text := []byte("?rwxrwxrwx")
	text[0] = "?pc?d?b?-?l?s???"[m>>12&15]
	for i := range 9 {
		if m&(0o400>>i) == 0 {
			text[1+i] = '-'
		}
	}
	for i, letter := range []byte("sst") {
		if m&(ModeSetuid>>i) != 0 {
			if text[3+3*i] == '-' {
				letter -= 'a' - 'A'
			}
			text[3+3*i] = letter
		}
	}
	return string(text)
}

// Info describes a file.
type Info struct {
	Mode                       Mode
	Size, Blocks               int64 // Blocks counts units of 512 bytes
	Dev, Ino                   uint64
	Rdev                       uint64 // major<<8 | minor, for devices
	Nlink, UID, GID            uint32
	Atime, Mtime, Ctime, Btime time.Time
	Program                    string // the command's name, for entries of /usr/bin
}

// SameFile reports whether a and b describe one inode.
func SameFile(a, b Info) bool { return a.Dev == b.Dev && a.Ino == b.Ino }

// DirEntry is a name in a directory, with the type of its file.
type DirEntry struct {
	Name string
	Type Mode
}

// Flag says how to open a file.
type Flag uint32

// One of the first three, with any of the others.
const (
	ReadOnly  Flag = 0
	WriteOnly Flag = 1
	ReadWrite Flag = 2
	Create    Flag = 1 << (iota - 1)
	Exclusive
	Truncate
	Append
	NoFollow
	Directory
	NonBlock // opening a FIFO does not wait for its other end
)

// Readable reports whether f allows reading.
func (f Flag) Readable() bool { return f&WriteOnly == 0 }

// Writable reports whether f allows writing.
func (f Flag) Writable() bool { return f&(WriteOnly|ReadWrite) != 0 }

// Access is a set of permissions to test for. Zero tests that the file exists.
type Access uint32

// The permissions.
const (
	CanExecute Access = 1 << iota
	CanWrite
	CanRead
)

// stamp is a time in two thirds of the space.
type stamp struct {
	seconds int64
	nanos   int32
}

func stampOf(t time.Time) stamp { return stamp{t.Unix(), int32(t.Nanosecond())} }

func (s stamp) time() time.Time { return time.Unix(s.seconds, int64(s.nanos)).UTC() }
