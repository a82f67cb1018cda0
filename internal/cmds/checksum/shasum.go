package checksum

import (
	"context"
	"crypto/sha1" //nolint:gosec // shasum's default
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var shasumSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nPrint the SHA checksum of each FILE, or with -c check the files that it lists.",
	Options: []string{
		"a|algorithm=BITS", "b|binary", "c|check", "tag", "t|text", "ignore-missing", "quiet|q", "status|s", "strict", "w|warn", "!U|UNIVERSAL", "!0|01",
	},
	HelpLetter: 'h', VersionLetter: 'v',
}

type shaKind struct {
	bits    string
	digits  int
	newHash func() hash.Hash
}

var shaKinds = [...]shaKind{{"1", 40, sha1.New}, {"224", 56, sha256.New224}, {"256", 64, sha256.New}, {"384", 96, sha512.New384}, {"512", 128, sha512.New}}

func shasum(_ context.Context, c *command.Call) error {
	options, names, err := shasumSpec.Parse(c)
	if err != nil {
		return err
	}
	d, bits := &digester{call: c, guesses: true}, "1"
	for _, o := range options {
		if o.Name == "a" {
			bits, d.guesses = o.Value, false
		}
	}
	if bits == "512224" || bits == "512256" {
		return c.Unsupported("-a " + bits)
	} else if !d.choose(func(k shaKind) bool { return k.bits == bits }) {
		return shasumSpec.Fail(c, "Unrecognized algorithm")
	}
	if problem := d.configure(slices.DeleteFunc(options, func(o getopt.Option) bool { return o.Name == "a" })); problem != "" {
		return shasumSpec.Fail(c, "%s", problem)
	} else if d.check {
		return d.checkLists(names)
	}
	return gnu.EachInput(c, names, gnu.Messages{}, d.print)
}

func (d *digester) choose(fits func(shaKind) bool) bool {
	i := slices.IndexFunc(shaKinds[:], fits)
	if i >= 0 {
		d.algorithm, d.hash = "SHA"+shaKinds[i].bits, shaKinds[i].newHash()
	}
	return i >= 0
}

// guess takes the algorithm from a line of a list: from its tag, or from the length of its sum.
func (d *digester) guess(line string) {
	word, _, _ := strings.Cut(line, " ")
	d.choose(func(k shaKind) bool { return word == "SHA"+k.bits || len(word) == k.digits })
}
