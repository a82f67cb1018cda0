package text

import (
	"context"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var trSpec = getopt.Spec{
	Usage:   "[OPTION]... SET1 [SET2]\nTranslate, squeeze or delete the bytes of standard input.",
	Options: []string{"c|C|complement", "d|delete", "s|squeeze-repeats", "t|truncate-set1"},
	InOrder: true,
}

// translator works through tables of zeros and ones, so that its loops have no branch to mispredict.
type translator struct {
	complement, deletes, squeezes, truncates, translates bool

	mapped   [256]byte
	kept     [256]uint8
	squeezed [256]int16 // the byte itself if its repeats go, and otherwise -1
	previous int16
}

func tr(_ context.Context, c *command.Call) error {
	options, sets, err := trSpec.Parse(c)
	if err != nil {
		return err
	}
	t := &translator{previous: -1}
	for _, option := range options {
		t.complement = t.complement || option.Name == "c"
		t.deletes = t.deletes || option.Name == "d"
		t.squeezes = t.squeezes || option.Name == "s"
		t.truncates = t.truncates || option.Name == "t"
	}
	if err := t.checkOperands(c, sets); err != nil {
		return err
	}
	if err := t.build(c, sets); err != nil {
		return err
	}
	err = gnu.EachBlock(c.Stdin, func(block []byte) error { return write(c.Stdout, t.apply(block)) })
	return gnu.Report(c, err, "read error")
}

func (t *translator) checkOperands(c *command.Call, sets []string) error {
	t.translates = len(sets) == 2 && !t.deletes
	switch {
	case len(sets) == 0:
		return trSpec.Fail(c, "missing operand")
	case len(sets) == 1 && t.deletes && t.squeezes:
		return trSpec.Fail(c, "missing operand after %s\nTwo strings must be given when both deleting and squeezing repeats.", gnu.Curly(sets[0]))
	case len(sets) == 1 && !t.deletes && !t.squeezes:
		return trSpec.Fail(c, "missing operand after %s\nTwo strings must be given when translating.", gnu.Curly(sets[0]))
	case len(sets) > 1 && t.deletes && !t.squeezes:
		return trSpec.Fail(c, "extra operand %s\nOnly one string may be given when deleting without squeezing repeats.", gnu.Curly(sets[1]))
	case len(sets) > 2:
		return trSpec.Fail(c, "extra operand %s", gnu.Curly(sets[2]))
	}
	return nil
}

func (t *translator) build(c *command.Call, operands []string) error {
	first, err := parseSet(c, operands[0])
	if err != nil {
		return err
	}
	if first.fill >= 0 {
		return setError("the [c*] repeat construct may not appear in string1")
	}
	if t.complement {
		first.invert()
	}
	last := first
	if len(operands) == 2 {
		if last, err = parseSet(c, operands[1]); err != nil {
			return err
		}
	}
	for b := range 256 {
		t.mapped[b], t.kept[b], t.squeezed[b] = byte(b), 1, -1
	}
	switch {
	case t.translates:
		err = t.pair(first, last)
	case last.fill >= 0:
		err = setError("the [c*] construct may appear in string2 only when translating")
	case t.deletes:
		for _, r := range first.runs {
			t.kept[r.char] = 0
		}
	}
	for _, r := range last.runs {
		if r.count > 0 {
			t.squeezed[r.char] = int16(r.char)
		}
	}
	return err
}

func (t *translator) pair(from, to *byteSet) error {
	if err := t.fit(from, to); err != nil {
		return err
	}
	targets := to.runs
	var used int64 // of targets[0]
	for _, r := range from.runs {
		for left := r.count; left > 0 && len(targets) > 0; {
			step := min(left, targets[0].count-used)
			if step > 0 && used == 0 && targets[0].startsCase && !t.complement && (!r.startsCase || left != r.count) {
				return setError("misaligned [:upper:] and/or [:lower:] construct")
			}
			if step > 0 {
				t.mapped[r.char] = targets[0].char
			}
			if left, used = left-step, used+step; used == targets[0].count {
				targets, used = targets[1:], 0
			}
		}
	}
	return nil
}

// fit makes the second set as long as the first.
func (t *translator) fit(from, to *byteSet) error {
	missing := from.length() - to.length()
	switch {
	case to.equivalence:
		return setError("[=c=] expressions may not appear in string2 when translating")
	case to.otherClass:
		return setError("when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'")
	case to.fill >= 0:
		to.runs[to.fill].count = max(missing, 0)
	case missing <= 0 || t.truncates:
	case len(to.runs) == 0:
		return setError("when not truncating set1, string2 must be non-empty")
	case to.endsInClass:
		return setError("when translating with string1 longer than string2,\nthe latter string must not end with a character class")
	default:
		to.runs[len(to.runs)-1].count += missing
	}
	if t.complement && from.anyClass && (to.length() != from.length() || !to.uniform()) {
		return setError("when translating with complemented character classes,\nstring2 must map all characters in the domain to one")
	}
	return nil
}

func (t *translator) apply(block []byte) []byte {
	if t.deletes {
		n := 0
		for _, b := range block {
			block[n] = b
			n += int(t.kept[b])
		}
		block = block[:n]
	}
	if t.squeezes {
		return t.squeeze(block)
	}
	if t.translates {
		m, rest := &t.mapped, block
		for ; len(rest) >= 4; rest = rest[4:] {
			rest[0], rest[1], rest[2], rest[3] = m[rest[0]], m[rest[1]], m[rest[2]], m[rest[3]]
		}
		for i, b := range rest {
			rest[i] = m[b]
		}
	}
	return block
}

func (t *translator) squeeze(block []byte) []byte {
	n, previous := 0, t.previous
	for _, b := range block {
		b = t.mapped[b]
		block[n] = b
		if int16(b) != previous {
			n++
		}
		previous = t.squeezed[b]
	}
	t.previous = previous
	return block[:n]
}
