package bc

import (
	"math"
	"math/big"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// maxDigits keeps any one operation short enough not to delay cancellation.
const maxDigits = 500_000

// number is digits / 10^scale. It is never changed; the zero value is 0.
type number struct {
	digits *big.Int
	scale  int
}

func integer(n int) number { return number{big.NewInt(int64(n)), 0} }

func truth(b bool) number {
	if b {
		return integer(1)
	}
	return number{}
}

func (n number) value() *big.Int {
	if n.digits == nil {
		return new(big.Int)
	}
	return n.digits
}

func (n number) sign() int      { return n.value().Sign() }
func (n number) words() int     { return len(n.value().Bits()) }
func (n number) size() int      { return 48 + 8*n.words() }
func (n number) negate() number { return number{new(big.Int).Neg(n.value()), n.scale} }
func (n number) abs() number    { return number{new(big.Int).Abs(n.value()), n.scale} }

// stop is the panic that ends the command, and runtimeError the one that ends a line.
type (
	stop         struct{ err error }
	runtimeError string
)

func must(err error) {
	if err != nil {
		panic(stop{err})
	}
}

// arithmetic is bc's rules for scales, charged to a meter.
type arithmetic struct{ meter *command.Meter }

const digitsPerWord = 19

// charge comes before an operation whose time is that of multiplying numbers of so many words.
func (a arithmetic) charge(x, y int) {
	if x+y > 2*maxDigits/digitsPerWord {
		panic(errTooLarge)
	}
	must(a.meter.Work(60 + max(x, y)*(1+int(4*math.Pow(float64(min(x, y)), 0.6)))))
}

const errTooLarge = runtimeError("number too large: the limit is 500000 digits")

func (a arithmetic) powerOfTen(n int) *big.Int {
	if n < digitsPerWord {
		power := int64(1)
		for range n {
			power *= 10
		}
		return big.NewInt(power)
	}
	a.charge(n/digitsPerWord/2, n/digitsPerWord/2)
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func (a arithmetic) product(x, y *big.Int) *big.Int {
	a.charge(len(x.Bits()), len(y.Bits()))
	return new(big.Int).Mul(x, y)
}

func (a arithmetic) quotient(x, y *big.Int) *big.Int {
	a.charge(max(len(x.Bits())-len(y.Bits()), 0), len(y.Bits()))
	return new(big.Int).Quo(x, y)
}

// rescale pads or truncates.
func (a arithmetic) rescale(n number, scale int) number {
	switch {
	case scale > n.scale:
		return number{a.product(n.value(), a.powerOfTen(scale-n.scale)), scale}
	case scale < n.scale:
		return number{a.quotient(n.value(), a.powerOfTen(n.scale-scale)), scale}
	}
	return number{n.value(), scale}
}

func (a arithmetic) add(x, y number) number {
	scale := max(x.scale, y.scale)
	a.charge(max(x.words(), y.words()), 0)
	return number{new(big.Int).Add(a.rescale(x, scale).digits, a.rescale(y, scale).digits), scale}
}

func (a arithmetic) subtract(x, y number) number { return a.add(x, y.negate()) }

func (a arithmetic) compare(x, y number) int {
	scale := max(x.scale, y.scale)
	a.charge(max(x.words(), y.words()), 0)
	return a.rescale(x, scale).digits.Cmp(a.rescale(y, scale).digits)
}

func (a arithmetic) multiply(x, y number, scale int) number {
	exact := number{a.product(x.value(), y.value()), x.scale + y.scale}
	return a.rescale(exact, min(exact.scale, max(scale, x.scale, y.scale)))
}

func (a arithmetic) divide(x, y number, scale int) number {
	if y.sign() == 0 {
		panic(runtimeError("Divide by zero"))
	}
	return number{a.quotient(a.rescale(x, scale+y.scale).digits, y.digits), scale}
}

func (a arithmetic) modulo(x, y number, scale int) number {
	if y.sign() == 0 {
		panic(runtimeError("Modulo by zero"))
	}
	return a.subtract(x, a.multiply(a.divide(x, y, scale), y, max(x.scale, y.scale+scale)))
}

func (a arithmetic) power(x number, exponent, scale int) number {
	if exponent == 0 {
		return integer(1)
	}
	count := max(exponent, -exponent)
	if x.scale > 2*maxDigits/count {
		panic(errTooLarge)
	}
	exact := number{big.NewInt(1), x.scale * count}
	for square, left := x.value(), count; left > 0; left >>= 1 {
		if left&1 == 1 {
			exact.digits = a.product(exact.digits, square)
		}
		if left > 1 {
			square = a.product(square, square)
		}
	}
	if exponent < 0 {
		return a.divide(integer(1), exact, scale)
	}
	return a.rescale(exact, min(exact.scale, max(scale, x.scale)))
}

func (a arithmetic) squareRoot(x number, scale int) number {
	if x.sign() < 0 {
		panic(runtimeError("Square root of a negative number"))
	}
	if x.sign() == 0 || a.compare(x, integer(1)) == 0 {
		return integer(x.sign())
	}
	scale = max(scale, x.scale)
	return number{a.integerRoot(a.rescale(x, 2*scale).digits), scale}
}

// integerRoot refines the root of the upper half by Newton's method, in steps that can be charged.
func (a arithmetic) integerRoot(n *big.Int) *big.Int {
	if n.BitLen() <= 1024 {
		a.charge(64, 64)
		return new(big.Int).Sqrt(n)
	}
	shift := uint(n.BitLen()/4 - 1)
	root := a.integerRoot(new(big.Int).Rsh(n, 2*shift))
	root.Lsh(root.Add(root, big.NewInt(1)), shift)
	for {
		next := a.quotient(n, root)
		if next.Rsh(next.Add(next, root), 1).Cmp(root) >= 0 {
			return root
		}
		root = next
	}
}

// whole truncates n to an int, and says whether it fits.
func (a arithmetic) whole(n number) (int, bool) {
	digits := a.rescale(n, 0).digits
	if digits.BitLen() > 31 {
		return digits.Sign() * math.MaxInt32, false
	}
	return int(digits.Int64()), true
}

func (a arithmetic) text(digits *big.Int, base int) string {
	a.charge(len(digits.Bits()), len(digits.Bits()))
	return strings.TrimPrefix(digits.Text(base), "-")
}

func (a arithmetic) length(n number) int { return max(len(a.text(n.value(), 10)), n.scale) }
