package dump

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/printf"
)

// maxBlock bounds the bytes that one format covers.
const maxBlock = 1 << 20

// A unit of a hexdump format is a printf format, applied count times to size bytes each.
type unit struct {
	count, size int
	counted     bool // the count was given
	final       bool // it is printed once, at the end
	pieces      []piece
	shown       *[256]string // what each value has come out as, if a turn depends on one byte alone
}

// piece is some text, then perhaps one conversion.
type piece struct {
	text        string
	kind        string // as written, without flags and width
	verb        string // for package fmt
	size, width int
}

var (
	unitSyntax       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\d{0,7})\s*(?:/\s*(\d{1,7}))?\s*"([^"]*)"\s*`) })
	conversionSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%([-+ #0]*)(\d{0,3})(\.\d{0,3})?(_[aA][dox]|_[cpu]|[cdiouxXs])`)
	})
)

func parseFormat(c *command.Call, format string) (units []unit, err error) {
	for rest := format; strings.TrimSpace(rest) != ""; {
		match := unitSyntax().FindStringSubmatch(rest)
		if match == nil {
			return nil, c.Fatal(1, "bad format {%s}", format)
		}
		u := unit{counted: match[1] != ""}
		u.count, _ = strconv.Atoi(cmp.Or(match[1], "1"))
		size, _ := strconv.Atoi(match[2])
		text, _ := printf.AppendUnescaped(nil, match[3], printf.Format)
		if err := u.parse(c, string(text), size); err != nil {
			return nil, err
		}
		units, rest = append(units, u), rest[len(match[0]):]
	}
	return units, nil
}

func (u *unit) parse(c *command.Call, format string, size int) error {
	for format != "" {
		if err := c.Meter.Reserve(5 << 10); err != nil {
			return err
		}
		text, _, converts := strings.Cut(format, "%")
		p := piece{text: text}
		if format = format[len(text):]; converts {
			match := conversionSyntax().FindStringSubmatch(format)
			if match == nil {
				return c.Unsupported("the conversion " + format[:min(len(format), 8)])
			}
			if !p.convert(match, size) {
				return c.Fatal(1, "bad byte count for conversion character %s", p.kind)
			}
			if size > 0 && p.size > 0 && u.size > 0 {
				return c.Fatal(1, "byte count with multiple conversion characters")
			}
			format, u.size, u.final = format[len(match[0]):], u.size+p.size, u.final || strings.HasPrefix(p.kind, "_A")
		}
		u.pieces = append(u.pieces, p)
	}
	if u.size == 1 && !slices.ContainsFunc(u.pieces, func(p piece) bool { return p.kind != "" && p.size == 0 }) {
		u.shown = new([256]string)
	}
	return nil
}

// convert sets up a conversion, and reports whether it can take size bytes.
func (p *piece) convert(match []string, size int) (ok bool) {
	p.kind, p.verb = match[4], "%"+match[1]+match[2]+match[3]
	p.width, _ = strconv.Atoi(match[2])
	switch p.kind {
	case "c", "_c", "_p", "_u":
		p.verb, p.size, ok = p.verb+"s", 1, size <= 1
	case "s":
		precision, _ := strconv.Atoi(strings.TrimPrefix(match[3], "."))
		p.verb, p.size = p.verb+"s", cmp.Or(size, precision)
		ok = p.size > 0
	case "d", "i", "u", "o", "x", "X":
		p.verb, p.size = p.verb+strings.NewReplacer("i", "d", "u", "d").Replace(p.kind), cmp.Or(size, 4)
		ok = p.size <= 8 && p.size&(p.size-1) == 0
	default:
		p.verb, ok = p.verb+p.kind[2:], true
	}
	return ok
}

func sizeOf(units []unit) (size int) {
	for _, u := range units {
		size += int(min(int64(u.count)*int64(u.size), maxBlock+1))
	}
	return size
}

const controlNames = "nulsohstxetxeotenqackbelbs ht lf vt ff cr so si dledc1dc2dc3dc4naksynetbcanem subescfs gs rs us "

// value is what package fmt is to print for the piece's bytes.
func (p *piece) value(data []byte) any {
	switch b := data[0]; {
	case p.kind == "s":
		text, _, _ := strings.Cut(string(data[:p.size]), "\x00")
		return text
	case p.kind == "c" || p.kind[0] == '_' && printable(b) == b:
		return string(data[:1])
	case p.kind == "_p":
		return "."
	case p.kind == "_c" && (b == 0 || b >= '\a' && b <= '\r'):
		return `\` + "0......abtnvfr"[b:b+1]
	case p.kind == "_c":
		return fmt.Sprintf("%03o", b)
	case p.kind == "_u" && b < ' ':
		return strings.TrimSpace(controlNames[3*b : 3*b+3])
	case p.kind == "_u" && b == 0x7f:
		return "del"
	case p.kind == "_u":
		return fmt.Sprintf("%x", b)
	}
	var word [8]byte
	copy(word[:], data[:p.size])
	n, spare := binary.LittleEndian.Uint64(word[:]), 64-8*p.size
	if p.kind == "d" || p.kind == "i" {
		return int64(n<<spare) >> spare
	}
	return n
}

func (p *piece) append(line, data []byte, address int64) []byte {
	if p.size == 0 {
		return fmt.Appendf(line, p.verb, address)
	}
	return fmt.Appendf(line, p.verb, p.value(data))
}
