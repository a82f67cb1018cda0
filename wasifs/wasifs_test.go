package wasifs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// lenient is a Supervisor that only keeps count.
type lenient struct{ reserved, paused int }

func (*lenient) Work(int) error                                { return nil }
func (l *lenient) Reserve(n int) error                         { l.reserved += n; return nil }
func (l *lenient) Release(n int)                               { l.reserved -= n }
func (l *lenient) Pause()                                      { l.paused++ }
func (l *lenient) Resume() error                               { l.paused--; return nil }
func (*lenient) Sleep(time.Duration) error                     { return nil }
func (*lenient) Admit(_ *vfs.File, n int) (int, error)         { return n, nil }
func (*lenient) Filter(string, string, *vfs.File) (int, error) { return 7, nil }

const memorySize = 4096

type fixture struct {
	*Process
	t          *testing.T
	view       vfs.View
	stdout     bytes.Buffer
	linear     []byte // with spare capacity, which no call may touch
	supervisor lenient
}

func newFixture(ctx context.Context, t *testing.T) *fixture {
	f := &fixture{t: t, view: vfs.New(vfs.Config{MaxBytes: 1 << 20}).View(ctx), linear: make([]byte, memorySize, 2*memorySize)}
	f.Process = New(Config{
		Args: []string{"name", "\xff"}, Env: []string{"A=b"}, FS: &f.view, Supervisor: &f.supervisor,
		Stdio: [3]*vfs.File{vfs.NewText(ctx, "input"), vfs.NewStream(ctx, vfs.Stream{Writer: &f.stdout})},
		Now:   func() time.Time { return time.Unix(5, 0) }, Random: rand.NewChaCha8([32]byte{}),
	})
	return f
}

func allFunctions() []Function { return slices.Concat(Functions(ModuleWASI), Functions(ModuleWhelk)) }

func (f *fixture) call(name string, want uint32, args ...uint64) {
	f.t.Helper()
	all := allFunctions()
	function := &all[slices.IndexFunc(all, func(function Function) bool { return function.Name == name })]
	if errno, err := f.Call(function, f.linear, args); errno != want || err != nil {
		f.t.Fatalf("%s%v = %d, %v; want %d", name, args, errno, err, want)
	}
}

func (f *fixture) u32(address int) uint64 {
	return uint64(binary.LittleEndian.Uint32(f.linear[address:]))
}

func (f *fixture) open(name string, how, rights uint64, want uint32) uint64 {
	f.t.Helper()
	f.call("path_open", want, CWD, lookupFollow, 1000, uint64(copy(f.linear[1000:], name)), how, rights, 0, 0, 0)
	return f.u32(0)
}

func (f *fixture) write(fd uint64, text string, want uint32) {
	f.t.Helper()
	(memory{linear: f.linear}).put64(8, 100|uint64(copy(f.linear[100:], text))<<32)
	f.call("fd_write", want, fd, 8, 1, 0)
}

func TestNamesNeedNotBeUTF8(t *testing.T) {
	f := newFixture(t.Context(), t)
	f.write(f.open("\xff\xfe", openCreate, rightWrite, 0), "data", 0)
	if got, err := f.view.ReadFile("\xff\xfe"); string(got) != "data" {
		t.Errorf("the file holds %q, %v", got, err)
	}
	f.call("fd_readdir", 0, f.open(".", openDirectory, rightRead, 0), 2000, 500, 2, 0)
	if got := string(f.linear[2000+direntSize : 2000+f.u32(0)]); got != "\xff\xfe" {
		t.Errorf("the listing ends in %q", got)
	}
}

func TestBadPointersFault(t *testing.T) {
	f := newFixture(t.Context(), t)
	f.call("args_get", errnoFault, 0, memorySize-1)
	f.call("random_get", errnoFault, 1<<32-1, 2)
	f.call("fd_write", errnoFault, 1, memorySize-4, 1, 0)
	(memory{linear: f.linear}).put64(8, 100|(1<<32-1)<<32)
	f.call("fd_read", errnoFault, 0, 8, 1, 0)
	f.call("path_open", errnoFault, CWD, 0, 1000, uint64(copy(f.linear[1000:], "new")), openCreate, rightWrite, 0, 0, memorySize)
	if _, err := f.view.Stat("new"); err == nil {
		t.Error("a call that faulted made a file")
	}
}

func TestOutputIsGatheredButKeepsItsOrder(t *testing.T) {
	f := newFixture(t.Context(), t)
	f.call("fd_dup", 0, 1, 0)
	duplicate := f.u32(0)
	f.write(1, "a", 0)
	if f.stdout.Len() != 0 {
		t.Error("a short write was not gathered")
	}
	f.write(duplicate, "b", 0)
	f.write(1, "c", 0)
	if err := f.Close(); err != nil || f.stdout.String() != "abc" {
		t.Errorf("got %q, %v", f.stdout.String(), err)
	}
}

