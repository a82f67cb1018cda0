// Package find is the find command.
package find

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "find", Run: run}} }

const usage = `Usage: find [-H] [-L] [-P] [PATH...] [EXPRESSION]
Walk each PATH and evaluate EXPRESSION on every file. The default is to print each name.

Operators: ( E )  ! E  -not E  E -a E  E -and E  E -o E  E -or E  E , E
Options:   -daystart -depth -files0-from FILE -follow -maxdepth N -mindepth N -mount -xdev -regextype TYPE
           -ignore_readdir_race -noignore_readdir_race -noleaf -warn -nowarn
Tests:     -name -iname -path -ipath -wholename -iwholename -lname -ilname PATTERN  -regex -iregex REGEXP
           -type -xtype [bcdpfls]  -size N[bcwkMG]  -empty  -perm [-/]MODE  -links -inum -uid -gid N
           -user -group NAME  -nouser -nogroup  -readable -writable -executable  -samefile FILE  -fstype TYPE
           -amin -cmin -mmin -atime -ctime -mtime -used N  -newer -anewer -cnewer FILE  -newerXY REFERENCE  -true -false
Actions:   -print -print0 -ls -printf FORMAT  -fprint -fprint0 -fls FILE  -fprintf FILE FORMAT  -delete -prune -quit
           -exec -execdir COMMAND ;  -exec -execdir COMMAND {} +  -ok -okdir COMMAND ;
`

// predicate is a compiled part of the expression. Once the finder has an error, its result means nothing.
type predicate func(*filetree.Entry) bool

var errQuit = errors.New("quit")

type finder struct {
	filetree.Walker
	ctx        context.Context
	expression predicate
	cost       int // the work of one evaluation
	err        error

	minDepth, maxDepth                int
	depthFirst, oneDevice, ignoreRace bool
	now                               time.Time
	zone                              *time.Location
	batches                           []*batch
	failed                            bool // a batch's command did

	root   string
	device uint64
	pruned bool
}

func run(ctx context.Context, c *command.Call) error {
	f := &finder{ctx: ctx, maxDepth: math.MaxInt, now: c.Shell.Now()}
	f.Walker = filetree.Walker{Call: c, Enter: f.enter, Leave: f.leave, Problem: f.problem}
	args, err := f.leadingOptions(c.Args)
	if err != nil {
		return err
	}
	count := 0
	for count < len(args) && !startsExpression(args[count]) {
		count++
	}
	p := parser{finder: f, rest: args[count:], origin: f.now, roots: args[:count]}
	if err := p.parse(); err != nil {
		return err
	}
	for i := 0; i < len(p.roots) && err == nil; i++ {
		f.root = p.roots[i]
		err = f.Walk(f.root)
	}
	if err != nil && !errors.Is(err, errQuit) {
		return err
	}
	f.err = nil
	for _, b := range f.batches {
		b.flush()
	}
	if f.failed && f.err == nil {
		return command.Exit(1)
	}
	return f.err
}

func startsExpression(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' || arg == "(" || arg == "!"
}

func (f *finder) leadingOptions(args []string) ([]string, error) {
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-P" || arg == "-H" || arg == "-L":
			f.Follow = filetree.Follow(strings.IndexByte("PHL", arg[1]))
		case arg == "--":
			return args[1:], nil
		case arg == "-D":
			return nil, f.Call.Unsupported(arg)
		case len(arg) < 3 || arg[:2] != "-O" || !gnu.IsDigit(arg[2]): // no level of optimisation changes the result
			return args, nil
		}
	}
	return nil, nil
}

// check records an error that ends the walk, and reports whether all is still well.
func (f *finder) check(err error) bool {
	f.err = cmp.Or(f.err, err)
	return f.err == nil
}

func (f *finder) problem(e *filetree.Entry, err error) error {
	switch {
	case errors.Is(err, filetree.ErrLoop):
		f.Call.Fail(1, "File system loop detected; %s is part of the same file system loop as %s.", gnu.Curly(e.Path), gnu.Curly(e.Ancestor().Path))
		return nil
	case errors.Is(err, vfs.ENOENT) && f.ignoreRace && e.Depth > 0:
		return nil
	}
	return gnu.Report(f.Call, err, "%s", gnu.Curly(e.Path))
}

// info describes e, or else reports why not, once, and returns nil.
func (f *finder) info(e *filetree.Entry) *vfs.Info {
	info, err := e.Info()
	if err == nil {
		return info
	}
	if e.Mark == 0 {
		e.Mark = 1
		f.check(f.problem(e, err))
	}
	return nil
}

func (f *finder) enter(e *filetree.Entry) (descend bool, err error) {
	descend = e.Type.IsDir() && e.Depth < f.maxDepth
	if descend && (f.oneDevice || f.depthFirst) { // its attributes are those from before its files are acted on
		info, _ := e.Info()
		if e.Depth == 0 {
			f.device = info.Dev
		}
		descend = !f.oneDevice || info.Dev == f.device
	}
	if descend && f.depthFirst {
		return true, nil
	}
	f.pruned = false
	err = f.evaluate(e)
	return descend && !f.pruned, err
}

func (f *finder) leave(e *filetree.Entry) error {
	if !f.depthFirst {
		return nil
	}
	return f.evaluate(e)
}

func (f *finder) evaluate(e *filetree.Entry) error {
	if e.Depth >= f.minDepth && f.check(f.Call.Meter.Work(f.cost)) {
		f.expression(e)
	}
	return f.err
}
