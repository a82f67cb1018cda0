package patch

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textpatch"
	"github.com/whelk-sh/whelk/vfs"
)

// job applies the patch to one file.
type job struct {
	*patcher
	*textpatch.File
	truncated bool

	source, destination string
	info                vfs.Info
	exists              bool
	content             []byte

	skipping, refused, mismatched, mayReverse bool
	rejects                                   []textpatch.Hunk
}

func plural(n int) string { return "s"[:min(max(n-1, 0), 1)] }

// safeName strips a name from the patch, and drops one that leads out of the working directory.
func (j *job) safeName(name string) string {
	name = textpatch.Strip(name, j.strip)
	if strings.HasPrefix(name, "/") || slices.Contains(strings.Split(name, "/"), "..") {
		j.say("Ignoring potentially dangerous file name %s\n", gnu.Name(name))
		return ""
	}
	return name
}

// choose decides which file is read and which is written. It leaves them empty if there is none.
func (j *job) choose() {
	if j.target != "" {
		j.source, j.destination = j.target, j.target
		return
	}
	before, after := j.safeName(j.Old.Name), j.safeName(j.New.Name)
	names := slices.DeleteFunc([]string{before, after}, func(name string) bool { return name == "" })
	if len(names) == 0 && j.Index != "" {
		names = append(names, j.safeName(j.Index))
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), len(a)-len(b))
	})
	moves := (j.Rename || j.Copy) && before != "" && after != ""
	if moves {
		names = []string{before, after}
	}
	if i := slices.IndexFunc(names, func(name string) bool { _, err := j.FS.Lstat(name); return err == nil }); i >= 0 {
		j.source = names[i]
	} else if len(names) > 0 && (j.Old.Empty || j.New.Absent) {
		j.source = names[0]
	}
	if j.destination = j.source; moves && j.source != "" {
		j.destination = after
	}
}

// escapes reports whether a symbolic link takes name out of the working directory.
func (j *job) escapes(name string) bool {
	here, _ := j.FS.Getwd()
	dir, err := gnu.Canonical(j.Call, gnu.Dir(name), gnu.None, true)
	return j.target == "" && (err != nil || !strings.HasPrefix(dir+"/", strings.TrimSuffix(here, "/")+"/"))
}

func (j *job) isLink() bool { return vfs.Mode(cmp.Or(j.New.Mode, j.Old.Mode)).IsSymlink() }

// load reads the file, or says why it is skipped.
func (j *job) load() (err error) {
	j.info, err = j.FS.Lstat(j.source)
	j.exists, j.skipping = err == nil, true
	switch {
	case j.source == "":
		j.tell("can't find file to patch at input line %d\n", j.Line)
		if j.strip < 0 {
			j.tell("Perhaps you should have used the -p or --strip option?\n")
		} else {
			j.tell("Perhaps you used the wrong -p or --strip option?\n")
		}
		if j.showLeader(j.File); j.has("f") || j.has("t") {
			j.say("No file to patch.  Skipping patch.\n")
		} else {
			j.say("File to patch: \nSkip this patch? [y] \n")
			j.tell("Skipping patch.\n")
		}
	case j.escapes(j.source) || j.escapes(j.destination):
		j.say("Invalid file name %s -- skipping patch\n", gnu.Name(j.destination))
		j.Hunks = nil
	case j.Format == textpatch.Binary:
		j.say("File %s: git binary diffs are not supported.\n", gnu.Name(j.destination))
	case j.exists && j.isLink() && j.info.Mode.IsSymlink():
		target, err := j.FS.Readlink(j.source)
		j.content, j.skipping = []byte(target), false
		return err
	case j.exists && (j.isLink() || !j.info.Mode.IsRegular()):
		j.say("File %s is not a regular file -- refusing to patch\n", gnu.Name(j.source))
		j.refused = true
	case j.exists:
		j.skipping = false
		in, err := j.Open(gnu.Join(gnu.Dir(j.source), gnu.Base(j.source)))
		if err != nil {
			return err
		}
		j.content, err = in.ReadAll()
		return errors.Join(err, in.Close())
	default:
		j.skipping = false
	}
	return nil
}

// suspect handles a patch that seems to have been applied already.
func (j *job) suspect(message string) {
	j.mayReverse = false
	j.say("%s  ", message)
	switch {
	case j.has("N"):
		j.say("Skipping patch.\n")
		j.skipping = true
	case j.has("f"):
		j.say("Applying it anyway.\n")
	case j.has("t"):
		j.say("%s -R.\n", map[bool]string{false: "Assuming", true: "Ignoring"}[j.has("R")])
		j.Reverse()
	default:
		j.say("%s -R? [n] \nApply anyway? [n] \n", map[bool]string{false: "Assume", true: "Ignore"}[j.has("R")])
		j.tell("Skipping patch.\n")
		j.skipping = true
	}
}

