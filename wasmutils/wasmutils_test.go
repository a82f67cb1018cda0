package wasmutils_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/wasmutils"
)

func TestMultiCall(t *testing.T) {
	box := newBox(t, nil)
	if got := box.Run("", "coreutils", "--list"); strings.Count(got.Stdout, "\n") < 74 || !strings.Contains(got.Stdout, "\ntac\n") {
		t.Errorf("got %+v", got)
	}
	expect(t, box, "1K\n3M\n2\n", "2\n1K\n3M\n", "coreutils", "sort", "-h")
	got := box.Run("", "coreutils", "nonesuch")
	if got.Status != 127 || !strings.Contains(got.Stderr, "unknown utility 'nonesuch'") || len(got.Unsupported) != 1 {
		t.Errorf("got %+v", got)
	}
	if err := wasmutils.New().WarmUp(t.Context(), "nonesuch"); err == nil {
		t.Error("WarmUp took an unknown name")
	}
}

func TestGuestYieldsUnlessPreferred(t *testing.T) {
	plain, _ := wasmutils.New().Bind().Lookup("sort")
	preferred, _ := wasmutils.New(wasmutils.PreferGuest()).Bind().Lookup("sort")
	if !plain.Fallback || preferred.Fallback {
		t.Errorf("Fallback is %v by default and %v when preferred", plain.Fallback, preferred.Fallback)
	}
}

func TestNewDoesNextToNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(10, func() { wasmutils.New().Bind() }); allocations > 3 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestGuestSeesOnlyTheShellsWorld(t *testing.T) {
	t.Setenv("HOST_SECRET", "1")
	box := newBox(t, map[string]string{"dir/f": "inside\n"})
	box.Env = []string{"ONLY=this"}
	expect(t, box, "", "ONLY=this\n", "printenv")
	host, err := os.Executable()
	must(t, err)
	if got := box.Run("", "sum", host, "../../../.."+host); got.Status != 1 || got.Stdout != "" {
		t.Errorf("a file of the host: %+v", got)
	}
	must(t, box.View.Chdir("dir"))
	must(t, box.View.Rename("../dir", "../moved"))
	expect(t, box, "", "inside\n", "expand", "f")
	expect(t, box, "piped\n", "piped\n", "expand", "/dev/fd/0")
}

func TestGuestUsesTheShellsClockAndRandomSource(t *testing.T) {
	box := newBox(t, map[string]string{"f": ""})
	box.Env = append(box.Env, "TZ=Asia/Tokyo")
	expect(t, box, "", "2024-02-29 21:34:56 JST\n", "date", "+%F %T %Z")
	expect(t, box, "", "", "touch", "-d", "@5", "f")
	expect(t, box, "", "", "touch", "f")
	if info, _ := box.View.Stat("f"); !info.Mtime.Equal(cmdtest.Now()) {
		t.Errorf("touch set %v", info.Mtime)
	}
	first := box.Run("", "shuf", "-i1-1000000", "-n5")
	expect(t, box, "", first.Stdout, "shuf", "-i1-1000000", "-n5")
}

func TestInterpreter(t *testing.T) {
	expect(t, newBox(t, nil, wasmutils.WithInterpreter()), "a\n", "     1\ta\n", "nl")
}

func TestManyShellsAtOnce(t *testing.T) {
	extension := wasmutils.New(wasmutils.WithPool(wasmutils.NewPool(8)))
	var shells sync.WaitGroup
	for i := range 64 {
		shells.Go(func() {
			box := cmdtest.New(t, extension.Bind(), map[string]string{"f": fmt.Sprintln(i)})
			for range 5 {
				expect(t, box, "", fmt.Sprintf("1\t%d\n", i), "nl", "-w1", "f")
			}
		})
	}
	shells.Wait()
}
