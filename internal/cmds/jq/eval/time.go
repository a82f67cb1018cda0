package eval

import (
	"math"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
)

var timeNatives = [...]Native{
	{"now", 0, func(m *Machine, _, _, _ Value) (Value, error) {
		return value.Float(float64(m.Call.Shell.Now().UnixMicro()) / 1e6), nil
	}},
	{"gmtime", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.breakDown(in, "gmtime", time.UTC) }},
	{"localtime", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.breakDown(in, "localtime", m.localZone()) }},
	{"mktime", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isArray(in) {
			return m.fail("mktime requires array inputs")
		}
		t, ok := assemble(in, time.UTC)
		if !ok {
			return m.fail("mktime requires parsed datetime inputs")
		}
		return value.Float(float64(t.Unix())), nil
	}},
	{"strftime", 1, func(m *Machine, in, format, _ Value) (Value, error) {
		return m.formatTime(in, format, "strftime", time.FixedZone("GMT", 0))
	}},
	{"strflocaltime", 1, func(m *Machine, in, format, _ Value) (Value, error) {
		return m.formatTime(in, format, "strflocaltime", m.localZone())
	}},
	{"strptime", 1, (*Machine).parseTime},
}

func (m *Machine) localZone() *time.Location {
	if m.zone == nil {
		m.zone = dates.ZoneOf(m.Call)
	}
	return m.zone
}

func (m *Machine) integers(all ...int) Value {
	a := m.NewArray(len(all))
	for _, n := range all {
		a.Items = append(a.Items, value.Int(n))
	}
	return a.Value()
}

func (m *Machine) breakDown(in Value, name string, zone *time.Location) (Value, error) {
	if !isNumber(in) {
		return in, m.Errorf("%s() requires numeric inputs", name)
	}
	seconds := in.Float()
	if !(math.Abs(seconds) < 6e16) {
		return m.fail("error converting number of seconds since epoch to datetime")
	}
	t := time.Unix(int64(seconds), 0).In(zone)
	parts := m.integers(t.Year(), int(t.Month())-1, t.Day(), t.Hour(), t.Minute(), 0, int(t.Weekday()), t.YearDay()-1)
	parts.Items()[5] = value.Float(float64(t.Second()) + (seconds - math.Floor(seconds)))
	return parts, nil
}

func assemble(in Value, zone *time.Location) (t time.Time, ok bool) {
	if !isArray(in) {
		return t, false
	}
	parts := [8]int{1900}
	for i, part := range in.Items()[:min(in.Len(), len(parts))] {
		if !isNumber(part) || math.IsNaN(part.Float()) {
			return t, false
		}
		parts[i] = whole(part.Float())
	}
	return time.Date(parts[0], time.Month(parts[1]+1), parts[2], parts[3], parts[4], parts[5], 0, zone), true
}

func (m *Machine) formatTime(in, format Value, name string, zone *time.Location) (_ Value, err error) {
	t, ok := assemble(in, zone)
	if isNumber(in) {
		if _, err = m.breakDown(in, name, zone); err != nil {
			return in, err
		}
		t, ok = time.Unix(int64(in.Float()), 0).In(zone), true
	}
	if isArray(in) == isNumber(in) || !ok && isString(format) {
		return in, m.Errorf("%s/1 requires parsed datetime inputs", name)
	} else if !isString(format) {
		return in, m.Errorf("%s/1 requires a string format", name)
	}
	m.Work(200)
	text, err := strftime.Append(m.Meter, nil, format.Text(), t)
	value.Check(err)
	return m.Clean(gnu.View(text)), nil
}

func (m *Machine) parseTime(in, format, _ Value) (Value, error) {
	if !isString(in) || !isString(format) {
		return m.fail("strptime/1 requires string inputs and arguments")
	}
	m.Work(200 + len(in.Text()) + 20*len(format.Text()))
	f, rest, ok := dates.Scan(in.Text(), format.Text(), m.localZone())
	if !ok || rest != "" && strings.IndexByte(" \t\n\v\f\r", rest[0]) < 0 {
		return in, m.Errorf(`date "%s" does not match format "%s"`, in.Text(), format.Text())
	}
	// jq leaves these impossible values when the text has no date.
	weekday, yearDay := 8, 367
	if f.HasDate {
		day := time.Date(f.Year, time.Month(f.Month), f.Day, 0, 0, 0, 0, time.UTC)
		weekday, yearDay = int(day.Weekday()), time.Date(f.Year, time.Month(f.Month), 1, 0, 0, 0, 0, time.UTC).YearDay()+f.Day-2
	}
	parts := m.integers(f.Year, f.Month-1, f.Day, f.Hour, f.Minute, f.Second, weekday, yearDay)
	if rest != "" {
		m.Append(parts.Array(), m.Copy(rest))
	}
	return parts, nil
}
