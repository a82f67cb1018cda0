package parse

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

// token is one piece of the outline that the grammar reads.
type token struct {
	offset    int // in the outline
	end, line int // in the source
	spent     int // the cost in bytes of all before it
	text      string
	word      *ast.Word
	redirect  *ast.Redirect
	command   ast.Command // what the lexer already knows of the command that it starts
}

// expectation is what the next word may be.
type expectation uint8

const (
	aCommand  expectation = iota // a reserved word, an alias or an assignment
	aPrefix                      // an alias or an assignment
	aReserved                    // a reserved word, after a compound command
	anArgument
	aDeclaration // an argument that may assign an array
	aPattern     // of a case item
	anotherPattern
)

// lexer writes the outline of one list of commands.
type lexer struct {
	*scanner
	outline        []byte
	tokens         []token
	open           []string // the reserved words and parentheses not yet closed
	expect         expectation
	unfinished     bool // a newline here does not end the command
	aliased        bool // the last word was replaced by an alias
	inSubstitution bool
	firstDocument  int
}

// commands parses up to the end of a complete line, or through the parenthesis
// that closes a substitution.
func (s *scanner) commands(inSubstitution bool) ast.List {
	l := lexer{scanner: s, inSubstitution: inSubstitution, firstDocument: len(s.documents)}
	l.outline, l.tokens = make([]byte, 0, 32), make([]token, 0, 4)
	if s.enter(); inSubstitution {
		s.substitutions++
		defer func() { s.substitutions-- }()
	}
	depth, inArray := s.depth, s.inArray
	s.inArray = false
	for l.skipBlanks(); !l.eof(); l.skipBlanks() {
		if l.next() {
			s.depth, s.inArray = depth-1, inArray
			return l.parse()
		}
	}
	if inSubstitution {
		s.unclosed(s.currentLine()+1-strings.Count(s.src[max(len(s.src)-1, 0):], "\n"), ')')
	}
	l.emit("\n", token{text: "\n"})
	l.readDocuments(0, false)
	s.depth = depth - 1
	return l.parse()
}

func (l *lexer) emit(outline string, t token) {
	if t.word == nil {
		l.charge(nodeCost)
	}
	t.offset, t.end, t.line, t.spent = len(l.outline), l.pos, l.currentLine(), l.cost.Bytes
	if t.text == "\n" && l.pos > 0 && l.src[l.pos-1] == '\n' {
		t.line--
	}
	l.tokens = append(l.tokens, t)
	l.outline = append(append(l.outline, outline...), ' ')
	l.unfinished = l.unfinished && t.text == "\n"
}

func (l *lexer) emitText(text string) { l.emit(text, token{text: text}) }

func (l *lexer) emitWord(word *ast.Word) { l.emit("w", token{text: word.Text, word: word}) }

func (l *lexer) last() string {
	if len(l.tokens) == 0 {
		return ""
	}
	return l.tokens[len(l.tokens)-1].text
}

func (l *lexer) innermost() string {
	if len(l.open) == 0 {
		return ""
	}
	return l.open[len(l.open)-1]
}

func (l *lexer) push(opener string) {
	l.enter()
	l.open = append(l.open, opener)
}

// pop closes the innermost construct. If that is not opener, the line has an
// error, and lexing stops at the end of it.
func (l *lexer) pop(opener string) {
	if l.innermost() != opener {
		l.open = nil
		return
	}
	l.open = l.open[:len(l.open)-1]
	l.leave()
	l.expect = aReserved
}

// next reads one token, and reports whether the list has ended.
func (l *lexer) next() (done bool) {
	afterAlias := l.followsBlankAlias() || l.aliased
	l.aliased = false
	if r := l.redirect(); r != nil {
		if l.emit(">w", token{text: r.Op, redirect: r}); l.expect == aCommand {
			l.expect = aPrefix
		}
		return false
	}
	if l.atWord() {
		l.nextWord(afterAlias)
		return false
	}
	return l.nextOperator(l.operator())
}

