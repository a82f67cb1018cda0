package shellbuiltin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

const statusAlarm = 142

var errReadTimeout = errors.New("read timed out")

// reader takes one record from a descriptor.
type reader struct {
	r         *runner
	file      vfs.File
	delimiter byte
	raw       bool
	exact     bool  // the delimiter is an ordinary character
	most      int64 // characters, or -1
	escaped   bool  // the record has a NUL before each byte that followed a backslash
}

// inputOf returns the file of option -u, or standard input.
func inputOf(r *runner, name string, o *options) (fd int64, file *vfs.File) {
	if o.has('u') {
		var ok bool
		if fd, ok = integer(o.value('u')); !ok || fd < 0 || fd > math.MaxInt32 {
			complain(r, name, "%s: invalid file descriptor specification", o.value('u'))
			return 0, nil
		}
	}
	if file = r.File(int(fd)); file == nil && o.has('u') {
		complain(r, name, "%d: invalid file descriptor: %v", fd, vfs.EBADF)
	} else if file == nil {
		complain(r, name, "read error: 0: %v", vfs.EBADF)
	}
	return fd, file
}

func delimiterOf(o *options) byte {
	if !o.has('d') {
		return '\n'
	} else if text := o.value('d'); text != "" {
		return text[0]
	}
	return 0
}

func read(r *runner, args []string) int {
	o, ok := parse(r, args, "ersa:d:i:n:N:p:t:u:")
	if !ok {
		return misuse
	}
	in := reader{r: r, delimiter: delimiterOf(&o), raw: o.has('r'), exact: o.has('N'), most: -1}
	for _, v := range o.values {
		if v.letter == 'n' || v.letter == 'N' {
			if in.most, ok = integer(v.text); !ok || in.most < 0 {
				return complain(r, args[0], "%s: invalid number", v.text)
			}
		}
	}
	fd, file := inputOf(r, args[0], &o)
	if file == nil {
		return failure
	} else if len(o.operands) > 0 && !state.IsReference(o.operands[0]) {
		return notIdentifier(r, args[0], o.operands[0])
	}
	ctx := r.Ctx()
	if in.file = file.Borrow(ctx); o.has('t') {
		seconds, err := strconv.ParseFloat(o.value('t'), 64)
		if err != nil || !(seconds >= 0) {
			return complain(r, args[0], "%s: invalid timeout specification", o.value('t'))
		} else if seconds == 0 {
			return interp.Status(in.file.Ready())
		}
		limited, cancel := context.WithTimeoutCause(ctx, time.Duration(min(seconds, 1e9)*1e9), errReadTimeout)
		defer cancel()
		in.file = file.Borrow(limited)
	}
	if o.any("psi") && file.IsTerminal() {
		if o.any("si") {
			return r.Unsupported(args[0], "-s or -i on a terminal")
		}
		_ = r.Print(2, []byte(o.value('p')))
	}
	line, err := in.record()
	status := 0
	switch {
	case err == nil:
	case errors.Is(err, io.EOF):
		status = failure
	case errors.Is(err, errReadTimeout):
		status = statusAlarm
	default:
		r.CheckIO(err)
		return complain(r, args[0], "read error: %d: %v", fd, err)
	}
	return max(status, in.distribute(line, &o))
}

func (in *reader) record() (string, error) {
	buffer := in.r.Buffer()
	var err error
	if in.most < 0 {
		buffer, err = in.line(buffer)
	} else {
		buffer, err = in.characters(buffer)
	}
	text := string(buffer)
	in.r.Recycle(buffer)
	return text, err
}

func (in *reader) line(buffer []byte) (_ []byte, err error) {
	for more := true; more && err == nil; {
		start := len(buffer)
		if buffer, err = in.r.ReadRecord(&in.file, buffer, in.delimiter, -1); err == nil {
			buffer = buffer[:len(buffer)-1]
		}
		if bytes.IndexByte(buffer[start:], 0) >= 0 {
			buffer = buffer[:start+len(slices.DeleteFunc(buffer[start:], func(b byte) bool { return b == 0 }))]
		}
		if more = false; !in.raw && bytes.IndexByte(buffer[start:], '\\') >= 0 {
			buffer, more = in.unescape(buffer, start)
		}
		if more && in.delimiter != '\n' && in.delimiter != 0 && err == nil {
			buffer = append(buffer, 0, in.delimiter)
		}
	}
	return buffer, err
}

