package bash

import (
	"cmp"
	crand "crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/scrub"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// Option configures a shell.
type Option func(*config) error

type config struct {
	user        vfs.User
	hostname    string
	dir         string
	env         []string
	now         func() time.Time
	tick        time.Duration
	random      io.Reader
	limits      Limits
	pool        *budget.Pool
	interactive bool
	terminals   [3]bool

	files      files
	extensions []command.Extension
	own        command.List
	filters    []func(name string) bool
	hooks      []Hooks
	allowed    allowlist

	hostEnv, secretNames []string
	tracers              []tracer
	logScripts           bool
	allowMissing         func([]string)
	historyFile          string
}

func defaultConfig() config {
	return config{
		user: vfs.User{Name: "user", UID: 1000, GID: 1000, Home: "/home/user"}, hostname: "sandbox",
		now: time.Now, random: crand.Reader, limits: defaultLimits(),
	}
}

// configure applies options, and then what must come after them all.
func configure(options []Option) (*config, error) {
	c := defaultConfig()
	for _, option := range options {
		if err := option(&c); err != nil {
			return nil, err
		}
	}
	if len(c.hostEnv) > 0 {
		c.env, c.hostEnv = append((&scrub.Scrubber{Names: c.secretNames}).Env(c.hostEnv), c.env...), nil
	}
	if c.historyFile != "" {
		c.env = append(c.env, "HISTFILE="+c.absolute(c.historyFile))
	}
	if c.allowed.refusesOptions() { // last, so that it sees what other hooks have changed
		c.hooks = append(c.hooks, Hooks{BeforeCommand: c.allowed.check})
	}
	return &c, nil
}

func (c *config) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(c.directory(), name)
}

func (c *config) directory() string { return cmp.Or(c.dir, c.user.Home) }

func (c *config) environment() []string {
	return append([]string{
		"HOME=" + c.user.Home, "USER=" + c.user.Name, "LOGNAME=" + c.user.Name, "PATH=" + state.DefaultPath, "LANG=C.UTF-8",
	}, c.env...)
}

// clock hides the host's zone.
func (c *config) clock() func() time.Time {
	return func() time.Time { return c.now().Truncate(c.tick).UTC() }
}

// WithUser names the user, who is "user" by default and never the superuser.
// Their home is /home/NAME.
func WithUser(name string) Option {
	return func(c *config) error {
		if name == "" || name == "root" || name[0] == '.' || strings.ContainsAny(name, "/:\n\x00 ") {
			return fmt.Errorf("bash: %q cannot be the user's name", name)
		}
		c.user.Name, c.user.Home = name, "/home/"+name
		return nil
	}
}

// WithHostname names the machine, which is "sandbox" by default.
func WithHostname(name string) Option {
	return func(c *config) error {
		if name == "" || strings.ContainsAny(name, "\n\x00") {
			return fmt.Errorf("bash: %q cannot be a host name", name)
		}
		c.hostname = name
		return nil
	}
}

// WithDir sets the first working directory, and makes it if need be. By default
// that is the user's home.
func WithDir(dir string) Option {
	return func(c *config) error {
		if !path.IsAbs(dir) {
			return fmt.Errorf("bash: the directory %q is not absolute", dir)
		}
		c.dir = path.Clean(dir)
		return nil
	}
}

// WithEnv exports variables, each given as NAME=value. A new shell has HOME,
// USER, LOGNAME, PATH and LANG, and nothing of the host's.
func WithEnv(pairs ...string) Option {
	return func(c *config) error {
		c.env = append(c.env, pairs...)
		return checkPairs(pairs)
	}
}

func checkPairs(pairs []string) error {
	for _, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); !ok || name == "" || strings.Contains(pair, "\x00") {
			return fmt.Errorf("bash: the variable %q is not NAME=value, or has a NUL", name)
		}
	}
	return nil
}

// WithClock sets the clock behind date, file times, awk, jq and the guest. Time
// limits and sleep still follow real time. It must be safe for concurrent use.
func WithClock(now func() time.Time) Option {
	return func(c *config) error {
		c.now = now
		return nil
	}
}

// WithSeed makes every random source repeat. With a fixed clock as well, a script
// that starts no job gives the same output each time.
func WithSeed(seed uint64) Option {
	return func(c *config) error {
		var key [32]byte
		binary.LittleEndian.PutUint64(key[:], seed)
		c.random = &seeded{source: rand.NewChaCha8(key)}
		return nil
	}
}

type seeded struct {
	mu     sync.Mutex
	source *rand.ChaCha8
}

func (s *seeded) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.source.Read(p)
}

func (s *seeded) save() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, _ := s.source.MarshalBinary() // it cannot fail
	return string(state)
}

// forkRandom lets a fork draw what the shell would, without either moving the other on.
func forkRandom(random io.Reader) io.Reader {
	s, ok := random.(*seeded)
	if !ok {
		return random
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &seeded{source: new(*s.source)}
}

// WithTerminals says which of descriptors 0, 1 and 2 count as terminals.
func WithTerminals(fds ...int) Option {
	return func(c *config) error {
		for _, fd := range fds {
			if fd < 0 || fd >= len(c.terminals) {
				return fmt.Errorf("bash: descriptor %d is not a standard stream", fd)
			}
			c.terminals[fd] = true
		}
		return nil
	}
}
