package find

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	systemType  = "tmpfs"
	typeLetters = "?pc?d?b?f?l?s???" // by the top four bits of a mode
)

func baseName(e *filetree.Entry) string {
	if e.Depth == 0 {
		return gnu.Base(e.Path)
	}
	return e.Name
}

func linkTarget(e *filetree.Entry) string {
	if !e.Type.IsSymlink() {
		return ""
	}
	target, _ := e.Dir.Readlink(e.Name) // one that is gone has none
	return target
}

func (p *parser) nameTest(name string) predicate {
	subject, folds := strings.CutPrefix(name[1:], "i")
	switch subject {
	case "name":
		return p.globTest(p.argument(name), folds, baseName)
	case "path", "wholename":
		return p.globTest(p.argument(name), folds, func(e *filetree.Entry) string { return e.Path })
	case "lname":
		matches := p.globTest(p.argument(name), folds, linkTarget)
		return func(e *filetree.Entry) bool { return e.Type.IsSymlink() && matches(e) }
	case "regex":
		return p.regexTest(p.argument(name), folds)
	}
	return nil
}

func (p *parser) globTest(text string, folds bool, subject func(*filetree.Entry) string) predicate {
	var flags glob.Flags
	if folds {
		flags |= glob.FoldCase
	}
	if !p.Call.UTF8() {
		flags |= glob.Bytes
	}
	f, meter := p.finder, p.Call.Meter
	if !p.check(meter.Reserve(glob.Size(text))) {
		return always
	}
	pattern, err := glob.Compile(meter, text, flags)
	p.check(err)
	return func(e *filetree.Entry) bool {
		matched, err := pattern.Match(meter, subject(e))
		return f.check(err) && matched
	}
}

func (p *parser) regexFlags() (flags regex.Flags, emacs bool) {
	switch p.regexType {
	case "", "emacs", "findutils-default":
		return 0, true
	case "posix-basic", "posix-minimal-basic", "grep", "sed", "ed":
		return 0, false
	case "posix-extended", "posix-egrep", "egrep", "awk", "gnu-awk", "posix-awk":
		return regex.Extended, false
	}
	p.fail("Unknown regular expression type %s; valid types are ‘findutils-default’, ‘ed’, ‘emacs’, ‘gnu-awk’, ‘grep’, ‘posix-awk’, ‘awk’, "+
		"‘posix-basic’, ‘posix-egrep’, ‘egrep’, ‘posix-extended’, ‘posix-minimal-basic’, ‘sed’.", gnu.Curly(p.regexType))
	return 0, false
}

// basicFromEmacs translates a syntax in which + and ? need no backslash, and that has no intervals.
func basicFromEmacs(pattern string) string {
	var out strings.Builder
	for pattern != "" {
		n := 1
		switch b := pattern[0]; {
		case b == '+' || b == '?':
			out.WriteByte('\\')
		case b == '\\' && len(pattern) > 1 && strings.IndexByte("+?{}", pattern[1]) >= 0:
			pattern = pattern[1:]
		case b == '\\':
			n = min(2, len(pattern))
		case b == '[':
			n = min(len(pattern)-len(strings.TrimPrefix(pattern[1:], "^"))+1, len(pattern))
			n += strings.IndexByte(pattern[n:], ']') + 1
		}
		out.WriteString(pattern[:n])
		pattern = pattern[n:]
	}
	return out.String()
}

func (p *parser) regexTest(text string, folds bool) predicate {
	flags, emacs := p.regexFlags()
	pattern := text
	if emacs {
		pattern = basicFromEmacs(text)
	}
	if folds {
		flags |= regex.IgnoreCase
	}
	if !p.Call.UTF8() {
		flags |= regex.Bytes
	}
	f := p.finder
	re, err := regex.Compile(f.Call.Meter, pattern, flags|regex.WholeLine)
	if malformed, ok := errors.AsType[*regex.SyntaxError](err); ok {
		return p.fail("failed to compile regular expression '%s': %v", text, malformed)
	}
	p.check(err)
	return func(e *filetree.Entry) bool {
		matched, err := re.MatchString(f.Call.Meter, e.Path)
		return f.check(err) && matched
	}
}

