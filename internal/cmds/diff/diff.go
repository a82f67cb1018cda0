package diff

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
	"github.com/whelk-sh/whelk/vfs"
)

func diff(_ context.Context, c *command.Call) error {
	d, names, err := parseDiff(c)
	if err != nil {
		return err
	}
	var pairs [][2]string
	switch {
	case d.on["from-file"] && d.on["to-file"]:
		return c.Fatal(trouble, "--from-file and --to-file both specified")
	case d.on["from-file"]:
		for _, name := range names {
			pairs = append(pairs, [2]string{d.values["from-file"], name})
		}
	case d.on["to-file"]:
		for _, name := range names {
			pairs = append(pairs, [2]string{name, d.values["to-file"]})
		}
	case len(names) != 2:
		return wrongOperands(c, names, 2)
	default:
		pairs = [][2]string{{names[0], names[1]}}
	}
	for _, names := range pairs {
		if err := d.compare(&pair{files: [2]file{{name: names[0]}, {name: names[1]}}}); err != nil {
			return err
		}
	}
	return command.Exit(d.status)
}

func wrongOperands(c *command.Call, names []string, most int) error {
	if len(names) > most {
		return usageError(c, "extra operand '%s'", names[most])
	}
	return usageError(c, "missing operand after '%s'", append([]string{c.Name}, c.Args...)[len(c.Args)])
}

func usageError(c *command.Call, format string, args ...any) error {
	c.Warn(format, args...)
	return c.Fatal(trouble, "Try '%s --help' for more information.", c.Name)
}

// file is one side of a comparison.
type file struct {
	name   string
	absent bool // and taken to be empty
	info   vfs.Info
}

type pair struct {
	files  [2]file
	parent *pair // the directories that hold them
}

// complain reports a problem with a file, and lets the command go on.
func (d *differ) complain(name string, err error) error {
	if command.Stops(err) {
		return err
	}
	d.warn(name, err.Error())
	return nil
}

func (d *differ) warn(name, problem string) {
	d.Warn("%s: %s", name, problem)
	d.status = trouble
}

// report prints how two files differ.
func (d *differ) report(format string, args ...any) error {
	d.status = max(d.status, different)
	d.Stdout.Printf(format, args...)
	return d.Stdout.Err()
}

func (d *differ) label(p *pair, side int) string {
	if side < len(d.labels) {
		return d.labels[side]
	}
	return p.files[side].name
}

func (d *differ) mayBeAbsent(side int) bool { return d.on["N"] || side == 0 && d.on["P"] }

func (d *differ) stat(f *file) (err error) {
	switch {
	case f.absent:
	case f.name == "-":
		f.info, _ = gnu.StatOf(d.Stdin.File())
		f.info.Mtime = d.Shell.Now()
	case d.on["no-dereference"]:
		f.info, err = d.FS.Lstat(f.name)
	default:
		f.info, err = d.FS.Stat(f.name)
	}
	return err
}

// examine describes both files, and reports whether they can be compared.
func (d *differ) examine(p *pair) (bool, error) {
	problems := [2]error{d.stat(&p.files[0]), d.stat(&p.files[1])}
	for i := range p.files {
		f, other := &p.files[i], &p.files[1-i]
		if p.parent == nil && d.mayBeAbsent(i) && errors.Is(problems[i], vfs.ENOENT) && problems[1-i] == nil && !other.absent {
			f.absent, problems[i] = true, nil
		}
	}
	for i := range p.files {
		f, other := &p.files[i], &p.files[1-i]
		switch {
		case f.absent:
			f.info = vfs.Info{Mode: other.info.Mode, Mtime: time.Unix(0, 0)}
		case p.parent == nil && f.info.Mode.IsDir() && !other.info.Mode.IsDir() && !other.absent && problems == [2]error{}:
			if other.name == "-" {
				return false, d.Fatal(trouble, "cannot compare '-' to a directory")
			}
			f.name = gnu.Join(f.name, gnu.Base(other.name))
			problems[i] = d.stat(f)
		}
	}
	for i, problem := range problems {
		if problem != nil {
			if err := d.complain(p.files[i].name, problem); err != nil {
				return false, err
			}
		}
	}
	return problems == [2]error{}, d.Meter.Work(2 * gnu.FileCost)
}

func (d *differ) compare(p *pair) error {
	if ok, err := d.examine(p); !ok || err != nil {
		return err
	}
	a, b := &p.files[0], &p.files[1]
	modeA, modeB := a.info.Mode, b.info.Mode
	same := a.name == b.name || modeA.IsRegular() && !a.absent && !b.absent && vfs.SameFile(a.info, b.info)
	switch {
	case modeA.IsDir() && modeB.IsDir():
		if d.style == "D" {
			return d.Fatal(trouble, "-D option not supported with directories")
		}
		if p.parent == nil || d.on["r"] {
			return d.compareDirectories(p)
		}
		d.Stdout.Print("Common subdirectories: ", a.name, " and ", b.name, "\n")
		return nil
	case same && (a.name == "-" || d.style != "y" && d.style != "D"):
	case modeA.IsSymlink() && modeB.IsSymlink() && !a.absent && !b.absent:
		targetA, _ := d.FS.Readlink(a.name)
		if targetB, _ := d.FS.Readlink(b.name); targetA != targetB {
			return d.report("Symbolic links %s and %s differ\n", a.name, b.name)
		}
	case modeA.IsDir() || modeB.IsDir() || modeA.IsSymlink() || modeB.IsSymlink() || p.parent != nil && (!modeA.IsRegular() || !modeB.IsRegular()):
		return d.report("File %s is a %s while file %s is a %s\n", d.label(p, 0), gnu.TypeName(&a.info), d.label(p, 1), gnu.TypeName(&b.info))
	default:
		held := d.Meter.Held()
		differs, err := d.compareContents(p)
		if d.Meter.Release(d.Meter.Held() - held); differs || err != nil {
			d.status = max(d.status, different)
			return err
		}
	}
	if d.on["s"] {
		d.Stdout.Print("Files ", d.label(p, 0), " and ", d.label(p, 1), " are identical\n")
	}
	return d.Stdout.Err()
}

