package rg

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/gnu"
)

type report uint8

const (
	reportLines report = iota
	reportJSON
	reportCount
	reportFiles
	reportFilesWithout
	reportNothing
)

const (
	resetColor  = "\x1b[0m"
	pathColor   = "\x1b[35m"
	numberColor = "\x1b[32m"
	matchColor  = "\x1b[1m\x1b[31m"
)

type span struct{ start, end int }

type printer struct {
	report                                   report
	lineEnd                                  byte
	named, numbered, columns, offsets        bool
	heading, colored, only, perMatch, trims  bool
	countsMatches, tallies, locates, flushes bool

	path     string
	file     stats
	begun    bool // something of this file has been printed
	printed  bool // something of any file has
	spans    []span
	groups   []int
	replaced []byte
}

func (r *ripgrep) preparePrinter(paths []string) {
	on, terminal := r.on, search.ToTerminal(r.call)
	switch {
	case on["json"]:
		r.report = reportJSON
	case on["q"]:
		r.report = reportNothing
	case on["c"] || on["count-matches"]:
		r.report = reportCount
		r.countsMatches = !on["v"] && (on["count-matches"] || on["o"] || on["U"])
	case on["l"]:
		r.report = reportFiles
	case on["files-without-match"]:
		r.report = reportFilesWithout
	}
	if !on["null-data"] {
		r.lineEnd = '\n'
	}
	r.fromStdin = len(paths) == 0 && !on["files"] && r.stdinIsReadable()
	r.only, r.perMatch, r.offsets, r.trims, r.flushes = on["o"], on["vimgrep"], on["b"], on["trim"], on["line-buffered"]
	r.named = !on["I"] && (on["H"] || r.perMatch || len(paths) > 1 || len(paths) == 0 && !r.fromStdin || len(paths) == 1 && r.isDir(paths[0]))
	r.columns = !on["no-column"] && (on["column"] || r.perMatch)
	r.numbered = !on["N"] && (on["n"] || on["column"] || r.perMatch || on["json"] || terminal && !r.fromStdin)
	r.heading = !on["no-heading"] && !r.perMatch && (on["heading"] || terminal)
	r.colored = r.color == "always" || r.color == "ansi" || r.color == "auto" && terminal && !r.perMatch && r.call.Getenv("NO_COLOR") == ""
	r.tallies = r.countsMatches || on["stats"] || on["json"]
	r.locates = r.tallies || r.only || r.perMatch || r.columns || r.colored || r.replacement != nil
}

func (r *ripgrep) write(texts ...string) {
	for _, text := range texts {
		r.file.BytesPrinted += int64(len(text))
	}
	r.call.Stdout.Print(texts...)
}

func (r *ripgrep) flush() error {
	if r.flushes {
		return r.call.Stdout.Flush()
	}
	return r.call.Stdout.Err()
}

func (r *ripgrep) paint(color, text string) {
	if r.colored {
		r.write(resetColor, color, text, resetColor)
	} else {
		r.write(text)
	}
}

func (r *ripgrep) beginFile(path string) {
	if path == "-" {
		path = "<stdin>"
	} else if r.pathMark != "" {
		path = strings.ReplaceAll(path, "/", r.pathMark)
	}
	r.path, r.file, r.begun = path, stats{}, false
}

func (r *ripgrep) printPath(mark string) {
	if r.on["0"] {
		mark = "\x00"
	}
	r.paint(pathColor, r.path)
	r.write(mark)
}

func (r *ripgrep) show(l *search.Line) error {
	text, err := r.locate(l)
	if err != nil {
		return err
	}
	if l.Selected && r.tallies {
		r.file.Matches += int64(len(r.spans))
		r.file.MatchedLines += int64(strings.Count(l.Body(), string(rune(r.lineEnd))) + 1)
	}
	switch r.report {
	case reportJSON:
		r.printLineJSON(l)
	case reportLines:
		r.printBreak(l)
		r.printLines(l, text)
	}
	return r.flush()
}

// locate returns the line as it is to be printed, and puts its matches in r.spans.
func (r *ripgrep) locate(l *search.Line) (string, error) {
	r.spans, r.replaced = r.spans[:0], r.replaced[:0]
	if !r.locates || l.Selected == r.searcher.Invert {
		return l.Body(), nil
	}
	replaces, copied := r.replacement != nil && r.report == reportLines, l.Start
	for from, lastEnd := l.Start, -1; from <= l.End; {
		groups, err := r.searcher.Matcher.Find(l.Text, from, r.groups)
		if err != nil {
			return "", err
		} else if groups == nil || groups[0] > l.End {
			break
		}
		start, end := groups[0], groups[1]
		if r.groups, from = groups, end; start == end {
			_, size := utf8.DecodeRuneInString(l.Text[end:])
			if from += max(size, 1); end == lastEnd {
				continue
			}
		}
		if end == l.End && end > start && l.Text[end-1] == '\r' && r.on["crlf"] {
			end, groups[1] = end-1, end-1
		}
		match := span{start - l.Start, end - l.Start}
		if lastEnd = end; replaces {
			match, err = r.replace(l.Text, copied)
			copied = end
		}
		if err == nil {
			r.spans, err = budget.Grow(r.call.Meter, r.spans, 1, 16)
		}
		if err != nil {
			return "", err
		}
		r.spans = append(r.spans, match)
	}
	if !replaces {
		return l.Body(), nil
	}
	err := r.addReplaced(l.Text[min(copied, l.End):l.End])
	return strings.TrimSuffix(gnu.View(r.replaced), string(rune(r.lineEnd))), err
}