func (p *parser) typeTest(name string) predicate {
	if name != "-type" && name != "-xtype" {
		return nil
	}
	var wanted [16]bool
	list := p.argument(name)
	for letter := range strings.SplitSeq(list, ",") {
		switch i := strings.Index(typeLetters, letter); {
		case list == "":
			return p.fail("Arguments to %s should contain at least one letter", name)
		case letter == "":
			return p.fail("Last file type in list argument to %s is missing, i.e., list is ending on: ','", name)
		case len(letter) > 1:
			return p.fail("Must separate multiple arguments to %s using: ','", name)
		case i <= 0:
			return p.fail("Unknown argument to %s: %s", name, letter)
		case wanted[i]:
			return p.fail("Duplicate file type '%s' in the argument list to %s.", letter, name)
		default:
			wanted[i] = true
		}
	}
	if name == "-type" {
		return func(e *filetree.Entry) bool { return wanted[e.Type>>12] }
	}
	return func(e *filetree.Entry) bool {
		other := filetree.Entry{Dir: e.Dir, Name: e.Name, Follows: !e.Follows}
		if info, err := other.Info(); err == nil {
			return wanted[info.Mode>>12]
		}
		return wanted[e.Type>>12]
	}
}

// onInfo makes a predicate of a test of attributes.
func (p *parser) onInfo(test func(*vfs.Info) bool) predicate {
	f := p.finder
	return func(e *filetree.Entry) bool {
		info := f.info(e)
		return info != nil && test(info)
	}
}

func (p *parser) attributeTest(name string) predicate {
	view := p.Call.FS
	switch name {
	case "-true", "-false":
		return func(*filetree.Entry) bool { return name == "-true" }
	case "-empty":
		return p.isEmpty
	case "-size":
		return p.sizeTest(p.argument(name))
	case "-perm":
		return p.permissionTest(p.argument(name))
	case "-links":
		return p.numberTest(name, func(info *vfs.Info) uint64 { return uint64(info.Nlink) })
	case "-inum":
		return p.numberTest(name, func(info *vfs.Info) uint64 { return info.Ino })
	case "-uid":
		return p.numberTest(name, func(info *vfs.Info) uint64 { return uint64(info.UID) })
	case "-gid":
		return p.numberTest(name, func(info *vfs.Info) uint64 { return uint64(info.GID) })
	case "-user":
		uid := p.account(name, gnu.UserID, "a known user")
		return p.onInfo(func(info *vfs.Info) bool { return info.UID == uid })
	case "-group":
		gid := p.account(name, gnu.GroupID, "an existing group")
		return p.onInfo(func(info *vfs.Info) bool { return info.GID == gid })
	case "-nouser":
		return p.onInfo(func(info *vfs.Info) bool { _, known := gnu.UserName(view, info.UID); return !known })
	case "-nogroup":
		return p.onInfo(func(info *vfs.Info) bool { _, known := gnu.GroupName(view, info.GID); return !known })
	case "-executable", "-writable", "-readable":
		want := vfs.CanExecute << strings.IndexByte("ewr", name[1])
		return func(e *filetree.Entry) bool { return e.Dir.Access(e.Name, want) == nil }
	case "-samefile":
		other := p.reference(p.argument(name))
		return p.onInfo(func(info *vfs.Info) bool { return vfs.SameFile(*info, *other) })
	case "-fstype":
		matches := p.argument(name) == systemType
		return func(*filetree.Entry) bool { return matches }
	}
	return nil
}

func (p *parser) account(name string, lookUp func(*vfs.View, string) (uint32, bool), what string) uint32 {
	text := p.argument(name)
	id, ok := lookUp(p.Call.FS, text)
	if !ok {
		p.fail("%s is not the name of %s", gnu.Curly(text), what)
	}
	return id
}

func (p *parser) reference(name string) *vfs.Info {
	e := filetree.Entry{Dir: p.Call.FS, Name: name, Follows: p.Follow != filetree.Never}
	info, err := e.Info()
	if err != nil {
		p.fail("%s: %v", gnu.Curly(name), err)
	}
	return info
}

func (f *finder) isEmpty(e *filetree.Entry) bool {
	if !e.Type.IsDir() {
		info := f.info(e)
		return info != nil && info.Mode.IsRegular() && info.Size == 0
	}
	entries, err := e.Dir.ReadDir(e.Name)
	if err != nil {
		f.check(f.problem(e, err))
	}
	return f.check(f.Call.Meter.Work(100*len(entries))) && err == nil && len(entries) == 0
}

func (p *parser) numberTest(name string, value func(*vfs.Info) uint64) predicate {
	text := p.argument(name)
	order, digits := cutSign(text)
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return p.fail("invalid argument `%s' to `%s'", text, name)
	}
	return p.onInfo(func(info *vfs.Info) bool { return cmp.Compare(value(info), n) == order })
}

