// Package strftime formats times as GNU date does in the C locale.
package strftime

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Append appends t in the given format, in t's own zone. It fails only if m
// cannot afford the text, which stays charged to nobody.
func Append(m *budget.Meter, dst []byte, format string, t time.Time) ([]byte, error) {
	held := 0
	defer func() { m.Release(held) }()
	for {
		i := strings.IndexByte(format, '%')
		if i < 0 {
			return append(dst, format...), nil
		}
		f, n := parseField(format[i+1:])
		size := f.width + 32
		if err := cmp.Or(m.Work(size), m.Reserve(size)); err != nil {
			return dst, err
		}
		held += size
		dst = append(dst, format[:i]...)
		if out, ok := f.append(m, dst, t); ok {
			dst = out
		} else {
			dst = f.text(dst, format[i:i+1+n])
		}
		format = format[i+1+n:]
	}
}

type field struct {
	pad         byte // one of -_0+, or 0
	upper, swap bool
	width       int
	colons      int
	verb        byte
}

func parseField(s string) (f field, n int) {
	if s != "" && (s[0]|0x20)-'a' < 26 && s[0] != 'E' && s[0] != 'O' {
		return field{verb: s[0]}, 1
	}
	for ; n < len(s) && strings.IndexByte("-_0+^#", s[n]) >= 0; n++ {
		switch s[n] {
		case '^':
			f.upper = true
		case '#':
			f.swap = true
		default:
			f.pad = s[n]
		}
	}
	for ; n < len(s) && '0' <= s[n] && s[n] <= '9'; n++ {
		f.width = min(f.width, 1<<27)*10 + int(s[n]-'0')
	}
	if n < len(s) && (s[n] == 'E' || s[n] == 'O') {
		n++
	}
	for ; n < len(s) && s[n] == ':'; n++ {
		f.colons++
	}
	if n < len(s) {
		f.verb = s[n]
		n++
	}
	return f, n
}

func (f field) append(m *budget.Meter, dst []byte, t time.Time) ([]byte, bool) {
	if f.verb == 'z' && f.colons <= 3 {
		return f.offset(dst, t), true
	} else if f.colons > 0 {
		return nil, false
	}
	if value, width, pad := numeric(f.verb, t); width > 0 {
		if f.pad == '+' && (f.verb == 'Y' || f.verb == 'G') && value >= 0 && (value > 9999 || f.width > 4) {
			return f.number(dst, "+", value, width, pad), true
		} else if value < 0 {
			return f.number(dst, "-", -value, width, pad), true
		}
		return f.number(dst, "", value, width, pad), true
	}
	if format := composite(f.verb); format != "" {
		whole, err := Append(m, dst, format, t)
		if f.verb == 'F' && f.pad == 0 {
			f.pad = '0'
		}
		if f.upper || f.width > 0 {
			whole = f.text(dst, string(whole[len(dst):]))
		}
		return whole, err == nil
	}
	if f.verb == 'N' {
		digits := strconv.Itoa(1e9 + t.Nanosecond())[1:]
		width := cmp.Or(f.width, len(digits))
		digits, pad := digits[:min(width, 9)], "0"
		if f.pad == '_' || f.pad == '-' && f.width > 0 {
			digits, pad = cmp.Or(strings.TrimRight(digits, "0"), "0"), map[byte]string{'_': " "}[f.pad]
		}
		return append(append(dst, digits...), strings.Repeat(pad, width-len(digits))...), true
	}
	text, ok := name(f.verb, t)
	if f.swap && (f.verb == 'p' || f.verb == 'Z') {
		text, f.upper = strings.ToLower(text), false
	} else {
		f.upper = f.upper || f.swap && ok
	}
	return f.text(dst, text), ok
}

