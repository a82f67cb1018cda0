package analyze

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
)

// argument is a word with its quotes removed if it is literal, and otherwise as written.
type argument struct {
	text    string
	literal bool
	pipe    bool   // it is a process substitution
	assigns string // the variable, if it has the form of an assignment
}

func (a *analyzer) argument(w *ast.Word) argument {
	a.words(w)
	arg := argument{text: w.Text}
	if w.Assign != nil {
		arg.assigns = w.Assign.Name
	}
	var text, unquoted strings.Builder
	if !flatten(w.Parts, &text, &unquoted) {
		_, arg.pipe = w.Parts[0].(*ast.Process)
		arg.pipe = arg.pipe && len(w.Parts) == 1
	} else if !expands(unquoted.String()) {
		arg.text, arg.literal = text.String(), true
	}
	return arg
}

// flatten writes the text of parts that are all literal. In unquoted, what was quoted is an underscore.
func flatten(parts []ast.Part, text, unquoted *strings.Builder) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case ast.Literal:
			text.WriteString(string(p))
			unquoted.WriteString(string(p))
		case *ast.Quoted:
			text.WriteString(p.Text)
			unquoted.WriteByte('_')
		case *ast.DoubleQuoted:
			if unquoted.WriteByte('_'); !flatten(p.Parts, text, new(strings.Builder)) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// expands reports whether text has a glob, a tilde or braces.
func expands(text string) bool {
	_, bracket, _ := strings.Cut(text, "[")
	_, brace, _ := strings.Cut(text, "{")
	return strings.ContainsAny(text, "*?(") || strings.Contains(bracket, "]") ||
		strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~") ||
		strings.Contains(brace, "}") && (strings.Contains(brace, ",") || strings.Contains(brace, ".."))
}

// words finds the commands within words, of which any may be nil.
func (a *analyzer) words(words ...*ast.Word) {
	for _, w := range words {
		switch {
		case w == nil:
		case w.Assign == nil:
			a.parts(w.Parts)
		case w.Assign.Array != nil:
			a.subscript(w.Assign.Subscript)
			a.words(w.Assign.Array.Elements...)
		default:
			a.subscript(w.Assign.Subscript)
			a.words(w.Assign.Value)
		}
	}
}

func (a *analyzer) parts(parts []ast.Part) {
	for _, part := range parts {
		switch p := part.(type) {
		case ast.Literal, *ast.Quoted:
		case *ast.DoubleQuoted:
			a.parts(p.Parts)
		case *ast.Substitution:
			a.list(p.Body)
		case *ast.Process:
			a.list(p.Body)
		case *ast.Backquoted:
			a.nested(p.Source)
		case *ast.Arith:
			a.arithmetic(p.Expr)
		case *ast.Array:
			a.words(p.Elements...)
		case *ast.Param:
			a.parameter(p)
		default:
			a.doubt(aboutCommands, "an expansion is not understood")
		}
	}
}

func (a *analyzer) parameter(p *ast.Param) {
	listsKeys := p.Op == "*" || p.Op == "@" || p.Op == "" && p.Subscript != nil && p.Subscript.Text == "@"
	if p.Indirect && !listsKeys || p.Op == "@P" {
		a.doubt(aboutCommands, "the value of "+p.Name+" is expanded again, which can run commands")
	} else if p.Op == "=" || p.Op == ":=" {
		a.variable(p.Name)
	}
	if a.subscript(p.Subscript); p.Op == ":" {
		a.arithmetic(p.Operands[:]...)
	} else {
		a.words(p.Operands[:]...)
	}
}

func (a *analyzer) subscript(w *ast.Word) {
	if w != nil && w.Text != "@" {
		a.arithmetic(w)
	}
}

// arithmetic doubts all but numbers, since the value of a variable may be a[$(command)].
func (a *analyzer) arithmetic(words ...*ast.Word) {
	for _, w := range words {
		if a.words(w); w != nil && w.Text != "$?" && w.Text != "$#" && strings.Trim(w.Text, "0123456789 \t\n+-*/%()<>=!&|^~?:,") != "" {
			a.doubt(aboutCommands, "arithmetic evaluates the values of variables, which can run commands")
		}
	}
}

// variable looks at the name of a variable that is set.
func (a *analyzer) variable(name string) {
	switch name {
	case "PATH", "BASH_ENV", "ENV", "PS4", "PROMPT_COMMAND", "BASH_CMDS", "BASH_ALIASES", "RANDOM", "SRANDOM", "OPTIND", "HISTCMD", "SECONDS":
		a.doubt(aboutCommands, "setting "+name+" can change what runs")
	default:
		if !ast.IsName(name) {
			a.doubt(aboutCommands, "the variable "+name+" may have a subscript, which can run commands")
		}
	}
}

// variableIn is variable for an argument such as NAME or NAME=value.
func (a *analyzer) variableIn(arg argument) {
	name, _, _ := strings.Cut(arg.text, "=")
	if arg.assigns != "" {
		name = arg.assigns
	} else if !arg.literal {
		name = arg.text
	}
	a.variable(name)
}
