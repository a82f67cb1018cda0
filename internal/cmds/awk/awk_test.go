package awk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/cmdtest/replay"
)

func args(all ...string) []string { return all }

func begin(code string) []string { return args("BEGIN { " + code + " }") }

// commands adds a shell that knows only cat, echo and exit 3.
func commands() command.List {
	return append(Commands(), command.Command{Name: "sh", Run: func(_ context.Context, c *command.Call) error {
		if text, ok := strings.CutPrefix(c.Args[1], "echo "); ok {
			c.Stdout.Print(text, "\n")
			return nil
		} else if c.Args[1] == "cat" {
			_, err := io.Copy(c.Stdout, c.Stdin)
			return err
		}
		return command.Exit(3)
	}})
}

func suite() replay.Suite {
	return replay.Suite{Commands: commands(), Program: "gawk", Version: "GNU Awk 5.2", Files: map[string]string{
		"f": "a b c\n1 2 3\n", "paragraphs": "\nx:y\nz\n\n\nw\n", "lib.awk": "function twice(n) { return 2 * n }",
	}}
}

func TestExpressions(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: args("-f", "lib.awk", "-e", "BEGIN { print ARGV[1], ARGV[2], x }", "-vx=1", "-q", "-vx=2"), Want: "-q -vx=2 1\n"},
		{Args: args("-W", "assign=x=1", "-f", "lib.awk", "-e", "BEGIN { print ARGV[1], x }", "--mine=2"), Want: "--mine=2 1\n"},
		{Args: begin(`print -2^2, 2^3^2, 7%-3, 1 " " -1, !1+1, 1-1"2", 0x1f, 011`), Want: "-4 512 1 1-1 1 02 31 9\n"},
		{Args: begin(`print 1e6, 1e20, 0.1+0.2, 1234567.8, -log(0); OFMT="%.1f"; CONVFMT="%d"; print .25, 2.5 ""`), Want: "1000000 100000000000000000000 0.3 1.23457e+06 +inf\n0.2 2\n"},
		{Args: args(`{ print ($1 > $2), ($1 > "9"), ($1 == $3), ($4 == 0), (u == 0), (u == "") }`), Stdin: "10 9 1e1", Want: "1 0 1 0 1 1\n"},
		{Args: begin(`s = "a" 1; t = s; s = s "b"; u = s; s = s "c"; u = u "d"; s = s (s = "e"); print s, t, u`), Want: "a1bce a1 a1bd\n"},
		{Args: begin(`printf "%5.1f|%-3d|%03x|%c%c|%3s|%.1s|%*d|%%|%z\n", 2.25, 3.9, 255, 233, "hi", "é", "éa", 2, 7`), Want: "  2.2|3  |0ff|éh|  é|é| 7|%|%z\n"},
		{Args: begin(`s = "añb"; print length(s), index(s, "b"), substr(s, 2, 1), toupper(s), substr(s, 0, 2), match(s, /b/)`), Want: "3 3 ñ AÑB añ 3\n"},
		{Args: begin(`for (i = 0; i < 30; i++) s = s "é" i % 10; print substr(s, 57, 2) substr(s, 39, 2), length(s)`), Want: "é8é9 60\n"},
		{Args: begin(`s = "abc"; print gsub(/b*/, "[&\\&]", s), s, gensub(/(.)(.)/, "\\2\\1", 2, "abcd")`), Want: "3 [&]a[b&]c[&] abdc\n"},
		{Args: begin(`match("k=v", /(.)=(x)?(.)/, m); print m[1], m[3, "start"], (2 in m), RLENGTH`), Want: "k 3 0 3\n"},
		{Args: begin(`print split(" a b", p), split("a.b", p, "."), split("a1b", p, /[0-9]/, q), q[1], patsplit("a1b22", p, /[0-9]+/), p[2]`), Want: "2 2 2 1 2 22\n"},
		{Args: begin(`IGNORECASE = 1; r = @/b+/; print "A" == "a", "B" ~ r, typeof(r), "a\tb" ~ /\ya\011/`), Want: "1 1 regexp 1\n"},
		{Args: begin(`print strftime("%F %T", mktime("2024 02 30 1 2 3")), and(12, 10), lshift(1, 40), compl(0), strtonum("0x10")`), Want: "2024-03-01 01:02:03 8 1099511627776 9007199254740991 16\n"},
		{Args: begin(`print rand(), srand(5), rand()`), Want: "0.924046 1 0.1978\n"},
	})
}

