package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

var diff3Spec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... MYFILE OLDFILE YOURFILE\nCompare three files line by line, or merge them.",
	Status:        trouble,
	Options: []string{
		"A|show-all", "e|ed", "E|show-overlap", "3|easy-only", "x|overlap-only", "X", "i", "m|merge", "a|text",
		"strip-trailing-cr", "T|initial-tab", "!diff-program=PROGRAM", "L|label=LABEL",
	},
}

// threeWay is one run of diff3.
type threeWay struct {
	*command.Call
	mine, older, yours textdiff.Text
	labels             []string
	mode               string // the option that says which changes to take: A, e, E, 3, x or X
	conflicts          bool
}

func diff3(_ context.Context, c *command.Call) error {
	options, names, err := diff3Spec.Parse(c)
	if err != nil {
		return err
	}
	t, on := threeWay{Call: c}, map[string]bool{}
	for _, o := range options {
		if on[o.Name] = true; o.Name == "L" {
			t.labels = append(t.labels, o.Value)
		} else if strings.Contains("AeE3xX", o.Name) {
			if t.mode != "" && t.mode != o.Name {
				return usageError(c, "incompatible options")
			}
			t.mode = o.Name
		}
	}
	if on["m"] && t.mode == "" {
		t.mode = "A"
	}
	if len(t.labels) > 3 || on["i"] && on["m"] || t.labels != nil && !t.brackets() {
		return usageError(c, "incompatible options")
	}
	if len(names) != 3 {
		return wrongOperands(c, names, 3)
	}
	t.labels = append(t.labels, names[len(t.labels):]...)
	for i, text := range []*textdiff.Text{&t.mine, &t.older, &t.yours} {
		data, err := readFile(c, names[i])
		if err != nil {
			return fatal(c, names[i], err)
		}
		if !on["a"] && isBinary(data) {
			return c.Fatal(trouble, "%s is binary; use -a to compare it as text", names[i])
		}
		if on["strip-trailing-cr"] {
			data = stripCR(data)
		}
		if *text, err = textdiff.Split(c.Meter, data); err != nil {
			return err
		}
	}
	if t.mode == "" {
		return t.list(on["T"])
	}
	regions, err := textdiff.Regions(c.Meter, t.older, t.mine, t.yours)
	if err != nil {
		return err
	}
	if regions = slices.DeleteFunc(regions, t.skips); on["m"] {
		t.merge(regions)
	} else if t.script(regions); on["i"] {
		c.Stdout.Print("w\nq\n")
	}
	if t.conflicts {
		return command.Exit(different)
	}
	return nil
}

func (t *threeWay) brackets() bool { return t.mode == "A" || t.mode == "E" }

func (t *threeWay) skips(r textdiff.Region) bool {
	return r.Origin == textdiff.Ours || r.Origin == textdiff.Both && t.mode != "A" ||
		r.Origin == textdiff.Theirs && strings.EqualFold(t.mode, "x") || r.Origin == textdiff.Conflict && t.mode == "3"
}

// list prints every difference. As in GNU, the third file is the one that the others are compared with.
func (t *threeWay) list(initialTab bool) error {
	regions, err := textdiff.Regions(t.Meter, t.yours, t.mine, t.older)
	indent := "  "
	if initialTab {
		indent = "\t"
	}
	for _, r := range regions {
		odd, order, silent := [...]string{"1", "2", "3", ""}[r.Origin], [3]int{0, 1, 2}, [...]int{1, 0, 0, -1}[r.Origin]
		if odd == "2" {
			order = [3]int{0, 2, 1}
		}
		t.Stdout.Print("====", odd, "\n")
		for _, i := range order {
			text, lines := [...]textdiff.Text{t.mine, t.older, t.yours}[i], [...]textdiff.Range{r.Ours, r.Theirs, r.Base}[i]
			t.Stdout.Printf("%d:%s%c\n", i+1, span(lines, ","), "ac"[min(lines.Len(), 1)])
			for n := lines.Start; n < lines.End && i != silent; n++ {
				line := text.Line(n)
				if t.Stdout.Print(indent, string(line)); len(chomp(line)) == len(line) {
					t.Stdout.Print(textdiff.NoNewline)
				}
			}
		}
	}
	return err
}

// conflict prints what follows my lines in a conflict, through show.
func (t *threeWay) conflict(r textdiff.Region, show func(textdiff.Text, textdiff.Range)) {
	if t.conflicts = true; r.Origin == textdiff.Both {
		t.Stdout.Print("<<<<<<< ", t.labels[1], "\n")
	} else if t.mode == "A" {
		t.Stdout.Print("||||||| ", t.labels[1], "\n")
	}
	if t.mode == "A" {
		show(t.older, r.Base)
	}
	t.Stdout.Print("=======\n")
	show(t.yours, r.Theirs)
	t.Stdout.Print(">>>>>>> ", t.labels[2], "\n")
}

func (t *threeWay) merge(regions []textdiff.Region) {
	show := func(text textdiff.Text, r textdiff.Range) { _, _ = t.Stdout.Write(text.Lines(r)) }
	at := 0
	for _, r := range regions {
		show(t.mine, textdiff.Range{Start: at, End: r.Ours.Start})
		if at = r.Ours.End; r.Origin == textdiff.Theirs || !t.brackets() {
			show(t.yours, r.Theirs)
			continue
		}
		if r.Origin == textdiff.Conflict {
			t.Stdout.Print("<<<<<<< ", t.labels[0], "\n")
			show(t.mine, r.Ours)
		}
		t.conflict(r, show)
	}
	show(t.mine, textdiff.Range{Start: at, End: t.mine.Len()})
}

// script prints the commands with which ed would merge the changes into my file.
func (t *threeWay) script(regions []textdiff.Region) {
	dotted := false
	show := func(text textdiff.Text, r textdiff.Range) {
		for i := r.Start; i < r.End; i++ {
			if text.Line(i)[0] == '.' {
				dotted = true
				t.Stdout.Print(".")
			}
			t.Stdout.Print(string(chomp(text.Line(i))), "\n")
		}
	}
	finish := func(start, count int) {
		if t.Stdout.Print(".\n"); dotted {
			t.Stdout.Print(span(textdiff.Range{Start: start, End: start + count}, ","), `s/^\.//`, "\n")
		}
		dotted = false
	}
	for _, r := range slices.Backward(regions) {
		switch {
		case r.Origin == textdiff.Theirs || !t.brackets():
			t.Stdout.Print(span(r.Ours, ","), verb(textdiff.Edit{Old: r.Ours, New: r.Theirs}), "\n")
			if show(t.yours, r.Theirs); r.Theirs.Len() > 0 {
				finish(r.Ours.Start, r.Theirs.Len())
			}
		case r.Origin == textdiff.Both:
			t.conflicts = true
			t.Stdout.Printf("%da\n>>>>>>> %s\n.\n%da\n<<<<<<< %s\n", r.Ours.End, t.labels[2], r.Ours.Start, t.labels[1])
			show(t.older, r.Base)
			t.Stdout.Print("=======\n")
			finish(r.Ours.Start+1, r.Base.Len())
		default:
			t.Stdout.Printf("%da\n", r.Ours.End)
			t.conflict(r, show)
			finish(r.Ours.End+1, r.Base.Len()+1+r.Theirs.Len())
			t.Stdout.Printf("%da\n<<<<<<< %s\n.\n", r.Ours.Start, t.labels[0])
		}
	}
}
