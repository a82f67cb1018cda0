package parse

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

// reserved handles a reserved word, with the words after it that are not commands.
func (l *lexer) reserved(word string) {
	l.expect = aCommand
	switch word {
	case "!", "time":
		l.pipelinePrefix(word)
		return
	case "function":
		l.functionHeader()
		return
	case "for", "select":
		l.emit("for", token{text: word})
		l.forHeader(word)
		return
	case "in":
		l.unexpected(word)
	}
	l.emitText(word)
	switch word {
	case "if", "while", "until":
		l.push(word)
	case "{", "do":
		if inner := l.innermost(); inner == "for" || word == "do" && (inner == "while" || inner == "until") {
			l.open[len(l.open)-1] = word
		} else if word == "{" {
			l.push(word)
		}
	case "case":
		l.push(word)
		l.caseHeader()
	case "[[":
		l.test()
	case "fi":
		l.pop("if")
	case "done":
		l.pop("do")
	case "esac":
		l.pop("case")
	case "}":
		l.pop("{")
	}
}

// pipelinePrefix folds any run of "!" and "time" into one token.
func (l *lexer) pipelinePrefix(word string) {
	prefix := new(ast.Pipeline)
	for {
		if word == "!" {
			prefix.Negated = !prefix.Negated
		} else {
			prefix.Timed = true
			prefix.Portable = l.acceptWord("-p") || prefix.Portable
			prefix.Portable = l.acceptWord("--") || prefix.Portable
		}
		if word = l.upcoming(); word != "!" && word != "time" || word == "!" && l.ahead(1) == '(' && l.options.Extglob {
			break
		}
		l.pos += len(word)
	}
	l.emit("!", token{text: "!", command: prefix})
	if c := l.peek(); l.eof() || c == '\n' || c == ';' {
		l.emit("w", token{})
	}
}

func (l *lexer) functionHeader() {
	l.emitWord(l.requireWord())
	l.skipBlanks()
	if start := l.pos; l.accept('(') {
		if l.skipBlanks(); !l.accept(')') {
			l.pos = start
		}
	}
	l.emit("( )", token{text: ")"})
	l.unfinished = true
}

func (l *lexer) forHeader(keyword string) {
	l.push("for")
	l.expect = aReserved
	if l.skipBlanks(); keyword == "for" && l.peek() == '(' && l.ahead(1) == '(' {
		l.pos += 2
		l.emit("((;;))", token{text: "((", command: l.arithFor()})
		return
	}
	l.emitWord(l.requireWord())
	l.skipNewlines()
	if l.expandChained(); l.acceptWord("in") {
		l.emitText("in")
		l.expect = anArgument
	}
}

func (l *lexer) arithFor() *ast.ArithFor {
	line := l.currentLine()
	exprs := []*ast.Word{l.arithmetic(";)")}
	for l.accept(';') {
		exprs = append(exprs, l.arithmetic(";)"))
	}
	for range 2 {
		if !l.accept(')') {
			l.unclosed(line, ')')
		}
	}
	if len(exprs) < 3 {
		l.fail(line, "syntax error: arithmetic expression required")
	} else if len(exprs) > 3 {
		l.fail(line, "syntax error: `;' unexpected")
	}
	return &ast.ArithFor{Init: exprs[0], Condition: exprs[1], Step: exprs[2]}
}

func (l *lexer) caseHeader() {
	l.emitWord(l.requireWord())
	l.skipNewlines()
	if l.expandChained(); l.acceptWord("in") {
		l.emitText("in")
	}
	l.expect = aPattern
}

// test reads up to and including "]]".
func (l *lexer) test() {
	extglob, depth := l.options.Extglob, l.depth
	defer func() { l.options.Extglob, l.depth, l.expect = extglob, depth, aReserved }()
	for l.skipBlanks(); !l.eof(); l.skipBlanks() {
		previous := l.last()
		if previous == "=~" && l.operands(len(l.tokens)) == 2 && l.peek() != '\n' {
			if word := l.operand(region{word: true, regex: true}); word.Text != "" {
				l.emitWord(word)
				continue
			}
		}
		if !l.atWord() {
			l.testOperator(l.operator())
			continue
		}
		l.options.Extglob = extglob || previous == "==" || previous == "=" || previous == "!="
		word := l.word(asArgument)
		if l.emit(testOutline(word.Text), token{text: word.Text, word: word}); word.Text == "]]" {
			l.checkLastOperand()
			return
		} else if word.Text == "!" {
			l.enter()
		}
	}
	l.fail(l.currentLine(), "unexpected EOF while looking for `]]'")
}

// operands counts the words of one test that come before the token at end.
func (l *lexer) operands(end int) (n int) {
	for i := end - 1; n < 4 && l.tokens[i].word != nil && (l.tokens[i].text != "!" || l.tokens[i-1].word != nil && l.tokens[i-1].text != "!"); i-- {
		n++
	}
	return n
}

// checkLastOperand refuses "]]" where an operator needs a word, since the grammar would take it for one.
func (l *lexer) checkLastOperand() {
	operands := l.operands(len(l.tokens) - 1)
	switch last := l.tokens[len(l.tokens)-2].text; {
	case testOutline(last) == "w" || last == "!":
	case operands == 1 && len(last) == 2 && last[0] == '-' && l.tokens[len(l.tokens)-3].text != "<" && l.tokens[len(l.tokens)-3].text != ">":
		l.fail(l.currentLine(), "unexpected argument `]]' to conditional unary operator")
	case operands == 2 && testOutline(l.tokens[len(l.tokens)-3].text) == "w":
		l.fail(l.currentLine(), "unexpected argument `]]' to conditional binary operator")
	}
}

func (l *lexer) testOperator(op string) {
	if op == "\n" {
		l.newline()
		return
	}
	if l.emitText(op); op != ")" {
		l.enter() // the grammar recurses on each
	}
}

// testOutline keeps the words that may be operators.
func testOutline(word string) string {
	switch word {
	case "=~":
		return "==" // the expression after it is already one word
	case "]]", "!", "=", "==", "!=", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef":
		return word
	}
	if len(word) == 2 && word[0] == '-' && strings.IndexByte("abcdefghknoprstuvwxzGLNORS", word[1]) >= 0 {
		return word
	}
	return "w"
}
