package diff

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// The colours of --color.
const (
	plain    = ""
	heading  = "\x1b[1m"
	removed  = "\x1b[31m"
	added    = "\x1b[32m"
	position = "\x1b[36m"
	reset    = "\x1b[0m"
)

// printer shows how two texts differ.
type printer struct {
	*differ
	*pair
	a, b textdiff.Text

	searched     int // lines already searched for the name of a function
	functionName []byte
}

func (p *printer) run() (differs bool, err error) {
	options := textdiff.Options{Horizon: max(p.horizon, p.context), Minimal: p.on["d"]}
	if p.normalises() {
		options.Key = p.key
	}
	edits, err := textdiff.Compare(p.Meter, p.a, p.b, options)
	if err != nil {
		return false, err
	}
	differs = slices.ContainsFunc(edits, func(e textdiff.Edit) bool { return !p.ignorable(e) })
	if p.on["q"] {
		if differs {
			return true, p.report("Files %s and %s differ\n", p.label(p.pair, 0), p.label(p.pair, 1))
		}
		return false, p.Meter.Check()
	}
	if !differs && p.style != "D" && (p.style != "y" || p.on["suppress-common-lines"]) {
		return false, p.Meter.Check()
	}
	if p.parent != nil {
		p.Stdout.Print("diff", p.switches, " ", quoteName(p.label(p.pair, 0)), " ", quoteName(p.label(p.pair, 1)), "\n")
	}
	if p.style == "u" || p.style == "c" {
		p.withContext(edits)
		return true, p.Stdout.Err()
	}
	edits = slices.DeleteFunc(edits, p.ignorable)
	switch p.style {
	case "y":
		p.sideBySide(edits)
	case "D":
		err = p.formatted(edits)
	case "e":
		slices.Reverse(edits)
		fallthrough
	default:
		for _, e := range edits {
			p.edit(e)
		}
	}
	if err == nil {
		err = p.Stdout.Err()
	}
	return differs, err
}

func quoteName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > 127 || r == '"' || r == '\\' }) {
		return gnu.C.Quote(name, false)
	}
	return name
}

func (p *printer) colored(color, text string) {
	if p.color {
		p.Stdout.Print(color, text, reset)
	} else {
		p.Stdout.Print(text)
	}
}

func (p *printer) pad(n int) {
	const blanks = "                                "
	for ; n > 0 && p.Stdout.Err() == nil; n -= len(blanks) {
		p.Stdout.Print(blanks[:min(n, len(blanks))])
	}
}

func (p *printer) text(line []byte) {
	if !p.showTabsAsSpaces {
		_, _ = p.Stdout.Write(line)
		return
	}
	column := 0
	for _, b := range line {
		switch {
		case b == '\t':
			n := p.tabSize - column%p.tabSize
			p.pad(n)
			column += n
			continue
		case b == '\r':
			column = 0
		case b == '\b':
			column = max(column-1, 0)
		case b >= ' ' && b < 127:
			column++
		}
		_ = p.Stdout.WriteByte(b)
	}
}

// line prints a line after its mark.
func (p *printer) line(color, mark string, line []byte) {
	body := chomp(line)
	if len(body) == 0 && p.bareEmptyLines {
		mark = strings.TrimRight(mark, " ")
	} else if p.initialTab && len(mark) > 0 {
		mark = strings.TrimSuffix(mark, " ") + "\t"
	}
	if p.color && color != plain {
		p.Stdout.Print(color, mark)
		p.text(body)
		p.Stdout.Print(reset, "\n"[:len(line)-len(body)])
	} else {
		_, _ = p.Stdout.WriteString(mark)
		p.text(line)
	}
	if len(body) == len(line) && mark != "" {
		p.Stdout.Print(textdiff.NoNewline)
	}
}

func (p *printer) lines(color, mark string, t textdiff.Text, r textdiff.Range) {
	for i := r.Start; i < r.End && p.Stdout.Err() == nil; i++ {
		p.line(color, mark, t.Line(i))
	}
}

// span writes a range as ed addresses it.
func span(r textdiff.Range, separator string) string {
	if r.Len() <= 1 {
		return strconv.Itoa(r.End)
	}
	return strconv.Itoa(r.Start+1) + separator + strconv.Itoa(r.End)
}

func verb(e textdiff.Edit) string {
	switch {
	case e.Old.Len() == 0:
		return "a"
	case e.New.Len() == 0:
		return "d"
	}
	return "c"
}

