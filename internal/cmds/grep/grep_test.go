package grep

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/cmdtest/replay"
)

var words = strings.Fields

func tree() map[string]string {
	return map[string]string{
		"pets": "cat dog\nCat\nbobcat cat_x cat\nend", "n": "1\n2\n3\n4\n5\n6\n7\n8\n",
		"binary": "x\x00cat\n", "latin1": "cat\ncat \xe9\ncats\n",
		"src/a.go": "cat\n", "src/lib/b.py": "cat\n", "src/.hidden/c": "cat\n", "src/lib/d.log": "cat\n", "src/lib/keep.log": "cat\n",
		".git/HEAD": "", ".gitignore": "*.log\n!keep.log\n/latin1\n",
	}
}

func TestGrep(t *testing.T) {
	replay.Suite{Commands: Commands(), Program: "grep", Version: "grep (GNU grep) 3.", Files: tree()}.Run(t, []replay.Case{
		{Args: words("-n cat pets"), Want: "1:cat dog\n3:bobcat cat_x cat\n"},
		{Args: words("-v cat pets"), Want: "Cat\nend\n"},
		{Args: words("-wob cat pets"), Want: "0:cat\n25:cat\n"},
		{Args: words("-ix cat pets"), Want: "Cat\n"},
		{Args: words("-c cat pets n"), Want: "pets:2\nn:0\n"},
		{Args: words("-L cat pets n"), Want: "n\n"},
		{Args: words("-lZ cat pets n"), Want: "pets\x00"},
		{Args: words("-1 -n -e 2 -e 7 n"), Want: "1-1\n2:2\n3-3\n--\n6-6\n7:7\n8-8\n"},
		{Args: words("-m1 -A2 . n"), Want: "1\n2\n3\n"},
		{Args: words("-A0 --group-separator=~ [13] n"), Want: "1\n~\n3\n"},
		{Args: words("-F -f - pets"), Stdin: "t_\nen\n", Want: "bobcat cat_x cat\nend\n"},
		{Args: words(`-oP \w+(?=_)|bob\K.`), Stdin: "bobcat cat_x\n", Want: "c\ncat\n"},
		{Args: words("-z a.b"), Stdin: "a\nb\x00c\x00", Want: "a\nb\x00"},
		{Args: words("-HT --label=in -e a"), Stdin: "a\n", Want: "in:\ta\n"},
		{Args: words("--color=always o"), Stdin: "dog\n", Want: "d\x1b[01;31m\x1b[Ko\x1b[m\x1b[Kg\n"},
		{Args: words("cat binary"), Want: ""},
		{Args: words("-I cat binary"), Status: 1},
		{Args: words("-a cat binary"), Want: "x\x00cat\n"},
		{Args: words("cat latin1"), Want: "cat\ncats\n"},
		{Args: words("-r --include=*.py cat"), Want: "src/lib/b.py:cat\n"},
		{Args: words("-rh --exclude-dir=lib --exclude=c cat src/"), Want: "cat\n"},
		{Args: words("end missing pets"), Want: "pets:end\n", Status: 2},
		{Args: words("-q end missing pets")},
		{Args: words("cat src"), Status: 2},
		{Args: words(`\( pets`), Status: 2},
		{Args: words("-E (*) pets"), Status: 2},
		{Args: words("-E -F a pets"), Status: 2},
	})
}

func TestRipgrep(t *testing.T) {
	cases := []replay.Case{
		{Args: words("--files src"), Want: "src/a.go\nsrc/lib/b.py\nsrc/lib/keep.log\n"},
		{Args: words("-l cat ."), Want: "./pets\n./src/a.go\n./src/lib/b.py\n./src/lib/keep.log\n"},
		{Args: words("-uu -c cat src -g !*.{go,py}"), Want: "src/.hidden/c:1\nsrc/lib/d.log:1\nsrc/lib/keep.log:1\n"},
		{Args: words("-tpy -n cat src"), Want: "src/lib/b.py:1:cat\n"},
		{Args: words("--files -g **/lib/*.py"), Want: "src/lib/b.py\n"},
		{Args: words("-S --count-matches cat pets"), Want: "5\n"},
		{Args: words("--vimgrep -w cat pets"), Want: "pets:1:1:cat dog\npets:3:14:bobcat cat_x cat\n"},
		{Args: words(`-o (?P<first>\w+)_(x) -r ${2}$first pets`), Want: "xcat\n"},
		{Args: words(`-nU dog\nC pets`), Want: "1:cat dog\n2:Cat\n"},
		{Args: words("--heading -A1 Cat|4 pets n"), Want: "pets\nCat\nbobcat cat_x cat\n\nn\n4\n5\n"},
		{Args: words("--passthru -r _ b"), Stdin: "a\nb\nc\n", Want: "a\n_\nc\n"},
		{Args: words("-M8 cat pets"), Want: "cat dog\n[Omitted long matching line]\n"},
		{Args: words("--crlf a$"), Stdin: "a\r\nab\r\n", Want: "a\r\n"},
		{Args: words("^hi"), Stdin: "\xff\xfeh\x00i\x00\n\x00", Want: "hi\n"},
		{Args: words("cat binary"), Want: "binary file matches (found \"\\0\" byte around offset 1)\n"},
		{Args: words(`a\nb pets`), Status: 2},
		{Args: words("(?=a) pets"), Status: 2},
		{Args: words("-P cat(?=_) -c pets"), Want: "1\n"},
		{Args: words("fish src"), Status: 1},
	}
	for i := range cases {
		cases[i].Args = append(cases[i].Args, "--sort=path")
	}
	replay.Suite{Commands: Commands(), Program: "rg", Version: "ripgrep 13.", Files: tree()}.Run(t, cases)
}

