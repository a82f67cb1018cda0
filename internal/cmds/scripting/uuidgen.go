package scripting

import (
	"context"
	"crypto/md5"  //nolint:gosec // RFC 9562 names it
	"crypto/sha1" //nolint:gosec // RFC 9562 names it
	"encoding/hex"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var uuidgenSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage:   "[OPTION]...\nPrint a UUID: a random one, or the hash of a name.",
	Options: []string{"r|random", "m|md5", "s|sha1", "n|namespace=UUID", "N|name=NAME", "!t|time", "!x|hex"},
}

func uuidgen(_ context.Context, c *command.Call) error {
	options, operands, err := uuidgenSpec.Parse(c)
	if err != nil {
		return err
	}
	set, version := map[string]string{}, byte(4)
	for _, o := range options {
		if set[o.Name] = o.Value; !o.HasValue {
			version = map[string]byte{"m": 3, "r": 4, "s": 5}[o.Name]
		}
	}
	name, named := set["N"]
	if digit, ok := map[string]string{"@dns": "0", "@url": "1", "@oid": "2", "@x500": "4"}[set["n"]]; ok {
		set["n"] = "6ba7b81" + digit + "-9dad-11d1-80b4-00c04fd430c8"
	}
	id, err := hex.DecodeString(strings.ReplaceAll(set["n"], "-", ""))
	switch {
	case len(operands) > 0:
		return uuidgenSpec.Fail(c, "bad usage")
	case named != (version != 4) || named != (set["n"] != ""):
		return uuidgenSpec.Fail(c, "--namespace, --name and one of --md5 and --sha1 go together")
	case named && (err != nil || len(id) != 16):
		return uuidgenSpec.Fail(c, "invalid uuid for namespace: '%s'", set["n"])
	case version == 3:
		sum := md5.Sum(append(id, name...)) //nolint:gosec // as above
		id = sum[:]
	case version == 5:
		sum := sha1.Sum(append(id, name...)) //nolint:gosec // as above
		id = sum[:]
	default:
		id = make([]byte, 16)
		if _, err := io.ReadFull(c.Shell.Random(), id); err != nil {
			return err
		}
	}
	id[6], id[8] = id[6]&0x0f|version<<4, id[8]&0x3f|0x80
	c.Stdout.Printf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	return nil
}
