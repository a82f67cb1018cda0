// Package http gives a shell curl, wget, and http and https in HTTPie's style.
// They reach only what a [netpolicy.Policy] allows, and can use credentials
// that scripts never see.
package http

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/http/internal/curl"
	"github.com/whelk-sh/whelk/ext/http/internal/fetch"
	"github.com/whelk-sh/whelk/ext/http/internal/httpie"
	"github.com/whelk-sh/whelk/ext/http/internal/wget"
	"github.com/whelk-sh/whelk/netpolicy"
)

// Extension is the HTTP commands. One may serve many shells.
type Extension struct {
	gate     fetch.Gate
	commands command.List
	exports  []string
}

// Option configures an extension.
type Option func(*Extension) error

// New returns the commands. With a nil policy they reach nothing.
func New(policy *netpolicy.Policy, options ...Option) (*Extension, error) {
	e := &Extension{gate: fetch.Gate{Policy: policy, MaxResponse: 256 << 20, Timeout: 2 * time.Minute}}
	for _, option := range options {
		if err := option(e); err != nil {
			return nil, fmt.Errorf("http: %w", err)
		}
	}
	e.commands = command.List{
		{Name: "curl", Run: curl.Command(&e.gate)}, {Name: "wget", Run: wget.Command(&e.gate)},
		{Name: "http", Run: httpie.Command(&e.gate)}, {Name: "https", Run: httpie.Command(&e.gate)},
	}
	return e, nil
}

// Bind implements [command.Extension].
func (e *Extension) Bind() command.Set { return e.commands }

// Exports implements [command.Exporter]: it lists the placeholders.
func (e *Extension) Exports() []string { return e.exports }

// Transport sends requests as the commands do, under the policy, hooks,
// credentials and limits. It is how package git reaches its remotes.
func (e *Extension) Transport() http.RoundTripper { return &e.gate }

// WithMaxResponse bounds the body of one response, before and after it is decompressed: 256 MiB.
func WithMaxResponse(bytes int64) Option {
	return func(e *Extension) error {
		e.gate.MaxResponse = bytes
		return require(bytes > 0, "the size of a response must be above zero")
	}
}

// WithTimeout bounds one request, to the end of its response: 2 minutes. The shell's deadline holds too.
func WithTimeout(limit time.Duration) Option {
	return func(e *Extension) error {
		e.gate.Timeout = limit
		return require(limit > 0, "the timeout must be above zero")
	}
}

// WithTransport replaces the network. The policy still judges each URL; to have it
// judge addresses too, connect with [netpolicy.Policy.DialContext].
func WithTransport(transport http.RoundTripper) Option {
	return func(e *Extension) error {
		e.gate.Transport = transport
		return nil
	}
}

// BeforeRequest adds a hook that may change a request, or fail it. It sees each
// redirect, only what the policy allows, and no credential. A URL that it
// changes is judged again.
func BeforeRequest(hook func(*http.Request) error) Option {
	return func(e *Extension) error {
		e.gate.Before = append(e.gate.Before, hook)
		return nil
	}
}

// AfterResponse adds a hook that may change a response, or fail it. Credentials are masked by then.
func AfterResponse(hook func(*http.Response) error) Option {
	return func(e *Extension) error {
		e.gate.After = append(e.gate.After, hook)
		return nil
	}
}

// WithHeader sends a secret header, in place of any that a script gave, to the
// URLs of a rule. The rule is read by [netpolicy.ParseRule], but with no scheme
// means https alone. It allows nothing by itself. A secret needs 8 bytes, so that it can be masked.
func WithHeader(rule, name, secret string) Option {
	return func(e *Extension) error {
		if !fetch.IsToken(name) {
			return fmt.Errorf("%q is not the name of a header", name)
		}
		return e.gate.AddCredential(rule, fetch.Credential{Header: name, Secret: secret})
	}
}

// WithPlaceholder exports a variable that holds a random stand-in for a secret.
// In the headers and the query of a request to the rule's URLs, the secret
// takes its place. The rule and the secret are as for [WithHeader].
func WithPlaceholder(rule, variable, secret string) Option {
	return func(e *Extension) error {
		placeholder := "placeholder-" + rand.Text()
		for _, pair := range e.exports { // one variable may serve several rules
			if earlier, found := strings.CutPrefix(pair, variable+"="); found {
				placeholder = earlier
			}
		}
		e.exports = append(e.exports, variable+"="+placeholder)
		return e.gate.AddCredential(rule, fetch.Credential{Placeholder: placeholder, Secret: secret})
	}
}

// WithSigning signs every request under RFC 9421 and the web-bot-auth profile.
// agent is the domain that publishes the public key, or "" to name none.
func WithSigning(key ed25519.PrivateKey, agent string) Option {
	return func(e *Extension) (err error) {
		e.gate.Signer, err = fetch.NewSigner(key, agent)
		return err
	}
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
