package jq

import (
	"errors"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/cmdtest/replay"
)

func args(all ...string) []string { return all }

func suite() replay.Suite {
	return replay.Suite{Commands: Commands(), Program: "jq", Version: "jq-1.8.2", Files: map[string]string{
		"a":          "{\"n\":1}\n",
		"b":          "{\"n\":2}\n",
		"p.jq":       "# note\n.n + 1\n",
		"lib/m.jq":   "module {v:1}; def twice(f): f | f;",
		"lib/d.json": "[7]",
	}}
}

func TestLanguage(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: args("-nc", "{b:1,a:2} | .c=3 | ., keys, to_entries[0]"), Want: "{\"b\":1,\"a\":2,\"c\":3}\n[\"a\",\"b\",\"c\"]\n{\"key\":\"b\",\"value\":1}\n"},
		{Args: args("-nc", "100000000000000000001, 1.10, 1e2, 1e17+1, 0.1+0.2, 1e1000, -0, 5%-2, pow(1.07;30)"), Want: "100000000000000000001\n1.10\n1E+2\n1e+17\n0.30000000000000004\n1E+1000\n0\n1\n7.612255042662042\n"},
		{Args: args("-nc", `[(1,2)+(10,20)], [{a:(1,2),b:(3,4)}|.a*.b], ["\(1,2)\(3,4)"]`), Want: "[11,12,21,22]\n[3,4,6,8]\n[\"13\",\"23\",\"14\",\"24\"]\n"},
		{Args: args("-nc", `[null,false,1,"a",[],{}] | reverse | sort | map(type[:1]) | add`), Want: "\"nbnsao\"\n"},
		{Args: args("-nc", "[1,2,3,4] | (.[]|select(.>2)) |= empty, .[1:3]=[9], del(.[0,2]), .[-1]+=1, .[6]//=0"), Want: "[1,2]\n[1,9,4]\n[2,4]\n[1,2,3,5]\n[1,2,3,4,null,null,0]\n"},
		{Args: args("-nc", "[1] as $a | reduce (2,3) as $x ($a; .+[$x]) | ., $a"), Want: "[1,2,3]\n[1]\n"},
		{Args: args("-nc", "[foreach (1,2) as $x ({}; .a+=[$x])], (reduce (1,2) as $x ({a:[]}; .b=.a | .a+=[$x]))"), Want: "[{\"a\":[1]},{\"a\":[1,2]}]\n{\"a\":[1,2],\"b\":[1]}\n"},
		{Args: args("-nc", "[[1],{a:2}][] as [$a] ?// {$a} | $a"), Want: "1\n2\n"},
		{Args: args("-nc", "def f($n; g): if $n>0 then g|f($n-1; g) end; 1|f(1000; .+1), [label $o | 1, break $o, 2]"), Want: "1001\n[1]\n"},
		{Args: args("-nc", `try error({a:1}) catch .a, [.[]?], try ({}|.[0]) catch ., try ("a"+1) catch .`), Want: "1\n[]\n\"Cannot index object with number (0)\"\n\"string (\\\"a\\\") and number (1) cannot be added\"\n"},
		{Args: args("-nc", "[limit(3; repeat(1))], first(range(5;9)), [skip(1; 1,2)], nth(1; 5,6), ([1,2]|any(.>1), all(.>1))"), Want: "[1,1,1]\n5\n[2]\n6\ntrue\nfalse\n"},
		{Args: args("-nc", "{a:[1,{b:2}]} | [paths], pick(.a[1].b), fromstream(tostream), walk(numbers+1 // .)?"), Want: "[[\"a\"],[\"a\",0],[\"a\",1],[\"a\",1,\"b\"]]\n{\"a\":[null,{\"b\":2}]}\n{\"a\":[1,{\"b\":2}]}\n{\"a\":[2,{\"b\":3}]}\n"},
		{Args: args("-nc", "[{k:2},{k:1},{k:2}] | group_by(.k), unique_by(.k), min_by(.k), INDEX(.k)"), Want: "[[{\"k\":1}],[{\"k\":2},{\"k\":2}]]\n[{\"k\":1},{\"k\":2}]\n{\"k\":1}\n{\"2\":{\"k\":2},\"1\":{\"k\":1}}\n"},
		{Args: args("-nc", `"é1 b22" | [scan("\\d+")], gsub("(?<d>\\d)"; "<\(.d)>"), match("b").offset, [splits(" ")], .[1:3]`), Want: "[\"1\",\"22\"]\n\"é<1> b<2><2>\"\n3\n[\"é1\",\"b22\"]\n\"1 \"\n"},
		{Args: args("-nc", `"a\n" | test("a$"), ("a\u0304b" | test("^a\\b")), try test("(") catch .`), Want: "true\nfalse\n\"Regex failure: end pattern with unmatched parenthesis\"\n"},
		{Args: args("-nr", `[1,"a\"b\t",null] | @csv, @tsv, @sh, @html, @uri, (@base64|@base64d)`), Want: "1,\"a\"\"b\t\",\n1\ta\"b\\t\t\n1 'a\"b\t' null\n[1,&quot;a\\&quot;b\\t&quot;,null]\n%5B1%2C%22a%5C%22b%5Ct%22%2Cnull%5D\n[1,\"a\\\"b\\t\",null]\n"},
		{Args: args("-nc", `"2024-03-05T10:20:30Z" | fromdate | ., gmtime, strftime("%a %j"), (todate | strptime("%FT%TZ"))`), Want: "1709634030\n[2024,2,5,10,20,30,2,64]\n\"Tue 065\"\n[2024,2,5,10,20,30,2,64]\n"},
		{Args: args("-nc", "-L", "lib", `import "m" as m; import "d" as $d; 1|m::twice(.*3), $d, ("m"|modulemeta), try ("no"|modulemeta) catch 0`), Want: "9\n[[7]]\n{\"v\":1,\"deps\":[],\"defs\":[\"twice/1\"]}\n0\n"},
	})
}

