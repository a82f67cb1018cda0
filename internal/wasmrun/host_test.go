package wasmrun

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/regex"
)

// asGuest lets a test call host functions as a program with 16 bytes of memory would, in a shell with 1 MiB.
func asGuest(t *testing.T, test func(r *run)) {
	box := cmdtest.New(t, command.List{{Name: "test", Run: func(ctx context.Context, c *command.Call) error {
		test(&run{Context: ctx, call: c, limits: &Limits{}, memory: linearMemory{data: make([]byte, 16, 64)}, deadline: time.Now().Add(time.Minute)})
		return nil
	}}}, nil)
	box.Limits.Memory = 1 << 20
	if got := box.Run("", "test"); got.Stderr != "" {
		t.Errorf("got %+v", got)
	}
}

func TestHostFunctionsCheckTheirArguments(t *testing.T) {
	asGuest(t, func(r *run) {
		refused := func(what string, function hostFunction, stack ...uint64) {
			if _, err := function(r, stack); !errors.Is(err, errBadCall) {
				t.Errorf("%s: %v", what, err)
			}
		}
		refused("a pattern past the memory", (*run).regexCompile, 8, 9, 0, 4)
		refused("no room for a message", (*run).regexCompile, 0, 1, 0, 3)
		refused("an unknown handle", (*run).regexMatch, 1, 0, 0)
		refused("a request with no service", (*run).request, 0, 0)
		r.patterns = make([]*regex.Matcher, maxPatterns)
		refused("one pattern too many", (*run).regexCompile, 0, 1, 0, 4)
	})
}

func TestWhatTheHostDoesForAGuestIsBounded(t *testing.T) {
	asGuest(t, func(r *run) {
		if r.Reserve(2<<20) == nil {
			t.Error("more memory was reserved than the shell has")
		}
		if r.deadline = time.Now().Add(-time.Second); !errors.Is(r.Work(fuelBatch+1), errTimeout) {
			t.Error("the host's work did not see the deadline")
		}
	})
	asGuest(t, func(r *run) {
		r.limits.Serve = func(context.Context, *command.Call, []byte) ([]byte, error) { return make([]byte, 2<<20), nil }
		if _, err := r.request([]uint64{0, 0}); err == nil {
			t.Error("an answer was not charged")
		}
	})
}

func TestTooDeepACallIsReportedAsALimit(t *testing.T) {
	_, tooDeep := lookup("whelk", "too_deep", nil)
	got := cmdtest.New(t, command.List{{Name: "test", Run: func(ctx context.Context, c *command.Call) error {
		r := &run{Context: ctx, call: c}
		_, err := tooDeep(r, nil)
		return r.conclude(err)
	}}}, nil).Run("", "test")
	if got.Status != statusAbort || len(got.Limits) != 1 || got.Stderr != "test: fatal error: calls nested too deeply\n" {
		t.Errorf("got %+v", got)
	}
}
