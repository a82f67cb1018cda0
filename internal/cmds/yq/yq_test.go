package yq

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/cmdtest/replay"
)

func args(all ...string) []string { return all }

func files() map[string]string {
	return map[string]string{
		"c.yaml":    "# top\n---\nname: \"app\" # who\nmode: 0x1F\nnone:\nlist:\n  - b # bee\n  # before a\n  - a\nflow: {k: [1]}\n",
		"refs.yaml": "base: &b\n  x: 1\nsvc:\n  <<: *b\n  y: 2\nref: *b\n",
		"two.yaml":  "a: 1\n---\na: 2\n",
		"over.yaml": "name: \"x\"\nextra: 1\n",
		"t.csv":     "id,who,tags,ok\n1,\"Ng, A\",\"[a, b]\",true\n2.50,é,,no\n",
		"post.md":   "---\ntitle: a # c\n---\n# Body: [\n---\nmore\n",
		"j.json":    `{"a":["1",2]}`,
	}
}

func suite() replay.Suite {
	return replay.Suite{Commands: Commands(), Program: "yq", Version: "yq (https://github.com/mikefarah/yq/) version v4.53", Files: files()}
}

func TestYq(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: args("c.yaml"), Want: "# top\n---\nname: \"app\" # who\nmode: 0x1F\nnone:\nlist:\n  - b # bee\n  # before a\n  - a\nflow: {k: [1]}\n"},
		{Args: args(".name, .mode, .none, .no, .list, .list.0", "c.yaml"), Want: "app\n0x1F\n\nnull\n- b # bee\n# before a\n- a\nb\n"},
		{Args: args("-o=json", "-I=0", ".", "c.yaml", "refs.yaml"), Want: "{\"name\":\"app\",\"mode\":31,\"none\":null,\"list\":[\"b\",\"a\"],\"flow\":{\"k\":[1]}}\n{\"base\":{\"x\":1},\"svc\":{\"x\":1,\"y\":2},\"ref\":{\"x\":1}}\n"},
		{Args: args("-P", ".flow", "c.yaml"), Want: "k:\n  - 1\n"},
		{Args: args("-i", `.name = "b" | .list += "true" | .new.k = "l1\nl2" | del(.flow)`, "c.yaml"), Files: map[string]string{"c.yaml": "# top\n---\nname: \"b\" # who\nmode: 0x1F\nnone:\nlist:\n  - b # bee\n  # before a\n  - a\n  - \"true\"\nnew:\n  k: |-\n    l1\n    l2\n"}},
		{Args: args("-i", ".list |= sort", "c.yaml"), Files: map[string]string{"c.yaml": "# top\n---\nname: \"app\" # who\nmode: 0x1F\nnone:\nlist:\n  # before a\n  - a\n  - b # bee\nflow: {k: [1]}\n"}},
		{Args: args("-i", "sort_keys(.)", "over.yaml"), Files: map[string]string{"over.yaml": "extra: 1\nname: \"x\"\n"}},
		{Args: args("-i", ".base.x = 5 | .svc.y = 6", "refs.yaml"), Files: map[string]string{"refs.yaml": "base: &b\n  x: 5\nsvc:\n  <<: *b\n  y: 6\nref: *b\n"}, Differs: "it tags merge keys"},
		{Args: args("-i", "select(.a == 2).b = 1", "two.yaml"), Files: map[string]string{"two.yaml": "a: 1\n---\na: 2\nb: 1\n"}},
		{Args: args("-i", ".a[0] = 3", "j.json"), Files: map[string]string{"j.json": "{\n  \"a\": [\n    3,\n    2\n  ]\n}\n"}},
		{Args: args("-i", `.name = error("no")`, "c.yaml"), Status: 1, Files: map[string]string{"c.yaml": "# top\n---\nname: \"app\" # who\nmode: 0x1F\nnone:\nlist:\n  - b # bee\n  # before a\n  - a\nflow: {k: [1]}\n"}},
		{Args: args("explode(.)", "refs.yaml"), Want: "base:\n  x: 1\nsvc:\n  x: 1\n  y: 2\nref:\n  x: 1\n"},
		{Args: args(`... comments = ""`, "c.yaml"), Want: "name: \"app\"\nmode: 0x1F\nnone:\nlist:\n  - b\n  - a\nflow: {k: [1]}\n"},
		{Args: args(".a", "two.yaml"), Want: "1\n---\n2\n"},
		{Args: args("-N", ".a + 1", "two.yaml"), Want: "2\n3\n"},
		{Args: args("[di, .a]", "two.yaml"), Want: "- 0\n- 1\n- 1\n- 2\n"},
		{Args: args("ea", "[.a]", "two.yaml"), Want: "- 1\n- 2\n"},
		{Args: args("ea", ".a", "two.yaml"), Want: "1\n---\n2\n"},
		{Args: args("ea", "select(fi == 0) * select(fi == 1)", "c.yaml", "over.yaml"), Want: "# top\n---\nname: \"x\" # who\nmode: 0x1F\nnone:\nlist:\n  - b # bee\n  # before a\n  - a\nflow: {k: [1]}\nextra: 1\n"},
		{Args: args("ea", ". as $d ireduce ({}; . * $d)", "two.yaml", "over.yaml"), Want: "a: 2\nname: \"x\"\nextra: 1\n"},
		{Args: args(`. * load("over.yaml")`, "two.yaml"), Want: "a: 1\nname: \"x\"\nextra: 1\n---\na: 2\nname: \"x\"\nextra: 1\n"},
		{Args: args(".list[] | split_doc", "c.yaml"), Want: "b\n---\na\n"},
		{Args: args(`.. | select(tag == "!!int") | path | join(".")`, "c.yaml"), Want: "mode\nflow.k.0\n"},
		{Args: args(".flow.k | (key, parent)", "c.yaml"), Want: "k\n{k: [1]}\n"},
		{Args: args(`.[] | select(key == "na*")`, "c.yaml"), Want: "app\n"},
		{Args: args("-n", `{"a":[1],"b":1} *+ {"a":[2]} | (pick(["a"]), keys)`), Want: "a:\n  - 1\n  - 2\n- a\n- b\n"},
		{Args: args("-n", `"a1b2" | (sub("([0-9])", "<$1>"), upcase), "c"`), Want: "a<1>b<2>\nA1B2\nc\n"},
		{Args: args("-n", `.a = 1, .b = "1"`), Want: "a: 1\nb: \"1\"\n"},
		{Args: args("-oy", "j.json"), Want: "a:\n  - \"1\"\n  - 2\n"},
		{Args: args("-o", "csv"), Stdin: `[{a: 1, b: "x,y"}]`, Want: "a,b\n1,\"x,y\"\n"},
		{Args: args("-o", "props"), Stdin: "a: {b c: [1]}", Want: "a.b\\ c.0 = 1\n"},
		{Args: args("-o", "shell"), Stdin: "a: {b: it's}", Want: "a_b='it'\"'\"'s'\n"},
		{Args: args("-oj", "-I0", ".[0], .[1].tags, .[1].ok", "t.csv"), Want: "{\"id\":1,\"who\":\"Ng, A\",\"tags\":[\"a\",\"b\"],\"ok\":true}\nnull\n\"no\"\n"},
		{Args: args("-ptsv", "-oy"), Stdin: "\ufeffa\tb\r\n007\tx y\r\n2.50\t\r\n", Want: "- a: 007\n  b: x y\n- a: 2.50\n  b:\n"},
		{Args: args("-pcsv", "-ocsv", ".[0].a = 5"), Stdin: "a,b\n1,\n007,2.50\nTRUE,null\n1_0,0x1F\n", Want: "a,b\n5,\n007,2.50\nTRUE,null\n1_0,0x1F\n"},
		{Args: args("-pcsv", "-oj", "-I0"), Stdin: "a,b,c,d\n-3,1.5,[x,2020-01-02\n", Want: "[{\"a\":-3,\"b\":1.5,\"c\":\"[x\",\"d\":\"2020-01-02\"}]\n"},
		{Args: args("-pcsv"), Stdin: "a,b\n1\n", Status: 1},
		{Args: args("--front-matter=extract", ".title", "post.md"), Want: "a\n"},
		{Args: args("-f", "process", "-i", ".n = 1", "post.md"), Files: map[string]string{"post.md": "---\ntitle: a # c\nn: 1\n---\n# Body: [\n---\nmore\n"}},
		{Args: args("-e", ".no", "over.yaml"), Want: "null\n", Status: 1},
		{Args: args("."), Stdin: "# only\n", Want: "# only\n"},
		{Args: args("."), Stdin: "a: [", Status: 1},
		{Args: args(".", "missing"), Status: 1},
	})
}