func TestRipgrepJSON(t *testing.T) {
	got := cmdtest.New(t, Commands(), nil).Run("a\n\"b\"\n", "rg", "--json", "b").Stdout
	want := `{"type":"match","data":{"path":{"text":"<stdin>"},"lines":{"text":"\"b\"\n"},"line_number":2,"absolute_offset":2,` +
		`"submatches":[{"match":{"text":"b"},"start":1,"end":2}]}}`
	if lines := strings.Split(got, "\n"); len(lines) != 5 || lines[1] != want {
		t.Errorf("got %s", got)
	}
}

func TestCompressed(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte("one\ntwo\n")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	box := cmdtest.New(t, Commands(), map[string]string{"a.gz": packed.String(), "b": "two\n", "cut.gz": packed.String()[:14]})
	if got := box.Run("", "zgrep", "-n", "two", "a.gz", "cut.gz", "b"); got.Stdout != "a.gz:2:two\nb:1:two\n" || got.Status != 2 {
		t.Errorf("zgrep: got %+v", got)
	}
	if got := box.Run("", "rg", "-z", "one", "a.gz"); got.Stdout != "one\n" {
		t.Errorf("rg -z: got %+v", got)
	}
}

// A file is searched on several cores and a pipe on one; they must agree.
func TestLargeFileAgreesWithPipe(t *testing.T) {
	var text strings.Builder
	for i := range 300_000 {
		if fmt.Fprintln(&text, i*i%1_000_003); i == 250_000 {
			text.WriteString(strings.Repeat("7", 300_000))
		}
	}
	box := cmdtest.New(t, Commands(), map[string]string{"big": text.String()})
	for _, args := range []string{"-c 77", "-vc 7", "-nb 777", "-n [1-3]", "-vn [1-3]", "-v 1", "-ob 9999*", "-A0 [0-4]$", "-c ^", "-n -B9000 ^1$"} {
		file, pipe := box.Run("", words("grep "+args+" big")...), box.Run(text.String(), words("grep "+args)...)
		if file.Stdout != pipe.Stdout || file.Status != 0 {
			t.Errorf("grep %s: %d bytes from a file, %d from a pipe, status %d", args, len(file.Stdout), len(pipe.Stdout), file.Status)
		}
	}
}

func TestManyFilesKeepTheirOrder(t *testing.T) {
	files, want := map[string]string{}, ""
	for i := range 500 {
		name := fmt.Sprintf("d/%03d", i)
		if files[name] = fmt.Sprintf("x\n%d\n", i%7); i%7 == 3 {
			want += name + ":2:3\n"
		}
	}
	files["d/100"] = strings.Repeat("x\n", 1<<20) + "3\n" // it takes the workers for itself
	want = strings.Replace(want, "d/101", "d/100:1048577:3\nd/101", 1)
	box := cmdtest.New(t, Commands(), files)
	for _, line := range []string{"grep -rn 3 d", "rg -n 3 d"} {
		if got := box.Run("", words(line)...); got.Stdout != want {
			t.Errorf("%s: got %q", line, got.Stdout)
		}
	}
}

func TestLimits(t *testing.T) {
	box := cmdtest.New(t, Commands(), nil)
	box.Limits.Work, box.Limits.Memory = 1e8, 4<<20
	for line, want := range map[string]string{"grep -c x /dev/zero": "work", "grep -ac x /dev/zero": "memory", "rg -Ua x /dev/zero": "memory"} {
		if tripped, ok := errors.AsType[*budget.Error](box.Run("", words(line)...).Err); !ok || tripped.Limit != want {
			t.Errorf("%s: got %v, want the %s limit", line, tripped, want)
		}
	}
}

func TestDeepPatternIsAnError(t *testing.T) {
	if got := cmdtest.New(t, Commands(), nil).Run("", "grep", "-E", strings.Repeat("(", 5000)); len(got.Limits) != 1 || got.Status != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestUnsupportedIsReported(t *testing.T) {
	if got := cmdtest.New(t, Commands(), nil).Run("", "grep", "-P", "a(?R)?"); len(got.Unsupported) != 1 || got.Status != 2 {
		t.Errorf("got %+v", got)
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("src/**/[!a-c]*.{go,py}")
	f.Fuzz(func(t *testing.T, glob string) {
		got := cmdtest.New(t, Commands(), tree()).Run("", "rg", "--files", "--glob="+glob)
		if got.Status > 2 || got.Status == 0 == (got.Stdout == "") {
			t.Fatalf("got %+v", got)
		}
	})
}

func BenchmarkSmall(b *testing.B) {
	box := cmdtest.New(b, Commands(), nil)
	for b.Loop() {
		box.Run("one\ntwo\n", "grep", "-E", "t[a-z]+")
	}
}
