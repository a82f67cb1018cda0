package repl

import (
	"bytes"
	"io"
	"sync"
)

const (
	ctrlC = 3
	// abandon is what the editor gets for Ctrl-C: go to the end, show ^C, and finish the line.
	abandon = "\x05^C\r"
)

// keyboard shares the terminal's input between the editor and the commands. A
// read that a command gives up on is not lost: the editor gets it.
type keyboard struct {
	source      io.Reader
	interrupted bool

	mu       sync.Mutex
	unread   []byte
	arriving chan arrival // of the read under way
}

type arrival struct {
	data []byte
	err  error
}

func newKeyboard(source io.Reader) *keyboard { return &keyboard{source: source} }

// fill waits until something is unread. When done closes, the input has ended.
func (k *keyboard) fill(done <-chan struct{}) error {
	for len(k.unread) == 0 {
		if k.arriving == nil {
			arriving := make(chan arrival, 1)
			k.arriving = arriving
			go func() {
				buffer := make([]byte, 4096)
				n, err := k.source.Read(buffer)
				arriving <- arrival{buffer[:n], err}
			}()
		}
		select {
		case <-done:
			return io.EOF
		case got := <-k.arriving:
			if k.unread, k.arriving = got.data, nil; got.err != nil && len(got.data) == 0 {
				return got.err
			}
		}
	}
	return nil
}

// take hands out at most one line, so that what is typed ahead goes to whoever reads next.
func (k *keyboard) take(p []byte, stops string) int {
	n := len(k.unread)
	if i := bytes.IndexAny(k.unread, stops); i >= 0 {
		n = i + 1
	}
	n = copy(p, k.unread[:n])
	k.unread = k.unread[n:]
	return n
}

// Read serves the editor.
func (k *keyboard) Read(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.fill(nil); err != nil {
		return 0, err
	}
	if i := bytes.IndexByte(k.unread, ctrlC); i >= 0 {
		k.interrupted, k.unread = true, append([]byte(abandon), k.unread[i+1:]...)
	}
	return k.take(p, "\r\n"), nil
}

// lend returns the input of one command, which ends when done is called.
func (k *keyboard) lend() (input io.Reader, done func()) {
	l := &loan{k, make(chan struct{})}
	return l, func() { close(l.done) }
}

type loan struct {
	keys *keyboard
	done chan struct{}
}

func (l *loan) Read(p []byte) (int, error) {
	l.keys.mu.Lock()
	defer l.keys.mu.Unlock()
	select {
	case <-l.done:
		return 0, io.EOF
	default:
	}
	if err := l.keys.fill(l.done); err != nil {
		return 0, err
	}
	n := l.keys.take(p, "\r\n")
	if p[n-1] == '\r' { // typed ahead while the editor had the terminal raw
		p[n-1] = '\n'
	}
	return n, nil
}
