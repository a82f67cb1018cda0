package guard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// findings is what a search of the trees that a command will see turns up.
type findings struct {
	secrets      []string // matched by the guard's own globs
	denied       []string // matched by the user's
	unreadable   []string // directories that might hold either, and that their owner can open up
	channels     []string // sockets and FIFOs, whose other end is on the host
	settings     []string
	repositories []string
	projectFiles []string
}

type scanner struct {
	ctx          context.Context
	workers      sync.WaitGroup
	spare        chan struct{}
	hidesSockets bool

	mu sync.Mutex
	findings
}

// walker is one goroutine's share of a search.
type walker struct {
	*scanner
	own, users globs
}

// scan searches roots for everything, and further trees only for the user's globs.
func scan(ctx context.Context, roots, further []string, users globs) (*findings, error) {
	s := &scanner{ctx: ctx, spare: make(chan struct{}, runtime.GOMAXPROCS(0)-1), hidesSockets: !fencesSockets()}
	w := walker{s, compileGlobs(DeniedGlobs()), users}
	var done []string
	for i, root := range slices.Concat(roots, further) {
		if isDir(root) && !underAny(root, done) {
			done = append(done, root)
			w.directory(root, i >= len(roots))
		}
	}
	s.workers.Wait()
	return &s.findings, context.Cause(ctx)
}

func (s *scanner) add(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

// holdsDependencies reports whether a directory holds what registries published. Its certificates are
// needed, as pip's own is, and a file that was hidden there would stop the tool from replacing the tree.
func holdsDependencies(name string) bool { return name == "node_modules" || name == "site-packages" }

func isSettings(name string) bool {
	switch name {
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pip.conf", "uv.toml", ".terraformrc":
		return true
	}
	return false
}

func (w walker) directory(dir string, onlyUsers bool) {
	if onlyUsers && w.users.empty() || w.ctx.Err() != nil {
		return
	}
	entries, err := readUnsorted(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.add(&w.unreadable, dir)
	}
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		var list *[]string
		switch {
		case w.users.match(dir, name):
			w.add(&w.denied, dir+"/"+name)
			continue
		case onlyUsers:
		case name == "cacert.pem": // the public authorities, which Python's packages carry
		case w.own.match(dir, name):
			list = &w.secrets
		case name == ".git":
			list = &w.repositories
		case name == projectFile:
			list = &w.projectFiles
		case isSettings(name) || strings.HasSuffix(dir, "/.cargo") && (name == "config.toml" || name == "config"):
			list = &w.settings
		case kind == fs.ModeNamedPipe || kind == fs.ModeSocket && w.hidesSockets:
			list = &w.channels
		}
		if list != nil {
			w.add(list, dir+"/"+name)
		}
		if kind.IsDir() {
			w.descend(dir+"/"+name, onlyUsers || list != nil || holdsDependencies(name))
		}
	}
}

func (w walker) descend(dir string, onlyUsers bool) {
	select {
	case w.spare <- struct{}{}:
		w.workers.Go(func() {
			walker{w.scanner, w.own.clone(), w.users.clone()}.directory(dir, onlyUsers)
			<-w.spare
		})
	default:
		w.directory(dir, onlyUsers)
	}
}

// readUnsorted also fails for a directory that can be listed but not entered, whose files could not be examined.
func readUnsorted(dir string) ([]fs.DirEntry, error) {
	fd, err := syscall.Open(dir+"/.", syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // os.Open makes five more calls
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	return file.ReadDir(-1)
}
