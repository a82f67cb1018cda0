package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var hexdumpSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage: "[OPTION]... [FILE]...\nShow the bytes of the FILEs as numbers or characters.",
	Options: []string{
		"b|one-byte-octal", "c|one-byte-char", "C|canonical", "d|two-bytes-decimal", "o|two-bytes-octal", "x|two-bytes-hex",
		"e|format=FORMAT", "f|format-file=FILE", "n|length=LENGTH", "s|skip=OFFSET", "v|no-squeezing", "!L|color[=MODE]",
	},
}

// builtinFormats returns the formats that an option stands for, one a line.
func builtinFormats(option string) string {
	if option == "C" {
		return `"%08.8_Ax\n"` + "\n" + `"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "` + "\n" + `"  |" 16/1 "%_p" "|\n"`
	}
	return `"%07.7_Ax\n"` + "\n" + `"%07.7_ax " ` + map[string]string{
		"": `8/2 "%04x "`, "b": `16/1 "%03o "`, "c": `16/1 "%3_c "`, "d": `8/2 "  %05u "`, "o": `8/2 " %06o "`, "x": `8/2 "   %04x "`,
	}[option] + ` "\n"`
}

// hexdumper is one run of hexdump.
type hexdumper struct {
	*command.Call
	formats         [][]unit
	skip, length    int64
	address         int64
	block, previous []byte
	filled          int
	squeeze         bool
	repeats         int // -1 before the first block
	line            []byte
}

func (h *hexdumper) addFormats(text string) error {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		units, err := parseFormat(h.Call, line)
		if h.formats = append(h.formats, units); err != nil {
			return err
		}
	}
	return nil
}

func (h *hexdumper) size(text, what string) (int64, error) {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		n, err = gnu.ParseSize(text, "kmg")
	}
	if err != nil || n < 0 {
		return 0, h.Fatal(1, "failed to parse %s: '%s': Invalid argument", what, text)
	}
	return n, nil
}

func (h *hexdumper) apply(o getopt.Option) (err error) {
	switch o.Name {
	case "n":
		h.length, err = h.size(o.Value, "length")
	case "s":
		h.skip, err = h.size(o.Value, "offset")
	case "v":
		h.squeeze = false
	case "e":
		err = h.addFormats(strings.ReplaceAll(o.Value, "\n", `\n`))
	case "f":
		in, err := h.Open(o.Value)
		if err != nil {
			return h.Fatal(1, "can't read %s: %v", o.Value, err)
		}
		text, err := in.ReadAll()
		return cmp.Or(err, h.addFormats(string(text)))
	default:
		err = h.addFormats(builtinFormats(o.Name))
	}
	return err
}

// prepare sizes the block, and lets the last unit of each format repeat until it covers that.
func (h *hexdumper) prepare() error {
	if h.formats == nil {
		if err := h.addFormats(builtinFormats(map[string]string{"hd": "C"}[h.Name])); err != nil {
			return err
		}
	}
	size := 0
	for _, units := range h.formats {
		size = max(size, sizeOf(units))
	}
	if size > maxBlock {
		return h.Fatal(1, "a format may cover at most %d bytes", maxBlock)
	}
	for _, units := range h.formats {
		if last := len(units) - 1; last >= 0 && !units[last].counted && units[last].size > 0 {
			units[last].count += (size - sizeOf(units)) / units[last].size
		}
	}
	err := h.Meter.Reserve(2 * size)
	h.block, h.previous = make([]byte, size), make([]byte, size)
	return err
}

func hexdump(_ context.Context, c *command.Call) error {
	options, names, err := hexdumpSpec.Parse(c)
	h := hexdumper{Call: c, length: math.MaxInt64, squeeze: true, repeats: -1}
	for i := 0; i < len(options) && err == nil; i++ {
		err = h.apply(options[i])
	}
	if err == nil {
		err = h.prepare()
	}
	if err != nil || len(h.block) == 0 {
		return err
	}
	if err := gnu.EachInput(c, names, gnu.Messages{}, h.read); err != nil {
		return err
	}
	if clear(h.block[h.filled:]); h.filled > 0 {
		err = h.show()
	}
	var final *unit
	for _, units := range h.formats {
		for i := range units {
			if units[i].final {
				final = &units[i]
			}
		}
	}
	if end := h.address + int64(h.filled); final != nil && end > 0 {
		for _, p := range final.pieces {
			if c.Stdout.Print(p.text); p.kind != "" && p.size == 0 {
				c.Stdout.Printf(p.verb, end)
			}
		}
	}
	return err
}

func (h *hexdumper) read(in *command.Input, _ string) error {
	skipped, err := skip(in, h.skip)
	h.skip, h.address = h.skip-skipped, h.address+skipped
	for reader := bufio.NewReaderSize(io.LimitReader(in, h.length), 32<<10); err == nil; {
		var n int
		n, err = io.ReadFull(reader, h.block[h.filled:])
		if h.filled, h.length = h.filled+n, h.length-int64(n); err != nil {
			break
		}
		if !h.squeeze || h.repeats < 0 || !bytes.Equal(h.block, h.previous) {
			h.repeats, err = 0, h.show()
		} else if h.repeats++; h.repeats == 1 {
			h.Stdout.Print("*\n")
		}
		h.block, h.previous, h.filled, h.address = h.previous, h.block, 0, h.address+int64(h.filled)
	}
	return ignoreEOF(err)
}

// show prints the block in every format.
func (h *hexdumper) show() error {
	for _, units := range h.formats {
		for i, at := 0, 0; i < len(units) && !units[i].final; i++ {
			if err := h.showUnit(&units[i], at); err != nil {
				return err
			}
			at += units[i].count * units[i].size
		}
	}
	return h.flush()
}

func (h *hexdumper) showUnit(u *unit, at int) (err error) {
	for turn := 0; turn < u.count && err == nil; turn, at = turn+1, at+u.size {
		if len(h.line) > 4096 && h.flush() != nil {
			return h.Stdout.Err()
		} else if u.shown == nil || at >= h.filled {
			err = h.addTurn(u, at)
		} else if shown := &u.shown[h.block[at]]; *shown != "" {
			h.line = append(h.line, *shown...)
		} else {
			start := len(h.line)
			if err = h.addTurn(u, at); err == nil && h.Meter.TryReserve(len(h.line)-start) {
				*shown = string(h.line[start:])
			}
		}
	}
	if last := len(u.pieces) - 1; u.count > 1 && last >= 0 && u.pieces[last].kind == "" && err == nil && chars.IsFieldGap(h.line[len(h.line)-1]) {
		h.line = h.line[:len(h.line)-1]
	}
	return cmp.Or(err, h.Meter.Work(10+5*u.count))
}

// addTurn applies a unit once. Conversions past the end of the input come out blank.
func (h *hexdumper) addTurn(u *unit, at int) error {
	for i := range u.pieces {
		p := &u.pieces[i]
		if h.line = append(h.line, p.text...); p.kind != "" && at >= h.filled && h.filled < len(h.block) {
			h.line = append(h.line, strings.Repeat(" ", p.width)...)
		} else if p.kind != "" {
			h.line = p.append(h.line, h.block[at:], h.address+int64(at))
		}
		at += p.size
	}
	return h.Meter.Work(10 + 100*len(u.pieces))
}

func (h *hexdumper) flush() error {
	_, err := h.Stdout.Write(h.line)
	h.line = h.line[:0]
	return err
}
