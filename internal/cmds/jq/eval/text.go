package eval

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var textNatives = [...]Native{
	{"tostring", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.text(in), nil }},
	{"tojson", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.JSON(in), nil }},
	{"fromjson", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isString(in) {
			return m.refuse(in, "only strings can be parsed")
		}
		m.Work(200 + 4*len(in.Text()))
		v, err := json.Parse(&m.Heap, in.Text())
		if err != nil {
			return m.fail(err.Error())
		}
		return v, nil
	}},
	{"tonumber", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if isNumber(in) {
			return in, nil
		} else if isString(in) {
			if v, ok := m.ParseNumber(in.Text()); ok {
				return v, nil
			}
		}
		return m.refuse(in, "cannot be parsed as a number")
	}},
	{"toboolean", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if text := m.text(in).Text(); text == "true" || text == "false" {
			return value.Bool(text == "true"), nil
		}
		return m.refuse(in, "cannot be parsed as a boolean")
	}},
	{"utf8bytelength", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isString(in) {
			return m.refuse(in, "only strings have UTF-8 byte length")
		}
		return value.Int(len(in.Text())), nil
	}},
	{"startswith", 1, func(m *Machine, in, affix, _ Value) (Value, error) {
		_, found, err := m.cut(in, affix, "startswith", strings.CutPrefix)
		return value.Bool(found), err
	}},
	{"endswith", 1, func(m *Machine, in, affix, _ Value) (Value, error) {
		_, found, err := m.cut(in, affix, "endswith", strings.CutSuffix)
		return value.Bool(found), err
	}},
	{"ltrimstr", 1, func(m *Machine, in, affix, _ Value) (Value, error) {
		rest, _, err := m.cut(in, affix, "startswith", strings.CutPrefix)
		return m.Copy(rest), err
	}},
	{"rtrimstr", 1, func(m *Machine, in, affix, _ Value) (Value, error) {
		rest, _, err := m.cut(in, affix, "endswith", strings.CutSuffix)
		return m.Copy(rest), err
	}},
	{"trim", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.trim(in, strings.TrimFunc) }},
	{"ltrim", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.trim(in, strings.TrimLeftFunc) }},
	{"rtrim", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.trim(in, strings.TrimRightFunc) }},
	{"ascii_downcase", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.flipCase(in, 'A') }},
	{"ascii_upcase", 0, func(m *Machine, in, _, _ Value) (Value, error) { return m.flipCase(in, 'a') }},
	{"explode", 0, (*Machine).explode},
	{"implode", 0, (*Machine).implode},
	{"split", 1, (*Machine).split},
	{"join", 1, (*Machine).join},
	{"format", 1, (*Machine).formatAs},
}

func (m *Machine) text(v Value) Value {
	if isString(v) {
		return v
	}
	return m.JSON(v)
}

func (m *Machine) cut(in, affix Value, name string, cut func(s, affix string) (string, bool)) (rest string, found bool, err error) {
	if !isString(in) || !isString(affix) {
		return "", false, m.Errorf("%s() requires string inputs", name)
	}
	m.Work(len(affix.Text()) / 16)
	rest, found = cut(in.Text(), affix.Text())
	return rest, found, nil
}

func (m *Machine) trim(in Value, trim func(string, func(rune) bool) string) (Value, error) {
	if !isString(in) {
		return m.fail("trim input must be a string")
	}
	return m.Copy(trim(in.Text(), func(r rune) bool { m.Work(4); return unicode.IsSpace(r) })), nil
}

func (m *Machine) flipCase(in Value, first byte) (Value, error) {
	if !isString(in) {
		return m.explode(in, in, in)
	}
	b := m.Add(nil, in.Text())
	m.Work(len(b))
	for i, c := range b {
		if c-first < 26 {
			b[i] ^= 0x20
		}
	}
	return m.Seal(b), nil
}

func (m *Machine) explode(in, _, _ Value) (Value, error) {
	if !isString(in) {
		return m.fail("explode input must be a string")
	}
	codes := m.NewArray(m.runes(in.Text()))
	for _, r := range in.Text() {
		codes.Items = append(codes.Items, value.Int(int(r)))
	}
	return codes.Value(), nil
}

func (m *Machine) implode(in, _, _ Value) (Value, error) {
	if !isArray(in) {
		return m.fail("implode input must be an array")
	}
	b := m.Grow(nil, in.Len())
	for _, code := range in.Items() {
		if m.Work(5); !isNumber(code) || math.IsNaN(code.Float()) {
			return m.refuse(code, "can't be imploded, unicode codepoint needs to be numeric")
		}
		b = utf8.AppendRune(m.Grow(b, utf8.UTFMax), rune(whole(code.Float())))
	}
	return m.Seal(b), nil
}

func (m *Machine) split(in, separator, _ Value) (Value, error) {
	if !isString(in) || !isString(separator) {
		return m.fail("split input and separator must be strings")
	} else if in.Text() == "" {
		return m.List(), nil
	}
	pieces := m.NewArray(strings.Count(in.Text(), separator.Text()) + 1)
	for piece := range strings.SplitSeq(in.Text(), separator.Text()) {
		pieces.Items = append(pieces.Items, m.Copy(piece))
	}
	return pieces.Value(), nil
}

