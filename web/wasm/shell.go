//go:build js

package main

import (
	"context"
	"errors"
	"path"
	"syscall/js"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/wasmutils"
)

// shell is one Bash object. With an asynchronous filesystem it is opened after its constructor has returned.
type shell struct {
	*bash.Shell
	opened chan struct{}
	err    error
	dir    string // the first working directory
	// turn is held by the call whose context is current.
	turn    gate
	current context.Context
}

var shells = map[int]*shell{}

// gate is a lock whose wait can be cancelled.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	default:
	}
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }

func withShell(run func(context.Context, *shell, js.Value) (any, error)) method {
	return func(ctx context.Context, args js.Value) (any, error) {
		s := shells[args.Get("shell").Int()]
		if s == nil {
			return nil, bash.ErrClosed
		}
		select {
		case <-s.opened:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if s.err != nil {
			return nil, s.err
		}
		return run(ctx, s, args)
	}
}

func openShell(ctx context.Context, args js.Value) (any, error) {
	s := &shell{opened: make(chan struct{}), turn: make(gate, 1), current: ctx}
	shells[args.Get("shell").Int()] = s
	defer close(s.opened)
	_, s.err = guarded(ctx, s.open, args)
	return nil, s.err
}

func (s *shell) open(ctx context.Context, args js.Value) (_ any, err error) {
	user, limits := args.Get("username").String(), limitsOf(args.Get("limits"))
	s.dir = "/home/" + user
	options := []bash.Option{bash.WithUser(user), bash.WithHostname(args.Get("hostname").String())}
	if args.Get("interactive").Truthy() {
		options = append(options, bash.Interactive(), bash.WithTerminals(1, 2))
	}
	if dir := args.Get("cwd"); !dir.IsUndefined() {
		s.dir = path.Clean(dir.String())
		options = append(options, bash.WithDir(dir.String()))
	}
	options = append(options, bash.WithLimits(limits), bash.WithEnv(texts(args.Get("env"))...),
		bash.WithExtension(fetchedGuest{wasmutils.New(guestOptions(args.Get("limits"))...)}))
	for custom := range elements(args.Get("commands")) {
		name := custom.Get("name").String()
		options = append(options, bash.WithCommand(name, hostCommand(name, custom.Get("readsStdin").Truthy())))
	}
	abilities := args.Get("fs")
	hosted := !abilities.IsUndefined()
	if hosted {
		backend := newHostFS(s, texts(abilities), limits.FileBytes)
		if err := backend.makeDirs(ctx, s.dir); err != nil {
			return nil, err
		}
		options = append(options, bash.WithMount("/", backend, vfs.MountWritable))
	} else {
		for file := range elements(args.Get("files")) {
			options = append(options, bash.WithFile(file.Index(0).String(), fromBytes(file.Index(1))))
		}
	}
	if id := args.Get("snapshot"); id.IsUndefined() {
		s.Shell, err = bash.New(options...)
	} else {
		s.Shell, err = bash.Checkout(ctx, hostStore(args.Get("store").Int()), id.String(), options...)
	}
	for file := range elements(args.Get("files")) {
		if err == nil && hosted { // WithFile would keep it from the host
			err = s.WriteFile(ctx, file.Index(0).String(), fromBytes(file.Index(1)))
		}
	}
	return nil, err
}

func closeShell(_ context.Context, args js.Value) (any, error) {
	id := args.Get("shell").Int()
	s := shells[id]
	if delete(shells, id); s == nil {
		return nil, nil
	}
	if <-s.opened; s.Shell == nil {
		return nil, nil
	}
	return nil, s.Close()
}

// hostStore is the number of a store, by which a shell knows that it has used it before.
type hostStore int

func (hostStore) Get(ctx context.Context, id string) ([]byte, error) {
	data, err := ask(ctx, "get", id)
	if err != nil {
		return nil, err
	} else if data.IsUndefined() {
		return nil, errors.New("the store has no such object")
	}
	return fromBytes(data), nil
}

func (hostStore) Put(ctx context.Context, id string, data []byte) error {
	_, err := ask(ctx, "set", id, toBytes(data))
	return err
}

func commit(ctx context.Context, s *shell, args js.Value) (any, error) {
	return s.Commit(ctx, hostStore(args.Get("store").Int()))
}
