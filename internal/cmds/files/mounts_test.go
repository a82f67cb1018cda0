package files

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/vfs"
)

func TestMoveBetweenMounts(t *testing.T) {
	box := cmdtest.New(t, Commands(), nil)
	base := fstest.MapFS{"d/small": {Data: []byte("kept"), Mode: 0o640}, "e/huge": {Data: make([]byte, 200)}}
	fs := vfs.New(vfs.Config{MaxBytes: 100})
	if err := fs.Mount("/mnt", vfs.FromFS(base), vfs.MountOverlay); err != nil {
		t.Fatal(err)
	}
	box.View = fs.View(t.Context())
	result := box.Run("", "mv", "/mnt/d", "/mnt/e", ".")
	if result.Status != 1 || !strings.Contains(result.Stderr, "No space left on device") {
		t.Errorf("got %+v", result)
	}
	if info, err := box.View.Stat("d/small"); err != nil || info.Size != 4 || info.Mode.Perm() != 0o640 {
		t.Errorf("the moved file: %+v, %v", info, err)
	}
	if box.View.Access("/mnt/d", 0) == nil || box.View.Access("/mnt/e/huge", 0) != nil {
		t.Error("a source must go if and only if it was copied")
	}
}

func TestRemoveBeyondLongestPath(t *testing.T) {
	box := cmdtest.New(t, Commands(), nil)
	inside, name := box.View, strings.Repeat("n", 200)
	for range 50 {
		if err := inside.Mkdir(name, 0o755); err != nil || inside.Chdir(name) != nil {
			t.Fatal(err)
		}
	}
	if result := box.Run("", "rm", "-r", name); result.Status != 0 || box.View.FS().Usage().Inodes != 0 {
		t.Errorf("got %+v", result)
	}
}
