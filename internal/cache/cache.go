// Package cache keeps what one shell has compiled, within a bound and charged to it.
package cache

import (
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	capacity  = 4 << 20
	entryCost = 128
)

// Kind tells apart the things that one text can compile to.
type Kind uint8

// The kinds.
const (
	Script Kind = iota
	Arithmetic
	Pattern
	Word
)

// Key is a text and all else that its compiled form depends on.
type Key struct {
	Text    string
	Kind    Kind
	Variant int
}

// Cache is safe for concurrent use. The zero value is empty.
type Cache struct {
	mu      sync.Mutex
	entries map[Key]any
	cost    int
}

// Get returns what was stored under key, or nil.
func (c *Cache) Get(key Key) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key]
}

// Put stores a value of the given size, if it is small and m can afford it.
// A full cache starts afresh.
func (c *Cache) Put(m *budget.Meter, key Key, value any, size int) {
	size += entryCost + len(key.Text)
	if size > capacity/4 || !m.TryReserve(size) {
		return
	}
	m.Detach(size)
	c.Shrink(m.Budget(), capacity-size)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[Key]any{}
	}
	key.Text = strings.Clone(key.Text)
	c.entries[key] = value
	c.cost += size
}

// Shrink empties the cache if it holds more than size bytes.
func (c *Cache) Shrink(b *budget.Budget, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cost > size {
		b.Release(int64(c.cost))
		c.entries, c.cost = nil, 0
	}
}
