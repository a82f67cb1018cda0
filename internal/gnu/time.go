package gnu

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseInterval reads a number of seconds, or of the unit s, m, h or d, as sleep and timeout do.
func ParseInterval(text string) (time.Duration, bool) {
	unit := time.Second
	hex := strings.HasPrefix(strings.ToLower(text), "0x")
	if n := len(text) - 1; n > 0 && (!hex || text[n] != 'd') {
		if i := strings.IndexByte("smhd", text[n]); i >= 0 {
			text, unit = text[:n], [...]time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}[i]
		}
	}
	if hex && !strings.ContainsAny(text, "pP") {
		text += "p0"
	}
	n, err := strconv.ParseFloat(strings.TrimLeft(text, " \t\n"), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || !(n >= 0) || strings.Contains(text, "_") {
		return 0, false
	}
	if n = math.Ceil(n * float64(unit)); n >= math.MaxInt64 {
		return math.MaxInt64, true
	}
	return time.Duration(n), true
}

// Sleep waits, or returns the cause of ctx.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// FullISO is the format in which ls, stat and du show a whole time.
const FullISO = "%Y-%m-%d %H:%M:%S.%N %z"
