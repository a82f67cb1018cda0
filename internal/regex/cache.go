package regex

import "sync"

const (
	cacheEntries   = 256
	cacheEntrySize = 64 << 10
)

type cacheKey struct {
	pattern string
	flags   Flags
}

// cache keeps small compiled patterns for the whole process.
type cache struct {
	mu      sync.RWMutex
	entries map[cacheKey]*Regexp
}

var compiled cache

func (c *cache) get(key cacheKey) *Regexp {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[key]
}

func (c *cache) put(key cacheKey, re *Regexp) {
	if re.size > cacheEntrySize {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[cacheKey]*Regexp{}
	}
	if len(c.entries) >= cacheEntries {
		for victim := range c.entries {
			delete(c.entries, victim)
			break
		}
	}
	c.entries[key] = re
}
