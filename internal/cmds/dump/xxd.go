// Package dump has xxd, hexdump and strings, which show what is in a binary file.
package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "xxd", Run: xxd}, {Name: "hexdump", Run: hexdump}, {Name: "hd", Run: hexdump}, {Name: "strings", Run: printStrings}}
}

var xxdSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'v',
	Usage:   "[OPTION]... [INFILE [OUTFILE]]\nMake a hex dump, or with -r turn one back into bytes.",
	Options: []string{"a", "b", "C", "c=COLUMNS", "d", "e", "g=BYTES", "i", "l=LENGTH", "n=NAME", "o=OFFSET", "p", "r", "s=SEEK", "u", "!E", "!R=WHEN"},
	InOrder: true,
}

// firstLetters rewrites options as xxd reads them: -ps and --plain are -p, and -cols 8 is -c 8.
func firstLetters(args []string) (result []string) {
	words := map[byte]string{'c': "cols", 'g': "groupsize", 'l': "len", 'n': "name", 'o': "offset", 's': "seek"}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" && args[0] != "--help" && args[0] != "--version" {
		arg := strings.TrimPrefix(args[0][1:], "-")
		if arg == "capitalize" {
			arg = "C"
		}
		result, args = append(result, "-"+arg[:1]), args[1:]
		if word, takesValue := words[arg[0]]; takesValue && !strings.HasPrefix(word, arg) && arg != "skip" {
			result = append(result, arg[1:])
		} else if takesValue && len(args) > 0 {
			result, args = append(result, args[0]), args[1:]
		}
	}
	return append(result, args...)
}

// dumper is one run of xxd.
type dumper struct {
	*command.Call
	options map[string]string
	numbers map[string]int64
	style   string // the option that chose it, or ""
	columns int
	digits  string
	out     *command.Output
}

func (d *dumper) has(option string) bool {
	_, ok := d.options[option]
	return ok
}

func (d *dumper) parse() ([]string, error) {
	options, names, err := xxdSpec.ParseArgs(d.Call, firstLetters(d.Args))
	if err != nil {
		return nil, err
	}
	for _, o := range options {
		switch d.options[o.Name] = o.Value; o.Name {
		case "b", "e", "i", "p":
			d.style = o.Name
		case "u":
			d.digits = strings.ToUpper(d.digits)
		case "c", "g", "l", "o", "s":
			if d.numbers[o.Name], err = strconv.ParseInt(strings.TrimPrefix(o.Value, "+"), 0, 64); err != nil {
				return nil, d.Fatal(1, "invalid number: %s", o.Value)
			}
		}
	}
	d.columns = int(cmp.Or(min(d.numbers["c"], math.MaxInt32), map[string]int64{"p": 30, "i": 12, "b": 6}[d.style], 16))
	switch {
	case len(names) > 2:
		return nil, xxdSpec.Fail(d.Call, "extra operand %s", gnu.Curly(names[2]))
	case d.columns < 0 || d.columns > 256 && d.style != "p" && d.style != "i":
		return nil, d.Fatal(1, "invalid number of columns (max. 256).")
	case d.has("r") && d.style != "" && d.style != "p":
		return nil, d.Fatal(255, "Sorry, cannot revert this type of hexdump")
	case d.style == "p" && d.has("c") && d.numbers["c"] == 0:
		d.columns = math.MaxInt
	}
	return append(names, "-", "-"), nil
}

func xxd(_ context.Context, c *command.Call) error {
	d := dumper{Call: c, options: map[string]string{}, numbers: map[string]int64{}, digits: "0123456789abcdef", out: c.Stdout}
	names, err := d.parse()
	if err != nil {
		return err
	}
	in, err := c.Open(names[0])
	if err != nil {
		return c.Fatal(2, "%s: %v", names[0], err)
	}
	if names[1] != "-" {
		how := vfs.Truncate
		if d.has("r") {
			how = 0 // a dump patches the file
		}
		if d.out, err = c.Create(names[1], how); err != nil {
			return c.Fatal(3, "%s: %v", names[1], err)
		}
	}
	if d.has("r") {
		err = d.revert(in)
	} else {
		err = d.dump(in, names[0])
	}
	if err = cmp.Or(err, d.out.Close()); err != nil && !command.Stops(err) {
		return c.Fatal(2, "%v", err)
	}
	return err
}

// skip moves n bytes on, and returns how far it got.
func skip(in *command.Input, n int64) (int64, error) {
	if offset, size, regular := gnu.Remaining(in); regular {
		n = max(min(n, size-offset), 0)
		_, err := in.File().Seek(n, io.SeekCurrent)
		return n, err
	}
	return io.Copy(io.Discard, io.LimitReader(in, n))
}

func (d *dumper) dump(in *command.Input, name string) (err error) {
	start := d.numbers["s"]
	if offset, size, regular := gnu.Remaining(in); regular && d.has("s") {
		if strings.HasPrefix(d.options["s"], "+") {
			start += offset
		} else if start < 0 {
			start += size
		}
		if start >= 0 {
			_, err = in.File().Seek(start, io.SeekStart)
		}
	} else if start > 0 {
		_, err = skip(in, start)
	}
	if start < 0 {
		return d.Fatal(4, "Sorry, cannot seek.")
	} else if err != nil {
		return err
	}
	var source io.Reader = in
	if d.has("l") && d.numbers["l"] >= 0 {
		source = io.LimitReader(in, d.numbers["l"])
	}
	switch d.style {
	case "p":
		_, err = d.list(source, "", "", "", "\n")
		return err
	case "i":
		return d.include(source, name)
	}
	return d.table(source, uint64(start+d.numbers["o"]))
}

