package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// guestJob is one utility's work. IN stands for its input file, which is also its stdin.
type guestJob struct {
	command string
	input   string // a kind of guestInput; empty if the utility has no bulk job
	bulk    string // the command for a bulk job, if it differs
	prepare string // a path that must be a fresh file, or a directory if it ends in "/"
}

var guestJobs = []guestJob{
	{command: "b2sum IN", input: "text"}, {command: "base32 IN", input: "text"}, {command: "base64 IN", input: "text"},
	{command: "basename a/b.c .c"}, {command: "basenc --base16 IN", input: "text"}, {command: "cat -n IN", input: "text"},
	{command: "cksum IN", input: "text"}, {command: "comm IN IN", input: "sorted"}, {command: "cp IN out", input: "text"},
	{command: "csplit -s IN 3", input: "text"}, {command: "cut -f2 IN", input: "text"}, {command: "date -u -d @0"},
	{command: "dd if=IN bs=4k conv=ucase status=none", input: "text"}, {command: "dir"}, {command: "dircolors -b"},
	{command: "dirname a/b"}, {command: "echo a"}, {command: "expand IN", input: "text"}, {command: "expr 1 + 2"},
	{command: "factor", input: "numbers"}, {command: "false"}, {command: "fmt IN", input: "few"},
	{command: "fold -w30 IN", input: "text"}, {command: "head -n -1 IN", input: "text"}, {command: "join IN IN", input: "sorted"},
	{command: "link IN new"}, {command: "ln -sf IN symlink"}, {command: "ls -l IN"}, {command: "md5sum IN", input: "text"},
	{command: "mkdir -p a/b"}, {command: "mktemp -u"}, {command: "mv old out", prepare: "old"}, {command: "nl IN", input: "text"},
	{command: "nproc"}, {command: "numfmt --to=iec", input: "numbers"}, {command: "od -tx1 IN", input: "numbers"},
	{command: "paste IN IN", input: "text"}, {command: "pathchk -p a"}, {command: "pr -2 IN", input: "text"},
	{command: "printenv LANG"}, {command: "printf %d 1"}, {command: "ptx IN", input: "few"}, {command: "pwd"},
	{command: "readlink -f IN"}, {command: "realpath IN"}, {command: "rm old", prepare: "old"},
	{command: "rmdir empty", prepare: "empty/"}, {command: "seq 3", input: "text", bulk: "seq 600000"},
	{command: "sha1sum IN", input: "text"}, {command: "sha224sum IN", input: "text"}, {command: "sha256sum IN", input: "text"},
	{command: "sha384sum IN", input: "text"}, {command: "sha512sum IN", input: "text"}, {command: "shred -n1 old", prepare: "old"},
	{command: "shuf IN", input: "text"}, {command: "sleep 0"}, {command: "sort IN", input: "text"},
	{command: "split -l50000 IN", input: "text"}, {command: "sum IN", input: "text"}, {command: "tac IN", input: "text"},
	{command: "tail -n +2 IN", input: "text"}, {command: "tee out", input: "text"}, {command: "test -f IN"},
	{command: "touch out"}, {command: "tr a-z A-Z", input: "text"}, {command: "true"}, {command: "truncate -s1 out"},
	{command: "tsort IN", input: "sorted"}, {command: "unexpand -a IN", input: "text"}, {command: "uniq -c IN", input: "text"},
	{command: "unlink old", prepare: "old"}, {command: "vdir IN"}, {command: "wc IN", input: "text"}, {command: "yes --version"},
}

func (j guestJob) name() string { return strings.Fields(j.command)[0] }

// guestInput makes so many lines of one kind.
func guestInput(kind string, count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the quick brown fox jumps over a lazy dog while GET /index.html returns 200 in 35ms.")
	lines := make([]string, count)
	for i := range lines {
		switch kind {
		case "numbers":
			lines[i] = fmt.Sprintln(random.IntN(1e9))
		case "sorted":
			lines[i] = fmt.Sprintf("key%08d value%d\n", i, random.IntN(1e6))
		default:
			lines[i] = fmt.Sprint(random.IntN(1e6), "\t")
			for range 4 + random.IntN(10) {
				lines[i] += words[random.IntN(len(words))] + " "
			}
			lines[i] += "end\n"
		}
	}
	if kind == "few" {
		lines = slices.Clip(lines[:(count+19)/20])
	}
	return strings.Join(lines, "")
}
