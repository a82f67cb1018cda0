// Package cache keeps what one shell has compiled, within a bound and charged to it.
package cache

import (
	"strings"
	"sync"
	"weak"

	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	capacity  = 4 << 20
	idleSize  = 256 << 10 // the most that is worth charging again for each call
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
	mu   sync.Mutex
	held *store
	idle weak.Pointer[store]
}

type store struct {
	entries map[Key]any
	cost    int
}

// Get returns what was stored under key, or nil.
func (c *Cache) Get(key Key) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return nil
	}
	return c.held.entries[key]
}

// Put stores a value of the given size, if it is small and m can afford it.
// A full cache starts afresh.
func (c *Cache) Put(m *budget.Meter, key Key, value any, size int) {
	size += entryCost + len(key.Text)
	if size > capacity/4 || !m.TryReserve(size) {
		return
	}
	m.Detach(size)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil && c.held.cost > capacity-size {
		c.release(m.Budget())
	}
	if c.held == nil {
		c.held, c.idle = &store{entries: map[Key]any{}}, weak.Pointer[store]{}
	}
	key.Text = strings.Clone(key.Text)
	c.held.entries[key] = value
	c.held.cost += size
}

func (c *Cache) release(b *budget.Budget) {
	b.Release(int64(c.held.cost))
	c.held = nil
}

// Rest gives back the cache's memory and leaves its content to the garbage collector,
// so that an idle shell holds none of it.
func (c *Cache) Rest(b *budget.Budget) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return
	} else if c.held.cost > idleSize {
		c.idle = weak.Pointer[store]{}
	} else if c.idle.Value() == nil {
		c.idle = weak.Make(c.held)
	}
	c.release(b)
}

// Wake takes back what Rest left, if it is still there and m can afford it.
func (c *Cache) Wake(m *budget.Meter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if left := c.idle.Value(); c.held == nil && left != nil && m.TryReserve(left.cost) {
		m.Detach(left.cost)
		c.held = left
	}
}
