package awk

// generator gives the numbers that gawk's rand does, so that a seeded program
// prints the same: an additive feedback generator, whose output passes through
// a Bays-Durham shuffle.
type generator struct {
	seed    float64
	state   [63]uint32
	rear    int
	shuffle [512]uint32
	last    uint32
}

func (r *interp) generator() *generator {
	if r.random == nil {
		r.srand(1)
	}
	return r.random
}

// srand returns the previous seed.
func (r *interp) srand(seed float64) float64 {
	previous := 1.0
	if r.random != nil {
		previous = r.random.seed
	}
	r.work(4000)
	g := &generator{seed: float64(toInt(seed))}
	g.state[0] = uint32(toInt(seed))
	for i := 1; i < len(g.state); i++ {
		g.state[i] = parkMiller(int32(g.state[i-1]))
	}
	for i := range g.shuffle {
		g.shuffle[i] = g.add()
	}
	g.last = g.add()
	for range 10 * len(g.state) {
		g.next()
	}
	r.random = g
	return previous
}

func parkMiller(x int32) uint32 {
	if x == 0 {
		x = 123459876
	}
	if x = 16807*(x%127773) - 2836*(x/127773); x < 0 {
		x += 1<<31 - 1
	}
	return uint32(x)
}

func (g *generator) add() uint32 {
	front := (g.rear + 1) % len(g.state)
	g.state[front] += g.state[g.rear]
	g.rear = front
	return g.state[front] >> 1
}

func (g *generator) next() float64 {
	slot := &g.shuffle[g.last%uint32(len(g.shuffle))]
	g.last, *slot = *slot, g.add()
	return float64(g.last)
}

func (g *generator) float() float64 {
	for {
		low, high := g.next(), g.next()
		if n := float64(0.5+(low/(1<<31)+high)/(1<<31)) - 0.5; n != 1 {
			return n
		}
	}
}
