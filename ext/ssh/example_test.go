package ssh_test

import (
	"context"
	"fmt"
	"log"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/ssh"
	"github.com/whelk-sh/whelk/netpolicy"
)

func Example() {
	key, _ := newKey()     // in practice, the content of a file such as id_ed25519
	_, hostKey := newKey() // and the server's public key
	policy, err := netpolicy.New(netpolicy.Allow("ssh://*.build.example.com"))
	if err != nil {
		log.Fatal(err)
	}
	remote, err := ssh.New(policy, ssh.WithUser("deploy"), ssh.WithKey(key), ssh.WithKnownHosts([]byte("*.build.example.com "+hostKey)))
	if err != nil {
		log.Fatal(err)
	}
	sh, err := bash.New(bash.WithExtension(remote))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	result, _ := sh.Exec(context.Background(), `ssh db.example.com uptime`)
	fmt.Print(result.Stderr)
	// Output: ssh: ssh://db.example.com:22 is not allowed by the network policy
}
