package analyze

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
)

func summary(t *testing.T, script string) string {
	a, err := Script(budget.Unlimited(t.Context()), script)
	if err != nil {
		t.Fatal(script, err)
	}
	var names []string
	for _, c := range a.Commands {
		names = append(names, strings.Join(append(c.Via, c.Name), ">"))
	}
	return fmt.Sprint(names, a.Reads, a.Writes, a.Opaque)
}

func TestWhatIsKnown(t *testing.T) {
	for script, want := range map[string]string{
		`grep -n -e x a 'b c' | sort -k2 -o out >"log" 2>&1`:           "[grep sort] [a b c] [log out] false",
		`env A=1 timeout -s KILL 5 coreutils rm -f x`:                  "[env env>timeout env>timeout>coreutils env>timeout>coreutils>rm] [] [x] false",
		`bash -ec 'cat <in; eval "mv a b"'`:                            "[bash bash>cat bash>eval bash>eval>mv] [a in] [a b] false",
		`find src -name '*.o' -exec rm {} +`:                           "[find find>rm] [src] [] true",
		`find -name -delete -o -type f`:                                "[find] [.] [] false",
		`ls | xargs -n1 echo`:                                          "[ls xargs xargs>echo] [.] [] false",
		"f() { echo `cat a` \"${x:-$(cat b)}\"; }; f; diff <(cat c) d": "[cat cat echo f cat diff] [a b c d] [] false",
		"cat <<E >>f\n$(r\\m g)\nE":                                    "[rm cat] [] [f g] false",
		`sed -i 's/[a-z]w/e/g;2d' f; awk '$1 > 2 { print $2 }' g`:      "[sed awk] [f g] [f] false",
		`trap 'rm t' EXIT; x=(1 $(cat a)); [[ -f $y ]] && echo $((1))`: "[trap trap>rm cat echo] [a] [t] false",
	} {
		if got := summary(t, script); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestWhatIsInDoubtIsOpaque(t *testing.T) {
	for _, script := range []string{
		`$c x`, `{rm,x}`, `r? x`, `eval "$x"`, `bash -c "$x"`, `echo rm | sh`, `. ./f`, `./f`, `python3 x`, `cat $f`, `cat *.go`, `cat ~/x`, `echo >$f`, `cd d; rm f`,
		`echo $((x))`, `echo ${a[i]}`, `a[i]=1`, `echo ${!x}`, `echo ${x@P}`, `echo ${s:i}`, `[[ x -eq 1 ]]`, `read 'a[$(rm x)]'`, `printf -v 'a[$(rm x)]' y`, `declare -i n`,
		`PATH=. ls`, `alias ls=rm`, `env -S 'rm x'`, `env $x`, `sed 'w f' g`, `sed 's/a/b/e' g`, `sed -i.bak p f`, `awk 'BEGIN { system("x") }'`, `awk '{ print >"f" }'`,
		`sort --compress-program=x`, `xargs rm`, `xargs -I{} sh -c 'echo {}'`, `find . $x`, `false && g() { :; }; g`, `timeout $t ls`, `test -v 'a[$(rm x)]'`,
		strings.Repeat("env ", 100) + "ls",
	} {
		if got := summary(t, script); !strings.HasSuffix(got, "true") {
			t.Errorf("%s: %s", script, got)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add("find . -exec sed -e s/a/b/ {} \\; -fprint; xargs -I; [[ -v a ]]; for ((;;)) { a[1]=`b`; }; env -u")
	f.Fuzz(func(t *testing.T, script string) {
		meter := budget.New(budget.Limits{Work: 1e8, Memory: 1 << 26, Depth: 100}, nil).Meter(t.Context())
		if a, err := Script(meter, script); err == nil && a.Opaque != (len(a.Doubts) > 0) {
			t.Errorf("%+v", a)
		}
	})
}
