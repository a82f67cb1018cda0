package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	_ "github.com/whelk-sh/whelk/internal/prefault" // for its init function
)

// headroom is the garbage that may pile up between collections of a small heap.
const headroom = 32 << 20

// smallProcess is the size below which freed memory is kept for reuse.
const smallProcess = 384 << 20

// tuneCollector lets a small heap go long without a collection, and keeps a large
// one close to what the limits allow. It leaves a user's own setting alone.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		retune(0)
	}
}

func retune(live uint64) {
	debug.SetGCPercent(int(max(min(100*headroom/(live+1), 400), 40)))
	// A growing buffer leaves holes that nothing fits. Only a limit makes the runtime give those back at once.
	debug.SetMemoryLimit(int64(max(smallProcess, live+live/2)))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		retune(sample[0].Value.Uint64())
	}, struct{}{})
}
