package sort

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

func randomLines(random *rand.Rand, count int) string {
	pieces := strings.Split("0|1|9|00|12345678|.|-|K|M|a|B|b|z|~|e2|jan|Feb| | |\t|,|,|\x01|é|the same long start", "|")
	var text strings.Builder
	for range count {
		for range random.IntN(7) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func randomOptions(random *rand.Rand) (args []string) {
	pick := func(list string) string {
		words := strings.Split(list, "|")
		return words[random.IntN(len(words))]
	}
	for range random.IntN(3) {
		args = append(args, "-k"+pick("1|1|2|3|1.2|2.3b")+pick("||,1|,2|,2.2|,3.1b")+pick("|||n|r|nr|f|h|g|M|V|d|i|fr"))
	}
	return append(args, strings.Fields(pick("|-t,")+" "+pick("||-n|-r|-f|-V|-h|-b")+" "+pick("||-s|-u"))...)
}

func TestAgainstGNU(t *testing.T) {
	if version, _ := exec.CommandContext(t.Context(), "sort", "--version").Output(); !strings.Contains(string(version), "GNU coreutils) 9") {
		t.Skip("no GNU sort")
	}
	random, box := rand.New(rand.NewPCG(1, 2)), cmdtest.New(t, Commands(), nil)
	for round := range 200 {
		count := 300
		if round%40 == 0 {
			count = 20_000
		}
		input, args := randomLines(random, count), randomOptions(random)
		gnu := exec.CommandContext(t.Context(), "sort", args...)
		gnu.Stdin, gnu.Env = strings.NewReader(input), []string{"LC_ALL=C"}
		want, err := gnu.Output()
		if err != nil {
			t.Fatal(args, err)
		}
		got, wanted := strings.Split(box.Run(input, append([]string{"sort"}, args...)...).Stdout, "\n"), strings.Split(string(want), "\n")
		for i := range wanted {
			if i >= len(got) || got[i] != wanted[i] {
				t.Errorf("sort %q, line %d: got %q, want %q", args, i, got[min(i, len(got)-1)], wanted[i])
				break
			}
		}
	}
}

// FuzzSort checks that sorting by prefixes agrees with comparing.
func FuzzSort(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, key := range []string{"1", "2,2n", "1.2fr", "1g", "1h", "2R", "1,1Vd"} {
		f.Add(key, randomLines(random, 200))
	}
	f.Fuzz(func(t *testing.T, text, input string) {
		k, problem := parseKey(text)
		if problem != "" || k.conflict() != "" {
			return
		}
		lines := table{ordering: &ordering{keys: []key{k}, separator: blanks}, meter: budget.Unlimited(t.Context()), terminator: '\n', data: []byte(input + "\n")}
		if err := lines.index(0, len(lines.data), strings.Count(string(lines.data), "\n")); err != nil {
			t.Fatal(err)
		}
		want := slices.Clone(lines.records)
		slices.SortStableFunc(want, func(a, b record) int { return lines.compare(lines.line(a), lines.line(b), 0) })
		if err := lines.sort(1); err != nil || !slices.EqualFunc(lines.records, want, func(a, b record) bool { return a.start == b.start }) {
			t.Errorf("key %q sorts otherwise than it compares (%v)", text, err)
		}
	})
}

func BenchmarkSort(b *testing.B) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 200_000 {
		fmt.Fprintf(&text, "%d,name%d,%d.%02d\n", i, random.IntN(1e4), random.IntN(1000), random.IntN(100))
	}
	box := cmdtest.New(b, Commands(), map[string]string{"f": text.String()})
	for _, key := range []string{"-k2", "-k3,3n", "-k3,3g", "-k2,2V"} {
		b.Run(key, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				box.Run("", "sort", "-t,", key, "-o", "/dev/null", "f")
			}
		})
	}
}
