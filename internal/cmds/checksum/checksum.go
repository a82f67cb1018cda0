// Package checksum has the commands that digest and encode files.
package checksum

import (
	"context"
	"crypto/md5"  //nolint:gosec // md5sum is asked for by name
	"crypto/sha1" //nolint:gosec // and so is sha1sum
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "base64", Run: encode64}, digestCommand("MD5", md5.New), digestCommand("SHA1", sha1.New),
		digestCommand("SHA224", sha256.New224), digestCommand("SHA256", sha256.New),
		digestCommand("SHA384", sha512.New384), digestCommand("SHA512", sha512.New), {Name: "shasum", Run: shasum},
	}
}

var digestSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nPrint the checksum of each FILE, or with -c check the files that it lists.",
	Options: []string{"b|binary", "c|check", "tag", "t|text", "z|zero", "ignore-missing", "quiet", "status", "strict", "w|warn"},
}

type digester struct {
	call      *command.Call
	algorithm string
	hash      hash.Hash
	guesses   bool // each line of a list may have its own algorithm

	reading                                      string // the last of the options b and t
	verbosity                                    string // the last of quiet, status and w
	check, tagged, zero, ignoreMissing, isStrict bool
}

func digestCommand(algorithm string, newHash func() hash.Hash) command.Command {
	return command.Command{Name: strings.ToLower(algorithm) + "sum", Run: func(_ context.Context, c *command.Call) error {
		options, names, err := digestSpec.Parse(c)
		if err != nil {
			return err
		}
		d := &digester{call: c, algorithm: algorithm, hash: newHash()}
		if problem := d.configure(options); problem != "" {
			return digestSpec.Fail(c, "%s", problem)
		}
		if d.check {
			return d.checkLists(names)
		}
		return gnu.EachInput(c, names, gnu.Messages{}, d.print)
	}}
}

func (d *digester) configure(options []getopt.Option) (problem string) {
	checkOnly := ""
	for _, option := range options {
		switch name := option.Name; name {
		case "b", "t":
			d.reading = name
		case "c":
			d.check = true
		case "tag":
			d.tagged, d.reading = true, "b"
		case "z":
			d.zero = true
		case "ignore-missing":
			d.ignoreMissing, checkOnly = true, name
		case "strict":
			d.isStrict, checkOnly = true, name
		default:
			d.verbosity, checkOnly = name, strings.Replace(name, "w", "warn", 1)
		}
	}
	switch {
	case d.tagged && d.reading == "t":
		return "--tag does not support --text mode"
	case d.check && d.zero:
		return "the --zero option is not supported when verifying checksums"
	case d.check && d.tagged:
		return "the --tag option is meaningless when verifying checksums"
	case d.check && d.reading != "":
		return "the --binary and --text options are meaningless when verifying checksums"
	case !d.check && checkOnly != "":
		return "the --" + checkOnly + " option is meaningful only when verifying checksums"
	}
	return ""
}

func (d *digester) sum(in *command.Input) (string, error) {
	d.hash.Reset()
	err := gnu.Copy(d.hash, in)
	return hex.EncodeToString(d.hash.Sum(nil)), err
}

// escapeName returns a backslash as the mark if it changed the name.
func escapeName(name string) (mark, escaped string) {
	if !strings.ContainsAny(name, "\\\n\r") {
		return "", name
	}
	return `\`, strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(name)
}

func (d *digester) print(in *command.Input, name string) error {
	sum, err := d.sum(in)
	if err != nil {
		return err
	}
	out, mark := d.call.Stdout, ""
	if !d.zero {
		mark, name = escapeName(name)
	}
	switch {
	case d.tagged:
		out.Print(mark, d.algorithm, " (", name, ") = ", sum)
	case d.reading == "b":
		out.Print(mark, sum, " *", name)
	default:
		out.Print(mark, sum, "  ", name)
	}
	return out.WriteByte(gnu.Terminator(d.zero))
}
