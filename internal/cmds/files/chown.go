package files

import (
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var chownSpec = getopt.Spec{
	Usage: "[OPTION]... OWNER[:GROUP] FILE...\nChange the owner and group of each FILE; for chgrp, name the group alone.",
	Options: []string{
		"c|changes", "f|silent|quiet", "v|verbose", "dereference", "h|no-dereference", "from=OWNER:GROUP", "no-preserve-root",
		"preserve-root", "reference=RFILE", "R|recursive", "H", "L", "P",
	},
}

// ownership is a user and a group, either of which may be -1 for none.
type ownership struct {
	uid, gid int
	text     string
}

func (o ownership) matches(info *vfs.Info) bool {
	return (o.uid < 0 || uint32(o.uid) == info.UID) && (o.gid < 0 || uint32(o.gid) == info.GID)
}

// of returns the parts of a file's ownership that o has.
func (o ownership) of(view *vfs.View, info *vfs.Info) ownership {
	var names []string
	if user, _ := gnu.UserName(view, info.UID); o.uid >= 0 {
		o.uid, names = int(info.UID), append(names, user)
	}
	if group, _ := gnu.GroupName(view, info.GID); o.gid >= 0 {
		o.gid, names = int(info.GID), append(names, group)
	}
	o.text = strings.Join(names, ":")
	return o
}

func parseOwnership(c *command.Call, text string) (ownership, error) {
	o := ownership{-1, -1, strings.TrimPrefix(text, ":")}
	user, group, both := strings.Cut(text, ":")
	if _, known := gnu.UserID(c.FS, user); !both && !known {
		user, group, both = strings.Cut(text, ".")
	}
	if user != "" {
		uid, ok := gnu.UserID(c.FS, user)
		if o.uid = int(uid); !ok {
			return o, c.Fatal(1, "invalid user: %s", gnu.Curly(text))
		}
		if both && group == "" {
			if gnu.IsDigit(user[0]) {
				return o, c.Fatal(1, "invalid spec: %s", gnu.Curly(text))
			}
			group, o.text = user, text+user // each account has a group of its own name
		}
	}
	if group != "" {
		gid, ok := gnu.GroupID(c.FS, group)
		if o.gid = int(gid); !ok {
			if c.Name == "chgrp" {
				text = group
			}
			return o, c.Fatal(1, "invalid group: %s", gnu.Curly(text))
		}
	}
	return o, nil
}

func chown(_ context.Context, c *command.Call) error { return changeOwners(c, "") }
func chgrp(_ context.Context, c *command.Call) error { return changeOwners(c, ":") }

// changeOwners reads the first operand after prefix.
func changeOwners(c *command.Call, prefix string) error {
	options, names, err := parse(c, &chownSpec, "missing operand")
	if err != nil {
		return err
	}
	var to ownership
	if reference := options.last("reference"); reference.HasValue {
		info, err := c.FS.Stat(reference.Value)
		if err != nil {
			return report(c, err, "failed to get attributes of %s", reference.Value)
		}
		to = ownership{uid: -len(prefix)}.of(c.FS, &info)
	} else if len(names) == 1 {
		return chownSpec.Fail(c, "missing operand after %s", gnu.Curly(names[0]))
	} else {
		to, err = parseOwnership(c, prefix+names[0])
		names = names[1:]
	}
	from, fromErr := parseOwnership(c, options.last("from").Value)
	if err := cmp.Or(err, fromErr); err != nil {
		return err
	}
	ch, follow := newChanger(c, options), filetree.Never
	links := options.last("h", "dereference").Name
	if ch.recursive {
		follow = filetree.Follow(strings.Index("PHL", options.last("H", "L", "P").Name))
	}
	if ch.recursive && follow == filetree.Never && links == "dereference" {
		return c.Fatal(1, "-R --dereference requires either -H or -L")
	}
	dereference := links != "h" && (!ch.recursive || follow != filetree.Never)
	return ch.walk(names, follow, func(e *filetree.Entry, _ *vfs.Info) error { return ch.changeOwner(e, from, to, dereference) })
}

func (ch *changer) changeOwner(e *filetree.Entry, from, to ownership, dereference bool) error {
	info, err := statOrLstat(e.Dir, e.Name, dereference)
	if err != nil {
		return ch.report(err, "cannot dereference %s", e.Path)
	}
	if from.matches(&info) && dereference {
		err = e.Dir.Chown(e.Name, to.uid, to.gid)
	} else if from.matches(&info) {
		err = e.Dir.Lchown(e.Name, to.uid, to.gid)
	}
	what, out := "ownership", ch.call.Stdout
	if to.uid < 0 && to.gid >= 0 {
		what = "group"
	}
	switch old := to.of(e.Dir, &info).text; {
	case err != nil:
		if ch.verbosity == "v" {
			defer out.Printf("failed to change %s of %s from %s to %s\n", what, gnu.Quote(e.Path), old, to.text)
		}
		return ch.report(err, "changing "+what+" of %s", e.Path)
	case ch.verbosity != "" && from.matches(&info) && !to.matches(&info):
		out.Printf("changed %s of %s from %s to %s\n", what, gnu.Quote(e.Path), old, to.text)
	case ch.verbosity == "v":
		out.Printf("%s of %s retained as %s\n", what, gnu.Quote(e.Path), old)
	}
	return nil
}
