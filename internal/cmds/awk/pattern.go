package awk

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/regex"
)

const (
	maxDynamicPatterns = 512
	maxDynamicBytes    = 8 << 20
)

type patternKey struct {
	text       string
	ignoreCase bool
}

// patterns holds the matchers of a program.
type patterns struct {
	constants     []*regex.Matcher
	computed      map[patternKey]*regex.Matcher
	computedBytes int
	lastKey       patternKey
	lastMatcher   *regex.Matcher
	groups        []int
}

func (p *patterns) dynamicMatchers() []*regex.Matcher {
	if p.computed == nil {
		return nil
	}
	return slices.Collect(maps.Values(p.computed))
}

// newMatcher's error is only ever a mistake in the pattern.
func (r *interp) newMatcher(k patternKey) (*regex.Matcher, error) {
	flags := regex.Awk
	if k.ignoreCase {
		flags |= regex.IgnoreCase
	}
	if !r.utf8 {
		flags |= regex.Bytes
	}
	re, err := regex.Compile(r.meter, spellOutBytes(k.text), flags)
	if mistake, ok := errors.AsType[*regex.SyntaxError](err); ok {
		return nil, mistake
	}
	r.check(err)
	matcher := re.Matcher(r.meter)
	r.check(matcher.Charge())
	return matcher, nil
}

// spellOutBytes replaces numeric escapes. As in gawk, one may make an operator.
func spellOutBytes(pattern string) string {
	before, rest, found := strings.Cut(pattern, `\`)
	if !found {
		return pattern
	}
	var out []byte
	for ; found && rest != ""; before, rest, found = strings.Cut(rest, `\`) {
		out = append(out, before...)
		c, size := syntax.NumericEscape(rest)
		if size == 0 {
			out, c, size = append(out, '\\'), rest[0], 1
		}
		out, rest = append(out, c), rest[size:]
	}
	if out = append(out, before...); found {
		out = append(out, '\\')
	}
	return string(out)
}

// dynamic returns the matcher for a computed pattern. It is valid until the next call.
func (r *interp) dynamic(pattern string) *regex.Matcher {
	k := patternKey{pattern, r.ignoreCase}
	if r.scan(len(pattern) / 8); r.lastMatcher != nil && k == r.lastKey {
		return r.lastMatcher
	}
	k.text = r.copyOf(pattern)
	matcher := r.computed[k]
	if matcher == nil {
		if r.computed == nil || len(r.computed) >= maxDynamicPatterns || r.computedBytes > maxDynamicBytes {
			r.forgetPatterns()
		}
		held := r.meter.Held()
		var err error
		if matcher, err = r.newMatcher(k); err != nil {
			r.fatal("invalid regexp: %v: /%s/", err, pattern)
		}
		r.computed[k], r.computedBytes = matcher, r.computedBytes+r.meter.Held()-held
	}
	r.lastKey, r.lastMatcher = k, matcher
	return matcher
}

func (r *interp) forgetPatterns() {
	for _, matcher := range r.computed {
		matcher.Close()
	}
	r.computed, r.computedBytes, r.lastMatcher = map[patternKey]*regex.Matcher{}, 0, nil
}

func (r *interp) span(matcher *regex.Matcher, s string, from int) (start, end int) {
	start, end, err := matcher.Span(s, from)
	r.check(err)
	return start, end
}

func (r *interp) matches(matcher *regex.Matcher, s string) bool {
	matched, err := matcher.Match(s)
	r.check(err)
	return matched
}

// findMatch leaves the next match in r.groups, with its groups if they are wanted.
func (r *interp) findMatch(matcher *regex.Matcher, s string, from int, withGroups bool) bool {
	if !withGroups {
		start, end := r.span(matcher, s, from)
		r.groups = append(r.groups[:0], start, end)
		return start >= 0
	}
	groups, err := matcher.Find(s, from, r.groups)
	if r.check(err); groups != nil {
		r.groups = groups
	}
	return groups != nil
}

// pattern is an operand that is used as a regular expression. Its text is
// evaluated in its turn; the matcher is looked up only when all else has been.
type pattern struct {
	text  func() string
	fixed *regex.Matcher
}

func (r *interp) matcher(p *pattern, text string) *regex.Matcher {
	if p.fixed != nil && !r.ignoreCase {
		return p.fixed
	}
	return r.dynamic(text)
}

func (c *compiler) pattern(n *syntax.Node) *pattern {
	if n.Kind != syntax.Regex && n.Kind != syntax.TypedRegex {
		return &pattern{text: c.text(n)}
	}
	r := c.interp
	matcher, err := r.newMatcher(patternKey{text: n.Text})
	if err != nil {
		r.check(r.call.Fatal(1, "%s error: %v: /%s/", r.program.Where(n.Position), err, n.Text))
	}
	r.constants = append(r.constants, matcher)
	return &pattern{text: func() string { return n.Text }, fixed: matcher}
}
