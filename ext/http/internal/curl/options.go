package curl

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var spec = getopt.Spec{
	Usage:  "[OPTION]... URL...\nTransfer data over HTTP/1.1, to the hosts that the sandbox allows. No progress meter is drawn.",
	Status: 2,
	Options: []string{
		"X|request=METHOD", "H|header=HEADER", "A|user-agent=NAME", "e|referer=URL", "u|user=USER:PASSWORD", "basic", "oauth2-bearer=TOKEN",
		"d|data|data-ascii=DATA", "data-raw=DATA", "data-binary=DATA", "data-urlencode=DATA", "json=DATA", "url-query=DATA", "G|get",
		"F|form=NAME=CONTENT", "form-string=NAME=STRING", "T|upload-file=FILE", "I|head", "url=URL", "g|globoff",
		"b|cookie=DATA", "c|cookie-jar=FILE", "compressed", "r|range=RANGE", "C|continue-at=OFFSET",
		"L|location", "location-trusted", "max-redirs=NUM", "post301", "post302", "post303", "proto=LIST", "proto-redir=LIST",
		"o|output=FILE", "O|remote-name", "remote-name-all", "J|remote-header-name", "output-dir=DIR", "create-dirs", "remove-on-error",
		"i|include|show-headers", "D|dump-header=FILE", "w|write-out=FORMAT", "v|verbose", "s|silent", "S|show-error",
		"f|fail", "fail-with-body", "fail-early", "m|max-time=SECONDS", "connect-timeout=SECONDS", "max-filesize=BYTES",
		"retry=NUM", "retry-delay=SECONDS", "retry-max-time=SECONDS", "retry-connrefused", "retry-all-errors",
		"k|insecure", "cacert=FILE", "tlsv1.2", "tlsv1.3", "h|help", "V|version",
		// These ask for what is always so.
		"http1.1", "N|no-buffer", "no-progress-meter", "progress-bar", "q|disable", "noproxy=HOSTS",
		"!x|proxy=URL", "!U|proxy-user=USER", "!K|config=FILE", "!E|cert=FILE", "!key=FILE", "!capath=DIR", "!n|netrc", "!netrc-file=FILE",
		"!digest", "!ntlm", "!negotiate", "!anyauth", "!aws-sigv4=PROVIDER", "!http1.0", "!http2", "!http3", "!resolve=ENTRY", "!connect-to=ENTRY",
		"!unix-socket=PATH", "!interface=NAME", "!4|ipv4", "!6|ipv6", "!limit-rate=SPEED", "!Y|speed-limit=SPEED", "!y|speed-time=SECONDS",
		"!z|time-cond=TIME", "!R|remote-time", "!Z|parallel", "!next", "!trace=FILE", "!trace-ascii=FILE", "!stderr=FILE", "!path-as-is", "!raw",
		"!etag-save=FILE", "!etag-compare=FILE", "!j|junk-session-cookies", "!no-clobber", "!no-keepalive", "!socks5=HOST", "!socks5-hostname=HOST",
	},
}

const version = "7.88.1"

// curl is one run of the command.
type curl struct {
	*command.Call
	last    map[string]string // of each option given
	urls    []string
	outputs []getopt.Option // -o and -O, one for each URL
	uploads []string
	headers []string

	data, query fetch.Body
	parts       []fetch.Part

	link                       fetch.Link
	jar                        *fetch.Jar
	cookies                    []string
	maxTime, delay, retryTime  time.Duration
	retries, redirects, resume int64
	maxSize                    int64
	writeOut                   string
}

func (c *curl) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := c.last[name]
		return given
	})
}

// withoutHash rewrites -#, a name that getopt keeps for itself.
func withoutHash(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "-#" {
			args[i] = "--progress-bar"
		} else if flags, _, found := strings.Cut(arg, "#"); found && strings.TrimRight(flags, "sSfLOJkivN") == "-" {
			args[i] = strings.Replace(arg, "#", "", 1)
		}
	}
	return args
}

func (c *curl) parse() error {
	options, operands, err := spec.ParseArgs(c.Call, withoutHash(c.Args))
	if err != nil {
		return err
	}
	taken := 0
	for _, o := range options {
		c.last[o.Name] = o.Value
		c.urls, taken = append(c.urls, operands[taken:o.Operands]...), o.Operands
		if err := c.take(o); err != nil {
			return err
		}
	}
	c.urls = append(c.urls, operands[taken:]...)
	kinds := 0
	for _, given := range []bool{c.data.Data != nil && !c.has("G"), c.parts != nil, c.uploads != nil, c.has("I")} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds > 1:
		return spec.Fail(c.Call, "You can only select one HTTP request method: -d, -F, -T or -I")
	case c.has("f") && c.has("fail-with-body"):
		return spec.Fail(c.Call, "You must select either --fail or --fail-with-body, not both.")
	case len(c.urls) == 0:
		return spec.Fail(c.Call, "no URL specified!")
	}
	return nil
}

