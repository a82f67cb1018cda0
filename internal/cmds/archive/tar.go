package archive

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/tarfile"
	"github.com/whelk-sh/whelk/vfs"
)

var tarSpec = getopt.Spec{
	Usage:   "[OPTION]... [FILE]...\nCreate (-c), list (-t) or extract (-x) a tar archive.",
	Status:  64,
	Version: "(whelk, in the manner of GNU tar) 1.34",
	Options: []string{
		"c|create", "t|list", "x|extract|get", "r|append", "u|update", "d|diff|compare", "delete", "A|catenate|concatenate", "!test-label",
		"f|file=ARCHIVE", "force-local", "C|directory=DIR", "v|verbose", "O|to-stdout", "to-command=COMMAND", "ignore-command-error",
		"b|blocking-factor=BLOCKS", "B|read-full-records",
		"i|ignore-zeros", "H|format=FORMAT", "posix", "z|gzip|gunzip|ungzip", "j|bzip2", "J|xz", "zstd", "a|auto-compress",
		"no-auto-compress", "I|use-compress-program=PROG", "T|files-from=FILE", "add-file=FILE", "null", "no-null", "verbatim-files-from",
		"no-unquote", "exclude=PATTERN", "X|exclude-from=FILE", "exclude-vcs", "exclude-backups", "recursion", "no-recursion",
		"anchored", "no-anchored", "ignore-case", "no-ignore-case", "wildcards", "no-wildcards", "wildcards-match-slash",
		"no-wildcards-match-slash", "k|keep-old-files", "skip-old-files", "keep-newer-files", "overwrite", "overwrite-dir",
		"no-overwrite-dir", "U|unlink-first", "remove-files", "one-top-level[=DIR]", "ignore-failed-read", "owner=NAME", "group=NAME",
		"numeric-owner", "mode=CHANGES", "mtime=DATE", "clamp-mtime", "m|touch", "o", "no-same-owner", "p|preserve-permissions|same-permissions",
		"no-same-permissions", "delay-directory-restore", "sort=ORDER", "h|dereference", "hard-dereference", "one-file-system",
		"newer-mtime=DATE", "N|newer|after-date=DATE", "P|absolute-names", "strip-components=NUMBER", "transform|xform=EXPRESSION",
		"show-transformed-names|show-stored-names", "full-time", "utc", "totals", "warning=KEYWORD", "quoting-style=STYLE",
		"no-acls", "no-selinux", "no-xattrs", "n|seek", "no-seek", "S|sparse",
		"acls", "selinux", "xattrs", "!same-owner", "!Z|compress|uncompress", "!lzip", "!lzma", "!lzop", "!g|listed-incremental=FILE",
		"!G|incremental", "occurrence[=NUMBER]", "exclude-caches", "exclude-caches-all", "exclude-caches-under", "!exclude-ignore=FILE",
		"exclude-ignore-recursive=FILE", "exclude-tag=FILE", "exclude-tag-all=FILE", "exclude-tag-under=FILE", "exclude-vcs-ignores",
		"!keep-directory-symlink", "!recursive-unlink", "!W|verify", "atime-preserve[=METHOD]", "!group-map=FILE",
		"!owner-map=FILE", "!s|preserve-order|same-order", "!M|multi-volume", "!L|tape-length=NUMBER", "!F|info-script=NAME",
		"record-size=NUMBER", "pax-option=KEYWORDS", "!V|label=TEXT", "!old-archive|portability", "!backup[=CONTROL]", "!suffix=STRING",
		"!K|starting-file=MEMBER", "!checkpoint[=NUMBER]", "!checkpoint-action=ACTION", "!index-file=FILE", "!l|check-links",
		"!R|block-number", "!show-omitted-dirs", "!w|interactive|confirmation", "!check-device", "!no-check-device", "!hole-detection=METHOD",
		"!level=NUMBER", "!sparse-version=VERSION", "!no-verbatim-files-from", "!unquote", "!no-ignore-command-error",
		"!no-delay-directory-restore", "!xattrs-exclude=MASK", "!xattrs-include=MASK", "!new-volume-script=NAME", "!rmt-command=COMMAND",
		"!rsh-command=COMMAND", "!volno-file=FILE", "!quote-chars=STRING", "!no-quote-chars=STRING", "!show-defaults",
		"!show-snapshot-field-ranges", "!restrict", "!usage",
	},
}

