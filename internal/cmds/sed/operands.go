package sed

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/regex"
)

// delimited reads up to an unescaped delimiter.
func (p *parser) delimited(delimiter int, isRegex bool, unterminated string) string {
	if delimiter >= utf8.RuneSelf && p.flags&regex.Bytes == 0 {
		p.fail("delimiter character is not a single-byte character")
	}
	var b strings.Builder
	for {
		c := p.next()
		switch {
		case c == endOfScript || c == '\n':
			p.pos--
			p.fail("%s", unterminated)
		case c == delimiter:
			return b.String()
		case c == '[' && isRegex:
			start := p.pos - 1
			if !p.skipBracket() {
				p.fail("%s", unterminated)
			}
			b.WriteString(p.text[start:p.pos])
			continue
		case c != '\\':
		default:
			if c = p.next(); c == endOfScript {
				p.fail("%s", unterminated)
			} else if c != '\n' && (c != delimiter || !isRegex && c == '&') {
				b.WriteByte('\\')
			}
		}
		b.WriteByte(byte(c))
	}
}

// skipBracket passes over a bracket expression, in which the delimiter is ordinary.
func (p *parser) skipBracket() bool {
	for _, special := range "^]" {
		if p.next() != int(special) {
			p.pos--
		}
	}
	for {
		switch p.upTo("[]\n"); p.next() {
		case ']':
			return true
		case '[':
			if c := p.next(); c != ':' && c != '.' && c != '=' {
				p.pos--
			} else if name, _, ok := strings.Cut(p.text[p.pos:], string(rune(c))+"]"); ok {
				p.pos += len(name) + 2
			} else {
				p.pos = len(p.text)
			}
		default:
			return false
		}
	}
}

type textKind uint8

const (
	inText textKind = iota
	inRegex
	inReplacement
)

