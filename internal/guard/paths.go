package guard

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxLinks     = 40
	maxSmallFile = 1 << 20
)

func under(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

func underAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return under(path, dir) })
}

// isSpecial reports whether a path is one that the jail makes for itself.
func isSpecial(path string) bool { return path == "/" || under(path, "/proc") || under(path, "/dev") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

type link struct{ path, target string }

func anyUnder(links []link, dirs ...string) bool {
	return slices.ContainsFunc(links, func(each link) bool { return underAny(each.path, dirs) })
}

// leadsThrough reports whether what lies in dir has a say in where a path ends.
func leadsThrough(path, dir string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	real, links := resolve(path)
	return under(real, dir) || anyUnder(links, dir)
}

// resolve follows the links in an absolute path, as far as it exists, and lists them.
func resolve(path string) (real string, links []link) {
	real = "/"
	for names := splitPath(path); len(names) > 0; {
		next := filepath.Join(real, names[0])
		names = names[1:]
		target, err := os.Readlink(next)
		if errors.Is(err, fs.ErrNotExist) && !slices.Contains(names, "..") {
			return filepath.Join(next, filepath.Join(names...)), links
		} else if err != nil || len(links) == maxLinks {
			real = next
			continue
		} else if filepath.IsAbs(target) {
			real = "/"
		}
		links, names = append(links, link{next, target}), append(splitPath(target), names...)
	}
	return real, links
}

func realPath(path string) string {
	real, _ := resolve(path)
	return real
}

// readSmall reads a file that a hostile project may have made huge, or a FIFO.
func readSmall(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New(path + " is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSmallFile+1))
	if len(data) > maxSmallFile {
		return "", errors.New(path + " is larger than 1 MiB")
	}
	return string(data), err
}

// WriteWhole replaces the file that a path leads to in one step, and keeps its mode.
func WriteWhole(path, text string) error {
	path = realPath(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".whelk-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if info, missing := os.Stat(path); missing == nil {
		err = errors.Join(err, file.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
