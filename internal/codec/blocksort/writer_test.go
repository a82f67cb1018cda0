package blocksort

import (
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
)

func roundTrip(t testing.TB, data []byte, level int) []byte {
	var packed bytes.Buffer
	w := NewWriter(budget.Unlimited(t.Context()), &packed, level)
	if _, err := w.Write(data); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(bzip2.NewReader(bytes.NewReader(packed.Bytes()))); err != nil || !bytes.Equal(got, data) {
		t.Fatalf("%.60q came back as %.60q, %v", data, got, err)
	}
	return packed.Bytes()
}

// sample is runs of random letters, the later of which are rarer.
func sample(random *rand.Rand, size, letters, longest int) (data []byte) {
	for len(data) < size {
		data = append(data, bytes.Repeat([]byte{byte(random.IntN(1 + random.IntN(letters)))}, 1+random.IntN(longest))...)
	}
	return data
}

func TestSmallAndPeriodicInputs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		roundTrip(t, bytes.Repeat(sample(random, random.IntN(60), 2+random.IntN(3), 1+random.IntN(3)), 1+random.IntN(3)), 1)
	}
}

func TestBytesAreThoseOfBzip2(t *testing.T) {
	if _, err := exec.LookPath("bzip2"); err != nil {
		t.Skip(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	fibonacci, shorter := []byte("ab"), 1
	for len(fibonacci) < 150_000 {
		fibonacci, shorter = append(fibonacci, fibonacci[:shorter]...), len(fibonacci)
	}
	var skewed []byte // its rarest symbols would have codes that are too long
	for range 400_000 {
		skewed = append(skewed, byte(random.ExpFloat64()*2), byte(random.ExpFloat64()))
	}
	inputs := [][]byte{nil, {0}, fibonacci, skewed, sample(random, 250_000, 256, 1), sample(random, 9_000_000, 5, 600), sample(random, 300_000, 30, 6)}
	for size := 20; size < 4000; size += size / 2 {
		inputs = append(inputs, sample(random, size, 40, 2))
	}
	for i, data := range inputs {
		level := 1 + i%4*i%9
		tool := exec.Command("bzip2", fmt.Sprint(-level))
		tool.Stdin = bytes.NewReader(data)
		if want, err := tool.Output(); err != nil || !bytes.Equal(roundTrip(t, data, level), want) {
			t.Errorf("input %d differs at level %d: %v", i, level, err)
		}
	}
}

func TestCancelledInsideABlock(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var packed bytes.Buffer
	w := NewWriter(budget.Unlimited(ctx), &packed, 9)
	if _, err := w.Write(sample(rand.New(rand.NewPCG(5, 6)), 500_000, 256, 1)); err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := w.Close(); !errors.Is(err, context.Canceled) || packed.Len() > 0 {
		t.Errorf("wrote %d bytes, %v", packed.Len(), err)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("mississippi"), byte(1))
	f.Fuzz(func(t *testing.T, data []byte, repeats byte) { roundTrip(t, bytes.Repeat(data, int(repeats)), 1) })
}
