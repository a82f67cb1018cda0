// Package httpie has the commands http and https, in HTTPie's style.
package httpie

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var spec = getopt.Spec{
	Usage: "[OPTION]... [METHOD] URL [ITEM]...\nSend a request to a host that the sandbox allows. An ITEM is Header:value, query==value,\n" +
		"field=text, field:=JSON or field@FILE; after the other separators, @FILE reads the value.",
	Options: []string{
		"j|json", "f|form", "multipart", "raw=DATA", "I|ignore-stdin", "a|auth=USER:PASSWORD", "A|auth-type=TYPE",
		"p|print=HBhb", "h|headers", "b|body", "v|verbose", "q|quiet", "o|output=FILE", "d|download", "offline", "pretty=none", "S|stream",
		"F|follow", "max-redirects=NUM", "timeout=SECONDS", "check-status", "verify=no|FILE",
		"!session=NAME", "!proxy=URL", "!cert=FILE", "!c|continue", "!x|compress", "!chunked", "!all", "!m|meta", "!s|style=NAME",
	},
}

const statusTimeout, statusRedirects = 2, 6

type httpie struct {
	content
	last map[string]string // of each option given
}

func (h *httpie) has(name string) bool {
	_, given := h.last[name]
	return given
}

// Command returns http, which under the name https has that scheme by default.
func Command(gate *fetch.Gate) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		options, operands, err := spec.Parse(c)
		if err != nil {
			return err
		}
		h := &httpie{content{Call: c, header: http.Header{}, query: fetch.Body{Meter: c.Meter}}, map[string]string{}}
		for _, o := range options {
			if shown := (map[string]string{"h": "h", "b": "b", "v": "HBhb", "q": ""}); strings.Contains("hbvq", o.Name) {
				o.Name, o.Value = "p", shown[o.Name]
			} else if o.Name == "pretty" && o.Value != "none" || o.Name == "p" && strings.Trim(o.Value, "HBhb") != "" {
				return c.Unsupported("--" + o.Name + "=" + o.Value)
			}
			h.last[o.Name] = o.Value
		}
		request, err := h.request(operands)
		if err != nil {
			return err
		}
		return h.send(ctx, gate, request)
	}
}