func (m *Machine) join(in, separator, _ Value) (Value, error) {
	if !in.IsContainer() {
		return in, m.cannotIterate(in)
	}
	var b []byte
	for i := range in.Len() {
		if i > 0 && isString(separator) {
			b = m.Add(b, separator.Text())
		} else if i > 0 && !separator.IsNull() {
			return m.refuseBoth(m.Seal(b), separator, "cannot be added")
		}
		if m.Work(10); in.Member(i).IsContainer() {
			return m.refuseBoth(m.Seal(b), in.Member(i), "cannot be added")
		} else if !in.Member(i).IsNull() {
			b = m.Add(b, m.text(in.Member(i)).Text())
		}
	}
	return m.Seal(b), nil
}

// escape appends s, with what replacement gives for each byte that it gives anything for.
func (m *Machine) escape(b []byte, s string, replacement func(byte) string) []byte {
	m.Work(2 * len(s))
	start := 0
	for i := range len(s) {
		with := replacement(s[i])
		if with == "" && s[i] != 0 {
			continue
		} else if m.Work(10); with == "" {
			with = `\0`
		}
		b, start = m.Add(m.Add(b, s[start:i]), with), i+1
	}
	return m.Add(b, s[start:])
}

func inHTML(c byte) string {
	if i := strings.IndexByte(`<>&'"`, c); i >= 0 {
		return [...]string{"&lt;", "&gt;", "&amp;", "&apos;", "&quot;"}[i]
	}
	return ""
}

func inURI(c byte) string {
	const hex = "0123456789ABCDEF"
	if (c|0x20)-'a' < 26 || gnu.IsDigit(c) || strings.IndexByte("-_.~", c) >= 0 {
		return ""
	}
	return string([]byte{'%', hex[c>>4], hex[c&15]})
}

func inTSV(c byte) string {
	switch c {
	case '\t':
		return `\t`
	case '\n':
		return `\n`
	case '\r':
		return `\r`
	case '\\':
		return `\\`
	}
	return ""
}

func inCSV(c byte) string {
	if c == '"' {
		return `""`
	}
	return ""
}

func inShell(c byte) string {
	if c == '\'' {
		return `'\''`
	}
	return ""
}

func (m *Machine) formatAs(in, name, _ Value) (Value, error) {
	if !isString(name) {
		return m.refuse(name, "is not a valid format")
	}
	switch name.Text() {
	case "text":
		return m.text(in), nil
	case "json":
		return m.JSON(in), nil
	case "html":
		return m.Seal(m.escape(nil, m.text(in).Text(), inHTML)), nil
	case "uri":
		return m.Seal(m.escape(nil, m.text(in).Text(), inURI)), nil
	case "urid":
		return m.decodeURI(m.text(in))
	case "csv":
		return m.row(in, "csv", ",", `"`, inCSV)
	case "tsv":
		return m.row(in, "tsv", "\t", "", inTSV)
	case "sh":
		if !isArray(in) {
			in = m.List(in)
		}
		return m.row(in, "sh", " ", "'", inShell)
	case "base64":
		data := m.Add(nil, m.text(in).Text())
		return m.Seal(base64.StdEncoding.AppendEncode(m.Grow(nil, base64.StdEncoding.EncodedLen(len(data))), data)), nil
	case "base64d":
		return m.decodeBase64(m.text(in))
	}
	return in, m.Errorf("%s is not a valid format", name.Text())
}

func (m *Machine) row(in Value, format, separator, quote string, replacement func(byte) string) (Value, error) {
	if !isArray(in) {
		return m.refuse(in, "cannot be "+format+"-formatted, only array")
	}
	b := m.Grow(nil, 16*in.Len())
	for i, v := range in.Items() {
		if i > 0 {
			b = m.Add(b, separator)
		}
		switch {
		case v.IsContainer() && format == "sh":
			return m.refuse(v, "can not be escaped for shell")
		case v.IsContainer():
			return m.refuse(v, "is not valid in a csv row")
		case isString(v):
			b = m.Add(m.escape(m.Add(b, quote), v.Text(), replacement), quote)
		case format == "sh" || !v.IsNull() && (!isNumber(v) || !math.IsNaN(v.Float())):
			b = m.Add(b, m.JSON(v).Text())
		}
	}
	return m.Seal(b), nil
}

func (m *Machine) decodeURI(in Value) (Value, error) {
	b := m.Grow(nil, len(in.Text()))
	for s := in.Text(); ; s = s[2:] {
		m.Work(20)
		before, rest, found := strings.Cut(s, "%")
		if b, s = append(b, before...), rest; !found && utf8.Valid(b) {
			return m.Seal(b), nil
		}
		c, err := strconv.ParseUint(s[:min(2, len(s))], 16, 8)
		if err != nil || len(s) < 2 {
			return m.refuse(in, "is not a valid uri encoding")
		}
		b = append(b, byte(c))
	}
}

func (m *Machine) decodeBase64(in Value) (Value, error) {
	text, _, _ := strings.Cut(in.Text(), "=")
	m.Work(4 * len(text))
	if strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") != "" {
		return m.refuse(in, "is not valid base64 data")
	}
	b, err := base64.RawStdEncoding.AppendDecode(m.Grow(nil, len(text)), m.Add(nil, text))
	if err != nil {
		return m.refuse(in, "trailing base64 byte found")
	}
	return m.Clean(gnu.View(b)), nil
}
