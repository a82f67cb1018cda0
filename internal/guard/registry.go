package guard

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	answersDir = "$XDG_CACHE_HOME/whelk/guard"
	// Asking npm takes half a second, so answers are kept: for less long if the registry could not be reached.
	answerLife     = 24 * time.Hour
	poorAnswerLife = 2 * time.Minute
	askTime        = 30 * time.Second
)

// question finds the registries that a user has configured.
type question struct {
	// script runs in sh, in a sandbox with no project and no network. $0 is the name of the guarded program. It prints
	// lines with the registries' URLs, and a line for each cache. A host that it tries to reach is a registry too.
	// Those on a line that starts with "only " have no downloads to ask about.
	script string
	// downloads asks a registry where its files are.
	downloads func(p *prober, registry string)
}

type answer struct {
	Version int
	Expires time.Time
	Hosts   []string
	Caches  []string
}

const answerVersion = 1

const askNPM = `
npm config list --json --no-update-notifier | sed -n -e '/^ *"\(@[^"]*:\)\{0,1\}registry"/p' -e 's/^ *"cache": "\(.*\)",*$/\1/p'
case $0 in
yarn) grep -hi '^[^#]*registry' ~/.yarnrc ~/.yarnrc.yml; COREPACK_ENABLE_NETWORK=0 yarn config get registry ;;
pnpm) COREPACK_ENABLE_NETWORK=0 pnpm config get registry ;;
bun) grep -h '^[^#]*\(registry\|url\)' ~/.bunfig.toml ;;
esac
echo "$COREPACK_NPM_REGISTRY"`

const askPip = `
for pip in pip pip3 'python3 -m pip'; do
	help=$(COLUMNS=1000 $pip install --help)
	[ -n "$help" ] || continue
	echo "$help" | grep -e '-i, --index-url'
	$pip config list | grep -e 'index.url=' -e 'find.links='
	break
done
if [ "$0" = uv ] || [ -z "$help" ]; then
	echo pip | UV_HTTP_RETRIES=0 uv --no-cache --no-python-downloads pip compile - >/dev/null
fi`

const askCargo = `
settings=$(cat "${CARGO_HOME:-$HOME/.cargo}/config.toml" "${CARGO_HOME:-$HOME/.cargo}/config" | grep -v '^ *#')
echo "$settings" | grep -E '(index|registry) *='
env | grep '^CARGO_REGISTRIES_.*_INDEX='
echo "$settings" | grep -q replace-with ||
	CARGO_HOME=/tmp/cargo CARGO_NET_RETRY=0 CARGO_NET_OFFLINE=false RUSTUP_AUTO_INSTALL=0 cargo info --registry crates-io libc >/dev/null`

const askGo = `
export GOTOOLCHAIN=local
go env GOPROXY GOMODCACHE GOCACHE
go env GOPATH | sed 's|:.*||; s|$|/pkg/sumdb|'
go env GOSUMDB | sed -e '/^off$/d' -e '/ /!s|^\([^+]*\).*|https://\1|' -e 's/^/only /'`

const askTerraform = `
grep -h '^[^#]*url *=' "${TF_CLI_CONFIG_FILE:-$HOME/.terraformrc}"
mkdir /tmp/ask && cd /tmp/ask && echo 'resource "null_resource" "ask" {}' >main.tf
[ "$0" = tofu ] && tool=tofu || tool=terraform
CHECKPOINT_DISABLE=1 TF_REGISTRY_DISCOVERY_RETRY=0 $tool init -backend=false -input=false >/dev/null`

// findRegistry never listens to the project, whose files and programs a script may have written.
func findRegistry(ctx context.Context, r *Request, u *user, project string) (answer, error) {
	if r.Profile.registry == nil {
		return answer{}, nil
	}
	program := filepath.Base(r.Args[0])
	if !slices.Contains([]string{"yarn", "pnpm", "bun", "uv", "tofu"}, program) {
		program = "sh"
	}
	file := filepath.Join(u.place(answersDir), answerName(&r.Profile, u, program, project))
	var known answer
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &known) == nil && known.Version == answerVersion && time.Now().Before(known.Expires) {
		return known, nil
	}
	fresh, err := ask(ctx, &r.Profile, u, program, project)
	if data, _ := json.Marshal(fresh); err == nil && len(fresh.Hosts) > 0 {
		_ = WriteWhole(file, string(data)) // without it, the next run asks again
	}
	return fresh, err
}

// answerName changes with all that could change the answer.
func answerName(profile *Profile, u *user, program, project string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, profile.registry.script, program, u.home)
	for _, name := range []string{program, "npm", "pip", "pip3", "cargo", "go", "terraform"} {
		fmt.Fprintln(sum, realPath(u.findProgram(name, project)))
	}
	for _, pair := range slices.Sorted(slices.Values(u.environ)) {
		if name, _, _ := strings.Cut(pair, "="); matchesName(profile.Env, name) || strings.HasPrefix(name, "XDG_C") && strings.HasSuffix(name, "_HOME") {
			fmt.Fprintln(sum, pair)
		}
	}
	for _, path := range u.places(slices.Concat(profile.Settings, systemSettings())...) {
		text, _ := readSmall(path) // most are absent
		fmt.Fprintln(sum, path, text)
	}
	return fmt.Sprintf("%x.json", sum.Sum(nil)[:16])
}

func ask(ctx context.Context, profile *Profile, u *user, program, project string) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTime, fmt.Errorf("the tools of the profile %s did not name their registry within %v", profile.Name, askTime))
	defer cancel()
	outside := outsideProject(u, project)
	request := &Request{Profile: *profile, Args: []string{"/bin/sh", "-c", profile.registry.script, program}, Dir: "/tmp", ReadOnly: true}
	request.Profile.Caution = ""
	var plan Plan
	if err := plan.complete(ctx, request, outside, Rules{}, answer{}); err != nil {
		return answer{}, err
	} else if project != "" {
		plan.files.hideTree(project)
	}
	var printed strings.Builder
	result, err := plan.Run(ctx, Streams{Stdout: &printed})
	if err != nil {
		return answer{}, err
	}
	a := answer{Version: answerVersion, Expires: time.Now().Add(answerLife)}
	var registries, others []string
	for line := range strings.Lines(printed.String()) {
		if filepath.IsAbs(line) {
			a.Caches = append(a.Caches, strings.TrimSpace(line))
		} else if strings.HasPrefix(line, "only ") {
			others = append(others, urlsIn(line)...)
		} else {
			registries = append(registries, urlsIn(line)...)
		}
	}
	for _, host := range result.Blocked {
		registries = append(registries, "https://"+host)
	}
	var complete bool
	if a.Hosts, complete = probe(ctx, registries, others, profile.registry.downloads); !complete {
		a.Expires = time.Now().Add(poorAnswerLife)
	}
	return a, nil
}

// outsideProject is the user without the variables that lead into the project, and with credentials taken out of URLs.
func outsideProject(u *user, project string) *user {
	var environ []string
	for _, pair := range u.environ {
		name, value, _ := strings.Cut(pair, "=")
		if name == "PATH" {
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool {
				return !filepath.IsAbs(dir) || leadsThrough(dir, project)
			})
			environ = append(environ, "PATH="+strings.Join(dirs, ":"))
		} else if name == "HOME" || !leadsThrough(value, project) {
			environ = append(environ, withoutUsers(pair))
		}
	}
	outside, _ := newUser(environ) // HOME is as it was
	return outside
}