// unescape handles the backslashes from start on, and reports whether the last
// one applies to the delimiter.
func (in *reader) unescape(buffer []byte, start int) (_ []byte, open bool) {
	in.escaped = true
	out := buffer[:start]
	for i := start; i < len(buffer); i++ {
		if buffer[i] != '\\' {
			out = append(out, buffer[i])
		} else if i++; i == len(buffer) {
			return out, true
		} else if buffer[i] != '\n' {
			out = append(out, 0, buffer[i])
		}
	}
	return out, false
}

func (in *reader) characters(buffer []byte) (_ []byte, err error) {
	var scratch [utf8.UTFMax]byte
	for n, escape := int64(0), false; n < in.most; {
		char, err := in.character(scratch[:0])
		if len(char) == 0 {
			return buffer, err
		}
		if len(buffer)&0xfff == 0xfff {
			in.r.Hold(0x2000)
		}
		switch b := char[0]; {
		case escape && b == '\n':
		case escape && b != 0:
			buffer, in.escaped, n = append(append(buffer, 0), char...), true, n+1
		case b == '\\' && !in.raw:
			escape = true
			continue
		case b == in.delimiter && !in.exact:
			return buffer, nil
		case b != 0:
			buffer, n = append(buffer, char...), n+1
		}
		escape = false
	}
	return buffer, nil
}

func (in *reader) character(char []byte) (_ []byte, err error) {
	for err == nil && (len(char) == 0 || !utf8.FullRune(char) && !in.r.Bytes()) {
		in.r.Work(50)
		char, err = in.file.ReadUntil(char, 0, 1)
	}
	return char, err
}

// plain removes the marks of escapes from a piece of a record of the given size.
func (in *reader) plain(piece string, size int) string {
	if in.escaped {
		piece = strings.ReplaceAll(piece, "\x00", "")
	}
	return in.r.Cut(piece, size)
}

func (in *reader) distribute(line string, o *options) int {
	r, size := in.r, len(line)
	ifs := *r.IFS()
	if in.exact {
		ifs = expand.Separators{}
	}
	switch {
	case o.has('a'):
		return in.fillArray(o.value('a'), skipSpace(line, &ifs), &ifs)
	case len(o.operands) == 0:
		return assign(r, "read", "REPLY", in.plain(line, size))
	}
	line = skipSpace(line, &ifs)
	for i, name := range o.operands {
		field, rest := in.cutField(line, &ifs)
		if i == len(o.operands)-1 && rest != "" {
			field = line
			for n := len(field); n > 0 && ifs.IsSpace(field[n-1]) && (n < 2 || field[n-2] != 0); n-- {
				field = field[:n-1]
			}
		}
		if line = rest; assign(r, "read", name, in.plain(field, size)) != 0 {
			return failure
		}
	}
	return 0
}

func (in *reader) fillArray(name, line string, ifs *expand.Separators) int {
	r, size := in.r, len(line)
	if !ast.IsName(name) {
		return notIdentifier(r, "read", name)
	}
	start := len(r.Fields)
	for line != "" {
		var field string
		field, line = in.cutField(line, ifs)
		r.Hold(32)
		r.Fields = append(r.Fields, in.plain(field, size))
	}
	if err := r.SetList(r.Intern(name), r.Fields[start:]); err != nil {
		r.Warn("%v", err)
		return failure
	}
	return 0
}

func skipSpace(text string, ifs *expand.Separators) string {
	for text != "" && ifs.IsSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func (in *reader) cutField(text string, ifs *expand.Separators) (field, rest string) {
	at, size := ifs.Index(text)
	for in.escaped && at > 0 && text[at-1] == 0 {
		from := at + size
		if at, size = ifs.Index(text[from:]); at >= 0 {
			at += from
		}
	}
	if at < 0 {
		return text, ""
	}
	rest = skipSpace(text[at+size:], ifs)
	if ifs.IsSpace(text[at]) && rest != "" {
		if next, size := ifs.Index(rest[:min(len(rest), utf8.UTFMax)]); next == 0 {
			rest = skipSpace(rest[size:], ifs)
		}
	}
	return text[:at], rest
}

// assign sets a variable or an element that an argument names.
func assign(r *runner, builtin, target, text string) int {
	var err error
	if ast.IsName(target) {
		err = r.SetText(r.Intern(target), text)
	} else if state.IsReference(target) {
		err = r.Assign(r.Reference(target), text, false)
	} else {
		return notIdentifier(r, builtin, target)
	}
	if err != nil {
		r.Warn("%v", err)
		return failure
	}
	return 0
}
