package gnu

import (
	"encoding/binary"
	"math/bits"
)

// IndexNth returns the offset of the nth separator in s, counted from 1, or len(s) if there are fewer.
// Fields are mostly too short for a call to IndexByte to pay, so it takes eight bytes at a time itself.
func IndexNth(s string, separator byte, n int) int {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	pattern, i := ones*uint64(separator), 0
	for ; i+8 <= len(s); i += 8 {
		x := binary.LittleEndian.Uint64([]byte(s[i:i+8])) ^ pattern
		for found := ^((x&lows + lows) | x | lows); found != 0; found &= found - 1 { // the top bit of each zero byte
			if n--; n == 0 {
				return i + bits.TrailingZeros64(found)/8
			}
		}
	}
	for ; i < len(s); i++ {
		if s[i] == separator {
			if n--; n == 0 {
				break
			}
		}
	}
	return i
}
