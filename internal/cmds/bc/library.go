package bc

import "math/big"

// The functions of -l. Scripts compare their last digits, so each sums the same
// series at the same working scale as GNU's does.

func (m *machine) loadLibrary() {
	m.scale = 20
	for name, f := range map[string]func(number, int) number{
		"e": m.exponential, "l": m.logarithm, "s": m.sine, "c": m.cosine, "a": m.arctangent,
	} {
		m.symbol(name).function = &function{name: name, parameters: make([]local, 1), native: func(args []number) number {
			return f(args[0], m.scale)
		}}
	}
	m.symbol("j").function = &function{name: "j", parameters: make([]local, 2), native: func(args []number) number {
		return m.bessel(args[0], args[1], m.scale)
	}}
}

// series adds term(from), term(from+step) and so on to sum, until one vanishes.
func (a arithmetic) series(sum number, from, step int, term func(i int) number) number {
	for i := from; ; i += step {
		next := term(i)
		if next.sign() == 0 {
			return sum
		}
		sum = a.add(sum, next)
	}
}

// oddSeries is x + x*ratio/3 + x*ratio^2/5 and so on.
func (a arithmetic) oddSeries(x, ratio number, scale int) number {
	return a.series(x, 3, 2, func(i int) number {
		x = a.multiply(x, ratio, scale)
		return a.divide(x, integer(i), scale)
	})
}

func (a arithmetic) exponential(x number, scale int) number {
	one, y, halvings := integer(1), x.abs(), 0
	guard, _ := a.whole(a.multiply(y, number{big.NewInt(44), 2}, 0))
	if guard > maxDigits {
		panic(errTooLarge)
	}
	working := scale + 6 + guard
	for ; a.compare(y, one) > 0; halvings++ {
		y = a.divide(y, integer(2), y.scale+1)
	}
	power, factorial := y, one
	sum := a.series(a.add(one, y), 2, 1, func(i int) number {
		power, factorial = a.multiply(power, y, working), a.multiply(factorial, integer(i), 0)
		return a.divide(power, factorial, working)
	})
	for range halvings {
		sum = a.multiply(sum, sum, working)
	}
	if x.sign() < 0 {
		return a.divide(one, sum, scale)
	}
	return a.rescale(sum, scale)
}

func (a arithmetic) logarithm(x number, scale int) number {
	one, two, half := integer(1), integer(2), number{big.NewInt(5), 1}
	if x.sign() <= 0 {
		return a.rescale(a.subtract(one, number{a.powerOfTen(scale), 0}), scale)
	}
	working, factor := scale+6, two
	for a.compare(x, two) >= 0 || a.compare(x, half) <= 0 {
		x, factor = a.squareRoot(x, working), a.add(factor, factor)
	}
	y := a.divide(a.subtract(x, one), a.add(x, one), working)
	return a.rescale(a.multiply(factor, a.oddSeries(y, a.multiply(y, y, working), working), working), scale)
}

func (a arithmetic) sine(x number, scale int) number {
	if x.sign() < 0 {
		return a.sine(x.negate(), scale).negate()
	}
	eighthTurn, four := a.arctangent(integer(1), scale*11/10+2), integer(4)
	halfTurns := a.divide(a.add(a.divide(x, eighthTurn, 0), integer(2)), four, 0)
	x = a.subtract(x, a.multiply(a.multiply(four, halfTurns, 0), eighthTurn, 0))
	if halfTurns.value().Bit(0) == 1 {
		x = x.negate()
	}
	working := scale + 2
	term, ratio := x, a.multiply(x.negate(), x, working)
	return a.rescale(a.series(x, 3, 2, func(i int) number {
		term = a.multiply(term, a.divide(ratio, integer(i*(i-1)), working), working)
		return term
	}), scale)
}

func (a arithmetic) cosine(x number, scale int) number {
	working := scale * 12 / 10
	eighthTurn := a.arctangent(integer(1), working)
	return a.rescale(a.sine(a.add(x, a.add(eighthTurn, eighthTurn)), working), scale)
}

// exactArctangents is the scale up to which GNU knows a(1) and a(.2) by heart.
const exactArctangents = 60

func (a arithmetic) arctangent(x number, scale int) number {
	one, fifth := integer(1), number{big.NewInt(2), 1}
	if x.sign() < 0 {
		return a.arctangent(x.negate(), scale).negate()
	}
	if scale <= exactArctangents && (a.compare(x, one) == 0 || a.compare(x, fifth) == 0) {
		return a.rescale(a.arctangent(x, exactArctangents+5), scale)
	}
	var step, steps number
	if a.compare(x, fifth) > 0 {
		step = a.arctangent(fifth, scale+5)
	}
	working := scale + 3
	for a.compare(x, fifth) > 0 {
		x = a.divide(a.subtract(x, fifth), a.add(one, a.multiply(x, fifth, working)), working)
		steps = a.add(steps, step)
	}
	return a.rescale(a.add(steps, a.oddSeries(x, a.multiply(x.negate(), x, working), working)), scale)
}

func (a arithmetic) bessel(order, x number, scale int) number {
	n, _ := a.whole(order.abs())
	factorial := integer(1)
	for i := 2; i <= n; i++ {
		factorial = a.multiply(factorial, integer(i), 0)
	}
	working := scale * 3 / 2
	factor := a.divide(a.divide(a.power(x, n, working), a.power(integer(2), n, 0), working), factorial, working)
	term, ratio := integer(1), a.divide(a.multiply(x.negate(), x, working), integer(4), working)
	working += a.length(factor) - factor.scale
	sum := a.series(term, 1, 1, func(i int) number {
		term = a.divide(a.divide(a.multiply(term, ratio, working), integer(i), working), integer(n+i), working)
		return term
	})
	if order.sign() < 0 && n%2 == 1 {
		sum = sum.negate()
	}
	return a.rescale(a.multiply(factor, sum, scale), scale)
}
