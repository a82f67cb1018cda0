package shellbuiltin

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/shellquote"
)

// CompleteWord lists what a word being typed could become, as it should be typed.
func CompleteWord(r *runner, word string, isCommand bool) (words []string) {
	if name, ok := strings.CutPrefix(word, "$"); ok {
		for _, variable := range candidates(r, "variable", name) {
			words = append(words, "$"+variable)
		}
		return words
	}
	prefix, _ := ast.Delimiter(word)
	tilde, home, action := "", "", "file"
	if strings.HasPrefix(word, "~/") {
		tilde, home = "~", r.Tilde("~")
		prefix = home + prefix[1:]
	}
	if isCommand {
		action = "command"
	}
	for _, match := range candidates(r, action, prefix) {
		if match[strings.LastIndexByte(match, '/')+1] == '.' && (prefix == "" || strings.HasSuffix(prefix, "/")) {
			continue
		}
		typed := tilde + shellquote.Backslashes(match[len(home):])
		if (!isCommand || strings.Contains(match, "/")) && isDir(r, match) {
			typed += "/"
		}
		words = append(words, typed)
	}
	return words
}
