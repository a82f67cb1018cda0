package shellbuiltin

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/interp"
	syntax "github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

const (
	actionLetters    = "abcdefgjksuv"
	completionSpec   = actionLetters + "o:A:G:W:F:C:X:P:S:"
	completionPrefix = "complete "
)

// actions has first the names of actionLetters, in their order.
var actions = [...]string{
	"alias", "builtin", "command", "directory", "export", "file", "group", "job", "keyword", "service", "user", "variable",
	"arrayvar", "binding", "disabled", "enabled", "function", "helptopic", "hostname", "running", "setopt", "shopt", "signal", "stopped",
}

var completionSettings = [...]string{"bashdefault", "default", "dirnames", "filenames", "noquote", "nosort", "nospace", "plusdirs"}

// chosen lists the arguments given to an option, which must be among valid.
func chosen(r *runner, builtin string, o *options, letter byte, valid []string) (names []string, ok bool) {
	for _, v := range o.values {
		if v.letter != letter {
			continue
		} else if !slices.Contains(valid, v.text) {
			complain(r, builtin, "%s: invalid %s name", v.text, map[byte]string{'A': "action", 'o': "option"}[letter])
			return nil, false
		}
		names = append(names, v.text)
	}
	return names, true
}

func parseCompletion(r *runner, args []string, spec string) (o options, wanted, settings []string, ok bool) {
	if o, ok = parse(r, args, spec); ok {
		wanted, ok = chosen(r, args[0], &o, 'A', actions[:])
	}
	if ok {
		settings, ok = chosen(r, args[0], &o, 'o', completionSettings[:])
	}
	for i := range len(actionLetters) {
		if o.has(actionLetters[i]) {
			wanted = append(wanted, actions[i])
		}
	}
	return o, wanted, settings, ok
}

func compgen(r *runner, args []string) int {
	o, wanted, settings, ok := parseCompletion(r, args, completionSpec)
	if !ok {
		return misuse
	} else if len(args) == 1 {
		return 0
	}
	word := ""
	if len(o.operands) > 0 {
		word = o.operands[0]
	}
	var matches []string
	for _, action := range actions {
		if slices.Contains(wanted, action) {
			matches = append(matches, candidates(r, action, word)...)
		}
	}
	matches = filterMatches(r, append(matches, generate(r, &o, word)...), o.value('X'), word)
	r.Hold(len(matches) * len(o.value('P')+o.value('S')))
	for i := range matches {
		matches[i] = o.value('P') + matches[i] + o.value('S')
	}
	if slices.Contains(settings, "plusdirs") || len(matches) == 0 && slices.Contains(settings, "dirnames") {
		matches = append(matches, candidates(r, "directory", word)...)
	} else if len(matches) == 0 && slices.Contains(settings, "default") {
		matches = candidates(r, "file", word)
	}
	out := newOutput(r, args[0])
	for _, match := range matches {
		out.print(match, "\n")
	}
	return out.close(interp.Status(len(matches) > 0))
}

func generate(r *runner, o *options, word string) (matches []string) {
	if o.has('G') {
		matches, _ = r.Glob(o.value('G'))
	}
	if o.has('W') {
		start := len(r.Fields)
		r.PushList(o.value('W'))
		matches = append(matches, withPrefix(slices.Clone(r.Fields[start:]), word)...)
	}
	if f := r.FindFunction(o.value('F')); f != nil {
		r.Call(f, []string{f.Name, "compgen", word, ""})
		reply := r.Intern("COMPREPLY")
		matches = r.Lookup(reply).AppendValues(matches)
		_ = r.Unset(state.Ref{Sym: reply}) // as in bash, a read-only one just stays
	} else if o.has('F') {
		complain(r, "completion", "function `%s' not found", o.value('F'))
	}
	if o.has('C') {
		script := interp.Script{Text: o.value('C') + " compgen " + r.Quote(word, shellquote.Single) + " ''", Line: r.Line}
		for line := range strings.Lines(r.Capture(func(r *runner) { r.RunText(script) })) {
			r.Hold(32)
			matches = append(matches, strings.TrimSuffix(line, "\n"))
		}
	}
	return matches
}

