package git_test

import (
	"context"
	"fmt"
	"log"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/git"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/netpolicy"
)

func Example() {
	policy, err := netpolicy.New(netpolicy.Allow("https://git.example.com/team"))
	if err != nil {
		log.Fatal(err)
	}
	web, err := exthttp.New(policy)
	if err != nil {
		log.Fatal(err)
	}
	extension, err := git.New(git.WithAuthor("Build Bot", "bot@example.com"), git.WithTransport(web.Transport()))
	if err != nil {
		log.Fatal(err)
	}
	sh, err := bash.New(bash.WithExtension(extension))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	result, _ := sh.Exec(context.Background(), `
		git init -q notes && cd notes
		echo milk > list && git add list && git commit -qm 'Start a list'
		echo eggs >> list
		git log --format='%an: %s'
		git diff --stat`)
	fmt.Print(result.Stdout)
	// Output:
	// Build Bot: Start a list
	//  list | 1 +
	//  1 file changed, 1 insertion(+)
}
