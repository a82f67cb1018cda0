package gnu

import (
	"fmt"
	"testing"

	"github.com/whelk-sh/whelk/vfs"
)

func TestHumanSizesRoundUp(t *testing.T) {
	for n, want := range map[int64]string{
		0: "0", 1023: "1023", 1024: "1.0K", 1025: "1.1K", 10137: "9.9K", 10138: "10K", 1047552: "1023K", 1047553: "1.0M", 1<<63 - 1: "8.0E",
	} {
		if got := (Unit{Human: 1024}).Format(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("12KiB")
	f.Add("9999999999999999999b")
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseSize(text, "bckw")
		if again, _ := ParseSize(fmt.Sprint(n), ""); n < 0 || err == nil && again != n {
			t.Errorf("%q is %d, which reads back as %d", text, n, again)
		}
	})
}

func FuzzParseMode(f *testing.F) {
	f.Add("u+rwX,go=u-w", uint16(0o644))
	f.Add("=755", uint16(0o6000))
	f.Fuzz(func(t *testing.T, text string, mode uint16) {
		if change, ok := ParseMode(text); ok && change.Apply(vfs.Mode(mode), 0o022) > allPermissions {
			t.Errorf("%q sets more than permissions", text)
		}
	})
}

func FuzzCompareVersions(f *testing.F) {
	f.Add("a-1.10.tar.gz", "a-1.9~rc")
	f.Fuzz(func(t *testing.T, a, b string) {
		if CompareVersions(a, b) != -CompareVersions(b, a) || CompareVersions(a, a) != 0 {
			t.Errorf("%q and %q have no order", a, b)
		}
	})
}
