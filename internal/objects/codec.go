package objects

import (
	"encoding/binary"
	"unsafe"
)

// Codec writes an object or reads one, so that one function describes both.
// After an error it reads zeros.
type Codec struct {
	reader *Reader // nil when writing
	data   []byte
	refs   []ID
	err    error
}

// Reading reports whether values are being filled in.
func (c *Codec) Reading() bool { return c.reader != nil }

func (c *Codec) fail(err error) {
	if c.err == nil {
		c.err, c.data, c.refs = err, nil, nil
	}
}

// Int codes an integer.
func Int[T ~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, value *T) {
	if !c.Reading() {
		c.data = binary.AppendVarint(c.data, int64(*value))
	} else if n, size := binary.Varint(c.data); size <= 0 || int64(T(n)) != n {
		c.fail(ErrDamaged)
	} else {
		*value, c.data = T(n), c.data[size:]
	}
}

// Bools codes up to 63 truth values.
func (c *Codec) Bools(values ...*bool) {
	var bits int64
	for i, value := range values {
		if *value {
			bits |= 1 << i
		}
	}
	if Int(c, &bits); c.Reading() {
		for i, value := range values {
			*value = bits&(1<<i) != 0
		}
	}
}

// String codes any bytes.
func (c *Codec) String(value *string) {
	n := len(*value)
	if Int(c, &n); !c.Reading() {
		c.data = append(c.data, *value...)
	} else if n < 0 || n > len(c.data) {
		c.fail(ErrDamaged)
	} else {
		*value, c.data = string(c.data[:n]), c.data[n:]
	}
}

// Strings codes a list of strings.
func (c *Codec) Strings(list *[]string) { List(c, list, (*Codec).String) }

// Ref codes a reference to another object.
func (c *Codec) Ref(id *ID) {
	if !c.Reading() {
		c.refs = append(c.refs, *id)
	} else if len(c.refs) == 0 {
		c.fail(ErrDamaged)
	} else {
		*id, c.refs = c.refs[0], c.refs[1:]
	}
}

// List codes a list.
func List[T any](c *Codec, list *[]T, item func(*Codec, *T)) {
	n := len(*list)
	if Int(c, &n); c.Reading() && n != 0 {
		if n < 0 || n > len(c.data)+len(c.refs) {
			c.fail(ErrDamaged)
		} else if err := c.reader.charge(int64(n) * int64(unsafe.Sizeof(*new(T)))); err != nil {
			c.fail(err)
		} else {
			*list = make([]T, n)
		}
	}
	for i := 0; i < len(*list) && c.err == nil; i++ {
		item(c, &(*list)[i])
	}
}
