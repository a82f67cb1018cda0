package text

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var wcSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nCount the lines, words and bytes of each FILE.",
	Options: []string{"c|bytes", "m|chars", "l|lines", "files0-from=F", "L|max-line-length", "w|words"},
}

// The counts, in the order of their columns.
const (
	countLines = iota
	countWords
	countChars
	countBytes
	countWidest
	countKinds
)

type counts [countKinds]int64

type counter struct {
	call   *command.Call
	wanted [countKinds]bool
	utf8   bool
	width  int

	counts counts
	inWord bool
	column int64
	inked  [256]rune // characters that were lately seen to be part of a word, by their lowest byte
}

func wc(_ context.Context, c *command.Call) error {
	options, names, err := wcSpec.Parse(c)
	if err != nil {
		return err
	}
	w, list := counter{call: c}, ""
	for _, option := range options {
		if option.Name == "files0-from" {
			list = option.Value
		} else {
			w.wanted[strings.Index("lwmcL", option.Name)] = true
		}
	}
	if w.wanted == [countKinds]bool{} {
		w.wanted = [countKinds]bool{countLines: true, countWords: true, countBytes: true}
	}
	if list != "" {
		if len(names) > 0 {
			return wcSpec.Fail(c, "extra operand %s\nfile operands cannot be combined with --files0-from", gnu.Quote(names[0]))
		}
		if names, err = gnu.ReadNames(c, list); err != nil || len(names) == 0 {
			return err
		}
	}
	if info, _ := gnu.StatOf(c.Stdin.File()); list != "-" || info.Mode.IsRegular() {
		w.width = w.columnWidth(gnu.OrStdin(names))
	}
	return w.run(names)
}

func (w *counter) run(names []string) error {
	var total counts
	err := gnu.EachInput(w.call, names, gnu.Messages{}, func(in *command.Input, name string) error {
		err := gnu.Report(w.call, w.count(in), "%s", gnu.Name(name))
		if err != nil {
			return err
		}
		for kind, n := range w.counts[:countWidest] {
			total[kind] += n
		}
		total[countWidest] = max(total[countWidest], w.counts[countWidest])
		if len(names) == 0 {
			name = ""
		}
		return w.print(&w.counts, name)
	})
	if err == nil && len(names) > 1 {
		err = w.print(&total, "total")
	}
	return err
}

// columnWidth leaves room for the total size of the files, or for 7 digits if that is unknown.
func (w *counter) columnWidth(names []string) int {
	columns := 0
	for _, wanted := range w.wanted {
		if wanted {
			columns++
		}
	}
	if columns == 1 && len(names) == 1 {
		return 1
	}
	width, total := 1, int64(0)
	for _, name := range names {
		info, ok := gnu.StatOf(w.call.Stdin.File())
		if name != "-" {
			named, err := w.call.FS.Stat(name)
			info, ok = named, err == nil
		}
		if info.Mode.IsRegular() {
			total += info.Size
		} else if ok {
			width = 7
		}
	}
	return max(width, len(strconv.FormatInt(total, 10)))
}

func (w *counter) print(counts *counts, name string) error {
	line := w.call.Stdout.AvailableBuffer()
	for kind, n := range counts {
		if w.wanted[kind] {
			line = append(appendCount(line, n, w.width), ' ')
		}
	}
	if strings.Contains(name, "\n") {
		name = gnu.Name(name)
	}
	if name == "" {
		line = line[:len(line)-1]
	}
	return write(w.call.Stdout, append(append(line, name...), '\n'))
}

func (w *counter) count(in *command.Input) error {
	w.counts, w.inWord, w.column = counts{}, false, 0
	if w.wanted == [countKinds]bool{countBytes: true} {
		if offset, size, regular := gnu.Remaining(in); regular {
			w.counts[countBytes] = size - offset
			_, err := in.File().Seek(size, io.SeekStart)
			return err
		}
	}
	decodes := w.wanted[countWords] || w.wanted[countChars] || w.wanted[countWidest]
	w.utf8 = decodes && w.call.UTF8()
	reader := lines.NewReader(in, '\n', w.call.Meter)
	defer reader.Close()
	for reader.Fill() {
		data := reader.Buffered()
		if decodes {
			data = data[:w.scan(data)]
		}
		w.counts[countBytes] += int64(len(data))
		w.counts[countLines] += int64(bytes.Count(data, []byte{'\n'}))
		reader.Discard(len(data))
	}
	w.counts[countBytes] += int64(len(reader.Buffered()))
	w.counts[countWidest] = max(w.counts[countWidest], w.column)
	return reader.Err()
}

// scan counts words, characters and columns. It stops before a character that is cut short.
func (w *counter) scan(data []byte) (used int) {
	for used < len(data) {
		stop := len(data)
		if !w.wanted[countWidest] {
			used += w.scanPlain(data[used:])
			stop = min(used+8, len(data))
		}
		for used < stop {
			r, size := rune(data[used]), 1
			if r > ' ' && r < 0x7f {
				size = printableRun(data[used:stop])
				w.counts[countChars], w.column, used = w.counts[countChars]+int64(size), w.column+int64(size), used+size
				w.enterWord()
				continue
			}
			if r >= utf8.RuneSelf && w.utf8 {
				if !utf8.FullRune(data[used:]) {
					return used
				}
				r, size = utf8.DecodeRune(data[used:])
			}
			if used += size; r < utf8.RuneSelf || size > 1 {
				w.character(r)
			} else if !w.utf8 {
				w.counts[countChars]++
			}
		}
	}
	return used
}

func printableRun(data []byte) (n int) {
	for n < len(data) && data[n]-'!' <= '~'-'!' {
		n++
	}
	return n
}

// scanPlain takes eight bytes at a time while they are all printable ASCII or white space.
func (w *counter) scanPlain(data []byte) (used int) {
	var previous uint64
	if w.inWord {
		previous = 0x80
	}
	words := 0
	for ; used+8 <= len(data); used += 8 {
		x := binary.LittleEndian.Uint64(data[used:])
		if (x|(x+ones)|^(x+(128-'\t')*ones)|(x+(128-'\r'-1)*ones)&^(x+(128-' ')*ones))&tops != 0 {
			break
		}
		letters := (x + (128-'!')*ones) & tops
		words += bits.OnesCount64(letters &^ (letters<<8 | previous))
		previous = letters >> 56
	}
	w.inWord = previous != 0
	w.counts[countWords] += int64(words)
	w.counts[countChars] += int64(used)
	return used
}

// character counts r. One that cannot be printed neither starts a word nor ends one.
func (w *counter) character(r rune) {
	w.counts[countChars]++
	switch {
	case r == '\n' || r == '\r' || r == '\f':
		w.counts[countWidest], w.column = max(w.counts[countWidest], w.column), 0
	case r == '\t':
		w.column += 8 - w.column%8
	case r == ' ':
		w.column++
	case r == '\v':
	case r != 0 && w.inked[byte(r)] == r && !w.wanted[countWidest]:
		w.enterWord()
		return
	case !chars.IsPrint(r):
		return
	default:
		if w.wanted[countWidest] {
			w.column += int64(gnu.RuneWidth(r))
		}
		if !unicode.IsSpace(r) && r != 0x2060 {
			w.inked[byte(r)] = r
			w.enterWord()
			return
		}
	}
	w.inWord = false
}

func (w *counter) enterWord() {
	if !w.inWord {
		w.inWord = true
		w.counts[countWords]++
	}
}
