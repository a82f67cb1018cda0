package fetch

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// FormType is the content type of fields joined by "&".
const FormType = "application/x-www-form-urlencoded"

// ReadFile reads a file, or for "-" standard input, and charges it to the command.
func ReadFile(c *command.Call, name string) ([]byte, error) {
	in, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := in.ReadAll()
	if data == nil {
		data = []byte{}
	}
	return data, errors.Join(err, in.Close())
}

// Create opens a file to write, or for "-" returns standard output.
func Create(c *command.Call, name string, how vfs.Flag) (*command.Output, error) {
	if name == "-" {
		return c.Stdout, nil
	}
	return c.Create(name, how)
}

// ReadRoots reads a file of certificates.
func ReadRoots(c *command.Call, name string) (*x509.CertPool, error) {
	data, err := ReadFile(c, name)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(data) {
		err = errors.New("no certificate in it")
	}
	return roots, err
}

// Body is the content of a request, charged as it grows. Its first error sticks.
type Body struct {
	Meter *command.Meter
	Data  []byte
	Err   error
}

// Add appends each of texts.
func (b *Body) Add(texts ...string) {
	for _, text := range texts {
		if b.Err == nil {
			b.Data, b.Err = budget.Grow(b.Meter, b.Data, len(text)+1, 1)
		}
		if b.Err == nil {
			b.Data = append(b.Data, text...)
		}
	}
}

// AddEscaped appends text as a value in a form or a query.
func (b *Body) AddEscaped(text string) {
	const digits = "0123456789ABCDEF"
	for i := range len(text) {
		switch c := text[i]; {
		case c == ' ':
			b.Add("+")
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9', strings.IndexByte("-._~", c) >= 0:
			b.Add(text[i : i+1])
		default:
			b.Add("%", digits[c>>4:][:1], digits[c&15:][:1])
		}
	}
}

// Part is a field of a multipart form.
type Part struct{ Name, Filename, Type, Content string }

// AddMultipart appends a form, and returns its content type.
func (b *Body) AddMultipart(random io.Reader, parts []Part) string {
	var token [8]byte
	if _, err := io.ReadFull(random, token[:]); err != nil {
		b.Err = err
	}
	boundary := fmt.Sprintf("------------------------%x", token)
	quote := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	for _, part := range parts {
		if b.Add("--", boundary, "\r\nContent-Disposition: form-data; name=\"", quote(part.Name), `"`); part.Filename != "" {
			b.Add(`; filename="`, quote(part.Filename), `"`)
		}
		if part.Type != "" {
			b.Err = errors.Join(b.Err, CheckHeader("Content-Type", part.Type))
			b.Add("\r\nContent-Type: ", part.Type)
		}
		b.Add("\r\n\r\n", part.Content, "\r\n")
	}
	b.Add("--", boundary, "--\r\n")
	return "multipart/form-data; boundary=" + boundary
}

// TypeOf guesses a file's type from its name, or is "". Package mime would read the host's tables.
func TypeOf(name string) string {
	switch extension := strings.TrimPrefix(strings.ToLower(path.Ext(name)), "."); extension {
	case "gif", "png", "jpeg":
		return "image/" + extension
	case "jpg":
		return "image/jpeg"
	case "svg":
		return "image/svg+xml"
	case "txt":
		return "text/plain"
	case "htm", "html":
		return "text/html"
	case "pdf", "xml":
		return "application/" + extension
	}
	return ""
}
