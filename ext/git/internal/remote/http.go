package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/budget"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	maxHaves    = 256
)

// HTTP speaks version 0 of the smart protocol, which every server has.
type HTTP struct {
	Ctx       context.Context
	Repo      *repo.Repo
	Transport http.RoundTripper
	URL       *url.URL
	// Message gets each line that the server has for the user.
	Message func(string)

	capabilities []string
}

func (h *HTTP) die(problem any) {
	repo.Check(context.Cause(h.Ctx))
	shown := *h.URL
	shown.User = nil
	repo.Die("unable to access '%s/': %v", strings.TrimSuffix(shown.String(), "/"), problem)
}

// request returns the lines of a response, and a function that closes it.
func (h *HTTP) request(service string, body []byte) (*pktline.Scanner, func() error) {
	method, address, kind := http.MethodPost, h.URL.JoinPath(service), "-result"
	if body == nil {
		method, address, kind = http.MethodGet, h.URL.JoinPath("info/refs"), "-advertisement"
		address.RawQuery = "service=" + service
	}
	request := repo.Must(http.NewRequestWithContext(h.Ctx, method, address.String(), bytes.NewReader(body)))
	request.Header.Set("User-Agent", "git/2.39 (whelk)")
	if body != nil {
		request.Header.Set("Content-Type", "application/x-"+service+"-request")
		request.Header.Set("Accept", "application/x-"+service+kind)
	}
	for _, header := range h.Repo.Config.All("http.extraheader") {
		if name, value, found := strings.Cut(header, ":"); found {
			request.Header.Add(name, strings.TrimSpace(value))
		}
	}
	h.Repo.Work(len(body))
	response, err := (&http.Client{Transport: h.Transport}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		h.die(failed.Err)
	}
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+service+kind) {
		_ = response.Body.Close()
		if response.StatusCode == http.StatusOK {
			h.die("the server does not speak git's smart protocol")
		}
		h.die("The requested URL returned error: " + strconv.Itoa(response.StatusCode))
	}
	if final := response.Request; body == nil && final != nil && final.Response != nil { // later requests follow the redirect
		moved := *final.URL
		moved.Path, moved.RawPath, moved.RawQuery = strings.TrimSuffix(moved.Path, "/info/refs"), "", ""
		if moved.Host == h.URL.Host && moved.Scheme == h.URL.Scheme {
			moved.User = h.URL.User
		}
		h.URL = &moved
	}
	return pktline.NewScanner(response.Body), response.Body.Close
}

// next returns a packet, which is empty for a flush.
func (h *HTTP) next(lines *pktline.Scanner) []byte {
	if !lines.Scan() {
		if lines.Err() != nil {
			h.die(lines.Err())
		}
		h.die(io.ErrUnexpectedEOF)
	}
	h.Repo.Work(100 + len(lines.Bytes()))
	return lines.Bytes()
}

func (h *HTTP) nextLine(lines *pktline.Scanner) string {
	return strings.TrimSuffix(string(h.next(lines)), "\n")
}

// Refs implements [Remote].
func (h *HTTP) Refs(toPush bool) (refs []repo.Ref) {
	service := uploadPack
	if toPush {
		service = receivePack
	}
	lines, done := h.request(service, nil)
	defer done() //nolint:errcheck // it is only read
	if h.nextLine(lines) != "# service="+service || h.nextLine(lines) != "" {
		h.die("invalid server response")
	}
	for line := h.nextLine(lines); line != ""; line = h.nextLine(lines) {
		h.Repo.Keep(512 + 10*len(line))
		line, capabilities, first := strings.Cut(line, "\x00")
		if first {
			h.capabilities = strings.Fields(capabilities)
		}
		digits, name, _ := strings.Cut(line, " ")
		if id, ok := repo.ParseID(digits); ok && !id.IsZero() && (name == "HEAD" || strings.HasPrefix(name, "refs/") && repo.ValidRef(strings.TrimSuffix(name, "^{}"))) {
			refs = append(refs, repo.Ref{Name: name, ID: id})
		}
	}
	for _, capability := range h.capabilities {
		if target, found := strings.CutPrefix(capability, "symref=HEAD:"); found && len(refs) > 0 && refs[0].Name == "HEAD" && repo.ValidRef(target) {
			refs[0].Target = target
		} else if capability == "object-format=sha256" {
			repo.Check(repo.Unsupported("a repository with SHA-256"))
		}
	}
	return refs
}

