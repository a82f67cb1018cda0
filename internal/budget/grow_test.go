package budget

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
)

func TestAppendAgreesWithTheBuiltinOrIsCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	short, long := []byte("ab"), bytes.Repeat([]byte("xyz"), copyPiece)
	for _, pair := range [][2][]byte{{nil, long}, {short, long}, {long, short}, {long, long}} {
		s, more := slices.Clip(pair[0]), pair[1]
		if got, err := Append(Unlimited(t.Context()), s, more, 1); err != nil || !bytes.Equal(got, slices.Concat(s, more)) {
			t.Errorf("%d and %d bytes gave %d, %v", len(s), len(more), len(got), err)
		}
		if got, err := Append(Unlimited(cancelled), s, more, 1); !errors.Is(err, context.Canceled) || !bytes.Equal(got, s) {
			t.Errorf("cancelled, %d and %d bytes gave %d, %v", len(s), len(more), len(got), err)
		}
	}
}
