package curl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
)

func seconds(d time.Duration) json.Number {
	return json.Number(fmt.Sprintf("%.6f", max(d, 0).Seconds()))
}

// variables is what --write-out knows. nil is a text that is not known.
func (t *transfer) variables() map[string]any {
	took := t.Shell.Now().Sub(t.started)
	speed := func(bytes int64) int64 { return int64(float64(bytes) / max(took, time.Microsecond).Seconds()) }
	text := func(s string) any {
		if s == "" {
			return nil
		}
		return s
	}
	r := cmp.Or(t.response, &fetch.Response{Response: &http.Response{}})
	failure := cmp.Or(t.failure, &failure{})
	v := map[string]any{
		"http_code": r.StatusCode, "response_code": r.StatusCode, "http_version": "0", "content_type": text(r.Header.Get("Content-Type")),
		"num_redirects": r.Redirects, "redirect_url": nil, "url": t.text, "url_effective": t.text, "urlnum": t.index, "scheme": nil,
		"method": cmp.Or(t.method, http.MethodGet), "exitcode": failure.status, "errormsg": text(failure.message), "filename_effective": text(t.file),
		"size_download": t.received, "size_upload": t.sent, "size_header": len(t.heads), "num_headers": max(strings.Count(r.Head, "\n")-2, 0),
		"speed_download": speed(t.received), "speed_upload": speed(t.sent), "remote_ip": "", "remote_port": 0,
		"time_total": seconds(took),
	}
	for phase, at := range map[string]time.Time{
		"namelookup": r.Resolved, "connect": r.Connected, "appconnect": r.Secured, "pretransfer": r.Ready, "starttransfer": t.answered, "redirect": t.redirected,
	} {
		v["time_"+phase] = seconds(at.Sub(t.started))
	}
	if t.url != nil {
		v["url_effective"], v["scheme"] = t.url.String(), strings.ToUpper(t.url.Scheme)
	}
	if t.response != nil {
		v["http_version"] = "1.1"
	}
	if r.Next != nil {
		v["redirect_url"] = r.Next.String()
	}
	if remote, ok := r.Remote.(*net.TCPAddr); ok {
		v["remote_ip"], v["remote_port"] = remote.IP.String(), remote.Port
	}
	return v
}

func (t *transfer) printWriteOut() error {
	if t.writeOut == "" {
		return nil
	}
	out, variables, header := t.Stdout, t.variables(), map[string][]string{}
	if t.response != nil {
		for name, values := range t.response.Header {
			header[strings.ToLower(name)] = values
		}
	}
	for rest := t.writeOut; rest != "" && out.Err() == nil; {
		if i := strings.IndexByte(`rnt`, rest[min(1, len(rest)-1)]); rest[0] == '\\' && i >= 0 {
			out.Print("\r\n\t"[i : i+1])
			rest = rest[2:]
			continue
		}
		isHeader := strings.HasPrefix(rest, "%header{")
		if !isHeader && !strings.HasPrefix(rest, "%{") {
			if out.Print(rest[:1]); strings.HasPrefix(rest, "%%") {
				rest = rest[1:]
			}
			rest = rest[1:]
			continue
		}
		var name string
		name, rest, _ = strings.Cut(rest[strings.IndexByte(rest, '{')+1:], "}")
		switch value, known := variables[name]; {
		case isHeader:
			out.Print(append(header[strings.ToLower(name)], "")[0])
		case name == "stdout":
			out = t.Stdout
		case name == "stderr":
			out = t.Stderr
		case name == "onerror" && t.failure == nil:
			rest = ""
		case name == "json", name == "header_json":
			encoded, _ := json.Marshal(map[string]any{"json": variables, "header_json": header}[name]) // plain values always can be
			out.Print(string(encoded))
		case name == "http_code", name == "response_code":
			out.Printf("%03d", value)
		case value != nil:
			out.Printf("%v", value)
		case !known && name != "onerror":
			return t.Unsupported("--write-out %{" + name + "}")
		}
	}
	return out.Flush()
}
