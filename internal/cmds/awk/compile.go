package awk

import (
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

type statement func() flow

// compiler turns the tree into closures. An expression is compiled for the type
// that its user wants, so most values are never boxed or converted.
type compiler struct {
	*interp
	// holds is set within an expression that calls a function, where text that
	// has been read may be kept waiting while its variable moves on.
	holds  bool
	noCell []cell // one that never holds a number
}

func (r *interp) compile() {
	c := &compiler{interp: r, noCell: make([]cell, 1)}
	if len(r.program.Functions) > 0 {
		r.functions = make(map[string]*function, len(r.program.Functions))
	}
	for name, f := range r.program.Functions {
		r.functions[name] = &function{
			name: name, params: len(f.Params), cost: 20 + costOf(f.Body), stackBytes: (int(f.Body.Height) + 2) * bytesPerLevel,
		}
	}
	for name, f := range r.program.Functions {
		r.functions[name].body = c.statement(f.Body)
	}
	p := r.program
	r.code = code{begin: c.block(p.Begin), end: c.block(p.End), beginFile: c.block(p.BeginFile), endFile: c.block(p.EndFile)}
	rules := make([]step, len(p.Rules))
	for i, rule := range p.Rules {
		rules[i] = c.rule(rule)
	}
	r.code.main = c.sequence(rules)
}

// step is a statement and where it stands.
type step struct {
	run statement
	at  syntax.Position
}

func (c *compiler) rule(rule syntax.Rule) step {
	action := rule.Action
	if action == nil {
		action = &syntax.Node{Kind: syntax.Print, Args: []*syntax.Node{nil}, Position: rule.Pattern.Position}
	}
	run := c.statement(action)
	if rule.Pattern == nil {
		return step{run, action.Position}
	}
	selects := c.test(rule.Pattern)
	if rule.Until != nil {
		starts, ends, inside := selects, c.test(rule.Until), false
		selects = func() bool {
			if !inside && !starts() {
				return false
			}
			inside = !ends()
			return true
		}
	}
	return step{func() flow {
		if selects() {
			return run()
		}
		return flowNormal
	}, rule.Pattern.Position}
}

func (c *compiler) block(nodes []*syntax.Node) statement {
	steps := make([]step, len(nodes))
	for i, n := range nodes {
		steps[i] = step{c.statement(n), n.Position}
	}
	return c.sequence(steps)
}

func (c *compiler) sequence(steps []step) statement {
	r := c.interp
	switch len(steps) {
	case 0:
		return nothing
	case 1:
		run, at := steps[0].run, steps[0].at
		return func() flow {
			r.at = at
			how := run()
			r.endStatement()
			return how
		}
	}
	return func() flow {
		for i := range steps {
			r.at = steps[i].at
			how := steps[i].run()
			if r.endStatement(); how != flowNormal {
				return how
			}
		}
		return flowNormal
	}
}

func nothing() flow { return flowNormal }

// test compiles the condition of a statement.
func (c *compiler) test(n *syntax.Node) func() bool {
	if n == nil {
		return func() bool { return true }
	}
	c.holds = n.Calls
	return c.condition(n)
}

func (c *compiler) statement(n *syntax.Node) statement {
	if n == nil {
		return nothing
	}
	c.holds = n.Calls
	switch n.Kind {
	case syntax.Block:
		return c.block(n.Args)
	case syntax.Print, syntax.Printf:
		return c.print(n)
	case syntax.If:
		return c.ifStatement(n)
	case syntax.For:
		return c.loop(n, c.statement(n.Args[0]), c.test(n.Args[1]), c.statement(n.Args[2]), c.statement(n.Args[3]))
	case syntax.Do:
		return c.loop(n, nil, c.test(n.Args[1]), nothing, c.statement(n.Args[0]))
	case syntax.ForIn:
		return c.forIn(n)
	case syntax.Switch:
		return c.switchStatement(n)
	case syntax.Delete:
		return c.deleteStatement(n)
	case syntax.Break, syntax.Continue, syntax.Next, syntax.NextFile, syntax.Exit, syntax.Return:
		return c.jump(n)
	}
	return c.effect(n)
}

func (c *compiler) ifStatement(n *syntax.Node) statement {
	holds, then := c.test(n.Args[0]), c.statement(n.Args[1])
	if n.Args[2] == nil {
		return func() flow {
			if holds() {
				return then()
			}
			return flowNormal
		}
	}
	otherwise := c.statement(n.Args[2])
	return func() flow {
		if holds() {
			return then()
		}
		return otherwise()
	}
}

// loop compiles a do loop if start is nil.
func (c *compiler) loop(n *syntax.Node, start statement, holds func() bool, next, body statement) statement {
	r, cost := c.interp, costOf(n)
	return func() flow {
		if start != nil {
			if start(); !holds() {
				return flowNormal
			}
		}
		for {
			switch how := body(); {
			case how == flowBreak:
				return flowNormal
			case how > flowContinue:
				return how
			}
			next()
			r.endStatement()
			if err := r.meter.Work(cost); err != nil {
				r.check(err)
			}
			if !holds() {
				return flowNormal
			}
		}
	}
}

func (c *compiler) forIn(n *syntax.Node) statement {
	r, variable, over, body, cost := c.interp, c.place(n.Args[0]), c.array(n.Args[1]), c.statement(n.Args[2]), costOf(n)+20
	return func() flow {
		a, floor := over(), r.floor
		keys := r.keys(a)
		r.sortKeys(a, keys, r.setting("sorted_in"))
		r.floor = r.transient
		how := flowNormal
		for i := 0; i < len(keys) && (how == flowNormal || how == flowContinue); i++ {
			r.work(cost)
			variable.assign(r, text(keys[i].String()))
			how = body()
			r.endStatement()
		}
		if r.floor = floor; how > flowContinue {
			return how
		}
		return flowNormal
	}
}

func (c *compiler) switchStatement(n *syntax.Node) statement {
	subject, cases := c.value(n.Args[0]), n.Args[1:]
	labels, bodies, fallback := make([]func(value) bool, len(cases)), make([]statement, len(cases)), len(cases)
	for i, branch := range cases {
		if labels[i], bodies[i] = c.label(branch.Args[0]), c.statement(branch.Args[1]); branch.Args[0] == nil {
			fallback = i
		}
	}
	return func() flow {
		v, first := subject(), fallback
		for i, matches := range labels {
			if matches(v) {
				first = i
				break
			}
		}
		for _, body := range bodies[first:] {
			if how := body(); how == flowBreak {
				break
			} else if how != flowNormal {
				return how
			}
		}
		return flowNormal
	}
}

func (c *compiler) label(n *syntax.Node) func(value) bool {
	r := c.interp
	switch {
	case n == nil:
		return func(value) bool { return false }
	case n.Kind == syntax.Regex || n.Kind == syntax.TypedRegex:
		p := c.pattern(n)
		return func(v value) bool { return r.matches(r.matcher(p, n.Text), r.text(v)) }
	}
	label := c.value(n)()
	return func(v value) bool {
		x, y := r.comparands(v, label)
		return x == y
	}
}

func (c *compiler) deleteStatement(n *syntax.Node) statement {
	r, from := c.interp, c.array(n.Args[0])
	if len(n.Args) == 1 {
		return func() flow {
			r.empty(from())
			return flowNormal
		}
	}
	subscript := c.key(n.Args[1:])
	return func() flow {
		r.remove(from(), subscript())
		return flowNormal
	}
}

func (c *compiler) jump(n *syntax.Node) statement {
	r, operand := c.interp, n.Args[0]
	switch {
	case n.Kind == syntax.Break:
		return func() flow { return flowBreak }
	case n.Kind == syntax.Continue:
		return func() flow { return flowContinue }
	case n.Kind == syntax.Next || n.Kind == syntax.NextFile:
		return c.skip(n.Kind == syntax.NextFile)
	case operand == nil && n.Kind == syntax.Exit:
		return func() flow { return flowExit }
	case n.Kind == syntax.Exit:
		status := c.number(operand)
		return func() flow {
			r.status = toInt(status()) & 0xff
			return flowExit
		}
	}
	result := func() value { return value{kind: kindUnset} }
	if operand != nil {
		result = c.owned(operand)
	}
	return func() flow {
		r.result = result()
		return flowReturn
	}
}

func (c *compiler) skip(wholeFile bool) statement {
	r, how, word := c.interp, flowNext, "next"
	if wholeFile {
		how, word = flowNextFile, "nextfile"
	}
	return func() flow {
		if r.phase != "" && (!wholeFile || r.phase != "BEGINFILE") {
			r.fatal("`%s' cannot be called from a `%s' rule", word, r.phase)
		}
		return how
	}
}
