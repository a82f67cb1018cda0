package diff

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// formatter prints through the formats of -D, --line-format and their kin.
type formatter struct {
	*printer
	edit textdiff.Edit
	err  error
}

func (p *printer) formatted(edits []textdiff.Edit) error {
	formats := map[string]string{"old": "%<", "new": "%>", "unchanged": "%="}
	if name := strings.ReplaceAll(p.values["D"], "%", "%%"); p.on["D"] {
		formats["old"] = "#ifndef " + name + "\n%<#endif /* ! " + name + " */\n"
		formats["new"] = "#ifdef " + name + "\n%>#endif /* " + name + " */\n"
		formats["changed"] = "#ifndef " + name + "\n%<#else /* " + name + " */\n%>#endif /* " + name + " */\n"
	}
	for _, kind := range []string{"changed", "old", "new", "unchanged"} {
		format, ok := p.values[kind+"-group-format"]
		if ok {
			formats[kind] = format
		}
		if ok && kind == "changed" {
			formats["old"], formats["new"] = format, format
		}
	}
	if _, ok := formats["changed"]; !ok {
		formats["changed"] = formats["old"] + formats["new"]
	}
	f := formatter{printer: p}
	p.groups(edits, func(e textdiff.Edit, common bool) {
		kind := "unchanged"
		if !common {
			kind = [...]string{"new", "old", "changed"}[strings.Index("adc", verb(e))]
		}
		f.edit = e
		f.group(formats[kind], 0, true, 0)
	})
	return f.err
}

// group expands format up to the byte end, and returns what follows that.
func (f *formatter) group(format string, end byte, show bool, depth int) string {
	if f.err == nil {
		f.err = f.Meter.CheckDepth(depth)
	}
	for format != "" && f.err == nil {
		if f.err = f.Meter.Work(10); format[0] == end {
			return format[1:]
		}
		if rest, ok := strings.CutPrefix(format, "%("); ok {
			left, rest, okLeft := f.operand(rest, "=")
			if right, rest, okRight := f.operand(rest, "?"); okLeft && okRight {
				format = f.group(f.group(rest, ':', show && left == right, depth+1), ')', show && left != right, depth+1)
				continue
			}
		}
		if len(format) > 1 && format[0] == '%' && strings.Contains("<>=", format[1:2]) {
			if show {
				f.each(format[1])
			}
			format = format[2:]
			continue
		}
		text, rest := directive(format, f.value)
		if format = rest; show {
			f.Stdout.Print(text)
		}
	}
	return ""
}

func (f *formatter) operand(text, then string) (n int, rest string, ok bool) {
	digits, rest := gnu.CutDigits(text)
	if n, _ = strconv.Atoi(digits); digits == "" && text != "" {
		if n, rest = f.value(text[0]), text[1:]; n < 0 {
			return 0, "", false
		}
	}
	rest, ok = strings.CutPrefix(rest, then)
	return n, rest, ok
}

func (f *formatter) value(letter byte) int {
	r := f.edit.Old
	if letter < 'a' {
		r = f.edit.New
	}
	return [...]int{-1, r.Start, r.Start + 1, r.End, r.End + 1, r.Len()}[1+strings.IndexByte("eflmn", letter|0x20)]
}

func (f *formatter) each(which byte) {
	text, r, option := f.a, f.edit.Old, "unchanged-line-format"
	switch which {
	case '<':
		option = "old-line-format"
	case '>':
		text, r, option = f.b, f.edit.New, "new-line-format"
	}
	format, ok := f.values[option]
	if !ok {
		if format, ok = f.values["line-format"]; !ok {
			format = "%l\n"
		}
	}
	for i := r.Start; i < r.End && f.err == nil; i++ {
		number := func(letter byte) int {
			if letter == 'n' {
				return i + 1
			}
			return -1
		}
		f.err = f.Meter.Work(10 * len(format))
		for rest := format; rest != ""; {
			var literal string
			switch {
			case strings.HasPrefix(rest, "%L"):
				f.text(text.Line(i))
				rest = rest[2:]
			case strings.HasPrefix(rest, "%l"):
				f.text(chomp(text.Line(i)))
				rest = rest[2:]
			default:
				literal, rest = directive(rest, number)
				f.Stdout.Print(literal)
			}
		}
	}
}

// directive expands what starts format: a character, or a number such as %5dn. Anything else stands for itself.
func directive(format string, value func(letter byte) int) (text, rest string) {
	if format[0] != '%' || len(format) == 1 {
		return format[:1], format[1:]
	}
	if format[1] == '%' {
		return "%", format[2:]
	}
	if quoted, ok := strings.CutPrefix(format, "%c'"); ok {
		if len(quoted) > 1 && quoted[1] == '\'' && quoted[0] != '\\' {
			return quoted[:1], quoted[2:]
		}
		digits, rest := gnu.CutDigits(strings.TrimPrefix(quoted, `\`))
		if n, err := strconv.ParseUint(digits, 8, 8); err == nil && strings.HasPrefix(rest, "'") {
			return string([]byte{byte(n)}), rest[1:]
		}
	}
	rest = strings.TrimLeft(format[1:min(len(format), 12)], "-'0123456789.")
	at := min(len(format), 12) - len(rest)
	if len(rest) < 2 || !strings.Contains("doxX", rest[:1]) || value(rest[1]) < 0 || at > 6 {
		return "%", format[1:]
	}
	return fmt.Sprintf(strings.ReplaceAll(format[:at+1], "'", ""), value(rest[1])), format[at+2:]
}
