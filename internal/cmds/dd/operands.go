package dd

import (
	"math"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var spec = getopt.Spec{
	Usage: "[OPERAND]...\nCopy a file in blocks, converting it. The operands are if= of= bs= ibs= obs= cbs= count= skip= seek=\n" +
		"conv= iflag= oflag= and status=.",
}

// The words that conv=, iflag= and oflag= take. Those about caches and devices have nothing to act on.
const (
	conversions = "block unblock lcase ucase sparse swab sync excl nocreat notrunc noerror fdatasync fsync"
	fileFlags   = "append binary text direct directory dsync sync fullblock nonblock noatime nocache noctty nofollow " +
		"count_bytes skip_bytes seek_bytes"
)

// amount is a number of blocks, or of bytes.
type amount struct {
	n       int64
	inBytes bool
}

func (a amount) bytes(block int64) int64 {
	if a.inBytes {
		return a.n
	}
	return product(a.n, block)
}

func product(a, b int64) int64 {
	if b != 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}

type operands struct {
	input, output, status    string
	hasInput, hasOutput      bool
	block, inBlock, outBlock int64
	recordSize               int64
	count, skip, seek        amount
	conv, inFlags, outFlags  []string
}

func (o *operands) converts(name string) bool { return slices.Contains(o.conv, name) }

func parseOperands(c *command.Call) (*operands, error) {
	_, args, err := spec.Parse(c)
	o := &operands{inBlock: 512, outBlock: 512, count: amount{n: -1}}
	for i := 0; i < len(args) && err == nil; i++ {
		err = o.set(c, args[i])
	}
	if err != nil {
		return nil, err
	}
	if o.block != 0 {
		o.inBlock, o.outBlock = o.block, o.block
	}
	o.count.inBytes = o.count.inBytes || slices.Contains(o.inFlags, "count_bytes")
	o.skip.inBytes = o.skip.inBytes || slices.Contains(o.inFlags, "skip_bytes")
	o.seek.inBytes = o.seek.inBytes || slices.Contains(o.outFlags, "seek_bytes")
	for _, pair := range [...][2]string{{"block", "unblock"}, {"lcase", "ucase"}, {"excl", "nocreat"}} {
		if o.converts(pair[0]) && o.converts(pair[1]) {
			return nil, c.Fatal(1, "cannot combine %s and %s", pair[0], pair[1])
		}
	}
	return o, nil
}

func (o *operands) set(c *command.Call, arg string) (err error) {
	name, value, ok := strings.Cut(arg, "=")
	if !ok {
		name = ""
	}
	switch name {
	case "if":
		o.input, o.hasInput = value, true
	case "of":
		o.output, o.hasOutput = value, true
	case "bs":
		o.block, err = blockSize(c, value)
	case "ibs":
		o.inBlock, err = blockSize(c, value)
	case "obs":
		o.outBlock, err = blockSize(c, value)
	case "cbs":
		o.recordSize, err = blockSize(c, value)
	case "count":
		o.count, err = parseAmount(c, value)
	case "skip", "iseek":
		o.skip, err = parseAmount(c, value)
	case "seek", "oseek":
		o.seek, err = parseAmount(c, value)
	case "conv":
		o.conv, err = addWords(c, o.conv, value, conversions, "conversion")
	case "iflag":
		o.inFlags, err = addWords(c, o.inFlags, value, fileFlags, "input flag")
	case "oflag":
		o.outFlags, err = addWords(c, o.outFlags, value, strings.Replace(fileFlags, "fullblock", "", 1), "output flag")
	case "status":
		_, err = addWords(c, nil, value, "none noxfer progress", "status level")
		o.status = value[strings.LastIndexByte(value, ',')+1:]
	default:
		err = spec.Fail(c, "unrecognized operand %s", gnu.Curly(arg))
	}
	return err
}

func addWords(c *command.Call, words []string, list, allowed, what string) ([]string, error) {
	for word := range strings.SplitSeq(list, ",") {
		switch {
		case slices.Contains(words, word):
		case slices.Contains(strings.Fields(allowed), word):
			words = append(words, word)
		case what == "conversion" && (word == "ascii" || word == "ebcdic" || word == "ibm"):
			return nil, c.Unsupported("conv=" + word)
		default:
			return nil, spec.Fail(c, "invalid %s: %s", what, gnu.Curly(word))
		}
	}
	return words, nil
}

// parseAmount reads a product such as 2x4K. A final B makes it count bytes.
func parseAmount(c *command.Call, text string) (amount, error) {
	a := amount{n: 1, inBytes: strings.Contains(text, "B")}
	for factor := range strings.SplitSeq(text, "x") {
		n, err := gnu.ParseSize(factor, "bckwB")
		if err != nil || factor == "B" {
			return a, c.Fatal(1, "invalid number: %s%s", gnu.Curly(text), gnu.SizeProblem(err))
		}
		a.n = product(a.n, n)
	}
	return a, nil
}

func blockSize(c *command.Call, text string) (int64, error) {
	a, err := parseAmount(c, text)
	if err == nil && a.n == 0 {
		err = c.Fatal(1, "invalid number: %s", gnu.Curly(text))
	}
	return a.n, err
}
