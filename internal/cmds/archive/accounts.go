package archive

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/vfs"
)

type account struct {
	name string
	id   uint32
}

// Archives are made for other machines, so --owner and --group know accounts that the sandbox lacks, by Debian's fixed numbers.
var (
	wellKnownUsers  = []account{{"daemon", 1}, {"bin", 2}, {"sys", 3}, {"www-data", 33}, {"backup", 34}, {"nobody", 65534}}
	wellKnownGroups = []account{
		{"daemon", 1}, {"bin", 2}, {"sys", 3}, {"adm", 4}, {"www-data", 33}, {"backup", 34}, {"staff", 50}, {"users", 100}, {"nogroup", 65534},
	}
)

// accounts chooses the users, or the groups, that an archive records.
type accounts struct {
	forced    string // NAME, ID, NAME:ID or nothing
	wellKnown []account
	nameOf    func(*vfs.View, uint32) (string, bool)
	idOf      func(*vfs.View, string) (uint32, bool)
}

// describe is the name and number to store for a file that has this ID.
func (a *accounts) describe(v *vfs.View, id uint32) (string, int64) {
	name, digits, both := strings.Cut(a.forced, ":")
	if !both {
		digits = name
	}
	if n, err := strconv.ParseUint(digits, 10, 32); err == nil {
		if id = uint32(n); !both {
			name = ""
		}
	} else if known, ok := a.idOf(v, name); ok && name != "" {
		id = known
	} else if i := slices.IndexFunc(a.wellKnown, func(known account) bool { return known.name == name }); i >= 0 {
		id = a.wellKnown[i].id
	}
	if name != "" {
		return name, int64(id)
	} else if known, ok := a.nameOf(v, id); ok {
		return known, int64(id)
	} else if i := slices.IndexFunc(a.wellKnown, func(known account) bool { return known.id == id }); i >= 0 {
		return a.wellKnown[i].name, int64(id)
	}
	return "", int64(id)
}
