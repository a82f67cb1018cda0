package gnu

import (
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
)

// TrimSlashes drops the slashes at the end of a path, unless it has nothing else.
func TrimSlashes(path string) string {
	for len(path) > 1 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	return path
}

// Base is what basename prints.
func Base(path string) string {
	if path = TrimSlashes(path); path == "/" {
		return path
	}
	return path[strings.LastIndexByte(path, '/')+1:]
}

// Dir is what dirname prints.
func Dir(path string) string {
	path = TrimSlashes(path)
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		return TrimSlashes(path[:i+1])
	}
	return "."
}

// Join adds a name to a directory's path, cleaning nothing.
func Join(dir, name string) string {
	if strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Existence says how much of a path must exist.
type Existence int

// The demands of realpath, realpath -e and realpath -m.
const (
	AllButLast Existence = iota
	All
	None
)

const maxLinks = 40

// Canonical returns the absolute form of path, without dots and, if physical, without symbolic links.
func Canonical(c *command.Call, path string, must Existence, physical bool) (string, error) {
	if path == "" {
		return "", vfs.ENOENT
	}
	done := "/"
	if path[0] != '/' {
		var err error
		if done, err = c.FS.Getwd(); err != nil {
			return "", err
		}
	}
	for links := 0; path != ""; {
		name, rest, slash := strings.Cut(path, "/")
		if path = rest; name == "" || name == "." {
			continue
		} else if name == ".." {
			done = Dir(done)
			continue
		}
		if err := c.Meter.Work(FileCost + 2*len(done)); err != nil {
			return "", err
		}
		next := Join(done, name)
		if target, err := c.FS.Readlink(next); physical && err == nil && (links < maxLinks || must != None) {
			if links++; links > maxLinks {
				return "", vfs.ELOOP
			}
			if target[0] == '/' {
				done = "/"
			}
			if path = target; slash {
				path += "/" + rest
			}
			continue
		}
		done = next
		if err := checkComponent(c, done, rest, slash, must, physical); err != nil {
			return "", err
		}
	}
	return done, nil
}

func checkComponent(c *command.Call, path, rest string, slash bool, must Existence, physical bool) error {
	rest = strings.TrimLeft(rest, "/")
	if must == None || !physical && rest != "" && rest[0] != '.' {
		return nil
	}
	info, err := c.FS.Stat(path)
	switch {
	case err == nil && slash && !info.Mode.IsDir():
		return vfs.ENOTDIR
	case errors.Is(err, vfs.ENOENT) && must == AllButLast && rest == "":
		return nil
	}
	return err
}

// Relative is the path from one canonical directory to a canonical path.
func Relative(from, to string) string {
	split := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) }
	up, down := split(from), split(to)
	for len(up) > 0 && len(down) > 0 && up[0] == down[0] {
		up, down = up[1:], down[1:]
	}
	if len(up)+len(down) == 0 {
		return "."
	}
	return strings.TrimSuffix(strings.Repeat("../", len(up))+strings.Join(down, "/"), "/")
}

// UserName is the name of a user ID, if it has one. The only accounts are root and the shell's user.
func UserName(v *vfs.View, uid uint32) (string, bool) {
	return accountName(v.User(), v.User().UID, uid)
}

// GroupName is the name of a group ID, if it has one.
func GroupName(v *vfs.View, gid uint32) (string, bool) {
	return accountName(v.User(), v.User().GID, gid)
}

func accountName(user vfs.User, own, id uint32) (string, bool) {
	switch id {
	case own:
		return user.Name, true
	case 0:
		return "root", true
	}
	return strconv.FormatUint(uint64(id), 10), false
}

// UserID reads a user's name or number.
func UserID(v *vfs.View, name string) (uint32, bool) { return accountID(v.User(), v.User().UID, name) }

// GroupID reads a group's name or number.
func GroupID(v *vfs.View, name string) (uint32, bool) { return accountID(v.User(), v.User().GID, name) }

func accountID(user vfs.User, own uint32, name string) (uint32, bool) {
	switch name {
	case user.Name:
		return own, true
	case "root":
		return 0, true
	}
	id, err := strconv.ParseUint(strings.TrimPrefix(name, "+"), 10, 31)
	return uint32(id), err == nil
}
