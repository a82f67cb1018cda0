package fetch

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// mostCookies and longestCookie are the least that RFC 6265 asks of a client.
const mostCookies, longestCookie = 3000, 4096

const httpOnlyMark = "#HttpOnly_"

// Jar holds cookies, and reads and writes Netscape's file of them. net/http's own cannot list its content.
type Jar struct {
	call    *command.Call
	cookies []cookie
}

type cookie struct {
	domain, path, name, value    string
	subdomains, secure, httpOnly bool
	expires                      int64 // 0 for the session
}

// NewJar returns an empty jar.
func NewJar(c *command.Call) *Jar { return &Jar{call: c} }

func (j *Jar) expired(c cookie) bool { return c.expires != 0 && c.expires <= j.call.Shell.Now().Unix() }

func (j *Jar) put(c cookie) error {
	size := len(c.domain) + len(c.path) + len(c.name) + len(c.value)
	j.cookies = slices.DeleteFunc(j.cookies, func(old cookie) bool { return old.name == c.name && old.domain == c.domain && old.path == c.path })
	if j.expired(c) || len(c.name)+len(c.value) > longestCookie {
		return nil
	} else if len(j.cookies) == mostCookies {
		return fmt.Errorf("more than %d cookies", mostCookies)
	}
	j.cookies = append(j.cookies, c)
	return cmp.Or(j.call.Meter.Reserve(size+100), j.call.Meter.Work(10*len(j.cookies)))
}

func inDomain(host, domain string) bool {
	_, notAddress := netip.ParseAddr(host)
	return host == domain || notAddress != nil && strings.HasSuffix(host, "."+domain)
}

func (j *Jar) take(u *url.URL, offered []*http.Cookie) error {
	if j == nil {
		return nil
	}
	for _, o := range offered {
		c := cookie{domain: strings.ToLower(u.Hostname()), path: o.Path, name: o.Name, value: o.Value, secure: o.Secure, httpOnly: o.HttpOnly}
		if domain := strings.ToLower(strings.TrimPrefix(o.Domain, ".")); domain != "" {
			if !inDomain(c.domain, domain) || domain != c.domain && !strings.Contains(domain, ".") {
				continue
			}
			c.domain, c.subdomains = domain, true
		}
		if !strings.HasPrefix(c.path, "/") {
			c.path = cmp.Or(strings.TrimSuffix(u.EscapedPath(), LastSegment(u)), "/")
		}
		if o.Quoted {
			c.value = `"` + c.value + `"`
		}
		if o.MaxAge != 0 {
			c.expires = j.call.Shell.Now().Unix() + int64(o.MaxAge)
		} else if !o.Expires.IsZero() {
			c.expires = max(o.Expires.Unix(), 1)
		}
		if err := j.put(c); err != nil {
			return err
		}
	}
	return nil
}

func (j *Jar) addTo(r *http.Request) {
	if j == nil {
		return
	}
	host, path := strings.ToLower(r.URL.Hostname()), r.URL.EscapedPath()+"/"
	sent := slices.DeleteFunc(slices.Clone(j.cookies), func(c cookie) bool {
		return j.expired(c) || c.secure && r.URL.Scheme != "https" || !strings.HasPrefix(path, strings.TrimSuffix(c.path, "/")+"/") ||
			host != c.domain && (!c.subdomains || !inDomain(host, c.domain))
	})
	slices.Reverse(sent)
	slices.SortStableFunc(sent, func(a, b cookie) int { return cmp.Or(len(b.path)-len(a.path), len(b.name)-len(a.name)) })
	var pairs []string
	for _, c := range sent {
		pairs = append(pairs, c.name+"="+c.value)
	}
	if pairs = append(pairs, r.Header.Values("Cookie")...); len(pairs) > 0 {
		r.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// Load adds the cookies of a file. As in curl and wget, lines that hold none are skipped.
func (j *Jar) Load(text string) error {
	for line := range strings.Lines(text) {
		line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), httpOnlyMark)
		f := strings.SplitN(line, "\t", 7)
		if len(f) < 6 || strings.HasPrefix(line, "#") {
			continue
		}
		expires, _ := strconv.ParseInt(f[4], 10, 64) // else it lasts the session
		c := cookie{strings.ToLower(strings.TrimPrefix(f[0], ".")), f[2], f[5], append(f, "")[6], f[1] == "TRUE", f[3] == "TRUE", httpOnly, expires}
		if err := j.put(c); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the file, with or without the cookies that end with the session.
func (j *Jar) Save(out *command.Output, session bool) error {
	truth := map[bool]string{true: "TRUE", false: "FALSE"}
	out.Print("# Netscape HTTP Cookie File\n\n")
	for _, c := range slices.Backward(j.cookies) {
		if c.expires == 0 && !session {
			continue
		}
		if c.httpOnly {
			out.Print(httpOnlyMark)
		}
		if c.subdomains {
			out.Print(".")
		}
		out.Printf("%s\t%s\t%s\t%s\t%d\t%s\t%s\n", c.domain, truth[c.subdomains], c.path, truth[c.secure], c.expires, c.name, c.value)
	}
	return out.Close()
}
