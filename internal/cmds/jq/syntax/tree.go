// Package syntax parses jq programs.
package syntax

import (
	"fmt"
	"strings"
)

// Op says what a Node is.
type Op uint8

// The kinds of node, with what their Text and Args hold.
const (
	Identity    Op = iota
	Number         // Text
	String         // Text
	Template       // Text is the format; Args are strings, alternating with the values between them
	Format         // Text
	Variable       // Text
	Location       // $__loc__
	Call           // Text(Args)
	Index          // Args: target, key
	Slice          // Args: target, from or nil, to or nil
	Iterate        // Args: target
	Array          // Args: none, or the content
	Object         // Args: keys alternating with values; a nil value is the input's under that key
	Negate         // Args: operand
	Binary         // Text is the operator
	And            // Args: left, right
	Or             // Args: left, right
	Alternative    // Args: left, right
	Assign         // Text is the operator
	Pipe           // Args: left, right
	Comma          // Args: two or more
	If             // Args: condition, then, else
	Try            // Args: body, handler or nil
	Reduce         // Args: source, patterns, start, update
	Foreach        // Args: source, patterns, start, update, extract or nil
	Bind           // Args: source, patterns, body
	Patterns       // Args: the alternatives, each a Variable or Destructure
	Destructure    // Args: keys alternating with patterns; Text is "[" or "{"
	Label          // Text; Args: body
	Break          // Text
	Define         // Text(Params); Args: body, what follows or nil
)

// Node is a piece of a program.
type Node struct {
	Op       Op
	Optional bool // of Index, Slice and Iterate: followed by "?"
	Text     string
	Args     []*Node
	Params   []string // those that are values start with "$"
	Span
	height int
}

// Span is a range of bytes in the source.
type Span struct{ Start, End int }

// Import is an import or include directive.
type Import struct {
	Path, Alias string // no Alias for an include
	Data        bool
	Meta        *Node
}

// Program is a main program or a module.
type Program struct {
	Meta    *Node
	Imports []Import
	Defs    []*Node
	Body    *Node // nil if there are only definitions
}

// Source is the text of a program and its name.
type Source struct{ Name, Text string }

// Error is a fault in a program.
type Error struct {
	Message string
	Source  *Source // nil if the fault has no place
	Span
}

// Line is the number of the line that holds offset.
func (s *Source) Line(offset int) int { return 1 + strings.Count(s.Text[:offset], "\n") }

func (e *Error) Error() string {
	if e.Source == nil {
		return e.Message
	}
	text := e.Source.Text
	column := e.Start - strings.LastIndexByte(text[:e.Start], '\n') - 1
	line, _, _ := strings.Cut(text[e.Start-column:], "\n")
	return fmt.Sprintf("%s at %s, line %d, column %d:\n    %s\n    %s%s", e.Message, e.Source.Name, e.Source.Line(e.Start), column+1,
		line, strings.Repeat(" ", column), strings.Repeat("^", max(1, min(e.End-e.Start, len(line)-column))))
}
