package httpie

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
)

// item is an argument such as Name:value, name==value or name=value.
type item struct{ name, separator, value string }

// parseItem splits text at its first separator, and takes the longest of those that start there.
func parseItem(text string) (it item, ok bool) {
	var name []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(":=@;", text[i+1]) >= 0 {
			i++
		} else {
			for _, separator := range [...]string{":=@", "==@", ":=", "==", "=@", ":@", ":", "=", "@", ";"} {
				if value, found := strings.CutPrefix(text[i:], separator); found {
					return item{string(name), separator, value}, true
				}
			}
		}
		name = append(name, text[i])
	}
	return it, false
}

// content gathers a request's items.
type content struct {
	*command.Call
	header  http.Header // a nil entry removes the usual header
	query   fetch.Body
	fields  []item
	hasFile bool
}

func (c *content) add(text string) error {
	it, ok := parseItem(text)
	if !ok || it.separator == ";" && it.value != "" {
		return fmt.Errorf("'%s' is not a valid request item", text)
	}
	if separator, fromFile := strings.CutSuffix(it.separator, "@"); fromFile && separator != "" {
		data, err := fetch.ReadFile(c.Call, it.value)
		if err != nil {
			return fmt.Errorf("%s: %w", it.value, err)
		} else if it.separator, it.value = separator, string(data); separator == ":" || separator == "==" {
			it.value = strings.TrimRight(it.value, "\r\n")
		}
	}
	switch name := http.CanonicalHeaderKey(it.name); it.separator {
	case ":", ";":
		if c.header[name] = append(c.header[name], strings.TrimSpace(it.value)); it.separator+it.value == ":" {
			c.header[name] = nil
		}
		return fetch.CheckHeader(it.name, it.value)
	case "==":
		addField(&c.query, it)
	default:
		c.fields, c.hasFile = append(c.fields, it), c.hasFile || it.separator == "@"
	}
	return c.query.Err
}

func addField(body *fetch.Body, it item) {
	if len(body.Data) > 0 {
		body.Add("&")
	}
	body.AddEscaped(it.name)
	body.Add("=")
	body.AddEscaped(it.value)
}

func quote(text string) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return strings.TrimSuffix(quoted.String(), "\n")
}

func (c *content) asJSON(body *fetch.Body) error {
	separator := "{"
	for _, it := range c.fields {
		switch {
		case strings.Contains(it.name, "["):
			return c.Unsupported("nested fields such as " + it.name + " (pass the object with :=)")
		case it.separator == "@":
			return fmt.Errorf("invalid file field '%s' (perhaps you meant --form?)", it.name)
		case !utf8.ValidString(it.value), it.separator == ":=" && !json.Valid([]byte(it.value)):
			return fmt.Errorf("the value of '%s' is not valid in JSON", it.name)
		case it.separator == "=":
			it.value = quote(it.value)
		}
		body.Add(separator, quote(it.name), ": ", strings.TrimSpace(it.value))
		separator = ", "
	}
	body.Add("}")
	return nil
}

func (c *content) asMultipart(body *fetch.Body) (contentType string, err error) {
	var parts []fetch.Part
	for _, it := range c.fields {
		part := fetch.Part{Name: it.name, Content: it.value}
		if it.separator == "@" {
			name, given, _ := strings.Cut(it.value, ";type=")
			data, err := fetch.ReadFile(c.Call, name)
			if err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			part.Filename, part.Type, part.Content = path.Base(name), cmp.Or(given, fetch.TypeOf(name)), string(data)
		}
		parts = append(parts, part)
	}
	return body.AddMultipart(c.Shell.Random(), parts), nil
}
