package wasmrun

import (
	"encoding/binary"
	"errors"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
)

// The guests borrow the shell's engine, which speaks GNU's dialect and keeps them small.

var errBadCall = trap{errors.New("invalid argument to a host function")}

func (r *run) bytes(address, size uint64) ([]byte, error) {
	start := uint64(uint32(address))
	if end := start + uint64(uint32(size)); end <= uint64(len(r.memory.data)) {
		return r.memory.data[start:end], nil
	} else if r.remote != nil && end <= r.remote.Size() {
		return r.remote.Slice(uint32(start), end-start), nil
	}
	return nil, errBadCall
}

const maxPatterns = 1 << 16

// regexCompile(pattern, length, message, size) compiles a basic regular expression. It returns
// a handle from 1 up, or 0 after filling message with a length of 4 bytes and the reason.
func (r *run) regexCompile(stack []uint64) (uint32, error) {
	pattern, err := r.bytes(stack[0], stack[1])
	if err != nil {
		return 0, err
	}
	message, err := r.bytes(stack[2], stack[3])
	if err != nil || len(message) < 4 || len(r.patterns) == maxPatterns {
		return 0, errBadCall
	}
	var flags regex.Flags
	if !r.call.UTF8() {
		flags = regex.Bytes
	}
	compiled, err := regex.Compile(r.call.Meter, string(pattern), flags)
	if syntax, ok := errors.AsType[*regex.SyntaxError](err); ok {
		binary.LittleEndian.PutUint32(message, uint32(copy(message[4:], syntax.Message)))
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	r.patterns = append(r.patterns, compiled.Matcher(r.call.Meter))
	return uint32(len(r.patterns)), nil
}

// regexMatch(handle, text, length) returns 1 if the text contains a match.
func (r *run) regexMatch(stack []uint64) (uint32, error) {
	text, err := r.bytes(stack[1], stack[2])
	index := uint32(stack[0]) - 1
	if err != nil || uint64(index) >= uint64(len(r.patterns)) {
		return 0, errBadCall
	}
	matched, err := r.patterns[index].Match(gnu.View(text))
	if err == nil {
		err = r.Work(len(text))
	}
	if matched {
		return 1, err
	}
	return 0, err
}

func (r *run) closePatterns() {
	for _, matcher := range r.patterns {
		matcher.Close()
	}
}