func TestOutputStaysValidYAML(t *testing.T) {
	const why = "it leaves aliases dangling, and edits through them"
	suite().Run(t, []replay.Case{
		{Args: args(".a = [] | .b = [1] | .c[0] = [2]"), Stdin: "a: # x\n  - 1\nb: &b 1 # y\nc:\n  - 1 # z\n",
			Want: "a: [] # x\n# y\nb: &b\n  - 1\nc:\n  # z\n  - - 2\n", Differs: "it misplaces the comments"},
		{Args: args(".svc", "refs.yaml"), Want: "x: 1\ny: 2\n", Differs: why},
		{Args: args("del(.base)", "refs.yaml"), Want: "svc:\n  x: 1\n  y: 2\nref:\n  x: 1\n", Differs: why},
		{Args: args(".ref.x = 3 | .svc.x = 4", "refs.yaml"), Want: "base: &b\n  x: 1\nsvc:\n  <<: *b\n  x: 4\n  y: 2\nref:\n  x: 3\n", Differs: why},
		{Args: args("."), Stdin: "\ufeff# c\r\na: 1 # d\r\n# e\r\nb: 2\r\n", Want: "# c\na: 1 # d\n# e\nb: 2\n", Differs: "it keeps some carriage returns"},
	})
}

func TestRefusals(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ expression, content, want string }{
		{".", laughs, "aliases expand to more than"},
		{".", "a: &a [*a]\n", "contains itself"},
		{".b = 1", "a: 1\na: 2\n", "the key 'a' is repeated"},
		{".b = 1", "a: 1\n---\n[\n", "bad file 'f'"},
		{`.a style="double"`, "a: 1\n", "style="},
		{".a | line", "a: 1\n", "the operator line"},
		{".a, .", "a: 1\nb: 2\n", "not valid YAML"},
		{"-oxml", "a: 1\n", "xml"},
	} {
		box := cmdtest.New(t, Commands(), map[string]string{"f": c.content})
		got := box.Run("", "yq", "-i", c.expression, "f")
		if left, _ := box.View.ReadFile("f"); got.Status == 0 || !strings.Contains(got.Stderr, c.want) || string(left) != c.content {
			t.Errorf("%s: got status %d and %q, and left %.40q", c.expression, got.Status, got.Stderr, left)
		}
	}
}

