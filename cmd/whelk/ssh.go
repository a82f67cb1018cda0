package main

import (
	"os"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh"
	"github.com/whelk-sh/whelk/netpolicy"
)

type sshSettings struct {
	rules   []string
	options []ssh.Option
}

func sshFlags() flagGroup {
	fromFile := func(option func([]byte) ssh.Option) func(*settings, string) error {
		return func(s *settings, name string) error {
			data, err := os.ReadFile(name)
			s.ssh.options = append(s.ssh.options, option(data))
			if err == nil {
				_, err = ssh.New(nil, option(data))
			}
			return bareError(err)
		}
	}
	return flagGroup{"SSH: ssh, scp and sftp", []flag{
		{"--allow-ssh", "HOST[:PORT]", "allow a host; HOST may be *.DOMAIN", func(s *settings, host string) error {
			s.ssh.rules = append(s.ssh.rules, "ssh://"+strings.TrimPrefix(host, "ssh://"))
			return nil
		}},
		{"--ssh-key", "FILE", "a private key that scripts can use but not read", fromFile(ssh.WithKey)},
		{"--ssh-known-hosts", "FILE", "the hosts' keys", fromFile(ssh.WithKnownHosts)},
		{"--ssh-user", "NAME", "the remote user, where a script names none", func(s *settings, name string) error {
			s.ssh.options = append(s.ssh.options, ssh.WithUser(name))
			return nil
		}},
		{"--ssh-timeout", "TIME", "time of one connection (5m)", func(s *settings, text string) error {
			n, err := parseTime(text)
			s.ssh.options = append(s.ssh.options, ssh.WithTimeouts(0, time.Duration(n)))
			return err
		}},
	}}
}

// extension is nil if nothing is allowed.
func (s *sshSettings) extension() (command.Extension, error) {
	if s.rules == nil && s.options != nil {
		return nil, usagef("the flags on SSH need --allow-ssh")
	} else if s.rules == nil {
		return nil, nil
	}
	policy, err := netpolicy.New(netpolicy.Allow(s.rules...))
	if err != nil {
		return nil, err
	}
	return ssh.New(policy, s.options...)
}
