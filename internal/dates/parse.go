package dates

import (
	"strconv"
	"strings"
	"time"
)

// MaxLength is the longest text that Parse accepts.
const MaxLength = 4096

// parser gathers the items of a date, which may come in any order.
type parser struct {
	tokens []token
	bad    bool

	year, month, day           int64
	yearDigits                 int // zero if no year was given
	hour, minute, second, nano int64
	meridian                   int64 // -1 on the 24-hour clock
	weekday, weekdayOrdinal    int64
	offset                     int64
	relative                   [fields]int64

	dates, times, weekdays, zones int
	hasRelative                   bool
}

// Parse reads a date such as "2024-02-29 12:00 +0100", "next friday", "3 days ago" or "@1700000000".
// What the text leaves out comes from now, and the result is in now's zone.
func Parse(text string, now time.Time) (time.Time, bool) {
	if len(text) > MaxLength {
		return now, false
	}
	home := now.Location()
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text, " \t\n"), `TZ="`); ok {
		name, rest, closed := strings.Cut(rest, `"`)
		if !closed {
			return now, false
		}
		text, now = rest, now.In(Zone(name))
	}
	p := parser{tokens: tokenize(text), meridian: -1, year: int64(now.Year()), month: int64(now.Month()), day: int64(now.Day())}
	if len(p.tokens) == 2 && p.at(0) == '@' && strings.IndexByte("nsfg", byte(p.at(1))) >= 0 {
		return time.Unix(p.tokens[1].value, p.tokens[1].nanos).In(home), true
	}
	p.nameLocalZones(now)
	for len(p.tokens) > 0 && !p.bad {
		p.item()
	}
	if p.bad || max(p.dates, p.times, p.weekdays, p.zones) > 1 {
		return now, false
	}
	t, ok := p.resolve(now)
	return t.In(home), ok
}

// nameLocalZones lets the abbreviations of now's zone take precedence.
func (p *parser) nameLocalZones(now time.Time) {
	for i, t := range p.tokens {
		for quarter := 0; t.word != "" && quarter < 4; quarter++ {
			if name, offset := now.AddDate(0, 3*quarter, 0).Zone(); name == t.word {
				p.tokens[i].kind, p.tokens[i].value = zone, int64(offset)
				break
			}
		}
	}
}

func (p *parser) at(i int) kind {
	if i < len(p.tokens) {
		return p.tokens[i].kind
	}
	return end
}

// accept consumes the next tokens if they are of these kinds, and returns them.
func (p *parser) accept(kinds ...kind) []token {
	for i, k := range kinds {
		if p.at(i) != k {
			return nil
		}
	}
	taken := p.tokens[:len(kinds)]
	p.tokens = p.tokens[len(kinds):]
	return taken
}

func (p *parser) item() {
	if !p.relativeItem() && !p.timeItem() && !p.dateItem() && !p.weekdayItem() && !p.zoneItem() && !p.numberItem() {
		p.bad = true
	}
}

func (p *parser) relativeItem() bool {
	if t := p.accept(dayShift); t != nil {
		p.shift(days, t[0].value, 1)
		return true
	}
	count := token{value: 1}
	if p.at(1) == unit && strings.IndexByte("onsfg", byte(p.at(0))) >= 0 {
		count, p.tokens = p.tokens[0], p.tokens[1:]
	}
	t := p.accept(unit)
	if t == nil {
		return false
	}
	sign := int64(1)
	if direction := p.accept(ago); direction != nil {
		sign = direction[0].value
	}
	p.bad = p.bad || (count.kind == decimal || count.kind == sdecimal) && (t[0].field != seconds || t[0].value != 1)
	p.shift(t[0].field, sign*count.value, t[0].value)
	p.shift(nanoseconds, sign*count.nanos, 1)
	return true
}

func (p *parser) shift(field int, count, scale int64) {
	p.relative[field] += count * scale
	p.hasRelative = true
	p.bad = p.bad || abs(count) > maxNumber/scale || abs(p.relative[field]) > maxNumber
}

func abs(n int64) int64 { return max(n, -n) }

func (p *parser) timeItem() bool {
	if t := p.accept(unsigned, meridian); t != nil {
		p.hour, p.meridian = t[0].value, t[1].value
		p.times++
		return true
	}
	return p.clock(false)
}