// tarRun is one run of tar.
type tarRun struct {
	*command.Call
	options     map[string]string
	operation   string
	compression codec.Format
	level       int
	format      tarfile.Format
	strip       int
	occurrence  int // the only copy of each member that is wanted, or 0
	recordSize  int64
	verbosity   int
	times       map[string]time.Time // by option
	mode        gnu.ModeChange
	transforms  []transform
	quoting     gnu.Style

	operands []operand
	dirs     []string // every -C, in order
	excluded []pattern
	tags     []tag
	ignores  []ignoreFile

	listing    *command.Output
	ownerWidth int
	warned     map[string]bool
	status     int
}

// operand is a name, with the state of the options that stood before it.
type operand struct {
	name           string
	dirs, excluded int // how many of each apply
	matching       matching
	flat           bool
}

func (t *tarRun) has(option string) bool {
	_, ok := t.options[option]
	return ok
}

func (t *tarRun) usage(format string, args ...any) error {
	t.Warn(format, args...)
	t.Stderr.Print("Try 'tar --help' or 'tar --usage' for more information.\n")
	return command.Exit(2)
}

// fail reports a problem with one file, unless it must end the command.
func (t *tarRun) fail(name, action string, err error) error {
	if err == nil || command.Stops(err) {
		return err
	}
	t.Warn("%s: %s: %v", t.quote(name), action, err)
	t.status = 2
	return nil
}

func (t *tarRun) fatal(name, action string, err error) error {
	if err := t.fail(name, action, err); err != nil {
		return err
	}
	return t.Fatal(2, "Error is not recoverable: exiting now")
}

func (t *tarRun) quote(name string) string {
	if t.quoting == gnu.Escape { // unlike ls, tar leaves spaces alone
		return strings.ReplaceAll(t.quoting.Quote(name, t.UTF8()), `\ `, " ")
	}
	return t.quoting.Quote(name, t.UTF8())
}

// modernise rewrites "tar cf A" as "tar -c -f A".
func modernise(args []string) (result []string) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	rest := args[1:]
	for _, letter := range args[0] {
		if result = append(result, "-"+string(letter)); strings.ContainsRune("bfgCFHIKLNTVX", letter) && len(rest) > 0 {
			result, rest = append(result, rest[0]), rest[1:]
		}
	}
	return append(result, rest...)
}

func tar(_ context.Context, c *command.Call) error {
	t := &tarRun{
		Call: c, options: map[string]string{"f": "-"}, times: map[string]time.Time{}, warned: map[string]bool{},
		recordSize: 20 * tarfile.BlockSize, quoting: gnu.Escape, listing: c.Stdout, ownerWidth: 19,
	}
	err := t.parse()
	switch {
	case err != nil:
	case t.operation == "":
		err = t.usage("You must specify one of the '-Acdtrux', '--delete' or '--test-label' options")
	case t.has("clamp-mtime") && !t.has("mtime"):
		err = t.usage("--clamp-mtime needs a date specified using --mtime")
	case t.has("one-top-level") && t.creates():
		err = t.usage("--one-top-level is only for reading an archive")
	case t.has("o") && t.creates():
		err = c.Unsupported("the V7 format of -o")
	case t.occurrence > 0 && t.creates():
		err = t.usage("'--occurrence' cannot be used with '-%s'", t.operation)
	case t.occurrence > 0 && len(t.operands) == 0:
		err = t.usage("--occurrence is meaningless without a file list")
	case t.operation == "x" && (t.has("acls") || t.has("selinux") || t.has("xattrs")):
		err = c.Unsupported("restoring extended attributes")
	case t.creates():
		err = t.create()
	default:
		err = t.read()
	}
	if _, damaged := errors.AsType[tarfile.FormatError](err); damaged || codec.IsDataError(err) {
		if c.Warn("%v", err); !errors.Is(err, tarfile.ErrNotTar) {
			return c.Fatal(2, "Error is not recoverable: exiting now")
		}
		err, t.status = nil, 2
	}
	switch {
	case err != nil && !command.Stops(err):
		return t.fatal(t.options["f"], map[bool]string{false: "Cannot read", true: "Cannot write"}[t.creates()], err)
	case err != nil:
		return err
	case t.status == 2:
		c.Warn("Exiting with failure status due to previous errors")
	}
	return command.Exit(t.status)
}

