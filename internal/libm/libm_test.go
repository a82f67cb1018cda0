package libm

import (
	"math"
	"testing"
)

func TestLastDigits(t *testing.T) {
	for i, c := range [][2]float64{
		{Pow(1.07, 30), 7.612255042662042}, {Pow(1.05, 10), 1.628894626777442}, {Pow(-2, 63), -0x1p63}, {Pow(10, -2), 0.01},
		{Pow(2, 2.5), 5.656854249492381}, {Pow(0, -1), math.Inf(1)}, {Exp(1), math.E}, {Exp(0), 1}, {Log(1), 0},
		{Log(3), 1.0986122886681098}, {Log(0), math.Inf(-1)}, {Log2(3), 1.584962500721156}, {Log2(8), 3}, {Log10(1e15), 15},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}
