package vfs

import "context"

// lazyContent is loaded at most once with success, for all forks together.
type lazyContent struct {
	turn    chan struct{} // holds a token while someone loads
	name    string        // where the file was made, by which a snapshot knows it
	load    func(context.Context) ([]byte, error)
	content content
}

// WriteLazyFile makes a new file whose content comes from load when it is first opened, unless
// that opening truncates it. Until then Stat reports size. The result of load must not change afterwards.
// If load fails, so does the opening, and the next one tries again.
func (v *View) WriteLazyFile(name string, size int64, perm Mode, load func(context.Context) ([]byte, error)) error {
	return v.transact(func() error {
		at, err := v.vacancy(name, false)
		if err != nil {
			return err
		}
		if at.dir.writesThrough() {
			return ENOTSUP
		}
		n, err := v.create(&at, ModeRegular|perm.Perm()&^v.Umask, "")
		if err == nil {
			n.origin = lazyOrigin(at.path(), size, load)
		}
		return err
	})
}

func lazyOrigin(name string, size int64, load func(context.Context) ([]byte, error)) *origin {
	return &origin{lazy: &lazyContent{turn: make(chan struct{}, 1), name: name, load: load}, size: size, blocks: blocksFor(size)}
}

// loaded is get for content that is there already.
func (l *lazyContent) loaded() (content, error) {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if l.load != nil {
		return content{}, EAGAIN
	}
	return l.content.share(), nil
}

func (l *lazyContent) get(ctx context.Context) (content, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return content{}, context.Cause(ctx)
	}
	if l.load != nil {
		data, err := l.load(ctx)
		if err != nil {
			return content{}, err
		}
		l.content, l.load = contentOf(data), nil
	}
	return l.content.share(), nil
}
