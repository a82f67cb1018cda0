module github.com/whelk-sh/whelk/bench/rivals/gbash

go 1.27.0

require (
	github.com/ewhauser/gbash v0.0.39-0.20260831013554-88728c5a0618
	github.com/ewhauser/gbash/contrib/awk v0.0.39-0.20260831013554-88728c5a0618
	github.com/ewhauser/gbash/contrib/jq v0.0.39-0.20260831013554-88728c5a0618
)

require (
	github.com/itchyny/gojq v0.12.18 // indirect
	github.com/itchyny/timefmt-go v0.1.7 // indirect
	golang.org/x/crypto v0.52.0 // indirect
	golang.org/x/sys v0.45.0 // indirect
	golang.org/x/term v0.43.0 // indirect
	golang.org/x/text v0.39.0 // indirect
)
