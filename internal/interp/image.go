package interp

import (
	"context"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// Image is a shell between calls. Its files are the filesystem's business.
type Image struct {
	State              state.Image
	Functions          []FunctionImage
	Disabled, Settings []state.Entry
	// PhysicalDir is empty if the working directory has been removed.
	PhysicalDir     string
	Umask           vfs.Mode
	Descriptors     []DescriptorImage
	DescriptorLimit int
	LastPID         int64
}

// FunctionImage is a function, with its definition as text.
type FunctionImage struct{ Name, Text, Source, Attributes string }

// DescriptorImage is an open descriptor: a file, or if that is nil, a standard stream.
type DescriptorImage struct {
	FD, Stream int
	File       *vfs.File
}

// Image describes an idle shell. The files of its descriptors remain the shell's.
func (s *Session) Image() *Image {
	r := &s.main
	image := &Image{
		State: r.Image(), Disabled: r.Disabled.Entries(), Settings: r.Settings.Entries(),
		Umask: r.FS.Umask, DescriptorLimit: r.descriptorLimit, LastPID: s.lastPID.Load(),
	}
	image.PhysicalDir, _ = r.FS.Getwd()
	for _, f := range r.Functions() {
		image.Functions = append(image.Functions, FunctionImage{f.Name, "function " + ast.FormatFunction(f.Name, f.Body), f.Source, f.Attr.String()})
	}
	for fd, d := range r.descriptors {
		if d != (descriptor{}) {
			image.Descriptors = append(image.Descriptors, DescriptorImage{fd, int(d.stream) - 1, d.file})
		}
	}
	return image
}

// Restore makes a new shell what image describes, within its own limits. The
// files of the descriptors remain the caller's.
func (s *Session) Restore(ctx context.Context, image *Image) error {
	r := &s.main
	r.bind(ctx)
	defer s.tidy()
	return r.Attempt(func() {
		r.Restore(&image.State)
		r.SetArgs(image.State.Args)
		r.Disabled.Fill(&r.State, image.Disabled)
		r.Settings.Fill(&r.State, image.Settings)
		for _, trap := range image.State.Traps {
			r.SetTrap(trap.Key, trap.Value, false)
		}
		for _, f := range image.Functions {
			if !r.defineFromText(f.Text, f.Source, state.ParseAttr(f.Attributes)) {
				state.Fail("%s: malformed function", f.Name)
			}
		}
		r.FS.Reenter(image.PhysicalDir)
		r.FS.Umask, r.descriptorLimit = image.Umask&0o777, min(max(image.DescriptorLimit, 0), s.Descriptors)
		s.lastPID.Store(max(image.LastPID, firstPID))
		r.restoreOpen(image.Descriptors)
	})
}

func (r *Runner) restoreOpen(descriptors []DescriptorImage) {
	r.descriptors = make([]descriptor, 3)
	for _, d := range descriptors {
		switch {
		case d.FD < 0 || d.FD >= r.Session.Descriptors || d.File == nil && (d.Stream < 0 || d.Stream > 2):
			state.Fail("%d: %v", d.FD, vfs.EBADF)
		case d.File != nil:
			r.install(d.FD, d.File.Dup(r.ctx))
		default:
			r.swap(d.FD, descriptor{stream: uint8(d.Stream + 1)}).close()
		}
	}
}
