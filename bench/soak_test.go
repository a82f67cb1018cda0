package bench

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

var soakTime = flag.Duration("soak", 10*time.Second, "how long BenchmarkSoak runs with runaways")

const (
	soakShells  = 10_000
	soakClients = 4
	soakRounds  = 10
)

// Each of these prints the tenant's own name, by way of some shared part of the program.
var wellBehaved = []string{
	`echo "$tenant"`,
	`cat ~/name`,
	`printf '%s\n' ~/name ~/name | xargs cat | sort | uniq`,
	`for i in {1..200}; do a[i]=$tenant; done; echo "${a[200]}"; unset a`,
	`grep -h '^t[0-9]*$' ~/name | sed 's/t/T/' | awk '{ print tolower($0) }'`,
	`echo "$tenant" >/tmp/copy; base64 /tmp/copy | base64 -d; rm /tmp/copy`,
	`expand ~/name | nl | cut -f2`,
	`echo "$(cat <<<"$tenant")" & wait`,
}

var runaways = []string{
	`while :; do :; done`,
	`(s=$tenant; while :; do s=$s$s; done)`,
	`f() { f; }; f`,
	`yes "$tenant"`,
	`yes "$tenant" | sort`,
	`(f() { f & f & wait; }; f) 2>/dev/null`,
	`awk 'BEGIN { while (1) a[i++] }'`,
	`od -v /dev/zero >/dev/null`,
	`sleep 100`,
}

// BenchmarkSoak runs mixed scripts on many live shells, first with no runaways and then with one in ten.
func BenchmarkSoak(b *testing.B) {
	guest := wasmutils.New()
	if err := guest.WarmUp(b.Context(), "expand", "od"); err != nil {
		b.Fatal(err)
	}
	empty, shells := liveHeap(), make([]*bash.Shell, soakShells)
	for i := range shells {
		name := fmt.Sprint("t", i)
		shells[i] = mustNew(b, bash.Hardened(), bash.WithLimits(bash.Limits{Time: 100 * time.Millisecond}),
			bash.WithExtension(guest), bash.WithEnv("tenant="+name), bash.WithFile("name", []byte(name+"\n")))
		mustExec(b, shells[i], wellBehaved[0], name+"\n")
	}
	idle := liveHeap() - empty
	for b.Loop() {
		calm, _ := soak(b, shells, *soakTime/soakRounds, 0)
		var stormy []time.Duration
		var heaps []int64
		late := 0
		for range soakRounds {
			times, timedOut := soak(b, shells, *soakTime/soakRounds, 10)
			stormy, late = append(stormy, times...), late+timedOut
			heaps = append(heaps, (liveHeap()-empty-int64(cap(calm)+cap(stormy))*8)>>20)
		}
		b.Logf("heap after each round, in MiB: %v; %d goroutines; %d of %d good scripts ran out of time", heaps, runtime.NumGoroutine(), late, len(stormy))
		b.ReportMetric(float64(idle)/soakShells/1024, "new-KiB/shell")
		b.ReportMetric(float64(slices.Max(heaps)<<10)/soakShells, "used-KiB/shell")
		reportPercentiles(b, "calm-", calm)
		reportPercentiles(b, "stormy-", stormy)
	}
	runtime.KeepAlive(shells)
}

// soak returns how long each well-behaved script took, and how many met the deadline.
func soak(b *testing.B, shells []*bash.Shell, length time.Duration, runawayPercent int) (times []time.Duration, late int) {
	var clients sync.WaitGroup
	var mu sync.Mutex
	end := time.Now().Add(length)
	for client := range soakClients {
		clients.Go(func() {
			for time.Now().Before(end) && !b.Failed() {
				i := rand.N(len(shells)/soakClients)*soakClients + client
				if rand.N(100) < runawayPercent {
					script := runaways[rand.N(len(runaways))]
					if _, err := shells[i].Exec(b.Context(), script); err == nil {
						b.Errorf("%s was not stopped", script)
					}
					continue
				}
				script, start := wellBehaved[rand.N(len(wellBehaved))], time.Now()
				result, err := shells[i].Exec(b.Context(), script)
				took := time.Since(start)
				mu.Lock()
				if times = append(times, took); result.Status == bash.StatusTimeout {
					late++
				} else if err != nil || result.Stdout != fmt.Sprint("t", i, "\n") {
					b.Errorf("%s in shell %d: %+v, %v", script, i, result, err)
				}
				mu.Unlock()
			}
		})
	}
	clients.Wait()
	return times, late
}
