package yq

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
)

// cellReader pays for the cells in what it reads.
type cellReader struct {
	*run
	source    io.Reader
	separator byte
}

func (in cellReader) Read(p []byte) (int, error) {
	n, err := in.source.Read(p)
	cells := bytes.Count(p[:n], []byte{in.separator}) + 2*bytes.Count(p[:n], []byte{'\n'})
	in.hold(4*n + cells*nodeBytes)
	in.Work(1000 * cells)
	if !errors.Is(err, io.EOF) {
		value.Check(in.fileError("read", "input", err))
	}
	return n, err
}

// readTable makes a list of maps of CSV or TSV, whose first row has the keys.
func (r *run) readTable(source io.Reader, format string) (*yaml.Node, error) {
	separator := map[string]byte{"csv": ',', "tsv": '\t'}[format]
	in := bufio.NewReader(cellReader{r, source, separator})
	if start, _ := in.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = in.Discard(len(start)) // it is buffered
	}
	rows := csv.NewReader(in)
	rows.Comma = rune(separator)
	names, err := rows.Read()
	if err != nil {
		return nil, err
	}
	keys := make([]*yaml.Node, len(names))
	for i, name := range names {
		keys[i] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{list}}, nil
		} else if err != nil {
			return nil, err
		}
		row := &yaml.Node{Kind: yaml.MappingNode}
		for i, text := range cells {
			row.Content = append(row.Content, keys[i], r.cellNode(text))
		}
		list.Content = append(list.Content, row)
	}
}

// cellNode reads a cell as a number, true, false or a collection in brackets, or else as text. An empty one is null.
func (r *run) cellNode(text string) *yaml.Node {
	if text == "" {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	} else if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: text}
	}
	var parsed yaml.Node
	typed := text == "true" || text == "false" || strings.IndexByte("0123456789+-.[{", text[0]) >= 0
	if typed && yaml.NewDecoder(meteredReader{r, strings.NewReader(text)}).Decode(&parsed) == nil && len(parsed.Content) == 1 {
		if n := parsed.Content[0]; n.Value == text || n.Style == yaml.FlowStyle && strings.IndexByte("]}", text[len(text)-1]) >= 0 {
			return n
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
