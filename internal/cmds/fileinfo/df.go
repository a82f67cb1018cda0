package fileinfo

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var dfSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nShow how much of the filesystem's quota is used.",
	Options: []string{
		"a|all", "B|block-size=SIZE", "h|human-readable", "si|H", "i|inodes", "k", "m", "l|local", "no-sync", "output[=FIELD_LIST]",
		"P|portability", "sync", "total", "t|type=TYPE", "T|print-type", "x|exclude-type=TYPE", "v",
	},
}

const systemType = "tmpfs"

type dfField struct {
	name, heading string
	width         int
	left          bool
}

var dfFields = [...]dfField{
	{"source", "Filesystem", 14, true}, {"fstype", "Type", 4, true}, {"itotal", "Inodes", 5, false}, {"iused", "IUsed", 5, false},
	{"iavail", "IFree", 5, false}, {"ipcent", "IUse%", 4, false}, {"size", "Size", 5, false}, {"used", "Used", 5, false},
	{"avail", "Avail", 5, false}, {"pcent", "Use%", 4, false}, {"file", "File", 0, true}, {"target", "Mounted on", 0, true},
}

// report is the table that df prints.
type report struct {
	unit   gnu.Unit
	fields []dfField
	rows   [][]string
}

func df(_ context.Context, c *command.Call) error {
	options, names, err := dfSpec.Parse(c)
	if err != nil {
		return err
	}
	var r report
	r.unit, _ = gnu.EnvUnit(c, "DF_BLOCK_SIZE")
	values := map[string][]string{}
	for _, option := range options {
		values[option.Name] = append(values[option.Name], option.Value)
		if slices.Contains([]string{"B", "h", "si", "k", "m"}, option.Name) {
			if r.unit, err = unitOf(c, option); err != nil {
				return err
			}
		}
	}
	if err := r.chooseFields(c, values); err != nil {
		return err
	}
	if slices.Contains(values["x"], systemType) || values["t"] != nil && !slices.Contains(values["t"], systemType) {
		return c.Fatal(1, "no file systems processed")
	}
	if err := c.Meter.Reserve(len(names) * 400); err != nil {
		return err
	}
	usage := c.FS.FS().Usage()
	if len(names) == 0 {
		r.addRow(usage, systemType, "-", "/")
	}
	for _, name := range names {
		if err = c.FS.Access(name, 0); err == nil {
			r.addRow(usage, systemType, name, mountPoint(c, name))
		} else if err := gnu.Report(c, err, "%s", gnu.Name(name)); err != nil {
			return err
		}
	}
	if n := int64(len(r.rows)); n > 0 && values["total"] != nil {
		r.addRow(vfs.Usage{Bytes: n * usage.Bytes, MaxBytes: n * usage.MaxBytes, Inodes: n * usage.Inodes, MaxInodes: n * usage.MaxInodes}, "total", "-", "-")
	}
	r.print(c.Stdout)
	return nil
}

func (r *report) chooseFields(c *command.Call, values map[string][]string) error {
	list, custom := "size,used,avail,pcent", values["output"] != nil
	if values["i"] != nil {
		list = "itotal,iused,iavail,ipcent"
	}
	if values["T"] != nil {
		list = "fstype," + list
	}
	if list = "source," + list + ",target"; custom {
		if values["i"] != nil || values["T"] != nil || values["P"] != nil {
			return dfSpec.Fail(c, "options -i, -P and -T cannot be used with --output")
		}
		list = cmp.Or(strings.Join(values["output"], ","), "source,fstype,itotal,iused,iavail,ipcent,size,used,avail,pcent,file,target")
	}
	for name := range strings.SplitSeq(list, ",") {
		named := func(f dfField) bool { return f.name == name }
		i := slices.IndexFunc(dfFields[:], named)
		if i < 0 {
			return dfSpec.Fail(c, "option --output: field %s unknown", gnu.Curly(name))
		} else if slices.ContainsFunc(r.fields, named) {
			return dfSpec.Fail(c, "option --output: field %s used more than once", gnu.Curly(name))
		}
		field := dfFields[i]
		if r.unit.Human == 0 {
			field.heading = r.plainHeading(field, custom, values["P"] != nil)
		}
		r.fields = append(r.fields, field)
	}
	return nil
}

func (r *report) plainHeading(field dfField, custom, portable bool) string {
	switch {
	case field.name == "size" && portable:
		return strconv.FormatInt(r.unit.Size, 10) + "-blocks"
	case field.name == "size" && r.unit.Size%1024 == 0:
		return strings.Replace(gnu.Unit{Human: 1024}.Format(r.unit.Size), ".0", "", 1) + "-blocks"
	case field.name == "size":
		return strings.Replace(gnu.Unit{Human: 1000}.Format(r.unit.Size), ".0", "", 1) + "B-blocks"
	case field.name == "avail" && !custom:
		return "Available"
	case field.name == "pcent" && portable:
		return "Capacity"
	}
	return field.heading
}

func (r *report) addRow(u vfs.Usage, source, file, target string) {
	count := gnu.Unit{Human: r.unit.Human}.Format
	percent := func(used, total int64) string { return strconv.FormatInt((used*100+total-1)/total, 10) + "%" }
	kind := strings.Replace(source, "total", "-", 1)
	cells := [len(dfFields)]string{
		source, kind, count(u.MaxInodes), count(u.Inodes), count(max(u.MaxInodes-u.Inodes, 0)), percent(u.Inodes, u.MaxInodes),
		r.unit.Format(u.MaxBytes), r.unit.Format(u.Bytes), r.unit.Format(max(u.MaxBytes-u.Bytes, 0)), percent(u.Bytes, u.MaxBytes), file, target,
	}
	row := make([]string, len(r.fields))
	for i := range r.fields {
		field := &r.fields[i]
		row[i] = cells[slices.IndexFunc(dfFields[:], func(f dfField) bool { return f.name == field.name })]
		field.width = max(field.width, len(field.heading), len(row[i]))
	}
	r.rows = append(r.rows, row)
}

func (r *report) print(out *command.Output) {
	if len(r.rows) == 0 {
		return
	}
	headings := make([]string, len(r.fields))
	for i, field := range r.fields {
		headings[i] = field.heading
	}
	for _, row := range append([][]string{headings}, r.rows...) {
		for i, field := range r.fields {
			padding := strings.Repeat(" ", field.width-len(row[i]))
			if !field.left {
				row[i] = padding + row[i]
			} else if i < len(row)-1 {
				row[i] += padding
			}
		}
		out.Print(strings.Join(row, " "), "\n")
	}
}
