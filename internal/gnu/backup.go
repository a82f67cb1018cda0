package gnu

import (
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// NumberedBackup returns the next name of the form path.~N~, and whether it is the first.
func NumberedBackup(c *command.Call, path string) (name string, first bool, err error) {
	entries, _ := c.FS.ReadDir(Dir(path)) // then making the backup fails too, or there is no number to avoid
	var highest uint64
	prefix := Base(path) + ".~"
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name, prefix); ok && strings.HasSuffix(rest, "~") {
			if n, err := strconv.ParseUint(rest[:len(rest)-1], 10, 63); err == nil {
				highest = max(highest, n)
			}
		}
	}
	return path + ".~" + strconv.FormatUint(highest+1, 10) + "~", highest == 0, c.Meter.Work(100 * len(entries))
}
