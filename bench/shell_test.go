package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkShell runs each workload in a new shell and in the real bash, which
// also supplies the right output.
func BenchmarkShell(b *testing.B) {
	files, err := filepath.Glob("workloads/shell-*.sh")
	if err != nil {
		b.Fatal(err)
	}
	for _, file := range files {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".sh"), func(b *testing.B) {
			script, err := os.ReadFile(file)
			if err != nil {
				b.Fatal(err)
			}
			want, err := exec.Command("bash", file).Output()
			if err != nil {
				b.Skip("needs bash 5")
			}
			b.Run("whelk", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					sh := mustNew(b)
					mustExec(b, sh, string(script), string(want))
					_ = sh.Close()
				}
			})
			b.Run("bash", realBash(string(script), string(want)))
		})
	}
}
