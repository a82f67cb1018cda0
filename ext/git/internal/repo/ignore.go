package repo

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Rule is a line of a file such as .gitignore or .gitattributes.
type Rule struct {
	File, Text string
	Line       int
	Negated    bool
	attributes []string
	base       string // the directory of the file, with its slash
	dirOnly    bool
	anchored   bool
	match      func(string) bool
}

func (rule *Rule) matches(name string, isDir bool) bool {
	if rule.anchored {
		name = name[len(rule.base):]
	} else {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	return (isDir || !rule.dirOnly) && rule.match(name)
}

func (r *Repo) readRules(file, base string, attributes bool) []*Rule {
	defer r.Scope()()
	return r.parseRules(file, r.ReadText(file), base, attributes)
}

func (r *Repo) parseRules(file, text, base string, attributes bool) (rules []*Rule) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		r.Keep(len(line))
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		pattern := strings.TrimRight(line, " ")
		if strings.HasSuffix(pattern, `\`) && pattern != line {
			pattern += " "
		}
		rule := &Rule{File: strings.TrimPrefix(file, r.Root+"/"), Text: pattern, Line: number, base: base}
		if attributes {
			r.Keep(8 * len(line))
			if words := strings.Fields(line); len(words) > 0 {
				pattern, rule.attributes = words[0], words[1:]
			}
		}
		if pattern == "" || pattern[0] == '#' {
			continue
		}
		pattern, rule.Negated = strings.CutPrefix(pattern, "!")
		pattern, rule.dirOnly = strings.CutSuffix(pattern, "/")
		if rule.anchored = strings.Contains(pattern, "/"); rule.anchored {
			rule.match = r.pathGlob(strings.TrimPrefix(pattern, "/"))
		} else {
			rule.match = r.Glob(pattern)
		}
		r.Keep(192)
		rules = append(rules, rule)
	}
	return rules
}

// rulesFor lists the rules that the files called fileName give for a directory, the weakest first.
func (r *Repo) rulesFor(fileName, dir string) []*Rule {
	key := [2]string{fileName, dir}
	rules, known := r.rules[key]
	if known {
		return rules
	}
	attributes, base := fileName == ".gitattributes", ""
	switch {
	case dir != ".":
		rules, base = r.rulesFor(fileName, path.Dir(dir)), dir+"/"
	case !attributes:
		global := r.Config.Get("core.excludesfile")
		if rest, found := strings.CutPrefix(global, "~/"); found {
			global = r.FS.User().Home + "/" + rest
		}
		rules = append(r.readRules(global, "", false), r.readRules(r.Common+"/info/exclude", "", false)...)
	default:
		rules = r.readRules(r.Common+"/info/attributes", "", true)
	}
	if own := r.readRules(base+fileName, base, attributes); own != nil {
		r.Keep(8 * len(rules))
		rules = slices.Concat(rules, own)
	}
	if r.Keep(128 + len(dir)); r.rules == nil {
		r.rules = map[[2]string][]*Rule{}
	}
	r.rules[key] = rules
	return rules
}

// ownRule is the last rule on name itself, or nil.
func (r *Repo) ownRule(name string, isDir bool) *Rule {
	return lastMatch(r.rulesFor(".gitignore", path.Dir(name)), name, isDir)
}

func lastMatch(rules []*Rule, name string, isDir bool) *Rule {
	for _, rule := range slices.Backward(rules) {
		if rule.matches(name, isDir) {
			return rule
		}
	}
	return nil
}

// Ignores reports whether a rule, which may be nil, makes its file ignored.
func (rule *Rule) Ignores() bool { return rule != nil && !rule.Negated }

// IgnoreRule is the rule that decides on a path, or nil, and the path or directory above it that it is about.
func (r *Repo) IgnoreRule(name string, isDir bool) (*Rule, string) {
	for i := range len(name) {
		if name[i] == '/' {
			if rule := r.ownRule(name[:i], true); rule.Ignores() {
				return rule, name[:i]
			}
		}
	}
	return r.ownRule(name, isDir), name
}

// Attribute is "set", "unset", "" or the value of an attribute of a file.
func (r *Repo) Attribute(name, attribute string) string {
	if r.Root == "" || !ValidPath(name) {
		return ""
	}
	for _, rule := range slices.Backward(r.rulesFor(".gitattributes", path.Dir(name))) {
		if !rule.matches(name, false) {
			continue
		}
		for _, word := range slices.Backward(rule.attributes) {
			switch key, value, _ := strings.Cut(word, "="); {
			case word == attribute:
				return "set"
			case key == attribute || word == "!"+attribute:
				return value
			case word == "-"+attribute, word == "binary" && (attribute == "text" || attribute == "diff" || attribute == "merge"):
				return "unset"
			}
		}
	}
	return ""
}

// IsBinary is git's guess.
func IsBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

// lineEnds says whether a file is stored with LF, whether that is a guess, and whether it is checked out with CRLF.
func (r *Repo) lineEnds(name string, data []byte) (convert, guessed, crlf bool) {
	if filter := r.Attribute(name, "filter"); filter != "" && r.Config.Get("filter."+filter+".clean")+r.Config.Get("filter."+filter+".process") != "" {
		Check(Unsupported("the filter " + filter))
	}
	text, eol, auto := r.Attribute(name, "text"), r.Attribute(name, "eol"), strings.ToLower(r.Config.Get("core.autocrlf"))
	autoCRLF := auto != "input" && ParseBool("core.autocrlf", auto)
	if text == "unset" || text+eol == "" && auto != "input" && !autoCRLF {
		return false, false, false
	}
	guessed = text == "auto" || text+eol == ""
	if guessed && (bytes.IndexByte(data, 0) >= 0 || bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n"))) {
		return false, false, false
	}
	return true, guessed, eol == "crlf" || eol == "" && (autoCRLF || auto != "input" && r.Config.Get("core.eol") == "crlf")
}

func (r *Repo) toStored(name string, data []byte) []byte {
	convert, guessed, _ := r.lineEnds(name, data)
	if !convert || !bytes.Contains(data, []byte("\r\n")) {
		return data
	}
	if old := Find(r.Index().entries, name); guessed && old.Mode.IsRegular() && bytes.Contains(r.Content(old), []byte("\r\n")) {
		return data
	}
	r.Reserve(len(data))
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

func (r *Repo) toWorking(name string, data []byte) []byte {
	if _, guessed, crlf := r.lineEnds(name, data); !crlf || guessed && bytes.Contains(data, []byte("\r")) {
		return data
	}
	r.Reserve(3 * len(data))
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
}
