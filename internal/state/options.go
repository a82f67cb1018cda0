package state

import "strings"

// Flags are the options of set -o.
type Flags uint32

// The flags, in the order of FlagNames.
const (
	AllExport Flags = 1 << iota
	BraceExpand
	Emacs
	ErrExit
	ErrTrace
	FuncTrace
	HashAll
	HistExpand
	History
	ignoreEOF
	interactiveComments
	Keyword
	Monitor
	NoClobber
	NoExec
	NoGlob
	noLog
	Notify
	NoUnset
	OneCommand
	Physical
	PipeFail
	Posix
	Privileged
	Verbose
	Vi
	XTrace

	DefaultFlags = BraceExpand | HashAll | interactiveComments
)

// FlagNames has the name of the flag 1<<i at i.
var FlagNames = [...]string{
	"allexport", "braceexpand", "emacs", "errexit", "errtrace", "functrace", "hashall", "histexpand", "history", "ignoreeof",
	"interactive-comments", "keyword", "monitor", "noclobber", "noexec", "noglob", "nolog", "notify", "nounset", "onecmd",
	"physical", "pipefail", "posix", "privileged", "verbose", "vi", "xtrace",
}

const flagLetters = "abefhkmnptuvxBCEHPT"

var lettered = [len(flagLetters)]Flags{
	AllExport, Notify, ErrExit, NoGlob, HashAll, Keyword, Monitor, NoExec, Privileged, OneCommand, NoUnset, Verbose, XTrace,
	BraceExpand, NoClobber, ErrTrace, HistExpand, Physical, FuncTrace,
}

// FlagOf returns the flag with a letter, or 0.
func FlagOf(letter byte) Flags {
	if i := strings.IndexByte(flagLetters, letter); i >= 0 {
		return lettered[i]
	}
	return 0
}

// Letters is the value of $-.
func (s *State) Letters() string {
	var letters []byte
	for i, flag := range lettered {
		if flag == Keyword && strings.Contains(s.Invocation, "i") {
			letters = append(letters, 'i')
		}
		if s.Flags&flag != 0 {
			letters = append(letters, flagLetters[i])
		}
	}
	return string(letters) + strings.TrimPrefix(s.Invocation, "i")
}

// Shopts are the options of shopt.
type Shopts uint64

// The options, in the order of ShoptNames.
const (
	AutoCD Shopts = 1 << iota
	AssocExpandOnce
	CDableVars
	_
	CheckHash
	_
	checkWinSize
	cmdHist
	_
	_
	_
	_
	_
	_
	_
	completeFullQuote
	_
	_
	DotGlob
	ExecFail
	ExpandAliases
	ExtDebug
	ExtGlob
	extQuote
	FailGlob
	forceFIgnore
	globASCIIRanges
	GlobSkipDots
	GlobStar
	GNUErrors
	_
	_
	_
	hostComplete
	_
	InheritErrExit
	commentsInInteractive
	LastPipe
	_
	LocalVarInherit
	LocalVarUnset
	LoginShell
	_
	_
	NoCaseGlob
	NoCaseMatch
	_
	NullGlob
	PatSubReplacement
	progComp
	_
	PromptVars
	RestrictedShell
	ShiftVerbose
	SourcePath
	VarRedirClose
	XPGEcho

	DefaultShopts = checkWinSize | cmdHist | completeFullQuote | extQuote | forceFIgnore | globASCIIRanges | GlobSkipDots |
		hostComplete | commentsInInteractive | PatSubReplacement | progComp | PromptVars | SourcePath
)

// ShoptNames has the name of the option 1<<i at i.
var ShoptNames = [...]string{
	"autocd", "assoc_expand_once", "cdable_vars", "cdspell", "checkhash", "checkjobs", "checkwinsize", "cmdhist", "compat31",
	"compat32", "compat40", "compat41", "compat42", "compat43", "compat44", "complete_fullquote", "direxpand", "dirspell",
	"dotglob", "execfail", "expand_aliases", "extdebug", "extglob", "extquote", "failglob", "force_fignore", "globasciiranges",
	"globskipdots", "globstar", "gnu_errfmt", "histappend", "histreedit", "histverify", "hostcomplete", "huponexit",
	"inherit_errexit", "interactive_comments", "lastpipe", "lithist", "localvar_inherit", "localvar_unset", "login_shell",
	"mailwarn", "no_empty_cmd_completion", "nocaseglob", "nocasematch", "noexpand_translation", "nullglob", "patsub_replacement",
	"progcomp", "progcomp_alias", "promptvars", "restricted_shell", "shift_verbose", "sourcepath", "varredir_close", "xpg_echo",
}

// SetFlag turns a flag on or off, with the options that follow it.
func (s *State) SetFlag(flag Flags, on bool) {
	if !on {
		if s.Flags&flag&Posix != 0 {
			s.Shopts &^= ExpandAliases | ShiftVerbose
		}
		s.Flags &^= flag
		return
	}
	switch flag {
	case Posix:
		s.Shopts |= ExpandAliases | InheritErrExit | ShiftVerbose
	case Emacs, Vi:
		s.Flags &^= Emacs | Vi
	default:
	}
	s.Flags |= flag
}

func joinNames(names []string, bits uint64) string {
	var on []string
	for i, name := range names {
		if bits>>i&1 != 0 {
			on = append(on, name)
		}
	}
	return strings.Join(on, ":")
}
