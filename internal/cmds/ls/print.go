package ls

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
	"github.com/whelk-sh/whelk/vfs"
)

// The columns that come before a name.
const (
	inodeColumn = iota
	blocksColumn
	linksColumn
	ownerColumn
	groupColumn
	authorColumn
	sizeColumn
	columnCount
)

const halfYear = 31556952 / 2 * time.Second

// shape is what the lines of one listing have in common.
type shape struct {
	widths     [columnCount]int // zero for a column that is not shown
	someQuoted bool             // names without quotes are indented to match
}

func (l *lister) cells(f *file) (cells [columnCount]string) {
	long, info := l.format == 'l', f.info
	for column, shown := range [columnCount]bool{l.inodes, l.blocks, long, long && !l.noOwner, long && !l.noGroup, long && l.author, long} {
		if shown && info == nil {
			cells[column] = "?"
		} else if shown {
			cells[column] = l.cell(column, info)
		}
	}
	return cells
}

func (l *lister) cell(column int, info *vfs.Info) string {
	id, lookUp := info.UID, gnu.UserName
	switch column {
	case inodeColumn:
		return strconv.FormatUint(info.Ino, 10)
	case blocksColumn:
		return l.blockUnit.Format(info.Blocks * 512)
	case linksColumn:
		return strconv.Itoa(int(info.Nlink))
	case sizeColumn:
		if kind := info.Mode.Type(); kind == vfs.ModeChar || kind == vfs.ModeBlock {
			return fmt.Sprintf("%d, %d", info.Rdev>>8, info.Rdev&0xff)
		}
		return l.sizeUnit.Format(info.Size)
	case groupColumn:
		id, lookUp = info.GID, gnu.GroupName
	}
	if l.numeric {
		return strconv.Itoa(int(id))
	}
	name, _ := lookUp(l.call.FS, id)
	return name
}

