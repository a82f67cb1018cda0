//go:build js

package main

import (
	"context"
	"math"
	"syscall/js"
	"time"
)

type reply struct{ failure, value js.Value }

var (
	awaited     = map[int]chan reply{}
	lastRequest int
)

// expect numbers a request.
func expect() (id int, replies <-chan reply) {
	lastRequest = lastRequest%math.MaxInt32 + 1
	channel := make(chan reply, 1)
	awaited[lastRequest] = channel
	return lastRequest, channel
}

// post queues a request on behalf of the operation that ctx stems from.
func post(ctx context.Context, name string, args []any) (id int, replies <-chan reply) {
	operation, _ := ctx.Value(operationKey{}).(int)
	id, replies = expect()
	bridge.Call("request", operation, id, name, args)
	return id, replies
}

func deliver(id int, failure, value js.Value) {
	if channel := awaited[id]; channel != nil {
		delete(awaited, id)
		channel <- reply{failure, value}
	}
}

// ask has the host do something. The error is a *hostError or the cause of ctx.
func ask(ctx context.Context, name string, args ...any) (js.Value, error) {
	if breathe(ctx); ctx.Err() != nil {
		return js.Undefined(), context.Cause(ctx)
	}
	id, replies := post(ctx, name, args)
	return await(ctx, id, replies)
}

func await(ctx context.Context, id int, replies <-chan reply) (js.Value, error) {
	select {
	case r := <-replies:
		return r.value, failureOf(r.failure)
	case <-ctx.Done():
		withdraw(id)
		return js.Undefined(), context.Cause(ctx)
	}
}

// withdraw keeps the host from starting on a request that nobody waits for.
func withdraw(id int) {
	delete(awaited, id)
	bridge.Call("withdraw", id)
}

const (
	// timeSlice is how long scripts may keep the thread, well within a frame of animation.
	timeSlice = 8 * time.Millisecond
	// maxLooks ends a slice on edge runtimes, whose clocks stand still while code runs.
	maxLooks = 500
)

var (
	sliceStart time.Time
	looks      int
)

func beginSlice() { sliceStart, looks = time.Now(), 0 }

// breathe gives up the thread if the slice is used up.
func breathe(ctx context.Context) {
	if looks++; looks < maxLooks && time.Since(sliceStart) < timeSlice {
		return
	}
	_, replies := post(ctx, "breathe", nil)
	<-replies
	beginSlice()
}
