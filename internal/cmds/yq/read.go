package yq

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const (
	byteOrderMark = "\ufeff"
	nodeBytes     = 280 // a node and its value
)

type position struct{ file, index int }

type document struct {
	position
	name   string
	header string     // the comments and the "---" that open a file
	node   *yaml.Node // nil if there is no YAML behind it
	value  value.Value
}

func (d *document) root() *yaml.Node {
	if d.node == nil {
		return nil
	}
	return d.node.Content[0]
}

// meteredReader pays for the nodes that the library may make of what it reads.
type meteredReader struct {
	*run
	source io.Reader
}

func (in meteredReader) Read(p []byte) (int, error) {
	n, err := in.source.Read(p)
	nodes := 0
	for _, c := range p[:n] {
		switch c {
		case '-', '#':
			nodes++
		case ':', '?':
			nodes += 2
		case ',', '[', '{':
			nodes += 3 // tokens queue up until a flow collection ends
		}
	}
	in.hold(2*n + nodes*nodeBytes)
	in.Work(20*n + 300*nodes)
	if !errors.Is(err, io.EOF) {
		value.Check(in.fileError("read", "input", err))
	}
	return n, err
}

// read passes each document of a file to use.
func (r *run) read(name string, file int, format string, use func(*document) error) error {
	in, err := r.Call.Open(name)
	if err != nil {
		return r.fileError("open", name, err)
	}
	defer in.Close() //nolint:errcheck // only read from
	return r.decode(in, document{position: position{file: file}, name: name}, format, use)
}

// readFrontMatter passes on the YAML that opens a file, and returns the rest, from the line that closes it.
func (r *run) readFrontMatter(name string, use func(*document) error) (rest string, err error) {
	in, err := r.Call.Open(name)
	if err != nil {
		return "", r.fileError("open", name, err)
	}
	defer in.Close() //nolint:errcheck // only read from
	data, err := in.ReadAll()
	if err != nil {
		return "", r.fileError("read", name, err)
	}
	text := gnu.View(data)
	if end := strings.Index(text, "\n---"); end >= 0 {
		text, rest = text[:end+1], text[end+1:]
	}
	return rest, r.decode(strings.NewReader(text), document{name: name}, "yaml", use)
}

func (r *run) decode(in io.Reader, d document, format string, use func(*document) error) error {
	var next func(*document) error
	switch format {
	case "csv", "tsv":
		next = func(d *document) (err error) {
			if d.index > 0 {
				return io.EOF
			} else if d.node, err = r.readTable(in, format); err == nil {
				d.value, err = r.convert(d)
			}
			return err
		}
	case "json":
		decoder := json.NewDecoder(&r.Heap, in)
		next = func(d *document) (err error) {
			d.value, err = decoder.Next()
			r.adopt(d.value, nil, d)
			return err
		}
	default:
		var rest io.Reader
		d.header, rest = cutHeader(meteredReader{r, in})
		decoder := yaml.NewDecoder(rest)
		next = func(d *document) (err error) {
			node := &yaml.Node{}
			if err = decoder.Decode(node); err == nil {
				d.node = node
				d.value, err = r.convert(d)
			} else if errors.Is(err, io.EOF) && d.header != "" {
				return nil
			}
			return err
		}
	}
	for ; ; d.index, d.header = d.index+1, "" {
		one := d
		if err := next(&one); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.Errorf("bad file '%s': %v", d.name, err)
		} else if err := use(&one); err != nil {
			return err
		}
	}
}

// cutHeader takes what comes before the first content, which the library would
// move or drop. It leaves blank lines, so that errors have the right line.
func cutHeader(source io.Reader) (header string, rest io.Reader) {
	in := bufio.NewReader(unixLines{bufio.NewReader(source)})
	var text []byte
	for lines, started := 0, false; ; lines++ {
		line, _ := in.ReadString('\n')
		if lines == 0 {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		content, _, _ := strings.Cut(line, "#")
		content = strings.TrimRight(content, " \t\r\n")
		marker := content == "---" && !started
		if line == "" || content != "" && !marker && !strings.HasPrefix(content, "%YAML") {
			if line != "" && content == "---" && started {
				line = "---\n" + line // the first document is empty
			}
			return gnu.View(text), io.MultiReader(strings.NewReader(strings.Repeat("\n", lines)+line), in)
		}
		started = started || marker
		text = append(append(text, strings.TrimRight(line, "\r\n")...), '\n')
	}
}

// unixLines drops the CR of each CRLF, as the library takes it for a blank line after a comment.
type unixLines struct{ *bufio.Reader }

func (in unixLines) Read(p []byte) (int, error) {
	n, err := in.Reader.Read(p)
	kept := p[:0]
	for i, c := range p[:n] {
		if c == '\r' {
			next := p[i+1 : n]
			if len(next) == 0 {
				next, _ = in.Peek(1)
			}
			if len(next) > 0 && next[0] == '\n' {
				continue
			}
		}
		kept = append(kept, c)
	}
	if len(kept) == 0 && n > 0 {
		return in.Read(p)
	}
	return len(kept), err
}
