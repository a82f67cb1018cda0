package guard

import (
	"errors"
	"io"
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

// resolve follows the links in an absolute path, as far as it exists, and lists them.
func resolve(path string) (real string, links []link) {
	real = "/"
	for names := strings.Split(path, "/"); len(names) > 0; {
		next := filepath.Join(real, names[0])
		names = names[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			real = next
			continue
		} else if filepath.IsAbs(target) {
			real = "/"
		}
		links, names = append(links, link{next, target}), append(strings.Split(target, "/"), names...)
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
