package dd

import "bytes"

const spaces = "                                                                "

// converter applies conv= to blocks and passes them on.
type converter struct {
	emit                        func([]byte) error
	cases                       *[256]byte
	swap                        bool
	block, unblock              bool
	size                        int64
	odd                         []byte // a byte that waits for its partner under swab
	column, trailing, truncated int64
}

func newConverter(o *operands, emit func([]byte) error) converter {
	return converter{
		emit: emit, cases: caseTable(o.converts("lcase"), o.converts("ucase")), swap: o.converts("swab"),
		block: o.converts("block") && o.recordSize > 0, unblock: o.converts("unblock") && o.recordSize > 0, size: o.recordSize,
	}
}

func caseTable(lower, upper bool) *[256]byte {
	if !lower && !upper {
		return nil
	}
	table := new([256]byte)
	for i := range table {
		if table[i] = byte(i); lower && table[i]-'A' < 26 || upper && table[i]-'a' < 26 {
			table[i] ^= 0x20
		}
	}
	return table
}

func (c *converter) idle() bool { return c.cases == nil && !c.swap && !c.block && !c.unblock }

func (c *converter) padding() byte {
	if c.block || c.unblock {
		return ' '
	}
	return 0
}

func (c *converter) convert(data []byte) error {
	if cases := c.cases; cases != nil {
		for i, b := range data {
			data[i] = cases[b]
		}
	}
	if c.swap {
		if len(c.odd) > 0 {
			if err := c.reshape([]byte{data[0], c.odd[0]}); err != nil {
				return err
			}
			data = data[1:]
		}
		c.odd, data = append(c.odd[:0], data[len(data)&^1:]...), data[:len(data)&^1]
		for i := 0; i < len(data); i += 2 {
			data[i], data[i+1] = data[i+1], data[i]
		}
	}
	return c.reshape(data)
}

func (c *converter) finish() error {
	switch err := c.reshape(c.odd); {
	case err != nil || c.column == 0:
		return err
	case c.block:
		return c.pad(c.size - c.column)
	}
	return c.emit([]byte{'\n'})
}

func (c *converter) reshape(data []byte) (err error) {
	if !c.block && !c.unblock {
		return c.emit(data)
	}
	for len(data) > 0 && err == nil {
		if c.block {
			data, err = c.fixLength(data)
		} else {
			data, err = c.freeLength(data)
		}
	}
	return err
}

// fixLength cuts or pads the next line to the size of a record.
func (c *converter) fixLength(data []byte) (rest []byte, err error) {
	line, rest, ended := bytes.Cut(data, []byte{'\n'})
	room := c.size - c.column
	if room >= 0 && int64(len(line)) > room {
		c.truncated++
	}
	c.column += int64(len(line))
	if err = c.emit(line[:max(min(room, int64(len(line))), 0)]); err == nil && ended {
		err, c.column = c.pad(c.size-c.column), 0
	}
	return rest, err
}

// freeLength puts a newline for the spaces that end the next record.
func (c *converter) freeLength(data []byte) (rest []byte, err error) {
	n := min(int64(len(data)), c.size-c.column)
	text := bytes.TrimRight(data[:n], " ")
	if len(text) > 0 {
		if err, c.trailing = c.pad(c.trailing), 0; err == nil {
			err = c.emit(text)
		}
	}
	c.trailing += n - int64(len(text))
	if c.column += n; c.column == c.size && err == nil {
		err, c.column, c.trailing = c.emit([]byte{'\n'}), 0, 0
	}
	return data[n:], err
}

func (c *converter) pad(n int64) (err error) {
	for ; n > 0 && err == nil; n -= int64(len(spaces)) {
		err = c.emit([]byte(spaces[:min(n, int64(len(spaces)))]))
	}
	return err
}
