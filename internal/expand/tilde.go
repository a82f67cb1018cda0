package expand

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/state"
)

// compileLiteral adds unquoted text, with its tilde prefixes. It may be the
// first or the last part of a value, or with inValue false, come before one.
func compileLiteral(pieces []piece, text string, in setting, first, last, inValue bool) []piece {
	plain := piece{role: literal}
	if in.operand {
		plain.role = expanded
	}
	done := 0
	for i := 0; i < len(text) && in.tilde && inValue; i++ {
		if text[i] != '~' || (i > 0 || !first) && (!in.assignment || i == 0 || text[i-1] != ':') {
			continue
		}
		length := strings.IndexAny(text[i:], "/:")
		if length < 0 && !last {
			break
		} else if length < 0 {
			length = len(text) - i
		}
		if plain.constant = text[done:i]; i > done {
			pieces = append(pieces, plain)
		}
		prefix := text[i : i+length]
		pieces = append(pieces, piece{role: quoted, text: func(c *Context) string { return c.Tilde(prefix) }})
		done = i + length
	}
	if plain.constant = text[done:]; done < len(text) {
		pieces = append(pieces, plain)
	}
	return pieces
}

// Tilde expands a prefix such as ~ or ~+, or returns it if it names nothing.
func (c *Context) Tilde(prefix string) string {
	user := c.FS.User()
	lookup := func(sym state.Sym, fallback string) string {
		if text, set := c.Text(sym); set {
			return text
		}
		return fallback
	}
	switch name := prefix[1:]; name {
	case "":
		return lookup(state.Home, user.Home)
	case "+":
		return lookup(state.PWD, prefix)
	case "-":
		return lookup(state.OldPWD, prefix)
	case user.Name:
		return user.Home
	case "root":
		return "/root"
	default:
		n, err := strconv.Atoi(name)
		if name[0] == '-' {
			n += len(c.DirStack)
		}
		if err != nil || n < 0 || n > len(c.DirStack) {
			return prefix
		} else if n == 0 {
			return c.Dir
		}
		return c.DirStack[n-1]
	}
}
