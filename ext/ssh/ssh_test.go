package ssh_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	cryptossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
	"github.com/whelk-sh/whelk/netpolicy"
)

// newKey returns a private key's file, and its public line.
func newKey() (private []byte, public string) {
	open, secret, _ := ed25519.GenerateKey(rand.Reader)
	return pem.EncodeToMemory(gnutest.Must(cryptossh.MarshalPrivateKey(secret, ""))), string(cryptossh.MarshalAuthorizedKey(gnutest.Must(cryptossh.NewPublicKey(open))))
}

// host is OpenSSH's server on loopback, which lets the current user in with key.
type host struct {
	dir, address, port, user string
	key                      []byte
	hostKey, known           string
}

func startHost(t testing.TB) *host {
	const sshd = "/usr/sbin/sshd"
	if _, err := os.Stat(sshd); err != nil {
		t.Skip("OpenSSH's server is not installed")
	} else if _, err := os.Stat("/run/sshd"); err != nil && os.Getuid() == 0 {
		t.Skip("as root, OpenSSH's server needs /run/sshd")
	}
	listener := gnutest.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	h := &host{dir: t.TempDir(), address: listener.Addr().String(), user: gnutest.Must(user.Current()).Username}
	_, h.port, _ = net.SplitHostPort(h.address)
	hostKey, hostPublic := newKey()
	var public string
	h.key, public = newKey()
	h.hostKey, h.known = hostPublic, "[127.0.0.1]:"+h.port+" "+hostPublic
	for name, content := range map[string]string{
		"host_key": string(hostKey), "authorized": public, "id": string(h.key), "known": h.known,
		"sshd_config": fmt.Sprintf("HostKey %[1]s/host_key\nAuthorizedKeysFile %[1]s/authorized\nStrictModes no\nUsePAM no\nLogLevel QUIET\n"+
			"AuthenticationMethods publickey\nSubsystem sftp internal-sftp\nSetEnv HOME=%[1]s\n", h.dir),
		"ssh_config": fmt.Sprintf("Host box\n HostName 127.0.0.1\n Port %s\n User %s\n IdentityFile %[3]s/id\n UserKnownHostsFile %[3]s/known\n", h.port, h.user, h.dir),
	} {
		if err := os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := exec.CommandContext(t.Context(), sshd, "-i", "-f", h.dir+"/sshd_config")
			socket := gnutest.Must(conn.(*net.TCPConn).File())
			server.Stdin, server.Stdout = socket, socket
			err := server.Start()
			if _, _ = socket.Close(), conn.Close(); err == nil {
				running.Go(func() { _ = server.Wait() })
			}
		}
	})
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	return h
}

func allow(rules ...string) *netpolicy.Policy {
	return gnutest.Must(netpolicy.New(netpolicy.Allow(rules...)))
}

// withFiles gives a shell the client's files, where the real client has them too.
func (h *host) withFiles() []bash.Option {
	options := []bash.Option{bash.WithExtension(gnutest.Must(ssh.New(allow("ssh://" + h.address))))}
	for _, name := range []string{"/ssh_config", "/id", "/known"} {
		options = append(options, bash.WithFile(h.dir+name, gnutest.Must(os.ReadFile(h.dir+name))))
	}
	return options
}

func (h *host) shell(t testing.TB, rule string, options ...ssh.Option) *bash.Shell {
	extension := gnutest.Must(ssh.New(allow(rule), append(options, ssh.WithUser(h.user))...))
	return gnutest.NewShell(t, bash.WithExtension(extension), bash.WithEnv("URL=ssh://"+h.address, "PORT="+h.port, "KNOWN="+h.known))
}

var expect = gnutest.ExpectStatus

