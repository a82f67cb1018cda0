package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/bash/command"
)

// relay runs a session on the command's streams.
func relay(ctx context.Context, c *command.Call, s *ssh.Session, start func() error, withInput bool) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer s.Close() //nolint:errcheck // the status has been read, or is of no use
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdin, _ := s.StdinPipe() // these fail only after the start
	stdout, _ := s.StdoutPipe()
	stderr, _ := s.StderrPipe()
	if err := start(); err != nil {
		return c.Fatal(StatusFailed, "%v", err)
	}
	// The call's streams and meter belong to this goroutine, so the others hand it their chunks.
	type chunk struct {
		to   *command.Output // nil for input, which is only charged
		data []byte          // nil at the end
		done chan struct{}
	}
	chunks := make(chan chunk)
	pump := func(from io.Reader, to *command.Output, forward io.Writer) {
		buffer, done := make([]byte, 32<<10), make(chan struct{}, 1)
		for n, err := 0, error(nil); ; {
			next := chunk{to, nil, done}
			if err == nil {
				n, err = from.Read(buffer)
				next.data = buffer[:n]
			}
			select {
			case chunks <- next:
				<-done
			case <-ctx.Done():
				return
			}
			if _, failed := forward.Write(next.data); failed != nil || next.data == nil {
				return
			}
		}
	}
	running.Go(func() { pump(stdout, c.Stdout, io.Discard) })
	running.Go(func() { pump(stderr, c.Stderr, io.Discard) })
	if source := c.Stdin.File(); source != nil && withInput {
		input := source.Dup(ctx)
		running.Go(func() {
			pump(input, nil, stdin)
			_, _ = stdin.Close(), input.Close() // the other end may be gone
		})
	} else {
		_ = stdin.Close() // the other end may be gone
	}
	for open := 2; open > 0; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next := <-chunks:
			err := c.Meter.Work(len(next.data))
			if next.to != nil {
				if _, _ = next.to.Write(next.data); next.data == nil { // an error sticks until the flush
					open--
				}
				err = cmp.Or(err, c.Stdout.Flush())
			}
			if next.done <- struct{}{}; err != nil {
				return err
			}
		}
	}
	running.Go(func() { // the command may still be reading
		for {
			select {
			case next := <-chunks:
				next.done <- struct{}{}
			case <-ctx.Done():
				return
			}
		}
	})
	return status(c, s.Wait())
}

func status(c *command.Call, err error) error {
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok && exit.Signal() == "" {
		return command.Exit(exit.ExitStatus() & 0xff)
	} else if ok {
		return command.Exit(StatusFailed)
	} else if err != nil {
		return c.Fatal(StatusFailed, "the connection was closed before the command ended")
	}
	return nil
}
