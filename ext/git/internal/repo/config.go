package repo

import (
	"slices"
	"strconv"
	"strings"
)

// Level says where a setting comes from. Later levels win.
type Level int

// The levels.
const (
	Defaults Level = iota
	Global
	Local
	CommandLine
)

// Setting is one line of configuration.
type Setting struct {
	Key, Value string
	Bare       bool // it has no "=", and means true
	Scope      Level
	header     bool // it opens the section called Key
	start, end int  // in its file
}

// Config is the settings in force.
type Config struct {
	r        *Repo
	settings []Setting
}

// CanonicalKey lowers the case of all but the subsection.
func CanonicalKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return strings.ToLower(key)
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// Add puts a setting in force for this command.
func (c *Config) Add(s Setting) {
	s.Key = CanonicalKey(s.Key)
	at := len(c.settings)
	for at > 0 && c.settings[at-1].Scope > s.Scope {
		at--
	}
	c.settings = slices.Insert(c.settings, at, s)
}

// Load puts the settings of a file in force.
func (c *Config) Load(scope Level, file string) {
	for _, s := range c.parse(file, c.r.ReadText(file)) {
		if s.Scope = scope; !s.header {
			c.Add(s)
		}
	}
}

// Settings lists all, the weakest first.
func (c *Config) Settings() []Setting { return c.settings }

// All lists the values of a key.
func (c *Config) All(key string) (values []string) {
	key = CanonicalKey(key)
	c.r.Work(len(c.settings))
	for _, s := range c.settings {
		if s.Key == key && s.Bare {
			values = append(values, "true")
		} else if s.Key == key {
			values = append(values, s.Value)
		}
	}
	return values
}

// Get is the value of a key, or "".
func (c *Config) Get(key string) string {
	if values := c.All(key); values != nil {
		return values[len(values)-1]
	}
	return ""
}

// Bool is the truth of a key.
func (c *Config) Bool(key string, otherwise bool) bool {
	if c.All(key) == nil {
		return otherwise
	}
	return ParseBool(key, c.Get(key))
}

// ParseBool reads the value of a boolean setting.
func ParseBool(key, value string) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
		return false
	}
	n, err := strconv.Atoi(value)
	if err != nil {
		Die("bad boolean config value '%s' for '%s'", value, key)
	}
	return n != 0
}

