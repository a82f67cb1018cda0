package printf_test

import (
	"math"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/printf"
)

func TestFloats(t *testing.T) {
	for _, c := range []struct {
		directive string
		value     float64
		want      string
	}{
		{"g", 100000, "100000"}, {"g", 1e6, "1e+06"}, {"#g", 1, "1.00000"}, {".0e", 15, "2e+01"}, {"#.0f", 2, "2."},
		{"+08.2f", 1.5, "+0001.50"}, {"05F", math.Inf(-1), " -INF"}, {"-7G", 1e-5, "1E-05  "}, {"a", 0.5, "0x1p-1"},
	} {
		d, _ := printf.Parse(c.directive)
		if got := string(d.AppendFloat(nil, c.value)); got != c.want {
			t.Errorf("%%%s of %v: got %q, want %q", c.directive, c.value, got, c.want)
		}
	}
}

// FuzzDirective checks that numbers fill their width, and that escapes never lengthen a text.
func FuzzDirective(f *testing.F) {
	f.Add(`-+ #08.3d\x41\u00e9\0101\c`, int64(-5))
	f.Fuzz(func(t *testing.T, text string, n int64) {
		for dialect := range printf.ANSI + 1 {
			if out, _ := printf.AppendUnescaped(nil, text, dialect); len(out) > len(text) {
				t.Errorf("%q grew to %q", text, out)
			}
		}
		d, _ := printf.Parse(text)
		var out []byte
		switch {
		case d.Size() > 1000:
			return
		case strings.IndexByte("eEfFgGaA", d.Verb) >= 0:
			out = d.AppendFloat(nil, math.Float64frombits(uint64(n)))
		default:
			out = d.AppendInt(nil, n)
		}
		if len(out) < d.Width {
			t.Errorf("%%%s of %d is %q", text, n, out)
		}
	})
}
