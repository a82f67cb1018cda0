//go:build linux && amd64

package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestGuardPassesArgumentsStreamsAndStatus(t *testing.T) {
	w := newWorld(t)
	w.want(`g printf '[%s]' '' 'a b' -- '$x' $'\n' -v`, "[][a b][--][$x][\n][-v]")
	w.want(`echo in | g 'tr a-z A-Z; echo err >&2; exit 7' 2>errors; echo $?; cat errors; rm errors`, "IN\n7\nerr")
	w.want(`g 'kill -KILL $$'; echo $?; g no-such-program; echo $?; g /etc; echo $?`,
		"137\nwhelk guard: no-such-program: command not found\n127\nwhelk guard: /etc: is a directory\n126")
	w.want(`g 'sleep 600 & echo left behind'; g ls /proc/self/fd 7<README | xargs`, "left behind\n0 1 2 3")
	w.want(`g 'echo a b'; g --deny-read ~ true`, "a b\nwhelk guard: the working directory ~/project is among what the guard hides")
	w.want(`cd /; g pwd 2>&-`, "/")
	w.want(`A_TOKEN=x whelk guard exec -v -- true`, "whelk guard: profile minimal\nwhelk guard: removed A_TOKEN\nwhelk guard: 1 secret removed, 0 paths hidden, no host blocked")
	w.want(`g --dry-run touch made --token x; ls`, "profile   minimal\ncommand   touch made --token '[REDACTED]'\nwritable  ~/project\nREADME")
}

