package wasmutils

import (
	"context"

	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/wasmrun"
)

func (e *Extension) program(ctx context.Context, name string) (*wasmrun.Program, error) {
	if e.err != nil {
		return nil, e.err
	} else if !guests.Has(name) {
		return nil, unknown(name)
	}
	return e.engine.Shared(ctx, name, loadUtility)
}

func loadUtility(name string) ([]byte, error) { return guests.Coreutils().Module(name) }
