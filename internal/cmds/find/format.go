package find

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/internal/strftime"
	"github.com/whelk-sh/whelk/vfs"
)

// piece is some text of a -printf format and the directive after it, if any.
type piece struct {
	text      []byte
	directive printf.Directive
	verb      string
}

func (p *parser) formatAction(out *command.Output, format string) predicate {
	if !p.check(p.Call.Meter.Reserve(100 * strings.Count(format, "%"))) {
		return always
	}
	f, pieces := p.finder, p.parseFormat(format)
	widest := 0
	for i := range pieces {
		widest = max(widest, pieces[i].directive.Size())
	}
	p.check(p.Call.Meter.Reserve(widest))
	p.cost += 50 * len(pieces)
	return func(e *filetree.Entry) bool {
		for i := 0; i < len(pieces) && f.err == nil; i++ {
			_, err := out.Write(f.appendDirective(append(out.AvailableBuffer(), pieces[i].text...), &pieces[i], e))
			f.check(err)
		}
		return true
	}
}

func (p *parser) parseFormat(format string) (pieces []piece) {
	var next piece
	for format != "" && p.err == nil {
		switch b, rest := format[0], format[1:]; {
		case b == '\\' && strings.HasPrefix(rest, "c"):
			format = ""
		case b == '\\' && rest != "" && strings.IndexByte(`abfnrtv\01234567`, rest[0]) >= 0:
			var n int
			next.text, n, _ = printf.AppendEscape(next.text, rest, printf.Format)
			format = rest[n:]
		case b == '\\':
			p.Call.Warn("warning: unrecognized escape `%s'", format[:min(2, len(format))])
			next.text, format = append(next.text, b), rest
		case b == '%' && strings.HasPrefix(rest, "%"):
			next.text, format = append(next.text, b), rest[1:]
		case b == '%':
			if format = p.parseDirective(&next, rest); next.verb != "" {
				pieces, next = append(pieces, next), piece{}
			}
		default:
			next.text, format = append(next.text, b), rest
		}
	}
	return append(pieces, next)
}

func (p *parser) parseDirective(next *piece, format string) (rest string) {
	rest = strings.TrimLeft(format, "-+ #0123456789.")
	flags, length := format[:len(format)-len(rest)], 1
	switch {
	case rest == "":
		p.fail("error: %% at end of format string")
		return ""
	case strings.IndexByte("{[(", rest[0]) >= 0:
		p.fail("error: the format directive `%%%c' is reserved for future use", rest[0])
	case strings.IndexByte("ABCT", rest[0]) >= 0 && len(rest) > 1:
		length = 2
	case strings.IndexByte("abcdDfFgGhHiklmMnpPsStuUyYZ", rest[0]) < 0:
		p.Call.Warn("warning: unrecognized format directive `%%%c'", rest[0])
		next.text = append(next.text, "%"+flags+rest[:1]...)
		return rest[1:]
	}
	next.directive, _ = printf.Parse(flags + "d")
	next.verb = rest[:length]
	return rest[length:]
}

func (f *finder) appendDirective(dst []byte, piece *piece, e *filetree.Entry) []byte {
	d := piece.directive
	switch piece.verb {
	case "":
		return dst
	case "d":
		return d.AppendInt(dst, int64(e.Depth))
	}
	text, ok := f.placeText(piece.verb[0], e)
	if ok {
		return d.AppendString(dst, text)
	}
	switch info := f.info(e); {
	case info == nil:
		return dst
	case piece.verb == "m":
		d.Verb = 'o'
		return d.AppendInt(dst, int64(info.Mode.Perm()))
	case piece.verb == "S":
		sparseness := 1.0
		if d.Verb = 'g'; info.Size > 0 {
			sparseness = float64(info.Blocks*512) / float64(info.Size)
		}
		return d.AppendFloat(dst, sparseness)
	default:
		return d.AppendString(dst, f.infoText(piece.verb, info))
	}
}

