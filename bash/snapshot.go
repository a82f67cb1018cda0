package bash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/objects"
	"github.com/whelk-sh/whelk/internal/scrub"
	"github.com/whelk-sh/whelk/internal/snapshot"
	"github.com/whelk-sh/whelk/vfs"
)

// Store keeps the objects that snapshots are made of; package store has three.
// An id is the SHA-256 of the data, in hexadecimal, so an object never changes.
// A shell takes it that what it has put or got is still there. Neither side
// changes data once it has passed between them.
type Store interface {
	Get(ctx context.Context, id string) ([]byte, error)
	Put(ctx context.Context, id string, data []byte) error
}

// MissingError is the error of [Checkout] when the new shell lacks what the old one had.
type MissingError struct {
	// Missing has entries such as "command git", "overlay mount /work" and "secret variable TOKEN".
	Missing []string
}

func (e *MissingError) Error() string {
	return "the snapshot needs what this shell lacks: " + strings.Join(e.Missing, ", ")
}

// AllowMissing lets [Checkout] go on without what the new shell lacks, and
// tells report, unless that is nil. A missing mount keeps only what scripts wrote.
func AllowMissing(report func(missing []string)) Option {
	return func(c *config) error {
		if c.allowMissing = report; report == nil {
			c.allowMissing = func([]string) {}
		}
		return nil
	}
}

// stored is what a shell knows to be in the store that it last used.
type stored struct {
	store  Store
	ledger objects.Ledger
}

func (s *stored) in(store Store) objects.Ledger {
	if reflect.ValueOf(store).Comparable() && s.store == store {
		return s.ledger
	}
	return objects.Ledger{}
}

// Fork returns a shell with the same options, state and files, which then goes
// its own way. It copies no file's content. Writable mounts are shared, and
// jobs stay behind. It fails if a descriptor is open on a pipe, or on a
// here-document of over 1 KiB.
func (s *Shell) Fork(ctx context.Context) (*Shell, error) {
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.yield()
	image, err := snapshot.Capture(ctx, s.session)
	if err != nil {
		return nil, fmt.Errorf("bash: fork: %w", err)
	}
	c := s.config
	c.own, c.random = nil, forkRandom(c.random)
	twin := newShell(c)
	twin.fs, twin.initial, twin.used, twin.stored = s.fs.Fork(twin.fsConfig()), s.initial, s.used, s.stored
	s.registry.mu.RLock()
	for name, run := range s.registry.own {
		twin.registry.set(name, run)
	}
	s.registry.mu.RUnlock()
	twin.lent = slices.Clone(s.lent)
	twin.secrets.Store(s.secrets.Load())
	if err := twin.resume(ctx, image); err != nil {
		return nil, errors.Join(fmt.Errorf("bash: fork: %w", err), twin.release())
	}
	return twin, nil
}

func (s *Shell) resume(ctx context.Context, image *snapshot.Shell) error {
	if err := s.start("/", nil); err != nil {
		return err
	}
	err := image.Restore(ctx, s.session)
	if err != nil {
		s.session.Close()
	}
	return err
}

// Commit stores the shell's state and the files in its memory, and returns the
// id for [Checkout]. It writes only what has changed since the shell last used
// that store. Jobs, options and the contents of mounts are not stored.
//
// Nor are secrets. A variable whose name or value looks like one is left out,
// for the new shell's [WithEnv] to supply. If a secret of 8 bytes or more from
// WithEnv or [Env] is anywhere else, such as in a file, Commit fails and says where.
func (s *Shell) Commit(ctx context.Context, store Store) (string, error) {
	if err := s.acquire(ctx); err != nil {
		return "", err
	}
	defer s.yield()
	c, secrets := &s.config, s.config.scrubber()
	secrets.Values = append(secrets.Values, s.lent...)
	image, err := snapshot.Capture(ctx, s.session)
	if err != nil {
		return "", fmt.Errorf("bash: commit: %w", err)
	}
	image.Withhold(secrets, c.env)
	image.User, image.Commands, image.Placed = c.user.Name, s.registry.added(), c.files.placed
	if source, ok := c.random.(*seeded); ok {
		image.Random = source.save()
	}
	if l := &c.limits; l.TotalTime > 0 || l.TotalWork > 0 || l.TotalCalls > 0 { // otherwise equal shells would have different ids
		image.Time, image.Work, image.Calls = s.used.time, s.used.work, s.used.calls
	}
	w := objects.NewWriter(ctx, store, s.stored.in(store), secrets.Values)
	id, err := image.Save(w, s.fs)
	if err != nil {
		return "", fmt.Errorf("bash: commit: %w", err)
	}
	s.stored = stored{store, w.Ledger}
	return id.String(), nil
}