func TestTranscript(t *testing.T) {
	h := startHost(t)
	gnutest.Rig{Env: []string{"F=-F" + h.dir + "/ssh_config", "D=" + h.dir}, Options: h.withFiles()}.Replay(t)
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	h := startHost(t)
	var dialled []string
	sh := h.shell(t, "ssh://*.example.test", ssh.WithKey(h.key), ssh.WithKnownHosts([]byte("*.example.test "+h.hostKey)),
		ssh.WithDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			dialled = append(dialled, address)
			return new(net.Dialer).DialContext(ctx, network, h.address)
		}))
	expect(t, sh, `ssh a.example.test echo in`, 0, "in\n")
	for _, script := range []string{
		`ssh example.test`, `ssh -p 2222 a.example.test`, `ssh -o HostName=other.test a.example.test`, `scp other.test:f .`, `sftp other.test`,
	} {
		if result := expect(t, sh, script, 255, "not allowed"); len(result.Unsupported) != 1 {
			t.Errorf("%s: the result lists %v", script, result.Unsupported)
		}
	}
	expect(t, sh, `! ssh -o ProxyCommand=x a.example.test && ! ssh -L 1:a:2 a.example.test`, 0, "ProxyCommand")
	if fmt.Sprint(dialled) != "[a.example.test:22]" {
		t.Errorf("dialled %v", dialled)
	}
	expect(t, h.shell(t, h.address, ssh.WithKey(h.key)), `ssh $URL true`, 255, "not allowed") // a rule for HTTP
}

func TestHostKeysAreAlwaysVerified(t *testing.T) {
	h := startHost(t)
	rule, key := "ssh://"+h.address, ssh.WithKey(h.key)
	sh := h.shell(t, rule, key)
	expect(t, sh, `ssh $URL true`, 255, "Host key verification failed.")
	expect(t, sh, `ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null $URL true`, 255, "always verified")
	const trust = `mkdir -p ~/.ssh; echo "$KNOWN" >~/.ssh/known_hosts; ssh $URL echo in`
	expect(t, sh, trust, 0, "in\n")

	_, other := newKey()
	name := "[127.0.0.1]:" + h.port
	for lines, status := range map[string]int{
		name + " " + other:        255,
		"@revoked * " + h.hostKey: 255,
		"\uFEFF# saved on Windows\r\n" + knownhosts.HashHostname(name) + " " + strings.TrimSpace(h.hostKey) + "\r\n": 0,
	} {
		expect(t, h.shell(t, rule, key, ssh.WithKnownHosts([]byte(lines))), trust, status, "")
	}
	if _, err := ssh.New(nil, ssh.WithKnownHosts([]byte("\nhost nonsense"))); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}

func TestKeysOfTheHostAreNeverUsed(t *testing.T) {
	h := startHost(t)
	expect(t, h.shell(t, "ssh://"+h.address, ssh.WithKnownHosts([]byte(h.known))), `ssh -i `+h.dir+`/id $URL true`, 255, "Permission denied (publickey)")
}

func TestEveryWaitEnds(t *testing.T) {
	h := startHost(t)
	grant := []ssh.Option{ssh.WithKey(h.key), ssh.WithKnownHosts([]byte(h.known))}
	before := runtime.NumGoroutine()
	result := expect(t, h.shell(t, "ssh://"+h.address, append(grant, ssh.WithTimeouts(0, 500*time.Millisecond))...), `ssh $URL cat </dev/zero >/dev/null`, 255, "SSH time limit")
	if len(result.Limits) != 1 {
		t.Errorf("the result lists %v", result.Limits)
	}
	sh := h.shell(t, "ssh://"+h.address, grant...)
	expect(t, sh, `ssh $URL yes | head -n 1; yes | ssh $URL head -n 1; mkfifo p; ssh $URL echo end <>p; timeout 0.3 ssh $URL cat <>p`, 124, "y\ny\nend\n")

	silent := ssh.WithDialer(func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		return near, nil
	})
	expect(t, h.shell(t, "ssh://a.test", silent, ssh.WithTimeouts(50*time.Millisecond, 0)), `ssh a.test`, 255, "Connection timed out")
	gnutest.AwaitGoroutines(t, before)
}

func FuzzArguments(f *testing.F) {
	offline := ssh.WithDialer(func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported })
	gnutest.Fuzz(f, gnutest.Must(ssh.New(allow("ssh://a"), offline)).Bind().(command.List),
		`ssh -F - -o UserKnownHostsFile=f -i f u@a ls`, `scp -rP 22 f [a]:~/x`, `sftp -b - sftp://u@a:22/d`)
}

