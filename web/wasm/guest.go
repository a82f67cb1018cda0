//go:build js

package main

import (
	"context"
	"fmt"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/wasmutils"
)

// fetchedGuest is the guest's extension, with the archive fetched before the first call.
type fetchedGuest struct{ *wasmutils.Extension }

func (g fetchedGuest) Bind() command.Set { return fetchedSet{g.Extension.Bind()} }

type fetchedSet struct{ command.Set }

func (s fetchedSet) Lookup(name string) (command.Command, bool) {
	found, ok := s.Set.Lookup(name)
	if run := found.Run; ok && guests.Coreutils() == nil {
		found.Run = func(ctx context.Context, c *command.Call) error {
			if err := loadGuest(ctx); err != nil {
				return err
			}
			return run(ctx, c)
		}
	}
	return found, ok
}

func loadGuest(ctx context.Context) error {
	if guests.Coreutils() != nil {
		return nil
	}
	data, err := ask(ctx, "guest")
	if err != nil || guests.Coreutils() != nil {
		return err
	}
	// A server may answer a wrong address with a page, which must not be kept.
	archive := guests.Archive(fromBytes(data))
	if !archive.Whole() {
		return fmt.Errorf("what was fetched as coreutils.wasm.zst is not that file (%d bytes)", len(archive))
	}
	guests.SetCoreutils(archive)
	return nil
}
