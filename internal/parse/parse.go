// Package parse turns shell source into syntax trees, one complete line at a time.
//
// The grammar of commands is mvdan.cc/sh/v3/syntax's. Words are cut here first,
// and that parser sees a placeholder for each, because bash treats words as
// bytes, replaces aliases as it reads, and parses arithmetic and subscripts only
// after expanding them. The same pass bounds nesting and charges the budget.
package parse

import (
	"fmt"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
)

// Error is a syntax error, in bash's words.
type Error struct {
	Line    int
	Message string
	Source  string // the line at fault, if bash would show it
	// Recoverable errors are those in an array's value. They fail with status 1.
	Recoverable bool
	// InSubstitution errors have the status of a failed expansion.
	InSubstitution bool
}

func (e *Error) Error() string { return e.Message }

// Options are the shell's settings that affect parsing.
type Options struct {
	Extglob bool
	// Alias looks up an alias. It is nil if aliases are off.
	Alias func(name string) (string, bool)
	// Warn, if not nil, receives what bash would warn of.
	Warn func(line int, message string)
}

// Chunk is the statements of one line, with all the lines that they span.
type Chunk struct {
	List ast.List
	Cost ast.Cost
	Text string
}

// Parser reads one script.
type Parser struct{ scanner }

// New returns a parser for source, whose first line has the given number. If
// more is not nil, it supplies further lines, and is told whether a command is
// under way.
func New(m *budget.Meter, source string, line int, more func(continued bool) (string, bool)) *Parser {
	return &Parser{scanner{meter: m, src: source, line: line, more: more}}
}

// Done reports whether the source is known to be used up.
func (p *Parser) Done() bool { return p.pos == len(p.src) && p.more == nil }

// Position returns the source not yet parsed, and the number of its first line.
func (p *Parser) Position() (rest string, line int) { return p.src[p.pos:], p.currentLine() }

// Skip passes over n bytes that the caller has parsed before.
func (p *Parser) Skip(n int) { p.pos += n }

// Next parses one more line. The error is io.EOF at the end, an *Error, or the
// meter's. The chunk's cost is not left charged.
func (p *Parser) Next(options Options) (chunk Chunk, err error) {
	p.options, p.cost = options, ast.Cost{}
	p.dropConsumed()
	defer p.conclude(&err)
	if p.eof() {
		return chunk, io.EOF
	}
	p.continued = true
	chunk.List = p.commands(false)
	chunk.Cost, chunk.Text = p.cost, p.src[:p.pos]
	return chunk, nil
}

// SkipLine drops the rest of the line after a syntax error.
func (p *Parser) SkipLine() {
	if p.pos > 0 && p.src[p.pos-1] == '\n' {
		return
	}
	line, _, _ := strings.Cut(p.src[p.pos:], "\n")
	p.pos = min(p.pos+len(line)+1, len(p.src))
}

// Style says how the text given to [Word] is read.
type Style uint8

// The styles of text that are parsed while a script runs.
const (
	AsWord     Style = iota // quotes work, and blanks are ordinary text
	AsDocument              // as the body of a here-document
	AsElements              // as the inside of name=(...); the word is one *ast.Array
)

// Word parses all of text as one word. Its cost is not left charged.
func Word(m *budget.Meter, text string, style Style) (word *ast.Word, cost ast.Cost, err error) {
	s := scanner{meter: m, src: text, line: 1, options: Options{Extglob: true}}
	defer s.conclude(&err)
	switch style {
	case AsDocument:
		word = s.operand(region{quoting: document})
	case AsElements:
		s.src += "\n)"
		word = &ast.Word{Parts: []ast.Part{s.array()}}
		if !s.eof() {
			s.unexpected(")")
		}
	default:
		word = s.operand(region{})
	}
	return word, s.cost, nil
}

// SplitSubscript takes name[subscript] from the start of text, as the builtins
// that are given variables do. Without brackets, hasSubscript is false.
func SplitSubscript(text string) (name, subscript string, hasSubscript bool, rest string) {
	n := ast.NameLength(text)
	if n == 0 || n == len(text) || text[n] != '[' {
		return text[:n], "", false, text[n:]
	}
	end := closingBracket(text, n, true)
	if end < 0 { // a key such as it's has a quote that never closes
		end = closingBracket(text, n, false)
	}
	if end < 0 {
		return text[:n], "", false, text[n:]
	}
	return text[:n], text[n+1 : end], true, text[end+1:]
}

func closingBracket(text string, open int, quotes bool) int {
	depth := 0
	var quote byte
	for i := open; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && quote != '\'' && quotes:
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case quotes && (b == '\'' || b == '"'):
			quote = b
		case b == '[':
			depth++
		case b == ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// IsKeyword reports whether word is reserved.
func IsKeyword(word string) bool {
	switch word {
	case "if", "then", "else", "elif", "fi", "case", "esac", "for", "select", "while", "until", "do", "done", "in",
		"function", "time", "{", "}", "!", "[[", "]]", "coproc":
		return true
	}
	return false
}

// Keywords lists the reserved words in bash's order.
func Keywords() []string {
	return strings.Fields("if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc")
}

// failure carries an error up to the package's entry points.
type failure struct{ err error }

func (s *scanner) conclude(err *error) {
	s.meter.Release(s.cost.Bytes)
	s.cost.Bytes, s.depth, s.substitutions, s.continued, s.documents, s.inArray = 0, 0, 0, false, nil, false
	if fault := recover(); fault != nil {
		f, ok := fault.(failure)
		if !ok {
			panic(fault)
		}
		*err = f.err
	}
}

func (s *scanner) check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (s *scanner) fail(line int, format string, args ...any) {
	s.check(&Error{Line: line, Message: fmt.Sprintf(format, args...), Recoverable: s.inArray})
}

func (s *scanner) unclosed(line int, closer byte) {
	s.fail(line, "unexpected EOF while looking for matching `%c'", closer)
}

func (s *scanner) unexpected(text string) { s.unexpectedAt(text, s.pos, s.currentLine()) }

func (s *scanner) unexpectedAt(text string, pos, line int) {
	if text == "\n" {
		text = "newline"
	}
	pos = max(min(pos, len(s.src))-1, 0)
	source, _, _ := strings.Cut(s.src[strings.LastIndexByte(s.src[:pos], '\n')+1:], "\n")
	s.check(&Error{Line: line, Message: "syntax error near unexpected token `" + text + "'", Source: source, Recoverable: s.inArray, InSubstitution: s.substitutions > 0})
}
