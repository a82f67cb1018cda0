package fetch

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/whelk-sh/whelk/netpolicy"
)

// shortestSecret keeps masking from eating ordinary text, which would also tell the secret.
const shortestSecret = 8

// Credential is a secret that goes in a Header, or where a request has the Placeholder.
type Credential struct {
	Header, Placeholder, Secret string

	rule netpolicy.Rule
}

// AddCredential gives a credential to the URLs of a rule.
func (g *Gate) AddCredential(rule string, c Credential) (err error) {
	if !strings.Contains(rule, "://") {
		rule = "https://" + rule // or a script could choose to send it in the clear
	}
	if c.rule, err = netpolicy.ParseRule(rule); err != nil {
		return err
	}
	token := c.Secret[strings.LastIndexByte(c.Secret, ' ')+1:] // as in "Bearer TOKEN"
	if len(c.Secret) < shortestSecret || strings.ContainsFunc(c.Secret, unicode.IsControl) {
		return fmt.Errorf("the secret for %s needs at least %d bytes, and no line break or other control character", rule, shortestSecret)
	}
	pair, _ := basicPair(c.Secret)
	_, password, _ := strings.Cut(pair, ":")
	g.credentials = append(g.credentials, c)
	g.mask.add(token, c.Secret, password, pair)
	return nil
}

func basicPair(value string) (string, bool) {
	scheme, encoded, _ := strings.Cut(value, " ")
	pair, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return "", false
	}
	return string(pair), true
}

// Basic is the Authorization header for "user:password".
func Basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func (g *Gate) hasCredentials(u *url.URL) bool {
	return slices.ContainsFunc(g.credentials, func(c Credential) bool { return c.rule.MatchesOrigin(u) })
}

// authorize puts the secrets into a request, unless it could be used to draw them out.
func (g *Gate) authorize(r *http.Request, w *wire) error {
	switch {
	case !g.hasCredentials(r.URL):
		return nil
	case overridesHost(r):
		return errors.New("the Host header cannot be changed for a server that has hidden credentials")
	case r.Header["Range"] != nil:
		return errors.New("ranges cannot be asked of a server that has hidden credentials, since a piece of one could not be masked")
	case w.Insecure || w.Roots != nil:
		return errors.New("the certificate of a server that has hidden credentials is always checked against the system's roots")
	}
	r.Header.Del("Accept-Encoding")
	for _, c := range g.credentials {
		if !c.rule.Matches(r.URL) {
			continue
		} else if c.Header != "" {
			r.Header.Set(c.Header, c.Secret)
			continue
		}
		r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, c.Placeholder, url.QueryEscape(c.Secret))
		for _, values := range r.Header {
			for i, value := range values {
				if pair, ok := basicPair(value); ok {
					values[i] = Basic(strings.ReplaceAll(pair, c.Placeholder, c.Secret))
				} else {
					values[i] = strings.ReplaceAll(value, c.Placeholder, c.Secret)
				}
			}
		}
	}
	return nil
}