func TestArraysAndFunctions(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: begin(`a[1]; a["1"]; a["01"]; a[1, 2]; a[-1]; delete a["-1"]; print length(a), (1, 2) in a, 2 in a`), Want: "3 1 0\n"},
		{Args: begin(`a[3]; a[1000]; a[20]; a[1]; for (k in a) printf "%s ", k`), Want: "1 3 20 1000 "},
		{Args: begin(`a["x"]; a["x"]["y"] = 1; split("p q", a["z"]); print length(a["z"]), isarray(a["x"]), a["z"][2]`), Want: "2 1 q\n"},
		{Args: begin(`a["p"] = 10; a["q"] = 9; PROCINFO["sorted_in"] = "@val_num_asc"; for (k in a) printf k; asorti(a, b); asort(a); print b[1], a[1]`), Want: "qpp 9\n"},
		{Args: args(`function by(i, v, j, w) { return w - v } BEGIN { split("1 3 2", a); asort(a, b, "by"); print b[1] b[2] b[3] }`), Want: "321\n"},
		{Args: args(`function fill(a) { a[1] = 7 } function via(b) { fill(b) } BEGIN { via(x); via(y[1]); print x[1], y[1][1] }`), Want: "7 7\n"},
		{Args: args(`function sum(n,  own) { own[n]; return n ? length(own) + sum(n - 1) : 0 } BEGIN { print sum(20000) }`), Want: "20000\n"},
		{Args: args(`@include "lib"; BEGIN { f = "twice"; print @f(4) }`), Want: "8\n"},
		{Args: args(`function skip() { next } function stop() { exit 3 } NR == 1 { print "x" skip() } { print stop() } END { print NR }`, "f"), Want: "2\n", Status: 3},
		{Args: args(`{ switch ($1) { case /a/: printf "A"; case 1: print "one"; break; default: print "no" } }`, "f"), Want: "Aone\none\n"},
	})
}

func TestInputAndOutput(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: args("-v", "OFS=-", `{ $5 = NR; print; NF = 2; print; $0 = "p q"; print $2, NF }`), Stdin: "a  b\n", Want: "a-b---1\na-b\nq-2\n"},
		{Args: args(`{ FS = ":"; print $1 }`), Stdin: "a:b c\na:b c\n", Want: "a:b\na\n"},
		{Args: args("-F:", "-v", "RS=", `{ print NF, length(RT) }`, "paragraphs"), Want: "3 3\n1 1\n"},
		{Args: args("-v", "RS=[0-9]+", `{ print $0, RT }`), Stdin: "a12b3c", Want: "a 12\nb 3\nc \n"},
		{Args: args("-v", `FPAT=[^,]*|"[^"]*"`, `{ print NF, $2 }`), Stdin: `1,"a,b",,4`, Want: "4 \"a,b\"\n"},
		{Args: args("-v", "FIELDWIDTHS=1 1:2 *", `{ print $2, $3 }`), Stdin: "abcdefg", Want: "cd efg\n"},
		{Args: args("--csv", `{ print NF, $2 }`), Stdin: "1,\"a,\"\"b\n\",\r\n", Want: "3 a,\"b\n\n", Differs: "--csv came with gawk 5.3"},
		{Args: args(`NR == 1, /2/ { print v, FILENAME, FNR; nextfile }`, "v=1", "f", "v=2", "f"), Want: "1 f 1\n2 f 1\n"},
		{Args: args(`BEGINFILE { if (ERRNO) nextfile } ENDFILE { print FNR } END { print $0 }`, "missing", "f"), Want: "2\n1 2 3\n"},
		{Args: args(`{ print $1 (getline) $1; print (getline x < "f"), x, (getline < "missing"), NR }`, "f"), Want: "a11\n1 a b c -1 2\n"},
		{Args: begin(`"echo " "p q" | getline; print $2; print "r" | "cat"; print close("cat"), system("exit 3")`), Want: "q\nr\n0 3\n"},
		{Args: begin(`print "s" |& "cat"; close("cat", "to"); "cat" |& getline x; print x`), Want: "s\n"},
		{Args: args(`{ print $2 > $1; print $3 >> "f" NR }`, "f"), Files: map[string]string{"a": "b\n", "f2": "3\n"}},
		{Args: args("-i", "inplace", "-v", "inplace::suffix=~", `{ print $2 }`, "f"), Files: map[string]string{"f": "b\n2\n", "f~": "a b c\n1 2 3\n"}},
	})
}

func TestErrors(t *testing.T) {
	var cases []replay.Case
	for _, code := range []string{`print 1 +`, `1 + x = 2`, `"a" ~ /(/`, `break`, `length(1, 2)`, `print 1/0`} {
		cases = append(cases, replay.Case{Args: begin(code), Status: 1})
	}
	for _, code := range []string{`x = 1; x[1]`, `x[1]; print x`, `print 1/x`, `f()`, `printf "%d"`, `$(-1)`, `"a" ~ "("`, `print > "/no/dir"`} {
		cases = append(cases, replay.Case{Args: begin(code), Status: 2})
	}
	suite().Run(t, append(cases, replay.Case{Args: args("1", "missing"), Status: 2}))
}

