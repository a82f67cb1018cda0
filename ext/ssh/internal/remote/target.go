package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

// Options are those that ssh, scp and sftp share, for a getopt.Spec.
var Options = []string{"i=FILE", "o=OPTION", "F=FILE", "q", "C", "!v", "!J=HOST", "!c=CIPHER", "!4", "!6", "!A", "!S=PATH"}

// Target is where to connect, and how.
type Target struct {
	call     *command.Call
	name     string            // as typed
	settings map[string]string // by the lower-case name of an option of ssh_config; the first value wins
	keyFiles []string
}

// NewTarget reads a destination, [USER@]HOST, under the options and the sandbox's
// ~/.ssh/config. portOption is the letter that sets the port.
func NewTarget(c *command.Call, destination string, options []getopt.Option, portOption string) (*Target, error) {
	t := &Target{call: c, settings: map[string]string{}}
	config := "~/.ssh/config"
	for _, o := range options {
		var err error
		switch o.Name {
		case portOption:
			err = t.set("Port " + o.Value)
		case "l":
			err = t.set("User " + o.Value)
		case "i":
			t.keyFiles = append(t.keyFiles, o.Value)
		case "o":
			err = t.set(o.Value)
		case "F":
			config = o.Value
		}
		if err != nil {
			return nil, err
		}
	}
	if err := t.setDestination(destination); err != nil || config == "none" {
		return t, err
	}
	text, err := t.read(config)
	if err != nil && (command.Stops(err) || config != "~/.ssh/config") {
		return nil, fmt.Errorf("cannot open user config file %s: %w", config, err)
	}
	return t, t.configure(string(text))
}

func (t *Target) setDestination(text string) error {
	user, port := "", ""
	if strings.Contains(text, "://") {
		u, err := url.Parse(text)
		if err != nil {
			return err
		}
		user, text, port = u.User.Username(), u.Hostname(), u.Port()
	} else if at := strings.LastIndexByte(text, '@'); at >= 0 {
		user, text = text[:at], text[at+1:]
	}
	t.name = strings.ToLower(strings.Trim(text, "[]"))
	t.settings["user"], t.settings["port"] = cmp.Or(t.settings["user"], user), cmp.Or(t.settings["port"], port)
	return nil
}

func (t *Target) read(name string) ([]byte, error) {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		name = t.call.FS.User().Home + "/" + rest
	}
	in, err := t.call.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := in.ReadAll()
	// What is parsed from it takes more room than the text.
	return data, errors.Join(err, in.Close(), t.call.Meter.Reserve(8*len(data)), t.call.Meter.Work(100*len(data)))
}

func cutKeyword(line string) (keyword, value string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	return line[:end], strings.Trim(strings.TrimLeft(line[end:], " \t="), `"`)
}

func (t *Target) configure(text string) error {
	applies := true
	for line := range strings.Lines(text) {
		switch keyword, value := cutKeyword(line); {
		case keyword == "" || keyword[0] == '#':
		case strings.EqualFold(keyword, "Host"):
			applies = matches(strings.Fields(value), t.name)
		case applies || strings.EqualFold(keyword, "Match"):
			if err := t.set(line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Target) set(line string) error {
	keyword, value := cutKeyword(line)
	switch name := strings.ToLower(keyword); name {
	case "identityfile":
		t.keyFiles = append(t.keyFiles, value)
	case "port", "connecttimeout":
		if _, err := strconv.ParseUint(value, 10, 16); err != nil {
			return fmt.Errorf("bad %s '%s'", name, value)
		}
		fallthrough
	case "hostname", "user", "userknownhostsfile", "stricthostkeychecking", "identitiesonly":
		t.settings[name] = cmp.Or(t.settings[name], value)
	case "batchmode", "loglevel", "compression", "passwordauthentication", "serveraliveinterval", "serveralivecountmax", "addkeystoagent":
		// Nothing is ever asked or logged, and a connection does not outlive its command.
	default:
		return t.call.Unsupported("the option " + keyword)
	}
	return nil
}

// Host is the name or address to connect to.
func (t *Target) Host() string {
	return strings.ReplaceAll(cmp.Or(strings.ToLower(t.settings["hostname"]), t.name), "%h", t.name)
}

func (t *Target) port() string { return cmp.Or(strings.TrimLeft(t.settings["port"], "0"), "22") }

// knownAs is the host's name in a known_hosts file.
func (t *Target) knownAs() string {
	if t.port() == "22" {
		return t.Host()
	}
	return "[" + t.Host() + "]:" + t.port()
}