func (p *printer) edit(e textdiff.Edit) {
	switch p.style {
	case "":
		p.colored(position, span(e.Old, ",")+verb(e)+span(e.New, ","))
		p.Stdout.Print("\n")
		p.lines(removed, "< ", p.a, e.Old)
		if verb(e) == "c" {
			p.Stdout.Print("---\n")
		}
		p.lines(added, "> ", p.b, e.New)
	case "n":
		if e.Old.Len() > 0 {
			p.Stdout.Printf("d%d %d\n", e.Old.Start+1, e.Old.Len())
		}
		if e.New.Len() > 0 {
			p.Stdout.Printf("a%d %d\n", e.Old.End, e.New.Len())
		}
		p.lines(plain, "", p.b, e.New)
	case "f":
		p.Stdout.Print(verb(e), span(e.Old, " "), "\n")
		if p.lines(plain, "", p.b, e.New); e.New.Len() > 0 {
			p.Stdout.Print(".\n")
		}
	case "e":
		p.Stdout.Print(span(e.Old, ","), verb(e), "\n")
		for i := e.New.Start; i < e.New.End; i++ {
			// A lone dot would end the input, so it is entered doubled and then mended.
			line, last := p.b.Line(i), i == e.New.End-1
			switch {
			case string(line) != ".\n":
				if p.text(line); last {
					p.Stdout.Print(".\n")
				}
			case last:
				p.Stdout.Print("..\n.\ns/.//\n")
			default:
				p.Stdout.Print("..\n.\ns/.//\na\n")
			}
		}
	}
}

func (p *printer) withContext(edits []textdiff.Edit) {
	marks, layout := [2]string{"--- ", "+++ "}, "2006-01-02 15:04:05.000000000 -0700"
	if p.style == "c" {
		if marks = [2]string{"*** ", "--- "}; !p.UTF8() {
			layout = "Mon Jan _2 15:04:05 2006"
		}
	}
	for i, f := range p.files {
		title := p.label(p.pair, i)
		if i >= len(p.labels) {
			title = quoteName(title) + "\t" + f.info.Mtime.In(dates.ZoneOf(p.Call)).Format(layout)
		}
		p.colored(heading, marks[i]+title)
		p.Stdout.Print("\n")
	}
	for hunk := range textdiff.Hunks(edits, p.a.Len(), p.context, p.ignorable) {
		if p.style == "c" {
			p.Stdout.Print("***************")
			p.endHeader(hunk)
			p.contextHalf(hunk, 0)
			p.contextHalf(hunk, 1)
			continue
		}
		p.colored(position, hunk.Header())
		p.endHeader(hunk)
		for mark, line := range hunk.Lines(p.a, p.b) {
			switch mark {
			case '-':
				p.line(removed, "-", line)
			case '+':
				p.line(added, "+", line)
			default:
				p.line(plain, " ", line)
			}
		}
	}
}

// endHeader ends a hunk's first line, naming the function that it lies in if asked to.
func (p *printer) endHeader(hunk textdiff.Hunk) {
	for i := hunk.Old.Start - 1; p.function != nil && i >= p.searched; i-- {
		line := chomp(p.a.Line(i))
		if ok, err := p.function.MatchString(p.Meter, gnu.View(line)); ok || err != nil {
			line = bytes.TrimLeft(line, spaces)
			p.functionName = bytes.TrimRight(line[:min(len(line), 40)], spaces)
			break
		}
	}
	if p.searched = hunk.Old.Start; p.functionName != nil {
		p.Stdout.Print(" ", string(p.functionName))
	}
	p.Stdout.Print("\n")
}

func (p *printer) contextHalf(hunk textdiff.Hunk, side int) {
	text, whole, color, mark, frame := p.a, hunk.Old, removed, "- ", "****"
	part := func(e textdiff.Edit) textdiff.Range { return e.Old }
	if side == 1 {
		text, whole, color, mark, frame = p.b, hunk.New, added, "+ ", "----"
		part = func(e textdiff.Edit) textdiff.Range { return e.New }
	}
	p.colored(position, frame[1:]+" "+span(whole, ",")+" "+frame)
	p.Stdout.Print("\n")
	if !slices.ContainsFunc(hunk.Edits, func(e textdiff.Edit) bool { return part(e).Len() > 0 }) {
		return
	}
	for _, e := range hunk.Edits {
		p.lines(color, "  ", text, textdiff.Range{Start: whole.Start, End: part(e).Start})
		if whole.Start = part(e).End; verb(e) == "c" {
			p.lines(color, "! ", text, part(e))
		} else {
			p.lines(color, mark, text, part(e))
		}
	}
	p.lines(color, "  ", text, whole)
}

// groups calls visit on each run of common lines and each edit, in order.
func (p *printer) groups(edits []textdiff.Edit, visit func(e textdiff.Edit, common bool)) {
	var i, j int
	common := func(untilI, untilJ int) {
		if i < untilI || j < untilJ {
			visit(textdiff.Edit{Old: textdiff.Range{Start: i, End: untilI}, New: textdiff.Range{Start: j, End: untilJ}}, true)
		}
	}
	for _, e := range edits {
		common(e.Old.Start, e.New.Start)
		visit(e, false)
		i, j = e.Old.End, e.New.End
	}
	common(p.a.Len(), p.b.Len())
}
