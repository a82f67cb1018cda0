package files

import (
	"cmp"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// placement is the operands of cp, mv, ln or install: sources, and a directory or one file to put them.
type placement struct {
	sources     []string
	target      string
	inDirectory bool
}

// place reads the operands, under the options -t and -T. The target is examined with stat.
func place(c *command.Call, spec *getopt.Spec, options given, operands []string, stat func(string) (vfs.Info, error)) (p placement, err error) {
	last := len(operands) - 1
	format := "target %s"
	switch {
	case options.has("t") && options.has("T"):
		return p, c.Fatal(1, "cannot combine --target-directory (-t) and --no-target-directory (-T)")
	case options.has("t"):
		p, format = placement{sources: operands, target: options.last("t").Value}, "target directory %s"
	case last == 0:
		return p, spec.Fail(c, "missing destination file operand after %s", gnu.Quote(operands[0]))
	case options.has("T") && last > 1:
		return p, spec.Fail(c, "extra operand %s", gnu.Quote(operands[2]))
	default:
		if p = (placement{sources: operands[:last], target: operands[last]}); options.has("T") {
			return p, nil
		}
	}
	info, err := stat(p.target)
	if p.inDirectory = info.Mode.IsDir(); p.inDirectory || len(p.sources) == 1 && !options.has("t") {
		return p, nil
	}
	return p, cmp.Or(report(c, cmp.Or(err, error(vfs.ENOTDIR)), format, p.target), error(command.Exit(1)))
}

func (p *placement) destination(source string) string {
	if !p.inDirectory {
		return p.target
	}
	base := strings.TrimPrefix(gnu.Base(source), "/")
	if base == ".." {
		base = "."
	}
	return gnu.Join(gnu.TrimSlashes(p.target), base)
}

// backups says what becomes of a file that is about to be replaced. The zero value keeps none.
type backups struct {
	method string // simple, numbered or existing
	suffix string
}

func parseBackups(c *command.Call, spec *getopt.Spec, options given) (b backups, err error) {
	if !options.has("b", "backup", "S") {
		return b, nil
	}
	b.suffix = cmp.Or(options.last("S").Value, c.Getenv("SIMPLE_BACKUP_SUFFIX"), "~")
	if strings.Contains(b.suffix, "/") {
		b.suffix = "~"
	}
	word := cmp.Or(options.last("backup").Value, c.Getenv("VERSION_CONTROL"), "existing")
	switch word, err = spec.Choose(c, "backup", word, "none", "off", "simple", "never", "existing", "nil", "numbered", "t"); word {
	case "simple", "never":
		b.method = "simple"
	case "existing", "nil":
		b.method = "existing"
	case "numbered", "t":
		b.method = "numbered"
	}
	return b, err
}

// name is what the backup of path would be called.
func (b backups) name(c *command.Call, path string) (string, error) {
	if path = gnu.TrimSlashes(path); b.method == "simple" {
		return path + b.suffix, nil
	}
	name, first, err := gnu.NumberedBackup(c, path)
	if first && b.method == "existing" {
		name = path + b.suffix
	}
	return name, err
}

// sameName reports whether two paths are one entry of one directory.
func sameName(view *vfs.View, a, b string) bool {
	if gnu.Base(a) != gnu.Base(b) {
		return false
	}
	dirA, errA := view.Stat(gnu.Dir(a))
	dirB, errB := view.Stat(gnu.Dir(b))
	return errors.Join(errA, errB) == nil && vfs.SameFile(dirA, dirB)
}
