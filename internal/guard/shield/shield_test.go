//go:build unix

package shield

import (
	"os"
	"strings"
	"testing"
)

func FuzzInstallIsUndoneExactly(f *testing.F) {
	for _, text := range []string{"", "\n", "a", "a\n", "a\r\nb\r\n", "\ufeffa\n\n", "\xff", opening, closing + "\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		path := dir + "/rc"
		if os.WriteFile(dir+"/real", []byte(text), 0o640) != nil || os.Symlink("real", path) != nil {
			t.Fatal("cannot make the file")
		}
		before, _ := os.Stat(path)
		if had, _ := Installed(path); had {
			return
		} else if _, err := Install(path, "/old"); err == nil {
			moved, _ := Install(path, "/it's new")
			again, _ := Install(path, "/it's new")
			removed, _ := Uninstall(path)
			if !moved || again || !removed {
				t.Error(moved, again, removed)
			}
		} else if !strings.Contains(text, "whelk guard") {
			t.Error(err)
		}
		after, _ := os.Stat(path)
		target, _ := os.Readlink(path)
		if got, _ := os.ReadFile(path); string(got) != text || target != "real" || after.Mode() != before.Mode() {
			t.Errorf("%q, %q, %v", got, target, after.Mode())
		}
	})
}

func TestAFileThatWasMadeGoesUnlessItHasGrown(t *testing.T) {
	for _, added := range []string{"", "alias a=b\n"} {
		path := t.TempDir() + "/rc"
		_, _ = Install(path, "/whelk")
		text, _ := os.ReadFile(path)
		_ = os.WriteFile(path, append(text, added...), 0o666)
		changed, err := Uninstall(path)
		if got, missing := os.ReadFile(path); !changed || err != nil || string(got) != added || (missing != nil) != (added == "") {
			t.Errorf("%q, %v, %v", got, err, missing)
		}
	}
}
