package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strconv"
	"strings"
)

// ErrScheme is a URL of another protocol than HTTP.
var ErrScheme = errors.New("only http and https are supported")

// ParseURL reads a URL as typed, which may leave out its scheme. It removes the dots from the path.
func ParseURL(text, scheme string) (*url.URL, error) {
	if named, _, found := strings.Cut(text, "://"); !found || !IsToken(named) {
		text = scheme + "://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, err
	} else if u.Scheme != "http" && u.Scheme != "https" {
		return u, ErrScheme
	}
	if port, err := strconv.Atoi(Port(u)); err != nil || port > 65535 || u.Hostname() == "" || strings.Contains(text, " ") {
		return nil, &url.Error{Op: "parse", URL: text, Err: errors.New("bad host, port or space")}
	}
	u = u.ResolveReference(u)
	u.Path = cmp.Or(u.Path, "/")
	return u, nil
}

func usualPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// Port is the port that u names or implies.
func Port(u *url.URL) string { return cmp.Or(u.Port(), usualPort(u.Scheme)) }

func origin(u *url.URL) string { return u.Scheme + " " + strings.ToLower(u.Hostname()) + " " + Port(u) }

// AddQuery appends encoded fields to the query of u.
func AddQuery(u *url.URL, fields string) {
	if u.RawQuery != "" && fields != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += fields
}

// IsToken reports whether text can be a method or the name of a header.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) })
}

// CheckHeader refuses a header that would not stay one line.
func CheckHeader(name, value string) error {
	if !IsToken(name) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return fmt.Errorf("invalid header %q", name+": "+value)
	}
	return nil
}

// OfferedName is the name that the server gives the body, without directories, or "".
func (r *Response) OfferedName() string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition")) // a bad one offers none
	name := path.Base(strings.ReplaceAll(parameters["filename"], `\`, "/"))
	if name == "." || name == ".." || name == "/" {
		return ""
	}
	return name
}

// LastSegment is the end of u's path as it is written, which may be "".
func LastSegment(u *url.URL) string {
	_, name := path.Split(u.EscapedPath())
	return name
}
