package yq

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

const (
	// missing lists the operators of yq that are not here.
	missing = "... alias anchor column comments envsubst eval foot_comment footComment format_datetime from_csv from_props from_tsv " +
		"from_xml head_comment headComment is_key line line_comment lineComment load_base64 load_props load_xml parents pivot ref " +
		"shuffle style system to_unix from_unix to_xml tz with_dtf @xml @xmld @csvd @tsvd @propsd"
	// makers lists the functions whose result belongs to no document.
	makers = "keys has to_entries map join di documentIndex document_index fi fileIndex file_index filename"
)

func listed(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// traits are what an expression asks of the output as a whole.
type traits struct {
	exploded, uncommented, restyled bool
	split                           bool // every output is a document
	fresh                           bool // the outputs belong to no document
	built                           bool // the outputs are new maps
}

func node(op syntax.Op, text string, args ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Op: op, Text: text, Args: args}
}

func pipe(left, right *syntax.Node) *syntax.Node { return node(syntax.Pipe, "", left, right) }

func isCall(n *syntax.Node, names string) bool { return n.Op == syntax.Call && listed(names, n.Text) }

// prepare turns a program of yq's into one that means the same in jq.
func (r *run) prepare(program *syntax.Program) {
	body := program.Body
	if body == nil {
		body = node(syntax.Identity, "")
	}
	r.fresh, r.built = isFresh(body, false, true), lastStage(body).Op == syntax.Object
	if r.translate(body); r.together {
		body = overAll(body)
	}
	if listed("csv tsv", r.input) && listed("csv tsv", r.output) {
		body = pipe(body, node(syntax.Call, "_empty_cells"))
	}
	if r.output != "yaml" && r.output != "json" {
		body = pipe(body, node(syntax.Call, "_as_"+r.output))
	}
	program.Body = body
}

func lastStage(n *syntax.Node) *syntax.Node {
	for n.Op == syntax.Pipe || n.Op == syntax.Bind {
		n = n.Args[len(n.Args)-1]
	}
	return n
}

// isFresh reports whether the outputs of n belong to no document, given that of its input.
func isFresh(n *syntax.Node, input, atRoot bool) bool {
	switch n.Op {
	case syntax.Pipe:
		return isFresh(n.Args[1], isFresh(n.Args[0], input, atRoot), atRoot && keepsDocuments(n.Args[0]))
	case syntax.Bind:
		return isFresh(n.Args[2], input, atRoot)
	case syntax.Binary, syntax.Iterate:
		return isFresh(n.Args[0], input, atRoot)
	case syntax.Identity:
		return input
	case syntax.Array, syntax.String, syntax.Number, syntax.Template, syntax.Format:
		return true
	}
	return isCall(n, makers) || atRoot && isCall(n, "length")
}

func isEdit(n *syntax.Node) bool { return n.Op == syntax.Assign || isCall(n, "del") }

func (r *run) translate(n *syntax.Node) {
	if n == nil {
		return
	}
	switch n.Op {
	case syntax.Format:
		n.Op, n.Text = syntax.Call, "@"+n.Text
		r.translateCall(n)
	case syntax.Call:
		r.translateCall(n)
	case syntax.Template:
		for i := 1; i < len(n.Args); i += 2 {
			n.Args[i] = pipe(n.Args[i], node(syntax.Call, "to_string"))
		}
	case syntax.Binary:
		if flags, assigns := strings.CutPrefix(n.Text[1:], "="); n.Text[0] == '*' && flags != "" {
			if assigns {
				value.Check(r.Call.Unsupported("the operator " + n.Text))
			}
			*n = *node(syntax.Call, "_merge", n.Args[0], n.Args[1], node(syntax.String, flags))
		}
	case syntax.Comma:
		// Edits change the one document, and do not each give their own.
		if !slices.ContainsFunc(n.Args, func(item *syntax.Node) bool { return !isEdit(item) }) {
			value.Check(r.Meter.CheckDepth(len(n.Args)))
			rest := node(syntax.Comma, "", n.Args[1:]...)
			if len(rest.Args) == 1 {
				rest = rest.Args[0]
			}
			*n = *pipe(n.Args[0], rest)
		}
	}
	for _, arg := range n.Args {
		r.translate(arg)
	}
}

