package rg

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
)

func decoder(name string) transform.Transformer {
	switch name {
	case "", "auto", "none", "utf-8", "utf8":
		return transform.Nop
	case "utf-16", "utf-16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case "utf-16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return nil
}

func (r *ripgrep) checkEncoding() error {
	if decoder(r.encoding) == nil {
		return r.call.Unsupported("--encoding " + r.encoding)
	}
	return nil
}

// decode heeds --encoding and any byte order mark. A file that needs neither is
// returned as it is, so that it can be searched in parallel.
func (r *ripgrep) decode(content io.Reader) io.Reader {
	if r.encoding == "none" {
		return content
	}
	fallback := decoder(r.encoding)
	var head [len(search.ByteOrderMark)]byte
	if !peek(content, head[:1]) {
		buffered := bufio.NewReader(content)
		first, _ := buffered.Peek(1)
		content = buffered
		copy(head[:], first)
	}
	if fallback == transform.Nop && head[0] != search.ByteOrderMark[0] && head[0] < 0xfe {
		return content
	}
	return transform.NewReader(content, unicode.BOMOverride(fallback))
}

func peek(content io.Reader, head []byte) bool {
	if input, ok := content.(*command.Input); ok && input.File() != nil {
		content = input.File()
	}
	file, ok := content.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return false
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		_, _ = file.ReadAt(head, offset) // the search will meet any error
	}
	return err == nil
}