func (d *differ) compareDirectories(p *pair) error {
	var lists [2][]vfs.DirEntry
	depth := 0
	for up := p.parent; up != nil; up = up.parent {
		if vfs.SameFile(up.files[0].info, p.files[0].info) && vfs.SameFile(up.files[1].info, p.files[1].info) {
			d.warn(p.files[0].name, "recursive directory loop")
			return nil
		}
		depth++
	}
	if err := d.Meter.CheckDepth(depth); err != nil {
		return err
	}
	for i, f := range p.files {
		var err error
		if f.absent {
			continue
		} else if lists[i], err = d.FS.ReadDir(f.name); err != nil {
			return d.complain(f.name, err)
		}
	}
	size := 64 * (len(lists[0]) + len(lists[1]))
	if err := d.Meter.Reserve(size); err != nil {
		return err
	}
	defer d.Meter.Release(size)
	for len(lists[0])+len(lists[1]) > 0 {
		first := 0
		if len(lists[0]) == 0 || len(lists[1]) > 0 && lists[1][0].Name < lists[0][0].Name {
			first = 1
		}
		name, child := lists[first][0].Name, pair{parent: p}
		for i, list := range lists {
			child.files[i] = file{name: gnu.Join(p.files[i].name, name), absent: len(list) == 0 || list[0].Name != name}
			if !child.files[i].absent {
				lists[i] = list[1:]
			}
		}
		skip, err := d.excludes(name)
		switch {
		case skip || err != nil || p.parent == nil && name < d.values["S"]:
		case child.files[1-first].absent && !d.mayBeAbsent(1-first):
			err = d.report("Only in %s: %s\n", p.files[first].name, name)
		default:
			err = d.compare(&child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *differ) excludes(name string) (bool, error) {
	for _, pattern := range d.excluded {
		if ok, err := pattern.Match(d.Meter, name); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), gnu.IOBlock)], 0) >= 0 }

func stripCR(data []byte) []byte {
	kept := data[:0]
	for line := range bytes.Lines(data) {
		if body, ok := bytes.CutSuffix(line, []byte("\r\n")); ok {
			kept = append(append(kept, body...), '\n')
		} else {
			kept = append(kept, line...)
		}
	}
	return kept
}

// bytesDecide reports whether the files are known to be equal, or to differ with nothing more to show,
// without holding them in memory.
func (d *differ) bytesDecide(p *pair) (decided, differs bool, err error) {
	a, b := p.files[0], p.files[1]
	exact := d.on["q"] && !d.normalises() && !d.on["B"] && d.ignored == nil && !d.on["strip-trailing-cr"]
	switch {
	case a.absent || b.absent || !a.info.Mode.IsRegular() || !b.info.Mode.IsRegular() || a.name == "-" || b.name == "-",
		d.style == "y" || d.style == "D":
		return false, false, nil
	case a.info.Size != b.info.Size:
		return exact, true, nil
	}
	var inputs [2]*command.Input
	for i, f := range p.files {
		if inputs[i], err = d.Open(f.name); err != nil {
			return true, true, d.complain(f.name, err)
		}
		defer inputs[i].Close() //nolint:errcheck // only read
	}
	err = inStep(inputs[0], inputs[1], func(x, y []byte) bool {
		differs = !bytes.Equal(x, y)
		return !differs
	})
	return !differs || exact, differs, err
}

func (d *differ) compareContents(p *pair) (differs bool, err error) {
	status := d.status
	decided, differs, err := d.bytesDecide(p)
	if err != nil || decided && (!differs || d.status != status || !d.on["q"]) {
		return differs, err
	}
	if decided {
		return true, d.report("Files %s and %s differ\n", d.label(p, 0), d.label(p, 1))
	}
	var contents [2][]byte
	for i, f := range p.files {
		if f.absent {
			continue
		} else if contents[i], err = d.read(f.name); err != nil {
			return true, d.complain(f.name, err)
		}
	}
	if !d.on["a"] && slices.ContainsFunc(contents[:], isBinary) {
		if bytes.Equal(contents[0], contents[1]) {
			return false, nil
		} else if d.on["q"] {
			return true, d.report("Files %s and %s differ\n", d.label(p, 0), d.label(p, 1))
		}
		return true, d.report("Binary files %s and %s differ\n", d.label(p, 0), d.label(p, 1))
	}
	out := printer{differ: d, pair: p}
	for i, text := range []*textdiff.Text{&out.a, &out.b} {
		data := contents[i]
		if d.on["strip-trailing-cr"] {
			data = stripCR(data)
		}
		if (d.style == "e" || d.style == "f") && len(data) > 0 && data[len(data)-1] != '\n' {
			data = append(data, '\n')
			defer d.warn(d.label(p, i), "No newline at end of file\n")
		}
		if *text, err = textdiff.Split(d.Meter, data); err != nil {
			return false, err
		}
	}
	return out.run()
}
