// Package gnu holds the conventions that GNU's file and text tools share: how they
// quote names, read and print sizes, order versions and go through their inputs.
package gnu

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/chars"
)

// Style is a way to quote a name, called as in ls --quoting-style.
type Style string

// The styles.
const (
	Literal           Style = "literal"
	Shell             Style = "shell"
	ShellAlways       Style = "shell-always"
	ShellEscape       Style = "shell-escape"
	ShellEscapeAlways Style = "shell-escape-always"
	C                 Style = "c"
	CMaybe            Style = "c-maybe"
	Escape            Style = "escape"
	Locale            Style = "locale"
	CLocale           Style = "clocale"
)

// StyleNames lists the styles.
func StyleNames() []string {
	return strings.Fields("literal shell shell-always shell-escape shell-escape-always c c-maybe escape locale clocale")
}

// StyleOf is the style that a command's QUOTING_STYLE variable names, or otherwise.
func StyleOf(c *command.Call, otherwise Style) Style {
	if name := c.Getenv("QUOTING_STYLE"); name != "" && slices.Contains(StyleNames(), name) {
		return Style(name)
	}
	return otherwise
}

// Quote writes a file's name as it stands within a message: 'name'.
func Quote(name string) string { return ShellEscapeAlways.Quote(clip(name), true) }

// Name writes a file's name as it stands before a colon: quoted only if need be.
func Name(name string) string {
	if name = clip(name); strings.Contains(name, ":") {
		return Quote(name)
	}
	return ShellEscape.Quote(name, true)
}

// Curly writes an argument as it stands within a message: ‘text’.
func Curly(text string) string { return Locale.Quote(clip(text), true) }

// clip keeps a message small, since escapes can make an argument four times as long.
func clip(text string) string {
	const longest = 16 << 10
	if len(text) > longest {
		return text[:longest] + "..."
	}
	return text
}

// Quote writes name in this style. Outside a UTF-8 locale only ASCII is printable.
func (s Style) Quote(name string, isUTF8 bool) string {
	switch s {
	case Shell, ShellAlways, ShellEscape, ShellEscapeAlways:
		return quoteShell(name, s == ShellAlways || s == ShellEscapeAlways, s == ShellEscape || s == ShellEscapeAlways, isUTF8)
	case C, CMaybe:
		if escaped := escapeC(name, `"`, isUTF8); s == C || escaped != strings.ReplaceAll(name, `\`, `\\`) {
			return `"` + escaped + `"`
		}
	case Escape:
		return escapeC(name, " ", isUTF8)
	case Locale, CLocale:
		switch {
		case isUTF8:
			return "‘" + escapeC(name, "’", true) + "’"
		case s == Locale:
			return "'" + escapeC(name, "'", false) + "'"
		}
		return C.Quote(name, false)
	case Literal:
	}
	return name
}

// next returns the first character of s, and whether it is printable.
func next(s string, isUTF8 bool) (char string, printable bool) {
	if s[0] < utf8.RuneSelf || !isUTF8 {
		return s[:1], s[0] >= ' ' && s[0] < 0x7f
	}
	r, size := utf8.DecodeRuneInString(s)
	return s[:size], size > 1 && chars.IsPrint(r)
}

func appendEscapes(dst []byte, char string) []byte {
	for i := range len(char) {
		if at := strings.IndexByte("\a\b\t\n\v\f\r", char[i]); at >= 0 {
			dst = append(dst, '\\', "abtnvfr"[at])
		} else {
			dst = append(dst, '\\', '0'+char[i]>>6, '0'+char[i]>>3&7, '0'+char[i]&7)
		}
	}
	return dst
}

func escapeC(s, special string, isUTF8 bool) string {
	out := make([]byte, 0, len(s))
	for s != "" {
		char, printable := next(s, isUTF8)
		switch s = s[len(char):]; {
		case !printable:
			out = appendEscapes(out, char)
		case char == `\` || char == special:
			out = append(append(out, '\\'), char...)
		default:
			out = append(out, char...)
		}
	}
	return string(out)
}

func quoteShell(name string, always, escapes, isUTF8 bool) string {
	unprintable := escapes && HideControls(name, isUTF8) != name
	if !always && !unprintable && !needsShellQuotes(name) {
		return name
	}
	if !unprintable && strings.Contains(name, "'") && !strings.ContainsAny(name, "!\"$&()*;<=>?[\\^`|\t\n\r") &&
		!strings.ContainsAny(name[1:], "#~{}") {
		return `"` + name + `"`
	}
	out, inEscape := []byte{'\''}, false
	for name != "" {
		char, printable := next(name, isUTF8)
		switch name = name[len(char):]; {
		case !printable && escapes:
			if !inEscape {
				out = append(out, "'$'"...)
			}
			out, inEscape = appendEscapes(out, char), true
		case char == "'":
			out, inEscape = append(out, `'\''`...), false
		case inEscape:
			out, inEscape = append(append(out, "''"...), char...), false
		default:
			out = append(out, char...)
		}
	}
	return string(append(out, '\''))
}

func needsShellQuotes(name string) bool {
	return name == "" || name == "{" || name == "}" || name[0] == '#' || name[0] == '~' ||
		strings.ContainsAny(name, " !\"$&'()*;<=>?[\\^`|\t\n\r")
}

// HideControls puts a question mark for each character that cannot be printed.
func HideControls(s string, isUTF8 bool) string {
	var out []byte
	for rest := s; rest != ""; {
		char, printable := next(rest, isUTF8)
		if !printable && out == nil {
			out = append(make([]byte, 0, len(s)), s[:len(s)-len(rest)]...)
		}
		if rest = rest[len(char):]; !printable {
			out = append(out, '?')
		} else if out != nil {
			out = append(out, char...)
		}
	}
	if out == nil {
		return s
	}
	return string(out)
}

// RuneWidth is the columns that r takes on a terminal; none if it cannot be printed.
func RuneWidth(r rune) int {
	switch {
	case r < 0x300:
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return 0
		}
		return 1
	case !chars.IsPrint(r) || unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || r >= 0x1160 && r <= 0x11ff:
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width is the columns that s takes on a terminal.
func Width(s string) (columns int) {
	for _, r := range s {
		if r >= ' ' && r < 0x7f {
			columns++
		} else {
			columns += RuneWidth(r)
		}
	}
	return columns
}
