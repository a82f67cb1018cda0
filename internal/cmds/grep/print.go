package grep

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/vfs"
)

type printer struct {
	palette
	name       string // of the file being searched
	named      bool
	lineEnd    byte
	utf8       bool
	width      int  // of numbers, under -T
	printed    bool // a line has been, from any file
	suppressed bool // a line of this file was not text
}

// palette holds the terminal codes of GREP_COLORS. All are empty without --color.
type palette struct {
	selectedMatch, contextMatch string
	selectedLine, contextLine   string
	fileName, number, offset    string
	punctuation                 string
	erase                       string
	reversed                    bool
}

func readPalette(c *command.Call) palette {
	p := palette{selectedMatch: "01;31", contextMatch: "01;31", fileName: "35", number: "32", offset: "32", punctuation: "36", erase: "\x1b[K"}
	settings := c.Getenv("GREP_COLORS")
	if legacy := c.Getenv("GREP_COLOR"); legacy != "" {
		settings = "mt=" + legacy + ":" + settings
	}
	for setting := range strings.SplitSeq(settings, ":") {
		name, code, _ := strings.Cut(setting, "=")
		if strings.Trim(code, "0123456789;") != "" {
			break
		}
		switch name {
		case "mt":
			p.selectedMatch, p.contextMatch = code, code
		case "ms":
			p.selectedMatch = code
		case "mc":
			p.contextMatch = code
		case "sl":
			p.selectedLine = code
		case "cx":
			p.contextLine = code
		case "fn":
			p.fileName = code
		case "ln":
			p.number = code
		case "bn":
			p.offset = code
		case "se":
			p.punctuation = code
		case "rv":
			p.reversed = true
		case "ne":
			p.erase = ""
		}
	}
	return p
}

func (g *grep) alignTo(info vfs.Info) {
	largest := int64(math.MaxInt64)
	if info.Mode.IsRegular() {
		if largest = info.Size; g.numbered {
			largest++
		}
	}
	if g.tabbed {
		g.width = len(strconv.FormatInt(largest, 10))
	}
}

func (g *grep) startColor(code string) {
	if code != "" {
		g.call.Stdout.Print("\x1b[", code, "m", g.erase)
	}
}

func (g *grep) paint(code, text string) {
	if code == "" {
		_, _ = g.call.Stdout.WriteString(text) // the error sticks
		return
	}
	g.startColor(code)
	g.call.Stdout.Print(text, "\x1b[m", g.erase)
}

func (g *grep) printName(mark string) {
	g.paint(g.fileName, g.name)
	switch {
	case g.nulAfterName:
		g.paint("", "\x00")
	case mark == "\n":
		g.paint("", mark)
	default:
		g.paint(g.punctuation, mark)
	}
}

func (g *grep) printNumber(code string, n int64, mark string) {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	if out := g.call.Stdout; code == "" && g.width == 0 {
		_, _ = out.Write(append(out.AvailableBuffer(), digits...))
	} else {
		g.paint(code, strings.Repeat(" ", max(g.width-len(digits), 0))+string(digits))
	}
	g.paint(g.punctuation, mark)
}

// printHead prints what precedes text, unless text is not fit to be printed.
func (g *grep) printHead(l *search.Line, offset int64, text string) bool {
	if !g.isText(text) {
		g.suppressed = true
		return false
	}
	mark := "-"
	if l.Selected {
		mark = ":"
	}
	if g.named {
		g.printName(mark)
	}
	if g.numbered {
		g.printNumber(g.number, l.Number, mark)
	}
	if g.offsets {
		g.printNumber(g.offset, offset, mark)
	}
	if g.tabbed && text != "" && (g.named || g.numbered || g.offsets) {
		g.paint("", "\t")
	}
	return true
}

func (g *grep) isText(s string) bool {
	return !g.utf8 || g.binary == search.Text || utf8.ValidString(s)
}

func (g *grep) endLine() error {
	if g.lineBuffered {
		return g.call.Stdout.Flush()
	}
	return g.call.Stdout.Err()
}

func (g *grep) show(l *search.Line) error {
	if l.Detached && g.printed && (g.before >= 0 || g.after >= 0) && !g.noSeparator {
		g.paint(g.punctuation, g.separator)
		g.paint("", "\n")
	}
	g.printed = true
	var err error
	switch {
	case g.only:
		err = g.printMatches(l)
	case g.printHead(l, l.Offset, l.Text):
		if g.color {
			err = g.printColored(l)
		} else {
			g.paint("", l.Text)
		}
		_ = g.call.Stdout.WriteByte(g.lineEnd)
	case g.searcher.Runs:
		for line := range strings.SplitSeq(l.Text, string(rune(g.lineEnd))) {
			if g.isText(line) {
				g.call.Stdout.Print(line, string(rune(g.lineEnd)))
			}
		}
	}
	if err != nil {
		return err
	}
	return g.endLine()
}

// nextMatch finds a match that is not empty. Only lines that match have any.
func (g *grep) nextMatch(l *search.Line, from int) (start, end int, err error) {
	for l.Selected != g.invert && from < len(l.Text) {
		if start, end, err = g.searcher.Matcher.Span(l.Text, from); start < end || start < 0 {
			return start, end, err
		}
		if from = end + 1; g.utf8 {
			for from < len(l.Text) && !utf8.RuneStart(l.Text[from]) {
				from++
			}
		}
	}
	return -1, -1, nil
}

func (g *grep) matchColor(l *search.Line) string {
	if l.Selected {
		return g.selectedMatch
	}
	return g.contextMatch
}

func (g *grep) printMatches(l *search.Line) error {
	for from := 0; ; {
		start, end, err := g.nextMatch(l, from)
		if start < 0 || err != nil || !g.printHead(l, l.Offset+int64(start), l.Text[start:end]) {
			return err
		}
		g.paint(g.matchColor(l), l.Text[start:end])
		_ = g.call.Stdout.WriteByte(g.lineEnd)
		from = end
	}
}

func (g *grep) printColored(l *search.Line) error {
	lineColor, from := g.contextLine, 0
	if l.Selected != (g.invert && g.reversed) {
		lineColor = g.selectedLine
	}
	for g.matchColor(l) != "" {
		start, end, err := g.nextMatch(l, from)
		if err != nil {
			return err
		} else if start < 0 {
			break
		}
		g.startColor(lineColor)
		g.paint("", l.Text[from:start])
		g.paint(g.matchColor(l), l.Text[start:end])
		from = end
	}
	tail := strings.TrimSuffix(l.Text[from:], "\r")
	if tail != "" {
		g.paint(lineColor, tail)
	}
	g.paint("", l.Text[from+len(tail):])
	return nil
}
