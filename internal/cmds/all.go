// Package cmds is the table of native commands. Each family has a package below it.
package cmds

import (
	"maps"
	"slices"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/archive"
	"github.com/whelk-sh/whelk/internal/cmds/awk"
	"github.com/whelk-sh/whelk/internal/cmds/bc"
	"github.com/whelk-sh/whelk/internal/cmds/checksum"
	"github.com/whelk-sh/whelk/internal/cmds/column"
	"github.com/whelk-sh/whelk/internal/cmds/compress"
	"github.com/whelk-sh/whelk/internal/cmds/date"
	"github.com/whelk-sh/whelk/internal/cmds/dd"
	"github.com/whelk-sh/whelk/internal/cmds/diff"
	"github.com/whelk-sh/whelk/internal/cmds/dump"
	"github.com/whelk-sh/whelk/internal/cmds/expr"
	"github.com/whelk-sh/whelk/internal/cmds/fileinfo"
	"github.com/whelk-sh/whelk/internal/cmds/files"
	"github.com/whelk-sh/whelk/internal/cmds/filetype"
	"github.com/whelk-sh/whelk/internal/cmds/find"
	"github.com/whelk-sh/whelk/internal/cmds/grep"
	"github.com/whelk-sh/whelk/internal/cmds/jq"
	"github.com/whelk-sh/whelk/internal/cmds/launch"
	"github.com/whelk-sh/whelk/internal/cmds/ls"
	"github.com/whelk-sh/whelk/internal/cmds/merge"
	"github.com/whelk-sh/whelk/internal/cmds/patch"
	"github.com/whelk-sh/whelk/internal/cmds/paths"
	"github.com/whelk-sh/whelk/internal/cmds/recode"
	"github.com/whelk-sh/whelk/internal/cmds/reflow"
	"github.com/whelk-sh/whelk/internal/cmds/scripting"
	"github.com/whelk-sh/whelk/internal/cmds/sed"
	"github.com/whelk-sh/whelk/internal/cmds/sort"
	"github.com/whelk-sh/whelk/internal/cmds/system"
	"github.com/whelk-sh/whelk/internal/cmds/terminal"
	"github.com/whelk-sh/whelk/internal/cmds/text"
	"github.com/whelk-sh/whelk/internal/cmds/tree"
	"github.com/whelk-sh/whelk/internal/cmds/xargs"
	"github.com/whelk-sh/whelk/internal/cmds/yq"
)

func families() []command.List {
	return []command.List{
		// One line a family, in alphabetical order.
		archive.Commands(),
		awk.Commands(),
		bc.Commands(),
		checksum.Commands(),
		column.Commands(),
		compress.Commands(),
		date.Commands(),
		dd.Commands(),
		diff.Commands(),
		dump.Commands(),
		expr.Commands(),
		fileinfo.Commands(),
		files.Commands(),
		filetype.Commands(),
		find.Commands(),
		grep.Commands(),
		jq.Commands(),
		launch.Commands(),
		ls.Commands(),
		merge.Commands(),
		patch.Commands(),
		paths.Commands(),
		recode.Commands(),
		reflow.Commands(),
		scripting.Commands(),
		sed.Commands(),
		sort.Commands(),
		system.Commands(),
		terminal.Commands(),
		text.Commands(),
		tree.Commands(),
		xargs.Commands(),
		yq.Commands(),
	}
}

var table = sync.OnceValue(func() map[string]command.Command {
	byName := make(map[string]command.Command, 192)
	for _, family := range families() {
		for _, c := range family {
			byName[c.Name] = c
		}
	}
	return byName
})

// Native is the set of all native commands.
type Native struct{}

// Lookup returns the command called name.
func (Native) Lookup(name string) (command.Command, bool) {
	c, ok := table()[name]
	return c, ok
}

// Names lists the commands in order.
func (Native) Names() []string { return slices.Sorted(maps.Keys(table())) }
