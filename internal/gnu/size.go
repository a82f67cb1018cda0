package gnu

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
)

const powers = "KMGTPEZY"

// ParseSize reads digits and a unit: K, KiB, KB and so on, or one of the letters in extra,
// of which b is 512, w is 2, c is 1, and the others are lower-case powers.
// It fails with EINVAL, or with EOVERFLOW beside the largest value.
func ParseSize(text, extra string) (int64, error) {
	text = strings.TrimPrefix(strings.TrimLeft(text, " \t\n"), "+")
	unit := strings.TrimLeft(text, "0123456789")
	n, err := uint64(1), error(nil)
	if digits := text[:len(text)-len(unit)]; digits != "" {
		n, err = strconv.ParseUint(digits, 10, 63)
	}
	base, power := unitScale(unit, extra)
	if text == "" || base == 0 {
		return 0, vfs.EINVAL
	}
	for high := uint64(0); power > 0 && err == nil; power-- {
		if high, n = bits.Mul64(n, base); high != 0 || n > math.MaxInt64 {
			err = vfs.EOVERFLOW
		}
	}
	if err != nil {
		return math.MaxInt64, vfs.EOVERFLOW
	}
	return int64(n), nil
}

func unitScale(unit, extra string) (base uint64, power int) {
	switch {
	case unit == "":
		return 1, 0
	case !strings.Contains(powers, unit[:1]) && !strings.Contains(extra, unit[:1]):
		return 0, 0
	case unit == "b":
		return 512, 1
	case unit == "w":
		return 2, 1
	case unit == "c" || unit == "B":
		return 1, 0
	}
	switch power = strings.Index(powers, strings.ToUpper(unit[:1])) + 1; {
	case power == 0:
	case unit[1:] == "" || unit[1:] == "iB":
		return 1024, power
	case unit[1:] == "B" || unit[1:] == "D":
		return 1000, power
	}
	return 0, 0
}

// SizeProblem is what a message about a number adds for an error of ParseSize.
func SizeProblem(err error) string {
	if errors.Is(err, vfs.EOVERFLOW) {
		return ": " + err.Error()
	}
	return ""
}

// Unit is how ls, du and df print an amount of bytes.
type Unit struct {
	Size   int64
	Suffix string
	Human  int64 // 1024 or 1000, to choose a unit for each amount
}

// ParseUnit reads the argument of --block-size.
func ParseUnit(text string) (Unit, bool) {
	switch text = strings.TrimPrefix(text, "'"); {
	case text != "" && strings.HasPrefix("human-readable", text):
		return Unit{Size: 1, Human: 1024}, true
	case text != "" && strings.HasPrefix("si", text):
		return Unit{Size: 1, Human: 1000}, true
	}
	size, err := ParseSize(text, "kmgtpe")
	if err != nil || size == 0 {
		return Unit{}, false
	}
	unit := Unit{Size: size}
	if text[0] > '9' {
		if unit.Suffix = strings.ToUpper(text[:1]) + text[1:]; unit.Suffix == "KB" {
			unit.Suffix = "kB"
		}
	}
	return unit, true
}

// EnvUnit is the unit that the environment asks for, in the command's own variable or the common ones.
func EnvUnit(c *command.Call, variable string) (unit Unit, set bool) {
	for _, name := range [...]string{variable, "BLOCK_SIZE", "BLOCKSIZE"} {
		if unit, ok := ParseUnit(c.Getenv(name)); ok {
			return unit, name != "BLOCKSIZE"
		}
	}
	if _, posix := c.Shell.Getenv("POSIXLY_CORRECT"); posix {
		return Unit{Size: 512}, false
	}
	return Unit{Size: 1024}, false
}

// Format writes n bytes, rounding up.
func (u Unit) Format(n int64) string {
	if u.Human == 0 || n < u.Human {
		return strconv.FormatInt(ceilDiv(n, max(u.Size, 1)), 10) + u.Suffix
	}
	scale, power := u.Human, 0
	for ceilDiv(n, scale) >= u.Human && scale <= math.MaxInt64/u.Human {
		scale, power = scale*u.Human, power+1
	}
	letter := powers[power : power+1]
	if letter == "K" && u.Human == 1000 {
		letter = "k"
	}
	if tenths := n/scale*10 + int64(ceilDiv(uint64(n%scale)*10, uint64(scale))); tenths < 100 {
		return strconv.FormatInt(tenths/10, 10) + "." + strconv.FormatInt(tenths%10, 10) + letter
	}
	return strconv.FormatInt(ceilDiv(n, scale), 10) + letter
}

func ceilDiv[T int64 | uint64](n, d T) T { return n/d + min(n%d, 1) }

// IOBlock is the block size that every file reports.
const IOBlock = 4096

// Counted is n with a noun, which gains an "s" unless n is one.
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}
