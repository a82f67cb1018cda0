package repo

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"

	"github.com/whelk-sh/whelk/vfs"
)

// ID names an object. The zero ID names none.
type ID = plumbing.Hash

// Kind is the type of an object.
type Kind = plumbing.ObjectType

// The kinds.
const (
	BlobKind   = plumbing.BlobObject
	TreeKind   = plumbing.TreeObject
	CommitKind = plumbing.CommitObject
	TagKind    = plumbing.TagObject
)

// The work of hashing, inflating and deflating one byte.
const hashCost, inflateCost, deflateCost = 2, 3, 8

// store is the object database.
type store struct {
	dirs     []string
	packs    []*pack
	loose    map[byte][]ID // by first byte
	source   *bufio.Reader
	inflater io.ReadCloser
	deflater *zlib.Writer
	cache    map[place]object
	cached   int
	drafts   map[ID][]byte
}

type object struct {
	kind Kind
	data []byte
}

func (s *store) closePacks() {
	for _, p := range s.packs {
		_ = p.file.Close()
	}
}

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil
}

// Hash is the ID that an object has or would have.
func (r *Repo) Hash(kind Kind, data []byte) ID {
	r.Work(200 + hashCost*len(data))
	return plumbing.ComputeHash(kind, data)
}

func (r *Repo) openStore() {
	if r.dirs != nil || r.Dir == "" {
		return
	}
	own := r.Common + "/objects"
	r.dirs, r.loose = []string{own}, map[byte][]ID{}
	for line := range strings.Lines(r.ReadText(own + "/info/alternates")) {
		r.Keep(len(own) + len(line) + 32)
		r.dirs = append(r.dirs, Absolute(own, strings.TrimSpace(line)))
	}
	for _, dir := range r.dirs {
		for _, entry := range r.ReadDir(dir + "/pack") {
			if name, isIndex := strings.CutSuffix(entry.Name, ".idx"); isIndex {
				r.openPack(dir + "/pack/" + name)
			}
		}
	}
}

func loosePath(dir string, id ID) string {
	name := id.String()
	return dir + "/" + name[:2] + "/" + name[2:]
}

// Has reports whether an object is stored.
func (r *Repo) Has(id ID) bool {
	_, packed := r.findPacked(id)
	return packed || slices.ContainsFunc(r.dirs, func(dir string) bool { return r.Exists(loosePath(dir, id)) })
}

// Read returns an object, which is charged to the current scope and must not be changed.
func (r *Repo) Read(id ID) (Kind, []byte) {
	if at, packed := r.findPacked(id); packed {
		o := r.unpack(at)
		return o.kind, o.data
	}
	for _, dir := range r.dirs {
		file, err := r.FS.OpenFile(loosePath(dir, id), vfs.ReadOnly|vfs.NonBlock, 0)
		if !missing(err) {
			checkFile(err, "unable to open loose object", id.String())
			defer file.Close()
			return r.readLoose(file, id)
		}
	}
	if id == EmptyTree {
		return TreeKind, nil
	}
	Die("bad object %s", id)
	return 0, nil
}

// readAs is Read for an object of a known kind.
func (r *Repo) readAs(want Kind, id ID) []byte {
	kind, data := r.Read(id)
	if kind != want {
		Die("object %s is a %s, not a %s", id, kind, want)
	}
	return data
}

// KindOf is the kind of an object.
func (r *Repo) KindOf(id ID) Kind {
	if r.commits[id] != nil {
		return CommitKind
	}
	defer r.Scope()()
	kind, _ := r.Read(id)
	return kind
}

func (r *Repo) readLoose(file io.Reader, id ID) (Kind, []byte) {
	r.startInflating(r.buffered(file))
	var header []byte
	for b := []byte{1}; len(header) < 32; header = append(header, b[0]) {
		if _, err := io.ReadFull(r.inflater, b); err != nil || b[0] == 0 {
			checkData(err)
			break
		}
	}
	name, digits, _ := strings.Cut(string(header), " ")
	kind, _ := plumbing.ParseObjectType(name)
	size, err := strconv.ParseUint(digits, 10, 62)
	if err != nil || !kind.Valid() || kind.IsDelta() {
		Die("loose object %s is corrupt", id)
	}
	return kind, r.inflate(int(size))
}

func checkData(err error) {
	if err != nil {
		Die("corrupt object data: %v", err)
	}
}

func (r *Repo) buffered(in io.Reader) *bufio.Reader {
	if r.source == nil {
		r.source = bufio.NewReaderSize(in, 2048)
	}
	r.source.Reset(in)
	return r.source
}

func (r *Repo) startInflating(in io.Reader) {
	var err error
	if r.Work(2000); r.inflater == nil {
		r.Keep(64 << 10)
		r.inflater, err = zlib.NewReader(in)
	} else {
		err = r.inflater.(zlib.Resetter).Reset(in, nil)
	}
	checkData(err)
}

