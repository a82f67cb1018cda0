// Package snapshot is a shell between calls, and the form in which it is stored.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/objects"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// Shell is all of a shell but its files.
type Shell struct {
	Image    interp.Image // without its descriptors
	Open     []Descriptor
	Openings []vfs.Opening
	// Random is the state of a seeded source.
	Random string
	// Time, Work and Calls are what the shell has used of its lifetime's limits.
	Time        time.Duration
	Work, Calls int64

	// What the shell was made with.
	User                  string
	Commands, Env, Placed []string
	Secrets               []Secret
}

// Descriptor is open on one of the Openings, or if that is -1, on a standard stream.
type Descriptor struct{ FD, Stream, Opening int }

// Capture describes an idle shell.
func Capture(ctx context.Context, session *interp.Session) (*Shell, error) {
	s := &Shell{Image: *session.Image()}
	var files []*vfs.File
	for _, d := range s.Image.Descriptors {
		index := -1
		if d.File != nil {
			if index = slices.IndexFunc(files, d.File.SameDescription); index < 0 {
				opening, err := session.FS.Opening(ctx, d.File)
				if err != nil {
					return nil, fmt.Errorf("descriptor %d cannot be copied: %w", d.FD, err)
				}
				index, files, s.Openings = len(files), append(files, d.File), append(s.Openings, opening)
			}
		}
		s.Open = append(s.Open, Descriptor{d.FD, d.Stream, index})
	}
	s.Image.Descriptors, s.Image.State.PipeStatus = nil, slices.Clone(s.Image.State.PipeStatus)
	return s, nil
}

// Restore makes a new shell, which has the files already, what s describes.
func (s *Shell) Restore(ctx context.Context, session *interp.Session) error {
	image := s.Image
	if len(s.Openings) > session.Descriptors {
		return objects.ErrTooLarge
	}
	files := make([]*vfs.File, len(s.Openings))
	for i, opening := range s.Openings {
		f, err := session.FS.Reopen(ctx, opening)
		if err != nil {
			return fmt.Errorf("opening %s again: %w", cmp.Or(opening.Path, "a removed file"), err)
		}
		defer func() { _ = f.Close() }() // the shell has handles of its own by then
		files[i] = f
	}
	for _, d := range s.Open {
		restored := interp.DescriptorImage{FD: d.FD, Stream: d.Stream}
		if d.Opening >= len(files) {
			return objects.ErrDamaged
		} else if d.Opening >= 0 {
			restored.File = files[d.Opening]
		}
		image.Descriptors = append(image.Descriptors, restored)
	}
	return session.Restore(ctx, &image)
}

// kind starts the object that names a snapshot.
const kind = "shell"

type root struct {
	kind  string
	files objects.ID
	shell []objects.ID
}

func (r *root) code(c *objects.Codec) {
	c.String(&r.kind)
	c.Ref(&r.files)
	objects.List(c, &r.shell, (*objects.Codec).Ref)
}

// Save stores s and the files. The object that names them goes last, so it never names what is not there.
func (s *Shell) Save(w *objects.Writer, files *vfs.FS) (id objects.ID, err error) {
	r := root{kind: kind}
	if r.shell, err = w.LongRecord(s.code); err != nil {
		return id, fmt.Errorf("the shell's state: %w", err)
	} else if r.files, err = files.Save(w); err != nil {
		return id, err
	}
	return w.Record(r.code)
}

// Load reads a shell, and returns what names its files.
func Load(reader *objects.Reader, id objects.ID) (s *Shell, files objects.ID, err error) {
	var r root
	if err := reader.Record(id, r.code); err != nil {
		return nil, files, err
	} else if r.kind != kind {
		return nil, files, objects.ErrDamaged
	}
	s = new(Shell)
	return s, r.files, reader.LongRecord(r.shell, s.code)
}

func codeStrings(c *objects.Codec, values ...*string) {
	for _, value := range values {
		c.String(value)
	}
}

func codeInts(c *objects.Codec, values ...*int) {
	for _, value := range values {
		objects.Int(c, value)
	}
}

func codeEntries(c *objects.Codec, lists ...*[]state.Entry) {
	for _, list := range lists {
		objects.List(c, list, func(c *objects.Codec, e *state.Entry) { codeStrings(c, &e.Key, &e.Value) })
	}
}

func (s *Shell) code(c *objects.Codec) {
	image := &s.Image
	codeState(c, &image.State)
	objects.List(c, &image.Functions, func(c *objects.Codec, f *interp.FunctionImage) {
		codeStrings(c, &f.Name, &f.Text, &f.Source, &f.Attributes)
	})
	codeEntries(c, &image.Disabled, &image.Settings)
	codeStrings(c, &image.PhysicalDir, &s.Random, &s.User)
	objects.Int(c, &image.Umask)
	objects.Int(c, &image.DescriptorLimit)
	objects.Int(c, &image.LastPID)
	objects.List(c, &s.Open, func(c *objects.Codec, d *Descriptor) { codeInts(c, &d.FD, &d.Stream, &d.Opening) })
	objects.List(c, &s.Openings, func(c *objects.Codec, o *vfs.Opening) {
		codeStrings(c, &o.Path, &o.Data)
		objects.Int(c, &o.Flags)
		objects.Int(c, &o.Offset)
		objects.Int(c, &o.Ino)
	})
	objects.Int(c, &s.Time)
	objects.Int(c, &s.Work)
	objects.Int(c, &s.Calls)
	c.Strings(&s.Commands)
	c.Strings(&s.Env)
	c.Strings(&s.Placed)
	objects.List(c, &s.Secrets, func(c *objects.Codec, v *Secret) { codeStrings(c, &v.Name, &v.Attributes, &v.From) })
}

func codeState(c *objects.Codec, s *state.Image) {
	objects.List(c, &s.Vars, func(c *objects.Codec, v *state.VarImage) {
		codeStrings(c, &v.Name, &v.Attributes)
		c.Bools(&v.Set, &v.Dynamic)
		codeEntries(c, &v.Entries)
	})
	for _, list := range [...]*[]string{&s.Flags, &s.Shopts, &s.Args, &s.DirStack} {
		c.Strings(list)
	}
	codeEntries(c, &s.Aliases, &s.Hashed, &s.Traps)
	codeStrings(c, &s.Zero, &s.LastArg, &s.Dir)
	codeInts(c, &s.Status, &s.LastJob, &s.OptionOffset)
	objects.List(c, &s.PipeStatus, objects.Int[int])
	seconds, nanos := s.Started.Unix(), s.Started.Nanosecond()
	objects.Int(c, &seconds)
	objects.Int(c, &nanos)
	s.Started = time.Unix(seconds, int64(nanos)).UTC()
	c.Bools(&s.Seeded)
	objects.Int(c, &s.Seed)
	objects.Int(c, &s.LastRandom)
}
