package diff

import (
	"bytes"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

const spaces = " \t\n\v\f\r"

func (d *differ) ignoresSpace() bool { return d.trimSpace || d.squeezeSpace || d.dropSpace }

func (d *differ) normalises() bool { return d.foldCase || d.expandTabs || d.ignoresSpace() }

// key appends the form in which line is compared.
func (d *differ) key(dst, line []byte) []byte {
	if d.ignoresSpace() {
		line = bytes.TrimRight(line, spaces)
	}
	for i, b := range line {
		switch {
		case b > ' ':
			if d.foldCase && b-'A' < 26 {
				b += 'a' - 'A'
			}
		case !chars.IsSpace(b):
		case d.dropSpace || d.squeezeSpace && i > 0 && chars.IsSpace(line[i-1]):
			continue
		case d.squeezeSpace:
			b = ' '
		case d.expandTabs && b == '\t':
			for b = ' '; (len(dst)+1)%min(d.tabSize, widestTab) != 0; {
				dst = append(dst, ' ')
			}
		}
		dst = append(dst, b)
	}
	return dst
}

// widestTab bounds how much longer than its line a key can be.
const widestTab = 32

// ignorable reports whether -B or -I covers every line of e.
func (p *printer) ignorable(e textdiff.Edit) bool {
	return (p.on["B"] || p.ignored != nil) && p.allIgnorable(p.a, e.Old) && p.allIgnorable(p.b, e.New)
}

func (p *printer) allIgnorable(t textdiff.Text, r textdiff.Range) bool {
	for i := r.Start; i < r.End; i++ {
		line := chomp(t.Line(i))
		if p.on["B"] && (len(line) == 0 || p.ignoresSpace() && len(bytes.TrimLeft(line, spaces)) == 0) {
			continue
		}
		if p.ignored == nil {
			return false
		}
		// A tripped limit shows at the next write.
		if ok, _ := p.ignored.MatchString(p.Meter, gnu.View(line)); !ok {
			return false
		}
	}
	return true
}

func chomp(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\n' {
		return line[:n-1]
	}
	return line
}
