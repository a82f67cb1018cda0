package syntax

import (
	"fmt"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/gnu"
)

func (p *parser) term() *Node {
	p.descend(1)
	n := p.primary()
	for indexed := false; ; {
		switch {
		case p.class == field:
			n = p.field(n)
		case p.accept("."):
			if p.is("[") {
				continue
			} else if !p.is(`"`) && p.class != format {
				p.unexpected("FORMAT or QQSTRING_START or '['")
			}
			n = p.node(Index, "", n, p.primary())
		case p.accept("["):
			n = p.subscript(n)
		case p.is("?") || p.is("?//"):
			p.End = p.Start + 1
			if p.next(); indexed {
				n.Optional = true
			} else {
				n = p.node(Try, "", n, nil)
			}
			indexed = false
			continue
		default:
			p.depth--
			if p.yq && p.class == name {
				return p.attribute(n)
			}
			return n
		}
		indexed = true
	}
}

func (p *parser) field(target *Node) *Node {
	at := p.Span
	key := p.node(String, p.take(field))
	if p.yq {
		switch _, rest := gnu.CutDigits(key.Text); {
		case key.Text == "*":
			return p.node(Iterate, "", target)
		case strings.Contains(key.Text, "*"):
			p.fail(at, "wildcards in keys are not supported")
		case rest == "":
			return p.node(Pipe, "", target, p.node(Call, "_numbered", key))
		}
	}
	return p.node(Index, "", target, key)
}

func (p *parser) subscript(target *Node) *Node {
	if p.accept("]") {
		return p.node(Iterate, "", target)
	}
	var from, to *Node
	if !p.is(":") {
		if from = p.query(); p.accept("]") {
			return p.node(Index, "", target, from)
		}
	}
	if !p.accept(":") {
		p.unexpected("")
	}
	if from == nil || !p.accept("]") {
		to = p.closed("]")
	}
	return p.node(Slice, "", target, from, to)
}

func (p *parser) primary() *Node {
	switch p.class {
	case field:
		return &Node{Span: p.Span}
	case number:
		return p.node(Number, p.take(number))
	case binding:
		return p.variable()
	case name:
		return p.call()
	case format:
		called := p.take(format)
		if p.is(`"`) {
			return p.quoted(called)
		}
		return p.node(Format, called)
	}
	switch {
	case p.is(`"`):
		return p.quoted("text")
	case p.is(".") && p.peek(p.skipSpace(p.End)) == '"':
		return &Node{Span: p.Span}
	case p.accept("."):
		return p.node(Identity, "")
	case p.accept(".."):
		return p.node(Call, "recurse")
	case p.accept("..."):
		return p.node(Call, "...")
	case p.accept("-"):
		return p.node(Negate, "", p.term())
	case p.accept("("):
		return p.closed(")")
	case p.accept("["):
		if p.accept("]") {
			return p.node(Array, "")
		}
		return p.node(Array, "", p.closed("]"))
	case p.accept("{"):
		return p.object()
	case p.accept("if"):
		return p.conditional()
	case p.accept("try"):
		body := p.term()
		if p.accept("catch") {
			return p.node(Try, "", body, p.term())
		}
		return p.node(Try, "", body, nil)
	case p.is("reduce") || p.is("foreach"):
		return p.loop()
	case p.accept("break"):
		start := p.previous.Start
		n := p.node(Break, p.take(binding))
		n.Start = start
		return n
	case p.depth <= 3 && p.previous.End == 0:
		p.unexpected("end of file")
	}
	p.unexpected("")
	return nil
}

func (p *parser) variable() *Node {
	n := p.node(Variable, p.take(binding))
	if n.Text == "__loc__" {
		n.Op = Location
	}
	return n
}

func (p *parser) call() *Node {
	at := p.Span
	called := p.take(name)
	var args []*Node
	if p.accept("(") {
		if p.yq && (called == "env" || called == "strenv") && p.class == name {
			args = append(args, p.node(String, p.take(name)))
		}
		for more := args == nil; more; more = p.accept(";") {
			args = append(args, p.query())
		}
		if !p.accept(")") {
			p.unexpected("';' or ')'")
		}
	}
	n := p.node(Call, called, args...)
	n.Span = at
	return n
}

