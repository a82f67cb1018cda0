package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/http"
	"github.com/whelk-sh/whelk/netpolicy"
)

type networkSettings struct {
	allowed []netpolicy.Option
	options []http.Option
	key     ed25519.PrivateKey
	agent   string
}

func networkFlags() flagGroup {
	return flagGroup{"HTTP: curl, wget and http", []flag{
		{"--allow-net", "RULE", "allow [SCHEME://]HOST[:PORT][/PATH]; HOST may be *.DOMAIN", func(s *settings, rule string) error {
			s.network.allowed = append(s.network.allowed, netpolicy.Allow(rule))
			_, err := netpolicy.ParseRule(rule)
			return err
		}},
		{"--allow-public-net", "", "allow every host whose address is public", func(s *settings, _ string) error {
			s.network.allowed = append(s.network.allowed, netpolicy.AllowPublic())
			return nil
		}},
		{"--secret", "[HEADER:]VAR@RULE", "send the host's $VAR there unseen: as HEADER, or where scripts put $VAR", addSecret},
		{"--sign-key", "FILE", "sign requests with the Ed25519 key in this PEM file", readSigningKey},
		{"--sign-agent", "DOMAIN", "the domain that publishes that key", func(s *settings, domain string) error {
			s.network.agent = domain
			return nil
		}},
		{"--http-timeout", "TIME", "time of one request (2m)", func(s *settings, text string) error {
			n, err := parseTime(text)
			s.network.options = append(s.network.options, http.WithTimeout(time.Duration(n)))
			return err
		}},
		{"--http-max-response", "SIZE", "body of one response (256M)", func(s *settings, text string) error {
			n, err := parseSize(text)
			s.network.options = append(s.network.options, http.WithMaxResponse(n))
			return err
		}},
	}}
}

// addSecret takes the value from a variable, since a command line is open to every user of the host.
func addSecret(s *settings, spec string) error {
	variable, rule, found := strings.Cut(spec, "@")
	header, after, named := strings.Cut(variable, ":")
	if named {
		variable = after
	}
	secret, set := os.LookupEnv(variable)
	switch {
	case !found:
		return errors.New("expected VAR@RULE or HEADER:VAR@RULE")
	case !set:
		return fmt.Errorf("the host has no variable %s", variable)
	case named:
		s.network.options = append(s.network.options, http.WithHeader(rule, header, strings.TrimSpace(secret)))
	default:
		s.network.options = append(s.network.options, http.WithPlaceholder(rule, variable, strings.TrimSpace(secret)))
	}
	return s.add(bash.WithSecretNames(variable)) // so that --host-env leaves it out
}

func readSigningKey(s *settings, name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return bareError(err)
	}
	if block, _ := pem.Decode(data); block != nil {
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // any other content fails below
		s.network.key, _ = key.(ed25519.PrivateKey)
	}
	if s.network.key == nil {
		return errors.New("expected plain PEM, as from: openssl genpkey -algorithm ed25519")
	}
	return nil
}

// extension is nil if nothing is allowed.
func (n *networkSettings) extension() (*http.Extension, error) {
	options := n.options
	if n.key != nil {
		options = append(options, http.WithSigning(n.key, n.agent))
	} else if n.agent != "" {
		return nil, usagef("--sign-agent needs --sign-key")
	}
	if n.allowed == nil && options != nil {
		return nil, usagef("the flags on HTTP need --allow-net or --allow-public-net")
	} else if n.allowed == nil {
		return nil, nil
	}
	policy, err := netpolicy.New(n.allowed...)
	if err != nil {
		return nil, err
	}
	return http.New(policy, options...)
}
