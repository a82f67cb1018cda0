package state

import (
	"strconv"
)

// Attr is a set of attributes.
type Attr uint16

// The attributes, in the order that declare prints them.
const (
	Indexed Attr = 1 << iota
	Associative
	Integer
	NameRef
	ReadOnly
	Traced
	Exported
	Capitalize
	Lower
	Upper
	dynamic // the value is worked out on each use

	// AttrLetters has the letter of the attribute 1<<i at i.
	AttrLetters = "aAinrtxclu"

	Arrays   = Indexed | Associative
	converts = Integer | Capitalize | Lower | Upper
)

// String gives the letters of the attributes.
func (a Attr) String() string {
	var letters []byte
	for i := range len(AttrLetters) {
		if a>>i&1 != 0 {
			letters = append(letters, AttrLetters[i])
		}
	}
	return string(letters)
}

const (
	hasText = 1 << iota
	hasNumber

	varCost = 128
)

// Var is a variable. Only the methods of State change it. A nil *Var is unset.
type Var struct {
	Attr   Attr
	has    uint8
	scope  int32
	text   string
	number int64
	stamp
	spare     int32 // room to append after text
	temporary bool  // assigned before a command, for its duration
	// Array or Assoc is nil while an array is only declared.
	Array    *Array
	Assoc    *Assoc
	shadowed *Var
}

// Is reports whether v has any of the attributes.
func (v *Var) Is(attr Attr) bool { return v != nil && v.Attr&attr != 0 }

// IsSet reports whether v has a value, if only an empty array.
func (v *Var) IsSet() bool { return v != nil && (v.has != 0 || v.Array != nil || v.Assoc != nil) }

// Text is the value, or element 0 of an array.
func (v *Var) Text() (string, bool) {
	switch {
	case v == nil:
		return "", false
	case v.has&hasText != 0:
		return v.text, true
	case v.has != 0:
		return strconv.FormatInt(v.number, 10), true
	case v.Array != nil:
		return v.Array.Get(0)
	case v.Assoc != nil:
		return v.Assoc.Get("0")
	}
	return "", false
}

// Len is the number of elements; a scalar has one.
func (v *Var) Len() int {
	switch {
	case !v.IsSet():
		return 0
	case v.Array != nil:
		return v.Array.Len()
	case v.Assoc != nil:
		return v.Assoc.Len()
	}
	return 1
}

// At returns an element of an indexed array or a scalar. A negative index counts
// from the end, and is not valid if it reaches before the start.
func (v *Var) At(i int64) (text string, set, valid bool) {
	if v == nil || v.Array == nil {
		if i == 0 {
			text, set = v.Text()
		}
		return text, set, i >= 0
	}
	if i < 0 {
		if i += v.Array.End(); i < 0 {
			return "", false, false
		}
	}
	text, set = v.Array.Get(i)
	return text, set, true
}

// Under returns an element of an associative array.
func (v *Var) Under(key string) (string, bool) {
	if v == nil || v.Assoc == nil {
		return "", false
	}
	return v.Assoc.Get(key)
}

// Dense returns the array's own list of elements, if it has no holes.
func (v *Var) Dense() ([]string, bool) {
	if !v.IsSet() || v.Array == nil || v.Array.count != len(v.Array.near) || len(v.Array.far) > 0 {
		return nil, false
	}
	return v.Array.near, true
}

// AppendValues appends the elements in order.
func (v *Var) AppendValues(dst []string) []string {
	switch {
	case !v.IsSet():
	case v.Array != nil:
		for _, text := range v.Array.From(0) {
			dst = append(dst, text)
		}
	default:
		for _, entry := range v.Entries() {
			dst = append(dst, entry.Value)
		}
	}
	return dst
}

// Entries lists the subscripts and elements in order.
func (v *Var) Entries() (entries []Entry) {
	switch {
	case !v.IsSet():
	case v.Assoc != nil:
		return v.Assoc.Entries()
	case v.Array != nil:
		entries = make([]Entry, 0, v.Len())
		for i, text := range v.Array.From(0) {
			entries = append(entries, Entry{strconv.FormatInt(i, 10), text})
		}
	default:
		text, _ := v.Text()
		entries = []Entry{{"0", text}}
	}
	return entries
}

// Cost is the memory that v is charged.
func (v *Var) Cost() int {
	switch {
	case v.Array != nil:
		return varCost + v.Array.cost()
	case v.Assoc != nil:
		return varCost + v.Assoc.cost()
	}
	return varCost + v.textCost()
}

// textCost leaves out the text of a number, which comes and goes with reads.
func (v *Var) textCost() int {
	if v.has != hasText {
		return 0
	}
	return len(v.text) + int(v.spare)
}

// ParseDecimal reads an integer written as the shell would print it.
func ParseDecimal(text string) (int64, bool) {
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > 18 || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n int64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	if len(digits) < len(text) {
		n = -n
	}
	return n, true
}

// IsTemporary reports whether v was assigned for the duration of one command.
func (v *Var) IsTemporary() bool { return v != nil && v.temporary }
