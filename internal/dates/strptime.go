package dates

import (
	"strconv"
	"strings"
	"time"
)

// Fields are the parts of a time that Scan read. The rest are as at the start of January 0, 1900.
type Fields struct {
	Year, Month, Day, Hour, Minute, Second int
	HasDate                                bool
}

type formatScan struct {
	Fields
	text             string
	zone             *time.Location
	century, yearDay int
	twelveHour, pm   bool
}

const formatSpace = " \t\n\v\f\r"

// Scan reads the start of text as C's strptime does. Like it, it reads
// a zone and makes no use of it; %s gives the time in zone.
func Scan(text, format string, zone *time.Location) (f Fields, rest string, ok bool) {
	s := formatScan{Year: 1900, Month: 1, text: text, zone: zone, century: -1}
	if !s.scan(format) {
		return f, "", false
	}
	if s.twelveHour {
		if s.Hour %= 12; s.pm {
			s.Hour += 12
		}
	}
	if s.century >= 0 {
		s.Year = s.century*100 + s.Year%100
	}
	if s.yearDay > 0 && s.Day == 0 {
		t := time.Date(s.Year, 1, s.yearDay, 0, 0, 0, 0, time.UTC)
		s.Month, s.Day = int(t.Month()), t.Day()
	}
	return s.Fields, s.text, true
}

func (s *formatScan) scan(format string) (ok bool) {
	for ok = true; ok && format != ""; format = format[1:] {
		switch c := format[0]; {
		case strings.IndexByte(formatSpace, c) >= 0:
			s.skipSpace()
		case c != '%':
			s.text, ok = strings.CutPrefix(s.text, format[:1])
		default:
			if format = strings.TrimLeft(format[1:], "_-^#0123456789EO"); format == "" {
				return false
			}
			s.HasDate = s.HasDate || strings.IndexByte("YyCmdebBhs", format[0]) >= 0
			ok = s.convert(format[0])
		}
	}
	return ok
}

func (s *formatScan) skipSpace() { s.text = strings.TrimLeft(s.text, formatSpace) }

func (s *formatScan) number(to *int, low, high, width int) bool {
	s.skipSpace()
	n, i := 0, 0
	for ; i < min(width, len(s.text)) && s.text[i]-'0' <= 9 && (i == 0 || n*10 <= high); i++ {
		n = n*10 + int(s.text[i]-'0')
	}
	*to, s.text = n, s.text[i:]
	return i > 0 && low <= n && n <= high
}

func (s *formatScan) word(word string) bool {
	if len(s.text) < len(word) || !strings.EqualFold(s.text[:len(word)], word) {
		return false
	}
	s.text = s.text[len(word):]
	return true
}

func (s *formatScan) named(to *int, count int, name func(int) string) bool {
	for *to = 1; *to <= count; *to++ {
		if full := name(*to); s.word(full) || s.word(full[:3]) {
			return true
		}
	}
	return false
}

func (s *formatScan) convert(c byte) bool {
	var unused int
	switch c {
	case '%':
		return s.word("%")
	case 'n', 't':
		return s.scan(" ")
	case 'a', 'A':
		return s.named(&unused, 7, func(i int) string { return time.Weekday(i - 1).String() })
	case 'b', 'B', 'h':
		return s.named(&s.Month, 12, func(i int) string { return time.Month(i).String() })
	case 'c':
		return s.scan("%a %b %e %T %Y")
	case 'D', 'x':
		return s.scan("%m/%d/%y")
	case 'F':
		return s.scan("%Y-%m-%d")
	case 'r':
		return s.scan("%I:%M:%S %p")
	case 'R':
		return s.scan("%H:%M")
	case 'T', 'X':
		return s.scan("%H:%M:%S")
	case 'C':
		return s.number(&s.century, 0, 99, 2)
	case 'Y':
		return s.number(&s.Year, 0, 9999, 4)
	case 'y':
		ok := s.number(&s.Year, 0, 99, 2)
		s.Year = 1969 + (s.Year+31)%100
		return ok
	case 'm':
		return s.number(&s.Month, 1, 12, 2)
	case 'd', 'e':
		return s.number(&s.Day, 1, 31, 2)
	case 'j':
		return s.number(&s.yearDay, 1, 366, 3)
	case 'H', 'k':
		s.twelveHour = false
		return s.number(&s.Hour, 0, 23, 2)
	case 'I', 'l':
		s.twelveHour = true
		return s.number(&s.Hour, 1, 12, 2)
	case 'M':
		return s.number(&s.Minute, 0, 59, 2)
	case 'S':
		return s.number(&s.Second, 0, 61, 2)
	case 'p':
		s.pm = s.word("PM")
		return s.pm || s.word("AM")
	case 'u', 'w':
		return s.number(&unused, 0, 7, 1)
	case 'g', 'V':
		return s.number(&unused, 0, 99, 2)
	case 'G':
		return s.number(&unused, 0, 9999, 4)
	case 's':
		rest := strings.TrimLeft(s.text, "0123456789")
		seconds, err := strconv.ParseInt(s.text[:len(s.text)-len(rest)], 10, 56)
		t := time.Unix(seconds, 0).In(s.zone)
		s.Fields, s.text = Fields{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), true}, rest
		return err == nil
	case 'Z':
		s.skipSpace()
		s.text = s.text[strings.IndexAny(s.text+" ", formatSpace):]
		return true
	case 'z':
		return s.offset()
	}
	return false
}

func (s *formatScan) offset() bool {
	var unused int
	if s.skipSpace(); s.word("Z") {
		return true
	} else if !s.word("+") && !s.word("-") || !s.number(&unused, 0, 99, 2) {
		return false
	}
	if rest := strings.TrimPrefix(s.text, ":"); rest != "" && rest[0]-'0' <= 9 {
		s.text = rest
		return s.number(&unused, 0, 59, 2)
	}
	return true
}