func (t *tarRun) creates() bool {
	return t.operation == "c" || t.operation == "r" || t.operation == "u" || t.operation == "A"
}

func (t *tarRun) parse() error {
	options, names, err := tarSpec.ParseArgs(t.Call, modernise(t.Args))
	if err != nil {
		return err
	}
	state, taken := operand{matching: matching{}}, 0
	add := func(name string) error {
		state.name, state.dirs, state.excluded = name, len(t.dirs), len(t.excluded)
		t.operands = append(t.operands, state)
		return t.Meter.Reserve(160 + len(name))
	}
	var idle []getopt.Option // that would only affect later names
	for _, o := range append(options, getopt.Option{Operands: len(names)}) {
		for ; taken < o.Operands && err == nil; taken++ {
			err, idle = add(names[taken]), nil
		}
		if err != nil {
			return err
		}
		switch t.options[o.Name] = o.Value; o.Name {
		case "add-file":
			err, idle = add(o.Value), nil
		case "T":
			err, idle = t.eachLine(o.Value, t.has("null"), t.listReader(add)), nil
		case "no-null":
			delete(t.options, "null")
		case "C":
			t.dirs, idle = append(t.dirs, o.Value), append(idle, o)
		case "exclude":
			err, idle = t.exclude(state.matching, o.Value), append(idle, o)
		case "X":
			err = t.eachLine(o.Value, false, func(line string) error { return t.exclude(state.matching, strings.TrimRight(line, " \t\r")) })
			idle = append(idle, o)
		case "exclude-vcs":
			err = t.exclude(matching{}, strings.Fields(versionControlFiles)...)
		case "exclude-backups":
			err = t.exclude(matching{}, ".#*", "*~", "#*#")
		case "recursion", "no-recursion":
			state.flat = o.Name != "recursion"
		default:
			state.matching.set(o.Name)
			err = t.apply(o)
		}
	}
	if t.creates() && len(t.operands) > 0 && len(idle) > 0 {
		t.Warn("The following options were used after any non-optional arguments in archive create or update mode.  These options are positional and affect only arguments that follow them.  Please, rearrange them properly.")
		for _, o := range idle {
			t.Warn("%s %s has no effect", map[string]string{"C": "-C", "X": "--exclude-from", "exclude": "--exclude"}[o.Name], gnu.Curly(o.Value))
		}
		t.status = 2
	}
	return err
}

// listReader returns what takes each line of --files-from, in which -C may stand among the names.
func (t *tarRun) listReader(add func(name string) error) func(line string) error {
	if t.has("null") || t.has("verbatim-files-from") {
		return add
	}
	wantsDir := false
	return func(line string) error {
		option := strings.TrimSpace(line)
		switch {
		case option == "-C" && !wantsDir:
			wantsDir = true
			return nil
		case wantsDir:
			wantsDir = false
		case strings.HasPrefix(option, "-C"):
			line = strings.TrimSpace(option[len("-C"):])
		case strings.HasPrefix(option, "--directory="):
			line = option[len("--directory="):]
		case strings.HasPrefix(option, "-"):
			return t.Unsupported(option + " in a list of files")
		default:
			return add(line)
		}
		t.dirs = append(t.dirs, line)
		return t.Meter.Reserve(32)
	}
}

const versionControlFiles = `CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch}
	=RELEASE-ID =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs`

func (t *tarRun) eachLine(name string, null bool, visit func(string) error) error {
	in, err := t.Open(name)
	if err != nil {
		return t.fatal(name, "Cannot open", err)
	}
	data, err := in.ReadAll()
	for line := range strings.SplitSeq(gnu.View(data), string(gnu.Terminator(null))) {
		if line != "" && err == nil {
			err = visit(line)
		}
	}
	return err
}