// placeText answers the directives that need no attributes.
func (f *finder) placeText(verb byte, e *filetree.Entry) (text string, ok bool) {
	switch verb {
	case 'p':
		return e.Path, true
	case 'f':
		if base := gnu.Base(e.Path); base != "/" && strings.HasSuffix(e.Path, "/") {
			return base + "/", true
		}
		return baseName(e), true
	case 'h':
		path := gnu.TrimSlashes(e.Path)
		if len(path) < 2 { // GNU's keeps the slashes after a name of one byte
			path = e.Path
		}
		if i := strings.LastIndexByte(path, '/'); i >= 0 {
			return path[:i], true
		}
		return ".", true
	case 'H':
		return f.root, true
	case 'P':
		return strings.TrimPrefix(e.Path[len(f.root):], "/"), true
	case 'l':
		return linkTarget(e), true
	case 'F':
		return systemType, true
	case 'Z':
		return "", true
	case 'y', 'Y':
		return typeText(e, verb == 'Y'), true
	}
	return "", false
}

func typeText(e *filetree.Entry, follow bool) string {
	mode := e.Type
	if follow && mode.IsSymlink() {
		info, err := e.Dir.Stat(e.Name)
		switch mode = info.Mode; {
		case errors.Is(err, vfs.ELOOP):
			return "L"
		case errors.Is(err, vfs.ENOENT), errors.Is(err, vfs.ENOTDIR):
			return "N"
		}
	}
	return typeLetters[mode>>12:][:1]
}

func (f *finder) infoText(verb string, info *vfs.Info) (text string) {
	if i := strings.Index("bDGiknsU", verb); i >= 0 && len(verb) == 1 {
		return strconv.FormatInt([...]int64{
			info.Blocks, int64(info.Dev), int64(info.GID), int64(info.Ino), (info.Blocks + 1) / 2, int64(info.Nlink), info.Size, int64(info.UID),
		}[i], 10)
	}
	switch verb {
	case "M":
		text = info.Mode.String()
	case "u":
		text, _ = gnu.UserName(f.Call.FS, info.UID)
	case "g":
		text, _ = gnu.GroupName(f.Call.FS, info.GID)
	case "a", "c", "t":
		text = f.formatTime(timeOf(info, verb[0]), "%a %b %e %H:%M:%S.%N0 %Y")
	default:
		text = f.formatTime(timeOf(info, "aBcm"[strings.IndexByte("ABCT", verb[0])]), timeFormat(verb[1:]))
	}
	return text
}

func timeFormat(letter string) string {
	switch letter {
	case "@":
		return "%s.%N0"
	case "+":
		return "%Y-%m-%d+%T.%N0"
	case "S", "T", "X":
		return "%" + letter + ".%N0"
	}
	return "%" + letter
}

func (f *finder) formatTime(t time.Time, format string) string {
	text, err := strftime.Append(f.Call.Meter, nil, format, t.In(f.timeZone()))
	f.check(err)
	return gnu.View(text)
}

// listAction is -ls, whose columns widen as needed and stay wide.
func (p *parser) listAction(out *command.Output) predicate {
	const recent = 6 * 30 * 24 * time.Hour
	f, widths := p.finder, [...]int{9, 6, 10, 3, 8, 8, 8}
	return func(e *filetree.Entry) bool {
		info := f.info(e)
		if info == nil {
			return true
		}
		for i, verb := range [...]string{"i", "k", "M", "n", "u", "g", "s"} {
			text := f.infoText(verb, info)
			if verb == "s" && info.Rdev != 0 {
				text = fmt.Sprintf("%3d, %3d", info.Rdev>>8, info.Rdev&0xff)
			}
			widths[i] = max(widths[i], len(text))
			d := printf.Directive{Width: widths[i], Precision: -1, Left: verb == "u" || verb == "g"}
			_, _ = out.Write(append(d.AppendString(out.AvailableBuffer(), text), ' '))
		}
		format := "%b %e  %Y "
		if age := f.now.Sub(info.Mtime); age <= recent && age >= -time.Hour {
			format = "%b %e %H:%M "
		}
		if out.Print(f.formatTime(info.Mtime, format), gnu.Escape.Quote(e.Path, false)); e.Type.IsSymlink() {
			out.Print(" -> ", gnu.Escape.Quote(linkTarget(e), false))
		}
		return f.check(out.WriteByte('\n'))
	}
}