func (p *parser) sizeTest(text string) predicate {
	if text == "" {
		return p.fail("invalid null argument to -size")
	}
	order, digits := cutSign(text)
	unit := int64(512)
	if last := text[len(text)-1]; !gnu.IsDigit(last) {
		i := strings.IndexByte("bcwkMG", last)
		if i < 0 {
			return p.fail("invalid -size type `%c'", last)
		}
		unit, digits = [...]int64{512, 1, 2, 1 << 10, 1 << 20, 1 << 30}[i], digits[:len(digits)-1]
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return p.fail("Invalid argument `%s' to -size", text)
	}
	return p.onInfo(func(info *vfs.Info) bool { return cmp.Compare(uint64((info.Size+unit-1)/unit), n) == order })
}

func (p *parser) permissionTest(text string) predicate {
	mode, all := strings.CutPrefix(text, "-")
	some := false
	if !all {
		mode, some = strings.CutPrefix(text, "/")
	}
	change, ok := gnu.ParseMode(mode)
	if !ok || len(text) > 1 && text[0] == '+' && gnu.IsDigit(text[1]) {
		return p.fail("invalid mode %s", gnu.Curly(text))
	}
	forFiles, forDirectories := change.Apply(0, 0), change.Apply(vfs.ModeDir, 0)
	return p.onInfo(func(info *vfs.Info) bool {
		bits := forFiles
		if info.Mode.IsDir() {
			bits = forDirectories
		}
		switch {
		case all:
			return info.Mode&bits == bits
		case some:
			return bits == 0 || info.Mode&bits != 0
		}
		return info.Mode.Perm() == bits
	})
}

// timeOf picks a time by its letter in -newerXY.
func timeOf(info *vfs.Info, letter byte) time.Time {
	switch letter {
	case 'a':
		return info.Atime
	case 'B':
		return info.Btime
	case 'c':
		return info.Ctime
	}
	return info.Mtime
}

func (p *parser) timeTest(name string) predicate {
	const minute, day = 60, 24 * 60 * 60
	origin := p.origin
	age := func(info *vfs.Info) float64 { return secondsBetween(timeOf(info, name[1]), origin) }
	switch name {
	case "-amin", "-cmin", "-mmin":
		return p.ageTest(name, minute, -1, age)
	case "-atime", "-ctime", "-mtime":
		return p.ageTest(name, day, 0, age)
	case "-used":
		return p.ageTest(name, day, -1, func(info *vfs.Info) float64 { return secondsBetween(info.Ctime, info.Atime) })
	case "-newer":
		return p.newerTest(name, 'm', 'm')
	case "-anewer", "-cnewer":
		return p.newerTest(name, name[1], 'm')
	}
	if xy, ok := strings.CutPrefix(name, "-newer"); ok && len(xy) == 2 && strings.Contains("aBcm", xy[:1]) && strings.Contains("aBcmt", xy[1:]) {
		return p.newerTest(name, xy[0], xy[1])
	}
	return nil
}

func secondsBetween(from, to time.Time) float64 {
	return float64(to.Unix()-from.Unix()) + float64(to.Nanosecond()-from.Nanosecond())/1e9
}

// ageTest matches N with the unit that starts at N+shift: GNU rounds days down, but minutes up.
func (p *parser) ageTest(name string, unit, shift float64, age func(*vfs.Info) float64) predicate {
	text := p.argument(name)
	order, digits := cutSign(text)
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(n) {
		return p.fail("invalid argument `%s' to `%s'", text, name)
	}
	return p.onInfo(func(info *vfs.Info) bool {
		switch units := age(info) / unit; order {
		case 1:
			return units > n+shift+1
		case -1:
			return units < n
		default:
			return units >= n+shift && units < n+shift+1
		}
	})
}

func (p *parser) newerTest(name string, ours, theirs byte) predicate {
	text := p.argument(name)
	var since time.Time
	if theirs != 't' {
		since = timeOf(p.reference(text), theirs)
	} else if parsed, ok := dates.Parse(text, p.now.In(p.timeZone())); ok {
		since = parsed
	} else {
		return p.fail("I cannot figure out how to interpret %s as a date or time", gnu.Curly(text))
	}
	return p.onInfo(func(info *vfs.Info) bool { return timeOf(info, ours).After(since) })
}