func (r *run) translateCall(n *syntax.Node) {
	r.Work(1000)
	clearsAll := len(n.Args) == 2 && isCall(n.Args[0], "... recurse") && n.Args[1].Op == syntax.String && n.Args[1].Text == ""
	var trait *bool
	switch name := n.Text; {
	case name == "comments=" && clearsAll:
		trait = &r.uncommented
	case name == "style=" && clearsAll:
		trait = &r.restyled
	case name == "explode" && len(n.Args) == 1 && n.Args[0].Op == syntax.Identity:
		trait = &r.exploded
	case name == "split_doc" || name == "splitDoc":
		trait = &r.split
	case name == "explode":
		value.Check(r.Call.Unsupported("explode of anything but ."))
	case listed(missing, name) || strings.HasSuffix(name, "="):
		value.Check(r.Call.Unsupported("the operator " + name))
	case name == "sub" && len(n.Args) == 1 && n.Args[0].Op == syntax.Comma:
		n.Args = n.Args[0].Args
	case listed("key path parent", name):
		r.Tracing = true
	case name[0] == '@':
		n.Text = "_at_" + name[1:]
	}
	if trait != nil {
		*trait, *n = true, *node(syntax.Identity, "")
	}
}

// keepsDocuments reports whether the outputs of n are the documents that it is given.
func keepsDocuments(n *syntax.Node) bool {
	if n.Op == syntax.Pipe {
		return keepsDocuments(n.Args[0]) && keepsDocuments(n.Args[1])
	}
	return n.Op == syntax.Identity || isEdit(n) || isCall(n, "select")
}

// picksDocument reports whether n starts by selecting among the documents.
func picksDocument(n *syntax.Node) bool {
	switch n.Op {
	case syntax.Pipe, syntax.Index, syntax.Iterate, syntax.Array:
		return len(n.Args) > 0 && picksDocument(n.Args[0])
	case syntax.Binary:
		return picksDocument(n.Args[0]) || picksDocument(n.Args[1])
	}
	return isCall(n, "select")
}

// overAll rewrites n for eval-all, where its input is the array of all documents.
func overAll(n *syntax.Node) *syntax.Node {
	whole := *n
	whole.Args = slices.Clone(n.Args)
	each := func(n *syntax.Node) *syntax.Node { return pipe(node(syntax.Iterate, "", node(syntax.Identity, "")), n) }
	switch {
	case n.Op == syntax.Pipe && keepsDocuments(n.Args[0]):
		return pipe(node(syntax.Array, "", overAll(n.Args[0])), overAll(n.Args[1]))
	case n.Op == syntax.Pipe, n.Op == syntax.Reduce, n.Op == syntax.Index && n.Args[1].Op == syntax.String:
		whole.Args[0] = overAll(n.Args[0])
	case n.Op == syntax.Bind && picksDocument(n.Args[0]):
		whole.Args[0], whole.Args[2] = overAll(n.Args[0]), overAll(n.Args[2])
	case n.Op == syntax.Array, n.Op == syntax.Comma, picksDocument(n) && n.Op == syntax.Binary, isCall(n, "_merge"):
		for i, arg := range n.Args {
			whole.Args[i] = overAll(arg)
		}
	case n.Op == syntax.Assign && n.Text != "|=" && picksDocument(n.Args[1]):
		operand := node(syntax.Variable, "*operand")
		whole.Args[1] = operand
		return node(syntax.Bind, "", node(syntax.Call, "last", overAll(n.Args[1])), node(syntax.Patterns, "", operand), each(&whole))
	case n.Op != syntax.String && n.Op != syntax.Number && n.Op != syntax.Variable:
		return each(n)
	}
	return &whole
}