func (h *HTTP) offered(wanted ...string) string {
	return strings.Join(slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(h.capabilities, name) }), " ")
}

// Fetch implements [Remote]. It names its newest commits and asks for the pack in one request.
func (h *HTTP) Fetch(wants []repo.ID, depth int) {
	r := h.Repo
	defer r.Scope()()
	if h.offered("side-band-64k") == "" {
		h.die("the server lacks side-band-64k")
	}
	var body bytes.Buffer
	out := pktline.NewEncoder(&body)
	capabilities := " " + h.offered("side-band-64k", "ofs-delta", "no-progress", "include-tag", "shallow")
	for _, id := range wants {
		repo.Check(out.Encodef("want %s%s\n", id, capabilities))
		capabilities = ""
	}
	edge := maps.Clone(r.Shallow())
	for id := range edge {
		repo.Check(out.Encodef("shallow %s\n", id))
	}
	if depth > 0 {
		repo.Check(out.Encodef("deepen %d\n", depth))
	}
	repo.Check(out.Flush())
	haves := r.CommitsOf(r.Refs(repo.Remotes))
	limit := len(haves) + maxHaves
	for c := range r.Walk(r.CommitsOf(r.Refs("refs/")), nil, nil) {
		if haves = append(haves, c.ID); len(haves) == limit {
			break
		}
	}
	for _, id := range haves {
		repo.Check(out.Encodef("have %s\n", id))
	}
	repo.Check(out.EncodeString("done\n"))
	lines, done := h.request(uploadPack, body.Bytes())
	defer done() //nolint:errcheck // it is only read
	for depth > 0 {
		verb, digits, _ := strings.Cut(h.nextLine(lines), " ")
		id, ok := repo.ParseID(digits)
		if r.Keep(64); !ok {
			break
		} else if edge[id] = true; verb == "unshallow" {
			delete(edge, id)
		}
	}
	r.AddPack(h.demultiplex(lines))
	r.SetShallow(edge)
}

// demultiplex gathers the first band, and passes on the server's messages.
func (h *HTTP) demultiplex(lines *pktline.Scanner) (data []byte) {
	for packet := h.next(lines); len(packet) > 0; packet = h.next(lines) {
		switch packet[0] {
		case 1:
			data = append(repo.Must(budget.Grow(h.Repo.Meter, data, len(packet), 1)), packet[1:]...)
		case 2:
			for line := range strings.Lines(string(packet[1:])) {
				h.Message(strings.TrimRight(line, "\r\n"))
			}
		case 3:
			repo.Die("remote error: %s", bytes.TrimSpace(packet[1:]))
		}
	}
	return data
}

// Push implements [Remote].
func (h *HTTP) Push(updates []*Update, pack []byte) {
	var body bytes.Buffer
	out := pktline.NewEncoder(&body)
	capabilities := "\x00" + h.offered("report-status", "side-band-64k")
	byName := map[string]*Update{}
	for id := range h.Repo.Shallow() {
		repo.Check(out.Encodef("shallow %s\n", id))
	}
	for _, u := range updates {
		repo.Check(out.Encodef("%s %s %s%s", u.Old, u.New, u.Name, capabilities))
		capabilities, byName[u.Name], u.Refusal = "", u, "remote failed to report status"
	}
	repo.Check(out.Flush())
	h.Repo.Reserve(len(pack))
	lines, done := h.request(receivePack, append(body.Bytes(), pack...))
	defer done() //nolint:errcheck // it is only read
	if h.offered("side-band-64k") != "" {
		lines = pktline.NewScanner(bytes.NewReader(h.demultiplex(lines)))
	}
	if status := h.nextLine(lines); status != "unpack ok" {
		repo.Fail(1, "error: remote unpack failed: %s", strings.TrimPrefix(status, "unpack "))
	}
	for line := h.nextLine(lines); line != ""; line = h.nextLine(lines) {
		verdict, rest, _ := strings.Cut(line, " ")
		if name, reason, _ := strings.Cut(rest, " "); byName[name] != nil && (verdict == "ok" || reason != "") {
			byName[name].Refusal = reason
		}
	}
}
