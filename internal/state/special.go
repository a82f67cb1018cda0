package state

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DefaultIFS is the value of IFS when it is unset.
const DefaultIFS = " \t\n"

// DefaultPath is the value of PATH in a new shell.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// Version is the release of bash whose behaviour this shell has.
const Version = "5.2.15(1)-release"

// Machine is the platform that scripts see.
const Machine = "x86_64-pc-linux-gnu"

// defaults are the variables of a new shell. No State owns them, so none changes them.
var defaults = sync.OnceValue(func() []*Var {
	vars := make([]*Var, len(wellKnown))
	for attr, syms := range map[Attr][]Sym{
		0:           {Seconds, Argv0, Underscore, lineNumber, bashSubshell, bashCommand, epochSeconds, epochRealTime},
		Integer:     {Random, bashPID, secureRandom, historyNumber},
		ReadOnly:    {bashOpts, shellOpts},
		Indexed:     {pipeStatus, funcName, bashSource, bashLineNumber, bashArgc, bashArgv, dirStack},
		Associative: {AliasTable, HashTable},
	} {
		v := &Var{Attr: attr | dynamic}
		for _, sym := range syms {
			vars[sym] = v
		}
	}
	for name, text := range map[string]string{
		"IFS": DefaultIFS, "PATH": DefaultPath, "PS4": "+ ", "OPTERR": "1", "OPTIND": "1", "BASH": "/usr/bin/bash", "SHELL": "/bin/bash",
		"BASH_VERSION": Version, "HOSTTYPE": "x86_64", "MACHTYPE": Machine, "OSTYPE": "linux-gnu", "TERM": "dumb",
	} {
		vars[wellKnownSyms()[name]] = &Var{has: hasText, text: text}
	}
	vars[OptInd].Attr = Integer
	vars[OldPWD] = &Var{Attr: Exported}
	vars[wellKnownSyms()["BASH_VERSINFO"]] = &Var{Attr: Indexed | ReadOnly, Array: NewArray([]string{"5", "2", "15", "1", "release", Machine})}
	return vars
})

// Seed stores a variable of a new shell as it is.
func (s *State) Seed(sym Sym, text string, attr Attr) {
	if old := s.Raw(sym); old.Is(dynamic|ReadOnly) && sym != shellOpts && sym != bashOpts {
		return
	}
	link := s.slot(sym, 0)
	if (*link).Is(dynamic) {
		s.importOptions(sym, text)
		return
	} else if *link != nil {
		s.discard(*link)
	}
	v := s.newVar(0, nil)
	*link, v.Attr = v, attr&^Arrays
	if s.store(v, text); attr&Indexed != 0 {
		s.ownArray(Ref{Sym: sym}, Indexed)
	}
}

func (s *State) importOptions(sym Sym, list string) {
	s.Attribute(Ref{Sym: sym}, Exported, 0)
	for name := range strings.SplitSeq(list, ":") {
		if i := slices.Index(FlagNames[:], name); sym == shellOpts && i >= 0 {
			s.SetFlag(1<<i, true)
		} else if i := slices.Index(ShoptNames[:], name); sym == bashOpts && i >= 0 {
			s.Shopts |= 1 << i
		}
	}
}

// IsDynamic reports whether the value of sym is worked out on each use.
func (s *State) IsDynamic(sym Sym) bool { return s.Raw(sym).Is(dynamic) }

func (s *State) noteAssigned(sym Sym, text string) {
	n, _ := strconv.ParseInt(text, 10, 64)
	switch sym {
	case Random:
		s.random = generator{seed: uint32(n), seeded: true}
	case Seconds:
		s.started = s.Host.Now().Add(-time.Duration(n) * time.Second)
	case Argv0:
		s.Zero = text
	case PosixlyCorrect:
		s.SetFlag(Posix, true)
	default:
		s.noteUnset(sym)
	}
}

func (s *State) noteUnset(sym Sym) {
	switch sym {
	case OptInd:
		s.OptionOffset = 0
	case Path:
		s.Hashed.Clear(s)
	case PosixlyCorrect:
		s.SetFlag(Posix, false)
	default:
	}
}

