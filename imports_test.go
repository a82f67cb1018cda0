package whelk_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/whelk-sh/whelk/"

// listImports maps each package of the module to its direct imports, or to all that it depends on.
func listImports(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		names := strings.Fields(line)
		imports[names[0]] = names[1:]
	}
	return imports
}

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func TestAProgramPaysOnlyForWhatItImports(t *testing.T) {
	for _, name := range listImports(t, "Deps")["bash"] {
		if under(name, "wasmutils", "guests", "ext", "vfs/aferofs", "net/http", "os/exec", "github.com/tetratelabs") {
			t.Errorf("bash depends on %s", name)
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"internal/budget", "vfs", "bash/command", "internal/state", "internal/arith", "internal/expand", "internal/interp", "internal/shellbuiltin", "bash"}
	for from, imports := range listImports(t, "Imports") {
		sandboxed := under(from, "internal/cmds", "wasifs") || slices.Contains(layers[:len(layers)-1], from)
		for _, to := range imports {
			switch {
			case slices.Contains(layers, from) && slices.Index(layers, to) > slices.Index(layers, from),
				under(from, "internal/cmds", "ext", "wasmutils") && slices.Index(layers, to) > slices.Index(layers, "bash/command"),
				sandboxed && under(to, "os", "net", "syscall") && to != "net/url",
				under(to, "mvdan.cc") && from != "internal/parse":
				t.Errorf("%s imports %s", from, to)
			}
		}
	}
}