func (c *curl) take(o getopt.Option) (err error) {
	switch o.Name {
	case "h":
		return spec.Help(c.Call)
	case "V":
		c.Stdout.Print("curl ", version, " (whelk)\nProtocols: http https\n")
		return command.Exit(0)
	case "url":
		c.urls = append(c.urls, o.Value)
	case "o", "O":
		c.outputs = append(c.outputs, o)
	case "T":
		c.uploads = append(c.uploads, o.Value)
	case "H":
		text, err := c.textOrFile(o.Value)
		c.headers = append(c.headers, o.Value)
		if strings.HasPrefix(o.Value, "@") {
			c.headers = append(c.headers[:len(c.headers)-1], strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })...)
		}
		return err
	case "w":
		c.writeOut, err = c.textOrFile(o.Value)
		if strings.HasPrefix(o.Value, "@") {
			c.writeOut = withoutLineEnds(c.writeOut)
		}
	case "d", "data-raw", "data-binary", "data-urlencode", "json", "url-query":
		return c.addData(o)
	case "F", "form-string":
		return c.addPart(o)
	case "b", "c":
		return c.addCookies(o)
	case "k":
		c.link.Insecure = true
	case "tlsv1.3":
		c.link.MinTLS = tls.VersionTLS13
	case "cacert":
		if c.link.Roots, err = fetch.ReadRoots(c.Call, o.Value); err != nil {
			return c.fileError(77, err, "error setting certificate file: %s", o.Value)
		}
	case "X":
		if !fetch.IsToken(o.Value) {
			return spec.Fail(c.Call, "option -X: %q is not a method", o.Value)
		}
	default:
		return c.takeNumber(o)
	}
	return err
}

func (c *curl) takeNumber(o getopt.Option) (err error) {
	times := map[string]*time.Duration{"m": &c.maxTime, "connect-timeout": &c.link.ConnectTimeout, "retry-delay": &c.delay, "retry-max-time": &c.retryTime}
	counts := map[string]*int64{"retry": &c.retries, "max-redirs": &c.redirects, "C": &c.resume}
	ok := true
	switch {
	case times[o.Name] != nil:
		*times[o.Name], ok = gnu.ParseInterval(o.Value)
	case o.Name == "C" && o.Value == "-", o.Name == "max-redirs" && o.Value == "-1":
		*counts[o.Name] = -1
	case counts[o.Name] != nil:
		*counts[o.Name], err = strconv.ParseInt(o.Value, 10, 64)
		ok = *counts[o.Name] >= 0
	case o.Name == "max-filesize":
		c.maxSize, err = gnu.ParseSize(o.Value, "kmg")
	}
	if err != nil || !ok {
		return spec.Fail(c.Call, "option %s%s: expected a proper numerical parameter", "--"[:min(2, len(o.Name))], o.Name)
	}
	return nil
}

func (c *curl) addCookies(o getopt.Option) error {
	if o.Name == "b" && strings.Contains(o.Value, "=") {
		c.cookies = append(c.cookies, o.Value)
		return nil
	} else if c.jar == nil {
		c.jar = fetch.NewJar(c.Call)
	}
	if o.Name == "c" {
		return nil
	}
	text, err := fetch.ReadFile(c.Call, o.Value) // a missing file only turns cookies on
	if command.Stops(err) {
		return err
	}
	return c.jar.Load(string(text))
}

// allows applies a list such as "=https" or "-all,+http" to a scheme.
func allows(list, scheme string) bool {
	allowed := true
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		if name := strings.TrimLeft(item, "+-="); name == scheme || name == "all" {
			allowed = !strings.HasPrefix(item, "-")
		} else if strings.HasPrefix(item, "=") {
			allowed = false
		}
	}
	return allowed
}

// header is the request's headers: the usual ones, then those of -H in their place.
func (c *curl) header(contentType string) (http.Header, error) {
	h := http.Header{}
	set := func(name, value string, when bool) {
		if when && value != "" {
			h.Set(name, value)
		}
	}
	set("User-Agent", "curl/"+version, !c.has("A"))
	set("User-Agent", c.last["A"], true)
	set("Accept", "*/*", true)
	set("Accept", "application/json", c.has("json"))
	set("Content-Type", contentType, true)
	set("Content-Type", "application/json", c.has("json"))
	set("Accept-Encoding", fetch.Encodings, c.has("compressed"))
	set("Referer", c.last["e"], true)
	set("Range", "bytes="+c.last["r"], c.has("r"))
	set("Cookie", strings.Join(c.cookies, ";"), true)
	user, password, _ := strings.Cut(c.last["u"], ":")
	set("Authorization", fetch.Basic(user+":"+password), c.has("u"))
	set("Authorization", "Bearer "+c.last["oauth2-bearer"], c.has("oauth2-bearer"))
	given := map[string]bool{}
	for _, line := range c.headers {
		name, value, found := strings.Cut(line, ":")
		name, empty := strings.CutSuffix(name, ";")
		if !found && !empty {
			continue // as curl does
		}
		if name = http.CanonicalHeaderKey(name); !given[name] {
			delete(h, name)
		}
		if _, boundary, _ := strings.Cut(contentType, ";"); name == "Content-Type" && boundary != "" && value != "" {
			value += ";" + boundary
		}
		if value = strings.Trim(value, " \t"); value != "" || empty {
			given[name], h[name] = true, append(h[name], value)
		}
	}
	for name, values := range h {
		if err := fetch.CheckHeader(name, strings.Join(values, ", ")); err != nil {
			return nil, &failure{43, err.Error()}
		}
	}
	if strings.HasSuffix(h.Get("Referer"), ";auto") {
		return nil, c.Unsupported("--referer ';auto'")
	}
	return h, nil
}