func TestGuardRunsNothingWhenItCannotGuard(t *testing.T) {
	w := newWorld(t)
	w.write("refuser", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1")
	w.wantIn(`WHELK_BWRAP=/no/bwrap g touch made; echo $?`, "install the package bubblewrap", "\n125")
	w.wantIn(`WHELK_BWRAP=~/refuser g touch made; echo $?`, "No permissions", "user namespaces", "\n125")
	for flags, want := range map[string]string{
		"--profile nmp": `no profile "nmp"`, "--alow-net a": "invalid option", "--allow-net a.test/path": "name the host alone",
		"--allow-read absent": "absent: no such file", "--allow-env A=1": "name of one variable", "-v": "exclude each other",
	} {
		w.wantIn("g "+flags+" touch made; echo $?", want, "\n2")
	}
	w.write("project/whelk-guard.toml", "\ndeny-raed = []")
	w.want(`g touch made; ls made`, "whelk guard: ~/project/whelk-guard.toml:2: unknown key \"deny-raed\"\nls: cannot access 'made': No such file or directory")
}

func TestGuardEnvironment(t *testing.T) {
	w := newWorld(t)
	w.write("project/robot.json", "made-up")
	w.env = append(w.env, "PLAIN=1", "A_TOKEN=made-up-1234", "B_TOKEN=made-up-5678", "https_proxy=http://127.0.0.1:9", "SSH_AUTH_SOCK=/a", "ROBOT_CREDENTIALS="+w.project+"/robot.json")
	w.want(`g --allow-env 'A_*' 'echo $PLAIN $A_TOKEN $B_TOKEN $SSH_AUTH_SOCK $https_proxy; cat robot.json; cat /proc/*/environ 2>&- | grep -c 5678'`,
		"1 made-up-1234 http://127.0.0.1:31280\ncat: robot.json: Permission denied\n0")
	w.want(`g --allow-env A_TOKEN --scrub-env 'a_*' --scrub-env PLAIN 'echo "[$PLAIN$A_TOKEN]"'`, "[]")
}

func TestGuardFiles(t *testing.T) {
	w := newWorld(t)
	w.write("project/.env", "secret\n", "project/a/b/KEY.PEM", "secret\n", "project/node_modules/x/test.pem", "fixture\n", "project/a/data.csv", "rows\n",
		"lib/code", "code\n", "lib/.env", "secret\n", ".ssh/known_hosts", "hosts\n", ".ssh/key", "secret\n", "out/keep", "")
	can := func(flags, try string, want bool) {
		t.Helper()
		if got := w.run(fmt.Sprintf("g %s -- bash -c 'exec >/dev/null 2>&1; %s' && echo yes", flags, try)); got != map[bool]string{true: "yes\n"}[want] {
			t.Errorf("%s: %s: want %v, printed %q", flags, try, want, got)
		}
	}
	can("", "echo >/dev/stdout && cat <(:) && touch new /tmp/new /dev/shm/new && mkdir c d && touch c/f && ln c/f d/f && cat node_modules/x/test.pem", true)
	can("", "cat a/b/KEY.PEM || cat ~/lib/code || touch ~/new || test -w /usr || test -w /etc || test -w /proc/sys/kernel/core_pattern || unshare -U true", false)
	can("--allow-read .env", "cat .env && ! touch .env && ! rm .env", true)
	can("--allow-write .env", "cat .env && touch .env", true)
	can("--allow-read .env --deny-read .env", "cat .env", false)
	can("--allow-read ../lib", "cat ~/lib/code && ! cat ~/lib/.env && ! touch ~/lib/code", true)
	can("--allow-read ~", "cat ~/lib/code && ! cat ~/.ssh/key && ! cat ~/lib/.env", true)
	can("--allow-read ~ --allow-read '~/.ssh/known*'", "cat ~/.ssh/known_hosts && ! cat ~/.ssh/key", true)
	can("--allow-write ~", "touch ~/new && ! touch ~/.config/whelk/guard.toml && ! mv ~/.config ~/c && ! touch ~/.cache/whelk/guard/a", true)
	can("--allow-write ~/out", "touch ~/out/made", true)
	can("--deny-write a", "cat a/data.csv && ! touch a/data.csv", true)
	for _, glob := range []string{"*.CSV", "a/*.csv", "./a", "~/project/**/data.*", "~/*/a/data.csv", "a/"} {
		can("--deny-read '"+glob+"'", "! cat a/data.csv && cat README", true)
	}
	can("--deny-read b/data.csv", "cat a/data.csv", true)
	can("--deny-read '*.pem'", "cat node_modules/x/test.pem", false)
	can("--allow-read ~/lib --deny-read ~/lib", "cat ~/lib/code", false)
	w.wantIn("ls ~/out | xargs; cd; g 'ls; touch a'", "keep made\nwhelk guard: ~ is too wide", "--allow-write\ntouch: cannot touch 'a': Read-only")
}

// What one run leaves in the project must not widen the next.
func TestGuardDistrustsWhatAnEarlierRunLeft(t *testing.T) {
	w := newWorld(t)
	w.write("diary/today", "secret\n", "diary/.git/HEAD", "secret\n", "project/real", "secret\n", ".config/whelk/guard.toml", `allow-write = ["build"]`)
	w.want(`ln -s real .env; g 'rm .env'; readlink .env`, "whelk guard: ~/project/.env is a protected link and was removed; it is back\nreal")
	w.wantIn(`g 'ln -sf README .env'; readlink .env .env.refused`, "was replaced", "\nreal\nREADME")
	w.want(`g 'ln -s ~/diary bin; echo "gitdir: $HOME/diary/.git" >.git' 2>&1 | cut -d';' -f1; PATH=$PWD/bin:$PATH g ls -A ~`, "whelk guard: ~/project/.git is new\nproject")
	w.wantIn(`g ln -s real .env.public; g --allow-read .env.public cat real`, "leads through a link")
	w.wantIn(`g ln -s ~/diary/today whelk-guard.toml; g true; rm whelk-guard.toml`, "a link to a file of another name")
	w.write("project/keys/a.pem", "secret\n")
	w.want(`g chmod 0 keys; g 'exec 2>&-; chmod 700 keys; cat keys/a.pem || echo hidden'`, "hidden")
	w.wantIn(`g 'ln -s ~/diary build'; g cat build/today`, "leads through a link that guarded commands can change")
}

func TestGuardAndGit(t *testing.T) {
	w := newWorld(t, "git")
	w.write(".gitconfig", "[user]\nname = A\nemail = a@a.test\n[http]\nextraheader = Basic made-up\n", "project/sub/file", "", "project/hooks/pre-push", "")
	w.want(`git init -q --template= && git config core.hooksPath hooks && cd sub && g git add -A .. && g git commit -qm one && g git log --format=%an && g cat ~/.gitconfig | tail -1`, "A\n[http]")
	w.want(`g --allow-write .git 'exec 2>&-; touch .git/a && ! touch .git/hooks/a && ! touch hooks/a && ! git config a.b c && echo .. >.git/commondir'; ls .git/common*`,
		"whelk guard: ~/project/.git/commondir would change git's configuration; it now ends in .refused\n.git/commondir.refused")
	w.write("project/sub/test.pem", "fixture\n")
	w.want(`git add sub && git commit -qm two && { g git commit -qam three; g git stash; g git reset --hard; } &>/dev/null; git show HEAD:sub/test.pem; cat sub/test.pem; git reset -q --hard @~`, "fixture\nfixture")
	w.want(`git worktree add -q ~/linked && cd ~/linked && g 'git log --format=%s; touch ~/project/.git/b .git 2>&1 | grep -c Read-only'`, "one\n2")
}

func TestGuardProjectCanOnlyTighten(t *testing.T) {
	w := newWorld(t)
	w.write("project/.env", "secret", "project/whelk-guard.toml", "version = 1\nallow-read = [\".env\"]\nscrub-env = [\"LC_ALL\"]\n[profiles.minimal]\nallow-net = [\"a.test\"]\n")
	const why = " is ignored: a project can only tighten the guard, with deny-read, deny-write and scrub-env\n"
	w.want(`g --dry-run true`, "whelk guard: ~/project/whelk-guard.toml:2: allow-read"+why+"whelk guard: ~/project/whelk-guard.toml:5: profiles.minimal.allow-net"+why+
		"profile   minimal\ncommand   true\nwritable  ~/project\nremoved   LC_ALL\nhidden    ~/project/.env")
}

func TestGuardAllowsABlockedHostFromThenOn(t *testing.T) {
	w := newWorld(t, "curl")
	server := w.serve("hello\n")
	fetch := "curl -qsf --noproxy '' http://" + server
	w.want(fmt.Sprintf(`eval "$(whelk guard %s 2>&1 | sed -n 's/.*trust it: //p')"; g %[1]s; g %[1]s -p; g curl -qsf %s`, fetch, server),
		"The profile minimal may now reach "+server+". That is noted in ~/.config/whelk/guard-allowed.toml.\nhello\nhello\nhello")
	w.want("g --profile docker "+fetch+" -p 2>&- || echo refused", "refused")
}

func TestGuardGrantsDockerOnlyByItsFlag(t *testing.T) {
	w := newWorld(t, "curl")
	listener, err := net.Listen("unix", w.home+"/daemon.sock")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\ndaemon")
			_ = conn.Close()
		}
	}()
	w.env = append(w.env, "DOCKER_HOST=unix://"+w.home+"/daemon.sock")
	const ask = " curl -qs --unix-socket ~/daemon.sock http://localhost/ || echo refused"
	w.wantIn("g --profile docker"+ask, "access to the whole host", "\nrefused")
	w.wantIn("g --profile docker --docker-socket"+ask, "all of the host\ndaemon")
}