func (t *tarRun) apply(o getopt.Option) (err error) {
	switch o.Name {
	case "c", "t", "x", "r", "u", "A", "d", "delete":
		if t.operation != "" && t.operation != o.Name {
			return t.usage("You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option")
		}
		if t.operation = o.Name; o.Name == "t" {
			t.verbosity++
		}
	case "v":
		t.verbosity++
	case "utc":
		t.verbosity = 2
	case "z", "j", "J", "zstd":
		t.compression = map[string]codec.Format{"z": codec.Gzip, "j": codec.Bzip2, "J": codec.XZ, "zstd": codec.Zstd}[o.Name]
	case "no-auto-compress":
		delete(t.options, "a")
	case "no-same-permissions":
		delete(t.options, "p")
	case "I":
		return t.useProgram(o.Value)
	case "posix", "acls", "selinux", "xattrs": // files here have no extended attributes to store
		t.format = tarfile.PAX
	case "pax-option":
		for keyword := range strings.SplitSeq(o.Value, ",") {
			// These ask for what is always done, and are the usual recipe for a reproducible archive.
			if keyword != "delete=atime" && keyword != "delete=ctime" && keyword != "exthdr.name=%d/PaxHeaders/%f" {
				return t.Unsupported("--pax-option=" + keyword)
			}
		}
	case "exclude-caches", "exclude-caches-under", "exclude-caches-all", "exclude-tag", "exclude-tag-under", "exclude-tag-all":
		t.tags = append(t.tags, tagOf(o))
	case "exclude-ignore-recursive":
		t.ignores = append(t.ignores, ignoreFile{name: o.Value})
	case "exclude-vcs-ignores":
		t.ignores = append(t.ignores, ignoreFile{name: ".gitignore", comments: true})
	case "occurrence":
		if t.occurrence, err = strconv.Atoi(cmp.Or(o.Value, "1")); err != nil || t.occurrence < 0 {
			return t.usage("%s: Invalid number", o.Value)
		}
	case "record-size":
		if t.recordSize, err = gnu.ParseSize(o.Value, "bk"); err != nil || t.recordSize == 0 || t.recordSize >= tarfile.BlockSize<<16 {
			return t.usage("%s: Invalid record size", o.Value)
		} else if t.recordSize%tarfile.BlockSize != 0 {
			return t.usage("Record size must be a multiple of 512.")
		}
	case "H":
		formats := map[string]tarfile.Format{"gnu": tarfile.GNU, "oldgnu": tarfile.GNU, "ustar": tarfile.USTAR, "pax": tarfile.PAX, "posix": tarfile.PAX}
		var ok bool
		if t.format, ok = formats[o.Value]; !ok {
			return t.Unsupported("--format=" + o.Value)
		}
	case "b":
		n, err := strconv.ParseUint(o.Value, 10, 16)
		if t.recordSize = int64(n) * tarfile.BlockSize; err != nil || n == 0 {
			return t.usage("%s: Invalid blocking factor", o.Value)
		}
	case "strip-components":
		if t.strip, err = strconv.Atoi(o.Value); err != nil || t.strip < 0 {
			return t.usage("%s: Invalid number of elements", o.Value)
		}
	case "mode":
		var ok bool
		if t.mode, ok = gnu.ParseMode(o.Value); !ok {
			return t.usage("Invalid mode given on option")
		}
	case "mtime", "newer-mtime", "N":
		return t.readTime(o)
	case "sort":
		if o.Value != "name" && o.Value != "none" {
			return t.Unsupported("--sort=" + o.Value)
		}
	case "quoting-style":
		name, err := tarSpec.Choose(t.Call, o.Name, o.Value, gnu.StyleNames()...)
		t.quoting = gnu.Style(name)
		return err
	case "transform":
		return t.addTransforms(o.Value)
	}
	return nil
}

