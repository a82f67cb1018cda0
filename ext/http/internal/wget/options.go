package wget

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var spec = getopt.Spec{
	Usage:  "[OPTION]... [URL]...\nDownload files over HTTP/1.1, from the hosts that the sandbox allows. No progress bar is drawn.",
	Status: 2,
	Options: []string{
		"O|output-document=FILE", "P|directory-prefix=DIR", "no-clobber", "c|continue", "content-disposition", "content-on-error",
		"trust-server-names", "no-use-server-timestamps", "spider", "i|input-file=FILE", "save-headers",
		"q|quiet", "v|verbose", "no-verbose", "n=LETTERS", "S|server-response", "o|output-file=FILE", "a|append-output=FILE",
		"header=HEADER", "U|user-agent=NAME", "referer=URL", "user|http-user=USER", "password|http-password=PASSWORD", "auth-no-challenge", "no-cache",
		"post-data=DATA", "post-file=FILE", "method=METHOD", "body-data=DATA", "body-file=FILE", "compression=TYPE",
		"t|tries=NUM", "waitretry=SECONDS", "w|wait=SECONDS", "retry-connrefused", "retry-on-http-error=CODES", "max-redirect=NUM",
		"T|timeout=SECONDS", "connect-timeout=SECONDS", "read-timeout=SECONDS", "no-check-certificate", "ca-certificate=FILE",
		"no-cookies", "load-cookies=FILE", "save-cookies=FILE", "keep-session-cookies", "h|help", "V|version",
		// These ask for what is always so, or shape a progress bar.
		"no-proxy", "no-hsts", "no-config", "no-netrc", "show-progress", "progress=TYPE",
		"!r|recursive", "!m|mirror", "!l|level=NUM", "!p|page-requisites", "!k|convert-links", "!N|timestamping", "!b|background",
		"!e|execute=COMMAND", "!x|force-directories", "!E|adjust-extension", "!A|accept=LIST", "!R|reject=LIST", "!Q|quota=SIZE",
		"!limit-rate=RATE", "!d|debug", "!4|inet4-only", "!6|inet6-only", "!no-parent", "!https-only", "!secure-protocol=NAME", "!certificate=FILE",
	},
}

const version = "1.21.3"

// wget is one run of the command.
type wget struct {
	*command.Call
	last    map[string]string // of each option given
	urls    []string
	headers []string
	link    fetch.Link

	tries, redirects      int
	idle, wait, waitRetry time.Duration
	verbosity             int
}

const (
	quiet = iota
	terse
	verbose
)

func (w *wget) has(name string) bool {
	_, given := w.last[name]
	return given
}

func (w *wget) parse() error {
	options, operands, err := spec.Parse(w.Call)
	w.urls = operands
	for _, o := range options {
		if w.last[o.Name] = o.Value; err == nil {
			err = w.take(o)
		}
	}
	if err == nil && len(w.urls) == 0 {
		return w.Fatal(1, "missing URL")
	}
	return err
}

func (w *wget) take(o getopt.Option) (err error) {
	switch o.Name {
	case "h":
		return spec.Help(w.Call)
	case "V":
		w.Stdout.Print("GNU Wget ", version, " (whelk)\n")
		return command.Exit(0)
	case "n":
		if o.Value == "c" {
			w.last["no-clobber"] = ""
		} else if w.verbosity = terse; o.Value != "v" {
			return w.Unsupported("-n" + o.Value)
		}
	case "q":
		w.verbosity = quiet
	case "no-verbose":
		w.verbosity = terse
	case "v":
		w.verbosity = verbose
	case "header":
		w.headers = append(w.headers, o.Value)
	case "no-check-certificate":
		w.link.Insecure = true
	case "ca-certificate":
		if w.link.Roots, err = fetch.ReadRoots(w.Call, o.Value); err != nil {
			return w.Fatal(5, "%s: %v", o.Value, err)
		}
	case "compression":
		_, err = spec.Choose(w.Call, o.Name, o.Value, "auto", "gzip", "none")
	case "i":
		list, err := w.read(o.Value)
		for line := range strings.Lines(string(list)) {
			if line = strings.TrimSpace(line); line != "" {
				w.urls = append(w.urls, line)
			}
		}
		return cmp.Or(err, w.Meter.Reserve(16*len(w.urls)))
	default:
		return w.takeNumber(o)
	}
	return err
}

func (w *wget) takeNumber(o getopt.Option) error {
	times := map[string][]*time.Duration{
		"T": {&w.idle, &w.link.ConnectTimeout}, "connect-timeout": {&w.link.ConnectTimeout}, "read-timeout": {&w.idle}, "w": {&w.wait}, "waitretry": {&w.waitRetry},
	}
	ok := true
	for _, field := range times[o.Name] {
		*field, ok = gnu.ParseInterval(o.Value)
	}
	if field := (map[string]*int{"t": &w.tries, "max-redirect": &w.redirects})[o.Name]; field != nil {
		n, err := strconv.ParseUint(strings.Replace(o.Value, "inf", "0", 1), 10, 31)
		*field, ok = int(n), err == nil
	}
	if !ok {
		return w.Fatal(2, "%s%s: Invalid number %s.", "--"[:min(2, len(o.Name))], o.Name, gnu.Curly(o.Value))
	}
	return nil
}

func (w *wget) read(name string) ([]byte, error) {
	data, err := fetch.ReadFile(w.Call, name)
	if err != nil && !command.Stops(err) {
		err = w.Fatal(statusFile, "%s: %v", name, err)
	}
	return data, err
}

// request is what is sent to each URL.
func (w *wget) request() (r fetch.Request, err error) {
	r = fetch.Request{Method: http.MethodGet, Header: http.Header{"User-Agent": {"Wget/" + version}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}}}
	for _, kind := range []string{"post", "body"} {
		if w.has(kind + "-file") {
			r.Body, err = w.read(w.last[kind+"-file"])
		} else if w.has(kind + "-data") {
			r.Body = append([]byte{}, w.last[kind+"-data"]...)
		}
	}
	set := func(name, value string, when bool) {
		if when {
			r.Header.Set(name, value)
		}
	}
	set("Content-Type", fetch.FormType, r.Body != nil)
	set("User-Agent", w.last["U"], w.has("U"))
	set("Referer", w.last["referer"], w.has("referer"))
	set("Cache-Control", "no-cache", w.has("no-cache"))
	set("Pragma", "no-cache", w.has("no-cache"))
	set("Accept-Encoding", "gzip", w.decodes())
	set("Authorization", fetch.Basic(w.last["user"]+":"+w.last["password"]), w.has("user"))
	for _, line := range w.headers {
		name, value, found := strings.Cut(line, ":")
		if set(name, strings.TrimSpace(value), true); !found {
			return r, w.Fatal(2, "--header: Invalid header %s.", gnu.Curly(line))
		}
	}
	for name, values := range r.Header {
		if err := fetch.CheckHeader(name, values[0]); err != nil {
			return r, w.Fatal(2, "%v", err)
		}
	}
	switch {
	case w.has("method"):
		r.Method = strings.ToUpper(w.last["method"])
	case w.has("body-data") || w.has("body-file"):
		return r, w.Fatal(1, "You must specify a method through --method=HTTPMethod to use with --body-data or --body-file.")
	case r.Body != nil:
		r.Method = http.MethodPost
	case w.has("spider"):
		r.Method = http.MethodHead
	}
	return r, err
}

func (w *wget) decodes() bool { return w.has("compression") && w.last["compression"][0] != 'n' }
