package host_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/host"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

// The real make builds in a directory of the host, and cannot read its .env. This prints:
//
//	built
//	cat: .env: Permission denied
func Example() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(project)
	dir, err := hostfs.Open(project)
	if err != nil {
		log.Fatal(err)
	}
	defer dir.Close()

	programs, err := host.New([]host.Program{{Name: "make"}})
	if err != nil {
		log.Fatal(err)
	}
	shell, err := bash.New(bash.WithMount("/work", dir, vfs.MountWritable), bash.WithDir("/work"), bash.WithExtension(programs))
	if err != nil {
		log.Fatal(err)
	}
	defer shell.Close()

	result, err := shell.Exec(context.Background(), `
		echo TOKEN=made-up >.env
		printf 'out:\n\t@echo built >out; cat .env >>out 2>&1; true\n' >Makefile
		make && cat out`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
}
