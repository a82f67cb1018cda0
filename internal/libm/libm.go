// Package libm has logarithms and powers that nearly always round correctly, as
// glibc's do. Go's are often off in the last digits, which jq prints.
package libm

import "math"

// wide is the sum of two floats, of which the second is the first's rounding error.
type wide struct{ high, low float64 }

func sum(a, b float64) wide {
	s := a + b
	c := s - a
	return wide{s, (a - (s - c)) + (b - c)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	p := float64(a.high * b.high)
	return sum(p, math.FMA(a.high, b.high, -p)+a.high*b.low+a.low*b.high)
}

func (a wide) over(b wide) wide {
	q := a.high / b.high
	return sum(q, a.plus(b.times(wide{-q, 0})).high/b.high)
}

func ln2() wide { return wide{math.Ln2, 2.3190468138462996e-17} }

// ordinary reports whether x is positive and far from overflow and underflow.
func ordinary(x float64) bool { return x > 0x1p-1000 && x < 0x1p1000 }

// log sums the series 2(s + s³/3 + s⁵/5 ...), where s = (m-1)/(m+1) and m is near 1.
func log(x float64) wide {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	s := wide{m - 1, 0}.over(sum(m, 1))
	square := s.times(s)
	tail := 0.0
	for n := 29.0; n >= 7; n -= 2 {
		tail = (tail + 1/n) * square.high
	}
	third, fifth := wide{1.0 / 3, 1.850371707708594e-17}, wide{0.2, -1.1102230246251566e-17}
	series := fifth.plus(wide{tail, 0}).times(square).plus(third).times(square).times(s).plus(s)
	return ln2().times(wide{float64(exponent), 0}).plus(wide{2 * series.high, 2 * series.low})
}

// refine corrects an estimate of the number whose logarithm is wanted.
func refine(estimate float64, wanted wide) float64 {
	have := log(estimate)
	return math.FMA(estimate, wanted.plus(wide{-have.high, -have.low}).high, estimate)
}

// Log is math.Log.
func Log(x float64) float64 {
	if !ordinary(x) {
		return math.Log(x)
	}
	return log(x).high
}

// Log2 is math.Log2.
func Log2(x float64) float64 {
	if !ordinary(x) {
		return math.Log2(x)
	}
	return log(x).over(ln2()).high
}

// Log10 is math.Log10.
func Log10(x float64) float64 {
	if !ordinary(x) {
		return math.Log10(x)
	}
	return log(x).over(wide{math.Ln10, -2.1707562233822494e-16}).high
}

// Exp is math.Exp.
func Exp(x float64) float64 {
	estimate := math.Exp(x)
	if !ordinary(estimate) {
		return estimate
	}
	return refine(estimate, wide{x, 0})
}

// Pow is math.Pow.
func Pow(x, y float64) float64 {
	estimate := math.Pow(x, y)
	size := math.Abs(estimate)
	exact := x == math.Trunc(x) && y == math.Trunc(y) && y >= 0 && size < 1<<53
	if exact || y == 2 || y == 0.5 || !ordinary(size) || !ordinary(math.Abs(x)) || !(math.Abs(y) < 1e6) {
		return estimate
	}
	return math.Copysign(refine(size, log(math.Abs(x)).times(wide{y, 0})), estimate)
}
