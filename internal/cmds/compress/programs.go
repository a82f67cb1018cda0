// Package compress has gzip, bzip2, xz, zstd and their relatives.
package compress

import (
	"context"
	"slices"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/getopt"
)

// Commands lists the family.
func Commands() command.List {
	as := func(format codec.Format, implied ...string) command.Func {
		return func(_ context.Context, c *command.Call) error { return run(c, describe(format, implied), implied) }
	}
	return command.List{
		{Name: "gzip", Run: as(codec.Gzip)}, {Name: "gunzip", Run: as(codec.Gzip, "d")}, {Name: "zcat", Run: as(codec.Gzip, "d", "c")},
		{Name: "bzip2", Run: as(codec.Bzip2)}, {Name: "bunzip2", Run: as(codec.Bzip2, "d")}, {Name: "bzcat", Run: as(codec.Bzip2, "d", "c")},
		{Name: "xz", Run: as(codec.XZ)}, {Name: "unxz", Run: as(codec.XZ, "d")}, {Name: "xzcat", Run: as(codec.XZ, "d", "c")},
		{Name: "zstd", Run: as(codec.Zstd)}, {Name: "unzstd", Run: as(codec.Zstd, "d")}, {Name: "zstdcat", Run: as(codec.Zstd, "d", "c", "f")},
		{Name: "zless", Run: as(codec.Gzip, "d", "c", "f")}, {Name: "zmore", Run: as(codec.Gzip, "d", "c", "f")},
	}
}

// A problem is a message about a file, whose name it takes, and the status that it gives.
type problem struct {
	status int
	format string
}

// program is how one of the four differs from the others.
type program struct {
	format   codec.Format
	spec     getopt.Spec
	suffixes []string // pairs: a compressed file's, and what replaces it; the first is the one written
	stdin    string

	missing, directory, irregular, linked, hasSuffix, noSuffix, exists problem
	notFormat, truncated, corrupt, trailing                            problem
}