func (l *lister) measure(files []file) (s shape) {
	aligns := (l.format == 'l' || l.format == 'C' || l.format == 'x') && (l.quoting == gnu.Shell || l.quoting == gnu.ShellEscape || l.quoting == gnu.CMaybe)
	for i := 0; i < len(files) && (aligns || l.format == 'l' || l.inodes || l.blocks); i++ {
		s.someQuoted = s.someQuoted || aligns && len(files[i].quoted) != len(files[i].name)
		for column, cell := range l.cells(&files[i]) {
			s.widths[column] = max(s.widths[column], len(cell))
		}
	}
	if l.format == 'm' {
		s.widths = [columnCount]int{}
	}
	return s
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

// appendPrefix appends all that comes before a name, but for the time.
func (l *lister) appendPrefix(dst []byte, f *file, s *shape) []byte {
	if l.format != 'l' && !l.inodes && !l.blocks {
		return dst
	}
	for column, cell := range l.cells(f) {
		if column == linksColumn && cell != "" {
			if f.info != nil {
				dst = append(append(dst, f.info.Mode.String()...), ' ')
			} else {
				dst = append(append(dst, f.kind.String()[0]), "????????? "...)
			}
		}
		switch padding := s.widths[column] - len(cell); {
		case cell == "":
		case column >= ownerColumn && column <= authorColumn && !gnu.IsDigit(cell[0]):
			dst = appendSpaces(append(dst, cell...), padding+1)
		default:
			dst = append(append(appendSpaces(dst, padding), cell...), ' ')
		}
	}
	return dst
}

func (l *lister) indicatorOf(mode vfs.Mode) string {
	switch kind := mode.Type(); {
	case l.indicator == 0:
	case kind == vfs.ModeDir:
		return "/"
	case l.indicator == 'p':
	case kind == vfs.ModeSymlink:
		return "@"
	case kind == vfs.ModeFIFO:
		return "|"
	case kind == vfs.ModeSocket:
		return "="
	case kind == vfs.ModeRegular && l.indicator == 'F' && mode&0o111 != 0:
		return "*"
	}
	return ""
}

func (f *file) mode() vfs.Mode {
	if f.info != nil {
		return f.info.Mode
	}
	return f.kind
}

func (l *lister) appendName(dst []byte, f *file, s *shape) []byte {
	if s.someQuoted && len(f.quoted) == len(f.name) {
		dst = append(dst, ' ')
	}
	dst = l.palette.appendName(dst, f)
	if l.format != 'l' || f.target == "" {
		return append(dst, l.indicatorOf(f.mode())...)
	}
	dst = l.palette.appendTarget(append(dst, " -> "...), l.quote(f.target), f)
	if l.indicator != 'p' {
		dst = append(dst, l.indicatorOf(f.targetMode)...)
	}
	return dst
}

func (l *lister) appendTime(dst []byte, f *file) ([]byte, error) {
	if l.zone == nil {
		l.zone, l.now = dates.ZoneOf(l.call), l.call.Shell.Now()
	}
	when := l.timeOf(f)
	if when.After(l.now) {
		l.now = l.call.Shell.Now()
	}
	format := l.timeFormats[0]
	if !when.After(l.now) && l.now.Sub(when) < halfYear {
		format = l.timeFormats[1]
	}
	start := len(dst)
	dst, err := strftime.Append(l.call.Meter, dst, format, when.In(l.zone))
	if f.info == nil {
		dst = append(appendSpaces(dst[:start], len(dst)-start-1), '?')
	}
	return append(dst, ' '), err
}

func (l *lister) print(files []file, s *shape) (err error) {
	switch {
	case l.format == 'm':
		return l.printRunOn(files, s, ",")
	case l.format != '1' && l.format != 'l' && l.width == 0:
		return l.printRunOn(files, s, " ")
	case l.format != '1' && l.format != 'l':
		return l.printGrid(files, s)
	}
	out := l.call.Stdout
	for i := 0; i < len(files) && err == nil; i++ {
		line := l.appendPrefix(out.AvailableBuffer(), &files[i], s)
		if l.format == 'l' {
			line, err = l.appendTime(line, &files[i])
		}
		if err == nil {
			_, err = out.Write(append(l.appendName(line, &files[i], s), l.end...))
		}
	}
	return err
}

// length is the columns that a file takes in a grid.
func (l *lister) length(f *file, s *shape) int {
	n := len(l.appendPrefix(nil, f, s)) + f.width + len(l.indicatorOf(f.mode()))
	if s.someQuoted && len(f.quoted) == len(f.name) {
		n++
	}
	return n
}

func (l *lister) printCell(f *file, s *shape) {
	out := l.call.Stdout
	_, _ = out.Write(l.appendName(l.appendPrefix(out.AvailableBuffer(), f, s), f, s))
}

func (l *lister) printRunOn(files []file, s *shape, separator string) error {
	out, position := l.call.Stdout, 0
	for i := range files {
		length := l.length(&files[i], s)
		switch {
		case i == 0:
		case l.width == 0 || position+length+2 < l.width:
			out.Print(separator, " ")
			position += 2
		default:
			out.Print(separator, l.end)
			position = 0
		}
		l.printCell(&files[i], s)
		position += length
	}
	out.Print(l.end)
	return out.Err()
}

// fit returns the widths of the most columns that fit in a line.
func (l *lister) fit(lengths []int) ([]int, error) {
	const narrowest, gap = 3, 2
	widths := make([]int, min(len(lengths), (l.width+narrowest-1)/narrowest))
	for count := len(widths); count > 1; count-- {
		rows, total := (len(lengths)+count-1)/count, narrowest*count
		for column := range count {
			widths[column] = narrowest
		}
		fits, i := true, 0
		for ; i < len(lengths) && fits; i++ {
			column, length := i/rows, lengths[i]+gap
			if l.format == 'x' {
				column = i % count
			}
			if column == count-1 {
				length -= gap
			}
			if length > widths[column] {
				total, widths[column] = total+length-widths[column], length
				fits = total < l.width
			}
		}
		if err := l.call.Meter.Work(count + 4*i); fits || err != nil {
			return widths[:count], err
		}
	}
	return widths[:1], nil
}

func (l *lister) printGrid(files []file, s *shape) error {
	lengths := make([]int, len(files))
	for i := range files {
		lengths[i] = l.length(&files[i], s)
	}
	widths, err := l.fit(lengths)
	rows := (len(files) + len(widths) - 1) / len(widths)
	for row := 0; row < rows && err == nil; row++ {
		i, step := row, rows
		if l.format == 'x' {
			i, step = row*len(widths), 1
		}
		for column, position := 0, 0; ; column++ {
			l.printCell(&files[i], s)
			reached := position + lengths[i]
			if i, position = i+step, position+widths[column]; i >= len(files) || column == len(widths)-1 {
				break
			}
			l.indent(reached, position)
		}
		_, err = l.call.Stdout.WriteString(l.end)
	}
	return cmp.Or(err, l.call.Stdout.Err())
}

func (l *lister) indent(from, to int) {
	for from < to {
		if l.tabSize != 0 && to/l.tabSize > (from+1)/l.tabSize {
			l.call.Stdout.Print("\t")
			from += l.tabSize - from%l.tabSize
		} else {
			l.call.Stdout.Print(" ")
			from++
		}
	}
}