func (p *parser) conditional() *Node {
	p.descend(1)
	condition := p.closed("then")
	then := p.query()
	var otherwise *Node
	switch {
	case p.accept("elif"):
		otherwise = p.conditional()
	case p.accept("else"):
		otherwise = p.closed("end")
	case p.accept("end"):
		otherwise = p.node(Identity, "")
	default:
		p.unexpected("")
	}
	p.depth--
	return p.node(If, "", condition, then, otherwise)
}

func (p *parser) loop() *Node {
	isReduce := p.is("reduce")
	p.next()
	source := p.expression(0)
	p.expect("as")
	patterns := p.patterns()
	p.expect("(")
	start := p.closed(";")
	if isReduce {
		return p.node(Reduce, "", source, patterns, start, p.closed(")"))
	}
	update := p.query()
	if p.accept(";") {
		return p.node(Foreach, "", source, patterns, start, update, p.closed(")"))
	}
	p.expect(")")
	return p.node(Foreach, "", source, patterns, start, update, nil)
}

// key reads the key of an object or of a pattern.
func (p *parser) key() *Node {
	switch {
	case p.class == name || p.class == keyword:
		return p.node(String, p.take(p.class))
	case p.is(`"`) || p.is("(") || p.class == format:
		return p.primary()
	case p.yq:
		return p.term()
	}
	p.unexpected("")
	return nil
}

func (p *parser) object() *Node {
	var parts []*Node
	for !p.is("}") {
		var key, val *Node
		computed := p.is("(")
		if p.class == binding {
			if key = p.variable(); !p.is(":") {
				key, val = p.node(String, key.Text), key
			}
		} else {
			key = p.key()
		}
		if computed || p.is(":") {
			p.expect(":")
			val = p.member()
		}
		if parts = append(parts, key, val); !p.accept(",") {
			break
		}
	}
	p.expect("}")
	return p.node(Object, "", parts...)
}

func (p *parser) member() *Node {
	if p.yq {
		return p.logic(Or)
	}
	n := p.expression(0)
	for p.accept("|") {
		n = p.node(Pipe, "", n, p.expression(0))
	}
	return n
}

// quoted reads a string whose opening quote is the current token.
func (p *parser) quoted(formatName string) *Node {
	text, start := p.source.Text, p.Start
	var parts []*Node
	var piece []byte
	for i := p.End; ; {
		run := strings.IndexAny(text[i:], `"\`)
		if run < 0 || text[i+run:] == `\` {
			p.fail(Span{len(text) - 1, len(text)}, "syntax error, unexpected end of file, expecting QQSTRING_TEXT or QQSTRING_INTERP_START or QQSTRING_END")
		}
		piece = p.heap.Add(piece, text[i:i+run])
		if i += run; text[i] == '\\' && text[i+1] != '(' {
			piece, i = p.escapes(piece, i)
			continue
		}
		parts, piece = append(parts, p.node(String, p.heap.Clean(gnu.View(piece)).Text())), piece[:0]
		if text[i] == '"' {
			p.Span = Span{start, i + 1}
			break
		}
		p.End = i + 2
		p.next()
		if parts = append(parts, p.query()); !p.is(")") {
			p.unexpected("QQSTRING_INTERP_END or '|' or ','")
		}
		i = p.End
	}
	if p.next(); len(parts) == 1 {
		return p.node(String, parts[0].Text)
	}
	return p.node(Template, formatName, parts...)
}

// escapes decodes a run of escapes together, as a surrogate pair needs.
func (p *parser) escapes(piece []byte, start int) (result []byte, stop int) {
	text := p.source.Text
	for stop = start; stop+1 < len(text) && text[stop] == '\\' && text[stop+1] != '('; {
		if stop += 2; text[stop-1] == 'u' {
			for most := stop + 4; stop < most && (isLetter(p.peek(stop)) || gnu.IsDigit(p.peek(stop))); {
				stop++
			}
		}
	}
	run := text[start:stop]
	result, problem := json.Unescape(p.heap.Grow(piece, len(run)), run)
	switch {
	case problem != "" && p.yq:
		return append(result[:len(piece)], run...), stop // as in "\d+"
	case problem != "":
		p.fail(Span{start, stop}, fmt.Sprintf(`%s at line 1, column %d (while parsing '"%s"')`, problem, len(run)+2, run))
	}
	return result, stop
}
