package wasmrun

import "context"

// request(address, size) passes a request to the program's extension, and returns the size of the answer.
func (r *run) request(stack []uint64) (uint32, error) {
	request, err := r.bytes(stack[0], stack[1])
	if err != nil || r.limits.Serve == nil {
		return 0, errBadCall
	}
	r.call.Meter.Release(len(r.answer))
	ctx, cancel := context.WithDeadlineCause(r.Context, r.deadline, errTimeout)
	defer cancel()
	if r.answer, err = r.limits.Serve(ctx, r.call, request); err != nil {
		return 0, err
	} else if err := r.call.Meter.Reserve(len(r.answer)); err != nil {
		return 0, err
	}
	return uint32(len(r.answer)), r.Work(10 * (len(request) + len(r.answer)))
}

// takeAnswer(address) stores the last answer.
func (r *run) takeAnswer(stack []uint64) (uint32, error) {
	room, err := r.bytes(stack[0], uint64(len(r.answer)))
	copy(room, r.answer)
	return 0, err
}
