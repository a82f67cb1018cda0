package arith

// site is where in an expression a division or a power may fail.
type site struct {
	text            string
	start           int
	firstHole, hole int
}

func (s *site) fail(c *Context, problem string) {
	panic(failure(c.fill(s.text, s.firstHole), problem, c.fill(s.text[s.start:], s.hole)))
}

// step is a binary operator with its right operand.
type step struct {
	op    string
	right Expr
	fault site
}

func constant(n int64) Expr { return func(*Context) int64 { return n } }

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func prefix(op string, x Expr) Expr {
	switch op {
	case "!":
		return func(c *Context) int64 { return truth(x(c) == 0) }
	case "~":
		return func(c *Context) int64 { return ^x(c) }
	case "-":
		return func(c *Context) int64 { return -x(c) }
	}
	return x
}

// combine joins two operands. The commonest operators skip a call.
func combine(x Expr, s step) Expr {
	y := s.right
	switch s.op {
	case "+":
		return func(c *Context) int64 { return x(c) + y(c) }
	case "-":
		return func(c *Context) int64 { return x(c) - y(c) }
	case "*":
		return func(c *Context) int64 { return x(c) * y(c) }
	case "<":
		return func(c *Context) int64 { return truth(x(c) < y(c)) }
	case "<=":
		return func(c *Context) int64 { return truth(x(c) <= y(c)) }
	case "==":
		return func(c *Context) int64 { return truth(x(c) == y(c)) }
	}
	apply := s.compile()
	return func(c *Context) int64 { return apply(c, x(c)) }
}

// chain applies many steps in a loop, where closures would nest too deep.
func chain(first Expr, steps []step) Expr {
	applies := make([]func(*Context, int64) int64, len(steps))
	for i, s := range steps {
		applies[i] = s.compile()
	}
	return func(c *Context) int64 {
		n := first(c)
		for _, apply := range applies {
			c.Work(10)
			n = apply(c, n)
		}
		return n
	}
}

// compile returns the function that applies the step to a left operand.
func (s step) compile() func(*Context, int64) int64 {
	y := s.right
	switch s.op {
	case "+":
		return func(c *Context, x int64) int64 { return x + y(c) }
	case "-":
		return func(c *Context, x int64) int64 { return x - y(c) }
	case "*":
		return func(c *Context, x int64) int64 { return x * y(c) }
	case "/":
		return func(c *Context, x int64) int64 { return x / s.fault.divisor(c, y(c)) }
	case "%":
		return func(c *Context, x int64) int64 { return x % s.fault.divisor(c, y(c)) }
	case "**":
		return func(c *Context, x int64) int64 { return s.fault.power(c, x, y(c)) }
	case "<<":
		return func(c *Context, x int64) int64 { return x << (y(c) & 63) }
	case ">>":
		return func(c *Context, x int64) int64 { return x >> (y(c) & 63) }
	case "&":
		return func(c *Context, x int64) int64 { return x & y(c) }
	case "|":
		return func(c *Context, x int64) int64 { return x | y(c) }
	case "^":
		return func(c *Context, x int64) int64 { return x ^ y(c) }
	}
	return comparison(s.op, y)
}

func comparison(op string, y Expr) func(*Context, int64) int64 {
	switch op {
	case "<":
		return func(c *Context, x int64) int64 { return truth(x < y(c)) }
	case "<=":
		return func(c *Context, x int64) int64 { return truth(x <= y(c)) }
	case ">":
		return func(c *Context, x int64) int64 { return truth(x > y(c)) }
	case ">=":
		return func(c *Context, x int64) int64 { return truth(x >= y(c)) }
	case "==":
		return func(c *Context, x int64) int64 { return truth(x == y(c)) }
	case "!=":
		return func(c *Context, x int64) int64 { return truth(x != y(c)) }
	case "&&":
		return func(c *Context, x int64) int64 { return truth(x != 0 && y(c) != 0) }
	}
	return func(c *Context, x int64) int64 { return truth(x != 0 || y(c) != 0) }
}

func (s *site) divisor(c *Context, n int64) int64 {
	if n == 0 {
		s.fail(c, "division by 0")
	}
	return n
}

func (s *site) power(c *Context, base, exponent int64) int64 {
	if exponent < 0 {
		s.fail(c, "exponent less than 0")
	}
	n := int64(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 != 0 {
			n *= base
		}
		base *= base
	}
	return n
}
