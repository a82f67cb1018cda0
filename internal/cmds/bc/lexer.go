package bc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// The kinds of token that are not their own text.
const (
	tokenNumber = "<number>"
	tokenName   = "<name>"
	tokenString = "<string>"
	tokenEnd    = "<end>"
)

// tokenMemory stands for the code that a token compiles to.
const tokenMemory = 96

// lexer reads no further than it must, since read() shares the input.
type lexer struct {
	input   *bufio.Reader
	meter   *command.Meter
	line    int
	charged int // for tokens since this was last reset
	// complain reports an error that spoils the line, and extension what POSIX lacks.
	complain, extension func(message string)
}

const endOfInput = -1

func (l *lexer) peek(ahead int) int {
	bytes, err := l.input.Peek(ahead + 1)
	if errors.Is(err, io.EOF) {
		return endOfInput
	}
	must(err)
	return int(bytes[ahead])
}

func (l *lexer) take() int {
	b := l.peek(0)
	_, _ = l.input.Discard(1) // peek has seen any error
	if b == '\n' {
		l.line++
	}
	return b
}

func (l *lexer) accept(b int) bool { return l.peek(0) == b && l.take() == b }

func (l *lexer) acceptContinuation() bool {
	return l.peek(0) == '\\' && l.peek(1) == '\n' && l.accept('\\') && l.accept('\n')
}

func (l *lexer) keep(text *strings.Builder, b int) {
	must(l.meter.Reserve(2))
	l.charged += 2
	text.WriteByte(byte(b))
}

func isDigit(b int) bool { return '0' <= b && b <= '9' || 'A' <= b && b <= 'Z' }
func isLower(b int) bool { return 'a' <= b && b <= 'z' }

func (l *lexer) next() (kind, text string) {
	must(l.meter.Reserve(tokenMemory))
	l.charged += tokenMemory
	for {
		switch b := l.peek(0); {
		case b == endOfInput:
			return tokenEnd, ""
		case l.skipBlank():
		case isDigit(b) || b == '.':
			return l.number()
		case isLower(b):
			return l.word()
		case b == '"':
			return l.string()
		default:
			if kind := l.operator(); kind != "" {
				return kind, ""
			}
		}
	}
}

func (l *lexer) skipBlank() bool {
	switch {
	case l.accept('#'):
		l.extension("illegal character: #")
		for l.peek(0) != '\n' && l.take() != endOfInput {
			continue
		}
	case l.peek(0) == '/' && l.peek(1) == '*':
		_, _ = l.input.Discard(2)
		for b := l.take(); b != '*' || !l.accept('/'); b = l.take() {
			if b == endOfInput {
				l.complain("EOF encountered in a comment.")
				break
			}
		}
	default:
		return l.accept(' ') || l.accept('\t') || l.acceptContinuation()
	}
	return true
}

func (l *lexer) number() (kind, text string) {
	var digits strings.Builder
	for point := false; ; {
		if b := l.peek(0); isDigit(b) || b == '.' && !point {
			point = point || b == '.'
			l.keep(&digits, l.take())
		} else if !l.acceptContinuation() {
			break
		}
	}
	if digits.String() == "." {
		return "last", ""
	}
	return tokenNumber, digits.String()
}

func (l *lexer) word() (kind, text string) {
	var word strings.Builder
	for b := l.peek(0); isLower(b) || '0' <= b && b <= '9' || b == '_'; b = l.peek(0) {
		l.keep(&word, l.take())
	}
	switch text = word.String(); text {
	case "else", "print", "continue", "halt", "last", "read", "random", "void", "limits", "warranty":
		l.extension("non-standard keyword " + text)
		return text, ""
	case "auto", "break", "define", "for", "ibase", "if", "length", "obase", "quit", "return", "scale", "sqrt", "while":
		return text, ""
	}
	if len(text) > 1 {
		l.extension("multiple letter name - " + text)
	}
	return tokenName, text
}

func (l *lexer) string() (kind, text string) {
	var content strings.Builder
	for l.take(); !l.accept('"'); l.keep(&content, l.take()) {
		if l.peek(0) == endOfInput {
			l.complain(`illegal character: "`)
			return tokenEnd, ""
		}
	}
	return tokenString, content.String()
}

// operator returns "" after an illegal character.
func (l *lexer) operator() string {
	b := l.take()
	text := string(rune(b))
	switch {
	case strings.Contains("+-&|", text) && l.accept(b):
		return text + text
	case strings.Contains("+-*/%^=<>!", text) && l.accept('='):
		return text + "="
	case strings.Contains("+-*/%^=<>!&(){}[],;\n", text):
		return text
	case b < ' ':
		text = "^" + string(rune(b+'@'))
	case b > '~':
		text = fmt.Sprintf("\\%03o", b)
	}
	l.complain("illegal character: " + text)
	return ""
}
