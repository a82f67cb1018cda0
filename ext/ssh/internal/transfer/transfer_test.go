package transfer

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/pkg/sftp"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

// lyingServer answers each request with the packet that answer makes, after its type and id.
func lyingServer(t *testing.T, answer func(kind byte) (byte, []byte)) *server {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	go func() {
		for {
			var size uint32
			if binary.Read(far, binary.BigEndian, &size) != nil {
				return
			}
			request := make([]byte, size)
			_, _ = io.ReadFull(far, request)
			kind, body := byte(2), []byte(nil) // the version, which is the client's
			if request[0] != 1 {
				kind, body = answer(request[0])
			}
			_, _ = far.Write(append(append(binary.BigEndian.AppendUint32(nil, uint32(5+len(body))), kind), append(request[1:5], body...)...))
		}
	}()
	s := &server{meter: budget.Unlimited(t.Context()), answers: near}
	s.allowance.Store(-1)
	var err error
	if s.Client, err = sftp.NewClientPipe(s, near); err != nil {
		t.Fatal(err)
	}
	return s
}

const (
	kindOpen, kindOpenDir, kindReadDir         = 3, 11, 12
	kindStatus, kindHandle, kindData, kindName = 101, 102, 103, 104
)

func text(s string) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(s))), s...) }

func listing(names ...string) []byte {
	body := binary.BigEndian.AppendUint32(nil, uint32(len(names)))
	for _, name := range names {
		body = append(append(append(body, text(name)...), text("")...), 0, 0, 0, 0)
	}
	return body
}

func TestAServerCannotNameAFileOutside(t *testing.T) {
	sent := false
	s := lyingServer(t, func(kind byte) (byte, []byte) {
		if kind == kindOpenDir {
			return kindHandle, text("h")
		} else if kind == kindReadDir && !sent {
			sent = true
			return kindName, listing("ok", "a/..", "/", "")
		}
		return kindStatus, []byte{0, 0, 0, 1}
	})
	if names, _ := s.list("."); strings.Join(names, " ") != "ok" {
		t.Errorf("got %q", names)
	}
}

func TestAnEndlessListingIsCut(t *testing.T) {
	s := lyingServer(t, func(kind byte) (byte, []byte) {
		if kind == kindOpenDir {
			return kindHandle, text("h")
		}
		return kindName, listing(strings.Repeat("n", 100_000))
	})
	if _, err := s.list("."); !errors.Is(err, errListing) {
		t.Errorf("got %v", err)
	}
}

func TestAMalformedAnswerIsAnError(t *testing.T) {
	for _, body := range [][]byte{{0x7f, 0, 0, 0}, nil} {
		for _, answer := range []byte{kindData, kindStatus} {
			s := lyingServer(t, func(kind byte) (byte, []byte) {
				if kind == kindOpen {
					return kindHandle, text("h")
				}
				return answer, body
			})
			file, _ := s.Open("f")
			if _, err := (&stream{file: file, expected: window}).Read(make([]byte, window)); err == nil {
				t.Errorf("%d %v was read", answer, body)
			}
		}
	}
}

func TestACopyStopsAtTheDeepestDirectory(t *testing.T) {
	copyTree := func(ctx context.Context, c *command.Call) error {
		return (&copier{Call: c, ctx: ctx, from: local{c}, to: local{c}, recursive: true}).copy("d", "copy", 0)
	}
	box := cmdtest.New(t, command.List{{Name: "scp", Run: copyTree}}, map[string]string{strings.Repeat("d/", deepest+1): ""})
	if got := box.Run("", "scp"); !strings.Contains(got.Stderr, "Too many levels") {
		t.Errorf("got %+v", got)
	}
}

func FuzzQuotedWordsComeBack(f *testing.F) {
	f.Add(`a "b c" d\ e '' #x`)
	f.Fuzz(func(t *testing.T, line string) {
		words, _ := splitWords(line)
		var quoted strings.Builder
		for _, word := range words {
			quoted.WriteString(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `" `)
		}
		if again, err := splitWords(quoted.String()); err == nil && (len(again) != len(words) || strings.Join(again, "\n") != strings.Join(words, "\n")) {
			t.Errorf("%q became %q", words, again)
		}
	})
}