// BenchmarkBeside times a small and a large job beside OpenSSH's clients.
func BenchmarkBeside(b *testing.B) {
	h := startHost(b)
	if err := os.WriteFile(h.dir+"/large", make([]byte, 100<<20), 0o600); err != nil {
		b.Fatal(err)
	}
	sh := gnutest.Must(bash.New(h.withFiles()...))
	defer sh.Close()
	for name, job := range map[string]string{"ssh/small": "ssh box true", "ssh/large": "ssh box cat D/large", "scp/small": "scp box:D/id D/copy", "scp/large": "scp box:D/large D/copy"} {
		args := strings.Fields(strings.ReplaceAll(strings.Replace(job, " ", " -FD/ssh_config ", 1), "D/", h.dir+"/"))
		b.Run(name, func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				result := gnutest.Must(sh.Exec(b.Context(), `"$@" >/dev/null`, bash.Args(args...)))
				start := time.Now()
				if err := exec.Command(args[0], args[1:]...).Run(); err != nil || result.Status != 0 {
					b.Fatal(err, result.Stderr)
				}
				ours, theirs = ours+result.Time, theirs+time.Since(start)
			}
			b.ReportMetric(float64(theirs)/float64(ours), "x-real")
		})
	}
}

// failing is a connection that breaks after so many writes, with an error that has the host's address.
type failing struct {
	net.Conn
	writes int
}

var errBroken = &net.OpError{Op: "write", Net: "tcp", Source: &net.TCPAddr{IP: net.IPv4(10, 9, 8, 7), Port: 6}, Err: errors.New("broken")}

func (f *failing) Write(p []byte) (int, error) {
	if f.writes--; f.writes < 0 {
		_ = f.Close()
		return 0, errBroken
	}
	return f.Conn.Write(p)
}

func TestErrorsShowNoAddressOfTheHost(t *testing.T) {
	h := startHost(t)
	for writes := -1; ; writes++ {
		sh := h.shell(t, "ssh://"+h.address, ssh.WithKey(h.key), ssh.WithKnownHosts([]byte(h.known)),
			ssh.WithDialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
				if writes < 0 {
					return nil, errBroken
				}
				conn, err := new(net.Dialer).DialContext(ctx, network, h.address)
				return &failing{conn, writes}, err
			}))
		if gnutest.Expect(t, sh, `ssh -n $URL true`, "!10.9.8.7").Status == 0 {
			return
		} else if writes == 50 {
			t.Fatal("it never succeeds")
		}
	}
}

func TestWhichKeysAreOffered(t *testing.T) {
	h := startHost(t)
	sh := h.shell(t, "ssh://"+h.address, ssh.WithKey(h.key), ssh.WithKnownHosts([]byte(h.known)))
	expect(t, sh, `ssh -o IdentitiesOnly=yes $URL true`, 255, "Permission denied")
	expect(t, sh, `printf %08000d 0 >long; ssh -i long $URL true`, 0, "too long for a key")
}

func TestConnectionsAreCharged(t *testing.T) {
	h := startHost(t)
	for name, limits := range map[string]bash.Limits{"memory": {Memory: 6 << 20}, "work": {Work: 1e7}} {
		sh := gnutest.NewShell(t, append(h.withFiles(), bash.WithLimits(limits))...)
		_, err := sh.Exec(t.Context(), `ssh -F "$1" box 'head -c 6000000 >/dev/null' </dev/zero`, bash.Args(h.dir+"/ssh_config"))
		if tripped, ok := errors.AsType[*bash.LimitError](err); !ok || tripped.Limit != name {
			t.Errorf("got %v, want the limit on %s", err, name)
		}
	}
}

func TestANameCannotLeadToAPrivateAddress(t *testing.T) {
	policy := gnutest.Must(netpolicy.New(netpolicy.Allow("ssh://a.test"),
		netpolicy.WithResolver(func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
		}),
		netpolicy.WithDialer(func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			t.Errorf("dialled %v", address)
			return nil, errors.ErrUnsupported
		})))
	expect(t, gnutest.NewShell(t, bash.WithExtension(gnutest.Must(ssh.New(policy)))), `ssh a.test`, 255, "private address")
}
