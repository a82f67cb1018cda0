package expand

import (
	"sync/atomic"

	"github.com/whelk-sh/whelk/internal/ast"
)

// Lazy is a word that is compiled when it is first used. Where a word has two
// compiled forms, making both at once would double the work at each level of nesting.
type Lazy[Code any] struct {
	word    *ast.Word
	compile func(*Context, *ast.Word) Code
	code    atomic.Pointer[Code]
}

// Lazily puts off compiling a word.
func Lazily[Code any](word *ast.Word, compile func(*Context, *ast.Word) Code) *Lazy[Code] {
	return &Lazy[Code]{word: word, compile: compile}
}

// Get returns the compiled word. It is safe for concurrent use.
func (l *Lazy[Code]) Get(c *Context) Code {
	if code := l.code.Load(); code != nil {
		return *code
	}
	return l.make(c)
}

func (l *Lazy[Code]) make(c *Context) Code {
	code := l.compile(c, l.word)
	l.code.Store(&code)
	return code
}
