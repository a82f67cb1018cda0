package curl

import (
	"cmp"
	"path"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

func (c *curl) read(name string) (string, error) {
	data, err := fetch.ReadFile(c.Call, name)
	if err != nil {
		return "", c.fileError(26, err, "Failed to open/read local data from file/application: %s", name)
	}
	return gnu.View(data), nil
}

func (c *curl) fileError(status int, err error, format string, args ...any) error {
	if command.Stops(err) && status != 77 {
		return err
	}
	return failf(status, format+": %v", append(args, err)...)
}

func (c *curl) textOrFile(text string) (string, error) {
	if name, isFile := strings.CutPrefix(text, "@"); isFile {
		return c.read(name)
	}
	return text, nil
}

func withoutLineEnds(text string) string {
	return strings.NewReplacer("\r", "", "\n", "").Replace(text)
}

func (c *curl) addData(o getopt.Option) (err error) {
	body, text := &c.data, o.Value
	if o.Name == "url-query" {
		body = &c.query
	}
	if body.Add(""); len(body.Data) > 0 && o.Name != "json" {
		body.Add("&")
	}
	switch raw, isRaw := strings.CutPrefix(text, "+"); {
	case o.Name == "url-query" && isRaw:
		body.Add(raw)
	case o.Name == "url-query", o.Name == "data-urlencode":
		err = c.addEncoded(body, text)
	case o.Name == "data-raw":
		body.Add(text)
	default:
		if text, err = c.textOrFile(text); o.Name == "d" && strings.HasPrefix(o.Value, "@") {
			text = withoutLineEnds(text)
		}
		body.Add(text)
	}
	return cmp.Or(err, body.Err)
}

// addEncoded reads CONTENT, [NAME]=CONTENT or [NAME]@FILE.
func (c *curl) addEncoded(body *fetch.Body, text string) (err error) {
	name, content, found := strings.Cut(text, "=")
	if !found {
		if name, content, found = strings.Cut(text, "@"); found {
			content, err = c.read(content)
		} else {
			name, content = "", text
		}
	}
	if name != "" {
		body.Add(name, "=")
	}
	body.AddEscaped(content)
	return err
}

func (c *curl) addPart(o getopt.Option) (err error) {
	name, value, found := strings.Cut(o.Value, "=")
	if !found {
		return spec.Fail(c.Call, "option -F: is badly used here")
	}
	part := fetch.Part{Name: name, Content: value}
	if o.Name == "F" {
		err = c.describePart(&part, value)
	}
	c.parts = append(c.parts, part)
	return err
}

// describePart reads TEXT, <FILE or @FILE, and what follows it behind semicolons.
func (c *curl) describePart(part *fetch.Part, value string) (err error) {
	source := ""
	if strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<") {
		source, value = value[:1], value[1:]
	}
	if part.Content, value = cutWord(value); source == "@" {
		part.Filename = path.Base(part.Content)
	}
	for value != "" {
		key, rest, _ := strings.Cut(strings.TrimLeft(value, "; "), "=")
		var word string
		switch word, value = cutWord(rest); {
		case key == "type":
			part.Type = word
		case key == "filename":
			part.Filename = word
		case key == "charset" && part.Type != "":
			part.Type += "; charset=" + word
		case key != "":
			return c.Unsupported("-F with ;" + key + " (--form-string sends text as it is)")
		}
	}
	if source == "@" {
		part.Type = cmp.Or(part.Type, fetch.TypeOf(part.Filename), fetch.TypeOf(part.Content), "application/octet-stream")
	}
	if source != "" {
		part.Content, err = c.read(part.Content)
	}
	return err
}

// cutWord splits text at a semicolon, or after its first word if that is in double quotes.
func cutWord(text string) (word, rest string) {
	var unquoted []byte
	for i := 1; strings.HasPrefix(text, `"`) && i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:]
		} else if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`"\`, text[i+1]) >= 0 {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	word, rest, _ = strings.Cut(text, ";")
	return strings.Trim(word, " \t"), rest
}