// clock reads H:M[:S] with a meridian or an offset, or H with an offset if it must be a time.
func (p *parser) clock(iso bool) bool {
	if t := p.accept(unsigned, ':', unsigned); t != nil {
		p.hour, p.minute = t[0].value, t[2].value
		if p.at(0) == ':' && (p.at(1) == unsigned || p.at(1) == decimal) {
			p.second, p.nano, p.tokens = p.tokens[1].value, p.tokens[1].nanos, p.tokens[2:]
		}
	} else if p.at(0) == unsigned && p.at(1) == signed && iso {
		p.hour, p.tokens = p.tokens[0].value, p.tokens[1:]
	} else {
		return false
	}
	if p.times++; p.at(0) == signed {
		p.offset = p.zoneOffset()
		p.zones++
	} else if t := p.accept(meridian); t != nil {
		p.meridian, p.bad = t[0].value, p.bad || iso
	}
	return true
}

// zoneOffset reads +H, +HHMM or +HH:MM.
func (p *parser) zoneOffset() int64 {
	t := p.accept(signed)[0]
	minutes := abs(t.value)/100*60 + abs(t.value)%100
	if rest := p.accept(':', unsigned); rest != nil {
		minutes = abs(t.value)*60 + rest[1].value
	} else if t.digits <= 2 {
		minutes = abs(t.value) * 60
	}
	if p.bad = p.bad || minutes > 24*60 || minutes < 0; t.negative {
		return -minutes * 60
	}
	return minutes * 60
}

func (p *parser) setYear(t token) { p.year, p.yearDigits = abs(t.value), t.digits }

func (p *parser) dateItem() bool {
	if t := p.accept(unsigned, signed, signed); t != nil {
		p.setYear(t[0])
		if p.month, p.day = -t[1].value, -t[2].value; p.accept(letterT) != nil {
			p.bad = !p.clock(true) || p.bad
		}
	} else if t := p.accept(unsigned, '/', unsigned, '/', unsigned); t != nil && t[0].digits >= 4 {
		p.setYear(t[0])
		p.month, p.day = t[2].value, t[4].value
	} else if t != nil {
		p.setYear(t[4])
		p.month, p.day = t[0].value, t[2].value
	} else if t := p.accept(unsigned, '/', unsigned); t != nil {
		p.month, p.day = t[0].value, t[2].value
	} else if !p.namedDate() {
		return false
	}
	p.dates++
	return true
}

func (p *parser) namedDate() bool {
	if t := p.accept(month, signed, signed); t != nil {
		p.setYear(t[2])
		p.month, p.day = t[0].value, -t[1].value
	} else if t := p.accept(month, unsigned); t != nil {
		p.month, p.day = t[0].value, t[1].value
		if t := p.accept(',', unsigned); t != nil {
			p.setYear(t[1])
		}
	} else if t := p.accept(unsigned, month); t != nil {
		p.day, p.month = t[0].value, t[1].value
		if p.at(0) == signed || p.at(0) == unsigned {
			p.setYear(p.tokens[0])
			p.tokens = p.tokens[1:]
		}
	} else {
		return false
	}
	return true
}

func (p *parser) weekdayItem() bool {
	if p.at(1) == weekday && (p.at(0) == ordinal || p.at(0) == unsigned) {
		p.weekdayOrdinal, p.tokens = p.tokens[0].value, p.tokens[1:]
	}
	t := p.accept(weekday)
	if t == nil {
		return false
	}
	p.accept(',')
	p.weekday = t[0].value
	p.weekdays++
	return true
}

func (p *parser) zoneItem() bool {
	first := p.tokens[0]
	switch first.kind {
	case letterT:
		first.value = -7 * hour
	case zone, dayZone:
	default:
		return false
	}
	p.offset, p.tokens = first.value, p.tokens[1:]
	if p.zones++; first.kind == zone && p.at(0) == signed && p.at(1) != unit {
		p.offset += p.zoneOffset()
	} else if first.kind == zone && p.accept(dst) != nil {
		p.offset += hour
	}
	return true
}

