package shellbuiltin

import (
	"bytes"
	"io"
	"strconv"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

func mapfile(r *runner, args []string) int {
	o, ok := parse(r, args, "td:n:O:s:u:C:c:")
	if !ok {
		return misuse
	}
	var most, index, skip, quantum int64 = 0, 0, 0, 5000
	for _, setting := range [...]struct {
		letter byte
		value  *int64
		what   string
	}{{'n', &most, "line count"}, {'O', &index, "array origin"}, {'s', &skip, "line count"}, {'c', &quantum, "callback quantum"}} {
		if text := o.value(setting.letter); o.has(setting.letter) {
			if *setting.value, ok = integer(text); !ok || *setting.value < 0 || *setting.value > 1<<32 || quantum == 0 {
				return complain(r, args[0], "%s: invalid %s", text, setting.what)
			}
		}
	}
	_, source := inputOf(r, args[0], &o)
	if source == nil {
		return failure
	}
	ref, status := beginLines(r, args[0], &o)
	if status != 0 {
		return status
	}
	file, delimiter := source.Dup(r.Ctx()), delimiterOf(&o)
	defer file.Close() //nolint:errcheck // it was only read
	var buffer []byte
	for n := 1 - skip; most == 0 || n <= most; n++ {
		mark := r.Mark()
		line, err := r.ReadRecord(file, buffer[:0], delimiter, -1)
		if buffer = line; err != io.EOF { //nolint:errorlint // readers return it bare
			r.CheckIO(err)
		}
		if len(line) == 0 {
			break
		} else if err == nil && o.has('t') {
			line = line[:len(line)-1]
		}
		if line, _, _ = bytes.Cut(line, []byte{0}); n > 0 {
			if o.has('C') && n%quantum == 0 {
				call := o.value('C') + " " + strconv.FormatInt(index, 10) + " " + r.Quote(string(line), shellquote.Single)
				r.RunText(interp.Script{Text: call, Line: r.Line})
			}
			state.Must(r.SetIndex(ref, index, string(line), false))
			index++
		}
		r.Release(mark)
	}
	return 0
}

func beginLines(r *runner, builtin string, o *options) (state.Ref, int) {
	name := "MAPFILE"
	if len(o.operands) > 0 {
		name = o.operands[0]
	}
	if !ast.IsName(name) {
		return state.Ref{}, notIdentifier(r, builtin, name)
	} else if r.Lookup(r.Intern(name)).Is(state.Associative) {
		return state.Ref{}, complain(r, builtin, "%s: not an indexed array", name)
	}
	ref, err := r.BeginArray(state.Ref{Sym: r.Intern(name)}, o.has('O'))
	if err != nil {
		r.Warn("%v", err)
		return ref, failure
	}
	return ref, 0
}
