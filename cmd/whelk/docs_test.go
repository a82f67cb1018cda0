package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var consoleBlock = regexp.MustCompile("(?ms)^(<!-- not run -->\n)?```console\n(.*?)^```")

// TestExamplesInTheDocs runs a page's console blocks in one empty directory. A
// command follows "$ " and goes on behind "> "; the other lines are its output.
func TestExamplesInTheDocs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the examples are typed into bash")
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	cache, ran := t.TempDir(), 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
			if block[1] != "" {
				continue
			}
			script, want := splitSession(block[2])
			run := exec.Command("bash", "-c", script)
			run.Dir, run.Env = dir, append(os.Environ(), "XDG_CACHE_HOME="+cache)
			if got, _ := run.CombinedOutput(); string(got) != want {
				t.Errorf("%s:\n%s\nprinted:\n%s", filepath.Base(page), block[2], got)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Error("no example was found")
	}
}

func splitSession(session string) (script, output string) {
	typing := false
	for line := range strings.Lines(session) {
		if typing = strings.HasPrefix(line, "$ ") || typing && strings.HasPrefix(line, "> "); typing {
			script += line[2:]
		} else {
			output += line
		}
	}
	return script, output
}
