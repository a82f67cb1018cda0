package strftime_test

import (
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/strftime"
)

var moment = time.Date(2021, 1, 3, 4, 5, 6, 7e6, time.FixedZone("IST", 19800))

func TestAppend(t *testing.T) {
	const format, want = "%F %-d %_H %^a %#Z %G-%V %U %:z %3N %10B %j %I%P %q %s %Q%", "2021-01-03 3  4 SUN ist 2020-53 01 +05:30 007    January 003 04am 1 1609626906 %Q%"
	if got, err := strftime.Append(budget.Unlimited(t.Context()), nil, format, moment); string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzAppend checks that text whose percent signs are doubled comes out unchanged.
func FuzzAppend(f *testing.F) {
	f.Add("%+6Y %:::z %Ex %012F")
	f.Fuzz(func(t *testing.T, format string) {
		m := budget.New(budget.Limits{Work: 1e9, Memory: 1 << 20}, nil).Meter(t.Context())
		_, _ = strftime.Append(m, nil, format, moment)
		if got, err := strftime.Append(m, nil, strings.ReplaceAll(format, "%", "%%"), moment); err == nil && string(got) != format || m.Held() != 0 {
			t.Errorf("got %q, with %d bytes held", got, m.Held())
		}
	})
}
