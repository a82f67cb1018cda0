package fetch

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// mask is every spelling of every secret. It turns each into as many stars, so that lengths stay true.
type mask [][]byte

func (m *mask) add(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
			continue
		}
		quoted, _ := json.Marshal(secret) // a string always can be
		inJSON, inHex := string(quoted[1:len(quoted)-1]), hex.EncodeToString([]byte(secret))
		spellings := []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), inHex, strings.ToUpper(inHex),
			inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret),
			http.CanonicalHeaderKey(secret),
		}
		for skip := range 3 { // the whole groups of base64, wherever the secret starts
			groups := []byte(secret[skip:][:(len(secret)-skip)/3*3])
			spellings = append(spellings, base64.StdEncoding.EncodeToString(groups), base64.URLEncoding.EncodeToString(groups))
		}
		for _, spelling := range spellings {
			if !slices.ContainsFunc(*m, func(known []byte) bool { return string(known) == spelling }) {
				*m = append(*m, []byte(spelling))
			}
		}
	}
}

// cover stars out in masked what plain, which is as long, has of secrets. They may overlap.
func (m mask) cover(masked, plain []byte) {
	for _, spelling := range m {
		for at := 0; ; at++ {
			i := bytes.Index(plain[at:], spelling)
			if i < 0 {
				break
			}
			at += i
			for j := range spelling {
				masked[at+j] = '*'
			}
		}
	}
}

// undecided is how many bytes at the end of text could be the start of a secret.
func (m mask) undecided(text []byte) (longest int) {
	for _, spelling := range m {
		for n := min(len(spelling)-1, len(text)); n > longest; n-- {
			if bytes.HasSuffix(text, spelling[:n]) {
				longest = n
			}
		}
	}
	return longest
}

func (m mask) text(plain string) string {
	masked := []byte(plain)
	m.cover(masked, []byte(plain))
	return string(masked)
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// error keeps secrets and addresses out of err's text.
func (m mask) error(err error) error {
	if text := m.text(describe(err)); text != err.Error() {
		return maskedError{text, err}
	}
	return err
}

func (m mask) response(r *http.Response) {
	if len(m) == 0 {
		return
	}
	header := http.Header{}
	for name, values := range r.Header {
		for _, value := range values {
			header.Add(m.text(name), m.text(value))
		}
	}
	r.Status, r.Header, r.Body = m.text(r.Status), header, readCloser{&maskedReader{mask: m, source: r.Body}, r.Body}
}

// maskedReader holds back only what could be the start of a secret, so that events still stream.
type maskedReader struct {
	mask          mask
	source        io.Reader
	plain, masked []byte // the same bytes, before and after
	next, ready   int    // masked[next:ready] may be handed out
	err           error
}

func (r *maskedReader) Read(p []byte) (int, error) {
	for r.next == r.ready && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.source.Read(p)
		r.plain = append(append(r.plain[:0], r.plain[r.ready:]...), p[:n]...)
		r.masked = append(append(r.masked[:0], r.masked[r.ready:]...), p[:n]...)
		r.mask.cover(r.masked, r.plain)
		if r.next, r.ready = 0, len(r.plain); r.err != io.EOF { //nolint:errorlint // only the true end lets a part of a secret out
			r.ready -= r.mask.undecided(r.plain)
		}
	}
	if r.next == r.ready {
		return 0, r.err
	}
	n := copy(p, r.masked[r.next:r.ready])
	r.next += n
	return n, nil
}