func TestOptions(t *testing.T) {
	suite().Run(t, []replay.Case{
		{Args: args("-c", "[.n, input_filename]", "a", "b"), Want: "[1,\"a\"]\n[2,\"b\"]\n"},
		{Args: args("-sc", ".", "a", "b"), Want: "[{\"n\":1},{\"n\":2}]\n"},
		{Args: args("-c", ".", "missing"), Status: 2},
		{Args: args("-nc", "[inputs.n]", "a", "-", "b"), Stdin: `{"n":0}`, Want: "[1,0,2]\n"},
		{Args: args("-f", "p.jq", "a"), Want: "2\n"},
		{Args: args("-S", "--tab", "."), Stdin: `{"b":[],"a":[1]}`, Want: "{\n\t\"a\": [\n\t\t1\n\t],\n\t\"b\": []\n}\n"},
		{Args: args("--indent", "1", "-a", "."), Stdin: `["é😀"]`, Want: "[\n \"\\u00e9\\ud83d\\ude00\"\n]\n"},
		{Args: args("-Cc", "."), Stdin: `{"a":[null,"x"]}`, Want: "\u001b[1;39m{\u001b[0m\u001b[1;34m\"a\"\u001b[0m\u001b[1;39m:\u001b[0m\u001b[1;39m[\u001b[0m\u001b[0;90mnull\u001b[0m\u001b[1;39m,\u001b[0m\u001b[0;32m\"x\"\u001b[0m\u001b[1;39m]\u001b[0m\u001b[1;39m}\u001b[0m\n"},
		{Args: args("-Rc", "."), Stdin: "a\r\nb", Want: "\"a\\r\"\n\"b\"\n"},
		{Args: args("-Rs", "."), Stdin: "a\nb\n", Want: "\"a\\nb\\n\"\n"},
		{Args: args("-c", "."), Stdin: "\ufeff[1,\r\n2]", Want: "[1,2]\n"},
		{Args: args("-j", ".[]"), Stdin: `["a",1]`, Want: "a1"},
		{Args: args("--raw-output0", ".[]"), Stdin: `["a"]`, Want: "a\u0000"},
		{Args: args("-c", "--stream", "."), Stdin: `[1,{"a":[]}]`, Want: "[[0],1]\n[[1,\"a\"],[]]\n[[1,\"a\"]]\n[[1]]\n"},
		{Args: args("-c", "--seq", "."), Stdin: "\u001e[1\u001e[2]\n", Want: "\u001e[2]\n"},
		{Args: args("-nc", "--arg", "x", "1", "--argjson", "y", "2", "--slurpfile", "s", "a", "--rawfile", "r", "b", "$ARGS", "--args", "p", "--jsonargs", "3"), Want: "{\"positional\":[\"p\",3],\"named\":{\"x\":\"1\",\"y\":2,\"s\":[{\"n\":1}],\"r\":\"{\\\"n\\\":2}\\n\"}}\n"},
		{Args: args("-e", ".a"), Stdin: "{}", Want: "null\n", Status: 1},
		{Args: args("-ne", "empty"), Status: 4},
		{Args: args("."), Stdin: "1 [2", Want: "1\n", Status: 5},
		{Args: args("-n", `1, error("x")`), Want: "1\n", Status: 5},
		{Args: args("-n", `"x" | halt_error(7)`), Status: 7},
		{Args: args("-n", ".a |"), Status: 3},
		{Args: args("-n", "nothing"), Status: 3},
		{Args: args("--no-such"), Status: 2},
	})
}