func (s *State) setDynamicKey(sym Sym, key, text string) {
	switch sym {
	case AliasTable:
		s.Aliases.Set(s, key, text)
	case HashTable:
		s.Hashed.Set(s, key, text)
	default:
	}
}

func (s *State) compute(sym Sym, attr Attr) *Var {
	v := &Var{Attr: attr}
	switch {
	case sym == AliasTable:
		v.Assoc = tableAssoc(s.Aliases)
	case sym == HashTable:
		v.Assoc = tableAssoc(s.Hashed)
	case sym == funcName && !s.InFunction():
	case attr&Indexed != 0:
		v.Array = NewArray(s.computeList(sym))
	default:
		v.has, v.text = hasText, s.computeText(sym)
	}
	return v
}

func tableAssoc(t Table) *Assoc {
	assoc := new(Assoc)
	for _, key := range t.Keys() {
		value, _ := t.Get(key)
		assoc.set(key, value)
	}
	return assoc
}

func (s *State) computeText(sym Sym) string {
	var n int64
	switch sym {
	case Argv0:
		return s.Zero
	case Underscore:
		return s.LastArg
	case bashCommand:
		return s.Host.CurrentCommand()
	case shellOpts:
		return joinNames(FlagNames[:], uint64(s.Flags))
	case bashOpts:
		return joinNames(ShoptNames[:], uint64(s.Shopts))
	case epochRealTime:
		now := s.Host.Now()
		return fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000)
	case epochSeconds:
		n = s.Host.Now().Unix()
	case Seconds:
		n = s.Host.Now().Unix() - s.started.Unix()
	case Random:
		n = s.random.next(s.Host)
	case secureRandom:
		n = int64(s.Host.Entropy())
	case lineNumber:
		n = int64(s.Line)
	case bashPID:
		n = int64(s.PID)
	case bashSubshell:
		n = int64(s.Subshell)
	default:
	}
	return strconv.FormatInt(n, 10)
}

// Started is when $SECONDS was zero.
func (s *State) Started() time.Time { return s.started }

// Stack lists the frames from the innermost, ending with the script's own.
func (s *State) Stack() []Frame {
	frames := slices.Clone(s.Frames)
	slices.Reverse(frames)
	if s.Script != "" {
		frames = append(frames, Frame{Name: "main", Source: s.Script})
	}
	return frames
}

func (s *State) computeList(sym Sym) (list []string) {
	switch sym {
	case dirStack:
		return append([]string{s.Dir}, s.DirStack...)
	case pipeStatus:
		if s.PipeStatus == nil {
			return []string{strconv.Itoa(s.LoneStatus)}
		}
		for _, status := range s.PipeStatus {
			list = append(list, strconv.Itoa(status))
		}
		return list
	default:
	}
	s.Work(20 * len(s.Frames))
	for _, frame := range s.Stack() {
		switch {
		case sym == funcName:
			list = append(list, frame.Name)
		case sym == bashSource:
			list = append(list, frame.Source)
		case sym == bashLineNumber:
			list = append(list, strconv.Itoa(frame.Line))
		case s.Shopts&ExtDebug == 0:
		case sym == bashArgc:
			list = append(list, strconv.Itoa(len(frame.Args)))
		default:
			for _, arg := range slices.Backward(frame.Args) {
				list = append(list, arg)
			}
		}
	}
	return list
}

// generator is the minimal standard generator, folded to 15 bits as in bash, so
// that a seeded $RANDOM gives the same numbers.
type generator struct {
	seed   uint32
	last   int64
	seeded bool
}

func (g *generator) next(host Host) int64 {
	if !g.seeded {
		*g = generator{seed: host.Entropy(), seeded: true}
	}
	for {
		if g.seed == 0 {
			g.seed = 123459876
		}
		g.seed = uint32(uint64(g.seed) * 16807 % 0x7fffffff)
		if n := int64((g.seed>>16 ^ g.seed) & 0x7fff); n != g.last {
			g.last = n
			return n
		}
	}
}
