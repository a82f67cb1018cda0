// Command relay checks out a snapshot from a directory, runs a script in it, and prints the id of the next.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

type directory string

func (d directory) Get(_ context.Context, id string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(d), id))
}

func (d directory) Put(_ context.Context, id string, data []byte) error {
	return os.WriteFile(filepath.Join(string(d), id), data, 0o600)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, store := context.Background(), directory(os.Args[1])
	sh := must(bash.Checkout(ctx, store, os.Args[2], bash.WithExtension(wasmutils.New())))
	must(sh.Exec(ctx, os.Args[3]))
	fmt.Println(must(sh.Commit(ctx, store)))
}
