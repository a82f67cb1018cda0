// Service runs scripts for many tenants over HTTP. Between requests each shell is
// a snapshot in a store, so the process holds none and can be restarted at will.
//
//	go run ./examples/service -dir state
//	curl -d 'x=1; echo hi >f' localhost:8080/shells/first
//	curl -d 'echo $x; cat f' localhost:8080/shells/first
//
// It trusts the name in the URL: put it behind whatever authenticates your tenants.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	dir := flag.String("dir", "state", "the directory that keeps the shells")
	flag.Parse()
	handler, err := newService(*dir)
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *address, Handler: handler, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
