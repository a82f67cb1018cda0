package shellbuiltin

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/state"
)

func getopts(r *runner, args []string) int {
	o, ok := parse(r, args, "")
	if !ok {
		return misuse
	} else if len(o.operands) < 2 {
		return usage(r, args[0])
	}
	spec, name, words := o.operands[0], o.operands[1], o.operands[2:]
	if len(words) == 0 {
		words = r.Args
	}
	text, _ := r.Text(state.OptInd)
	index, _ := integer(text)
	g := optionScan{r: r, words: words, index: int(min(max(index, 1), int64(len(words))+1)) - 1, offset: r.OptionOffset}
	letter, argument, hasArgument, done := g.next(spec)
	status := assign(r, args[0], "OPTIND", strconv.Itoa(g.index+1))
	if r.OptionOffset = g.offset; hasArgument {
		status |= assign(r, args[0], "OPTARG", argument)
	} else {
		_ = r.Unset(state.Ref{Sym: state.OptArg}) // as in bash, a read-only one just stays
	}
	if status |= assign(r, args[0], name, letter); done {
		return failure
	}
	return status
}

type optionScan struct {
	r             *runner
	words         []string
	index, offset int
}

func (g *optionScan) next(spec string) (letter, argument string, hasArgument, done bool) {
	if g.index == len(g.words) {
		g.offset = 0
		return "?", "", false, true
	}
	word := g.words[g.index]
	if g.offset == 0 || g.offset >= len(word) {
		if g.offset = 1; word == "--" {
			g.index++
		}
		if len(word) < 2 || word[0] != '-' || word == "--" {
			g.offset = 0
			return "?", "", false, true
		}
	}
	letter, rest := word[g.offset:g.offset+1], word[g.offset+1:]
	spec, silent := strings.CutPrefix(spec, ":")
	at := strings.Index(spec, letter)
	takesArgument := at >= 0 && letter != ":" && strings.HasPrefix(spec[at+1:], ":")
	if g.offset++; rest == "" || takesArgument {
		g.index, g.offset = g.index+1, 0
	}
	switch {
	case at < 0 || letter == ":":
		return "?", letter, g.complain(silent, "illegal option", letter), false
	case !takesArgument || rest != "":
		return letter, rest, takesArgument, false
	case g.index < len(g.words):
		g.index++
		return letter, g.words[g.index-1], true, false
	case g.complain(silent, "option requires an argument", letter):
		return ":", letter, true, false
	}
	return "?", "", false, false
}

// complain prints an error unless told not to, and returns silent.
func (g *optionScan) complain(silent bool, problem, letter string) bool {
	if setting, _ := g.r.Text(state.OptErr); !silent && setting != "0" {
		_ = g.r.Print(2, []byte(g.r.Zero+": "+problem+" -- "+letter+"\n"))
	}
	return silent
}