// noteLent remembers the secrets that one call was given, since its script may leave copies.
func (s *Shell) noteLent(pairs []string) {
	secrets := scrub.Scrubber{Names: s.config.secretNames}
	secrets.Learn(pairs)
	for _, value := range secrets.Values {
		if !slices.Contains(s.lent, value) {
			s.lent = append(s.lent[max(0, len(s.lent)+1-maxLearned):], value)
		}
	}
}

// added lists the commands that the embedder gave.
func (r *registry) added() []string {
	r.mu.RLock()
	names := slices.Collect(maps.Keys(r.own))
	r.mu.RUnlock()
	for _, set := range r.sets[1:] {
		names = append(names, set.Names()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !r.Allows(name) })
}

// Checkout makes a shell from a snapshot, in any process. Give it the options
// that the old shell had: if they lack its user, commands, mounts, lazy files or
// secrets, the error is a [*MissingError], but see [AllowMissing]. Their limits
// and policy apply. Their files and variables count only if they are new or read-only.
func Checkout(ctx context.Context, store Store, id string, options ...Option) (*Shell, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	s := newShell(*c)
	s.fs = vfs.New(s.fsConfig())
	if err := s.populate(); err != nil {
		return nil, errors.Join(err, s.release())
	} else if err := s.checkout(ctx, store, id, c.files.seeds); err != nil {
		return nil, errors.Join(fmt.Errorf("bash: checkout: %w", err), s.release())
	}
	return s, nil
}

func (s *Shell) checkout(ctx context.Context, store Store, name string, seeds []seed) error {
	// An element of an array is larger in a snapshot than in a shell.
	const perFile, perByte = 1 << 10, 4
	c := &s.config
	id, err := objects.ParseID(name)
	if err != nil {
		return err
	}
	r := objects.NewReader(ctx, store, min(c.limits.Memory, none/perByte)*perByte+c.limits.FileBytes+min(c.limits.Files, none/perFile)*perFile)
	image, files, err := snapshot.Load(r, id)
	if err != nil {
		return err
	}
	missing, err := s.fs.Load(r, files)
	if err != nil {
		return err
	}
	if missing = slices.Concat(s.lacks(image), missing, image.Supply(c.env)); len(missing) > 0 {
		if c.allowMissing == nil {
			return &MissingError{missing}
		}
		c.allowMissing(missing)
	}
	for _, file := range seeds {
		if _, known := slices.BinarySearch(image.Placed, s.absolute(file.path)); !known || file.Perm&0o200 == 0 {
			if err := s.fs.Place(s.absolute(file.path), file.Placed); err != nil {
				return pathError("write", file.path, err)
			}
		}
	}
	if source, ok := c.random.(*seeded); ok && image.Random != "" {
		if source.source.UnmarshalBinary([]byte(image.Random)) != nil {
			return objects.ErrDamaged
		}
	}
	s.used, s.stored = lifetime{max(image.Time, 0), max(image.Work, 0), max(image.Calls, 0)}, stored{store, r.Ledger}
	return s.resume(ctx, image)
}

func (s *Shell) lacks(image *snapshot.Shell) (missing []string) {
	if image.User != s.config.user.Name {
		missing = append(missing, "user "+image.User)
	}
	for _, name := range image.Commands {
		if !s.registry.Has(name) {
			missing = append(missing, "command "+name)
		}
	}
	return missing
}
