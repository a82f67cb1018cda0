// Package scrub finds secrets by the name of a variable and by the shape of a value.
package scrub

import (
	"slices"
	"strings"
)

// Redacted stands in for a secret.
const Redacted = "[REDACTED]"

// shortest is the length below which a known value is too common to look for.
const shortest = 8

// Scrubber finds secrets. The zero value knows the usual names and shapes.
type Scrubber struct {
	// Names are further variables that hold secrets, in any letter case.
	Names []string
	// Values are secrets that are known, whatever their shape.
	Values []string
}

// Learn remembers the values of those NAME=value pairs that are secret.
func (s *Scrubber) Learn(pairs []string) {
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortest && s.Secret(name, value) {
			s.Values = append(s.Values, value)
		}
	}
}

// SecretName reports whether a variable or option of this name usually holds a secret.
func (s *Scrubber) SecretName(name string) bool {
	if slices.ContainsFunc(s.Names, func(own string) bool { return strings.EqualFold(own, name) }) {
		return true
	}
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	for i, word := range words {
		switch word {
		case "PASS", "PASSWD", "CREDENTIAL", "CREDENTIALS", "CREDS", "SECRETS", "AUTH", "AUTHORIZATION", "COOKIE", "DSN", "JWT", "BEARER", "WEBHOOK":
			return true
		case "KEY", "KEYS", "PWD", "PAT", "PW":
			if i > 0 {
				return true
			}
		}
		for _, end := range [...]string{"TOKEN", "SECRET", "PASSWORD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "CONNECTIONSTRING"} {
			if strings.HasSuffix(word, end) {
				return true
			}
		}
	}
	return false
}

// Holds reports whether text has a known secret, or something shaped like one.
func (s *Scrubber) Holds(text string) bool {
	start, _ := findShape(text, 0)
	return start >= 0 || slices.ContainsFunc(s.Values, func(value string) bool { return strings.Contains(text, value) })
}

// Secret reports whether a variable is a secret, by its name or its value.
func (s *Scrubber) Secret(name, value string) bool { return s.SecretName(name) || s.Holds(value) }

// Env returns those NAME=value pairs that are not secret.
func (s *Scrubber) Env(pairs []string) []string {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return s.Secret(name, value)
	})
}

// Redact replaces the secrets in text, among them the value in NAME=value if the name is secret.
func (s *Scrubber) Redact(text string) string {
	for _, value := range s.Values {
		text = strings.ReplaceAll(text, value, Redacted)
	}
	return replace(replace(text, findShape), s.findAssigned)
}

// RedactArgs is Redact for a command line, where a secret may also follow its option.
func (s *Scrubber) RedactArgs(args []string) []string {
	redacted := make([]string, len(args))
	for i, arg := range args {
		name, _, assigns := strings.Cut(arg, "=")
		switch {
		case i > 0 && strings.HasPrefix(args[i-1], "--") && !strings.Contains(args[i-1], "=") && s.SecretName(args[i-1]):
			redacted[i] = Redacted
		case assigns && span(name, 0, isToken) == len(name) && s.SecretName(name):
			redacted[i] = name + "=" + Redacted
		default:
			redacted[i] = s.Redact(arg)
		}
	}
	return redacted
}

func replace(text string, find func(text string, from int) (start, end int)) string {
	var out strings.Builder
	for done := 0; ; {
		start, end := find(text, done)
		if start < 0 && done == 0 {
			return text
		} else if start < 0 {
			return out.String() + text[done:]
		}
		out.WriteString(text[done:start])
		out.WriteString(Redacted)
		done = end
	}
}

// findAssigned finds the value in NAME=value, "name": "value" or a header's Name: value.
func (s *Scrubber) findAssigned(text string, from int) (start, end int) {
	for i := from; i < len(text); i++ {
		name := text[i:span(text, i, isToken)]
		if i += len(name); i < len(text) && text[i] == '"' {
			i++
		}
		header := strings.HasPrefix(text[i:], ": ")
		if !header && !strings.HasPrefix(text[i:], "=") && !strings.HasPrefix(text[i:], `:"`) || !s.SecretName(name) {
			if i > 0 && text[i-1] == '"' && i < len(text) && isToken(text[i]) {
				i--
			}
			continue
		}
		stops := " \t\n;&|\"'"
		if start = i + 1; header {
			start, stops = i+2, "\n\"'"
		}
		if start < len(text) && (text[start] == '"' || text[start] == '\'') {
			start, stops = start+1, text[start:start+1]
		}
		if end = span(text, start, func(c byte) bool { return strings.IndexByte(stops, c) < 0 }); end > start {
			return start, end
		}
	}
	return -1, -1
}