func limited(t *testing.T) *cmdtest.Box {
	t.Helper()
	box := cmdtest.New(t, Commands(), nil)
	box.Limits = budget.Limits{Work: 200e6, Memory: 8 << 20, Depth: 100}
	return box
}

func TestRunawaysTrip(t *testing.T) {
	for program, limit := range map[string]string{
		"def f: f; f":                      "work",
		"repeat(1) | empty":                "work",
		"def f: 1 + f; f":                  "memory",
		"[range(1e9)]":                     "memory",
		`"a" | until(false; . + .)`:        "memory",
		".[1e8] = 1":                       "memory",
		"reduce range(1e9) as $i (0; [.])": "memory",
		"reduce range(99) as $i (0; [., .]) | tojson": "memory",
		strings.Repeat("[", 5000):                     "depth",
	} {
		got := limited(t).Run("", "jq", "-n", program)
		if tripped, ok := errors.AsType[*budget.Error](got.Err); ok && tripped.Limit == limit || strings.Contains(got.Stderr, limit+" limit") {
			continue
		}
		t.Errorf("%.40s: got %v and %q, want the %s limit", program, got.Err, got.Stderr, limit)
	}
}

func TestMemoryFollowsOneValue(t *testing.T) {
	box := limited(t)
	box.Limits.Memory = 1 << 20
	got := box.Run(strings.Repeat(`{"a":[1,"some text"]}`+"\n", 100000), "jq", "-n", "reduce inputs as $v (0; . + $v.a[0])")
	if got.Stdout != "100000\n" {
		t.Errorf("got %q, %v", got.Stdout, got.Err)
	}
}

func FuzzProgram(f *testing.F) {
	f.Add(`def f($a; g): reduce .[] as [$x, {b: $y}] ?// $x (0; . + g); try f(1; "\(.)") catch @text`)
	f.Add(`(.. | select(type == "number")) |= . * 2 | del(.[0]), path(.[1:][]?), (label $l | foreach .[] as $v (0; break $l))`)
	f.Fuzz(func(t *testing.T, program string) {
		got := limited(t).Run(`[1,[2,{"b":"c"}],null]`, "jq", "-c", "--", program)
		if strings.Contains(got.Stderr, "internal error") || strings.Contains(got.Stderr, "stray") {
			t.Fatal(got.Stderr)
		}
	})
}

// FuzzJSON checks that what jq writes, it reads back the same.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1.0,-2e400,"\u00e9\ud83d\ude00\n",null,true]} nan 007`)
	f.Fuzz(func(t *testing.T, text string) {
		box := limited(t)
		first := box.Run(text, "jq", "-c", ".")
		if again := box.Run(first.Stdout, "jq", "-c", "."); first.Err == nil && again.Err == nil && again.Stdout != first.Stdout {
			t.Fatalf("%q became %q", first.Stdout, again.Stdout)
		}
		if streamed := box.Run(text, "jq", "--stream", "--seq", "."); strings.Contains(first.Stderr+streamed.Stderr, "internal error") {
			t.Fatal(first.Stderr, streamed.Stderr)
		}
	})
}
