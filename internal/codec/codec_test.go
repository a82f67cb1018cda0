package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
)

func compress(t testing.TB, format Format, data []byte) []byte {
	var out bytes.Buffer
	w, err := NewWriter(budget.Unlimited(t.Context()), &out, format, 0, Header{Name: "é"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(data); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func expand(t testing.TB, data []byte) ([]byte, error) {
	b := budget.New(budget.Limits{Work: 1e8, Memory: 128 << 20, Depth: 10}, nil)
	b.Begin(func(error) {})
	m, s := b.Meter(t.Context()), NewSource(bytes.NewReader(data))
	r, err := NewReader(m, s, s.Format())
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestTheRealToolsAgree(t *testing.T) {
	var text []byte
	for i := range 30000 {
		text = fmt.Appendln(text, i*i)
	}
	for _, args := range [][]string{{"gzip"}, {"bzip2"}, {"zstd"}, {"xz"}, {"xz", "-T2", "--block-size=50000", "-Csha256"}, {"xz", "-0", "-Cnone"}, {"xz", "-1", "-Ccrc32"}} {
		t.Run(fmt.Sprint(args), func(t *testing.T) {
			if _, err := exec.LookPath(args[0]); err != nil {
				t.Skip(err)
			}
			run := func(input []byte, more ...string) []byte {
				tool := exec.Command(args[0], slices.Concat(args[1:], more)...)
				tool.Stdin = bytes.NewReader(input)
				output, err := tool.Output()
				if err != nil {
					t.Fatal(err)
				}
				return output
			}
			for _, data := range [][]byte{nil, text} {
				if !bytes.Equal(run(compress(t, Format(args[0]), data), "-d"), data) {
					t.Error("the tool misreads our stream")
				}
				theirs := run(data)
				if got, err := expand(t, bytes.Repeat(theirs, 2)); err != nil || !bytes.Equal(got, bytes.Repeat(data, 2)) {
					t.Errorf("we misread two of the tool's streams: %v", err)
				}
				for _, cut := range []int{len(theirs) - 1, max(len(theirs)/2, 7)} {
					if _, err := expand(t, theirs[:cut]); !IsDataError(err) {
						t.Errorf("cut at %d of %d: %v", cut, len(theirs), err)
					}
				}
			}
		})
	}
}

func TestWindowsAreCharged(t *testing.T) {
	xz := slices.Concat([]byte(xzMagic), withCRC([]byte{0, 1}), withCRC([]byte{2, 0, lzma2Filter, 1, 34, 0, 0, 0}))
	for _, data := range [][]byte{xz, []byte("\x28\xb5\x2f\xfd\x00\x90\x01\x00\x00")} {
		_, err := expand(t, data)
		if limit, ok := errors.AsType[*budget.Error](err); !ok || limit.Limit != "memory" {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, format := range []Format{Gzip, Bzip2, XZ, Zstd} {
		f.Add(compress(f, format, []byte("hello, hello, hello")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := expand(t, data)
		if _, limit := errors.AsType[*budget.Error](err); err != nil && !limit && !IsDataError(err) {
			t.Error(err)
		}
	})
}
