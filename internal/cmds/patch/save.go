package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
	"github.com/whelk-sh/whelk/internal/textdiff"
	"github.com/whelk-sh/whelk/internal/textpatch"
	"github.com/whelk-sh/whelk/vfs"
)

func (j *job) save(result []byte) error {
	if j.New.Absent && len(result) > 0 && !j.has("o") {
		j.failed = true
		j.tell("Not deleting file %s as content differs from patch\n", gnu.Name(j.destination))
	}
	if j.has("dry-run") {
		return nil
	}
	if j.output != nil {
		_, err := j.output.Write(result)
		return err
	}
	if err := j.backUp(); err != nil {
		return j.fatal(err, "Can't back up file %s", gnu.Name(j.source))
	}
	if len(result) == 0 && (j.New.Absent || j.has("E")) {
		return j.remove(j.destination)
	}
	if len(j.rejects) > 0 && len(j.rejects) == len(j.Hunks) && j.source == j.destination {
		return nil
	}
	info := j.info
	if !j.exists {
		info = vfs.Info{Mode: 0o666 &^ j.FS.Umask, UID: j.FS.User().UID, GID: j.FS.User().GID}
	}
	if j.New.Mode != 0 && j.New.Mode != j.Old.Mode {
		info.Mode = vfs.Mode(j.New.Mode) & 0o777
	}
	if err := j.replace(j.destination, result, info); err != nil {
		return j.fatal(err, "Can't create file %s", gnu.Name(j.destination))
	}
	if j.Rename && j.source != j.destination {
		return j.remove(j.source)
	}
	return nil
}

// replace writes a file whole or not at all.
func (j *job) replace(name string, content []byte, info vfs.Info) error {
	if err := j.FS.MkdirAll(gnu.Dir(name), 0o777); err != nil {
		return err
	}
	if j.isLink() {
		_ = j.FS.Unlink(name) // Symlink reports what matters
		return j.FS.Symlink(string(content), name)
	}
	out, err := inplace.Begin(j.Call, name, info)
	if err != nil {
		return err
	}
	if _, err := out.Write(content); err != nil {
		out.Abandon()
		return err
	}
	return out.Commit("")
}

// remove deletes a file, and the directories that this empties.
func (j *job) remove(name string) error {
	if err := j.FS.Unlink(name); err != nil && !errors.Is(err, vfs.ENOENT) {
		return j.fatal(err, "Can't remove file %s", gnu.Name(name))
	}
	for dir := gnu.Dir(name); dir != "." && j.FS.Rmdir(dir) == nil; {
		dir = gnu.Dir(dir)
	}
	return nil
}

func (j *job) backUp() error {
	if !j.has("b") && (!j.mismatched || j.has("no-backup-if-mismatch")) {
		return nil
	}
	base := strings.LastIndexByte(j.source, '/') + 1
	name := j.options["B"] + j.source[:base] + j.options["Y"] + j.source[base:] + j.options["z"]
	if name == j.source {
		name += cmp.Or(j.Getenv("SIMPLE_BACKUP_SUFFIX"), ".orig")
	}
	if j.written[name] {
		return nil
	}
	j.written[name] = true
	if style := j.options["V"]; slices.Contains([]string{"numbered", "t", "existing", "nil"}, style) && !j.has("B") && !j.has("Y") && !j.has("z") {
		numbered, first, err := gnu.NumberedBackup(j.Call, j.source)
		if err != nil {
			return err
		} else if !first || style == "numbered" || style == "t" {
			name = numbered
		}
	}
	info := j.info
	info.Mode = cmp.Or(info.Mode, 0o666&^j.FS.Umask)
	return j.replace(name, j.content, info)
}

func (j *job) saveRejects() error {
	name, how := cmp.Or(j.options["r"], j.destination+".rej"), vfs.Append
	j.say(" -- saving rejects to file %s", gnu.Name(name))
	if !j.written[name] {
		if how = vfs.Truncate; !j.has("r") {
			_ = j.FS.Unlink(name) // so as not to write through a link
		}
	}
	j.written[name] = true
	out, err := j.Create(name, how)
	if err != nil {
		return j.fatal(err, "Can't create file %s", gnu.Name(name))
	}
	marks, write := [2]string{"*** ", "--- "}, writeContext
	if format := j.options["reject-format"]; format == "unified" || format == "" && j.Format == textpatch.Unified {
		marks, write = [2]string{"--- ", "+++ "}, writeUnified
	}
	for i, side := range []textpatch.Side{j.Old, j.New} {
		out.Print(marks[i], strings.TrimSuffix(cmp.Or(textpatch.Strip(side.Name, j.strip), "/dev/null")+"\t"+side.Stamp, "\t"), "\n")
	}
	for i := range j.rejects {
		write(out, &j.rejects[i])
	}
	return out.Close()
}

func writeLine(out *command.Output, mark string, text []byte) {
	if out.Print(mark, gnu.View(text)); len(text) == 0 || text[len(text)-1] != '\n' {
		out.Print(textdiff.NoNewline)
	}
}

func writeUnified(out *command.Output, h *textpatch.Hunk) {
	span := func(start, count int) string { return strings.TrimSuffix(fmt.Sprint(start, ",", count), ",1") }
	out.Print("@@ -", span(h.OldStart, len(h.Old)), " +", span(h.NewStart, len(h.New)), " @@", h.Section, "\n")
	h.Walk(func(mark byte, text []byte) { writeLine(out, string(mark), text) })
}

func writeContext(out *command.Output, h *textpatch.Hunk) {
	half := func(frame, mark string, start int, lines []textpatch.Line) {
		span := strconv.Itoa(start)
		if len(lines) > 1 {
			span += "," + strconv.Itoa(start+len(lines)-1)
		}
		out.Print(frame[1:], " ", span, " ", frame, "\n")
		for _, line := range lines {
			if line.Changed {
				writeLine(out, mark, line.Text)
			} else {
				writeLine(out, "  ", line.Text)
			}
		}
	}
	out.Print("***************", h.Section, "\n")
	half("****", "- ", h.OldStart, h.Old)
	half("----", "+ ", h.NewStart, h.New)
}
