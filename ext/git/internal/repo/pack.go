package repo

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	idSize       = len(ID{})
	indexHeader  = 8 + 256*4
	packHeader   = 12
	maxChain     = 10000 // git writes chains of deltas up to 4095 long
	maxCacheSize = 16 << 20
)

// pack is a packfile with its index, which is searched as it lies in the file.
type pack struct {
	file  *vfs.File
	index []byte
	count int

	window      []byte // of the file, since objects that are read together lie together
	windowStart int64
}

const windowSize = 16 << 10

// ReadAt may return less than is asked for, which suits the buffered reader above it.
func (p *pack) ReadAt(out []byte, offset int64) (int, error) {
	if offset < p.windowStart || offset >= p.windowStart+int64(len(p.window)) {
		p.windowStart = offset &^ (windowSize/2 - 1)
		n, err := p.file.ReadAt(p.window[:windowSize], p.windowStart)
		if p.window = p.window[:n]; offset >= p.windowStart+int64(n) {
			return 0, cmp.Or(err, io.EOF)
		}
	}
	return copy(out, p.window[offset-p.windowStart:]), nil
}

type place struct {
	pack   *pack
	offset int64
}

func (r *Repo) openPack(name string) {
	defer r.Scope()()
	index, _ := r.ReadFile(name + ".idx")
	r.Keep(len(index) + windowSize)
	if len(index) < indexHeader || string(index[:8]) != "\xfftOc\x00\x00\x00\x02" {
		Die("index file %s.idx is not of version 2", name)
	}
	count := int64(binary.BigEndian.Uint32(index[indexHeader-4:]))
	if int64(len(index)) < indexHeader+count*int64(idSize+8) {
		Die("index file %s.idx is too small", name)
	}
	file, err := r.FS.OpenFile(name+".pack", vfs.ReadOnly|vfs.NonBlock, 0)
	if !missing(err) {
		checkFile(err, "unable to open", name+".pack")
		r.packs = append(r.packs, &pack{file: file, index: index, count: int(count), window: make([]byte, 0, windowSize)})
	}
}

func (p *pack) id(i int) ID { return ID(p.index[indexHeader+i*idSize:]) }

func (p *pack) search(id ID) int {
	return sort.Search(p.count, func(i int) bool { return bytes.Compare(p.index[indexHeader+i*idSize:][:idSize], id[:]) >= 0 })
}

func (r *Repo) findPacked(id ID) (place, bool) {
	r.openStore()
	for _, p := range r.packs {
		r.Work(100)
		if i := p.search(id); i < p.count && p.id(i) == id {
			offsets := p.index[indexHeader+p.count*(idSize+4):]
			offset := int64(binary.BigEndian.Uint32(offsets[4*i:]))
			if large := 4*int64(p.count) + 8*(offset-1<<31); offset >= 1<<31 && large+8 <= int64(len(offsets)) {
				offset = int64(binary.BigEndian.Uint64(offsets[large:]))
			}
			return place{p, offset}, true
		}
	}
	return place{}, false
}

// packEntry is an object as a pack holds it: whole, or as a delta on a base.
type packEntry struct {
	object
	baseOffset int64
	baseID     ID
}

type byteSource interface {
	io.Reader
	io.ByteReader
}

func (r *Repo) readEntry(in byteSource, offset int64) (e packEntry) {
	next := func() int64 {
		b, err := in.ReadByte()
		checkData(err)
		return int64(b)
	}
	b := next()
	size := b & 15
	e.kind = Kind(b >> 4 & 7)
	for shift := 4; b >= 0x80 && shift < 56; shift += 7 {
		b = next()
		size |= b & 0x7f << shift
	}
	switch {
	case b >= 0x80 || !e.kind.Valid() || e.kind == 5:
		Die("bad object header at offset %d of a pack", offset)
	case e.kind == plumbing.OFSDeltaObject:
		back := int64(-1)
		for b = 0x80; b >= 0x80 && back < offset; {
			b = next()
			back = (back+1)<<7 | b&0x7f
		}
		if e.baseOffset = offset - back; back == 0 || e.baseOffset < packHeader {
			Die("delta base offset is out of bound")
		}
	case e.kind == plumbing.REFDeltaObject:
		_, err := io.ReadFull(in, e.baseID[:])
		checkData(err)
	}
	r.startInflating(in)
	e.data = r.inflate(int(min(size, math.MaxInt)))
	return e
}

// applyDelta charges the size that the delta declares, to which the library holds it.
func (r *Repo) applyDelta(base object, delta []byte) object {
	_, n := binary.Uvarint(delta)
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 || size > math.MaxInt/2 {
		Die("corrupt delta")
	}
	r.Reserve(int(size))
	r.Work(int(size))
	if size == 0 {
		return object{kind: base.kind}
	}
	data, err := packfile.PatchDelta(base.data, delta)
	checkData(err)
	return object{base.kind, data}
}

func (r *Repo) unpack(at place) (o object) {
	release := r.Scope()
	var deltas [][]byte
	var places []place
	for found := false; ; {
		if o, found = r.cache[at]; found {
			break
		}
		e := r.readEntry(r.buffered(io.NewSectionReader(at.pack, at.offset, math.MaxInt64-max(at.offset, 0))), at.offset)
		if o = e.object; !e.kind.IsDelta() {
			if o.kind == TreeKind || deltas != nil {
				r.remember(at, o)
			}
			break
		}
		deltas, places = append(deltas, e.data), append(places, at)
		if at.offset, found = e.baseOffset, true; e.kind == plumbing.REFDeltaObject {
			at, found = r.findPacked(e.baseID)
		}
		if !found || len(deltas) > maxChain {
			Die("a chain of deltas has no base")
		}
	}
	for i, delta := range slices.Backward(deltas) {
		previous := len(o.data)
		o = r.applyDelta(o, delta)
		r.remember(places[i], o)
		if i < len(deltas)-1 {
			r.Meter.Release(previous)
		}
	}
	release()
	r.Reserve(len(o.data))
	return o
}