func numeric(verb byte, t time.Time) (value int64, width int, pad byte) {
	pad, width = '0', 2
	var n int
	switch verb {
	case 's':
		return t.Unix(), 1, pad
	case 'C':
		n = t.Year() / 100
	case 'Y':
		n, width = t.Year(), 4
	case 'y':
		n = (t.Year()%100 + 100) % 100
	case 'G':
		n, _ = t.ISOWeek()
		width = 4
	case 'g':
		n, _ = t.ISOWeek()
		n %= 100
	case 'V':
		_, n = t.ISOWeek()
	case 'q':
		n, width = (int(t.Month())+2)/3, 1
	case 'm':
		n = int(t.Month())
	case 'd':
		n = t.Day()
	case 'e':
		n, pad = t.Day(), '_'
	case 'j':
		n, width = t.YearDay(), 3
	case 'H':
		n = t.Hour()
	case 'k':
		n, pad = t.Hour(), '_'
	case 'I':
		n = (t.Hour()+11)%12 + 1
	case 'l':
		n, pad = (t.Hour()+11)%12+1, '_'
	case 'M':
		n = t.Minute()
	case 'S':
		n = t.Second()
	case 'u':
		n, width = int(t.Weekday()+6)%7+1, 1
	case 'w':
		n, width = int(t.Weekday()), 1
	case 'U':
		n = (t.YearDay() + 6 - int(t.Weekday())) / 7
	case 'W':
		n = (t.YearDay() + 6 - int(t.Weekday()+6)%7) / 7
	default:
		width = 0
	}
	return int64(n), width, pad
}

func composite(verb byte) string {
	switch verb {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%+4Y-%m-%d"
	case 'r':
		return "%I:%M:%S %p"
	case 'R':
		return "%H:%M"
	case 'T', 'X':
		return "%H:%M:%S"
	}
	return ""
}

func name(verb byte, t time.Time) (string, bool) {
	switch verb {
	case 'a':
		return t.Weekday().String()[:3], true
	case 'A':
		return t.Weekday().String(), true
	case 'b', 'h':
		return t.Month().String()[:3], true
	case 'B':
		return t.Month().String(), true
	case 'p':
		return [...]string{"AM", "PM"}[t.Hour()/12], true
	case 'P':
		return [...]string{"am", "pm"}[t.Hour()/12], true
	case 'Z':
		zone, _ := t.Zone()
		return zone, true
	case 'n':
		return "\n", true
	case 't':
		return "\t", true
	case '%':
		return "%", true
	}
	return "", false
}

func (f field) offset(dst []byte, t time.Time) []byte {
	_, seconds := t.Zone()
	sign := "+"
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	hours, minutes := int64(seconds/3600), seconds/60%60
	if f.colons == 0 {
		return f.number(dst, sign, hours*100+int64(minutes), 5, '0')
	}
	rest := ":" + strconv.Itoa(100 + minutes)[1:]
	if f.colons == 2 || f.colons == 3 && seconds%60 != 0 {
		rest += ":" + strconv.Itoa(100 + seconds%60)[1:]
	} else if f.colons == 3 && minutes == 0 {
		rest = ""
	}
	if f.width > 0 {
		f.width = max(f.width-len(rest), 1)
	}
	return append(f.number(dst, sign, hours, 3, '0'), rest...)
}

func (f field) number(dst []byte, sign string, value int64, width int, pad byte) []byte {
	var scratch [20]byte
	digits := strconv.AppendInt(scratch[:0], value, 10)
	missing := max(cmp.Or(f.width, width)-len(sign)-len(digits), 0)
	switch cmp.Or(f.pad, pad) {
	case '-':
		dst = append(dst, sign...)
	case '_':
		dst = append(append(dst, strings.Repeat(" ", missing)...), sign...)
	default:
		dst = append(append(dst, sign...), strings.Repeat("0", missing)...)
	}
	return append(dst, digits...)
}

func (f field) text(dst []byte, s string) []byte {
	if f.upper {
		s = strings.ToUpper(s)
	}
	if missing := f.width - len(s); missing > 0 && f.pad != '-' {
		filler := " "
		if f.pad == '0' || f.pad == '+' {
			filler = "0"
		}
		dst = append(dst, strings.Repeat(filler, missing)...)
	}
	return append(dst, s...)
}
