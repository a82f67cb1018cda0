package fileinfo

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
	"github.com/whelk-sh/whelk/vfs"
)

var duSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nAdd up the room that each FILE takes, with all below it.",
	Options: []string{
		"0|null", "a|all", "apparent-size", "B|block-size=SIZE", "b|bytes", "c|total", "H|D|dereference-args", "d|max-depth=N",
		"files0-from=F", "h|human-readable", "inodes", "k", "L|dereference", "l|count-links", "m", "P|no-dereference",
		"S|separate-dirs", "si", "s|summarize", "t|threshold=SIZE", "time[=WORD]", "time-style=STYLE", "X|exclude-from=FILE",
		"exclude=PATTERN", "x|one-file-system",
	},
}

// tally is the size of some files, and the latest of their times.
type tally struct {
	size   int64
	latest time.Time
}

func (t *tally) add(other tally) {
	if t.size += other.size; other.latest.After(t.latest) {
		t.latest = other.latest
	}
}

// level is a directory being added up.
type level struct{ files, below tally }

type measurer struct {
	filetree.Walker
	unit                                   gnu.Unit
	all, apparent, total, inodes, separate bool
	countLinks, oneDevice, summarize       bool
	maxDepth                               int
	threshold                              int64
	clock, timeFormat, list, end           string
	excluded                               []*glob.Pattern

	seen        map[[2]uint64]bool
	rememberAll bool
	device      uint64
	levels      []level
	sum         tally
}

func du(_ context.Context, c *command.Call) error {
	options, names, err := duSpec.Parse(c)
	if err != nil {
		return err
	}
	m := &measurer{maxDepth: math.MaxInt, end: "\n", timeFormat: "%Y-%m-%d %H:%M", seen: map[[2]uint64]bool{}}
	m.Walker = filetree.Walker{Call: c, Enter: m.enter, Leave: m.leave, Problem: m.problem}
	m.unit, _ = gnu.EnvUnit(c, "DU_BLOCK_SIZE")
	for _, option := range options {
		if err := m.apply(option); err != nil {
			return err
		}
	}
	switch {
	case m.summarize && m.all:
		return duSpec.Fail(c, "cannot both summarize and show all entries")
	case m.summarize && m.maxDepth != 0 && m.maxDepth != math.MaxInt:
		return duSpec.Fail(c, "warning: summarizing conflicts with --max-depth=%d", m.maxDepth)
	case m.list != "" && len(names) > 0:
		return duSpec.Fail(c, "extra operand %s\nfile operands cannot be combined with --files0-from", gnu.Curly(names[0]))
	case m.list != "":
		names, err = gnu.ReadNames(c, m.list)
	case len(names) == 0:
		names = []string{"."}
	}
	if m.summarize {
		m.maxDepth = 0
	}
	if m.inodes && m.unit.Human == 0 {
		m.unit = gnu.Unit{}
	}
	m.rememberAll = len(names) > 1 || m.Follow == filetree.Always
	for i := 0; i < len(names) && err == nil; i++ {
		err = m.Walk(names[i])
	}
	if err == nil && m.total {
		err = m.print(m.sum, "total")
	}
	return err
}

// unitOf reads one of the options that choose a unit.
func unitOf(c *command.Call, option getopt.Option) (gnu.Unit, error) {
	text := option.Value
	switch option.Name {
	case "b":
		text = "1"
	case "k", "m":
		text = "1" + option.Name
	case "h", "si":
		text = option.Name
	}
	unit, ok := gnu.ParseUnit(text)
	if !ok {
		return unit, c.Fatal(1, "invalid -B argument %s", gnu.Quote(text))
	}
	return unit, nil
}

func (m *measurer) apply(option getopt.Option) (err error) {
	c, name := m.Call, option.Name
	m.all, m.total, m.inodes = m.all || name == "a", m.total || name == "c", m.inodes || name == "inodes"
	m.apparent, m.separate = m.apparent || name == "apparent-size" || name == "b", m.separate || name == "S"
	m.countLinks, m.oneDevice, m.summarize = m.countLinks || name == "l", m.oneDevice || name == "x", m.summarize || name == "s"
	switch name {
	case "0":
		m.end = "\x00"
	case "B", "b", "h", "k", "m", "si":
		m.unit, err = unitOf(c, option)
	case "P", "H", "L":
		m.Follow = filetree.Follow(strings.Index("PHL", name))
	case "d":
		if m.maxDepth, err = strconv.Atoi(option.Value); err != nil || m.maxDepth < 0 {
			return duSpec.Fail(c, "invalid maximum depth %s", gnu.Curly(option.Value))
		}
	case "files0-from":
		m.list = option.Value
	case "t":
		text, negative := strings.CutPrefix(option.Value, "-")
		if m.threshold, err = gnu.ParseSize(text, "km"); err != nil || negative && m.threshold == 0 {
			return c.Fatal(1, "invalid -t argument %s", gnu.Quote(option.Value))
		} else if negative {
			m.threshold = -m.threshold
		}
	case "time":
		m.clock, err = duSpec.Choose(c, name, cmp.Or(option.Value, "mtime"), "atime", "access", "use", "ctime", "status", "mtime")
	case "time-style":
		err = m.setTimeStyle(option.Value)
	case "exclude":
		err = m.exclude(option.Value)
	case "X":
		err = m.excludeFrom(option.Value)
	}
	return err
}

