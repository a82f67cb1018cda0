package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const prettyOptions = " oneline pretty[=FORMAT] format=FORMAT abbrev-commit no-abbrev-commit no-abbrev date=STYLE relative-date decorate[=HOW] no-decorate parents "

// pretty formats commits.
type pretty struct {
	g          *git
	o          *options
	style      string // a named one, or "" for format
	format     string
	terminated bool // each entry ends in a newline; otherwise one stands between them
	date       string
	names      map[repo.ID][]string

	selector, reason string // of the current entry of a reflog
}

func (g *git) newPretty(o *options) *pretty {
	p := &pretty{g: g, o: o, style: "medium", date: either(o.has("relative-date"), "relative", cmp.Or(o.value("date"), g.Config.Get("log.date")))}
	text := either(o.last("oneline", "pretty", "format") == "oneline", "oneline", o.value("pretty", "format"))
	switch {
	case text == "" && !slices.ContainsFunc(o.list, isEmptyFormat):
	case slices.Contains([]string{"oneline", "short", "medium", "full", "fuller"}, text):
		p.style, p.terminated = text, text == "oneline"
	case text == "reference":
		p.style, p.format, p.terminated, p.date = "", "%h (%s, %ad)", true, cmp.Or(p.date, "short")
	case strings.HasPrefix(text, "format:"):
		p.style, p.format = "", text[len("format:"):]
	case text == "" || strings.HasPrefix(text, "tformat:") || strings.Contains(text, "%"):
		p.style, p.format, p.terminated = "", strings.TrimPrefix(text, "tformat:"), true
	case text == "raw" || text == "email":
		unsupported("--pretty=" + text)
	default:
		repo.Die("invalid --pretty format: %s", text)
	}
	return p
}

func (p *pretty) abbrev(id repo.ID) string {
	if length := p.o.number(either(p.o.has("no-abbrev"), 40, 0), "abbrev"); length > 0 {
		return p.g.AbbrevTo(id, length)
	}
	return p.g.Abbrev(id)
}

func joinIDs(ids []repo.ID, name func(repo.ID) string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = name(id)
	}
	return strings.Join(names, " ")
}

func (p *pretty) decorations(id repo.ID) string {
	if p.names == nil {
		p.names = map[repo.ID][]string{}
		head, shorten := p.g.Head(), either(p.o.value("decorate") == "full", strings.Clone, repo.ShortRef)
		p.names[head.ID] = []string{"HEAD" + around(" -> ", shorten(head.Target), "")}
		for _, ref := range slices.Backward(p.g.Refs("refs/")) {
			if target, _ := p.g.Peel(ref.ID); ref.Name != head.Target {
				name := either(strings.HasPrefix(ref.Name, repo.Tags), "tag: ", "") + either(ref.Name == repo.Stash, ref.Name, shorten(ref.Name))
				p.names[target] = append(p.names[target], name)
			}
		}
		for edge := range p.g.Shallow() {
			p.names[edge] = slices.Insert(p.names[edge], 0, "grafted")
		}
	}
	return strings.Join(p.names[id], ", ")
}

