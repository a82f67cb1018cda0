package awk

import (
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
)

const valueBytes = int(unsafe.Sizeof(value{}))

// record is $0 and its fields. Fields are found only as far as they are asked
// for, and are spans of the text until one of them is assigned.
type record struct {
	whole         value
	fieldSplitter splitter // for the next record
	splitWith     splitter
	fields        splitting
	values        []value // the fields, if edited
	edited        bool
	stale         bool // whole has yet to be rebuilt from values
	viewed        bool // the text lies in the reader's buffer
	recordBytes   int  // charged for whole and for the text of assigned fields
	pieces        splitting
}

// viewRecord sets $0 to text that is valid until detachRecord is called.
func (r *interp) viewRecord(line string) {
	if r.recordBytes != 0 || r.edited {
		r.dropRecord()
	}
	r.whole, r.splitWith, r.viewed = input(line), r.fieldSplitter, true
	r.fields.restart()
	r.forgetCharacters()
}

func (r *interp) dropRecord() {
	r.meter.Release(r.recordBytes)
	clear(r.values)
	r.values, r.recordBytes, r.edited, r.stale = r.values[:0], 0, false, false
}

func (r *interp) chargeRecord(n int) {
	r.reserve(n)
	r.recordBytes += n
}

func (r *interp) setRecord(v value) {
	if v.kind == kindNumber {
		v = value{r.numberText(v.n), v.n, kindStrnum}
	}
	r.viewRecord(v.s)
	r.chargeRecord(len(v.s))
	r.whole, r.viewed = v, false
}

// detachRecord copies what still points into the reader's buffer.
func (r *interp) detachRecord() {
	if !r.viewed {
		return
	}
	r.chargeRecord(len(r.whole.s))
	r.whole.s, r.viewed = clone(r.whole.s), false
	for i := range r.values {
		r.values[i].s = clone(r.values[i].s)
	}
	r.forgetCharacters()
}

// line is $0.
func (r *interp) line() string {
	if r.stale {
		r.rebuild()
	}
	return r.whole.s
}

// rebuild joins the fields, which become slices of the result.
func (r *interp) rebuild() {
	mark := len(r.scratch)
	r.fields.restart()
	for i, v := range r.values {
		if i > 0 {
			r.add(r.ofs)
		}
		start := len(r.scratch) - mark
		r.addValue(v, &r.convfmt)
		r.addSpan(&r.fields, start, len(r.scratch)-mark)
	}
	joined := r.pop(mark)
	r.work(len(joined)/4 + 8*len(r.values))
	r.meter.Release(r.recordBytes)
	r.recordBytes = 0
	r.chargeRecord(len(joined))
	r.whole, r.stale, r.viewed = text(clone(joined)), false, false
	for i, f := range r.fields.spans {
		if r.values[i].kind != kindNumber {
			r.values[i].s = r.whole.s[f.start:f.end]
		}
	}
}

func (r *interp) splitFields(want int) {
	if !r.fields.done && !r.edited {
		r.cut(&r.fields, r.splitWith, r.whole.s, want)
	}
}

func (r *interp) field(i int) value {
	if i <= 0 || r.edited || r.csv {
		return r.unusualField(i)
	}
	if i > len(r.fields.spans) {
		if r.splitFields(i); i > len(r.fields.spans) {
			return input("")
		}
	}
	f := r.fields.spans[i-1]
	return input(r.whole.s[f.start:f.end])
}

func (r *interp) unusualField(i int) value {
	switch {
	case i < 0:
		r.fatal("attempt to access field %d", i)
	case i == 0:
		r.line()
		return r.whole
	}
	if r.edit(); i > len(r.values) {
		return input("")
	}
	return r.values[i-1]
}

func (r *interp) fieldCount() int {
	if r.edited {
		return len(r.values)
	}
	r.splitFields(allFields)
	return len(r.fields.spans)
}

// edit gives each field a value of its own.
func (r *interp) edit() {
	if r.edited {
		return
	}
	r.resize(r.fieldCount())
	for i, f := range r.fields.spans {
		if r.values[i].s = r.whole.s[f.start:f.end]; r.csv {
			r.values[i].s = unquote(r.values[i].s)
		}
	}
	r.edited = true
}

func (r *interp) resize(count int) {
	if count <= len(r.values) {
		clear(r.values[count:])
		r.values = r.values[:count]
		return
	}
	var err error
	r.values, err = budget.Grow(r.meter, r.values, count-len(r.values), valueBytes)
	r.check(err)
	for r.scan(4 * count); len(r.values) < count; {
		r.values = append(r.values, input(""))
	}
}

func (r *interp) setFieldCount(n float64) {
	if n < 0 {
		r.fatal("NF set to negative value")
	}
	r.edit()
	r.resize(toInt(n))
	r.stale = true
}

func (r *interp) setField(i int, v value) {
	switch {
	case i < 0:
		r.fatal("attempt to access field %d", i)
	case i == 0:
		r.setRecord(v)
		return
	}
	if r.edit(); r.recordBytes > 2*len(r.whole.s)+largeScratch {
		r.rebuild() // which settles the charges for fields since replaced
	}
	r.resize(max(i, len(r.values)))
	r.chargeRecord(len(v.s))
	r.values[i-1], r.stale = v, true
}
