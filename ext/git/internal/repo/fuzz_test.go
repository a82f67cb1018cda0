package repo

import (
	"crypto/sha1" //nolint:gosec // git's checksum
	"slices"
	"testing"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// within runs work in a new repository, which must give back all its memory.
func within(t testing.TB, work func(*Repo)) error {
	limits := budget.New(budget.Limits{Work: 1e8, Memory: 16 << 20, Depth: 100}, nil)
	limits.Begin(func(error) {})
	meter := limits.Meter(t.Context())
	r := New(vfs.New(vfs.Config{}).View(t.Context()), meter)
	err := Try(func() {
		r.Init("/tmp/r", "main", false)
		work(r)
	})
	r.Close()
	if meter.Close(); limits.Memory() != 0 {
		t.Errorf("%d bytes stay charged", limits.Memory())
	}
	return err
}

func summed(data []byte) []byte {
	sum := sha1.Sum(data) //nolint:gosec // as above
	return slices.Concat(data, sum[:])
}

func FuzzConfigKeepsAValueThatIsSet(f *testing.F) {
	f.Add("\ufeff[a \"b\\\"\"] ; c\r\n k = \" v\" \\\n w # x\n[a]\nk\n", " #\"\\\n\t")
	f.Add("[a]\nj = x\\", "v")
	f.Fuzz(func(t *testing.T, text, value string) {
		readable := false
		err := within(t, func(r *Repo) {
			r.WriteFile("c", text)
			r.Config.Load(Global, "c")
			readable = true
			if r.Config.Edit(Global, "c", "a.k", value); r.Config.Get("a.k") != value {
				t.Errorf("got %q from:\n%s", r.Config.Get("a.k"), r.ReadText("c"))
			}
		})
		if readable && err != nil {
			t.Error(err)
		}
	})
}

func FuzzIndexSurvivesRewriting(f *testing.F) {
	Check(within(f, func(r *Repo) {
		data := r.encodeIndex([]Entry{{Path: "a", Mode: ModeFile, Stage: 2}, {Path: "b/c", Mode: ModeLink, Intent: true}})
		f.Add(data[:len(data)-idSize])
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = within(t, func(r *Repo) {
			entries := r.decodeIndex(summed(data))
			if again := r.decodeIndex(r.encodeIndex(entries)); !slices.EqualFunc(entries, again, func(a, b Entry) bool { return a.Same(b) && indexOrder(a, b) == 0 && a.flags == b.flags }) {
				t.Errorf("%v became %v", entries, again)
			}
		})
	})
}

func FuzzPackHoldsWhatItsIndexSays(f *testing.F) {
	Check(within(f, func(r *Repo) {
		data := r.MakePack([]ID{r.Write(BlobKind, []byte("a line that is long enough")), r.Write(TreeKind, nil)})
		f.Add(data[:len(data)-idSize])
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = within(t, func(r *Repo) {
			r.AddPack(summed(data))
			for _, p := range r.packs {
				for i := range p.count {
					if id := r.Hash(r.Read(p.id(i))); id != p.id(i) {
						t.Errorf("%s is stored as %s", id, p.id(i))
					}
				}
			}
		})
	})
}

func FuzzObjectsAndRules(f *testing.F) {
	f.Add("100644 a\x0012345678901234567890")
	f.Add("tree " + EmptyTree.String() + "\nauthor a <b> 1 +0100\n\nsubject")
	f.Add("!a/**/[b-]\\ \n* text=auto -diff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(*Repo){
			func(r *Repo) { r.Force(r.Files(r.Write(TreeKind, []byte(text)), nil), nil) },
			func(r *Repo) { r.Commit(r.Write(CommitKind, []byte(text))).Subject() },
			func(r *Repo) { r.Peel(r.Write(TagKind, []byte(text))) },
			func(r *Repo) {
				for _, name := range []string{".gitignore", ".gitattributes", ".git/packed-refs", ".git/logs/HEAD"} {
					r.WriteFile(name, text)
				}
				r.IgnoreRule("a/b", false)
				r.Attribute("a/b", "text")
				r.Refs("refs/")
				r.Reflog("HEAD")
			},
		} {
			_ = within(t, func(r *Repo) {
				defer func() {
					if names, _ := r.FS.ReadDir("/tmp"); len(names) != 1 {
						t.Error("a file was written outside the work tree")
					}
				}()
				read(r)
			})
		}
	})
}