// numberItem reads a bare number as a year, a date or a time, whichever is wanting.
func (p *parser) numberItem() bool {
	if p.at(1) == signed && p.at(2) != unit {
		return p.clock(true)
	}
	taken := p.accept(unsigned)
	if taken == nil {
		return false
	}
	switch t := taken[0]; {
	case p.dates > 0 && p.yearDigits == 0 && !p.hasRelative && (p.times > 0 || t.digits > 2):
		p.setYear(t)
	case t.digits > 4:
		p.year, p.yearDigits, p.month, p.day = t.value/10000, t.digits-4, t.value/100%100, t.value%100
		p.dates++
	case t.digits > 2:
		p.hour, p.minute = t.value/100, t.value%100
		p.times++
	default:
		p.hour = t.value
		p.times++
	}
	return true
}

const maxYear = 1<<31 - 1

func (p *parser) resolve(now time.Time) (time.Time, bool) {
	if p.yearDigits == 2 {
		p.year = fullYear(p.year)
	}
	if p.meridian >= 0 {
		if p.hour < 1 || p.hour > 12 {
			return now, false
		}
		p.hour = p.hour%12 + p.meridian
	}
	zone := now.Location()
	if p.zones > 0 {
		zone = time.FixedZone("", int(p.offset))
	}
	keepsClock := p.hasRelative && p.times+p.dates+p.weekdays == 0
	if keepsClock {
		p.hour, p.minute, p.second, p.nano = int64(now.Hour()), int64(now.Minute()), int64(now.Second()), int64(now.Nanosecond())
	}
	t, ok := exactDate([6]int64{p.year, p.month, p.day, p.hour, p.minute, p.second}, zone)
	if t = t.Add(time.Duration(p.nano)); keepsClock && p.zones == 0 {
		t = now
	}
	if p.weekdays > 0 && p.dates == 0 {
		weeks := p.weekdayOrdinal
		if weeks > 0 && int64(t.Weekday()) != p.weekday {
			weeks--
		}
		t = t.AddDate(0, 0, int((p.weekday-int64(t.Weekday())+7)%7+7*weeks))
	}
	r := p.relative
	if max(abs(r[years]), abs(r[months]), abs(r[days]), abs(p.weekdayOrdinal)) > maxYear {
		return now, false
	}
	if r[years] != 0 || r[months] != 0 || r[days] != 0 {
		if p.times+p.dates+p.weekdays == 0 { // GNU keeps now's offset even across a change of clocks
			_, offset := t.Zone()
			t = t.In(time.FixedZone("", offset))
		}
		t = t.AddDate(int(r[years]), int(r[months]), int(r[days]))
	}
	return time.Unix(t.Unix()+r[seconds], int64(t.Nanosecond())+r[nanoseconds]), ok
}

func fullYear(year int64) int64 {
	if year < 69 {
		return year + 2000
	}
	return year + 1900
}

// exactDate fails for a day or a time that the zone does not have.
func exactDate(f [6]int64, zone *time.Location) (time.Time, bool) {
	if max(f[0], abs(f[1]), abs(f[2]), f[3], f[4], f[5]) > maxYear {
		return time.Time{}, false
	}
	t := time.Date(int(f[0]), time.Month(f[1]), int(f[2]), int(f[3]), int(f[4]), int(f[5]), 0, zone)
	return t, f == [6]int64{int64(t.Year()), int64(t.Month()), int64(t.Day()), int64(t.Hour()), int64(t.Minute()), int64(t.Second())}
}

// ParseStamp reads [[CC]YY]MMDDhhmm[.ss], as touch -t takes it, in now's zone.
func ParseStamp(text string, now time.Time) (time.Time, bool) {
	digits, second, dotted := strings.Cut(text, ".")
	if !dotted {
		second = "00"
	}
	if n := len(digits); n != 8 && n != 10 && n != 12 || len(second) != 2 || strings.Trim(digits+second, "0123456789") != "" {
		return now, false
	}
	n, err := strconv.ParseInt(digits+second, 10, 64)
	var f [6]int64
	for i := 5; i > 0; i, n = i-1, n/100 {
		f[i] = n % 100
	}
	switch f[0] = n; len(digits) {
	case 8:
		f[0] = int64(now.Year())
	case 10:
		f[0] = fullYear(n)
	}
	leap := f[5] / 60 // a leap second is the start of the next minute
	f[5] -= leap
	t, ok := exactDate(f, now.Location())
	return t.Add(time.Duration(leap) * time.Second), ok && err == nil
}
