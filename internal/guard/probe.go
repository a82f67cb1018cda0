package guard

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/guard/proxy"
	"github.com/whelk-sh/whelk/netpolicy"
)

const (
	probeTime    = 8 * time.Second
	maxIndexPage = 4 << 20
	maxRedirects = 5
)

// prober collects the hosts that registries point to, by asking each about one well-known package.
type prober struct {
	ctx    context.Context
	hosts  []string
	failed bool
}

// probe gives the registries' own hosts and their download hosts, and whether all of them answered.
func probe(ctx context.Context, registries, others []string, downloads func(*prober, string)) (hosts []string, complete bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	p := &prober{ctx: ctx}
	for i := range registries {
		registries[i] = strings.TrimRight(registries[i], "/")
	}
	slices.Sort(registries)
	for _, registry := range slices.Compact(registries) {
		downloads(p, registry)
	}
	for _, other := range others {
		if u, err := url.Parse(other); err == nil {
			p.note(u)
		}
	}
	return p.hosts, !p.failed
}

func urlsIn(text string) []string {
	return regexp.MustCompile(`https?://[^\s"',|)\\]+`).FindAllString(text, -1)
}

func (p *prober) note(u *url.URL) bool {
	if u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Host, "*") || checkHost(u.Host) != nil {
		return false
	} else if host := strings.TrimSuffix(u.Host, ":443"); !slices.Contains(p.hosts, host) {
		p.hosts = append(p.hosts, host)
	}
	return true
}

// fetch notes each host on the way. It returns where the page was found, or nil.
func (p *prober) fetch(method, address string) (page string, at *url.URL) {
	for range maxRedirects {
		request, err := http.NewRequestWithContext(p.ctx, method, withoutUsers(address), nil)
		if err != nil || !p.note(request.URL) {
			return "", nil
		}
		policy, _ := netpolicy.New(netpolicy.AllowPrivate(request.URL.Host)) // note has checked it
		request.Header.Set("User-Agent", "whelk-guard")
		request.Close = true
		response, err := proxy.New(policy, http.ProxyFromEnvironment).RoundTrip(request)
		if err != nil {
			p.failed = true
			return "", nil
		}
		body, err := io.ReadAll(io.LimitReader(response.Body, maxIndexPage))
		_ = response.Body.Close() // it was only read
		p.failed = p.failed || err != nil || response.StatusCode >= http.StatusInternalServerError
		if next, err := response.Location(); err == nil {
			address = next.String()
		} else if response.StatusCode == http.StatusOK {
			return string(body), request.URL
		} else {
			break
		}
	}
	return "", nil
}

// links gives the addresses on a page that follow a pattern.
func (p *prober) links(address, before string) (found []*url.URL) {
	page, at := p.fetch(http.MethodGet, address)
	for _, match := range regexp.MustCompile(before+`\s*["']([^"']+)`).FindAllStringSubmatch(strings.ReplaceAll(page, `\/`, "/"), -1) {
		if target, err := at.Parse(match[1]); err == nil {
			found = append(found, target)
		}
	}
	return found
}

// follow notes the hosts of some files, and where the last of them redirects.
func (p *prober) follow(files []*url.URL) {
	for _, file := range files {
		p.note(file)
	}
	if len(files) > 0 {
		p.fetch(http.MethodHead, files[len(files)-1].String())
	}
}

func npmDownloads(p *prober, registry string) { p.follow(p.links(registry+"/ms", `"tarball"\s*:`)) }

func pipDownloads(p *prober, index string) {
	p.follow(slices.DeleteFunc(p.links(index+"/pip/", `href\s*=`), func(file *url.URL) bool {
		return !strings.HasSuffix(file.Path, ".whl") && !strings.HasSuffix(file.Path, ".tar.gz")
	}))
}

func cargoDownloads(p *prober, index string) {
	files := p.links(index+"/config.json", `"dl"\s*:`)
	for _, file := range files {
		if !strings.Contains(file.Path, "{") {
			file.Path += "/{crate}/{version}/download"
		}
		file.Path = strings.NewReplacer("{crate}", "itoa", "{version}", "1.0.0", "{prefix}", "it/oa", "{lowerprefix}", "it/oa").Replace(file.Path)
	}
	p.follow(files)
}

func goDownloads(p *prober, proxy string) {
	p.fetch(http.MethodHead, proxy+"/golang.org/x/sync/@v/v0.1.0.zip")
}

func terraformDownloads(p *prober, registry string) {
	for _, providers := range p.links(registry+"/.well-known/terraform.json", `"providers\.v1"\s*:`) {
		p.follow(p.links(providers.JoinPath("hashicorp/null/3.2.2/download/linux/amd64").String(), `"(?:download|shasums)_url"\s*:`))
	}
}
