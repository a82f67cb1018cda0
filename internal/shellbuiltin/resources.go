package shellbuiltin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/vfs"
)

func umask(r *runner, args []string) int {
	o, ok := parse(r, args, "pS")
	if !ok {
		return misuse
	}
	if len(o.operands) > 0 {
		mask, problem := parseMask(o.operands[0], r.FS.Umask)
		if problem != "" {
			return complain(r, args[0], "%s", problem)
		} else if r.FS.Umask = mask; !o.has('S') {
			return 0
		}
	}
	prefix, text := "umask ", fmt.Sprintf("%04o", uint32(r.FS.Umask))
	if o.has('S') {
		allowed := (vfs.ModeRegular | 0o777&^r.FS.Umask).String()
		prefix, text = "umask -S ", strings.ReplaceAll("u="+allowed[1:4]+",g="+allowed[4:7]+",o="+allowed[7:], "-", "")
	}
	if !o.has('p') || len(o.operands) > 0 {
		prefix = ""
	}
	return say(r, args[0], prefix, text, "\n")
}

// parseMask reads an octal mask or bash's own symbolic form, which has one operator a clause.
func parseMask(text string, old vfs.Mode) (mask vfs.Mode, problem string) {
	if text != "" && text[0]-'0' <= 9 {
		n, err := strconv.ParseUint(text, 8, 12)
		if err != nil {
			return 0, text + ": octal number out of range"
		}
		return vfs.Mode(n) & 0o777, ""
	}
	allowed := 0o777 &^ old
	for clause := range strings.SplitSeq(text, ",") {
		var who, what vfs.Mode
		for ; clause != "" && strings.IndexByte("ugoa", clause[0]) >= 0; clause = clause[1:] {
			who |= [...]vfs.Mode{0o700, 0o070, 0o007, 0o777}[strings.IndexByte("ugoa", clause[0])]
		}
		if clause == "" || strings.IndexByte("+-=", clause[0]) < 0 {
			return 0, "`" + clause[:min(len(clause), 1)] + "': invalid symbolic mode operator"
		}
		for _, letter := range []byte(clause[1:]) {
			i := strings.IndexByte("xwr", letter)
			if i < 0 {
				return 0, "`" + string(letter) + "': invalid symbolic mode character"
			}
			what |= 0o111 << i
		}
		if who = cmp.Or(who, 0o777); clause[0] == '=' {
			allowed &^= who
		}
		if allowed |= who & what; clause[0] == '-' {
			allowed &^= who & what
		}
	}
	return 0o777 &^ allowed, ""
}

const unlimited = "unlimited"

var resources = [...]struct {
	letter            byte
	name, unit, value string
}{
	{'R', "real-time non-blocking time", "microseconds, ", unlimited},
	{'c', "core file size", "blocks, ", "0"},
	{'d', "data seg size", "kbytes, ", unlimited},
	{'e', "scheduling priority", "", "0"},
	{'f', "file size", "blocks, ", unlimited},
	{'i', "pending signals", "", "64"},
	{'l', "max locked memory", "kbytes, ", "0"},
	{'m', "max memory size", "kbytes, ", unlimited},
	{'n', "open files", "", ""},
	{'p', "pipe size", "512 bytes, ", "8"},
	{'q', "POSIX message queues", "bytes, ", "0"},
	{'r', "real-time priority", "", "0"},
	{'s', "stack size", "kbytes, ", "8192"},
	{'t', "cpu time", "seconds, ", unlimited},
	{'u', "max user processes", "", ""},
	{'v', "virtual memory", "kbytes, ", unlimited},
	{'x', "file locks", "", unlimited},
}

// limitOf returns a soft or a hard limit.
func limitOf(r *runner, i int, hard bool) string {
	resource := &resources[i]
	if value, ok := r.Settings.Get(limitKey(resource.letter, hard)); ok {
		return value
	}
	switch {
	case resource.letter == 'n':
		return strconv.Itoa(r.Session.Descriptors)
	case resource.letter == 'u':
		return strconv.Itoa(r.Session.Jobs)
	case hard && (resource.letter == 'c' || resource.letter == 's'):
		return unlimited
	}
	return resource.value
}

func limitKey(letter byte, hard bool) string { return fmt.Sprintf("ulimit %c %t", letter, hard) }

func ulimit(r *runner, args []string) int {
	o, ok := parse(r, args, "SHaRcdefilmnpqrstuvx")
	if !ok {
		return misuse
	}
	var chosen []int
	for i, resource := range resources {
		if o.has(resource.letter) || o.has('a') || resource.letter == 'f' && o.letters&^(bit('S')|bit('H')) == 0 {
			chosen = append(chosen, i)
		}
	}
	if len(o.operands) > 0 && !o.has('a') {
		return setLimit(r, chosen[len(chosen)-1], &o)
	}
	out := newOutput(r, args[0])
	for _, i := range chosen {
		if resource := &resources[i]; len(chosen) > 1 {
			out.printf("%-20s %20s", resource.name, fmt.Sprintf("(%s-%c) ", resource.unit, resource.letter))
		}
		out.print(limitOf(r, i, o.has('H') && !o.has('S')), "\n")
	}
	return out.close(0)
}

func limitValue(text string) (uint64, bool) {
	if text == unlimited {
		return ^uint64(0), true
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil
}

func setLimit(r *runner, i int, o *options) int {
	resource, text := &resources[i], o.operands[0]
	if text == "hard" || text == "soft" {
		text = limitOf(r, i, text == "hard")
	}
	n, ok := limitValue(text)
	ceiling, _ := limitValue(limitOf(r, i, true))
	switch {
	case !ok:
		return complain(r, "ulimit", "%s: invalid number", text)
	case n > ceiling:
		return complain(r, "ulimit", "%s: cannot modify limit: %v", resource.name, vfs.EPERM)
	case text != limitOf(r, i, false) && strings.IndexByte("dfmptuvR", resource.letter) >= 0:
		return r.Unsupported("ulimit", "lowering -"+string(resource.letter)) // nothing here would enforce it
	}
	if o.has('H') || !o.has('S') {
		r.Settings.Set(&r.State, limitKey(resource.letter, true), text)
	}
	if o.has('S') || !o.has('H') {
		if r.Settings.Set(&r.State, limitKey(resource.letter, false), text); resource.letter == 'n' {
			*r.DescriptorLimit() = int(n)
		}
	}
	return 0
}

// times reports the metered work of this call, at a nanosecond a unit.
func times(r *runner, args []string) int {
	if _, ok := parse(r, args, ""); !ok {
		return misuse
	}
	used, none := interp.FormatSeconds(time.Duration(r.Session.Budget.Work()), 3, true), interp.FormatSeconds(0, 3, true)
	return say(r, args[0], used, " ", none, "\n", none, " ", none, "\n")
}
