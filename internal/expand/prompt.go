package expand

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/internal/strftime"
)

// Prompt decodes and expands text as PS1 is.
func (c *Context) Prompt(text string) string {
	expands := c.Shopts&state.PromptVars != 0
	b := c.newBuilder(toText)
	for {
		before, rest, found := strings.Cut(text, `\`)
		if b.write(before); !found {
			break
		}
		c.Work(100)
		decoded, n, literal := c.promptEscape(rest)
		if text = rest[n:]; literal && expands {
			b.escaped(decoded, "$`\\")
		} else {
			b.write(decoded)
		}
	}
	if !expands {
		return b.finish()
	}
	return c.Document(b.finish())
}

// promptEscape decodes the escape whose text starts s. If literal, the result
// must not be expanded.
func (c *Context) promptEscape(s string) (decoded string, n int, literal bool) {
	if s == "" {
		return `\`, 0, false
	}
	if i := strings.IndexByte("dtT@A", s[0]); i >= 0 {
		return c.formatNow([...]string{"%a %b %d", "%T", "%I:%M:%S", "%I:%M %p", "%R"}[i]), 1, false
	}
	if format, _, closed := strings.Cut(s, "}"); closed && strings.HasPrefix(s, "D{") {
		return c.formatNow(cmp.Or(format[2:], "%X")), len(format) + 1, true
	}
	if strings.IndexByte(`aenr\`, s[0]) >= 0 || len(s) >= 3 && strings.Trim(s[:3], "01234567") == "" {
		text, n, _ := printf.AppendEscape(nil, s, printf.Format)
		return strings.Trim(string(text), "\x00"), n, false
	}
	if text, ok := c.promptFact(s[0]); ok {
		return text, 1, true
	}
	return `\` + s[:1], 1, false
}

func (c *Context) promptFact(letter byte) (string, bool) {
	switch letter {
	case '[', ']':
		return "", true
	case 'u':
		return c.FS.User().Name, true
	case 'h':
		host, _, _ := strings.Cut(c.FS.Hostname(), ".")
		return host, true
	case 'H':
		return c.FS.Hostname(), true
	case 's':
		return path.Base(c.Zero), true
	case 'v':
		return state.Version[:3], true
	case 'V':
		return state.Version[:strings.IndexByte(state.Version, '(')], true
	case 'w':
		return c.Abbreviate(c.Dir), true
	case 'W':
		return path.Base(c.Abbreviate(c.Dir)), true
	case 'l':
		return "tty", true
	case 'j':
		return "0", true
	case '!', '#':
		return "1", true
	case '$':
		if c.FS.User().UID == 0 {
			return "#", true
		}
		return "$", true
	}
	return "", false
}

// Abbreviate writes the home directory as a tilde.
func (c *Context) Abbreviate(dir string) string {
	home, _ := c.Text(state.Home)
	if rest, ok := strings.CutPrefix(dir, home); ok && len(home) > 1 && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return dir
}

// Location is the time zone that TZ names.
func (c *Context) Location() *time.Location {
	name, _ := c.Peek("TZ", true)
	return dates.Zone(name)
}

// formatNow formats the shell's clock in its time zone.
func (c *Context) formatNow(format string) string {
	text, err := strftime.Append(&c.Meter, nil, format, c.Host.Now().In(c.Location()))
	state.Check(err)
	c.holdText(len(text))
	return string(text)
}
