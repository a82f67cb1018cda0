// Package guard runs real programs with secrets, files and network fenced in.
// It decides what a command may have, and package jail has the kernel enforce that.
package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// Request is a command, and what it should be given.
type Request struct {
	Profile Profile
	// Rules add to the profile's. Their relative paths start at Dir.
	Rules Rules
	Args  []string
	Dir   string
	// Environ is the user's. It says where the home and the tools are.
	Environ []string
	// Exports, if not nil, are the command's variables, along with only those of Environ that the profile needs.
	Exports []string
	// Project is the directory that may be written. If empty, it is sought from Dir upward.
	Project string
	// WritesGit opens .git, but for its hooks and configuration.
	WritesGit bool
	// ReadOnly takes away all writing but to /tmp.
	ReadOnly bool
	// Within, if not nil, is the real paths of all that can be read, beside programs and their libraries.
	Within []string
	// Denies, if not nil, says of further paths that they are to be hidden. It must be safe for concurrent use.
	Denies func(path string) bool
	// Links are further names for directories, made where nothing else stands.
	Links map[string]string
	// DockerSocket grants the container daemon, and so the host.
	DockerSocket bool
}

// Plan is a request that has been worked out, and may be run once.
type Plan struct {
	// Project is empty if the directory is too wide to be one.
	Project string
	// Removed names the variables that held secrets, and Hidden the paths that do.
	Removed, Hidden []string
	// Writable lists the host's directories that may change, and Hosts the rules of the network.
	Writable, Hosts []string
	// Warnings should reach the user, however quiet the guard is.
	Warnings []string

	spec    jail.Spec
	files   *layout
	network *network
}

// Streams connects a command to its caller.
type Streams struct {
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// Signals is as in [jail.Spec].
	Signals <-chan os.Signal
}

// Result is how a command ended.
type Result struct {
	jail.Exit
	// Blocked lists rules that would have allowed the hosts that were refused.
	Blocked []string
	// Repairs says what the command changed that no mount could hold, and what was done about it.
	Repairs []string
}

// Prepare finds what there is to hide, and asks which registry the profile's tool uses.
func Prepare(ctx context.Context, r Request) (*Plan, error) {
	if err := jail.Check(); err != nil {
		return nil, err
	} else if len(r.Args) == 0 {
		return nil, errors.New("no command was given")
	}
	user, err := newUser(r.Environ)
	if err != nil {
		return nil, err
	} else if r.Dir, err = filepath.EvalSymlinks(r.Dir); err != nil {
		return nil, err
	}
	p := &Plan{Project: realPath(r.Project)}
	if r.Project == "" {
		if p.Project = findProject(r.Dir, user, r.Profile.markers); p.Project == "" {
			p.warn("%s is too wide to be a project, so its files are not shown; work in a directory of its own, or use --allow-write", r.Dir)
		}
	}
	tightened, warnings, err := projectRules(r.Dir, p.Project)
	if err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, warnings...)
	rules := r.Profile.Rules.Plus(r.Rules).Plus(tightened)
	if err := rules.Check(); err != nil {
		return nil, err
	}
	registry, err := findRegistry(ctx, &r, user, p.Project)
	if err != nil {
		return nil, err
	} else if r.Profile.registry != nil && len(registry.Hosts) == 0 {
		p.warn("no tool outside the project could say which registry the profile %s should allow", r.Profile.Name)
	}
	return p, p.complete(ctx, &r, user, rules, registry)
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) complete(ctx context.Context, r *Request, user *user, rules Rules, registry answer) (err error) {
	if p.network, err = newNetwork(rules.AllowNet, registry.Hosts); err != nil {
		return err
	}
	env := scrubEnvironment(r, user, rules)
	if p.files, err = planFiles(ctx, r, user, p.Project, rules, registry.Caches, env.secretFiles); err != nil {
		return err
	}
	p.spec = jail.Spec{Mounts: p.files.mounts, Ports: p.network.ports, Args: r.Args, Dir: r.Dir}
	own := append(p.network.variables(), "TMPDIR=/tmp", "PWD="+r.Dir, "WHELK_GUARD="+r.Profile.Name)
	if r.DockerSocket {
		socket, err := p.files.grantDocker()
		if err != nil {
			return err
		}
		p.spec.Sockets, own = []string{socket}, append(own, "DOCKER_HOST=unix://"+socket)
		p.warn("--docker-socket: the command can use the daemon, and through it read and change all of the host")
	} else if r.Profile.Caution != "" {
		p.warn("%s", r.Profile.Caution)
	}
	p.spec.Env = overridden(env.kept, own)
	p.Removed, p.Hidden = env.removed, slices.Sorted(maps.Keys(p.files.hidden))
	p.Writable, p.Hosts = p.files.writable, slices.Concat(registry.Hosts, rules.AllowNet)
	return nil
}

// Run runs the command. An error means that it did not start, or that ctx ended it.
func (p *Plan) Run(ctx context.Context, streams Streams) (Result, error) {
	p.spec.Stdin, p.spec.Stdout, p.spec.Stderr, p.spec.Signals = streams.Stdin, streams.Stdout, streams.Stderr, streams.Signals
	if err := p.files.makeMissing(); err != nil {
		return Result{}, err
	}
	exit, err := jail.Run(ctx, &p.spec)
	return Result{exit, p.network.proxy.Blocked(), p.files.repair()}, err
}
