package awk

import (
	"strings"
)

// specials are the variables that awk itself reads or sets.
type specials struct {
	nr, fnr, filename, argc, argv, rstart, rlength *cell
	rt, procinfo, environ                          *cell // nil unless the program names them
	unnamed                                        map[string]*cell

	ofs, ors, subsep, convfmt, ofmt, fs, fpat string
	ignoreCase                                bool
}

// named returns a global variable, or nil if the program does not name it.
func (r *interp) named(name string) *cell {
	if slot, ok := r.program.Globals[name]; ok {
		return &r.globals[slot]
	}
	return nil
}

// global returns a global variable, which it makes if need be.
func (r *interp) global(name string) *cell {
	if c := r.named(name); c != nil {
		return c
	}
	if r.unnamed[name] == nil {
		if r.reserve(cellBytes + 64 + len(name)); r.unnamed == nil {
			r.unnamed = map[string]*cell{}
		}
		r.unnamed[clone(name)] = new(cell)
	}
	return r.unnamed[name]
}

// publish sets a variable that only the program reads.
func (r *interp) publish(name string, v value) {
	if c := r.named(name); c != nil {
		r.store(r.scalar(c, name), v)
	}
}

const defaultFPAT = `[^[:space:]]+`

func (r *interp) initialize(operands []string) {
	r.globals = make([]cell, len(r.program.Globals))
	for _, warning := range r.program.Warnings {
		r.call.Warn("%s", warning)
	}
	r.ofs, r.ors, r.subsep, r.convfmt, r.ofmt, r.fs, r.fpat = " ", "\n", "\x1c", defaultFormat, defaultFormat, " ", defaultFPAT
	r.terminator, r.stdout, r.whole = terminator{text: "\n"}, r.call.Stdout, input("")
	r.setFieldSplitter(r.splitterFor(text(r.fs)))
	for _, v := range [...][2]string{
		{"OFS", r.ofs}, {"ORS", r.ors}, {"SUBSEP", r.subsep}, {"CONVFMT", r.convfmt}, {"OFMT", r.ofmt}, {"FS", r.fs}, {"FPAT", r.fpat},
		{"RS", "\n"}, {"RT", ""}, {"ERRNO", ""}, {"FIELDWIDTHS", ""},
	} {
		r.publish(v[0], text(v[1]))
	}
	r.publish("IGNORECASE", number(0))
	r.publish("ARGIND", number(0))
	spare := make([]cell, 7)
	bind := func(name string, initial kind) *cell {
		c := r.named(name)
		if c == nil {
			c, spare = &spare[0], spare[1:]
		}
		c.kind = initial
		return c
	}
	r.nr, r.fnr, r.rstart, r.rlength = bind("NR", kindNumber), bind("FNR", kindNumber), bind("RSTART", kindNumber), bind("RLENGTH", kindNumber)
	r.filename, r.argc, r.argv = bind("FILENAME", kindString), bind("ARGC", kindNumber), bind("ARGV", kindUntyped)
	r.rt, r.procinfo, r.environ = r.named("RT"), r.named("PROCINFO"), r.named("ENVIRON")
	r.argc.n = float64(len(operands) + 1)
	r.setElement(r.arrayIn(r.argv, "ARGV"), key{}, input(r.call.Name))
	for i, operand := range operands {
		r.setElement(r.argv.array, key{id: int64(i + 1)}, input(operand))
	}
	r.describeProcess()
}

func (r *interp) describeProcess() {
	if r.environ != nil {
		a := r.arrayIn(r.environ, "ENVIRON")
		for _, pair := range r.call.Shell.Environ() {
			name, content, _ := strings.Cut(pair, "=")
			r.setElement(a, r.keyOf(name), input(content))
		}
	}
	if r.procinfo == nil {
		return
	}
	a, user, shell := r.arrayIn(r.procinfo, "PROCINFO"), r.call.FS.User(), r.call.Shell.Processes()[0]
	set := func(name string, v value) { r.setElement(a, r.keyOf(name), v) }
	set("FS", text("FS"))
	set("version", text("5.2.1"))
	set("platform", text("posix"))
	set("strftime", text(defaultTimeFormat))
	set("pid", number(float64(shell.PID)))
	set("ppid", number(float64(shell.Parent)))
	for _, prefix := range []string{"", "e"} {
		set(prefix+"uid", number(float64(user.UID)))
		set(prefix+"gid", number(float64(user.GID)))
	}
}

// setting returns an element of PROCINFO, or "".
func (r *interp) setting(name string) string {
	if r.procinfo != nil {
		if c := r.procinfo.array.find(r.keyOf(name)); c != nil {
			return c.s
		}
	}
	return ""
}

// environment is that of the commands that the program runs; nil if unchanged.
func (r *interp) environment() []string {
	if r.environ == nil {
		return nil
	}
	env := []string{}
	for _, k := range r.keys(r.environ.array) {
		pair := r.text(r.environ.array.find(k).value())
		r.hold(len(k.name) + len(pair))
		env = append(env, k.String()+"="+pair)
	}
	return env
}

// reacts reports whether assigning to a variable changes how awk works.
func (r *interp) reacts(name string) bool {
	switch name {
	case "OFS", "ORS", "SUBSEP", "CONVFMT", "OFMT", "FS", "FPAT", "FIELDWIDTHS", "RS", "IGNORECASE", "NR", "FNR":
		return true
	}
	return false
}

func (r *interp) react(name string, c *cell) {
	s := r.text(c.value())
	switch name {
	case "OFS":
		r.line() // fields already changed are joined by the old one
		r.ofs = s
	case "ORS":
		r.ors = s
	case "SUBSEP":
		r.subsep = s
	case "CONVFMT":
		r.line()
		r.convfmt = s
	case "OFMT":
		r.ofmt = s
	case "NR", "FNR":
		r.storeNumber(r.counter(name), float64(toInt(c.value().number())))
	case "IGNORECASE":
		r.splitFields(allFields)
		r.ignoreCase = c.value().isTrue()
	case "RS":
		r.terminator = terminator{s, len(s) > 1 || c.kind == kindRegex}
		if r.fieldSplitter.how <= byRegex {
			r.setFieldSplitter(r.splitterFor(text(r.fs)))
		}
	default:
		r.chooseFields(name, s, c.kind)
	}
}

func (r *interp) counter(name string) *cell {
	if name == "NR" {
		return r.nr
	}
	return r.fnr
}

func (r *interp) chooseFields(name, s string, k kind) {
	switch name {
	case "FS":
		r.fs = s
		r.setFieldSplitter(r.splitterFor(value{s: s, kind: k}))
	case "FPAT":
		r.fpat = s
		r.setFieldSplitter(splitter{how: byContent, text: s})
	default:
		r.setFieldSplitter(splitter{how: byWidths, text: s})
		r.eachWidth(s, func(int, int) bool { return true })
	}
	if r.procinfo != nil {
		r.setElement(r.procinfo.array, r.keyOf("FS"), text(name))
	}
}