func limited(t *testing.T) *cmdtest.Box {
	t.Helper()
	box := cmdtest.New(t, Commands(), files())
	box.Limits = budget.Limits{Work: 500e6, Memory: 4 << 20, Depth: 100}
	return box
}

func TestMemoryFollowsOneDocument(t *testing.T) {
	got := limited(t).Run(strings.Repeat("a: [1, b]\n---\n", 20000)+"c: 1\n", "yq", "select(.c)")
	if got.Stdout != "c: 1\n" {
		t.Errorf("got %q, %v", got.Stdout, got.Err)
	}
}

func FuzzExpression(f *testing.F) {
	f.Add(`(.. | select(key == "x" or tag == "!!str")) |= . + 1 | .a.0 *+ {"b": [.c]}, parent`)
	f.Add(`. as $d ireduce ({}; . * $d) | with(.svc; del(.x)) | sort_keys(..) | ... comments = ""`)
	f.Fuzz(func(t *testing.T, expression string) {
		for _, mode := range []string{"eval", "eval-all"} {
			got := limited(t).Run("", "yq", mode, "--", expression, "c.yaml", "refs.yaml")
			if strings.Contains(got.Stderr, "internal error") || strings.Contains(got.Stderr, "stray") {
				t.Fatal(got.Stderr)
			}
		}
	})
}

// FuzzDocument checks that an edit changes no other data.
func FuzzDocument(f *testing.F) {
	for _, text := range files() {
		f.Add(text)
	}
	f.Add("{a, b: [{c: }]}")
	f.Add("a: >\n  x\n  y\nb: !T |-\n  z\n? c\n: [~, 1.0, '2']\n")
	f.Fuzz(func(t *testing.T, text string) {
		box := limited(t)
		before, edited := box.Run(text, "yq", "-oj", "."), box.Run(text, "yq", "-r=false", `select(kind == "map").added = 1`)
		if strings.Contains(before.Stderr+edited.Stderr, "internal error") {
			t.Fatal(before.Stderr, edited.Stderr)
		} else if before.Status != 0 || edited.Status != 0 || edited.Err != nil || strings.Contains(text, "added") {
			return
		}
		if after := box.Run(edited.Stdout, "yq", "-oj", `del(select(kind == "map").added)`); after.Err == nil && after.Stdout != before.Stdout {
			t.Fatalf("%q became %q: %q and not %q", text, edited.Stdout, after.Stdout+after.Stderr, before.Stdout)
		}
	})
}
