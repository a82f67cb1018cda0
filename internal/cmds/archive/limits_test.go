package archive_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
)

func run(t *testing.T, limits bash.Limits, script string, options ...bash.Option) (*bash.Result, error) {
	t.Helper()
	sh, err := bash.New(append(options, bash.WithLimits(limits))...)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sh.Close() }()
	return sh.Exec(t.Context(), script)
}

func TestBombsRunOutOfBudget(t *testing.T) {
	for pack, unpackers := range map[string][]string{
		"gzip <f": {"gzip -t", "zgrep x"}, "zstd <f": {"zstd -t"}, "xz -0 <f": {"xz -t"}, "tar cz f": {"tar tf"}, "zip -q - f": {"unzip -t"},
	} {
		bomb, err := run(t, bash.Limits{}, "head -c 4M /dev/zero >f; "+pack)
		if err != nil || bomb.Status != 0 {
			t.Fatal(pack, err)
		}
		for _, unpack := range unpackers {
			_, err := run(t, bash.Limits{Work: 2e6}, unpack+" /tmp/bomb", bash.WithFile("/tmp/bomb", []byte(bomb.Stdout)))
			if limit, ok := errors.AsType[*command.LimitError](err); !ok || limit.Limit != "work" {
				t.Errorf("%s: %v", unpack, err)
			}
		}
	}
}

func TestExtractionKeepsWithinTheQuotas(t *testing.T) {
	for _, script := range []string{
		"head -c 4M /dev/zero | gzip >f.gz; gunzip f.gz",
		"head -c 4M /dev/zero | zip -q z -; unzip z",
		"head -c 600K /dev/zero >f; tar czf t f; tar xf t -C /tmp",
		"mkdir d; touch d/{1..150}; tar cf t d; tar xf t -C /tmp",
	} {
		result, err := run(t, bash.Limits{FileBytes: 1 << 20, Files: 200}, script)
		if err != nil || result.Status == 0 || !strings.Contains(result.Stderr, "No space left") && !strings.Contains(result.Stderr, "too large") {
			t.Errorf("%s: %v, %+v", script, err, result)
		}
	}
}

func TestExtractionStaysInItsDirectory(t *testing.T) {
	for _, script := range []string{
		"tar cPf a --transform 's,f,../out/f,' f; tar xf a -C in",
		`tar cPf a --transform "s,f,$PWD/out/f," f; tar xf a -C in`,
		"ln -s ../out l; tar cf a l; tar rf a --transform s,f,l/f, f; tar xf a -C in",
		"ln -s ../out/f l; tar cf a l; tar rf a --transform s,f,l, f; tar xf a -C in",
		"ln -s ../out in/l; tar cf a --transform s,f,l/new/f, f; tar xf a -C in",
		"cp f out; cd in; zip -q ../a.zip ../out/f; rm ../out/f; unzip ../a.zip; cd ..",
		"mkdir l; cp f l; zip -q a l/f; rm -r l; ln -s ../out l; zip -qy b l; unzip b -d in; unzip a -d in",
	} {
		result, err := run(t, bash.Limits{}, "mkdir in out; echo x >f; { "+script+"; } >&2; ls -A out; ls a*")
		if err != nil || strings.TrimSuffix(result.Stdout, ".zip\n") != "a" && result.Stdout != "a\n" {
			t.Errorf("%s: %v, %+v", script, err, result)
		}
	}
}