// list writes each byte in hex after prefix, with separators between bytes and at the ends of lines.
func (d *dumper) list(in io.Reader, indent, prefix, separator, lineEnd string) (count int64, err error) {
	column := 0
	err = gnu.EachBlock(in, func(block []byte) error {
		for ; len(block) > 0; block = block[min(len(block), 512):] {
			text := d.out.AvailableBuffer()
			for _, b := range block[:min(len(block), 512)] {
				switch {
				case count == 0:
					text = append(text, indent...)
				case column == d.columns:
					text, column = append(append(text, lineEnd...), indent...), 0
				case separator != "":
					text = append(text, separator...)
				}
				if prefix != "" {
					text = append(text, prefix...)
				}
				text, column, count = append(text, d.digits[b>>4], d.digits[b&15]), column+1, count+1
			}
			_, _ = d.out.Write(text) // errors stick
		}
		return d.out.Err()
	})
	if count > 0 {
		d.out.Print("\n")
	}
	return count, err
}

func (d *dumper) include(in io.Reader, file string) error {
	name, length, prefix := []byte(cmp.Or(d.options["n"], file)), "_len", "0x"
	for i, b := range name {
		if !gnu.IsDigit(b) && (b|0x20)-'a' > 25 {
			name[i] = '_'
		}
	}
	if len(name) > 0 && gnu.IsDigit(name[0]) {
		name = append([]byte("__"), name...)
	}
	if d.has("C") {
		name, length = bytes.ToUpper(name), "_LEN"
	}
	if d.has("u") {
		prefix = "0X"
	}
	named := file != "-" || d.has("n")
	if named {
		d.out.Printf("unsigned char %s[] = {\n", name)
	}
	count, err := d.list(in, "  ", prefix, ", ", ",\n")
	if named {
		d.out.Printf("};\nunsigned int %s%s = %d;\n", name, length, count)
	}
	return err
}

// layout returns where each byte's digits stand after the address, and where the text does.
func (d *dumper) layout() (places []int, text int, err error) {
	group, width := cmp.Or(map[string]int{"b": 1, "e": 4}[d.style], 2), 2
	if d.has("g") && d.numbers["g"] >= 0 {
		group = int(min(d.numbers["g"], 1000))
	}
	if group == 0 || group > d.columns {
		group = d.columns
	} else if d.style == "e" && group&(group-1) != 0 {
		return nil, 0, d.Fatal(1, "number of octets per group must be a power of 2 with -e.")
	}
	if d.style == "b" {
		width = 8
	}
	text = 3 + ((width*group+1)*d.columns-1)/group
	for i := range d.columns {
		if d.style == "e" {
			i ^= group - 1
		}
		places = append(places, 1+width*i+i/group)
		text = max(text, places[len(places)-1]+width)
	}
	return places, text, nil
}

func printable(b byte) byte {
	if b < ' ' || b > '~' {
		return '.'
	}
	return b
}

func (d *dumper) table(in io.Reader, address uint64) error {
	places, textAt, err := d.layout()
	if err != nil {
		return err
	}
	base, blank, bits := 16, strings.Repeat(" ", textAt), d.style == "b"
	if d.has("d") {
		base = 10
	}
	show := func(address uint64, row []byte) {
		var number [20]byte
		digits := strconv.AppendUint(number[:0], address, base)
		line := append(append(d.out.AvailableBuffer(), "00000000"[min(len(digits), 8):]...), digits...)
		line = append(append(line, ':'), blank...)
		cells := len(line) - textAt
		for i, b := range row {
			cell := line[cells+places[i]:]
			cell[0], cell[1] = d.digits[b>>4], d.digits[b&15]
			for bit := 0; bits && bit < 8; bit++ {
				cell[bit] = '0' + b>>(7-bit)&1
			}
			line = append(line, printable(b))
		}
		_, _ = d.out.Write(append(line, '\n')) // errors stick
	}
	row, zeros, reader := make([]byte, d.columns), make([]byte, d.columns), bufio.NewReaderSize(in, 32<<10)
	squeeze, step := d.has("a"), uint64(d.columns)
	for run := 0; d.out.Err() == nil; address += step { // run counts the rows of zeros just before
		n, err := io.ReadFull(reader, row)
		if squeeze && bytes.Equal(row[:n], zeros) {
			if run++; run == 1 {
				show(address, row)
			}
			continue
		}
		if n == 0 && run > 1 { // the last row is always shown
			run, address, n = run-1, address-step, len(row)
		}
		if run == 2 {
			show(address-step, zeros)
		} else if run > 2 {
			d.out.Print("*\n")
		}
		if run = 0; n > 0 {
			show(address, row[:n])
		}
		if err != nil {
			return ignoreEOF(err)
		}
	}
	return d.out.Err()
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
