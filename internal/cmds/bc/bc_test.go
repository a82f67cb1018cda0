package bc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

var cases = []struct{ flag, program, want string }{
	{"-q", "1+2*3; -2^2; 2^3^2; 7%3; 1/3; scale=3; 1/3; -1/8; 7%3.5; 2^-2", "7 4 512 1 0 .333 -.125 0 .250"},
	{"-q", "1.50*2.0; 1.10^3; sqrt(2.00); sqrt(1.0); length(.00120); length(120.0); scale(1.50); 0.000", "3.00 1.33 1.41 1 5 4 2 0"},
	{"-q", "a = 3 < 5; a; (a=4); !0 < 0; 1 && 2; 0 || 0; 2 >= 2; 2 != 2", "1 3 4 1 1 0 1 0"},
	{"-q", "a++; ++a; a--; a; a^=3; b[a++]+=5; b[1]; a; last; .+1", "0 2 2 1 5 2 2 3"},
	{"-q", "obase=16; 255.5; obase=2; -.75; obase=100; 12345.678; ibase=16; obase=A; FF.8; ibase=2; 19; Z", "FF.8 -.1100000 01 23 45.67 80 255.5 3 35"},
	{"-q", "2^300", "20370359763344860862684456884093781610514683936659362506361404493543\\ 81299763336706183397376"},
	{"-q", "define f(n) { if (n < 2) return 1; return n*f(n-1) }\nf(20); length(f(3000))", "2432902008176640000 9131"},
	{"-q", "define g() { return (x) }\ndefine f(x) {\nauto y; y=g(); return y }\nx=1; f(7); x", "7 1"},
	{"-q", "define void r(*a[]) { a[0]=1 }\ndefine v(a[]) { a[0]=2 }\nr(b[]); v(b[]); b[0]", "0 1"},
	{"-q", "for (i=0; ; i++) { if (i==1) continue; if (i>2) break else i }; while (i--) print i, \"\\q\\n\"", "0 2 2\" 1\" 0\""},
	{"-q", "1 /* a\nb */ + 1\\\n0 # c\n\"s\n\"", "11 s"},
	{"-q", "1; 1/0; 2\n3; ) 9\n4\nf(1)\n5", "1 4 5"},
	{"-q", "1\nif (0) halt\n2\nif (0) quit\n3", "1 2"},
	{"-q", "define f() { ibase=16; return 10 }\nf(); 10", "10 16"},
	{"-l", "4*a(1); e(1); l(10); s(1); c(0); j(1,2)", "3.14159265358979323844 2.71828182845904523536 2.30258509299404568401 " +
		".84147098480789650665 1.00000000000000000000 .57672480775687338720"},
	{"-s", "ab=1; 1\n2", "2"},
}

func gnu(t *testing.T, flag, program string) string {
	t.Helper()
	if version, _ := exec.Command("bc", "--version").Output(); !strings.HasPrefix(string(version), "bc 1.07.1") {
		t.Skip("needs GNU bc 1.07.1")
	}
	process := exec.Command("bc", flag)
	process.Stdin, process.Env = strings.NewReader(program), []string{}
	out, _ := process.Output()
	return string(out)
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestPrograms(t *testing.T) {
	for _, c := range cases {
		if got := cmdtest.New(t, Commands(), nil).Run(c.program+"\n", "bc", c.flag); words(got.Stdout) != c.want || got.Status != 0 {
			t.Errorf("%s: got %+v, want %s", c.program, got, c.want)
		}
	}
}

func TestProgramsInGNU(t *testing.T) {
	for _, c := range cases {
		if got := words(gnu(t, c.flag, c.program+"\n")); got != c.want {
			t.Errorf("%s: GNU gives %s", c.program, got)
		}
	}
}

func TestRandomArithmeticMatchesGNU(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	operand := func() string { return fmt.Sprintf("%.*f", random.IntN(6), random.Float64()*40-10) }
	forms := strings.Fields("X+Y X-Y X*Y X/Y X%Y X^3 X^-2 sqrt(X) length(X*Y) s(X) c(X) a(X) l(X) e(X) j(Y/4,X)")
	var lines []string
	for range 1500 {
		form := strings.NewReplacer("X", "("+operand()+")", "Y", "("+operand()+")").Replace(forms[random.IntN(len(forms))])
		lines = append(lines, fmt.Sprintf("print \"@\"; scale=%d; obase=%d; %s\n", random.IntN(70), []int{10, 10, 2, 16, 77}[random.IntN(5)], form))
	}
	program := strings.Join(lines, "")
	want := strings.Split(gnu(t, "-l", program), "@")
	got := strings.Split(cmdtest.New(t, Commands(), nil).Run(program, "bc", "-l").Stdout, "@")
	for i, line := range lines {
		if got[i+1] != want[i+1] && want[i+1] != "-0\n" {
			t.Errorf("%sgot %q, want %q", line, got[i+1], want[i+1])
		}
	}
}

func TestFilesAndRead(t *testing.T) {
	box := cmdtest.New(t, Commands(), map[string]string{"f": "read() * read()\n"})
	if got := box.Run("6\n-7\n1\n", "bc", "f"); got.Stdout != "-42\n1\n" {
		t.Errorf("got %+v", got)
	}
	if got := box.Run("", "bc", "missing"); got.Status != 1 || got.Stderr != "File missing is unavailable.\n" {
		t.Errorf("got %+v", got)
	}
}

func TestLongSum(t *testing.T) {
	if got := cmdtest.New(t, Commands(), nil).Run(strings.Repeat("1+", 200_000)+"1\n", "bc"); got.Stdout != "200001\n" {
		t.Errorf("got %+v", got)
	}
}

func TestLimits(t *testing.T) {
	for program, limit := range map[string]string{
		"while (1) {}": "work", "scale=9999; a(.9)": "work", "x=9^9999; for (;;) a[i++]=x": "memory",
		"define f() { return f() }\nf()": "depth", strings.Repeat("(", 5000): "depth",
	} {
		box := cmdtest.New(t, Commands(), nil)
		box.Limits.Work, box.Limits.Memory, box.Limits.Depth = 50e6, 16<<20, 100
		got := box.Run(program+"\n", "bc", "-l")
		if len(got.Limits) > 0 {
			got.Err = got.Limits[0]
		}
		if tripped, ok := errors.AsType[*command.LimitError](got.Err); !ok || tripped.Limit != limit {
			t.Errorf("%.40s: got %+v, want the %s limit", program, got, limit)
		}
	}
	for _, program := range []string{"9^999999999", "scale=2000000000; 1/3", "e(10^9)", ".1^999999999"} {
		if got := cmdtest.New(t, Commands(), nil).Run(program+"\n", "bc", "-l"); !strings.Contains(got.Stderr, "too large") {
			t.Errorf("%s: got %+v", program, got)
		}
	}
}

func FuzzProgram(f *testing.F) {
	for _, c := range cases {
		f.Add(c.program)
	}
	f.Fuzz(func(t *testing.T, program string) {
		box := cmdtest.New(t, Commands(), nil)
		box.Limits.Work, box.Timeout = 5e6, 5*time.Second
		got := box.Run(program+"\n", "bc", "-l")
		if tripped, ok := errors.AsType[*command.LimitError](got.Err); got.Status == 134 || ok && tripped.Limit == "time" {
			t.Errorf("got %+v", got)
		}
	})
}