// inflate reads the rest of a stream, which must be of the size that it declared and was charged for.
func (r *Repo) inflate(size int) []byte {
	r.Reserve(size)
	data := make([]byte, size)
	for piece := range slices.Chunk(data, 1<<20) {
		r.Work(inflateCost * len(piece))
		_, err := io.ReadFull(r.inflater, piece)
		checkData(err)
	}
	if n, err := r.inflater.Read(make([]byte, 1)); n > 0 {
		Die("corrupt object data: longer than it declares")
	} else if !errors.Is(err, io.EOF) {
		checkData(err)
	}
	return data
}

func (r *Repo) deflate(out *bytes.Buffer, parts ...[]byte) {
	if r.deflater == nil {
		r.Keep(1 << 20)
		r.deflater = Must(zlib.NewWriterLevel(out, zlib.BestSpeed))
	}
	r.deflater.Reset(out)
	for _, part := range parts {
		for piece := range slices.Chunk(part, 1<<20) {
			r.Work(deflateCost * len(piece))
			Must(r.deflater.Write(piece))
		}
	}
	Check(r.deflater.Close())
}

// Write stores an object.
func (r *Repo) Write(kind Kind, data []byte) ID {
	id := r.Hash(kind, data)
	if !r.Has(id) {
		defer r.Scope()()
		r.Reserve(len(data))
		var packed bytes.Buffer
		r.deflate(&packed, fmt.Appendf(nil, "%s %d\x00", kind, len(data)), data)
		r.writeStored(loosePath(r.dirs[0], id), packed.Bytes())
		delete(r.loose, id[0])
	}
	return id
}

func (r *Repo) writeStored(name string, data []byte) {
	temporary := path.Dir(name) + "/tmp_obj_" + rand.Text()
	r.locks[temporary] = true
	r.put(temporary, vfs.Exclusive, 0o444, data)
	r.install(temporary, name)
}

// CopyObjects copies the whole store of another repository, file by file, unless that borrows from a third.
func (r *Repo) CopyObjects(from *Repo) bool {
	if from.openStore(); len(from.dirs) > 1 {
		return false
	}
	r.openStore()
	for _, dir := range r.ReadDir(from.dirs[0]) {
		for _, file := range slices.Backward(r.ReadDir(from.dirs[0] + "/" + dir.Name)) { // a pack before its index
			name, release := "/"+dir.Name+"/"+file.Name, r.Scope()
			base, isIndex := strings.CutSuffix(name, ".idx")
			if _, loose := ParseID(dir.Name + file.Name); loose || isIndex || path.Ext(name) == ".pack" {
				data, _ := r.ReadFile(from.dirs[0] + name)
				r.writeStored(r.dirs[0]+name, data)
			}
			if release(); isIndex {
				r.openPack(r.dirs[0] + base)
			}
		}
	}
	clear(r.loose)
	return true
}

// withPrefix lists the objects whose names start with at least two hexadecimal digits.
func (r *Repo) withPrefix(prefix string) (ids []ID) {
	low, ok := ParseID((prefix + strings.Repeat("0", 40))[:40])
	if r.openStore(); !ok || r.Dir == "" {
		return nil
	}
	high, _ := ParseID((prefix + strings.Repeat("f", 40))[:40])
	add := func(id ID) bool {
		within := bytes.Compare(id[:], low[:]) >= 0 && bytes.Compare(id[:], high[:]) <= 0
		if r.Work(10 + len(ids)); within && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		return within
	}
	for _, p := range r.packs {
		for i := p.search(low); i < p.count && add(p.id(i)); {
			i++
		}
	}
	if _, listed := r.loose[low[0]]; !listed {
		r.loose[low[0]] = nil
		for _, dir := range r.dirs {
			for _, entry := range r.ReadDir(dir + "/" + prefix[:2]) {
				if id, ok := ParseID(prefix[:2] + entry.Name); ok {
					r.Keep(2 * len(id))
					r.loose[low[0]] = append(r.loose[low[0]], id)
				}
			}
		}
	}
	for _, id := range r.loose[low[0]] {
		add(id)
	}
	return ids
}

// Abbrev is the usual short name of an object.
func (r *Repo) Abbrev(id ID) string {
	if length, err := strconv.Atoi(r.Config.Get("core.abbrev")); err == nil {
		return r.AbbrevTo(id, length)
	}
	r.openStore()
	count, length := 0, 7
	for _, p := range r.packs {
		count += p.count
	}
	for count>>(2*length) > 0 {
		length++
	}
	return r.AbbrevTo(id, length)
}

// AbbrevTo is the shortest unambiguous name of at least length digits.
func (r *Repo) AbbrevTo(id ID, length int) string {
	name := id.String()
	length = min(max(length, 4), len(name))
	for _, other := range r.withPrefix(name[:length]) {
		for other != id && strings.HasPrefix(other.String(), name[:length]) {
			length++
		}
	}
	return name[:length]
}
