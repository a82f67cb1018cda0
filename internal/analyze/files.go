package analyze

import (
	"slices"
	"strings"
)

const digits = "0123456789"

// usage is the options of a command that are understood, as split takes them.
type usage struct{ names, short, long string }

var usages = [...]usage{
	{"cat", "AbeEnstTuv", "number=n"},
	{"tac rev base64 base32", "dw:", "decode=d"},
	{"head tail", "qvzfFn:c:" + digits, "lines=n bytes=c"},
	{"wc", "clLmw", "lines=l words=w bytes=c"},
	{"md5sum sha1sum sha256sum sha512sum cksum", "bt", ""},
	{"cut", "szb:c:d:f:", "delimiter=d fields=f"},
	{"paste", "szd:", ""},
	{"comm", "123", ""},
	{"nl", "b:w:s:v:", ""},
	{"cmp", "sl", ""},
	{"diff", "abBiNqruwyU:", "brief=q recursive=r"},
	{"stat", "Lc:", "format=c"},
	{"ls", "1aAdFhilLnpRrSst", "all=a"},
	{"du", "abchkmsd:", "max-depth=d"},
	{"date", "uRd:", "utc=u date=d"},
	{"sort", "bcdfghMnrRsuVzk:t:o:", "reverse=r unique=u numeric-sort=n key=k output=o"},
	{"uniq", "cdiuzf:s:w:", "count=c"},
	{"grep egrep fgrep", "abcEFGhHiIlLnoPqrRsvwxzZA:B:C:m:e:f:", "recursive=r ignore-case=i line-number=n regexp=e file=f include=m exclude=m exclude-dir=m"},
	{"sed", "nErsuzie:", "quiet=n regexp-extended=E expression=e in-place=i"},
	{"awk gawk", "F:v:", ""},
	{"jq", "acejnrRsSCM", "raw-output=r compact-output=c slurp=s"},
	{"tee", "ai", "append=a"},
	{"rm", "dfrRv", "force=f recursive=r"},
	{"rmdir unlink", "v", ""},
	{"mkdir", "pvm:", "parents=p"},
	{"touch", "acmd:t:", ""},
	{"truncate", "cs:", "size=s"},
	{"chmod", "Rfv", "recursive=R"},
	{"cp", "afnpPrRLuvTt:", "recursive=r force=f target-directory=t"},
	{"mv", "fnuvTt:", "force=f target-directory=t"},
	{"ln", "fnsvT", "symbolic=s force=f"},
}

// fileCommand lists the files of a command, and reports whether it knows how.
func (a *analyzer) fileCommand(name string, args []argument) bool {
	i := slices.IndexFunc(usages[:], func(u usage) bool { return slices.Contains(strings.Fields(u.names), name) })
	if i < 0 {
		return false
	}
	line, ok := split(usages[i].short, usages[i].long, args, name == "awk" || name == "gawk")
	switch {
	case ok && !line.unsure:
	case name == "sed" || name == "sort" || name == "awk" || name == "gawk": // these have options that run commands
		return false
	default:
		a.doubt(aboutFiles, "not all the arguments of "+name+" are known")
	}
	return !ok || a.operands(name, &line, args)
}

func (a *analyzer) operands(name string, line *commandLine, args []argument) bool {
	files, here := line.operands, []argument{{text: ".", literal: true}}
	first, rest := files[:min(len(files), 1)], files[min(len(files), 1):]
	var reads, writes []argument
	switch name {
	case "date":
	case "tee", "rm", "rmdir", "unlink", "mkdir", "touch", "truncate":
		writes = files
	case "chmod":
		writes = rest
	case "sort":
		reads, writes = files, line.values('o')
	case "uniq":
		reads, writes = first, rest
	case "cp", "mv", "ln":
		if reads, writes = files, line.values('t'); writes == nil && len(files) > 1 {
			reads, writes = files[:len(files)-1], files[len(files)-1:]
		} else if writes == nil {
			writes = here
		}
		switch name {
		case "mv":
			writes = slices.Concat(writes, reads)
		case "ln":
			a.doubt(aboutFiles, "a link makes one path lead to another")
		}
	case "ls", "du":
		if reads = files; len(files) == 0 {
			reads = here
		}
	case "grep", "egrep", "fgrep":
		if reads = rest; line.has('e') || line.has('f') {
			reads = files
		}
		if len(reads) == 0 && (line.has('r') || line.has('R')) {
			reads = here
		}
		reads = slices.Concat(reads, line.values('f'))
	case "sed":
		scripts := line.values('e')
		if reads = files; scripts == nil {
			scripts, reads = first, rest
		}
		if line.has('i') {
			writes = reads
		}
		if slices.ContainsFunc(scripts, func(s argument) bool { return !s.literal || !plainSed(s.text) }) || slices.ContainsFunc(args, hasBackupSuffix) {
			return false
		}
	case "awk", "gawk", "jq":
		if reads = rest; len(first) > 0 && (!first[0].literal || !plainProgram(name, first[0].text)) {
			return false
		}
	default:
		reads = files
	}
	a.touch(&a.Reads, slices.DeleteFunc(slices.Clone(reads), func(arg argument) bool { return arg.text == "-" })...)
	a.touch(&a.Writes, writes...)
	return true
}

func hasBackupSuffix(arg argument) bool {
	if strings.HasPrefix(arg.text, "--") {
		return strings.HasPrefix(arg.text, "--in-place=")
	}
	_, suffix, _ := strings.Cut(arg.text, "i")
	return strings.HasPrefix(arg.text, "-") && suffix != ""
}

// plainProgram reports whether a program of awk or jq surely opens no file and runs nothing.
func plainProgram(name, text string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	if name == "jq" {
		return !has("import", "include")
	}
	_, printed, _ := strings.Cut(text, "print")
	return !has("system", "getline", "ARGV", "SYMTAB", "@", "\\\n") && !strings.ContainsAny(printed, "|>")
}

// plainSed reports whether a script has only addresses, s commands and those that print, delete or quit.
func plainSed(script string) bool {
	for ok := true; ok; {
		if script = strings.TrimLeft(script, digits+",$!;{} \t\n"+"pdq=nNPDgGhHx"); script == "" {
			return true
		} else if script[0] == '/' {
			script, ok = skipDelimited(script[1:], '/', true)
		} else if ok = len(script) > 1 && script[0] == 's' && strings.Contains("/|#,:@", script[1:2]); ok {
			delimiter := script[1]
			if script, ok = skipDelimited(script[2:], delimiter, true); ok {
				script, ok = skipDelimited(script, delimiter, false)
			}
			script = strings.TrimLeft(script, digits+"gpiImM")
		}
	}
	return false
}

// skipDelimited passes the closing delimiter. It fails where a bracket might hide that.
func skipDelimited(text string, delimiter byte, isRegexp bool) (rest string, ok bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case delimiter:
			part := text[:i]
			return text[i+1:], !isRegexp || strings.Count(part, "[") == strings.Count(part, "]") && strings.LastIndex(part, "[") <= strings.LastIndex(part, "]") &&
				!strings.Contains(part, "[]") && !strings.Contains(part, "[^]") && !strings.Contains(part, `\]`)
		}
	}
	return "", false
}