func isKeyByte(b byte) bool {
	return b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (c *Config) parse(file, text string) (settings []Setting) {
	at, section := len(text)-len(strings.TrimPrefix(text, "\ufeff")), ""
	require := func(ok bool) {
		if !ok {
			Die("bad config line %d in file %s", 1+strings.Count(text[:min(at, len(text))], "\n"), file)
		}
	}
	skip := func(wanted func(byte) bool) string {
		start := at
		for at < len(text) && wanted(text[at]) {
			at++
		}
		return text[start:at]
	}
	take := func(b byte) bool {
		if at < len(text) && text[at] == b {
			at++
			return true
		}
		return false
	}
	blank := func(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }
	for at < len(text) {
		s := Setting{start: at}
		switch skip(blank); {
		case take('\n') || at == len(text):
			continue
		case take('#') || take(';'):
			skip(func(b byte) bool { return b != '\n' })
			continue
		case take('['):
			name := []byte(strings.ToLower(skip(func(b byte) bool { return isKeyByte(b) || b == '.' })))
			if skip(blank); take('"') {
				for name = append(name, '.'); !take('"'); at++ {
					take('\\')
					require(at < len(text) && text[at] != '\n')
					name = append(name, text[at])
				}
			}
			require(take(']') && len(name) > 0)
			skip(blank)
			take('\n')
			section = string(name)
			s.Key, s.header = section, true
		default:
			name := skip(isKeyByte)
			skip(blank)
			s.Key, s.Bare = section+"."+strings.ToLower(name), !take('=')
			value, length, ok := parseValue(text[at:])
			require(ok && name != "" && (!s.Bare || value == ""))
			s.Value, at = value, at+length
		}
		c.r.Reserve(256 + 2*len(s.Key) + len(s.Value))
		s.end = at
		settings = append(settings, s)
	}
	return settings
}

// parseValue reads a value to the end of its line.
func parseValue(text string) (value string, length int, ok bool) {
	var out []byte
	var quoted, comment bool
	solid := 0 // the length without trailing blanks
	for ; length < len(text) && text[length] != '\n'; length++ {
		switch b := text[length]; {
		case comment:
		case !quoted && (b == '#' || b == ';'):
			comment = true
		case !quoted && (b == ' ' || b == '\t' || b == '\r'):
			if len(out) > 0 {
				out = append(out, ' ')
			}
		case b == '"':
			quoted, solid = !quoted, len(out)
		case b == '\\':
			if length++; strings.HasPrefix(text[length:], "\r\n") {
				length++
			}
			if length == len(text) || text[length] == '\n' {
				continue
			}
			i := strings.IndexByte(`ntb"\`, text[length])
			if i < 0 {
				return "", 0, false
			}
			out = append(out, "\n\t\b\"\\"[i])
			solid = len(out)
		default:
			out = append(out, b)
			solid = len(out)
		}
	}
	return string(out[:solid]), min(length+1, len(text)), !quoted
}

func escapeConfig(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(text)
}

func sectionHeader(section string) string {
	name, sub, found := strings.Cut(section, ".")
	if name == "" || strings.ContainsAny(sub, "\n\x00") || slices.ContainsFunc([]byte(name), func(b byte) bool { return !isKeyByte(b) }) {
		Fail(1, "error: invalid section name: %s", section)
	} else if found {
		name += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sub) + `"`
	}
	return "[" + name + "]\n"
}

// Edit makes values those of a key in a file, and leaves the rest of it as it is.
func (c *Config) Edit(scope Level, file, key string, values ...string) {
	dot := strings.LastIndexByte(key, '.')
	name, canonical := key[dot+1:], CanonicalKey(key)
	if dot <= 0 {
		Fail(2, "error: key does not contain a section: %s", key)
	} else if name == "" || name[0] < 'A' || slices.ContainsFunc([]byte(name), func(b byte) bool { return !isKeyByte(b) }) {
		Fail(1, "error: invalid key: %s", key)
	}
	var lines string
	for _, value := range values {
		text := escapeConfig(value)
		if strings.ContainsAny(value, "#;\r") || strings.TrimSpace(value) != value {
			text = `"` + text + `"`
		}
		lines += "\t" + name + " = " + text + "\n"
	}
	text := c.r.ReadText(file)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if strings.HasSuffix(text, "\\\n") || strings.HasSuffix(text, "\\\r\n") { // which would take in the next line
		text += "\n"
	}
	var out []byte
	copied, insert, inSection, replaced := 0, -1, false, false
	for _, s := range c.parse(file, text) {
		if s.header {
			inSection = s.Key == canonical[:dot]
		}
		if out = append(out, text[copied:s.start]...); !s.header && s.Key == canonical {
			insert, replaced = len(out), true
		} else if out = append(out, text[s.start:s.end]...); inSection && !replaced {
			insert = len(out)
		}
		copied = s.end
	}
	out = append(out, text[copied:]...)
	header := sectionHeader(key[:dot])
	if before, after := string(out[:max(insert, 0)]), out[max(insert, 0):]; lines == "" && strings.HasSuffix(before, header) && (len(after) == 0 || after[0] == '[') {
		out = slices.Delete(out, insert-len(header), insert)
	} else if insert >= 0 {
		out = slices.Insert(out, insert, []byte(lines)...)
	} else if lines != "" {
		out = append(out, header+lines...)
	}
	c.save(scope, file, out)
}

func (c *Config) save(scope Level, file string, text []byte) {
	c.r.WriteFile(file, string(text))
	c.settings = slices.DeleteFunc(slices.Clone(c.settings), func(s Setting) bool { return s.Scope == scope })
	c.Load(scope, file)
}

// Set is Edit on the repository's own file.
func (c *Config) Set(key string, values ...string) {
	c.Edit(Local, c.r.Common+"/config", key, values...)
}

// RenameSection renames a section of a file, or with no new name removes it. It reports whether there was one.
func (c *Config) RenameSection(scope Level, file, from, to string) (found bool) {
	text := c.r.ReadText(file)
	var out []byte
	copied, inSection := 0, false
	for _, s := range c.parse(file, text) {
		if s.header {
			inSection = s.Key+"." == CanonicalKey(from+".")
		}
		if inSection && (s.header || to == "") {
			out, copied, found = append(out, text[copied:s.start]...), s.end, true
			if to != "" {
				out = append(out, sectionHeader(to)...)
			}
		}
	}
	if found {
		c.save(scope, file, append(out, text[copied:]...))
	}
	return found
}
