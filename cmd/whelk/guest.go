package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/whelk-sh/whelk/wasmutils"
)

func guestFlags() flagGroup {
	return flagGroup{"The uutils guest", []flag{
		{"--prefer-guest", "", "use it even where there is a native command", func(s *settings, _ string) error {
			s.guestOptions = append(s.guestOptions, wasmutils.PreferGuest())
			return nil
		}},
		{"--guest-timeout", "TIME", "time of one of its programs (10s)", func(s *settings, text string) error {
			n, err := parseTime(text)
			s.guestOptions = append(s.guestOptions, wasmutils.WithTimeout(time.Duration(n)))
			return err
		}},
		{"--guest-memory", "SIZE", "memory of one of its programs (64M)", func(s *settings, text string) error {
			n, err := parseSize(text)
			if n > wasmutils.MaxMemory {
				return fmt.Errorf("the most is %dM", wasmutils.MaxMemory>>20)
			}
			s.guestOptions = append(s.guestOptions, wasmutils.WithMemory(n))
			return err
		}},
		{"--guest-output", "SIZE", "output of one of its programs (16M if collected)", func(s *settings, text string) error {
			n, err := parseSize(text)
			s.guestOptions = append(s.guestOptions, wasmutils.WithOutput(n))
			return err
		}},
		{"--no-cache", "", "keep no compiled code in the user's cache directory", func(s *settings, _ string) error {
			s.noCache = true
			return nil
		}},
	}}
}

// cacheDir is where compiled code is kept, or "".
func (s *settings) cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil || s.noCache {
		return ""
	}
	return filepath.Join(dir, "whelk")
}

func (s *settings) guest() *wasmutils.Extension {
	if dir := s.cacheDir(); dir != "" {
		return wasmutils.New(append(s.guestOptions, wasmutils.WithCacheDir(dir))...)
	}
	return wasmutils.New(s.guestOptions...)
}
