package dates

import (
	"testing"
	"time"
)

func TestRelativeToNow(t *testing.T) {
	now := time.Date(2024, 3, 7, 15, 4, 5, 0, Zone("America/New_York")) // a Thursday, three days before the clocks change
	for text, want := range map[string]string{
		"":               "2024-03-07 00:00:00",
		"now":            "2024-03-07 15:04:05",
		"yesterday":      "2024-03-06 15:04:05",
		"2 hours ago":    "2024-03-07 13:04:05",
		"thursday":       "2024-03-07 00:00:00",
		"next thursday":  "2024-03-14 00:00:00",
		"last thursday":  "2024-02-29 00:00:00",
		"next friday":    "2024-03-08 00:00:00",
		"last monday 9":  "2024-03-04 09:00:00",
		"third sat":      "2024-03-23 00:00:00",
		"tomorrow 10pm":  "2024-03-08 22:00:00",
		"12:00 UTC":      "2024-03-07 07:00:00",
		"dec 25":         "2024-12-25 00:00:00",
		"1 year 2 month": "2025-05-07 16:04:05", // GNU keeps the offset of now
	} {
		if got, ok := Parse(text, now); !ok || got.Format(time.DateTime) != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, ok, want)
		}
	}
}

func TestNeverTheHostZone(t *testing.T) {
	for _, name := range []string{"Local", "localtime", ":/etc/localtime", "../../../etc/localtime", "posixrules"} {
		if _, offset := time.Unix(0, 0).In(Zone(name)).Zone(); offset != 0 || Zone(name) == time.Local {
			t.Errorf("%q is not UTC", name)
		}
	}
}

// FuzzParse checks that whatever is read can be written and read again.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-02-29T13:14:15.5+05:30", "3 days ago 1pm", `TZ="EST5" fri`, "@-1.5", "1 (a(b)) jan"} {
		f.Add(text, "EST5EDT,M3.2.0,M11.1.0")
	}
	f.Fuzz(func(t *testing.T, text, zone string) {
		now := time.Unix(1700000000, 0).In(Zone(zone))
		ParseStamp(text, now)
		first, ok := Parse(text, now)
		if year := first.UTC().Year(); !ok || year < 100 || year > 9999 {
			return
		}
		if again, ok := Parse(first.UTC().Format(time.RFC3339Nano), now); !ok || !again.Equal(first) {
			t.Errorf("%q is %v, which reads back as %v", text, first, again)
		}
	})
}
