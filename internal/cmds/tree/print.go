package tree

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
	"github.com/whelk-sh/whelk/vfs"
)

// count notes a file for the report, which leaves out a root with nothing in it.
func (l *lister) count(n *node, root bool) {
	switch {
	case root && (n.mode == 0 || n.mode.IsDir() && len(n.children) == 0):
	case n.mode.IsDir():
		l.dirs++
	default:
		l.files++
	}
}

func (l *lister) size(n int64) string {
	units, base := "BKMGTPE", 1024.0
	if l.has("si") {
		units, base = "BkMGTPE", 1000
	} else if !l.has("h") {
		return fmt.Sprintf("%11d", n)
	}
	amount, unit := float64(n), 0
	for ; amount >= base; unit++ {
		amount /= base
	}
	switch {
	case unit == 0:
		return fmt.Sprintf("%4d", n)
	case amount >= 10:
		return fmt.Sprintf("%3.0f%c", amount, units[unit])
	}
	return fmt.Sprintf("%3.1f%c", amount, units[unit])
}

func (l *lister) date(info *vfs.Info) string {
	when, format := info.Mtime, "%b %e %H:%M"
	if l.has("c") {
		when = info.Ctime
	}
	if age := l.Shell.Now().Sub(when); age < 0 || age > 186*24*time.Hour {
		format = "%b %e  %Y"
	}
	text, _ := strftime.Append(l.Meter, nil, cmp.Or(l.options["timefmt"], format), when.In(dates.ZoneOf(l.Call))) // the next write fails too
	return string(text)
}

// fact is a detail of a file, as the text and the JSON forms show it.
type fact struct{ text, json string }

func (l *lister) facts(info *vfs.Info) (facts []fact) {
	if info == nil {
		return nil
	}
	if l.has("inodes") {
		facts = append(facts, fact{fmt.Sprintf("%7d", info.Ino), fmt.Sprint(`"inode":`, info.Ino)})
	}
	if l.has("p") {
		facts = append(facts, fact{info.Mode.String(), fmt.Sprintf(`"mode":"%04o","prot":"%s"`, uint32(info.Mode.Perm()), info.Mode)})
	}
	owner := func(key string, id uint32, lookup func(*vfs.View, uint32) (string, bool)) {
		name, _ := lookup(l.FS, id)
		if name = cmp.Or(name, fmt.Sprint(id)); l.has(key[:1]) {
			facts = append(facts, fact{fmt.Sprintf("%-8s", name), `"` + key + `":` + gnu.JSONString(name)})
		}
	}
	owner("user", info.UID, gnu.UserName)
	owner("group", info.GID, gnu.GroupName)
	if size := l.size(info.Size); l.has("h") || l.has("si") {
		facts = append(facts, fact{size, `"size":"` + strings.TrimSpace(size) + `"`})
	} else if l.has("s") || l.has("du") {
		facts = append(facts, fact{size, `"size":` + strings.TrimSpace(size)})
	}
	if l.has("D") || l.has("timefmt") {
		facts = append(facts, fact{l.date(info), `"time":` + gnu.JSONString(l.date(info))})
	}
	return facts
}

func (l *lister) quote(name string) string {
	if l.has("q") {
		name = gnu.HideControls(name, l.UTF8())
	} else if !l.has("N") && strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		var escaped []byte
		for _, b := range []byte(name) {
			if escaped = append(escaped, b); b < ' ' || b == 0x7f {
				escaped = fmt.Appendf(escaped[:len(escaped)-1], `\%03o`, b)
			}
		}
		name = string(escaped)
	}
	if l.has("Q") {
		return `"` + name + `"`
	}
	return name
}

func indicator(mode vfs.Mode) string {
	if mode.IsRegular() && mode&0o111 != 0 {
		return "*"
	}
	return map[vfs.Mode]string{vfs.ModeDir: "/", vfs.ModeFIFO: "|", vfs.ModeSocket: "="}[mode.Type()]
}

// pathOf is what stands for a child of the file that was shown as parent.
func (l *lister) pathOf(parent string, child *node) string {
	if l.has("f") {
		return gnu.Join(parent, child.name)
	}
	return child.name
}