// text is a commit's entry, without what ends or parts entries.
func (p *pretty) text(c *repo.Commit) string {
	if p.style == "" {
		return p.expand(c)
	}
	name := either(p.o.has("oneline", "abbrev-commit") && !p.o.has("no-abbrev-commit"), p.abbrev, repo.ID.String)
	title := joinIDs(append([]repo.ID{c.ID}, either(p.o.has("parents"), c.Parents, nil)...), name)
	if how := p.o.value("decorate"); p.o.last("decorate", "no-decorate") == "decorate" && how != "no" && how != "auto" {
		title += around(" (", p.decorations(c.ID), ")")
	}
	if p.style == "oneline" && p.selector != "" {
		return title + " " + p.selector + ": " + p.reason
	} else if p.style == "oneline" {
		return title + " " + c.Subject()
	}
	var out strings.Builder
	if out.WriteString("commit " + title + "\n"); len(c.Parents) > 1 {
		out.WriteString("Merge: " + joinIDs(c.Parents, p.abbrev) + "\n")
	}
	out.WriteString(p.person("Author", c.Author))
	if strings.HasPrefix(p.style, "full") {
		out.WriteString(p.person("Commit", c.Committer))
	}
	message := strings.Trim(c.Message, "\n")
	if p.style == "short" {
		message, _, _ = strings.Cut(message, "\n\n")
	}
	out.WriteString(either(message == "", "", "\n"))
	p.g.Reserve(8 * len(message))
	for line := range strings.Lines(message) {
		out.WriteString("    ")
		line, column := strings.TrimRight(line, " \t\r\n"), 0
		for before, after, found := strings.Cut(line, "\t"); found && p.style != "short"; before, after, found = strings.Cut(line, "\t") {
			column += gnu.Width(before)
			out.WriteString(before + strings.Repeat(" ", 8-column%8))
			line, column = after, 0
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

func (p *pretty) person(role string, who repo.Signature) string {
	switch p.style {
	case "fuller":
		return role + ":     " + who.Person() + "\n" + role + "Date: " + p.g.formatDate(who.When, p.date) + "\n"
	case "medium":
		return role + ": " + who.Person() + "\nDate:   " + p.g.formatDate(who.When, p.date) + "\n"
	}
	return role + ": " + who.Person() + "\n"
}

func (p *pretty) expand(c *repo.Commit) string {
	var out []byte
	var padding string
	for format := p.format; format != ""; {
		text, rest, found := strings.Cut(format, "%")
		if out, format = append(out, text...), rest; !found {
			break
		}
		if end := strings.IndexByte(rest, ')'); end > 0 && (rest[0] == '<' || rest[0] == '>' || strings.HasPrefix(rest, "C(")) {
			padding, format = either(rest[0] == 'C', padding, rest[:end]), rest[end+1:]
			continue
		}
		code := rest[either(rest != "" && strings.Contains("+- ", rest[:1]), 1, 0):]
		value, length := p.placeholder(c, code)
		if length == 0 {
			out = append(out, '%')
			continue
		}
		switch format = code[length:]; {
		case rest[0] == '+' || rest[0] == ' ':
			value = around(either(rest[0] == '+', "\n", " "), value, "")
		case rest[0] == '-' && value == "":
			out = []byte(strings.TrimRight(gnu.View(out), "\n"))
		}
		if padding != "" && code[0] != 'C' {
			value, padding = p.pad(value, padding), ""
		}
		p.g.Reserve(2 * len(value))
		out = append(out, value...)
	}
	return gnu.View(out)
}

// pad lays out a value by a directive such as "<(20,trunc".
func (p *pretty) pad(value, directive string) string {
	align, rest, _ := strings.Cut(directive, "(")
	digits, cut, _ := strings.Cut(rest, ",")
	width, err := strconv.ParseUint(digits, 10, 14)
	if cut = strings.TrimSpace(cut); err != nil || width < 2 || !slices.Contains([]string{"<", ">", "><"}, align) || cut != "" && cut != "trunc" && cut != "ltrunc" {
		unsupported("the placeholder %" + directive + ")")
	}
	room, runes := int(width)-gnu.Width(value), []rune(value)
	switch keep := min(int(width)-2, len(runes)); {
	case room < 0 && cut == "trunc":
		return string(runes[:keep]) + ".."
	case room < 0 && cut == "ltrunc":
		return ".." + string(runes[len(runes)-keep:])
	case room < 0:
		return value
	}
	left := map[string]int{">": room, "><": room / 2}[align]
	return strings.Repeat(" ", left) + value + strings.Repeat(" ", room-left)
}

// placeholder expands the one that code starts with. Its length is 0 if there is none.
func (p *pretty) placeholder(c *repo.Commit, code string) (value string, length int) {
	code = code[:min(len(code), 10)] + "\x00\x00"
	switch code[0] {
	case '%':
		return "%", 1
	case 'n':
		return "\n", 1
	case 'H', 'h', 'T', 't', 'P', 'p':
		ids := either(code[0]|0x20 == 'p', c.Parents, []repo.ID{either(code[0]|0x20 == 'h', c.ID, c.Tree)})
		return joinIDs(ids, either(code[0] < 'a', repo.ID.String, p.abbrev)), 1
	case 's':
		return c.Subject(), 1
	case 'f':
		return strings.TrimRight(strings.Join(strings.FieldsFunc(c.Subject(), func(r rune) bool {
			return r != '.' && r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
		}), "-"), ".-"), 1
	case 'b':
		_, body := repo.SplitMessage(c.Message)
		return body, 1
	case 'B':
		return c.Message, 1
	case 'd':
		return around(" (", p.decorations(c.ID), ")"), 1
	case 'D':
		return p.decorations(c.ID), 1
	case 'a', 'c':
		return p.personPlaceholder(either(code[0] == 'a', c.Author, c.Committer), code[1])
	case 'x':
		if n, err := strconv.ParseUint(code[1:3], 16, 8); err == nil {
			return string([]byte{byte(n)}), 3
		}
	case 'C':
		for _, colour := range []string{"Cred", "Cgreen", "Cblue", "Creset"} {
			if strings.HasPrefix(code, colour) {
				return "", len(colour)
			}
		}
	case 'g':
		if strings.Contains("dDs", code[1:2]) {
			return either(code[1] == 's', p.reason, p.selector), 2
		}
		fallthrough
	case 'G', 'N', 'S', 'w', 'm', 'e', '(':
		unsupported("the placeholder %" + strings.TrimRight(code[:2], "\x00"))
	}
	return "", 0
}

func (p *pretty) personPlaceholder(who repo.Signature, code byte) (value string, length int) {
	switch code {
	case 'n', 'N':
		return who.Name, 2
	case 'e', 'E':
		return who.Email, 2
	case 'l', 'L':
		value, _, _ = strings.Cut(who.Email, "@")
		return value, 2
	}
	if i := strings.IndexByte("dDrtiIsh", code); i >= 0 {
		return p.g.formatDate(who.When, [...]string{p.date, "rfc", "relative", "unix", "iso", "iso-strict", "short", "human"}[i]), 2
	}
	return "", 0
}