func (m *measurer) setTimeStyle(style string) (err error) {
	var custom bool
	if m.timeFormat, custom = strings.CutPrefix(style, "+"); custom {
		return nil
	}
	switch style, err = duSpec.Choose(m.Call, "time-style", style, "full-iso", "long-iso", "iso"); style {
	case "full-iso":
		m.timeFormat = gnu.FullISO
	case "long-iso":
		m.timeFormat = "%Y-%m-%d %H:%M"
	default:
		m.timeFormat = "%Y-%m-%d"
	}
	return err
}

func (m *measurer) exclude(text string) error {
	if err := m.Call.Meter.Reserve(glob.Size(text)); err != nil {
		return err
	}
	pattern, err := glob.Compile(m.Call.Meter, text, 0)
	m.excluded = append(m.excluded, pattern)
	return err
}

func (m *measurer) excludeFrom(name string) error {
	in, err := m.Call.Open(name)
	var data []byte
	if err == nil {
		data, err = in.ReadAll()
	}
	if err != nil {
		return cmp.Or(gnu.Report(m.Call, err, "%s", gnu.Name(name)), error(command.Exit(1)))
	}
	for line := range strings.Lines(gnu.View(data)) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" && err == nil {
			err = m.exclude(line)
		}
	}
	return err
}

// excludes tries each pattern on the path, and on all that follows each slash in it.
func (m *measurer) excludes(path string) (bool, error) {
	for _, pattern := range m.excluded {
		for rest, more := path, true; more; _, rest, more = strings.Cut(rest, "/") {
			if matched, err := pattern.Match(m.Call.Meter, rest); matched || err != nil {
				return true, err
			}
		}
	}
	return false, nil
}

func (m *measurer) problem(e *filetree.Entry, err error) error {
	switch {
	case errors.Is(err, filetree.ErrLoop):
		return nil
	case e.Type.IsDir():
		return gnu.Report(m.Call, err, "cannot read directory %s", gnu.Quote(e.Path))
	}
	return gnu.Report(m.Call, err, "cannot access %s", gnu.Quote(e.Path))
}

func (m *measurer) enter(e *filetree.Entry) (descend bool, err error) {
	if excluded, err := m.excludes(e.Path); excluded {
		return false, err
	}
	info, err := e.Info()
	if err == nil && e.Follows && info.Mode.IsSymlink() {
		err = vfs.ENOENT
	}
	if err != nil {
		return false, gnu.Report(m.Call, err, "cannot access %s", gnu.Quote(e.Path))
	}
	if e.Depth == 0 {
		m.device = info.Dev
	}
	identity := [2]uint64{info.Dev, info.Ino}
	if m.oneDevice && info.Dev != m.device || m.seen[identity] {
		return false, nil
	}
	if !m.countLinks && (m.rememberAll || info.Nlink > 1 && !e.Type.IsDir()) {
		if err := m.Call.Meter.Reserve(48); err != nil {
			return false, err
		}
		m.seen[identity] = true
	}
	own := m.tallyOf(info)
	if m.sum.add(own); e.Type.IsDir() {
		m.levels = append(m.levels, level{files: own})
		return true, nil
	}
	if e.Depth > 0 {
		m.levels[len(m.levels)-1].files.add(own)
	}
	if e.Depth == 0 || m.all && e.Depth <= m.maxDepth {
		err = m.show(own, e.Path)
	}
	return false, err
}

func (m *measurer) tallyOf(info *vfs.Info) tally {
	t := tally{info.Blocks * 512, info.Mtime}
	if m.inodes {
		t.size = 1
	} else if m.apparent {
		t.size = info.Size
	}
	switch m.clock {
	case "atime", "access", "use":
		t.latest = info.Atime
	case "ctime", "status":
		t.latest = info.Ctime
	}
	return t
}

func (m *measurer) leave(e *filetree.Entry) error {
	done := m.levels[len(m.levels)-1]
	m.levels = m.levels[:len(m.levels)-1]
	if done.below.add(done.files); e.Depth > 0 {
		m.levels[len(m.levels)-1].below.add(done.below)
	}
	switch {
	case e.Depth > m.maxDepth:
		return nil
	case m.separate:
		return m.show(done.files, e.Path)
	}
	return m.show(done.below, e.Path)
}

func (m *measurer) show(t tally, path string) error {
	if m.threshold > 0 && t.size < m.threshold || m.threshold < 0 && t.size > -m.threshold {
		return nil
	}
	return m.print(t, path)
}

func (m *measurer) print(t tally, path string) (err error) {
	c := m.Call
	line := append(append(c.Stdout.AvailableBuffer(), m.unit.Format(t.size)...), '\t')
	if m.clock != "" {
		if line, err = strftime.Append(c.Meter, line, m.timeFormat, t.latest.In(dates.ZoneOf(c))); err != nil {
			return err
		}
		line = append(line, '\t')
	}
	_, err = c.Stdout.Write(append(append(line, path...), m.end...))
	return err
}
