package rg

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
)

// stats are the figures of --stats and --json. Times are always given as zero.
type stats struct {
	Searches, WithMatch, BytesSearched, BytesPrinted, MatchedLines, Matches int64
}

func (s *stats) end(result search.Result) {
	s.Searches, s.WithMatch, s.BytesSearched = 1, min(result.Selected, 1), result.Read
}

func (s *stats) add(t stats) {
	s.Searches += t.Searches
	s.WithMatch += t.WithMatch
	s.BytesSearched += t.BytesSearched
	s.BytesPrinted += t.BytesPrinted
	s.MatchedLines += t.MatchedLines
	s.Matches += t.Matches
}

func (r *ripgrep) printf(format string, args ...any) { r.write(fmt.Sprintf(format, args...)) }

// printData writes text as a JSON object: as a string if it can be one.
func (r *ripgrep) printData(text string) {
	if !utf8.ValidString(text) {
		r.write(`{"bytes":"`, base64.StdEncoding.EncodeToString([]byte(text)), `"}`)
		return
	}
	r.write(`{"text":"`)
	start := 0
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			r.write(text[start:i], jsonEscape(c))
			start = i + 1
		}
	}
	r.write(text[start:], `"}`)
}

func jsonEscape(c byte) string {
	const plain, escaped = "\"\\\b\f\n\r\t", `\"\\\b\f\n\r\t`
	for i := range len(plain) {
		if plain[i] == c {
			return escaped[2*i : 2*i+2]
		}
	}
	return fmt.Sprintf(`\u%04x`, c)
}

func (r *ripgrep) beginMessage(kind string) {
	r.write(`{"type":"`, kind, `","data":{"path":`)
	r.printData(r.path)
}

func (r *ripgrep) printLineJSON(l *search.Line) {
	if r.on["q"] {
		return
	}
	if !r.begun {
		r.begun = true
		r.beginMessage("begin")
		r.write("}}\n")
	}
	kind, text, number := "context", l.Body(), "null"
	if l.Selected {
		kind = "match"
	}
	if !l.Unended {
		text += string(rune(r.lineEnd))
	}
	if r.numbered {
		number = fmt.Sprint(l.Number)
	}
	r.beginMessage(kind)
	r.write(`,"lines":`)
	r.printData(text)
	r.printf(`,"line_number":%s,"absolute_offset":%d,"submatches":[`, number, l.Offset)
	for i, m := range r.spans {
		r.write(","[:min(i, 1)], `{"match":`)
		r.printData(text[m.start:m.end])
		r.printf(`,"start":%d,"end":%d}`, m.start, m.end)
	}
	r.write("]}}\n")
}

func (r *ripgrep) printEndJSON(result search.Result) {
	if !r.begun {
		return
	}
	s, binaryAt := r.file, "null"
	if result.BinaryAt >= 0 {
		binaryAt = fmt.Sprint(result.BinaryAt)
	}
	r.beginMessage("end")
	r.printf(`,"binary_offset":%s,"stats":{"elapsed":{"secs":0,"nanos":0,"human":"0.000000s"},"searches":%d,"searches_with_match":%d,`+
		`"bytes_searched":%d,"bytes_printed":%d,"matched_lines":%d,"matches":%d}}}`+"\n",
		binaryAt, s.Searches, s.WithMatch, s.BytesSearched, s.BytesPrinted, s.MatchedLines, s.Matches)
}

func (r *ripgrep) printSummary() {
	const noTime = `{"human":"0.000000s","nanos":0,"secs":0}`
	switch s := r.total; {
	case r.on["files"]:
	case r.on["json"]:
		r.printf(`{"data":{"elapsed_total":%s,"stats":{"bytes_printed":%d,"bytes_searched":%d,"elapsed":%[1]s,"matched_lines":%[4]d,`+
			`"matches":%d,"searches":%d,"searches_with_match":%d}},"type":"summary"}`+"\n",
			noTime, s.BytesPrinted, s.BytesSearched, s.MatchedLines, s.Matches, s.Searches, s.WithMatch)
	case r.on["stats"]:
		r.printf("\n%d matches\n%d matched lines\n%d files contained matches\n%d files searched\n%d bytes printed\n%d bytes searched\n"+
			"0.000000 seconds spent searching\n0.000000 seconds\n",
			s.Matches, s.MatchedLines, s.WithMatch, s.Searches, s.BytesPrinted, s.BytesSearched)
	}
}
