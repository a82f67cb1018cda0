package main

import (
	"os"
	"path/filepath"

	"github.com/whelk-sh/whelk/wasmutils"
)

func (s *settings) guest() *wasmutils.Extension {
	var options []wasmutils.Option
	if dir, err := os.UserCacheDir(); err == nil {
		options = append(options, wasmutils.WithCacheDir(filepath.Join(dir, "whelk")))
	}
	if s.preferGuest {
		options = append(options, wasmutils.PreferGuest())
	}
	return wasmutils.New(options...)
}