// unescape replaces the escapes that stand for characters. In plain text it also
// drops every other backslash.
func (p *parser) unescape(s string, kind textKind) string {
	before, rest, found := strings.Cut(s, `\`)
	if !found {
		return s
	}
	out := make([]byte, 0, len(s))
	for ; found && rest != ""; before, rest, found = strings.Cut(rest, `\`) {
		out = append(out, before...)
		c, size := p.escapedByte(rest)
		if size == 0 && kind != inText || size > 0 && kind == inReplacement && (c == '&' || c == '\\') {
			out = append(out, '\\')
		}
		out, rest = append(out, c), rest[max(size, 1):]
	}
	if out = append(out, before...); found {
		out = append(out, '\\')
	}
	return string(out)
}

// escapedByte reads the escape that s continues. The size is 0 if there is none.
func (p *parser) escapedByte(s string) (c byte, size int) {
	if i := strings.IndexByte("afnrtv", s[0]); i >= 0 {
		return "\a\f\n\r\t\v"[i], 1
	}
	base, digits := 10, 3
	switch s[0] {
	case 'c':
		if strings.HasPrefix(s, `c\\`) {
			return '\\' ^ 0x40, 3
		} else if strings.HasPrefix(s, `c\`) {
			p.fail(`recursive escaping after \c not allowed`)
		} else if len(s) > 1 {
			return strings.ToUpper(s[1:2])[0] ^ 0x40, 2
		}
		return s[0], 0
	case 'd':
	case 'o':
		base = 8
	case 'x':
		base, digits = 16, 2
	default:
		return s[0], 0
	}
	for size = min(digits+1, len(s)); size > 1; size-- {
		if n, err := strconv.ParseUint(s[1:size], base, 16); err == nil {
			return byte(n), size
		}
	}
	return s[0], 1
}

func (p *parser) substitution(in *instruction) {
	const unterminated = "unterminated `s' command"
	delimiter := p.next()
	pattern := p.delimited(delimiter, true, unterminated)
	s := &substitution{pieces: p.replacement(p.delimited(delimiter, false, unterminated))}
	in.subst = s
	s.matcher = p.compile(pattern, p.substitutionFlags(in))
	s.occurrence = max(s.occurrence, 1)
	for _, piece := range s.pieces {
		if s.matcher != nil && piece.group > s.matcher.Regexp().NumGroups() {
			p.fail("invalid reference \\%d on `s' command's RHS", piece.group)
		}
		s.usesGroups = s.usesGroups || piece.group > 0
	}
}

func (p *parser) substitutionFlags(in *instruction) (flags regex.Flags) {
	for s := in.subst; ; {
		switch c := p.nextNonBlank(); {
		case (c == 'i' || c == 'I') && !p.posix:
			flags |= regex.IgnoreCase
		case (c == 'm' || c == 'M') && !p.posix:
			flags |= regex.Multiline
		case c == 'e' && !p.posix:
			p.refuseInSandbox()
			s.execute, s.printsFirst, s.prints = true, s.prints, false
		case c == 'p' && s.prints, c == 'g' && s.global:
			p.fail("multiple `%c' options to `s' command", c)
		case c == 'p':
			s.prints = true
		case c == 'g':
			s.global = true
		case c == 'w':
			in.output = p.outputFile()
			return flags
		case isDigit(c):
			p.pos--
			p.occurrence(s)
		case c == '}' || c == '#' || c == '\r' && strings.HasPrefix(p.text[p.pos:], "\n"):
			p.pos--
			return flags
		case c == '\n' || c == ';' || c == endOfScript:
			return flags
		default:
			p.fail("unknown option to `s'")
		}
	}
}

func (p *parser) occurrence(s *substitution) {
	if s.occurrence != 0 {
		p.fail("multiple number options to `s' command")
	}
	n, _ := p.integer()
	if s.occurrence = int(min(n, math.MaxInt32)); n == 0 {
		p.fail("number option to `s' command may not be zero")
	}
}

func (p *parser) replacement(text string) (pieces []piece) {
	add := func(x piece) {
		p.check(p.call.Meter.Reserve(64))
		pieces = append(pieces, x)
	}
	for text = p.unescape(text, inReplacement); text != ""; {
		size := 2
		switch {
		case text[0] == '&':
			add(piece{})
			size = 1
		case text[0] != '\\' || len(text) == 1:
			if size = strings.IndexAny(text[1:], `&\`) + 1; size == 0 {
				size = len(text)
			}
			add(piece{text: text[:size], group: -1})
		case isDigit(int(text[1])):
			add(piece{group: int(text[1] - '0')})
		case strings.IndexByte("LUElu", text[1]) >= 0 && !p.posix:
			add(piece{group: -1, casing: text[1]})
		default:
			add(piece{text: text[1:2], group: -1})
		}
		text = text[size:]
	}
	return pieces
}

func (p *parser) transliteration(in *instruction) {
	const unterminated = "unterminated `y' command"
	delimiter := p.next()
	from := p.unescape(p.delimited(delimiter, false, unterminated), inText)
	to := p.unescape(p.delimited(delimiter, false, unterminated), inText)
	p.check(p.call.Meter.Reserve(512 + 64*len(from)))
	t := &transliteration{wide: map[string]string{}}
	for b := range t.narrow {
		t.narrow[b] = byte(b)
	}
	narrow := true
	for from != "" && to != "" {
		a, b := from[:p.charSize(from)], to[:p.charSize(to)]
		if _, seen := t.wide[a]; !seen {
			t.wide[a], t.narrow[a[0]] = b, b[0]
		}
		narrow = narrow && (p.flags&regex.Bytes != 0 || a[0] < utf8.RuneSelf && len(b) == 1)
		from, to = from[len(a):], to[len(b):]
	}
	if from != to {
		p.fail("strings for `y' command are different lengths")
	}
	if narrow {
		t.wide = nil
	}
	in.table = t
	p.endCommand()
}

func (o *options) charSize(s string) int {
	if o.flags&regex.Bytes != 0 {
		return 1
	}
	_, size := utf8.DecodeRuneInString(s)
	return max(size, 1)
}
