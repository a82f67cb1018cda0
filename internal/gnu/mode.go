package gnu

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

const (
	allPermissions vfs.Mode = 0o7777
	setID                   = vfs.ModeSetuid | vfs.ModeSetgid
)

// ModeChange is an argument of chmod, such as 644 or u+x,go-w.
type ModeChange []modeStep

type modeStep struct {
	operator   byte
	who        vfs.Mode // zero leaves it to the umask
	bits       vfs.Mode
	copyFrom   vfs.Mode // the class whose permissions are copied
	searchable bool     // X
	explicit   bool     // it may clear a directory's set-ID bits
}

// ParseMode reads an octal or symbolic mode.
func ParseMode(text string) (change ModeChange, ok bool) {
	if bits, ok := parseOctalMode(text); ok {
		return ModeChange{{operator: '=', who: allPermissions, bits: bits, explicit: len(text) >= 5}}, true
	}
	for clause := range strings.SplitSeq(text, ",") {
		var who vfs.Mode
		for ; clause != "" && strings.IndexByte("ugoa", clause[0]) >= 0; clause = clause[1:] {
			who |= [...]vfs.Mode{0o4700, 0o2070, 0o1007, allPermissions}[strings.IndexByte("ugoa", clause[0])]
		}
		for first := true; first || clause != ""; first = false {
			if clause == "" || strings.IndexByte("+-=", clause[0]) < 0 {
				return nil, false
			}
			step := modeStep{operator: clause[0], who: who}
			clause = step.parse(clause[1:])
			change = append(change, step)
		}
	}
	return change, true
}

func parseOctalMode(text string) (vfs.Mode, bool) {
	n, err := strconv.ParseUint(text, 8, 12)
	return vfs.Mode(n), err == nil
}

func (s *modeStep) parse(text string) (rest string) {
	if bits, ok := parseOctalMode(text); ok && s.who == 0 {
		s.who, s.bits, s.explicit = allPermissions, bits, true
		return ""
	}
	if text != "" && strings.IndexByte("ugo", text[0]) >= 0 {
		s.copyFrom = 0o700 >> (3 * strings.IndexByte("ugo", text[0]))
		return text[1:]
	}
	for ; text != "" && strings.IndexByte("rwxstX", text[0]) >= 0; text = text[1:] {
		s.bits |= [...]vfs.Mode{0o444, 0o222, 0o111, setID, vfs.ModeSticky, 0}[strings.IndexByte("rwxstX", text[0])]
		s.searchable = s.searchable || text[0] == 'X'
	}
	return text
}

// Apply returns the permissions that a file of the given mode gets.
func (c ModeChange) Apply(mode, umask vfs.Mode) vfs.Mode {
	perm := mode.Perm()
	for _, step := range c {
		bits := step.bits
		if copied := perm & step.copyFrom; copied != 0 {
			bits = (copied>>6 | copied>>3 | copied) & 7 * 0o111
		}
		if step.searchable && (mode.IsDir() || perm&0o111 != 0) {
			bits |= 0o111
		}
		scope := step.who
		if scope == 0 {
			scope, bits = allPermissions, bits&^umask
		}
		bits &= scope
		if mode.IsDir() && !step.explicit {
			scope &^= setID
		}
		switch step.operator {
		case '=':
			perm = perm&^scope | bits
		case '+':
			perm |= bits
		default:
			perm &^= bits
		}
	}
	return perm
}

// TypeName is what stat calls a file's type.
func TypeName(info *vfs.Info) string {
	switch info.Mode.Type() {
	case vfs.ModeDir:
		return "directory"
	case vfs.ModeSymlink:
		return "symbolic link"
	case vfs.ModeFIFO:
		return "fifo"
	case vfs.ModeChar:
		return "character special file"
	case vfs.ModeBlock:
		return "block special file"
	case vfs.ModeSocket:
		return "socket"
	}
	if info.Size == 0 {
		return "regular empty file"
	}
	return "regular file"
}
