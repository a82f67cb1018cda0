package ls

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/printf"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	defaultColors = "lc=\x1b[:rc=m:rs=0:di=01;34:ln=01;36:pi=33:so=01;35:bd=01;33:cd=01;33:ex=01;32:su=37;41:sg=30;43:st=37;44:ow=34;42:tw=30;42"
	maxColors     = 64 << 10
)

// palette is what LS_COLORS says. A nil one colours nothing.
type palette struct {
	kinds    map[string]string
	suffixes [][2]string
	used     bool
}

func newPalette(c *command.Call) *palette {
	custom := c.Getenv("LS_COLORS")
	if term := c.Getenv("TERM"); custom == "" && c.Getenv("COLORTERM") == "" && (term == "" || term == "dumb") {
		return nil
	}
	p := &palette{kinds: map[string]string{}}
	for item := range strings.SplitSeq(defaultColors+":"+custom, ":") {
		key, value, ok := strings.Cut(item, "=")
		if item != "" && (!ok || len(custom) > maxColors) {
			c.Warn("unparsable value for LS_COLORS environment variable")
			return nil
		}
		unescaped, _ := printf.AppendUnescaped(nil, value, printf.ANSI)
		if suffix, ok := strings.CutPrefix(key, "*"); ok {
			p.suffixes = append(p.suffixes, [2]string{suffix, string(unescaped)})
		} else {
			p.kinds[key] = string(unescaped)
		}
	}
	return p
}

func (p *palette) appendName(dst []byte, f *file) []byte {
	if p == nil {
		return append(dst, f.quoted...)
	}
	mode := f.mode()
	switch {
	case !mode.IsSymlink():
	case f.targetMode == 0 && (p.has("or") || p.kinds["ln"] == "target"):
		return p.paint(dst, f.quoted, p.kinds["or"])
	case p.kinds["ln"] == "target":
		mode = f.targetMode
	}
	return p.paint(dst, f.quoted, p.colorOf(f.name, mode))
}

func (p *palette) appendTarget(dst []byte, quoted string, link *file) []byte {
	switch {
	case p == nil || !p.has("or") && !p.has("mi"):
		return append(dst, quoted...)
	case link.targetMode == 0 && p.has("mi"):
		return p.paint(dst, quoted, p.kinds["mi"])
	case link.targetMode == 0:
		return p.paint(dst, quoted, p.kinds["or"])
	}
	return p.paint(dst, quoted, p.colorOf(link.target, link.targetMode))
}

func (p *palette) has(kind string) bool { return strings.Trim(p.kinds[kind], "0") != "" }

func (p *palette) colorOf(name string, mode vfs.Mode) string {
	for _, rule := range [...]struct {
		kind       string
		mode, bits vfs.Mode
	}{
		{"su", vfs.ModeRegular, vfs.ModeSetuid}, {"sg", vfs.ModeRegular, vfs.ModeSetgid}, {"ex", vfs.ModeRegular, 0o100},
		{"ex", vfs.ModeRegular, 0o010}, {"ex", vfs.ModeRegular, 0o001}, {"tw", vfs.ModeDir, 0o1002}, {"ow", vfs.ModeDir, 0o002},
		{"st", vfs.ModeDir, vfs.ModeSticky}, {"di", vfs.ModeDir, 0}, {"ln", vfs.ModeSymlink, 0}, {"pi", vfs.ModeFIFO, 0},
		{"so", vfs.ModeSocket, 0}, {"bd", vfs.ModeBlock, 0}, {"cd", vfs.ModeChar, 0},
	} {
		if mode.Type() == rule.mode && mode&rule.bits == rule.bits && (rule.bits == 0 || p.has(rule.kind)) {
			return p.kinds[rule.kind]
		}
	}
	for _, rule := range slices.Backward(p.suffixes) {
		if len(name) >= len(rule[0]) && strings.EqualFold(name[len(name)-len(rule[0]):], rule[0]) {
			return rule[1]
		}
	}
	return p.kinds["fi"]
}

func (p *palette) paint(dst []byte, text, color string) []byte {
	if color == "" {
		return append(dst, text...)
	}
	reset := cmp.Or(p.kinds["ec"], p.kinds["lc"]+p.kinds["rs"]+p.kinds["rc"])
	if !p.used {
		dst, p.used = append(dst, reset...), true
	}
	return append(dst, p.kinds["lc"]+color+p.kinds["rc"]+text+reset...)
}