func filterMatches(r *runner, matches []string, filter, word string) []string {
	if filter == "" {
		return matches
	}
	keep := strings.HasPrefix(filter, "!") && (r.Shopts&state.ExtGlob == 0 || !strings.HasPrefix(filter, "!("))
	if keep {
		filter = filter[1:]
	}
	r.Hold(strings.Count(filter, "&") * len(word))
	pattern := r.Pattern(strings.ReplaceAll(filter, "&", word), r.PatternFlags(state.NoCaseMatch))
	return slices.DeleteFunc(matches, func(match string) bool {
		matched, err := pattern.Match(&r.Meter, match)
		state.Check(err)
		return matched != keep
	})
}

func withPrefix(names []string, prefix string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// candidates lists the names of one of compgen's kinds that start with prefix.
func candidates(r *runner, action, prefix string) (names []string) {
	switch action {
	case "file", "directory":
		return filesStarting(r, prefix, func(path string) bool { return action == "file" || isDir(r, path) })
	case "command":
		return commandsStarting(r, prefix)
	case "variable", "export", "arrayvar":
		attr := map[string]state.Attr{"export": state.Exported, "arrayvar": state.Arrays}[action]
		return slices.DeleteFunc(r.VarNames(prefix), func(name string) bool {
			v := r.Raw(r.Intern(name))
			return !v.IsSet() && !r.IsDynamic(r.Intern(name)) || attr != 0 && !v.Is(attr)
		})
	case "function":
		for _, f := range r.Functions() {
			names = append(names, f.Name)
		}
	case "job", "running":
		for _, job := range listed(r) {
			name, _, _ := strings.Cut(job.Text, " ")
			names = append(names, name)
		}
	case "signal":
		for signal := command.Signal(1); signal <= command.MaxSignal; signal++ {
			names = append(names, "SIG"+signal.Name())
		}
		names = slices.Concat([]string{"EXIT"}, names, events[:])
	default:
		names = fixedCandidates(r, action)
	}
	return withPrefix(names, prefix)
}

func fixedCandidates(r *runner, action string) []string {
	switch action {
	case "alias":
		return r.Aliases.Keys()
	case "builtin", "helptopic":
		return Names()
	case "enabled":
		return slices.DeleteFunc(Names(), func(name string) bool { return r.FindBuiltin(name) == nil })
	case "disabled":
		return r.Disabled.Keys()
	case "keyword":
		return syntax.Keywords()
	case "setopt":
		return slices.Clone(state.FlagNames[:])
	case "shopt":
		return slices.Clone(state.ShoptNames[:])
	case "user", "group":
		return slices.Compact([]string{"root", r.FS.User().Name})
	case "hostname":
		return []string{r.FS.Hostname()}
	}
	return nil
}

func filesStarting(r *runner, prefix string, wanted func(path string) bool) (paths []string) {
	dir := prefix[:strings.LastIndexByte(prefix, '/')+1]
	entries, _ := r.FS.ReadDir(dir + ".") // what cannot be listed has no completions
	for _, entry := range entries {
		if r.Work(100); strings.HasPrefix(entry.Name, prefix[len(dir):]) && wanted(dir+entry.Name) {
			r.Hold(32 + len(dir) + len(entry.Name))
			paths = append(paths, dir+entry.Name)
		}
	}
	return paths
}

func commandsStarting(r *runner, prefix string) (names []string) {
	if strings.Contains(prefix, "/") {
		return filesStarting(r, prefix, func(path string) bool { return r.Executable(path) || isDir(r, path) })
	}
	for _, action := range [...]string{"alias", "keyword", "function", "enabled"} {
		names = append(names, candidates(r, action, prefix)...)
	}
	for start := range r.SearchPath(prefix, "") {
		for _, path := range filesStarting(r, start, r.Executable) {
			names = append(names, path[len(start)-len(prefix):])
		}
	}
	return names
}

// completionNames are the commands that a complete or compopt is about.
func completionNames(o *options) []string {
	for _, letter := range [...]string{"D", "E", "I"} {
		if o.has(letter[0]) {
			return []string{"-" + letter}
		}
	}
	return o.operands
}

func complete(r *runner, args []string) (status int) {
	o, wanted, settings, ok := parseCompletion(r, args, completionSpec+"prDEI")
	if !ok {
		return misuse
	}
	names, shows := completionNames(&o), o.has('p') || len(args) == 1
	if len(names) == 0 && !shows && !o.has('r') {
		return usage(r, args[0])
	} else if len(names) == 0 {
		for _, key := range withPrefix(r.Settings.Keys(), completionPrefix) {
			names = append(names, key[len(completionPrefix):])
		}
	}
	out := newOutput(r, args[0])
	for _, name := range names {
		switch spec, known := r.Settings.Get(completionPrefix + name); {
		case !known && (shows || o.has('r')):
			status = complain(r, args[0], "%s: no completion specification", name)
		case shows:
			out.print(completionPrefix, spec, r.Quote(name, shellquote.IfNeeded), "\n")
		case o.has('r'):
			r.Settings.Delete(&r.State, completionPrefix+name)
		default:
			r.Settings.Set(&r.State, completionPrefix+name, formatSettings(settings)+formatSources(r, &o, wanted))
		}
	}
	return out.close(status)
}

func formatSettings(settings []string) (text string) {
	for _, setting := range completionSettings {
		if slices.Contains(settings, setting) {
			text += "-o " + setting + " "
		}
	}
	return text
}

func formatSources(r *runner, o *options, wanted []string) (text string) {
	for i, action := range actions {
		if slices.Contains(wanted, action) && i < len(actionLetters) {
			text += "-" + actionLetters[i:i+1] + " "
		} else if slices.Contains(wanted, action) {
			text += "-A " + action + " "
		}
	}
	for _, letter := range []byte("GWPSXC") {
		if o.has(letter) {
			text += "-" + string(letter) + " " + r.Quote(o.value(letter), shellquote.Single) + " "
		}
	}
	if o.has('F') {
		text += "-F " + o.value('F') + " "
	}
	return text
}

func compopt(r *runner, args []string) (status int) {
	o, _, _, ok := parseCompletion(r, args, "+o:DEI")
	if !ok {
		return misuse
	} else if len(completionNames(&o)) == 0 {
		return complain(r, args[0], "not currently executing completion function")
	}
	for _, name := range completionNames(&o) {
		spec, known := r.Settings.Get(completionPrefix + name)
		if !known {
			status = complain(r, args[0], "%s: no completion specification", name)
			continue
		}
		var settings []string
		shown := "compopt "
		for _, setting := range completionSettings {
			var on bool
			spec, on = strings.CutPrefix(spec, "-o "+setting+" ")
			if i := slices.Index(args, setting); i > 0 {
				on = args[i-1] == "-o"
			}
			if shown += "+-"[1-interp.Status(on):][:1] + "o " + setting + " "; on {
				settings = append(settings, setting)
			}
		}
		if r.Settings.Set(&r.State, completionPrefix+name, formatSettings(settings)+spec); len(o.values) == 0 {
			status |= say(r, args[0], shown, name, "\n")
		}
	}
	return status
}

// bind does what bash's does in a script, where there is no line editor.
func bind(r *runner, args []string) int {
	if o, ok := parse(r, args, "lpsvPSVXm:f:q:u:r:x:"); !ok {
		return misuse
	} else if o.any("lpsvPSVXq") || r.Interactive() {
		return r.Unsupported(args[0], "key bindings")
	}
	complain(r, args[0], "warning: line editing not enabled")
	return 0
}