func TestDescriptorsAreBounded(t *testing.T) {
	f := newFixture(t.Context(), t)
	if fd := f.open("/dev/null", 0, rightRead, 0); fd != rootFD+1 {
		t.Errorf("with stderr closed, a new file got descriptor %d", fd)
	}
	for range maxDescriptors - rootFD - 2 {
		f.open("/dev/null", 0, rightRead, 0)
	}
	f.open("/dev/null", 0, rightRead, translate(vfs.EMFILE))
}

func TestNoSockets(t *testing.T) {
	f := newFixture(t.Context(), t)
	for _, function := range allFunctions() {
		if strings.HasPrefix(function.Name, "sock_") {
			f.call(function.Name, translate(vfs.ENOTSUP), make([]uint64, len(function.Params))...)
		}
	}
}

// FuzzCalls makes calls with any arguments on any memory.
func FuzzCalls(f *testing.F) {
	random := rand.NewChaCha8([32]byte{1})
	for range 300 {
		script := make([]byte, 600)
		_, _ = random.Read(script)
		f.Add(script, []byte("a\x00\x00\x00\x04\x00\x00\x00/tmp/../dev/zero"))
	}
	functions := allFunctions()
	f.Fuzz(func(t *testing.T, script, content []byte) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // for FIFOs
		defer cancel()
		x := newFixture(ctx, t)
		copy(x.linear, content)
		for len(script) >= 10 {
			function := &functions[int(script[0])%len(functions)]
			args := make([]uint64, len(function.Params))
			for i := range args {
				args[i] = fuzzArgument(script[1+i])
			}
			script = script[1+len(args):]
			_, err := x.Call(function, x.linear, args)
			if _, exited := errors.AsType[Exit](err); err != nil && !exited && ctx.Err() == nil {
				t.Fatalf("%s%v: %v", function.Name, args, err)
			}
		}
		_ = x.Close()
		if x.supervisor != (lenient{}) {
			t.Errorf("unbalanced: %+v", x.supervisor)
		}
		if bytes.Count(x.linear[memorySize:2*memorySize], []byte{0}) != memorySize {
			t.Error("a call wrote past the memory")
		}
	})
}

func fuzzArgument(b byte) uint64 {
	edges := [...]uint64{CWD, CWD, memorySize - 4, memorySize, 1<<32 - 1, 1<<63 - 1, 1<<64 - 1, rightRead | rightWrite}
	switch {
	case b < 150:
		return uint64(b % 6)
	case b < 200:
		return uint64(b - 150)
	default:
		return edges[int(b)%len(edges)]
	}
}

// counting is a Supervisor that adds up the work.
type counting struct {
	lenient
	work int
}

func (c *counting) Work(units int) error { c.work += units; return nil }

func TestOneCallIsShortAndCharged(t *testing.T) {
	f, supervisor := newFixture(t.Context(), t), &counting{}
	f.config.Supervisor, f.linear = supervisor, make([]byte, 3*maxTransfer)
	if f.call("fd_sync", 0, 1); supervisor.work != callCost {
		t.Errorf("a call cost %d", supervisor.work)
	}
	zeros := f.open("/dev/zero", 0, rightRead, 0)
	(memory{linear: f.linear}).put64(8, 100|2*maxTransfer<<32)
	if f.call("fd_read", 0, zeros, 8, 1, 0); f.u32(0) != maxTransfer || supervisor.work < maxTransfer/bytesPerUnit {
		t.Errorf("%d bytes were read for %d units", f.u32(0), supervisor.work)
	}
	before := supervisor.work
	if f.call("path_unlink_file", translate(vfs.ENAMETOOLONG), CWD, 0, 2*maxTransfer); supervisor.work > before+callCost {
		t.Error("a path was copied before its length was checked")
	}
	if f.call("fd_readdir", 0, f.open("/", openDirectory, rightRead, 0), 2000, 500, 0, 0); supervisor.reserved == 0 {
		t.Error("a listing was not charged")
	}
	f.call("fd_read", translate(vfs.EINVAL), zeros, 8, maxVectors+1, 0)
}

func TestArgumentsOutOfRangeAreRefused(t *testing.T) {
	f := newFixture(t.Context(), t)
	f.config.MaxFileSize = 10
	file := f.open("f", openCreate, rightWrite, 0)
	f.call("fd_filestat_set_size", translate(vfs.EFBIG), file, 11)
	f.call("fd_lock", translate(vfs.EINVAL), file, 3)
	f.call("cwd_get", translate(vfs.ERANGE), 100, 2, 0)
	f.open("a\x00b", openCreate, rightWrite, translate(vfs.EINVAL))
	f.call("filter_start", translate(vfs.E2BIG), 0, maxScript+1, 0, 0, 0)
	f.call("filter_start", 0, 0, 0, 0, 0, 0)
	f.call("fd_dup", translate(vfs.ENOTSUP), f.u32(0), 0)
	if err := f.Close(); err != nil {
		t.Error(err)
	}
}
