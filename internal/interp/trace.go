package interp

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

func (r *Runner) tracing() bool { return r.Flags&state.XTrace != 0 }

// trace prints one line for set -x.
func (r *Runner) trace(text string) {
	fd := 2
	if setting, _ := r.Text(state.TraceFD); setting != "" {
		if n, err := strconv.Atoi(setting); err == nil && r.File(n) != nil {
			fd = n
		}
	}
	prefix := r.tracePrefix()
	r.Hold(len(text))
	_ = r.Print(fd, []byte(prefix+text+"\n"))
}

func (r *Runner) tracePrefix() (prefix string) {
	prefix, _ = r.Text(state.PS4)
	status, substituted, arrays, point := r.Status, r.substituted, r.arrays, r.checkpoint()
	r.Flags &^= state.XTrace
	defer func() {
		fault := recover()
		r.Flags |= state.XTrace
		if failure, ok := fault.(*state.Failure); ok {
			r.rewind(point)
			r.report(failure)
		} else if fault != nil {
			panic(fault)
		}
		r.Status, r.substituted, r.arrays = status, substituted, arrays
	}()
	prefix = r.Prompt(prefix)
	return strings.Repeat(prefix[:chars.Offset(prefix, 1, r.Bytes())], r.traceDepth) + prefix
}

func (r *Runner) traceWords(words []string) {
	r.Hold(2 * state.Size(words))
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = r.Quote(word, shellquote.IfNeeded)
	}
	for _, array := range r.arrays {
		i := len(words) - array.FromEnd
		head, _, _ := strings.Cut(words[i], "=")
		var items []string
		for _, e := range array.Elements {
			item := r.Quote(e.Value, shellquote.Single)
			if e.Keyed {
				item = "[" + r.Quote(e.Key, shellquote.Single) + "]=" + item
			}
			items = append(items, item)
		}
		r.trace(head + "=(" + strings.Join(items, " ") + ")")
		quoted[i] = strings.TrimSuffix(head, "+")
	}
	r.trace(strings.Join(quoted, " "))
}

func (r *Runner) quoteControls(text string) string { return r.Quote(text, shellquote.Value) }