// remember keeps an object that deltas may build on, if there is memory to spare.
func (r *Repo) remember(at place, o object) {
	size := cap(o.data) + 128
	if size > maxCacheSize/4 {
		return
	}
	if r.cache == nil || r.cached+size > maxCacheSize {
		r.kept.Release(r.cached)
		r.cache, r.cached = map[place]object{}, 0
	}
	if r.kept.TryReserve(size) {
		r.cache[at] = o
		r.cached += size
	}
}

func checksum(data []byte) ID {
	sum := hash.New(hash.CryptoType)
	_, _ = sum.Write(data)
	return ID(sum.Sum(nil))
}

// AddPack checks and stores a pack that needs no other object.
func (r *Repo) AddPack(data []byte) {
	defer r.Scope()()
	end := len(data) - idSize
	r.Work(hashCost * len(data))
	if end < packHeader || string(data[:8]) != "PACK\x00\x00\x00\x02" || checksum(data[:end]) != ID(data[end:]) {
		Die("the pack is corrupt or cut short")
	}
	count := binary.BigEndian.Uint32(data[8:])
	if count == 0 {
		return
	}
	x := indexer{r: r, data: data[:end], onOffset: map[int64][]span{}, onID: map[ID][]span{}, seen: map[ID]bool{}}
	Check(x.writer.OnHeader(0))
	x.scan(count)
	var index bytes.Buffer
	sum := ID(data[end:])
	Check(x.writer.OnFooter(sum))
	Must(idxfile.NewEncoder(&index).Encode(Must(x.writer.Index())))
	r.openStore()
	name := r.dirs[0] + "/pack/pack-" + sum.String()
	r.writeStored(name+".pack", data)
	r.writeStored(name+".idx", index.Bytes())
	r.openPack(name)
}

type span struct{ start, end int64 }

// indexer names the objects of a pack, holding one chain of deltas at a time.
type indexer struct {
	r        *Repo
	data     []byte
	onOffset map[int64][]span // the deltas that wait for a base
	onID     map[ID][]span
	seen     map[ID]bool
	writer   idxfile.Writer
}

func (x *indexer) read(start int64) (packEntry, span) {
	in := bytes.NewReader(x.data[start:])
	e := x.r.readEntry(in, start)
	return e, span{start, int64(len(x.data) - in.Len())}
}

func (x *indexer) scan(count uint32) {
	whole := map[int64]ID{}
	at := span{end: packHeader}
	for range count {
		x.r.Reserve(320)
		release := x.r.Scope()
		var e packEntry
		switch e, at = x.read(at.end); e.kind {
		case plumbing.OFSDeltaObject:
			x.onOffset[e.baseOffset] = append(x.onOffset[e.baseOffset], at)
		case plumbing.REFDeltaObject:
			x.onID[e.baseID] = append(x.onID[e.baseID], at)
		default:
			whole[at.start] = x.add(at, e.object)
		}
		release()
	}
	for start, id := range whole {
		if x.onOffset[start] != nil || x.onID[id] != nil {
			release := x.r.Scope()
			e, _ := x.read(start)
			x.resolve(start, id, e.object, 0)
			release()
		}
	}
	if at.end != int64(len(x.data)) || len(x.seen) != int(count) {
		Die("the pack has unresolved deltas, repeated objects or junk at its end")
	}
}

func (x *indexer) add(at span, o object) ID {
	id := x.r.Hash(o.kind, o.data)
	x.seen[id] = true
	x.writer.Add(id, uint64(at.start), crc32.ChecksumIEEE(x.data[at.start:at.end]))
	return id
}

func (x *indexer) resolve(start int64, id ID, base object, depth int) {
	if depth > maxChain/2 {
		Die("a chain of deltas is longer than %d", maxChain/2)
	}
	waiting := append(x.onOffset[start], x.onID[id]...)
	delete(x.onID, id)
	for _, at := range waiting {
		release := x.r.Scope()
		e, _ := x.read(at.start)
		o := x.r.applyDelta(base, e.data)
		x.resolve(at.start, x.add(at, o), o, depth+1)
		release()
	}
}

// MakePack packs objects, each whole.
func (r *Repo) MakePack(ids []ID) []byte {
	out := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(ids))))
	offsets := map[ID]int64{}
	for _, id := range ids {
		at, _ := r.findPacked(id)
		offsets[id] = at.offset
	}
	slices.SortStableFunc(ids, func(a, b ID) int { return cmp.Compare(offsets[a], offsets[b]) }) // so that bases are still cached
	for _, id := range ids {
		release, before := r.Scope(), out.Cap()
		kind, data := r.Read(id)
		if first := byte(kind)<<4 | byte(len(data)&15); len(data) < 16 {
			out.WriteByte(first)
		} else {
			out.Write(binary.AppendUvarint([]byte{first | 0x80}, uint64(len(data)>>4)))
		}
		r.deflate(out, data)
		release()
		r.Reserve(out.Cap() - before)
	}
	sum := checksum(out.Bytes())
	return append(out.Bytes(), sum[:]...)
}
