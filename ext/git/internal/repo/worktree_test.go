package repo

import "testing"

// The commands check trees and patches first, so only a direct call reaches these guards.
func TestPlaceStaysInTheWorkTree(t *testing.T) {
	for name, entries := range map[string][]Entry{
		"by its name":            {{Path: "../planted", Mode: ModeFile}},
		"by a link placed since": {{Path: "d/f", Mode: ModeFile}, {Path: "d/g", Mode: ModeFile}, {Path: "d", Mode: ModeLink}, {Path: "d/planted", Mode: ModeFile}},
	} {
		Check(within(t, func(r *Repo) {
			_ = Try(func() {
				for _, e := range entries {
					r.Place(e, []byte("/tmp"))
				}
			})
			if r.Exists("/tmp/planted") {
				t.Errorf("a file got out %s", name)
			}
		}))
	}
}
