// Package objects keeps data as a graph of objects that are named by their SHA-256.
//
// An object is "whelk", a byte for the version, the count of its references as
// a uvarint, their hashes, and its payload. So a store can tell what is in use
// without knowing any payload's form.
package objects

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

const (
	magic   = "whelk"
	version = 1
	// MaxSize bounds one object.
	MaxSize = 64 << 20
	// pieceSize is the size of the parts of a long record.
	pieceSize = 128 << 10
)

// The errors of objects that cannot be used.
var (
	ErrDamaged  = errors.New("the data is damaged or truncated")
	ErrTooLarge = errors.New("the data is larger than the limits allow")
	ErrSecret   = errors.New("it holds the value of a secret variable")
)

// Store keeps objects by their names.
type Store interface {
	Get(ctx context.Context, id string) ([]byte, error)
	Put(ctx context.Context, id string, data []byte) error
}

// ID is the hash of an object.
type ID [sha256.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Sum returns the ID of an object.
func Sum(object []byte) ID { return sha256.Sum256(object) }

// ParseID reads what [ID.String] wrote.
func ParseID(text string) (ID, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(ID{}) {
		return ID{}, fmt.Errorf("%.80q is not the name of an object", text)
	}
	return ID(raw), nil
}

// Split takes an object apart.
func Split(object []byte) (refs []ID, payload []byte, err error) {
	rest, ok := bytes.CutPrefix(object, []byte(magic))
	if !ok || len(rest) == 0 {
		return nil, nil, ErrDamaged
	} else if rest[0] != version {
		return nil, nil, fmt.Errorf("its format has version %d, and this program reads version %d", rest[0], version)
	}
	count, size := binary.Uvarint(rest[1:])
	if size <= 0 || count > uint64((len(rest)-1-size)/len(ID{})) {
		return nil, nil, ErrDamaged
	}
	refs, rest = make([]ID, count), rest[1+size:]
	for i := range refs {
		refs[i], rest = ID(rest), rest[len(ID{}):]
	}
	return refs, rest, nil
}

// Ledger is what a store is known to hold. It does not change once its writer or reader is done.
type Ledger struct {
	stored map[ID]bool
	pieces map[pieceKey]ID
}

// pieceKey identifies bytes that never change by where they are, which spares hashing them again.
type pieceKey struct {
	start  *byte
	length int
}

func newLedger() Ledger { return Ledger{map[ID]bool{}, map[pieceKey]ID{}} }

// Writer writes one graph.
type Writer struct {
	Ledger
	ctx     context.Context
	store   Store
	before  Ledger
	secrets []string
}

// NewWriter returns a writer that skips what before lists, and refuses to store any of the secrets.
func NewWriter(ctx context.Context, store Store, before Ledger, secrets []string) *Writer {
	return &Writer{newLedger(), ctx, store, before, secrets}
}

func (w *Writer) screen(data []byte) error {
	if slices.ContainsFunc(w.secrets, func(secret string) bool { return bytes.Contains(data, []byte(secret)) }) {
		return ErrSecret
	}
	return context.Cause(w.ctx)
}

func (w *Writer) put(refs []ID, payload []byte) (ID, error) {
	object := make([]byte, 0, 16+len(refs)*len(ID{})+len(payload))
	object = binary.AppendUvarint(append(append(object, magic...), version), uint64(len(refs)))
	for _, ref := range refs {
		object = append(object, ref[:]...)
	}
	if object = append(object, payload...); len(object) > MaxSize {
		return ID{}, ErrTooLarge
	} else if err := w.screen(payload); err != nil {
		return ID{}, err
	}
	id := Sum(object)
	if w.stored[id] || w.before.stored[id] {
		w.stored[id] = true
		return id, nil
	}
	w.stored[id] = true
	return id, w.store.Put(w.ctx, id.String(), object)
}

// Record stores what describe codes, as one object.
func (w *Writer) Record(describe func(*Codec)) (ID, error) {
	var c Codec
	describe(&c)
	return w.put(c.refs, c.data)
}

// LongRecord is Record for a value of any size, which has no references.
func (w *Writer) LongRecord(describe func(*Codec)) ([]ID, error) {
	var c Codec
	describe(&c)
	return w.Pieces(slices.Collect(slices.Chunk(c.data, pieceSize)))
}

// Pieces stores consecutive parts of something. Their bytes must never change.
func (w *Writer) Pieces(pieces [][]byte) (ids []ID, err error) {
	ids = make([]ID, len(pieces))
	for i, piece := range pieces {
		var key pieceKey
		if len(piece) > 0 {
			key = pieceKey{&piece[0], len(piece)}
		}
		id, known := w.before.pieces[key]
		if !known {
			id, err = w.put(nil, piece)
		}
		for _, secret := range w.secrets {
			if i > 0 && err == nil { // one may lie across the seam
				last := pieces[i-1]
				err = w.screen(slices.Concat(last[max(0, len(last)-len(secret)):], piece[:min(len(piece), len(secret))]))
			}
		}
		if err != nil {
			return nil, err
		}
		ids[i], w.pieces[key], w.stored[id] = id, id, true
	}
	return ids, nil
}

// Reader reads one graph, and checks each object against its name.
type Reader struct {
	Ledger
	ctx    context.Context
	store  Store
	room   int64
	shared map[ID][]byte
}

// NewReader returns a reader that fails once it has taken in so many bytes.
func NewReader(ctx context.Context, store Store, room int64) *Reader {
	return &Reader{newLedger(), ctx, store, room, map[ID][]byte{}}
}

func (r *Reader) charge(n int64) error {
	if r.room -= n; r.room < 0 {
		return ErrTooLarge
	}
	return context.Cause(r.ctx)
}

func (r *Reader) get(id ID) (refs []ID, payload []byte, err error) {
	object, err := r.store.Get(r.ctx, id.String())
	switch {
	case err != nil:
	case len(object) > MaxSize:
		err = ErrTooLarge
	case Sum(object) != id:
		err = ErrDamaged
	default:
		if err = r.charge(int64(len(object))); err == nil {
			refs, payload, err = Split(object)
		}
	}
	r.stored[id] = true
	return refs, payload, about(id, err)
}

func about(id ID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("object %.12s: %w", id, err)
}

func (r *Reader) decode(refs []ID, data []byte, describe func(*Codec)) error {
	c := Codec{reader: r, data: data, refs: refs}
	if describe(&c); len(c.data)+len(c.refs) > 0 {
		return ErrDamaged
	}
	return c.err
}

// Record reads what [Writer.Record] stored.
func (r *Reader) Record(id ID, describe func(*Codec)) error {
	refs, payload, err := r.get(id)
	if err != nil {
		return err
	}
	return about(id, r.decode(refs, payload, describe))
}

// LongRecord reads what [Writer.LongRecord] stored.
func (r *Reader) LongRecord(ids []ID, describe func(*Codec)) error {
	var data []byte
	for _, id := range ids {
		_, piece, err := r.get(id)
		if err != nil {
			return err
		}
		data = append(data, piece...)
	}
	return r.decode(nil, data, describe)
}

// Piece returns one of the [Writer.Pieces], which must not be changed.
func (r *Reader) Piece(id ID) ([]byte, error) {
	if piece, ok := r.shared[id]; ok {
		return piece, nil
	}
	_, piece, err := r.get(id)
	if len(piece) > 0 {
		r.pieces[pieceKey{&piece[0], len(piece)}], r.shared[id] = id, piece
	}
	return piece, err
}