// branches are the strokes before a child and below it, then the same for the last child.
func (l *lister) branches() [4]string {
	switch charset := strings.ToUpper(l.options["charset"]); {
	case l.has("i"):
		return [4]string{}
	case charset == "" && l.UTF8() || strings.HasPrefix(charset, "UTF"):
		return [4]string{"├── ", "│\u00a0\u00a0 ", "└── ", "    "}
	}
	return [4]string{"|-- ", "|   ", "`-- ", "    "}
}

func (l *lister) draw(n *node, name, indent string, branches *[4]string) error {
	facts := l.facts(n.info)
	for i, f := range facts {
		l.out.Print([]string{"[", " "}[min(i, 1)], f.text)
	}
	if len(facts) > 0 {
		l.out.Print("]  ")
	}
	if l.out.Print(l.quote(name)); n.target != "" {
		l.out.Print(" -> ", l.quote(n.target))
	}
	if l.has("F") && (!l.has("d") || !n.mode.IsDir()) {
		l.out.Print(indicator(n.mode))
	}
	if n.note != "" {
		l.out.Print("  [", n.note, "]")
	}
	l.out.Print("\n")
	for i, child := range n.children {
		strokes := branches[2*((i+1)/len(n.children)):]
		l.out.Print(indent, strokes[0])
		l.count(child, false)
		if err := l.draw(child, l.pathOf(name, child), indent+strokes[1], branches); err != nil {
			return err
		}
	}
	return l.out.Err()
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

func total(roots []*node) (size int64) {
	for _, root := range roots {
		if root.info != nil {
			size += root.info.Size
		}
	}
	return size
}

func (l *lister) printText(roots []*node) error {
	branches := l.branches()
	for _, root := range roots {
		if l.count(root, true); l.has("f") {
			root.name = gnu.TrimSlashes(root.name)
		}
		if err := l.draw(root, root.name, "", &branches); err != nil {
			return err
		}
	}
	if l.has("noreport") {
		return nil
	}
	if l.out.Print("\n"); l.has("du") {
		l.out.Print(" ", l.size(total(roots)), map[bool]string{false: " bytes"}[l.has("h") || l.has("si")], " used in ")
	}
	if l.out.Print(counted(l.dirs, "directory", "directories")); !l.has("d") {
		l.out.Print(", ", counted(l.files, "file", "files"))
	}
	l.out.Print("\n")
	return nil
}

// newline starts a line of JSON, unless -i asks for a single one.
func (l *lister) newline(depth int) string {
	if l.has("i") {
		return ""
	}
	return "\n" + strings.Repeat("  ", depth)
}

func (l *lister) encode(n *node, name string, depth int) error {
	kind := cmp.Or(map[vfs.Mode]string{vfs.ModeDir: "directory", vfs.ModeFIFO: "fifo", vfs.ModeChar: "char"}[n.mode.Type()], "file")
	if l.count(n, depth == 1); n.target != "" {
		kind = "link"
	}
	if l.out.Print(l.newline(depth), `{"type":"`, kind, `","name":`, gnu.JSONString(name)); n.target != "" {
		l.out.Print(`,"target":`, gnu.JSONString(n.target))
	}
	for _, f := range l.facts(n.info) {
		l.out.Print(",", f.json)
	}
	if n.note != "" {
		l.out.Print(`,"contents":[{"error": "`, n.note, `"}]`)
	}
	for i, child := range n.children {
		l.out.Print([]string{`,"contents":[`, ","}[min(i, 1)])
		if err := l.encode(child, l.pathOf(name, child), depth+1); err != nil {
			return err
		}
	}
	if len(n.children) > 0 {
		l.out.Print(l.newline(depth), "]")
	}
	l.out.Print("}")
	return l.out.Err()
}

func (l *lister) printJSON(roots []*node) error {
	for i, root := range roots {
		l.out.Print([]string{"[", ","}[min(i, 1)])
		if err := l.encode(root, root.name, 1); err != nil {
			return err
		}
	}
	if !l.has("noreport") {
		if l.out.Print(l.newline(0), ",", l.newline(1), `{"type":"report"`); l.has("du") {
			l.out.Printf(`,"size":%d`, total(roots))
		}
		if l.out.Printf(`,"directories":%d`, l.dirs); !l.has("d") {
			l.out.Printf(`,"files":%d`, l.files)
		}
		l.out.Print("}")
	}
	l.out.Print(l.newline(0), "]\n")
	return nil
}
