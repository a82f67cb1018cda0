package filetype

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// decodeText names the encoding of data, unless it is not text.
func decodeText(data string) (text string, encoding kind) {
	if known, ok := map[string]kind{
		"\xff\xfe": {description: "Unicode text, UTF-16, little-endian text", charset: "utf-16le"},
		"\xfe\xff": {description: "Unicode text, UTF-16, big-endian text", charset: "utf-16be"},
	}[data[:2]]; ok {
		data, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().String(data)
		encoding = known
	}
	high, c1 := false, false
	for _, b := range []byte(data) {
		if b < '\a' || b > '\r' && b < ' ' && b != 0x1b && b != 0x1a || b == 0x7f {
			return "", kind{}
		}
		high, c1 = high || b >= 0x80, c1 || b >= 0x80 && b < 0xa0
	}
	whole := data
	if len(data) == textSample { // it may end within a character
		whole = strings.TrimRightFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })
	}
	switch text, marked := strings.CutPrefix(data, "\xef\xbb\xbf"); {
	case encoding.charset != "":
		return data, encoding
	case !high:
		return data, kind{description: "ASCII text", charset: "us-ascii"}
	case marked && utf8.ValidString(whole):
		return text, kind{description: "Unicode text, UTF-8 (with BOM) text", charset: "utf-8"}
	case utf8.ValidString(whole):
		return data, kind{description: "Unicode text, UTF-8 text", charset: "utf-8"}
	case c1:
		return data, kind{description: "Non-ISO extended-ASCII text", charset: "unknown-8bit"}
	}
	return data, kind{description: "ISO-8859 text", charset: "iso-8859-1"}
}

// lineFacts lists what is unusual about the lines of a text.
func lineFacts(text string) (facts string) {
	longest := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > longest {
			longest = max(longest, utf8.RuneCountInString(line))
		}
	}
	if longest > 300 {
		facts = fmt.Sprintf(", with very long lines (%d)", longest)
	}
	var ends []string
	crlf := strings.Count(text, "\r\n")
	for i, n := range []int{crlf, strings.Count(text, "\r") - crlf, strings.Count(text, "\n") - crlf} {
		if n > 0 {
			ends = append(ends, []string{"CRLF", "CR", "LF"}[i])
		}
	}
	if list := strings.Join(ends, ", "); list != "LF" {
		facts += ", with " + cmp.Or(list, "no") + " line terminators"
	}
	if strings.Contains(text, "\x1b") {
		facts += ", with escape sequences"
	}
	if strings.Contains(text, "\b") {
		facts += ", with overstriking"
	}
	return facts
}

// byContent names the language of a text, which starts data and whose encoding and lines are described by form.
func byContent(data, text, form string) kind {
	encoding, _, _ := strings.Cut(form, ", with")
	executable := encoding + " executable" + form[len(encoding):]
	is := func(language, mime string) kind { return kind{description: language + ", " + form, mime: mime} }
	start := strings.ToLower(part(text, 0, 4096))
	startsLine := func(prefix string) bool {
		return strings.HasPrefix(text, prefix) || strings.Contains(text, "\n"+prefix)
	}
	first, second, _ := strings.Cut(strings.TrimSpace(data), "\n")
	second, _, _ = strings.Cut(second, "\n")
	switch {
	case strings.HasPrefix(text, "#!"):
		return byInterpreter(text, form, executable)
	case isJSON(data):
		return kind{description: "JSON text data", mime: "application/json"}
	case isJSON(first) && isJSON(second) && first[0] == second[0]:
		return kind{description: "New Line Delimited JSON text data", mime: "application/x-ndjson"}
	case isCSV(text):
		return kind{description: "CSV text", mime: "text/csv"}
	case strings.HasPrefix(start, "<svg"), strings.HasPrefix(start, "<?xml") && strings.Contains(start, "<svg"):
		return kind{description: "SVG Scalable Vector Graphics image", mime: "image/svg+xml"}
	case strings.HasPrefix(start, "<?xml version="):
		return is("XML "+part(start, 15, 3)+" document", "text/xml")
	case strings.HasPrefix(start, "<?php"):
		return is("PHP script", "text/x-php")
	case strings.Contains(start, "<!doctype html"), strings.Contains(start, "<html"), strings.Contains(start, "<head>"), strings.Contains(start, "<title>"):
		return is("HTML document", "text/html")
	case startsLine("--- ") && startsLine("+++ ") && startsLine("@@ ") && (strings.HasPrefix(text, "diff ") || strings.HasPrefix(text, "--- ")):
		return is("unified diff output", "text/x-diff")
	case strings.HasPrefix(text, "-----BEGIN CERTIFICATE-----"):
		return kind{description: "PEM certificate", mime: "text/plain"}
	case startsLine("#include") && (startsLine("class ") || startsLine("using namespace") || startsLine("namespace ") || startsLine("template")):
		return is("C++ source", "text/x-c++")
	case startsLine("#include"):
		return is("C source", "text/x-c")
	case startsLine("def ") && strings.Contains(text, "):"), startsLine("from ") && strings.Contains(text, " import "), startsLine("if __name__"):
		return kind{description: "Python script, " + executable, mime: "text/x-script.python"}
	}
	return kind{description: form, mime: "text/plain"}
}

func byInterpreter(text, form, executable string) kind {
	line, _, _ := strings.Cut(part(text, 2, 200), "\n")
	line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "/usr/bin/env "))
	program, _, _ := strings.Cut(line, " ")
	language, mime := "a "+line+" script", "text/plain"
	switch strings.TrimRight(gnu.Base(program), "0123456789.") {
	case "bash":
		language, mime = "Bourne-Again shell script", "text/x-shellscript"
	case "sh":
		if program != "sh" {
			language, mime = "POSIX shell script", "text/x-shellscript"
		}
	case "zsh":
		language, mime = "Paul Falstad's zsh script", "text/x-shellscript"
	case "python":
		language, mime = "Python script", "text/x-script.python"
	case "ruby":
		language, mime = "Ruby script", "text/x-ruby"
	case "awk":
		language, mime = "awk script", "text/x-awk"
	case "perl":
		return kind{description: "Perl script text executable", mime: "text/x-perl"}
	case "node":
		return kind{description: "Node.js script executable, " + form, mime: "application/javascript"}
	}
	return kind{description: language + ", " + executable, mime: mime}
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

// isCSV looks for three to ten lines with the same number of commas outside quotes.
func isCSV(text string) bool {
	lines, commas, want, quoted := 0, 0, 0, false
	for i := 0; i < len(text) && lines < 10; i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = !quoted
		case b == ',' && !quoted:
			commas++
		case b == '\n' && !quoted:
			if want = cmp.Or(want, commas); commas != want || commas == 0 {
				return false
			}
			lines, commas = lines+1, 0
		}
	}
	return lines > 2
}
