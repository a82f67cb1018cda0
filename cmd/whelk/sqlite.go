package main

import (
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/sqlite"
)

type sqliteSettings struct {
	on      bool
	options []sqlite.Option
}

func sqliteFlags() flagGroup {
	limit := func(parse func(string) (int64, error), option func(int64) sqlite.Option) func(*settings, string) error {
		return func(s *settings, text string) error {
			n, err := parse(text)
			s.sqlite.options = append(s.sqlite.options, option(n))
			return err
		}
	}
	return flagGroup{"SQLite", []flag{
		{"--sqlite", "", "turn on sqlite3", func(s *settings, _ string) error { s.sqlite.on = true; return nil }},
		{"--sqlite-timeout", "TIME", "time of one call (1m)", limit(parseTime, func(n int64) sqlite.Option { return sqlite.WithTimeout(time.Duration(n)) })},
		{"--sqlite-memory", "SIZE", "memory of one call (128M)", limit(parseSize, sqlite.WithMemory)},
		{"--sqlite-size", "SIZE", "size of a database (1G)", limit(parseSize, sqlite.WithSize)},
	}}
}

func (s *settings) sqliteExtension() (command.Extension, error) {
	if !s.sqlite.on && s.sqlite.options != nil {
		return nil, usagef("the flags on SQLite need --sqlite")
	} else if !s.sqlite.on {
		return nil, nil
	}
	return sqlite.New(append(s.sqlite.options, sqlite.WithCacheDir(s.cacheDir()))...)
}
