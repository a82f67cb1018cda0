package eval

import (
	"math"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/libm"
)

var unaryMath = [...]struct {
	name string
	fn   func(float64) float64
}{
	{"acos", math.Acos}, {"acosh", math.Acosh}, {"asin", math.Asin}, {"asinh", math.Asinh}, {"atan", math.Atan},
	{"atanh", math.Atanh}, {"cbrt", math.Cbrt}, {"ceil", math.Ceil}, {"cos", math.Cos}, {"cosh", math.Cosh},
	{"erf", math.Erf}, {"erfc", math.Erfc}, {"exp", libm.Exp}, {"exp2", func(x float64) float64 { return libm.Pow(2, x) }}, {"expm1", math.Expm1},
	{"exp10", func(x float64) float64 { return libm.Pow(10, x) }},
	{"fabs", math.Abs}, {"floor", math.Floor}, {"gamma", logGamma}, {"j0", math.J0}, {"j1", math.J1},
	{"lgamma", logGamma}, {"log", libm.Log}, {"log10", libm.Log10}, {"log1p", math.Log1p}, {"log2", libm.Log2},
	{"logb", math.Logb}, {"nearbyint", math.RoundToEven}, {"rint", math.RoundToEven}, {"round", math.Round},
	{"significand", func(x float64) float64 { fraction, _ := math.Frexp(x); return 2 * fraction }},
	{"sin", math.Sin}, {"sinh", math.Sinh}, {"sqrt", math.Sqrt}, {"tan", math.Tan}, {"tanh", math.Tanh},
	{"tgamma", math.Gamma}, {"trunc", math.Trunc}, {"y0", math.Y0}, {"y1", math.Y1},
}

var binaryMath = [...]struct {
	name string
	fn   func(x, y float64) float64
}{
	{"atan2", math.Atan2}, {"copysign", math.Copysign}, {"drem", math.Remainder}, {"fdim", math.Dim},
	{"fmax", func(x, y float64) float64 { return max(orElseNaN(x, y), orElseNaN(y, x)) }},
	{"fmin", func(x, y float64) float64 { return min(orElseNaN(x, y), orElseNaN(y, x)) }},
	{"fmod", math.Mod}, {"hypot", math.Hypot}, {"ldexp", scale}, {"nextafter", math.Nextafter},
	{"nexttoward", math.Nextafter}, {"pow", libm.Pow}, {"remainder", math.Remainder}, {"scalb", scale}, {"scalbln", scale},
}

func orElseNaN(x, y float64) float64 {
	if math.IsNaN(x) {
		return y
	}
	return x
}

func logGamma(x float64) float64 { y, _ := math.Lgamma(x); return y }
func scale(x, y float64) float64 { return math.Ldexp(x, whole(y)) }

// numeric applies fn to two values that must be numbers.
func (m *Machine) numeric(a, b Value, fn func(x, y float64) Value) (Value, error) {
	if !isNumber(a) {
		return m.refuse(a, "number required")
	} else if !isNumber(b) {
		return m.refuse(b, "number required")
	}
	return fn(a.Float(), b.Float()), nil
}

func mathFunction(name string, arity int) operator {
	for _, f := range unaryMath {
		if f.name == name && arity == 0 {
			return func(m *Machine, in, _, _ Value) (Value, error) {
				return m.numeric(in, in, func(x, _ float64) Value { return value.Float(f.fn(x)) })
			}
		}
	}
	for _, f := range binaryMath {
		if f.name == name && arity == 2 {
			return func(m *Machine, _, a, b Value) (Value, error) {
				m.Work(50)
				return m.numeric(a, b, func(x, y float64) Value { return value.Float(f.fn(x, y)) })
			}
		}
	}
	return nil
}

// bessel takes time in proportion to the order, all in one go.
func (m *Machine) bessel(order, x Value, fn func(int, float64) float64) (Value, error) {
	if isNumber(order) && math.Abs(order.Float()) > 1e6 {
		return m.refuse(order, "is too high an order")
	}
	return m.numeric(order, x, func(n, x float64) Value {
		m.Work(100 + 10*whole(math.Abs(orElseNaN(n, 0))))
		return value.Float(fn(whole(orElseNaN(n, 0)), x))
	})
}

var mathNatives = [...]Native{
	{"nan", 0, func(*Machine, Value, Value, Value) (Value, error) { return value.Float(math.NaN()), nil }},
	{"infinite", 0, func(*Machine, Value, Value, Value) (Value, error) { return value.Float(math.Inf(1)), nil }},
	{"isnan", 0, func(_ *Machine, in, _, _ Value) (Value, error) {
		return value.Bool(isNumber(in) && math.IsNaN(in.Float())), nil
	}},
	{"isinfinite", 0, func(_ *Machine, in, _, _ Value) (Value, error) {
		return value.Bool(isNumber(in) && math.IsInf(in.Float(), 0)), nil
	}},
	{"isnormal", 0, func(_ *Machine, in, _, _ Value) (Value, error) {
		return value.Bool(isNumber(in) && math.Abs(in.Float()) >= 0x1p-1022 && !math.IsInf(in.Float(), 0)), nil
	}},
	{"jn", 2, func(m *Machine, _, n, x Value) (Value, error) { return m.bessel(n, x, math.Jn) }},
	{"yn", 2, func(m *Machine, _, n, x Value) (Value, error) { return m.bessel(n, x, math.Yn) }},
	{"frexp", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		return m.numeric(in, in, func(x, _ float64) Value {
			fraction, exponent := math.Frexp(x)
			return m.List(value.Float(fraction), value.Int(exponent))
		})
	}},
	{"modf", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		return m.numeric(in, in, func(x, _ float64) Value {
			integer, fraction := math.Modf(x)
			return m.List(value.Float(fraction), value.Float(integer))
		})
	}},
	{"lgamma_r", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		return m.numeric(in, in, func(x, _ float64) Value {
			y, sign := math.Lgamma(x)
			return m.List(value.Float(y), value.Int(sign))
		})
	}},
	{"_fma", 0, func(m *Machine, in, _, _ Value) (Value, error) {
		if !isArray(in) || in.Len() != 3 || !isNumber(in.Member(2)) {
			return m.refuse(in, "number required")
		}
		return m.numeric(in.Member(0), in.Member(1), func(x, y float64) Value { return value.Float(math.FMA(x, y, in.Member(2).Float())) })
	}},
}
