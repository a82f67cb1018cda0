package diff

import (
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var sdiffSpec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... FILE1 FILE2\nShow two files side by side.",
	Status:        trouble,
	Options: []string{
		// Each is first called by the name that diff has for it.
		"ignore-case|i", "ignore-tab-expansion|E", "ignore-trailing-space|Z", "ignore-space-change|b", "ignore-all-space|W",
		"ignore-blank-lines|B", "ignore-matching-lines|I=RE", "strip-trailing-cr", "text|a", "width|w=NUM", "left-column|l",
		"suppress-common-lines|s", "expand-tabs|t", "tabsize=NUM", "minimal|d", "speed-large-files|H", "!o|output=FILE", "!diff-program=PROGRAM",
	},
}

func sdiff(ctx context.Context, c *command.Call) error {
	options, names, err := sdiffSpec.Parse(c)
	if err != nil {
		return err
	} else if len(names) != 2 {
		return wrongOperands(c, names, 2)
	}
	c.Name, c.Args = "diff", []string{"-y"}
	for _, o := range options {
		if c.Args = append(c.Args, "--"+o.Name); o.HasValue {
			c.Args = append(c.Args, o.Value)
		}
	}
	c.Args = append(c.Args, "--", names[0], names[1])
	return diff(ctx, c)
}

// decompressed runs program on what gzip makes of two files, or of one and its uncompressed namesake.
func decompressed(program string) command.Func {
	const script = `for f in "$1" "$2"; do [[ $f == - ]] || : <"$f" || exit 2; done
exec 5< <(gzip -cdfq -- "$1"); first=$!; exec 6< <(gzip -cdfq -- "$2"); second=$!
"$0" "${@:3}" -- /dev/fd/5 - <&6; status=$?
exec 5<&- 6<&-
for pid in $first $second; do wait $pid; (($? == 1)) && status=2; done
exit $status`
	return func(ctx context.Context, c *command.Call) error {
		n := 0
		for n < len(c.Args) && len(c.Args[n]) > 1 && c.Args[n][0] == '-' {
			n++
		}
		options, names := c.Args[:n], c.Args[n:]
		if n > 0 && options[0] == "--help" {
			return (&getopt.Spec{Usage: "[OPTION]... FILE1 [FILE2]\nRun " + program + ", with its options, on the content of files made by gzip."}).Help(c)
		} else if len(names) == 1 && strings.HasSuffix(names[0], ".gz") {
			names = []string{names[0], strings.TrimSuffix(names[0], ".gz")}
		} else if len(names) != 2 {
			return c.Fatal(trouble, "needs two files, or one whose name ends in .gz")
		}
		status, err := c.Run(ctx, command.Launch{Args: append([]string{"bash", "-c", script, program, names[0], names[1]}, options...)})
		return cmp.Or(err, error(command.Exit(status)))
	}
}
