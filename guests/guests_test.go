package guests

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNamesAreThoseBuilt(t *testing.T) {
	list, err := os.ReadFile("utilities.txt")
	if err != nil {
		t.Fatal(err)
	}
	var built []string
	for line := range strings.Lines(string(list)) {
		if !strings.HasPrefix(line, "#") {
			built = append(built, strings.Fields(line)[0])
		}
	}
	if !slices.Equal(built, Names()) || !slices.IsSorted(built) {
		t.Errorf("Names() = %q, but utilities.txt has %q", Names(), built)
	}
}

func TestModulesAreWholeAndNameNoBuilder(t *testing.T) {
	for _, name := range Names() {
		wasm, err := Coreutils().Module(name)
		if err != nil || !bytes.HasPrefix(wasm, []byte("\x00asm")) {
			t.Fatalf("%s: not a module: %v", name, err)
		}
		for _, trace := range []string{"/.cargo/", "/.rustup/", "/guests/", "build/vendor", "sock_"} {
			if bytes.Contains(wasm, []byte(trace)) {
				t.Errorf("%s holds %q", name, trace)
			}
		}
	}
}

func TestVersionIsThatOfTheLockFile(t *testing.T) {
	lock, err := os.ReadFile("Cargo.lock")
	if err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`name = "uucore"\s+version = "` + Version + `"`).Match(lock) {
		t.Errorf("uucore is not at %s", Version)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add([]byte("P*M\x18\x09\x00\x00\x00a - 1 1\n\x00\x00"))
	f.Add([]byte("P*M\x18\x08\x00\x00\x00a a 0 0\n"))
	f.Add([]byte(Coreutils()[:100]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if wasm, err := Archive(data).Module("a"); err == nil && len(wasm) > maxModuleSize {
			t.Errorf("a module of %d bytes", len(wasm))
		}
	})
}
