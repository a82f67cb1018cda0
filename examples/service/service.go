package main

import (
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/store"
)

const maxScript = 1 << 20

var validTenant = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

type service struct {
	objects bash.Store
	pool    *bash.Pool

	// heads has a file for each tenant, with the id of their latest snapshot, and turns
	// orders their requests. Replicas would keep the ids in a database, and compare and swap.
	heads string
	turns [256]sync.Mutex
	seed  maphash.Seed
}

type reply struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Status int    `json:"status"`
	// Dropped lists the variables that were not kept from the last request, as they looked like secrets.
	Dropped []string `json:"dropped,omitempty"`
}

func newService(dir string) (http.Handler, error) {
	objects, err := store.NewDir(filepath.Join(dir, "objects"))
	if err != nil {
		return nil, err
	}
	s := &service{objects: objects, pool: bash.NewPool(1 << 30), heads: filepath.Join(dir, "heads"), seed: maphash.MakeSeed()}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /shells/{tenant}", s.serve)
	return http.NewCrossOriginProtection().Handler(mux), os.MkdirAll(s.heads, 0o700)
}

func (s *service) serve(w http.ResponseWriter, r *http.Request) {
	tenant := r.PathValue("tenant")
	if !validTenant.MatchString(tenant) {
		http.Error(w, "a shell's name is up to 64 lower-case letters, digits and dashes", http.StatusBadRequest)
		return
	}
	script, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxScript))
	if err != nil {
		http.Error(w, "the script must arrive whole, and be at most 1 MiB", http.StatusBadRequest)
		return
	}
	answer, err := s.run(r.Context(), tenant, string(script))
	if err != nil {
		log.Printf("%s: %v", tenant, err)
		http.Error(w, "the shell could not be loaded or saved, and is as it was", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
}

func (s *service) run(ctx context.Context, tenant, script string) (answer reply, err error) {
	turn := &s.turns[maphash.String(s.seed, tenant)%uint64(len(s.turns))]
	turn.Lock()
	defer turn.Unlock()

	head := filepath.Join(s.heads, tenant)
	sh, err := s.open(ctx, head, bash.Hardened(), bash.WithPool(s.pool), bash.AllowMissing(func(missing []string) { answer.Dropped = missing }))
	if err != nil {
		return answer, err
	}
	defer func() { err = errors.Join(err, sh.Close()) }()

	result, _ := sh.Exec(ctx, script) // a tripped limit shows in the status and on stderr
	answer.Stdout, answer.Stderr, answer.Status = result.Stdout, result.Stderr, result.Status
	id, err := sh.Commit(ctx, s.objects)
	if err != nil {
		return answer, err
	} else if err := os.WriteFile(head+".new", []byte(id), 0o600); err != nil {
		return answer, err
	}
	return answer, os.Rename(head+".new", head)
}

func (s *service) open(ctx context.Context, head string, options ...bash.Option) (*bash.Shell, error) {
	id, err := os.ReadFile(head)
	if errors.Is(err, fs.ErrNotExist) {
		return bash.New(options...)
	} else if err != nil {
		return nil, err
	}
	return bash.Checkout(ctx, s.objects, string(id), options...)
}