// checkExistence notices a patch that would create a file that exists, or delete one that does not.
func (j *job) checkExistence() {
	subject, name := "The next patch", gnu.Name(j.source)
	if j.has("R") {
		subject += ", when reversed,"
	}
	if j.Old.Absent && len(j.content) > 0 {
		j.suspect(subject + " would create the file " + name + ",\nwhich already exists!")
	} else if j.New.Absent && !j.exists {
		j.suspect(subject + " would delete the file " + name + ",\nwhich does not exist!")
	}
}

// run patches the file. If the patch is malformed, it only gets as far as naming the file.
func (j *job) run(malformed error) error {
	if j.mayReverse = !j.has("f"); j.has("R") {
		j.Reverse()
	}
	if j.choose(); malformed != nil && j.source == "" && j.Old.Absent {
		j.source, j.destination = j.safeName(j.New.Name), j.safeName(j.New.Name)
	}
	if err := j.load(); err != nil {
		return j.fatal(err, "Can't open file %s", gnu.Name(j.source))
	}
	if !j.skipping {
		j.checkExistence()
	}
	started := !j.skipping
	if started {
		j.introduce()
	}
	if j.truncated {
		j.say("patch unexpectedly ends in middle of line\n")
	}
	if malformed != nil {
		return j.fatal(nil, "%v", malformed)
	}
	result, err := j.applyHunks()
	if err == nil && !j.skipping {
		err = j.save(result)
	}
	if j.failed = j.failed || j.skipping || j.rejects != nil; err != nil || j.rejects == nil {
		return err
	}
	j.say("%d out of %d hunk%s %s", len(j.rejects), len(j.Hunks), plural(len(j.Hunks)), map[bool]string{false: "FAILED", true: "ignored"}[j.skipping])
	defer j.say("\n")
	if !started && !j.refused || j.has("dry-run") || j.options["r"] == "-" {
		return nil
	}
	return j.saveRejects()
}

func (j *job) introduce() {
	verb, kind, origin := "patching", "file", ""
	if j.has("dry-run") {
		verb = "checking"
	}
	if j.isLink() {
		kind = "symbolic link"
	}
	switch {
	case j.has("o"):
		j.destination, origin = j.options["o"], "read"
	case j.Copy:
		origin = "copied"
	case j.Rename:
		origin = "renamed"
	}
	if j.tell("%s %s %s", verb, kind, gnu.Name(j.destination)); j.source != j.destination {
		j.tell(" (%s from %s)", origin, gnu.Name(j.source))
	}
	if j.tell("\n"); j.has("verbose") {
		j.say("Using Plan A...\n")
	}
}

// locate finds the place of hunk i with the least fuzz. It may reverse the whole patch, or give up on it.
func (j *job) locate(target *textpatch.Target, i int) (at, fuzz int, err error) {
	h := &j.Hunks[i]
	before, after := h.Context()
	for ; fuzz <= min(j.fuzz, max(before, after)) && !j.skipping; fuzz++ {
		if at, err = target.Locate(h, fuzz); at > 0 || err != nil {
			return at, fuzz, err
		}
		if i > 0 || !j.mayReverse {
			continue
		}
		reversed := *h
		reversed.Reverse()
		if at, err = target.Locate(&reversed, fuzz); err != nil {
			return 0, 0, err
		} else if at > 0 {
			j.suspect(map[bool]string{false: "Reversed (or previously applied)", true: "Unreversed"}[j.has("R")] + " patch detected!")
			j.mismatched = true
			fuzz--
		}
	}
	return 0, 0, nil
}

func (j *job) applyHunks() ([]byte, error) {
	target, err := textpatch.NewTarget(j.Meter, j.content)
	if err != nil {
		return nil, err
	}
	target.LooseSpace = j.has("l")
	for i := range j.Hunks {
		at, fuzz, err := j.locate(target, i)
		if err != nil {
			return nil, err
		}
		h, growth := &j.Hunks[i], target.Growth()
		if at == 0 || j.Old.Absent && len(j.content) > 0 || !target.Apply(h, at) {
			if !j.skipping && target.LineEndingsDiffer(h) {
				j.tell("Hunk #%d FAILED at %d (different line endings).\n", i+1, h.First()+growth)
			} else if !j.skipping {
				j.tell("Hunk #%d FAILED at %d.\n", i+1, h.First()+growth)
			}
			reject := *h
			reject.OldStart, reject.NewStart = h.OldStart+growth, h.NewStart+growth
			j.rejects, j.mismatched = append(j.rejects, reject), true
			continue
		}
		offset := at - h.First()
		if j.mismatched = j.mismatched || offset != 0 || fuzz > 0; offset == 0 && fuzz == 0 && !j.has("verbose") {
			continue
		}
		if j.tell("Hunk #%d succeeded at %d", i+1, at+growth); fuzz > 0 {
			j.tell(" with fuzz %d", fuzz)
		}
		if offset == 1 {
			j.tell(" (offset 1 line)")
		} else if offset != 0 {
			j.tell(" (offset %d lines)", offset)
		}
		j.tell(".\n")
	}
	return target.Result()
}