func TestRecordsSurviveTheReadersBuffer(t *testing.T) {
	var input strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&input, "key", i)
	}
	got := cmdtest.New(t, Commands(), nil).Run(input.String(), "awk", `NR == 2 { kept = $0; a[$2] = substr($1, 2) } { $3 = $1 } END { print kept, a[1], $0 }`)
	if want := "key 1 ey key 99999 key\n"; got.Stdout != want {
		t.Errorf("got %q, want %q", got.Stdout, want)
	}
}

const megabyte = `s = "x"; for (i = 0; i < 20; i++) s = s s; `

func TestGarbageIsNotCharged(t *testing.T) {
	for _, program := range []string{
		`BEGIN { ` + megabyte + `for (i = 0; i < 40; i++) { t = toupper(s i); a[i] = substr(t, 1, 3) } }`,
		`BEGIN { for (i = 0; i < 400000; i++) { queue[i] = i "x"; delete queue[i - 5]; named["k" i]; delete named["k" i - 5] } }`,
		`function f(t,  own) { own[t][1] = t; return length(own) } BEGIN { ` + megabyte + `for (i = 0; i < 40; i++) f(s i) }`,
		`BEGIN { ` + megabyte + `for (i = 0; i < 40; i++) { $2 = s i; split(s, parts) } }`,
		`BEGIN { for (i = 0; i < 20000; i++) "a" ~ "b" i }`,
	} {
		box := cmdtest.New(t, Commands(), nil)
		box.Limits.Memory = 16 << 20
		if got := box.Run("", "awk", program); got.Err != nil || got.Status != 0 {
			t.Errorf("%s: %v %s", program, got.Err, got.Stderr)
		}
	}
}

func TestLimits(t *testing.T) {
	for program, want := range map[string]string{
		`BEGIN { while (1) n++ }`:                                                     "work",
		`BEGIN { s = "x"; while (1) s = s s }`:                                        "memory",
		`BEGIN { while (1) a[n++] }`:                                                  "memory",
		`BEGIN { $2000000000 = 1 }`:                                                   "memory",
		`BEGIN { printf "%2000000000d", 1 }`:                                          "memory",
		`function f() { f() } BEGIN { f() }`:                                          "memory",
		`function f() { s = s "y"; return s < f() } BEGIN { ` + megabyte + `f() }`:    "memory",
		`function f(a) { a[1][1]; f(a[1]) } BEGIN { f(x) }`:                           "depth",
		`BEGIN { print ` + strings.Repeat("(", 1e5) + `1 }`:                           "depth",
		`BEGIN { print ` + strings.Repeat("$", 1e5) + `1 }`:                           "depth",
		`BEGIN { print 1` + strings.Repeat("+1", 2e4) + ` }`:                          "depth",
		`BEGIN { ` + megabyte + `while (1) { t = s ""; if (s == t && s + 0) exit } }`: "work",
	} {
		box := cmdtest.New(t, Commands(), nil)
		box.Limits.Work, box.Limits.Memory = 5e7, 16<<20
		got := box.Run("", "awk", program)
		if len(got.Limits) > 0 {
			got.Err = got.Limits[0]
		}
		if tripped, ok := errors.AsType[*budget.Error](got.Err); !ok || tripped.Limit != want {
			t.Errorf("%.70s: got %v, want the %s limit", program, got.Err, want)
		}
	}
}

func TestRecursionIsBoundedWithoutAMemoryLimit(t *testing.T) {
	box := cmdtest.New(t, Commands(), nil)
	box.Limits.Memory = 1 << 50
	if got := box.Run("", "awk", `function f(n) { return n * f(n - 1) } BEGIN { f(1) }`); got.Status == 0 || !strings.Contains(got.Stderr, "nest") {
		t.Errorf("got %+v", got)
	}
}

func FuzzProgram(f *testing.F) {
	f.Add(`function f(a, b) { return a[1] ? b++ : -b^2 } /a/, NR > 1 { $3 = f(x, $1) ""; printf "%5s %c", $0, NF > "out" }`)
	f.Add(`BEGIN { RS = "b+"; FPAT = "[^ ]*" } { while ((getline y < "f") > 0) a[y][NR] = gensub(/(a)/, "\\1&", "g") } END { asort(a); for (k in a) delete a[k] }`)
	f.Add(`{ switch (substr($0, 2, 3)) { case /é/: sub(/^/, "&", $2); default: n = split($0, p, "", q) match($1, @/x|/, m) }; do NF--; while (NF > 0); print (1, 2) in p }`)
	f.Fuzz(func(t *testing.T, program string) {
		box := cmdtest.New(t, commands(), map[string]string{"f": "a\n"})
		box.Limits.Work, box.Limits.Memory = 2e6, 8<<20
		if got := box.Run("a 1\nbé 2.5 c\n\xff", "awk", "--", program); strings.Contains(got.Stderr, "internal error") {
			t.Fatal(got.Stderr)
		}
	})
}

func BenchmarkSmall(b *testing.B) {
	box := cmdtest.New(b, Commands(), nil)
	for b.Loop() {
		box.Run("one 1\ntwo 2\n", "awk", "{ print $2 }")
	}
}
