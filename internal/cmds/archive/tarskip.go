package archive

import (
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// tag is a file that marks its directory as not to be stored.
type tag struct {
	name, signature    string
	dropsDir, keepsTag bool
}

func tagOf(o getopt.Option) tag {
	t := tag{name: o.Value, dropsDir: strings.HasSuffix(o.Name, "-all"), keepsTag: o.Name == "exclude-tag" || o.Name == "exclude-caches"}
	if strings.HasPrefix(o.Name, "exclude-caches") {
		t.name, t.signature = "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55"
	}
	return t
}

// ignoreFile names the files that list what to leave out of their directories.
type ignoreFile struct {
	name     string
	comments bool
}

// dirRules are what the files in one directory say about storing it.
type dirRules struct {
	tag     *tag
	ignored []pattern
}

// skips applies the rules of the directories above e, and reads those of e itself.
func (p *packer) skips(e *filetree.Entry) (bool, error) {
	if len(p.tags)+len(p.ignores) == 0 {
		return false, nil
	}
	p.rules = p.rules[:e.Depth]
	for _, rules := range p.rules {
		if rules.tag != nil && (!rules.tag.keepsTag || gnu.Base(e.Path) != rules.tag.name) {
			return true, nil
		} else if ok, err := matchesAny(p.Meter, rules.ignored, e.Path, true); ok || err != nil {
			return ok, err
		}
	}
	if !e.Type.IsDir() {
		return false, nil
	}
	rules, err := p.readRules(e.Path)
	p.rules = append(p.rules, rules)
	return rules.tag != nil && rules.tag.dropsDir, err
}

func (p *packer) readRules(dir string) (rules dirRules, err error) {
	if err := p.Meter.Work(gnu.FileCost * (len(p.tags) + len(p.ignores))); err != nil {
		return rules, err
	}
	for i, t := range p.tags {
		if p.startsWith(gnu.Join(dir, t.name), t.signature) {
			return dirRules{tag: &p.tags[i]}, nil
		}
	}
	for _, file := range p.ignores {
		name := gnu.Join(dir, file.name)
		if info, missing := p.FS.Stat(name); missing != nil || !info.Mode.IsRegular() {
			continue
		}
		err = p.eachLine(name, false, func(line string) error {
			if line = strings.TrimRight(line, " \t\r"); line == "" || file.comments && line[0] == '#' {
				return nil
			}
			compiled, err := matching{}.compile(p.Meter, line, true)
			rules.ignored = append(rules.ignored, compiled)
			return err
		})
		if err != nil {
			break
		}
	}
	return rules, err
}

func (p *packer) startsWith(name, signature string) bool {
	if info, err := p.FS.Stat(name); err != nil || signature == "" || !info.Mode.IsRegular() {
		return err == nil && signature == ""
	}
	in, err := p.Open(name)
	if err != nil {
		return false
	}
	defer in.Close() //nolint:errcheck // only read
	start := make([]byte, len(signature))
	_, err = io.ReadFull(in, start)
	return err == nil && string(start) == signature
}

// matchesAny tries patterns on name. On a walk, the directories above it have passed already.
func matchesAny(m *command.Meter, patterns []pattern, name string, walked bool) (bool, error) {
	for _, p := range patterns {
		p.flat = walked
		if ok, err := p.matches(m, gnu.TrimSlashes(name)); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}
