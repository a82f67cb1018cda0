// Package regex matches POSIX and Perl regular expressions under a budget.
//
// POSIX patterns match leftmost-longest and have GNU's extensions; Perl
// patterns match leftmost-first. A filter skips text that lacks what every
// match must contain, a lazy DFA finds the match, and a backtracker, told where
// the match lies, fills in the groups. Only back-references and look-around
// can take more than linear time. Nothing here keeps the text that it searches.
package regex

import (
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Flags choose the syntax of a pattern and how it matches. With none, a pattern
// is a POSIX basic expression over UTF-8, as regcomp reads it.
type Flags uint32

// The flags of [Compile].
const (
	Extended       Flags = 1 << iota // POSIX extended syntax
	IgnoreCase                       // letters match in either case
	Bytes                            // a character is a byte, as in the C locale
	Multiline                        // ^ and $ match at every line; in POSIX syntax, . and [^a] skip line ends
	NulLines                         // lines end in NUL, for Multiline and FindLine
	Literal                          // no character is special
	WholeWord                        // no word character adjoins the match
	WholeLine                        // the match fills the text, or a line under Multiline
	Grep                             // grep's leniency with stray operators
	Sed                              // sed's refusal of a stray ) and of [:space:]
	Awk                              // extended syntax with awk's escapes
	NoGNU                            // no \w, \b, \+ or other GNU operator
	Perl                             // Perl syntax
	Rust                             // Perl syntax without look-around and back-references
	DotAll                           // in Perl syntax, . matches a newline
	FreeSpacing                      // in Perl syntax, white space and comments are skipped
	CRLF                             // in Perl syntax, $ takes in a carriage return before it, and . matches none
	UnicodeClasses                   // in Perl syntax, \w, \d, \s and \b look beyond ASCII
	FinalNewline                     // in Perl syntax, $ also matches before a newline that ends the text
)

// SyntaxError reports a malformed pattern, in GNU's words.
type SyntaxError struct {
	Message     string
	Unsupported bool // the pattern is valid, and Message names what this package lacks
}

func (e *SyntaxError) Error() string { return e.Message }

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	flags    Flags
	tree     *node
	prog     *program
	groups   int
	names    []string
	prefix   string    // what every match starts with
	first    byteSet   // the bytes that a match can start with
	nullable bool      // a match can be empty, so first says nothing
	run      *byteSet  // what the pattern starts with any number of, or nil
	within   *byteSet  // the bytes that a match can hold, or nil if that says little
	skipped  int       // the length of the plain text before the only \K, or 0
	filter   *filter   // nil if no text is telling enough
	list     *wordList // nil unless the patterns are many literals
	size     int       // bytes held, roughly
	matchers sync.Pool

	reverseOnce sync.Once
	reverse     *program
}

// Compile parses a pattern. Its error is a [*SyntaxError] or the budget's.
func Compile(m *budget.Meter, pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	if re := compiled.get(key); re != nil {
		return re, nil
	}
	key.pattern = strings.Clone(pattern)
	re, err := build(m, []string{key.pattern}, flags)
	if err == nil {
		compiled.put(key, re)
	}
	return re, err
}

// CompileAny compiles the alternation of patterns, each of which numbers its
// own back-references. With no patterns, nothing matches.
func CompileAny(m *budget.Meter, patterns []string, flags Flags) (*Regexp, error) {
	if len(patterns) == 1 {
		return Compile(m, patterns[0], flags)
	}
	return build(m, patterns, flags)
}

func build(m *budget.Meter, patterns []string, flags Flags) (*Regexp, error) {
	held := m.Held()
	defer func() { m.Release(m.Held() - held) }()
	p := &parser{meter: m}
	tree, err := p.parseAll(patterns, flags)
	if err != nil {
		return nil, err
	}
	size := programSize(tree)
	if size > maxProgram+2*p.length {
		return nil, &SyntaxError{Message: errTooBig}
	}
	if err := m.Reserve(size * instBytes); err != nil {
		return nil, err
	}
	if err := m.Work(size * 20); err != nil {
		return nil, err
	}
	re := &Regexp{flags: flags, tree: tree, groups: p.groups, names: p.names, list: p.list, size: m.Held() - held}
	re.prog = compile(tree, flags, p.groups, size, false)
	return re, re.analyze(m)
}

// NumGroups is the number of capturing groups.
func (re *Regexp) NumGroups() int { return re.groups }

// GroupName is the name of group i, counted from 1, or "".
func (re *Regexp) GroupName(i int) string {
	if i < len(re.names) {
		return re.names[i]
	}
	return ""
}

// FindString returns the first match in s that starts at or after from: pairs
// of offsets for the match and for each group, -1 for a group that took no
// part. It reuses dst, and returns nil if there is no match. Text before from
// still counts for anchors and word boundaries.
func (re *Regexp) FindString(m *budget.Meter, s string, from int, dst []int) ([]int, error) {
	x := re.Matcher(m)
	defer x.Close()
	return x.Find(s, from, dst)
}

// MatchString reports whether s contains a match.
func (re *Regexp) MatchString(m *budget.Meter, s string) (bool, error) {
	x := re.Matcher(m)
	defer x.Close()
	return x.Match(s)
}

func (re *Regexp) reversed() *program {
	re.reverseOnce.Do(func() {
		re.reverse = compile(re.tree, re.flags, re.groups, len(re.prog.insts), true)
	})
	return re.reverse
}

func (f Flags) perl() bool { return f&(Perl|Rust) != 0 }

func (f Flags) lineEnd() byte {
	if f&NulLines != 0 {
		return 0
	}
	return '\n'
}
