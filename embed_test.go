package whelk_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAnotherModuleBuildsWithoutWazeroOrHTTP(t *testing.T) {
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir, name := t.TempDir(), strings.TrimSuffix(module, "/")
	for file, text := range map[string]string{
		"go.mod": strings.Replace(read(t, "go.mod"), name, "embedder", 1) + "\nrequire " + name + " v0.0.0\nreplace " + name + " => `" + root + "`\n",
		"go.sum": read(t, "go.sum"),
		"main.go": `package main
			import ("context"; "fmt"; "` + module + `bash")
			func main() { sh, _ := bash.New(); result, _ := sh.Exec(context.Background(), "seq 3 | wc -l"); fmt.Print(result.Stdout) }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(text, "`", `"`)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) string {
		cmd := exec.Command("go", append([]string{"-C", dir}, args...)...)
		cmd.Env = append(os.Environ(), "GOWORK=off")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	for dependency := range strings.FieldsSeq(run("list", "-deps")) {
		if under(dependency, "net/http", "github.com/tetratelabs") {
			t.Errorf("it depends on %s", dependency)
		}
	}
	if got := run("run", "."); got != "3\n" {
		t.Errorf("it printed %q", got)
	}
}

// The pages name a test as `DIRECTORY.NAME`, or one of package bash as `NAME`.
func TestDocsNameRealTests(t *testing.T) {
	named := regexp.MustCompile("`(?:([a-z/]+)\\.)?((?:Test|Fuzz|Benchmark|Example)\\w*)`")
	for _, page := range []string{"docs/security.md", "docs/embedding.md"} {
		matches := named.FindAllStringSubmatch(read(t, page), -1)
		if len(matches) == 0 {
			t.Errorf("%s names no test", page)
		}
		for _, match := range matches {
			dir, source := match[1], ""
			if dir == "" {
				dir = "bash"
			}
			files, _ := fs.Glob(os.DirFS("."), dir+"/*_test.go")
			for _, file := range files {
				source += read(t, file)
			}
			if !strings.Contains(source, "\nfunc "+match[2]+"(") {
				t.Errorf("%s names %s, which %s lacks", page, match[2], dir)
			}
		}
	}
}