// start returns once the script has printed a line.
func start(t *testing.T, cmd *exec.Cmd) (rest func() string) {
	t.Helper()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	reader := bufio.NewReader(out)
	if line, err := reader.ReadString('\n'); err != nil {
		t.Fatalf("%q, %v", line, err)
	}
	return func() string {
		text, _ := io.ReadAll(reader)
		_ = cmd.Wait()
		return string(text) + cmd.ProcessState.String()
	}
}

func TestGuardPassesSignals(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		script string
		signal syscall.Signal
		want   string
	}{
		{"trap \"echo caught; exit 5\" TERM; echo; sleep 60 & wait", syscall.SIGTERM, "caught\nexit status 5"},
		{"echo; exec sleep 60", syscall.SIGTERM, "signal: terminated"},
		{"echo; exec sleep 60", syscall.SIGUSR1, "exit status 138"},
		{"echo; exec sleep 60", syscall.SIGKILL, "signal: killed"}, // the output ends only if sleep does
	} {
		cmd := w.command("exec whelk guard -q '" + c.script + "'")
		rest := start(t, cmd)
		_ = cmd.Process.Signal(c.signal)
		if got := rest(); got != c.want {
			t.Errorf("%s, %v: %q, want %q", c.script, c.signal, got, c.want)
		}
	}
	cmd := w.command(`trap 'echo reached' TERM; whelk guard -q 'kill 0; :' 2>&-; echo unharmed`)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a group of the test's own
	if out, _ := cmd.Output(); string(out) != "unharmed\n" {
		t.Errorf("kill 0: %q", out)
	}
}

