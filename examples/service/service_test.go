package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func start(t *testing.T, dir string) http.Handler {
	handler, err := newService(dir)
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

func post(handler http.Handler, tenant, script string) (answer reply, code int) {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/shells/"+tenant, strings.NewReader(script)))
	_ = json.NewDecoder(w.Body).Decode(&answer)
	return answer, w.Code
}

func TestShellsOutliveTheProcessAndStayApart(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		tenant, script, stdout string
		status, dropped        int
	}{
		{"a", `x=1; TOKEN=t; mkdir d; cd d; echo text >f`, "", 0, 0},
		{"b", `echo "[$x]"; ls`, "[]\n", 0, 0},
		{"a", `echo $x$TOKEN; cat f`, "1\ntext\n", 0, 1},
		{"a", `s=x; while :; do s=$s$s; done`, "", 137, 0},
		{"a", `unset s; pwd`, "/home/user/d\n", 0, 0},
		{"b", `for ((i = 0; ; i++)); do a[i]=x$i; done`, "", 137, 0},
		{"b", `unset a; echo alive`, "alive\n", 0, 0},
	} {
		got, code := post(start(t, dir), step.tenant, step.script)
		if code != http.StatusOK || got.Stdout != step.stdout || got.Status != step.status || len(got.Dropped) != step.dropped {
			t.Errorf("%s: got %d %+v", step.script, code, got)
		}
	}
}

func TestRequestsOfOneTenantTakeTurns(t *testing.T) {
	handler := start(t, t.TempDir())
	var requests sync.WaitGroup
	for range 20 {
		requests.Go(func() { post(handler, "a", `((n++))`) })
	}
	requests.Wait()
	if got, _ := post(handler, "a", `echo $n`); got.Stdout != "20\n" {
		t.Errorf("got %+v", got)
	}
}

func TestBadRequests(t *testing.T) {
	for tenant, script := range map[string]string{"..%2Fx": ":", "a": strings.Repeat(" ", maxScript+1)} {
		if _, code := post(start(t, t.TempDir()), tenant, script); code != http.StatusBadRequest {
			t.Errorf("%s: got %d", tenant, code)
		}
	}
}
