// Command gbash times one script in gbash, among the files of this directory that it names.
// It is a module of its own, so that whelk's users never depend on gbash.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ewhauser/gbash"
	"github.com/ewhauser/gbash/contrib/awk"
	"github.com/ewhauser/gbash/contrib/jq"
	gbfs "github.com/ewhauser/gbash/fs"
	"github.com/ewhauser/gbash/policy"
)

const home, many = "/home/agent", 1 << 40

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, script string) error {
	files, commands := gbfs.InitialFiles{}, gbash.DefaultRegistry()
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if top, _, _ := strings.Cut(name, "/"); err == nil && !entry.IsDir() && strings.Contains(script, top) {
			var content []byte
			content, err = os.ReadFile(name)
			files[home+"/"+name] = gbfs.InitialFile{Content: content}
		}
		return err
	})
	if err = errors.Join(err, awk.Register(commands), jq.Register(commands)); err != nil {
		return err
	}
	runtime, err := gbash.New(gbash.WithRegistry(commands), gbash.WithFileSystem(gbash.SeededInMemoryFileSystem(files)), gbash.WithLimitOverrides(policy.Limits{
		MaxCommandCount: many, MaxGlobOperations: many, MaxLoopIterations: many, MaxStdoutBytes: many, MaxFileBytes: many,
	}))
	if err != nil {
		return err
	}
	session, err := runtime.NewSession(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	result, err := session.Exec(ctx, &gbash.ExecutionRequest{Script: script, WorkDir: home, Env: map[string]string{"LC_ALL": "C.UTF-8"}})
	if err == nil {
		fmt.Printf(`{"sha256":"%x","millis":%f}`, sha256.Sum256([]byte(result.Stdout)), time.Since(start).Seconds()*1e3)
	}
	return err
}
