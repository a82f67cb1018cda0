package vfs

import "github.com/whelk-sh/whelk/internal/pipe"

// Open opens a file for reading.
func (v *View) Open(name string) (*File, error) { return v.OpenFile(name, ReadOnly, 0) }

// OpenFile opens a file, creating it with perm less the umask if flag says so.
// Opening one end of a FIFO waits for the other.
func (v *View) OpenFile(name string, flag Flag, perm Mode) (f *File, err error) {
	err = v.transact(func() error {
		f, err = v.open(name, flag, perm.Perm()&^v.Umask)
		return err
	})
	return f, err
}

func (f Flag) following() following {
	switch {
	case f&Create != 0 && f&(Exclusive|NoFollow) != 0:
		return followNever
	case f&Create != 0:
		return followNoSlash
	case f&NoFollow != 0:
		return followOnSlash
	}
	return followAlways
}

func (v *View) open(name string, flag Flag, perm Mode) (*File, error) {
	creates := flag&Create != 0
	at, err := v.walk(name, flag.following())
	switch {
	case err != nil:
		return nil, err
	case creates && at.slash && !at.isDot():
		return nil, EISDIR
	case at.node == nil && !creates:
		return nil, ENOENT
	case at.node == nil:
		return v.createAndOpen(&at, flag, perm)
	case creates && flag&Exclusive != 0:
		return nil, EEXIST
	case (at.slash || flag&Directory != 0) && !at.node.mode.IsDir():
		return nil, ENOTDIR
	case at.denied:
		return nil, EACCES
	case at.node.role != roleDescriptor:
		return v.openAt(&at, flag)
	}
	if n := v.reopenable(at.name); n != nil {
		return v.openSealed(n, flag, v.descriptor(at.name).desc.sealed)
	}
	return v.descriptor(at.name).Dup(v.Ctx), nil
}

// reopenable returns the file behind an entry of /dev/fd if, as on Linux, opening the entry opens it afresh.
func (v *View) reopenable(name string) *node {
	switch c := v.descriptor(name).desc.channel.(type) {
	case *regularFile:
		if c.fs == v.fs && (c.node.origin == nil || c.node.nlink > 0) {
			return c.node
		}
	case *device:
		if c.fs == v.fs {
			return c.node
		}
	}
	return nil
}

func (v *View) createAndOpen(at *location, flag Flag, perm Mode) (*File, error) {
	if err := v.mayAdd(at); err != nil {
		return nil, err
	}
	if at.dir.writesThrough() {
		return v.createStored(at, flag, perm)
	}
	n, err := v.create(at, ModeRegular|perm, "")
	if err != nil {
		return nil, err
	}
	return v.newRegular(n, flag, nil), nil
}

func (v *View) openNode(n *node, flag Flag) (*File, error) {
	var want Access
	if flag.Readable() {
		want = CanRead
	}
	if flag.Writable() || flag&Truncate != 0 {
		want |= CanWrite
	}
	switch {
	case n.mode.IsSymlink():
		return nil, ELOOP
	case n.mode.IsDir() && (want&CanWrite != 0 || flag&Create != 0):
		return nil, EISDIR
	case n.mode.IsRegular() && n.origin != nil && n.origin.lazy == nil && want == CanRead:
		return v.openMirror(n, flag)
	}
	if err := v.permit(n, want); err != nil {
		return nil, err
	}
	switch {
	case n.mode.IsDir():
		return v.newRegular(n, flag, nil), nil
	case n.mode.IsRegular():
		return v.openRegular(n, flag)
	case n.origin != nil:
		return nil, EACCES // a back end's devices, FIFOs and sockets are never opened
	case n.mode.Type() == ModeFIFO:
		return v.openFIFO(n, flag)
	case n.role == roleTTY:
		return nil, ENXIO
	}
	d := &device{fs: v.fs, node: n}
	return d.init(v.Ctx, d, flag), nil
}

func (v *View) openRegular(n *node, flag Flag) (*File, error) {
	if err := v.remember(n); err != nil {
		return nil, err
	}
	switch {
	case n.role == roleProgram && (flag.Writable() || flag&Truncate != 0):
		return nil, ETXTBSY
	case n.role == roleProgram:
		n.content = contentOf([]byte(ProgramMagic + n.text + "\n"))
	case n.writesThrough():
		return v.openStored(n, flag)
	case flag&Truncate != 0:
		n.modified(v.fs.now())
		n.origin = nil
		_ = v.fs.resize(n, 0) // shrinking cannot fail
	case n.origin != nil:
		if err := v.load(n); err != nil {
			return nil, err
		}
	}
	return v.newRegular(n, flag, nil), nil
}

func (v *View) openFIFO(n *node, flag Flag) (*File, error) {
	if n.fifo == nil {
		n.fifo = new(pipe.Pipe)
	}
	e := &pipeEnd{pipe: n.fifo, fs: v.fs, node: n}
	f := e.init(v.Ctx, e, flag)
	if flag&ReadWrite != 0 {
		e.pipe.Open(pipe.Reader)
		e.pipe.Open(pipe.Writer)
		return f, nil
	}
	end := pipe.Reader
	if flag.Writable() {
		end = pipe.Writer
	}
	var err error
	switch peer, ticket := e.pipe.Open(end); {
	case peer || flag&NonBlock != 0 && end == pipe.Reader:
	case flag&NonBlock != 0:
		err = ENXIO
	default:
		v.fs.mu.Unlock()
		err = e.pipe.AwaitPeer(v.Ctx, end, ticket)
		v.fs.mu.Lock()
	}
	if err != nil {
		e.pipe.Close(end)
		return nil, err
	}
	return f, nil
}
