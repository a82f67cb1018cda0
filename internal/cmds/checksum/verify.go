package checksum

import (
	"cmp"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

// score counts the lines of one list.
type score struct{ wellFormed, malformed, unreadable, mismatched, matched int }

func (d *digester) checkLists(names []string) error {
	failed := false
	err := gnu.EachInput(d.call, names, gnu.Messages{}, func(in *command.Input, name string) error {
		if name == "-" {
			name = "standard input"
		}
		s, err := d.checkList(in, name)
		if err == nil && !d.summarize(s, name) {
			failed = true
		}
		return err
	})
	if err == nil && failed {
		return command.Exit(1)
	}
	return err
}

func (d *digester) checkList(in *command.Input, list string) (s score, err error) {
	reader := lines.NewReader(in, '\n', d.call.Meter)
	defer reader.Close()
	for number, line := 1, reader.Next(); line != nil && err == nil; number, line = number+1, reader.Next() {
		text := strings.TrimSuffix(gnu.View(reader.Trim(line)), "\r")
		if text == "" || text[0] == '#' {
			continue
		}
		sum, name, ok := d.parseLine(text)
		if ok && (name != "-" || in != d.call.Stdin) {
			s.wellFormed++
			err = cmp.Or(d.call.Meter.Work(gnu.FileCost), d.checkFile(&s, sum, strings.Clone(name)))
		} else if s.malformed++; d.verbosity == "w" {
			d.call.Warn("%s: %d: improperly formatted %s checksum line", gnu.Name(list), number, d.algorithm)
		}
	}
	return s, cmp.Or(err, reader.Err())
}

// parseLine reads "SUM  NAME", "SUM *NAME", "SUM NAME" or "ALGORITHM (NAME) = SUM".
func (d *digester) parseLine(line string) (sum, name string, ok bool) {
	line, escaped := strings.CutPrefix(strings.TrimLeft(line, " \t"), `\`)
	if d.guesses {
		d.guess(line)
	}
	length := 2 * d.hash.Size()
	if rest, tagged := strings.CutPrefix(line, d.algorithm); tagged {
		rest, opened := strings.CutPrefix(strings.TrimPrefix(rest, " "), "(")
		end := strings.LastIndexByte(rest, ')')
		if sum, ok = strings.CutPrefix(strings.TrimLeft(rest[end+1:], " \t"), "="); !opened || end < 0 || !ok {
			return "", "", false
		}
		sum, name = strings.TrimLeft(sum, " \t"), rest[:end]
	} else if len(line) > length+1 && (line[length] == ' ' || line[length] == '\t') {
		if sum, name = line[:length], line[length+1:]; len(name) > 1 && (name[0] == ' ' || name[0] == '*') {
			name = name[1:]
		}
	}
	if escaped {
		name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
	}
	return sum, name, len(sum) == length && strings.Trim(sum, "0123456789abcdefABCDEF") == ""
}

func (d *digester) checkFile(s *score, want, name string) error {
	c, got, verdict := d.call, "", "FAILED"
	in, err := c.Open(name)
	if err == nil {
		got, err = d.sum(in)
		_ = in.Close() // it was only read
	}
	switch {
	case command.Stops(err):
		return err
	case errors.Is(err, vfs.ENOENT) && d.ignoreMissing:
		return nil
	case err != nil:
		c.Warn("%s: %v", gnu.Name(name), err)
		s.unreadable, verdict = s.unreadable+1, "FAILED open or read"
	case strings.EqualFold(got, want):
		s.matched, verdict = s.matched+1, "OK"
	default:
		s.mismatched++
	}
	if d.verbosity != "status" && (d.verbosity != "quiet" || verdict != "OK") {
		mark := ""
		if strings.Contains(name, "\n") {
			mark, name = escapeName(name)
		}
		c.Stdout.Print(mark, name, ": ", verdict, "\n")
	}
	return c.Stdout.Err()
}

func (d *digester) summarize(s score, list string) (passed bool) {
	c := d.call
	if s.wellFormed == 0 {
		c.Warn("%s: no properly formatted checksum lines found", gnu.Name(list))
		return false
	}
	warn := func(count int, one, many, rest string) {
		if count > 1 {
			one = many
		}
		if count > 0 && d.verbosity != "status" {
			c.Warn("WARNING: %d %s %s", count, one, rest)
		}
	}
	warn(s.malformed, "line is", "lines are", "improperly formatted")
	warn(s.unreadable, "listed file", "listed files", "could not be read")
	warn(s.mismatched, "computed checksum", "computed checksums", "did NOT match")
	if d.ignoreMissing && s.matched == 0 && d.verbosity != "status" {
		c.Warn("%s: no file was verified", gnu.Name(list))
	}
	return s.matched > 0 && s.mismatched+s.unreadable == 0 && (!d.isStrict || s.malformed == 0)
}
