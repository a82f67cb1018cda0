package parse

import (
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

var operators = [...]string{
	"\n", "(", ")", ";;&", ";;", ";&", ";", "&&", "&>>", "&>", "&", "||", "|&", "|",
	"<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">",
}

// operator reads the longest operator at hand. The end of input is a newline.
func (s *scanner) operator() string {
	if s.peek(); s.ahead(1) == '\\' && s.ahead(2) == '\n' && s.src[s.pos] != '\n' {
		if first := s.src[s.pos]; first == s.ahead(3) && (first == '&' || first == '|') {
			s.pos += 4
			return string([]byte{first, first})
		}
	}
	for _, op := range operators {
		if strings.HasPrefix(s.src[s.pos:], op) {
			s.pos += len(op)
			return op
		}
	}
	return "\n"
}

// redirect reads a redirection if one starts here.
func (s *scanner) redirect() *ast.Redirect {
	rest := s.src[s.pos:]
	prefix := redirectPrefix(rest)
	rest = rest[len(prefix):]
	switch {
	case rest == "" || strings.HasPrefix(rest[1:], "("):
		return nil
	case rest[0] != '<' && rest[0] != '>' && (prefix != "" || !strings.HasPrefix(rest, "&>")):
		return nil
	}
	r := &ast.Redirect{FD: -1}
	if strings.HasPrefix(prefix, "{") {
		r.Variable = s.keep(prefix[1 : len(prefix)-1])
	} else if fd, err := strconv.ParseInt(prefix, 10, 32); err == nil {
		r.FD = int(fd)
	} else if prefix != "" {
		return nil
	}
	s.pos += len(prefix)
	r.Op = s.operator()
	if s.skipBlanks(); !s.atWord() {
		s.unexpected(s.operator())
	}
	if strings.HasSuffix(r.Op, "&") && s.accept('-') {
		r.Target = &ast.Word{Parts: []ast.Part{ast.Literal("-")}, Text: "-"}
	} else {
		r.Target = s.word(asArgument)
	}
	if r.Op == "<<" || r.Op == "<<-" {
		s.documents = append(s.documents, r)
	}
	return r
}

// redirectPrefix returns the digits or the {name} that start text.
func redirectPrefix(text string) string {
	if !strings.HasPrefix(text, "{") {
		return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	}
	const longest = 256
	head := text[1:min(len(text), longest)]
	if name, _, _, rest := SplitSubscript(head); name != "" && strings.HasPrefix(rest, "}") {
		return text[:len(head)-len(rest)+2]
	}
	return ""
}

// readDocuments reads the bodies of the pending here-documents from first on.
func (s *scanner) readDocuments(first int, inSubstitution bool) {
	pending := s.documents[first:]
	s.documents = s.documents[:first:first]
	for _, r := range pending {
		line := s.currentLine()
		delimiter, quoted := ast.Delimiter(r.Target.Text)
		body := s.documentText(delimiter, r.Op == "<<-", quoted, inSubstitution)
		if quoted {
			r.Body = &ast.Word{Parts: []ast.Part{&ast.Quoted{Text: body}}, Text: body}
		} else {
			r.Body = s.documentWord(body, line)
		}
	}
}

func (s *scanner) documentText(delimiter string, stripTabs, quoted, inSubstitution bool) string {
	var body []byte
	first := s.currentLine() - 1
	for !s.eof() {
		for stripTabs && s.ahead(0) == '\t' {
			s.pos++
		}
		start := s.pos
		line := s.documentLine(quoted)
		if line == delimiter {
			return string(body)
		}
		if inSubstitution && strings.HasPrefix(s.src[start:], delimiter+")") {
			s.pos = start + len(delimiter)
			break
		}
		s.charge(len(line) + 1)
		body = append(append(body, line...), '\n')
	}
	if s.options.Warn != nil {
		s.options.Warn(s.currentLine(), "warning: here-document at line "+strconv.Itoa(max(first, 1))+
			" delimited by end-of-file (wanted `"+delimiter+"')")
	}
	return string(body)
}

func (s *scanner) documentLine(quoted bool) string {
	var joined []byte
	for {
		line, _, ended := strings.Cut(s.src[s.pos:], "\n")
		if s.pos += len(line); ended {
			s.pos++
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); quoted || !ended || backslashes%2 == 0 {
			return string(joined) + line
		}
		if joined = append(joined, line[:len(line)-1]...); s.eof() {
			return string(joined)
		}
	}
}

// documentWord parses a body. As in bash, its syntax errors show only when it is used.
func (s *scanner) documentWord(body string, line int) *ast.Word {
	inner := scanner{meter: s.meter, options: s.options, src: body, line: line, depth: s.depth}
	word, cost, err := inner.document()
	if syntax, ok := errors.AsType[*Error](err); ok {
		return &ast.Word{Parts: []ast.Part{&ast.Bad{Message: syntax.Message}}, Text: body}
	}
	s.check(err)
	s.charge(cost.Bytes)
	s.cost.Nesting = max(s.cost.Nesting, cost.Nesting)
	return word
}

func (s *scanner) document() (word *ast.Word, cost ast.Cost, err error) {
	defer s.conclude(&err)
	word = s.operand(region{quoting: document})
	return word, s.cost, nil
}
