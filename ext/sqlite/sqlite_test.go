package sqlite_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/sqlite"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

const (
	fill    = `create table t(n, s); insert into t select value, hex(zeroblob(100)) from generate_series(1, 20000)`
	endless = `with recursive c(n) as (select 1 union all select n+1 from c)`
)

func with(t testing.TB, options ...sqlite.Option) bash.Option {
	extension := gnutest.Must(sqlite.New(options...))
	if err := extension.WarmUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	return bash.WithExtension(extension)
}

func newShell(t testing.TB, options ...bash.Option) *bash.Shell {
	return gnutest.NewShell(t, append(options, bash.WithEnv("FILL="+fill, "ENDLESS="+endless))...)
}

var expect = gnutest.Expect

// The transcript is of SQLite 3.53: record it with that first on the PATH.
func TestTranscript(t *testing.T) {
	gnutest.Rig{Env: []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin"}, Options: []bash.Option{with(t)}}.Replay(t)
}

func TestFilesAreInterchangeable(t *testing.T) {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("sqlite3 is not installed")
	}
	for _, journal := range []string{"delete", "wal"} {
		dir := t.TempDir()
		theirs := func(sql ...string) string {
			return string(gnutest.Must(exec.Command("sqlite3", append([]string{filepath.Join(dir, "db")}, sql...)...).CombinedOutput()))
		}
		theirs(".dbconfig no_ckpt_on_close on", "pragma journal_mode="+journal, fill)
		host := gnutest.Must(hostfs.Open(dir))
		defer host.Close()
		expect(t, newShell(t, with(t), bash.WithMount("/d", host, vfs.MountWritable)), `sqlite3 /d/db 'delete from t where n > 5; create index i on t(s); select count(*) from t'`, "5\n")
		if got := theirs("pragma integrity_check; select sum(n) from t"); got != "ok\n15\n" {
			t.Errorf("%s: the real sqlite3 says %q", journal, got)
		}
	}
}

func TestOnlyTheSandboxIsReached(t *testing.T) {
	dir := t.TempDir()
	sh := newShell(t, with(t), bash.WithEnv("D="+dir), bash.WithFile("secret.env", []byte("hidden")), bash.DenyPaths("*.env"))
	expect(t, sh, `mkdir -p $D; sqlite3 db "create table t(a); attach '$D/a' as a; create table a.t(b); vacuum into 'file:$D/b?vfs=unix'; select writefile('$D/c', 'x')" ".backup $D/d"; ls $D`, "a\nb\nc\nd\n")
	if entries := gnutest.Must(os.ReadDir(dir)); len(entries) > 0 {
		t.Errorf("the host has %v", entries)
	}
	expect(t, sh, `sqlite3 db "select readfile('secret.env') is null"; sqlite3 db '.shell id'; sqlite3 db '.load x'`, "1\n", `"shell"`, `"load"`)
}

func TestACallThatIsCutOffLeavesTheDatabaseWhole(t *testing.T) {
	for _, journal := range []string{"delete", "wal"} {
		sh := newShell(t, with(t), bash.WithLimits(bash.Limits{Work: 1e8}))
		expect(t, sh, `sqlite3 db 'pragma journal_mode=`+journal+`' "$FILL"`)
		_, err := sh.Exec(t.Context(), `sqlite3 db "pragma cache_size=10; begin; update t set n=0; $ENDLESS select count(*) from c"`)
		if _, ok := errors.AsType[*bash.LimitError](err); !ok {
			t.Fatalf("got %v", err)
		}
		expect(t, sh, `test -s db-* && sqlite3 db 'pragma integrity_check; select sum(n) from t'; ls`, "ok\n200010000\ndb\n")
	}
}

func TestWritersTakeTurns(t *testing.T) {
	for _, journal := range []string{"delete", "wal"} {
		expect(t, newShell(t, with(t)), `sqlite3 db 'pragma journal_mode=`+journal+`; create table c(n); insert into c values(0)'
			for job in 1 2 3; do for i in {1..15}; do sqlite3 db '.timeout 20000' 'update c set n=n+1'; done & done; wait; sqlite3 db 'select n from c'`, "\n45\n")
	}
}

func TestLimits(t *testing.T) {
	for script, test := range map[string]struct {
		option sqlite.Option
		text   string
	}{
		`sqlite3 '' "select instr(printf('%.*c', 9e6, 'a'), printf('%.*cb', 4e6, 'a'))"`:                       {sqlite.WithTimeout(200 * time.Millisecond), "sqlite.WithTimeout"},
		`sqlite3 :memory: "$ENDLESS select group_concat(hex(zeroblob(1e5))) from (select n from c limit 999)"`: {sqlite.WithMemory(8 << 20), "sqlite.WithMemory"},
		`sqlite3 db "$FILL"; sqlite3 db 'select count(*) from t'`:                                              {sqlite.WithSize(1 << 20), "sqlite.WithSize or --sqlite-size)\n0\n"},
	} {
		if result := expect(t, newShell(t, with(t, test.option)), script, test.text); len(result.Limits) != 1 {
			t.Errorf("%s: the result lists %v", script, result.Limits)
		}
	}
	expect(t, newShell(t, with(t), bash.WithLimits(bash.Limits{FileBytes: 1 << 20})), `sqlite3 db "$FILL"`, "database or disk is full")
	expect(t, newShell(t, with(t)), `sqlite3 '' "select $(printf '(%.0s' {1..50000})"; sqlite3 '' "$ENDLESS select n from c" | head -n 2`, "error", "1\n2\n")
	if _, err := sqlite.New(sqlite.WithMemory(1 << 30)); err == nil {
		t.Error("a gigabyte was allowed")
	}
}

func TestTheClockAndRandomnessAreTheShells(t *testing.T) {
	const script = `TZ=Asia/Tokyo sqlite3 '' "select datetime('now'), datetime('now', 'localtime'), random()"`
	run := func() string {
		clock := bash.WithClock(func() time.Time { return time.Unix(1e9, 0) })
		return expect(t, newShell(t, with(t), clock, bash.WithSeed(1)), script, "2001-09-09 01:46:40|2001-09-09 10:46:40|").Stdout
	}
	if first, second := run(), run(); first != second {
		t.Errorf("got %q, then %q", first, second)
	}
}

// BenchmarkBeside times a small and two large jobs beside the real program.
func BenchmarkBeside(b *testing.B) {
	const load = `create table t(n, k, s); insert into t select value, value*7919%1000, printf('%08x', value*2654435761%4294967296) from generate_series(1, 300000);`
	for name, sql := range map[string]string{
		"small": "select 1", "load": load + "create index i on t(s)", "query": load + "select k, count(*), max(s) from t where s like '%a%' group by k order by 3 limit 3",
	} {
		b.Run(name, func(b *testing.B) {
			sh := newShell(b, with(b))
			var ours, theirs time.Duration
			for b.Loop() {
				result := gnutest.Must(sh.Exec(b.Context(), `rm -f db; sqlite3 db "$1"`, bash.Args(sql)))
				start := time.Now()
				want, err := exec.CommandContext(context.Background(), "sqlite3", filepath.Join(b.TempDir(), "db"), sql).Output()
				if err != nil {
					b.Skip(err)
				} else if result.Stdout != string(want) {
					b.Fatalf("got %q, want %q", result.Stdout, want)
				}
				ours, theirs = ours+result.Time, theirs+time.Since(start)
			}
			b.ReportMetric(float64(theirs)/float64(ours), "x-real")
		})
	}
}
