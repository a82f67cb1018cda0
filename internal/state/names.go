package state

import (
	"strings"
	"sync"
)

// Sym stands for the name of a variable or function, so that compiled code
// finds either by indexing.
type Sym int32

// The names that every shell has. Those before Watched act when assigned.
const (
	Random Sym = iota
	Seconds
	OptInd
	Path
	Argv0
	PosixlyCorrect
	AliasTable
	HashTable
	Underscore
	Watched

	LCAll Sym = iota - 1
	LCCtype
	Lang
	IFS
	Home
	PWD
	OldPWD
	Reply
	Rematch
	OptArg
	OptErr
	PS3
	PS4
	GlobIgnore
	FuncNest
	TraceFD
	ShellLevel
	UID
	EUID
	PPID
	Hostname
	Groups
	ExecutionString
	lineNumber
	pipeStatus
	funcName
	bashSource
	bashLineNumber
	bashArgc
	bashArgv
	bashPID
	bashSubshell
	bashCommand
	bashOpts
	shellOpts
	dirStack
	epochSeconds
	epochRealTime
	secureRandom
	historyNumber
	firstPlain
)

var wellKnown = [...]string{
	"RANDOM", "SECONDS", "OPTIND", "PATH", "BASH_ARGV0", "POSIXLY_CORRECT", "BASH_ALIASES", "BASH_CMDS", "_",
	"LC_ALL", "LC_CTYPE", "LANG", "IFS", "HOME", "PWD", "OLDPWD", "REPLY", "BASH_REMATCH", "OPTARG", "OPTERR", "PS3", "PS4",
	"GLOBIGNORE", "FUNCNEST", "BASH_XTRACEFD", "SHLVL", "UID", "EUID", "PPID", "HOSTNAME", "GROUPS", "BASH_EXECUTION_STRING",
	"LINENO", "PIPESTATUS", "FUNCNAME", "BASH_SOURCE", "BASH_LINENO", "BASH_ARGC", "BASH_ARGV", "BASHPID", "BASH_SUBSHELL",
	"BASH_COMMAND", "BASHOPTS", "SHELLOPTS", "DIRSTACK", "EPOCHSECONDS", "EPOCHREALTIME", "SRANDOM", "HISTCMD",
	firstPlain: "BASH", "BASH_VERSION", "BASH_VERSINFO", "HOSTTYPE", "MACHTYPE", "OSTYPE", "SHELL", "TERM", "USER", "LOGNAME", "TZ",
}

var wellKnownSyms = sync.OnceValue(func() map[string]Sym {
	syms := make(map[string]Sym, len(wellKnown))
	for sym, name := range wellKnown {
		syms[name] = Sym(sym)
	}
	return syms
})

// Names gives each name in one shell its Sym. It is safe for concurrent use.
type Names struct {
	mu    sync.RWMutex
	syms  map[string]Sym
	names []string
	cost  int
}

// Find returns the Sym of a name that has one.
func (n *Names) Find(name string) (Sym, bool) {
	n.mu.RLock()
	sym, ok := n.syms[name]
	n.mu.RUnlock()
	if !ok && name != "" && (name[0] <= 'Z' || name == "_") {
		sym, ok = wellKnownSyms()[name]
	}
	return sym, ok
}

// Name is the name that sym stands for.
func (n *Names) Name(sym Sym) string {
	if int(sym) < len(wellKnown) {
		return wellKnown[sym]
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.names[int(sym)-len(wellKnown)]
}

// Cost is the memory that the names are charged, until the shell is closed.
func (n *Names) Cost() int { return n.cost }

// Intern returns the Sym of a name, making one if need be.
func (s *State) Intern(name string) Sym {
	n := s.Names
	if sym, ok := n.Find(name); ok {
		return sym
	}
	cost := entryCost + len(name)
	s.Charge(cost)
	s.Meter.Detach(cost)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cost += cost
	sym, ok := n.syms[name]
	if !ok {
		if n.syms == nil {
			n.syms = map[string]Sym{}
		}
		sym, name = Sym(len(wellKnown)+len(n.names)), strings.Clone(name)
		n.syms[name], n.names = sym, append(n.names, name)
	}
	return sym
}
