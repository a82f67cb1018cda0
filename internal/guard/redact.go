package guard

import (
	"iter"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/guard/jail"
	"github.com/whelk-sh/whelk/internal/scrub"
)

// redact replaces a tool's settings by a copy without credentials. Hiding the file would lose the registry that it names.
func (l *layout) redact(path string) {
	if !exists(path) {
		return
	}
	real, links := resolve(path)
	if !l.shows(real) || l.granted[real] != 0 || l.planted(path) || isDir(real) {
		return
	}
	text, err := readSmall(real)
	if clean := withoutSecrets(text); err != nil {
		l.hide(path)
	} else if clean != text {
		l.mounts[real], l.hidden[real] = jail.Mount{Kind: jail.Text, Data: clean}, true
		l.keep(links)
	}
}

// withoutSecrets drops the users and passwords of URLs, and the lines that hold other secrets.
func withoutSecrets(text string) string {
	var clean strings.Builder
	var scrubber scrub.Scrubber
	inKey := false
	for line := range strings.Lines(text) {
		line = withoutUsers(line)
		inKey = inKey || strings.Contains(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY")
		if !inKey && !scrubber.Holds(line) && !setsSecret(line) {
			clean.WriteString(line)
		}
		inKey = inKey && !strings.Contains(line, "-----END")
	}
	return clean.String()
}

func withoutUsers(line string) string {
	parts := strings.Split(line, "://")
	for i := 1; i < len(parts); i++ {
		end := strings.IndexAny(parts[i]+"/", "/ \t\"'")
		if at := strings.LastIndexByte(parts[i][:end], '@'); at >= 0 && (!strings.HasSuffix(parts[i-1], "ssh") || strings.Contains(parts[i][:at], ":")) {
			parts[i] = parts[i][at+1:]
		}
	}
	return strings.Join(parts, "://")
}

// setsSecret looks at the word before each "=" or ": ", so it serves INI, TOML, YAML and HCL alike.
func setsSecret(line string) bool {
	var scrubber scrub.Scrubber
	lower := strings.ToLower(line)
	marks := []string{":_auth", ":_password", "\n_auth", "\n\"_auth", "authident", "extraheader"}
	if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains("\n"+lower, mark) }) {
		return true
	}
	parts := strings.Split(strings.ReplaceAll(lower, ": ", "="), "=")
	return slices.ContainsFunc(parts[:len(parts)-1], func(before string) bool {
		before = strings.TrimRight(before, " \t\"'")
		return scrubber.SecretName(before[strings.LastIndexAny(before, " \t\"'/:{,#;?&")+1:])
	})
}

// settingsIn gives the KEY = VALUE lines of a file, with keys in lower case.
func settingsIn(path string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		text, _ := readSmall(path) // most are absent
		for line := range strings.Lines(text) {
			key, value, _ := strings.Cut(line, "=")
			if value = strings.Trim(value, " \t\r\n\"'"); value != "" && !yield(strings.ToLower(strings.TrimSpace(key)), value) {
				return
			}
		}
	}
}

// certificatesNamedIn finds the authorities that a company's mirror may need.
func certificatesNamedIn(settings string) (paths []string) {
	for key, value := range settingsIn(settings) {
		if key == "cafile" || key == "cert" || key == "cainfo" || key == "sslcainfo" {
			paths = append(paths, value)
		}
	}
	return paths
}
