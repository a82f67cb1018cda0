package text

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var cutSpec = getopt.Spec{
	Usage: "OPTION... [FILE]...\nPrint the chosen parts of each line. A LIST is like 1,3-5,7-.",
	Options: []string{
		"b|bytes=LIST", "c|characters=LIST", "d|delimiter=DELIM", "f|fields=LIST", "n", "complement", "s|only-delimited",
		"output-delimiter=STRING", "z|zero-terminated",
	},
}

// span is a range of positions, counted from 0, without its end.
type span struct{ start, end int }

type cutter struct {
	out                   *command.Output
	spans                 []span
	fields, onlyDelimited bool
	delimiter, terminator byte
	joiner                string
}

func cut(_ context.Context, c *command.Call) error {
	options, names, err := cutSpec.Parse(c)
	if err != nil {
		return err
	}
	k := cutter{out: c.Stdout, delimiter: '\t', terminator: '\n'}
	if err := k.configure(c, options); err != nil {
		return err
	}
	reader := lines.NewReader(nil, k.terminator, c.Meter)
	defer reader.Close()
	return gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, _ string) error {
		if k.fields && k.delimiter == k.terminator { // the whole input is one record
			data, err := in.ReadAll()
			if len(data) > 0 && err == nil {
				k.cutFields(reader.Trim(data))
			}
			return err
		}
		reader.Reset(in)
		for line := reader.Next(); line != nil && k.out.Err() == nil; line = reader.Next() {
			if k.fields {
				k.cutFields(reader.Trim(line))
			} else {
				k.cutBytes(reader.Trim(line))
			}
		}
		return cmp.Or(reader.Err(), k.out.Err())
	})
}

func (k *cutter) configure(c *command.Call, options []getopt.Option) (err error) {
	var lists []string
	complement, delimited := false, false
	for _, option := range options {
		switch option.Name {
		case "b", "c", "f":
			lists, k.fields = append(lists, option.Value), option.Name == "f"
		case "d":
			if len(option.Value) > 1 {
				return cutSpec.Fail(c, "the delimiter must be a single character")
			}
			k.delimiter, delimited = (option.Value + "\x00")[0], true
		case "complement":
			complement = true
		case "s":
			k.onlyDelimited = true
		case "output-delimiter":
			k.joiner = cmp.Or(option.Value, "\x00")
		case "z":
			k.terminator = 0
		}
	}
	switch {
	case len(lists) == 0:
		return cutSpec.Fail(c, "you must specify a list of bytes, characters, or fields")
	case len(lists) > 1:
		return cutSpec.Fail(c, "only one list may be specified")
	case delimited && !k.fields:
		return cutSpec.Fail(c, "an input delimiter may be specified only when operating on fields")
	case k.onlyDelimited && !k.fields:
		return cutSpec.Fail(c, "suppressing non-delimited lines makes sense\n\tonly when operating on fields")
	case k.fields && k.joiner == "":
		k.joiner = string([]byte{k.delimiter})
	}
	if k.spans, err = k.parseList(c, lists[0]); complement {
		k.spans = complementOf(k.spans)
	}
	return err
}

func (k *cutter) parseList(c *command.Call, list string) (spans []span, err error) {
	if err := c.Meter.Reserve(16 * len(list)); err != nil {
		return nil, err
	}
	for more := true; more; {
		item := list
		i := strings.IndexAny(list, ", \t")
		if more = i >= 0; more {
			item, list = list[:i], list[i+1:]
		}
		s, problem := k.parseSpan(item)
		if problem != "" {
			return nil, cutSpec.Fail(c, "%s", problem)
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if last := &merged[len(merged)-1]; s.start < last.end {
			last.end = max(last.end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged, nil
}

func (k *cutter) parseSpan(item string) (_ span, problem string) {
	either := func(forFields, forBytes string) string {
		if k.fields {
			return forFields
		}
		return forBytes
	}
	first, last, isRange := strings.Cut(item, "-")
	switch {
	case item == "-":
		return span{}, "invalid range with no endpoint: -"
	case strings.Contains(last, "-"):
		return span{}, either("invalid field range", "invalid byte or character range")
	case !isRange:
		first, last = cmp.Or(first, "0"), cmp.Or(first, "0")
	}
	bounds := [2]int{1, math.MaxInt}
	for i, text := range [2]string{first, last} {
		if _, rest := gnu.CutDigits(text); rest != "" {
			return span{}, either("invalid field value ", "invalid byte/character position ") + gnu.Curly(rest)
		}
		if n, err := strconv.Atoi(text); err == nil {
			bounds[i] = n
		} else if text != "" {
			return span{}, either("field number ", "byte/character offset ") + gnu.Curly(text) + " is too large"
		}
	}
	switch {
	case bounds[0] == 0:
		return span{}, either("fields", "byte/character positions") + " are numbered from 1"
	case bounds[1] < bounds[0]:
		return span{}, "invalid decreasing range"
	}
	return span{bounds[0] - 1, bounds[1]}, ""
}

func complementOf(spans []span) (gaps []span) {
	start := 0
	for _, s := range append(spans, span{math.MaxInt, math.MaxInt}) {
		if s.start > start {
			gaps = append(gaps, span{start, s.start})
		}
		start = s.end
	}
	return gaps
}

func (k *cutter) cutBytes(line []byte) {
	for i, s := range k.spans {
		if s.start >= len(line) {
			break
		}
		if i > 0 {
			_, _ = k.out.WriteString(k.joiner)
		}
		_, _ = k.out.Write(line[s.start:min(s.end, len(line))])
	}
	_ = k.out.WriteByte(k.terminator)
}

func (k *cutter) cutFields(line []byte) {
	text := gnu.View(line)
	end := gnu.IndexNth(text, k.delimiter, 1)
	if end == len(line) {
		if !k.onlyDelimited {
			_, _ = k.out.Write(line)
			_ = k.out.WriteByte(k.terminator)
		}
		return
	}
	fields := 1 // that lie before end
	for i, s := range k.spans {
		start := 0
		if s.start > 0 {
			if start = k.advance(text, end, s.start-fields) + 1; start > len(line) {
				break
			}
			end, fields = start-1, s.start
		}
		end, fields = k.advance(text, end, s.end-fields), s.end
		if i > 0 {
			k.join()
		}
		k.printFields(line[start:end])
	}
	_ = k.out.WriteByte(k.terminator)
}

// advance goes from the end of one field to the end of the one that is count further on.
func (k *cutter) advance(line string, end, count int) int {
	switch {
	case count == 0:
		return end
	case count > len(line)-end:
		return len(line)
	}
	return end + 1 + gnu.IndexNth(line[end+1:], k.delimiter, count)
}

func (k *cutter) join() {
	if len(k.joiner) == 1 {
		_ = k.out.WriteByte(k.joiner[0])
	} else {
		_, _ = k.out.WriteString(k.joiner)
	}
}

func (k *cutter) printFields(fields []byte) {
	for len(k.joiner) != 1 || k.joiner[0] != k.delimiter {
		field, rest, more := bytes.Cut(fields, []byte{k.delimiter})
		if !more {
			break
		}
		_, _ = k.out.Write(field)
		k.join()
		fields = rest
	}
	_, _ = k.out.Write(fields)
}
