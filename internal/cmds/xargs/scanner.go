package xargs

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/whelk-sh/whelk/internal/lines"
)

var errEnd = errors.New("end of input")

// inputError ends the input, after what came before it has been run.
type inputError string

func (e inputError) Error() string { return string(e) }

const errTooLong inputError = "argument line too long"

// scanner splits the input into items.
type scanner struct {
	reader     *lines.Reader
	delimiter  int // -1 for blanks, quotes and backslashes
	wholeLines bool
	endMark    string
	limit      int

	item           []byte
	sawNul, warned bool
}

// next returns an item, and whether it ends a line that does not go on to the next.
func (s *scanner) next() (item string, endsLine bool, err error) {
	if s.delimiter >= 0 {
		s.reader.Delimiter = byte(s.delimiter)
		record := s.reader.Next()
		if record == nil {
			return "", false, cmp.Or(s.reader.Err(), errEnd)
		}
		return s.text(s.reader.Trim(record)), true, nil
	}
	if endsLine, err = s.scan(); err != nil {
		return "", false, err
	}
	if item = s.text(s.item); item == s.endMark && item != "" {
		return "", false, errEnd
	}
	return item, endsLine, nil
}

// text cuts an item at a NUL, which no argument can hold.
func (s *scanner) text(item []byte) string {
	item, _, found := bytes.Cut(item, []byte{0})
	s.sawNul = s.sawNul || found
	return string(item)
}

func (s *scanner) scan() (endsLine bool, err error) {
	var quote byte
	started, escaped := false, false
	for s.item = s.item[:0]; len(s.item) <= s.limit; {
		if !s.reader.More() {
			return true, s.atEnd(quote)
		}
		data := s.reader.Buffered()
		for i, b := range data {
			switch {
			case b > '\'' && b != '\\' || escaped:
				s.item, escaped = append(s.item, b), false
			case quote != 0 && b == '\n':
				return false, s.atEnd(quote)
			case quote != 0 && b == quote:
				quote = 0
			case quote != 0:
				s.item = append(s.item, b)
			case !started && (b == ' ' || b-'\t' < 5):
				continue
			case b == '\n' || !s.wholeLines && (b == ' ' || b == '\t'):
				s.reader.Discard(i + 1)
				return b == '\n', nil
			case b == '\\':
				escaped = true
			case b == '\'' || b == '"':
				quote = b
			default:
				s.item = append(s.item, b)
			}
			started = true
		}
		s.reader.Discard(len(data))
	}
	return false, errTooLong
}

func (s *scanner) atEnd(quote byte) error {
	const hint = " quote; by default quotes are special to xargs unless you use the -0 option"
	switch {
	case s.reader.Err() != nil:
		return s.reader.Err()
	case quote == '"':
		return inputError("unmatched double" + hint)
	case quote != 0:
		return inputError("unmatched single" + hint)
	case len(s.item) == 0:
		return errEnd
	}
	return nil
}
