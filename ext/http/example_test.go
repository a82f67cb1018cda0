package http_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/whelk-sh/whelk/bash"
	exthttp "github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/netpolicy"
)

func Example() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Key")
		fmt.Fprintln(w, "known:", key == "the-real-key", "echoed:", key)
	}))
	defer api.Close()

	policy, err := netpolicy.New(netpolicy.Allow(api.URL + "/v1"))
	if err != nil {
		log.Fatal(err)
	}
	web, err := exthttp.New(policy, exthttp.WithPlaceholder(api.URL, "API_KEY", "the-real-key"))
	if err != nil {
		log.Fatal(err)
	}
	sh, err := bash.New(bash.WithExtension(web), bash.WithEnv("API="+api.URL))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	result, _ := sh.Exec(context.Background(), `curl -s -H "X-Key: $API_KEY" "$API/v1/me"; curl -s "$API/admin" || echo "status $?"`)
	fmt.Print(result.Stdout)
	// Output:
	// known: true echoed: ************
	// status 7
}