// useProgram takes a compressor that we have, with a level or a number of threads at most.
func (t *tarRun) useProgram(line string) error {
	words := strings.Fields(line)
	for i, word := range words {
		level, err := strconv.Atoi(cmp.Or(map[string]string{"--fast": "-1", "--best": "-9"}[word], strings.TrimRight(word, "en")))
		switch {
		case i == 0:
			name := strings.NewReplacer("pigz", "gzip", "gunzip", "gzip", "pbzip2", "bzip2", "un", "", "zstdmt", "zstd").Replace(gnu.Base(word))
			t.compression = codec.Format(name)
		case err == nil && level < 0:
			t.level = -level
		case !slices.Contains([]string{"-n", "--no-name", "-d", "-q", "-e", "--ultra"}, word) && !strings.HasPrefix(word, "-T") && !strings.HasPrefix(word, "--threads="):
			return t.Unsupported("-I " + line)
		}
	}
	if !slices.Contains([]codec.Format{codec.Gzip, codec.Bzip2, codec.XZ, codec.Zstd}, t.compression) {
		return t.Unsupported("-I " + line)
	}
	return nil
}

func (t *tarRun) readTime(o getopt.Option) error {
	if strings.HasPrefix(o.Value, "/") || strings.HasPrefix(o.Value, ".") {
		info, err := t.FS.Stat(o.Value)
		if t.times[o.Name] = info.Mtime; err != nil {
			return t.fatal(o.Value, "Cannot stat", err)
		}
		return nil
	}
	when, ok := dates.Parse(o.Value, t.Shell.Now().In(dates.ZoneOf(t.Call)))
	if t.times[o.Name] = when; !ok {
		return t.usage("Unknown date format %s", gnu.Curly(o.Value))
	}
	return nil
}

// enter follows the -C options from one count of them to another.
func (t *tarRun) enter(from, to int) error {
	for _, dir := range t.dirs[from:to] {
		if err := t.FS.Chdir(dir); err != nil {
			return t.fatal(dir, "Cannot open", err)
		}
	}
	return nil
}

// relative drops the part of a name that would lead out of the directory it is extracted in.
func (t *tarRun) relative(name, kind string) string {
	if t.has("P") {
		return name
	}
	rest := name
	if at := strings.LastIndex("/"+name+"/", "/../"); at >= 0 {
		rest = name[at+2:]
	}
	rest = strings.TrimLeft(rest, "/")
	if prefix := name[:len(name)-len(rest)]; prefix != "" && !t.warned[prefix+kind] && len(t.warned) < 100 {
		t.warned[prefix+kind] = true
		t.Warn("Removing leading `%s' from %s", prefix, kind)
	}
	if rest == "" {
		return "."
	}
	return rest
}

// show lists a member under name.
func (t *tarRun) show(h *tarfile.Header, name string) error {
	if t.verbosity < 2 {
		if t.verbosity == 1 {
			t.listing.Print(t.quote(name), "\n")
		}
		return t.listing.Err()
	}
	user, group, size := h.User, h.Group, strconv.FormatInt(h.Size, 10)
	if user == "" || t.has("numeric-owner") {
		user = strconv.FormatInt(h.UID, 10)
	}
	if group == "" || t.has("numeric-owner") {
		group = strconv.FormatInt(h.GID, 10)
	}
	link := ""
	switch h.Type {
	case tarfile.Symlink:
		link = " -> " + t.quote(h.Link)
	case tarfile.HardLink:
		link = " link to " + t.quote(h.Link)
	case tarfile.Char, tarfile.Block:
		size = strconv.FormatInt(h.Major, 10) + "," + strconv.FormatInt(h.Minor, 10)
	}
	zone, layout := dates.ZoneOf(t.Call), "2006-01-02 15:04"
	if t.has("utc") {
		zone = time.UTC
	}
	if t.has("full-time") {
		layout += ":05.999999999"
	}
	owner := user + "/" + group
	t.ownerWidth = max(t.ownerWidth, min(len(owner)+1+len(size), 100))
	t.listing.Printf("%c%s %s %*s %s %s%s\n", "-hlcbdp?"[min(h.Type-'0', 7)], vfs.Mode(h.Mode).String()[1:],
		owner, t.ownerWidth-len(owner)-1, size, h.Mtime.In(zone).Format(layout), t.quote(name), link)
	return t.listing.Err()
}
