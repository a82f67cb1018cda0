// Command compare prints the tables of docs/performance.md. Run it from the top of the repository:
//
//	go run ./bench/compare [-only REGEXP] [-seed N] [-scale X] [-runs N] [-cpuprofile FILE] [-chart FILE] [gnu] [rivals] [guest]
//
// The rivals need npm, and are installed under bench/rivals. A time counts only if the output is GNU's.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"
)

var (
	only  = flag.String("only", "", "run the jobs whose names match this")
	seed  = flag.Uint64("seed", 1, "seed of the data")
	scale = flag.Float64("scale", 1, "size of the data; the rivals get a tenth of it")
	runs  = flag.Int("runs", 3, "runs of each job, in turn; the best counts")
	cpu   = flag.String("cpuprofile", "", "write a profile of whelk's Go API to this file")
	chart = flag.String("chart", "", "draw the speeds in this SVG file")

	measured = speeds{}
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
	if measured.print(); *chart != "" {
		if err := os.WriteFile(*chart, measured.chart(), 0o666); err != nil {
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
	roomy := []string{"--workspace", dir, "--max-memory", "4G", "--max-file-bytes", "4G", "--max-files", "1e7"}
	return printTable(ctx, dir, false, program("program", dir, append([]string{whelk}, roomy...)...),
		server(dir, append([]string{whelk, "mcp"}, roomy...)...), inMemory)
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
	wanted := regexp.MustCompile(*only)
	maps.DeleteFunc(jobs, func(name, _ string) bool { return !wanted.MatchString(name) })
	return jobs, nil
}
