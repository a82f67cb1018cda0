package main

import (
	"fmt"
	"strings"
)

const bashOptions = `
bash's own options work too: -e -u -x -n -i -l, -o pipefail, -O extglob and the rest.
The status is the script's; 124 if time ran out, 137 for another limit, 2 for bad usage.
`

func (f flag) synopsis() string {
	if f.needsValue() {
		return f.name + " " + f.value
	}
	return f.name + f.value
}

func (m mode) help() string {
	var text strings.Builder
	shown := []mode{m}
	if m.name == "" {
		shown = modes()
		text.WriteString("whelk is a bash for untrusted scripts. It runs in process, and sees only what you grant.\n\n")
	}
	text.WriteString("Usage:\n")
	for _, each := range shown {
		fmt.Fprintf(&text, "  %s %s\n      %s\n", each.command(), each.usage, each.summary)
	}
	for _, group := range m.flagGroups() {
		fmt.Fprintf(&text, "\n%s:\n", group.title)
		for _, f := range group.flags {
			fmt.Fprintf(&text, "  %-27s %s\n", f.synopsis(), f.help)
		}
	}
	if m.name == "" {
		text.WriteString(bashOptions)
	}
	return text.String()
}

func printCompletion(s *settings) (int, error) {
	switch strings.Join(s.operands, " ") {
	case "bash":
		fmt.Print(bashCompletion())
	case "zsh":
		fmt.Print("autoload -U +X bashcompinit && bashcompinit\n", bashCompletion())
	case "fish":
		fmt.Print(fishCompletion())
	default:
		return statusUsage, usagef("name one shell: bash, zsh or fish")
	}
	return 0, nil
}

func (m mode) flags() (all []flag) {
	if m.own == nil {
		for _, group := range m.flagGroups() {
			all = append(all, group.flags...)
		}
	}
	return all
}

func bashCompletion() string {
	var names []string
	var cases string
	for _, m := range modes() {
		var words []string
		for _, f := range m.flags() {
			words = append(words, f.name)
		}
		pattern := "*"
		if m.name != "" {
			pattern, names = m.name, append(names, m.name)
		}
		cases = fmt.Sprintf("    %s) words='%s' ;;\n", pattern, strings.Join(words, " ")) + cases
	}
	return fmt.Sprintf(`_whelk() {
  local word=${COMP_WORDS[COMP_CWORD]} words
  case ${COMP_WORDS[1]} in
%s  esac
  if [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$words" -- "$word"))
  elif ((COMP_CWORD == 1)); then
    COMPREPLY=($(compgen -f -W '%s' -- "$word"))
  fi
}
complete -o default -o filenames -F _whelk whelk
`, cases, strings.Join(names, " "))
}

func fishCompletion() string {
	var text strings.Builder
	var names []string
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for _, m := range modes()[1:] {
		names = append(names, m.name)
		fmt.Fprintf(&text, "complete -c whelk -n __fish_use_subcommand -a %s -d '%s'\n", m.name, quote.Replace(m.summary))
	}
	for _, m := range modes() {
		when := "__fish_seen_subcommand_from " + m.name
		if m.name == "" {
			when = "not " + when + strings.Join(names, " ")
		}
		for _, f := range m.flags() {
			fmt.Fprintf(&text, "complete -c whelk -n '%s' -l %s -d '%s'", when, f.name[2:], quote.Replace(f.help))
			if f.needsValue() {
				text.WriteString(" -r")
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}
