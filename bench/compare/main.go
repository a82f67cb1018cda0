// Command compare prints the tables of docs/performance.md. Run it from the top of the repository:
//
//	go run ./bench/compare [-only PREFIX] [-seed N] [-scale X] [-runs N] [-cpuprofile FILE] [gnu] [rivals] [guest]
//
// The rivals need npm, and are installed under bench/rivals. A time counts only if the output is GNU's.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
)

var (
	only  = flag.String("only", "", "run the jobs whose names start with this")
	seed  = flag.Uint64("seed", 1, "seed of the data")
	scale = flag.Float64("scale", 1, "size of the data; the rivals get a tenth of it")
	runs  = flag.Int("runs", 3, "runs of each job, in turn; the best counts")
	cpu   = flag.String("cpuprofile", "", "write a profile of whelk's Go API to this file")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *cpu != "" {
		file, err := os.Create(*cpu)
		if err != nil {
			log.Fatal(err)
		}
		_ = pprof.StartCPUProfile(file) // it fails only if one is running
		defer pprof.StopCPUProfile()
	}
	tables := flag.Args()
	if len(tables) == 0 {
		tables = []string{"gnu", "rivals", "guest"}
	}
	for _, name := range tables {
		table := map[string]func(ctx context.Context, scratch string) error{"gnu": againstGNU, "rivals": againstRivals, "guest": guestTable}[name]
		if table == nil {
			log.Fatalf("there is no table %q", name)
		}
		scratch, err := os.MkdirTemp("", "whelk-compare")
		if err == nil {
			err = table(context.Background(), scratch)
			_ = os.RemoveAll(scratch) // the system clears it in the end
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// show runs a command with its output on ours.
func show(ctx context.Context, dir string, args ...string) error {
	cmd := process(ctx, dir, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func guestTable(ctx context.Context, _ string) error {
	return show(ctx, ".", "go", "test", "-run", "^$", "-bench", "Guest(Call|Bulk)", "-benchtime", fmt.Sprint(*runs, "x"), "./bench")
}

func writeData(dir string, scale float64) (map[string][]byte, error) {
	files := makeData(*seed, scale)
	for name, data := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, err
		} else if err := os.WriteFile(name, data, 0o666); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func againstGNU(ctx context.Context, scratch string) error {
	dir, whelk := filepath.Join(scratch, "data"), filepath.Join(scratch, "whelk")
	files, err := writeData(dir, *scale)
	if err != nil {
		return err
	} else if err := show(ctx, ".", "go", "build", "-o", whelk, "./cmd/whelk"); err != nil {
		return err
	}
	inMemory := library(files)
	inMemory.name = "Go API"
	roomy := []string{whelk, "--workspace", dir, "--max-memory", "4G", "--max-file-bytes", "4G", "--max-files", "1e7"}
	return printTable(ctx, dir, false, program("program", dir, roomy...), inMemory)
}

func againstRivals(ctx context.Context, scratch string) error {
	dir, gbash := filepath.Join(scratch, "data"), filepath.Join(scratch, "gbash")
	driver, _ := filepath.Abs("bench/rivals/driver.ts") // without a working directory, all else fails too
	files, err := writeData(dir, *scale/10)
	if err != nil {
		return err
	} else if err := show(ctx, "bench/rivals", "npm", "install", "--silent", "--no-package-lock"); err != nil {
		return err
	} else if err := show(ctx, "bench/rivals/gbash", "go", "build", "-o", gbash, "."); err != nil {
		return err
	}
	return printTable(ctx, dir, true, library(files), rival("bashkit", dir, "node", driver, "bashkit"), rival("just-bash", dir, "node", driver, "just-bash"), rival("gbash", dir, gbash))
}

func readJobs() (map[string]string, error) {
	list, err := os.ReadFile("bench/jobs.txt")
	if err != nil {
		return nil, err
	}
	jobs := map[string]string{}
	for line := range strings.Lines(string(list)) {
		if name, script, found := strings.Cut(line, "\t"); found {
			jobs[name] = script
		}
	}
	workloads, _ := filepath.Glob("bench/workloads/*.sh") // the pattern is good
	for _, name := range workloads {
		script, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		jobs[strings.TrimSuffix(filepath.Base(name), ".sh")] = string(script)
	}
	maps.DeleteFunc(jobs, func(name, _ string) bool { return !strings.HasPrefix(name, *only) })
	return jobs, nil
}

// race returns each contestant's best time, which is NaN if it failed or printed other bytes than the first.
func race(ctx context.Context, script string, contestants []contestant) []float64 {
	best, want := slices.Repeat([]float64{math.Inf(1)}, len(contestants)), ""
	for range *runs {
		for i, c := range contestants {
			if math.IsNaN(best[i]) {
				continue
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			got, err := c.run(ctx, script)
			if cancel(); i == 0 {
				want = got.SHA256
			}
			if best[i] = min(best[i], got.Millis); err != nil || got.SHA256 != want {
				best[i] = math.NaN()
			}
		}
	}
	return best
}

// printTable gives milliseconds, and speeds: each contestant's over GNU's, or the first's over the best of the rest.
func printTable(ctx context.Context, dir string, rivals bool, contestants ...contestant) error {
	jobs, err := readJobs()
	if err != nil {
		return err
	}
	head, speedNames := []string{"job", "GNU ms"}, []string{"× best rival"}
	if !rivals {
		speedNames = nil
	}
	for _, c := range contestants {
		if head = append(head, c.name+" ms"); !rivals {
			speedNames = append(speedNames, c.name+" × GNU")
		}
	}
	head = append(head, speedNames...)
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(head, " | "), strings.Repeat("---|", len(head)))
	logs := map[string][]float64{}
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		times := race(ctx, jobs[name], append([]contestant{program("GNU", dir, "bash")}, contestants...))
		row, kind := "| "+name, name[:strings.IndexByte(name, '-')]
		for _, took := range times {
			row += cell(took, 1)
		}
		for i, column := range speedNames {
			speed := times[0] / times[1+i]
			if finished := slices.DeleteFunc(slices.Clone(times[2:]), math.IsNaN); rivals && len(finished) > 0 {
				speed = slices.Min(finished) / times[1]
			} else if rivals {
				speed = math.NaN()
			}
			if row += cell(speed, 2); !math.IsNaN(speed) {
				logs[kind+", "+column] = append(logs[kind+", "+column], math.Log(speed))
			}
		}
		fmt.Println(row, "|")
	}
	fmt.Println("\nA dash is an error, other output than GNU's, or more than", patience)
	for _, name := range slices.Sorted(maps.Keys(logs)) {
		sum := 0.0
		for _, value := range logs[name] {
			sum += value
		}
		fmt.Printf("%s: geometric mean %.2f, worst %.2f, of %d jobs\n", name, math.Exp(sum/float64(len(logs[name]))), math.Exp(slices.Min(logs[name])), len(logs[name]))
	}
	return nil
}

func cell(value float64, decimals int) string {
	if math.IsNaN(value) {
		return " | –"
	}
	return fmt.Sprintf(" | %.*f", decimals, value)
}