func (l *lexer) nextOperator(op string) (done bool) {
	inPatterns := l.expect == aPattern || l.expect == anotherPattern
	switch {
	case op == "\n":
		l.newline()
		if !inPatterns {
			l.expect = aCommand
		}
		return len(l.open) == 0 && !l.unfinished && !l.inSubstitution
	case inPatterns:
		if l.emitText(op); op == ")" {
			l.expect = aCommand
		} else {
			l.expect = anotherPattern
		}
	case op == "(":
		l.openParen()
	case op == ")" && l.inSubstitution && l.innermost() != "(":
		l.emit("\n", token{text: op})
		return true
	case op == ")":
		l.emitText(op)
		l.pop("(")
	case strings.HasPrefix(op, ";") && op != ";":
		l.emitText(op)
		l.expect = aPattern
	default:
		l.emitText(op)
		l.expect, l.unfinished = aCommand, op != ";" && op != "&"
	}
	return false
}

func (l *lexer) newline() {
	l.emitText("\n")
	l.readDocuments(l.firstDocument, l.inSubstitution)
}

func (l *lexer) skipNewlines() {
	for l.skipBlanks(); l.accept('\n'); l.skipBlanks() {
		l.newline()
	}
}

func (l *lexer) openParen() {
	if l.expect != aCommand && l.expect != aReserved {
		l.emitText("(")
		if l.skipBlanks(); l.accept(')') {
			l.emitText(")")
			l.expect, l.unfinished = aCommand, true
		}
		return
	}
	if arith := l.doubleParens(); arith != nil {
		l.emit("((w))", token{text: arith.Expr.Text, command: arith})
		l.expect = aReserved
		return
	}
	l.emitText("(")
	l.push("(")
	l.expect = aCommand
}

func (l *lexer) nextWord(afterAlias bool) {
	where, start := asArgument, l.pos
	switch l.expect {
	case aCommand, aPrefix:
		where = asPrefix
	case aDeclaration:
		where = asDeclaration
	default:
	}
	word := l.word(where)
	text, plain := word.Literal()
	if plain && (where == asPrefix || afterAlias) && word.Assign == nil && l.expandAlias(text, start) {
		l.aliased = true
		return
	}
	mayBeReserved := l.expect == aCommand || l.expect == aReserved || l.expect == aPattern && text == "esac"
	if plain && mayBeReserved && IsKeyword(text) && (text != "time" || !strings.HasPrefix(l.last(), "|") || l.last() == "||") {
		l.reserved(text)
		return
	}
	afterCoproc := l.last() == "coproc" && l.expect == aCommand
	l.emitWord(word)
	switch {
	case l.expect == aPattern:
		l.expect = anotherPattern
	case where != asPrefix:
	case word.Assign != nil:
		l.expect = aPrefix
	case afterCoproc && l.atCompound():
		l.expect = aReserved
	case takesArrays(text):
		l.expect = aDeclaration
	default:
		l.expect = anArgument
	}
}

func takesArrays(command string) bool {
	switch command {
	case "declare", "typeset", "local", "export", "readonly", "alias", "eval", "let":
		return true
	}
	return false
}

// upcoming returns the next word as written, if it is short, without reading it.
func (l *lexer) upcoming() string {
	l.skipBlanks()
	end := l.pos
	for end < len(l.src) && end < l.pos+16 && !isMeta(l.src[end]) {
		end++
	}
	return l.src[l.pos:end]
}

func (l *lexer) acceptWord(text string) bool {
	if l.upcoming() != text {
		return false
	}
	l.pos += len(text)
	return true
}

func (l *lexer) atCompound() bool {
	switch l.upcoming() {
	case "{", "if", "while", "until", "for", "case", "[[":
		return true
	}
	return l.peek() == '('
}

// expandChained replaces the next word while it is an alias that follows one ending in a blank.
func (l *lexer) expandChained() {
	l.skipBlanks()
	for chained := l.followsBlankAlias(); chained; l.skipBlanks() {
		start, name := l.pos, l.upcoming()
		l.pos += len(name)
		if chained = l.expandAlias(name, start); !chained {
			l.pos = start
		}
	}
}

func (l *lexer) requireWord() *ast.Word {
	if l.expandChained(); !l.atWord() {
		l.unexpected(l.operator())
	}
	return l.word(asArgument)
}
