// Package guests holds uutils coreutils, built for WASI with a module for each
// utility. The modules need the imports of package wasifs and of the runner
// behind package wasmutils, which is how to use them.
package guests

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Version is that of uutils.
const Version = "0.12.0"

var names = [...]string{
	"b2sum", "base32", "base64", "basename", "basenc", "cat", "cksum", "comm", "cp", "csplit", "cut", "date", "dd",
	"dir", "dircolors", "dirname", "echo", "expand", "expr", "factor", "false", "fmt", "fold", "head", "join", "link",
	"ln", "ls", "md5sum", "mkdir", "mktemp", "mv", "nl", "nproc", "numfmt", "od", "paste", "pathchk", "pr", "printenv",
	"printf", "ptx", "pwd", "readlink", "realpath", "rm", "rmdir", "seq", "sha1sum", "sha224sum", "sha256sum",
	"sha384sum", "sha512sum", "shred", "shuf", "sleep", "sort", "split", "sum", "tac", "tail", "tee", "test", "touch",
	"tr", "true", "truncate", "tsort", "unexpand", "uniq", "unlink", "vdir", "wc", "yes",
}

// Names lists the utilities in order.
func Names() []string { return slices.Clone(names[:]) }

// Has reports whether there is a utility called name.
func Has(name string) bool {
	_, found := slices.BinarySearch(names[:], name)
	return found
}

// Archive is the content of coreutils.wasm.zst: a skippable zstd frame with an
// index, then a frame for each module.
type Archive []byte

const (
	headerSize    = 8
	maxModuleSize = 32 << 20
	maxBases      = 4
)

var errDamaged = errors.New("the archive of guests is damaged or missing")

// Module decompresses the module of one utility.
func (a Archive) Module(name string) ([]byte, error) { return a.module(name, maxBases) }

func (a Archive) module(name string, bases int) ([]byte, error) {
	frame, base, size, err := a.find(name)
	if err != nil {
		return nil, err
	}
	options := []zstd.DOption{zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxModuleSize)}
	if base != "-" {
		if bases == 0 {
			return nil, errDamaged
		}
		dictionary, err := a.module(base, bases-1)
		if err != nil {
			return nil, err
		}
		options = append(options, zstd.WithDecoderDictRaw(0, dictionary))
	}
	decoder, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	const slack = 64 // lets the decoder copy in whole words
	return decoder.DecodeAll(frame, make([]byte, 0, size+slack))
}

// find returns a module's frame, the module that is its dictionary, and its size.
func (a Archive) find(name string) (frame []byte, base string, size uint32, err error) {
	if len(a) < headerSize {
		return nil, "", 0, errDamaged
	}
	indexSize, rest := uint64(binary.LittleEndian.Uint32(a[4:])), a[headerSize:]
	if indexSize > uint64(len(rest)) {
		return nil, "", 0, errDamaged
	}
	index, rest := string(rest[:indexSize]), rest[indexSize:]
	for line := range strings.Lines(index) {
		var entry string
		var packed uint64
		if _, err := fmt.Sscan(line, &entry, &base, &packed, &size); err != nil || packed > uint64(len(rest)) || size > maxModuleSize {
			return nil, "", 0, errDamaged
		}
		if entry == name {
			return rest[:packed], base, size, nil
		}
		rest = rest[packed:]
	}
	return nil, "", 0, fmt.Errorf("no guest is called %q", name)
}
