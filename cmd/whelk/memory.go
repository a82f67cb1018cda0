package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is the garbage that may pile up between collections of a small heap.
const headroom = 32 << 20

// tuneCollector lets a small heap go long without a collection, and keeps a large
// one close to what the limits allow. It leaves a user's own setting alone.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		retune(0)
	}
}

func retune(live uint64) {
	debug.SetGCPercent(int(max(min(100*headroom/(live+1), 400), 40)))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		retune(sample[0].Value.Uint64())
	}, struct{}{})
}
