package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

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
				measured[kind+", "+column] = append(measured[kind+", "+column], speed)
			}
		}
		fmt.Println(row, "|")
	}
	fmt.Println("\nA dash is an error, other output than GNU's, or more than", patience)
	return nil
}

func cell(value float64, decimals int) string {
	if math.IsNaN(value) {
		return " | –"
	}
	return fmt.Sprintf(" | %.*f", decimals, value)
}
