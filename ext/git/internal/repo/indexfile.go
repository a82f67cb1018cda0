package repo

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // a checksum against damage
	"encoding/binary"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// The index is read here because go-git's decoder alone takes three times as long as git takes for ls-files,
// forgets assume-unchanged, and lets the names of version 4 unpack to any size.

// The flags of an entry: two bytes, and with extendedFlag two more.
const (
	assumeUnchanged = 1 << 31
	extendedFlag    = 1 << 30
	stageShift      = 28
	nameShift       = 16
	maxNameField    = 0xfff
	skipWorktree    = 1 << 14
	intentToAdd     = 1 << 13

	fixedPart = 62 // of an entry
)

func requireIndex(ok bool) {
	if !ok {
		Die("index file corrupt")
	}
}

func (r *Repo) decodeIndex(data []byte) []Entry {
	end := len(data) - idSize
	r.Work(4 * len(data))
	requireIndex(end >= 12 && string(data[:4]) == "DIRC" && (ID(data[end:]).IsZero() || sha1.Sum(data[:end]) == [idSize]byte(data[end:]))) //nolint:gosec // as above
	version, count, rest := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:]), data[12:end]
	requireIndex(2 <= version && version <= 4 && int64(count) <= int64(len(rest)/fixedPart))
	r.Keep(len(data) + 2*entrySize*int(count))
	entries, name := make([]Entry, count), ""
	for i := range entries {
		requireIndex(len(rest) >= fixedPart+2)
		word := func(n int) uint32 { return binary.BigEndian.Uint32(rest[4*n:]) }
		flags, at := word(15), fixedPart+2
		if flags&extendedFlag == 0 {
			flags, at = flags&^0xffff, fixedPart
		}
		kept := "" // version 4 says how much of the last name to drop
		if version == 4 {
			drop := -1
			for more := true; more; at++ {
				requireIndex(at < len(rest) && drop < len(name))
				drop, more = (drop+1)<<7|int(rest[at]&0x7f), rest[at] >= 0x80
			}
			requireIndex(drop <= len(name))
			kept = name[:len(name)-drop]
			r.Keep(len(kept))
		}
		length := bytes.IndexByte(rest[at:], 0)
		requireIndex(length >= 0 && len(kept)+length <= vfs.MaxPath)
		name = kept + gnu.View(rest[at:at+length])
		entries[i] = Entry{
			Path: name, ID: ID(rest[40:]), Mode: vfs.Mode(word(6)), Stage: uint8(flags >> stageShift & 3), Intent: flags&intentToAdd != 0, flags: flags & (assumeUnchanged | skipWorktree),
			stat: stamp{int64(word(2))*1e9 + int64(word(3)), int64(word(0))*1e9 + int64(word(1)), word(9), word(4), word(5), word(7), word(8)},
		}
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		requireIndex(at <= len(rest))
		rest = rest[at:]
	}
	for len(rest) > 0 { // extensions: those in capitals are caches, which may be dropped
		requireIndex(len(rest) >= 8 && int64(binary.BigEndian.Uint32(rest[4:])) <= int64(len(rest)-8))
		if rest[0] < 'A' || rest[0] > 'Z' {
			Check(Unsupported("a split or sparse index"))
		}
		rest = rest[8+binary.BigEndian.Uint32(rest[4:]):]
	}
	return entries
}

func (r *Repo) encodeIndex(entries []Entry) []byte {
	size := 12 + idSize
	for _, e := range entries {
		size += fixedPart + 10 + len(e.Path)
	}
	r.Reserve(2 * size)
	r.Work(4 * size)
	out := binary.BigEndian.AppendUint32(append(make([]byte, 0, size), "DIRC\x00\x00\x00\x02"...), uint32(len(entries)))
	for _, e := range entries {
		s, start := e.stat, len(out)
		for _, word := range [...]uint32{uint32(s.ctime / 1e9), uint32(s.ctime % 1e9), uint32(s.mtime / 1e9), uint32(s.mtime % 1e9), s.dev, s.ino, uint32(e.Mode), s.uid, s.gid, s.size} {
			out = binary.BigEndian.AppendUint32(out, word)
		}
		flags := e.flags | uint32(e.Stage)<<stageShift | uint32(min(len(e.Path), maxNameField))<<nameShift
		if out = append(out, e.ID[:]...); e.Intent {
			flags |= intentToAdd
		}
		if uint16(flags) == 0 {
			out = binary.BigEndian.AppendUint16(out, uint16(flags>>16))
		} else {
			out = binary.BigEndian.AppendUint32(out, flags|extendedFlag)
			out[7] = 3
		}
		out = append(out, e.Path...)
		out = append(out, make([]byte, 8-(len(out)-start)%8)...)
	}
	sum := sha1.Sum(out) //nolint:gosec // as above
	return append(out, sum[:]...)
}