func (h *httpie) request(operands []string) (r fetch.Request, err error) {
	if len(operands) > 1 && strings.Trim(strings.ToUpper(operands[0]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && operands[0] != "localhost" {
		r.Method, operands = strings.ToUpper(operands[0]), operands[1:]
	}
	if len(operands) == 0 {
		return r, spec.Fail(h.Call, "a URL is required")
	}
	target := operands[0]
	if rest, short := strings.CutPrefix(target, ":"); short && !strings.HasPrefix(rest, "//") {
		if target = "localhost" + rest; rest != "" && gnu.IsDigit(rest[0]) {
			target = "localhost:" + rest
		}
	}
	if r.URL, err = fetch.ParseURL(strings.TrimPrefix(target, "://"), h.Name); err != nil {
		return r, err
	}
	for _, text := range operands[1:] {
		if err := h.add(text); err != nil {
			return r, err
		}
	}
	fetch.AddQuery(r.URL, string(h.query.Data))
	r.Header = http.Header{"User-Agent": {"HTTPie (whelk)"}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip, deflate"}}
	if err := cmp.Or(h.addBody(&r), h.addLogin(r.Header)); err != nil {
		return r, err
	}
	for name, values := range h.header {
		if r.Header[name] = values; values == nil {
			delete(r.Header, name)
		}
	}
	if r.Body != nil {
		r.Method = cmp.Or(r.Method, http.MethodPost)
	}
	r.Method = cmp.Or(r.Method, http.MethodGet)
	return r, nil
}

func (h *httpie) addLogin(header http.Header) error {
	kind, err := spec.Choose(h.Call, "auth-type", cmp.Or(h.last["A"], "basic"), "basic", "bearer")
	if login := h.last["a"]; h.has("a") && kind == "bearer" {
		header.Set("Authorization", "Bearer "+login)
	} else if h.has("a") {
		header.Set("Authorization", fetch.Basic(login))
	}
	return err
}

func (h *httpie) addBody(r *fetch.Request) (err error) {
	body, contentType := fetch.Body{Meter: h.Meter}, "application/json"
	if h.has("f") {
		contentType = fetch.FormType + "; charset=utf-8"
	}
	switch stdin := h.Stdin.File(); {
	case h.has("raw") && len(h.fields) > 0:
		return errors.New("--raw and fields cannot be mixed")
	case h.has("raw"):
		body.Add(h.last["raw"])
	case len(h.fields) == 0:
		if stdin != nil && !stdin.IsTerminal() && !h.has("I") {
			body.Data, err = h.Stdin.ReadAll()
		}
	case h.has("multipart"), h.has("f") && h.hasFile:
		contentType, err = h.asMultipart(&body)
	case h.has("f"):
		for _, it := range h.fields {
			addField(&body, it)
		}
	default:
		err = h.asJSON(&body)
	}
	if len(body.Data) > 0 {
		r.Body = body.Data
	}
	if r.Body != nil || h.has("j") {
		if r.Header.Set("Content-Type", contentType); contentType == "application/json" {
			r.Header.Set("Accept", "application/json, */*;q=0.5")
		}
	}
	return cmp.Or(err, body.Err)
}

// shows reports whether a part of the exchange is printed.
func (h *httpie) shows(part string) bool {
	shown := "b"
	if h.has("p") {
		shown = h.last["p"]
	} else if h.has("offline") {
		shown = "HB"
	} else if out := h.Stdout.File(); out != nil && out.IsTerminal() && !h.has("o") {
		shown = "hb"
	}
	return strings.Contains(shown, part)
}

func (h *httpie) newClient(gate *fetch.Gate) (client *fetch.Client, err error) {
	var link fetch.Link
	switch verify := h.last["verify"]; strings.ToLower(verify) {
	case "no", "false":
		link.Insecure = true
	case "", "yes", "true":
	default:
		if link.Roots, err = fetch.ReadRoots(h.Call, verify); err != nil {
			return nil, fmt.Errorf("%s: %w", verify, err)
		}
	}
	most, err := strconv.ParseUint(cmp.Or(h.last["max-redirects"], "30"), 10, 31)
	if err != nil {
		return nil, spec.Fail(h.Call, "--max-redirects needs a number")
	}
	if client, err = gate.NewClient(h.Call, link); err != nil {
		return nil, err
	}
	if client.Jar, client.Decode = fetch.NewJar(h.Call), true; h.has("F") || h.has("d") {
		client.Redirects = int(most)
	}
	return client, nil
}

func (h *httpie) send(outer context.Context, gate *fetch.Gate, request fetch.Request) (err error) {
	out, ctx := h.Stdout, outer
	if h.has("o") {
		if out, err = h.Create(h.last["o"], vfs.Truncate); err != nil {
			return fmt.Errorf("%s: %w", h.last["o"], err)
		}
	}
	if h.shows("H") {
		out.Print(fetch.RequestHead(request.Build(ctx)))
	}
	if h.shows("B") && request.Body != nil {
		if out.Print(gnu.View(request.Body)); h.shows("h") || h.shows("b") {
			out.Print("\n\n")
		}
	}
	if h.has("offline") {
		return out.Close()
	}
	if limit, ok := gnu.ParseInterval(cmp.Or(h.last["timeout"], "0")); !ok {
		return spec.Fail(h.Call, "--timeout needs a number")
	} else if limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fetch.ErrDeadline)
		defer cancel()
	}
	client, err := h.newClient(gate)
	if err != nil {
		return err
	}
	defer client.Close()
	response, err := client.Do(ctx, request)
	if response != nil {
		defer response.Discard()
		if err == nil {
			err = h.receive(out, response)
		}
	}
	return h.explain(outer, err)
}

func (h *httpie) receive(out *command.Output, r *fetch.Response) (err error) {
	failed := r.StatusCode >= 300 && (h.has("check-status") || h.has("d"))
	if h.shows("h") {
		out.Print(r.Head)
	}
	if h.has("d") && !h.has("o") && !failed && out.File() != nil && out.File().IsTerminal() {
		base := cmp.Or(r.OfferedName(), fetch.LastSegment(r.URL), "index")
		file, err := h.FS.OpenFile(base, vfs.WriteOnly|vfs.Create|vfs.Exclusive, 0o666)
		if err != nil {
			return h.Fatal(1, "%s: %v", base, err)
		}
		out = h.NewOutput(file)
	}
	if h.has("d") && !failed || !h.has("d") && h.shows("b") {
		_, err = fetch.Copy(out, r.Body)
	}
	if err = cmp.Or(err, out.Close()); err == nil && failed {
		return h.Fatal(r.StatusCode/100, "warning: HTTP %d %s", r.StatusCode, r.Reason())
	}
	return err
}

func (h *httpie) explain(ctx context.Context, err error) error {
	if _, told := errors.AsType[command.Exit](err); told || err == nil {
		return err
	}
	status := 1
	switch fetch.Classify(ctx, h.Call, err) {
	case fetch.Stopped:
		return cmp.Or(context.Cause(ctx), err)
	case fetch.TimedOut:
		status = statusTimeout
	case fetch.Looping:
		status = statusRedirects
	}
	return h.Fatal(status, "error: %v", err)
}