func describe(format codec.Format, implied []string) *program {
	purpose := []string{"Compress each FILE with ", "Decompress each FILE made by ", "Print the content of each FILE made by "}[min(len(implied), 2)]
	p := &program{
		format: format, stdin: "(stdin)",
		spec: getopt.Spec{
			Usage:      "[OPTION]... [FILE]...\n" + purpose + string(format) + ".",
			Options:    []string{"c|stdout|to-stdout", "d|decompress|uncompress", "f|force", "k|keep", "q|quiet", "t|test", "v|verbose", "#", "fast", "best"},
			HelpLetter: 'h', VersionLetter: 'V',
		},
		missing: problem{1, "%s: %v"},
	}
	options := func(more ...string) { p.spec.Options = slices.Concat(p.spec.Options, more) }
	switch format {
	case codec.Gzip:
		options("l|list", "n|no-name", "N|name", "r|recursive", "S|suffix=SUF", "synchronous", "!rsyncable", "!L|license", "!a|ascii")
		p.stdin, p.suffixes = "stdin", []string{".gz", "", ".tgz", ".tar", ".taz", ".tar", ".z", "", "-gz", "", "-z", "", "_z", ""}
		p.directory, p.irregular = problem{2, "%s is a directory -- ignored"}, problem{2, "%s is not a directory or a regular file - ignored"}
		p.linked, p.exists = problem{2, "%s has other links -- file ignored"}, problem{2, "%s already exists;\tnot overwritten"}
		p.hasSuffix, p.noSuffix = problem{0, "%s already has %s suffix -- unchanged"}, problem{2, "%s: unknown suffix -- ignored"}
		p.notFormat, p.truncated = problem{1, "%s: not in gzip format"}, problem{1, "%s: unexpected end of file"}
		p.corrupt, p.trailing = problem{1, "%s: %v"}, problem{2, "%s: decompression OK, trailing garbage ignored"}
	case codec.Bzip2:
		options("z|compress", "s|small", "!L|license")
		p.suffixes, p.missing = []string{".bz2", "", ".bz", "", ".tbz2", ".tar", ".tbz", ".tar"}, problem{1, "Can't open input file %s: %v."}
		p.directory, p.irregular = problem{1, "Input file %s is a directory."}, problem{1, "Input file %s is not a normal file."}
		p.linked, p.exists = problem{1, "Input file %s has other links."}, problem{1, "Output file %s already exists."}
		p.hasSuffix, p.noSuffix = problem{1, "Input file %s already has %s suffix."}, problem{0, "Can't guess original name for %[1]s -- using %[1]s.out"}
		p.notFormat, p.truncated = problem{2, "%s is not a bzip2 file."}, problem{2, "%s: file ends unexpectedly"}
		p.corrupt, p.trailing = problem{2, "%s: %v"}, problem{0, "%s: trailing garbage after EOF ignored"}
	case codec.XZ:
		options("z|compress", "e|extreme", "T|threads=NUM", "S|suffix=SUF", "F|format=FMT", "C|check=CHECK", "Q|no-warn", "no-sparse",
			"!l|list", "!single-stream", "!files[=FILE]", "!files0[=FILE]", "!ignore-check", "!block-size=SIZE", "!block-list=SIZES",
			"!flush-timeout=TIMEOUT", "!M|memlimit|memory=LIMIT", "!lzma1[=OPTS]", "!lzma2[=OPTS]", "!x86[=OPTS]", "!delta[=OPTS]", "!robot",
			"!memlimit-compress=LIMIT", "!memlimit-decompress=LIMIT", "!memlimit-mt-decompress=LIMIT", "!no-adjust", "!arm[=OPTS]", "!armthumb[=OPTS]",
			"!arm64[=OPTS]", "!powerpc[=OPTS]", "!ia64[=OPTS]", "!sparc[=OPTS]", "!info-memory", "!H|long-help")
		p.suffixes = []string{".xz", "", ".txz", ".tar"}
		p.directory, p.irregular = problem{2, "%s: Is a directory, skipping"}, problem{2, "%s: Not a regular file, skipping"}
		p.linked, p.exists = problem{2, "%s: Input file has more than one hard link, skipping"}, problem{1, "%s: File exists"}
		p.hasSuffix, p.noSuffix = problem{2, "%s: File already has `%s' suffix, skipping"}, problem{2, "%s: Filename has an unknown suffix, skipping"}
		p.notFormat, p.truncated = problem{1, "%s: File format not recognized"}, problem{1, "%s: Unexpected end of input"}
		p.corrupt = problem{1, "%s: %v"}
	case codec.Zstd:
		options("z|compress", "o=FILE", "rm", "r", "T|threads=NUM", "single-thread", "ultra", "long[=NUM]", "no-progress", "C|check", "F|format=FMT",
			"!l|list", "!D=DICT", "!no-check", "!adapt", "!rsyncable", "!patch-from=FILE", "!train", "!b", "!M|memory=LIMIT",
			"!filelist=LIST", "!output-dir-flat=DIR", "!output-dir-mirror=DIR", "!exclude-compressed", "!H", "!S", "!trace=FILE",
			"!auto-threads=HOW", "!stream-size=SIZE", "!size-hint=SIZE", "!target-compressed-block-size=SIZE", "!train-cover[=OPTS]",
			"!train-fastcover[=OPTS]", "!train-legacy[=OPTS]", "!maxdict=SIZE", "!priority=HOW", "!no-dictID", "!dictID=ID", "!B=SIZE", "!e=LEVEL", "!i=SECONDS")
		p.spec.Options[slices.Index(p.spec.Options, "fast")] = "fast[=NUM]"
		p.stdin, p.suffixes, p.missing = `/*stdin*\`, []string{".zst", "", ".tzst", ".tar"}, problem{1, "can't stat %s : %v -- ignored "}
		p.directory, p.irregular = problem{1, "%s is a directory -- ignored "}, problem{1, "%s is not a regular file -- ignored "}
		p.noSuffix, p.exists = problem{1, "%s: unknown suffix (.zst/.tzst expected); name the output with -o"}, problem{1, "%s already exists; not overwritten  "}
		p.notFormat, p.truncated = problem{1, "%s: unsupported format "}, problem{1, "%s: unexpected end of file "}
		p.corrupt = problem{1, "%s: %v"}
	}
	return p
}
