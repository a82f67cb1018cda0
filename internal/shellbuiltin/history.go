package shellbuiltin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// historyMark keeps how many entries are already in the history file.
const historyMark = "history saved"

func history(r *runner, args []string) int {
	o, ok := parse(r, args, "acnprswd:")
	switch {
	case !ok:
		return misuse
	case o.has('p'):
		if slices.ContainsFunc(o.operands, func(word string) bool { return strings.Contains(word, "!") }) {
			return r.Unsupported(args[0], "history expansion")
		}
		return say(r, args[0], strings.Join(append(o.operands[:len(o.operands):len(o.operands)], ""), "\n"))
	case o.has('d'):
		return deleteHistory(r, o.value('d'))
	case o.has('c'):
		r.SetHistory(nil)
		r.Settings.Delete(&r.State, historyMark)
	}
	switch {
	case o.has('s') && len(o.operands) > 0:
		r.Hold(state.Size(o.operands))
		r.AddHistory(strings.Join(o.operands, " "))
	case o.any("anrw"):
		return transferHistory(r, &o)
	case !o.any("cs"):
		return listHistory(r, args)
	}
	return 0
}

func listHistory(r *runner, args []string) int {
	entries := r.History()
	n, ok := count(r, args, int64(len(entries)))
	if !ok {
		return failure
	}
	out := newOutput(r, args[0])
	for i := len(entries) - int(min(max(n, -n), int64(len(entries)))); i < len(entries); i++ {
		out.printf("%5d  %s\n", i+1, entries[i])
	}
	return out.close(0)
}

func deleteHistory(r *runner, offsets string) int {
	entries := r.History()
	position := func(text string) int {
		n, ok := integer(text)
		if n < 0 {
			n += int64(len(entries)) + 1
		}
		if !ok || n < 1 || n > int64(len(entries)) {
			return -1
		}
		return int(n) - 1
	}
	first, last := position(offsets), position(offsets)
	if i := strings.IndexByte(offsets[min(len(offsets), 1):], '-'); i >= 0 {
		first, last = position(offsets[:i+1]), position(offsets[i+2:])
	}
	if first < 0 || last < first {
		return complain(r, "history", "%s: history position out of range", offsets)
	}
	r.SetHistory(slices.Delete(entries, first, last+1))
	return 0
}

func transferHistory(r *runner, o *options) int {
	name, set := r.Get("HISTFILE")
	if len(o.operands) > 0 {
		name = o.operands[0]
	} else if !set {
		name = r.Tilde("~") + "/.history"
	}
	text, _ := r.Settings.Get(historyMark)
	saved, _ := integer(text)
	var err error
	if o.any("rn") {
		text, err = r.ReadFile(name)
		for line := range strings.Lines(text) {
			if saved--; o.has('r') || saved < 0 {
				r.AddHistory(strings.Clone(strings.TrimSuffix(line, "\n")))
			}
		}
	} else if entries := r.History(); o.has('a') {
		err = writeLines(r, name, vfs.Append, entries[min(int(saved), len(entries)):])
	} else {
		err = writeLines(r, name, vfs.Truncate, entries)
	}
	if err != nil {
		return complain(r, "history", "%s: %v", name, err)
	}
	r.Settings.Set(&r.State, historyMark, strconv.Itoa(len(r.History())))
	return 0
}

func writeLines(r *runner, name string, how vfs.Flag, lines []string) error {
	file, err := r.FS.OpenFile(name, vfs.WriteOnly|vfs.Create|how, 0o600)
	if r.CheckIO(err); err != nil {
		return err
	}
	for i := 0; i < len(lines) && err == nil; i++ {
		_, err = file.WriteString(lines[i] + "\n")
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

func fc(r *runner, args []string) int {
	end := slices.IndexFunc(args, func(arg string) bool { n, ok := integer(arg); return ok && n < 0 })
	if end < 0 {
		end = len(args)
	}
	o, ok := parse(r, args[:end], "lnrse:")
	if !ok {
		return misuse
	}
	operands, entries := slices.Concat(o.operands, args[end:]), r.History()
	if r.Flags&state.History != 0 && r.Invocation != "c" && len(entries) > 0 {
		entries = entries[:len(entries)-1] // this very command
	}
	switch {
	case o.has('s') || o.value('e') == "-":
		return repeatCommand(r, entries, operands)
	case !o.has('l'):
		return r.Unsupported(args[0], "editing a command")
	case len(entries) == 0:
		return 0
	}
	bounds := []int{max(len(entries)-16, 0), len(entries) - 1}
	for i, spec := range operands[:min(len(operands), 2)] {
		if bounds[i] = findEntry(entries, spec); bounds[i] < 0 {
			return complain(r, args[0], "no command found")
		}
	}
	out, step := newOutput(r, args[0]), 1
	if o.has('r') && bounds[0] < bounds[1] {
		slices.Reverse(bounds)
	}
	if bounds[0] > bounds[1] {
		step = -1
	}
	for i := bounds[0]; i != bounds[1]+step; i += step {
		if !o.has('n') {
			out.print(strconv.Itoa(i + 1))
		}
		out.print("\t ", entries[i], "\n")
	}
	return out.close(0)
}

func findEntry(entries []string, spec string) int {
	if n, ok := integer(spec); ok {
		if n <= 0 {
			n += int64(len(entries)) + 1
		}
		return int(min(max(n, 1), int64(len(entries)))) - 1
	}
	for i, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry, spec) {
			return i
		}
	}
	return -1
}

func repeatCommand(r *runner, entries, operands []string) int {
	spec, n := "-1", 0
	for n < len(operands) && strings.Contains(operands[n], "=") {
		n++
	}
	if n < len(operands) {
		spec = operands[n]
	}
	i := findEntry(entries, spec)
	if i < 0 {
		return complain(r, "fc", "no command found")
	}
	text := entries[i]
	for _, change := range operands[:n] {
		old, replacement, _ := strings.Cut(change, "=")
		r.Hold(len(text) + strings.Count(text, old)*len(replacement))
		text = strings.ReplaceAll(text, old, replacement)
	}
	_ = r.Print(2, []byte(text+"\n"))
	r.RunText(interp.Script{Text: text, Line: r.Line})
	return r.Status
}