func TestGuardSharesTheTerminalButCannotTypeIntoIt(t *testing.T) {
	w := newWorld(t, "perl")
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer keyboard.Close()
	number, _ := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	_ = unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	w.write("project/ask.pl", fmt.Sprintf(`$| = 1; $SIG{INT} = sub { $count++ }; open(TTY, "</dev/tty") or die; print "ready\n";
		sleep 1 until $count; select(undef, undef, undef, 0.5); $key = "x";
		print "$count interrupt; ", -t STDIN ? "terminal" : "none", "; ", ioctl(STDIN, %d, $key) ? "typed" : "refused", "; ", scalar <TTY>;`, unix.TIOCSTI))
	cmd := w.command("exec whelk guard -q perl ask.pl")
	cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	rest := start(t, cmd)
	_, _ = keyboard.WriteString("\x03answer\n")
	if got := rest(); got != "1 interrupt; terminal; refused; answer\nexit status 0" {
		t.Error(got)
	}
}

func TestShield(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			w, rc := newWorld(t, shell), "."+shell+"rc"
			w.env = append(w.env, "A_TOKEN=seen", "SHELL=/bin/"+shell, "PATH="+w.home+"/bin:"+os.Getenv("PATH"))
			tool := "#!/bin/sh\necho \"$* ${A_TOKEN:-hidden}\"; exit 3\n"
			w.write("bin/mytool", tool, "bin/cargo", tool, rc, "alias cargo='cargo -q'",
				".config/whelk/guard.toml", "[aliases.mytool]\nprofile = 'minimal'\nsubcommands = ['build']\n[aliases.cargo]\nprofile = 'minimal'\n")
			w.want("whelk guard shield; whelk guard shield", "Added the hooks to ~/"+rc+". They take effect in new shells.\n~/"+rc+" has the hooks already.")
			w.write("typed", strings.Join([]string{
				"mytool list", "mytool -C 'a b' build; echo $?", "cargo b", "cargo search x", "WHELK_GUARD_BYPASS=1 mytool build",
				"whelk guard bypass mytool build", "whelk guard status | grep -e 'shield  *on' -e ^sandbox -e ^mytool",
			}, "\n"))
			w.want(shell+" -c '[ $BASH ] && shopt -s expand_aliases; . ~/"+rc+"; . ~/typed' 2>&-", "list seen\n-C a b build hidden\n3\n-q b hidden\n-q search x seen\nbuild seen\nbuild seen\n"+
				"sandbox     works\nshield      on in ~/"+rc+"\nshield      on in this shell\nmytool      profile minimal: build")
			w.want("whelk guard unshield; cat ~/"+rc+"; echo '|'", "Took the hooks out of ~/"+rc+". Shells that are open keep them.\nalias cargo='cargo -q'|")
		})
	}
}

func TestHostPrograms(t *testing.T) {
	w := newWorld(t, "git")
	w.want(`whelk --mount .:/work:rw --dir /work --host-preset development -c 'git init -q; git status -s'`, "?? README")
	w.want(`whelk --workspace . --host-program sh:minimal -c 'sh -c "cat README; test -d /proc/1 && ! test -w . && echo real"'`, "hello\nreal")
	w.want(`whelk --workspace . --dir /work --host-preset read-only:/work/.git -c 'git status -s; git hash-object README 2>&- || echo unseen'`, "unseen")
	w.wantIn(`whelk --host-preset dev -c :; whelk --host-allow-net a.test -c :`, "expected development", "needs --host-program")
}