func (r *ripgrep) addReplaced(text string) (err error) {
	if r.replaced, err = budget.Grow(r.call.Meter, r.replaced, len(text), 1); err != nil {
		return err
	}
	r.replaced = append(r.replaced, text...)
	return r.call.Meter.Work(len(text) + 10)
}

// replace adds the text from copied up to the match, then its replacement.
func (r *ripgrep) replace(text string, copied int) (span, error) {
	err := r.addReplaced(text[copied:r.groups[0]])
	start := len(r.replaced)
	for rest := *r.replacement; rest != "" && err == nil; {
		var piece string
		piece, rest = r.nextPiece(text, rest)
		err = r.addReplaced(piece)
	}
	return span{start, len(r.replaced)}, err
}

func (r *ripgrep) nextPiece(text, template string) (piece, rest string) {
	if i := strings.IndexByte(template, '$'); i < 0 {
		return template, ""
	} else if i > 0 {
		return template[:i], template[i:]
	}
	tail, braced := strings.CutPrefix(template[1:], "{")
	rest = strings.TrimLeft(tail, "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	name, closed := tail[:len(tail)-len(rest)], true
	if braced {
		rest, closed = strings.CutPrefix(rest, "}")
	}
	if name == "" || !closed {
		return "$", strings.TrimPrefix(template[1:], "$")
	}
	for i := 0; 2*i < len(r.groups); i++ {
		if r.groups[2*i] >= 0 && (name == strconv.Itoa(i) || name == r.searcher.Regexp.GroupName(i)) {
			return text[r.groups[2*i]:r.groups[2*i+1]], rest
		}
	}
	return "", rest
}

// printBreak parts a line from what came before it, in this file or the last.
func (r *ripgrep) printBreak(l *search.Line) {
	switch {
	case !r.begun && r.heading && r.printed:
		r.write("\n")
	case l.Detached && r.printed && r.before+r.after > 0 && !r.on["no-context-separator"]:
		r.write(r.contextBreak, string(rune(r.lineEnd)))
	}
	if !r.begun && r.heading && r.named {
		r.printPath("\n")
	}
	r.begun, r.printed = true, true
}

func (r *ripgrep) printLines(l *search.Line, text string) {
	spans, number := r.spans, l.Number
	for start := 0; start <= len(text); number++ {
		end := len(text)
		if n := strings.IndexByte(text[start:], r.lineEnd); n >= 0 {
			end = start + n
		}
		for len(spans) > 0 && spans[0].end <= start && spans[0].start < start {
			spans = spans[1:]
		}
		n := 0
		for n < len(spans) && spans[n].start <= end {
			n++
		}
		r.printLine(l, number, text, span{start, end}, spans[:n])
		start = end + 1
	}
}

func (r *ripgrep) printLine(l *search.Line, number int64, text string, line span, matches []span) {
	if len(r.spans) == 0 || !r.only && !r.perMatch {
		column := 0
		if len(r.spans) > 0 {
			column = r.spans[0].start + 1
		}
		r.printPrelude(l, number, column, line.start)
		r.printText(text, line, matches)
		return
	}
	for i, m := range matches {
		part := span{max(m.start, line.start), min(m.end, line.end)}
		switch {
		case r.only && (part.start < part.end || !r.searcher.Multiline):
			r.printPrelude(l, number, m.start+1, m.start)
			r.printText(text, part, matches[i:i+1])
		case !r.only && m.start >= line.start:
			r.printPrelude(l, number, m.start-line.start+1, m.start)
			r.printText(text, line, matches[i:i+1])
		}
	}
}

func (r *ripgrep) printPrelude(l *search.Line, number int64, column, offset int) {
	mark := r.contextMark
	if l.Selected {
		mark = r.matchMark
	}
	if r.named && !r.heading {
		r.printPath(mark)
	}
	field := func(wanted bool, color string, n int64) {
		if wanted {
			r.paint(color, strconv.FormatInt(n, 10))
			r.write(mark)
		}
	}
	field(r.numbered, numberColor, number)
	field(r.columns && column > 0, "", int64(column))
	field(r.offsets, "", l.Offset+int64(offset))
}

func (r *ripgrep) printText(text string, part span, matches []span) {
	width := part.end - part.start
	if !r.only {
		width++ // ripgrep counts the terminator
	}
	if r.trims {
		part.start = part.end - len(strings.TrimLeft(text[part.start:part.end], " \t\v\f\r"))
	}
	notice := ""
	if r.maxColumns > 0 && int64(width) > r.maxColumns {
		part.end, notice = r.shorten(text, part, matches)
	}
	for _, m := range matches {
		if start, end := max(m.start, part.start), min(m.end, part.end); r.colored && start < end {
			r.write(text[part.start:start])
			r.paint(matchColor, text[start:end])
			part.start = end
		}
	}
	if r.only && r.on["crlf"] {
		notice += "\r"
	}
	r.write(text[part.start:part.end], notice, string(rune(r.lineEnd)))
}

// shorten returns where to cut a line that is too long, and what to say there.
func (r *ripgrep) shorten(text string, part span, matches []span) (end int, notice string) {
	if end = part.start; !r.on["max-columns-preview"] {
		switch {
		case len(matches) > 0 && !r.only:
			return end, "[Omitted long line with " + strconv.Itoa(len(r.spans)) + " matches]"
		case r.searcher.Line().Selected:
			return end, "[Omitted long matching line]"
		}
		return end, "[Omitted long context line]"
	}
	for n := int64(0); n < r.maxColumns && end < part.end; n++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	hidden := 0
	for _, m := range matches {
		if m.start >= end {
			hidden++
		}
	}
	switch {
	case len(matches) == 0:
		return end, " [... omitted end of long line]"
	case hidden == 1:
		return end, " [... 1 more match]"
	}
	return end, " [... " + strconv.Itoa(hidden) + " more matches]"
}
