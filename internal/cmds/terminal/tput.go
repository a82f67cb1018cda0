// Package terminal has clear and tput, for terminals that speak as xterm does, and pagers that do not page.
package terminal

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "clear", Run: tput}, {Name: "tput", Run: tput}, {Name: "less", Run: less}, {Name: "more", Run: more}}
}

var (
	tputSpec  = getopt.Spec{Usage: "[-T TERM] CAPABILITY [NUMBER]...\nPrint a terminal's control sequence or size.", Options: []string{"T=TERM", "x", "!S"}, Status: 2, VersionLetter: 'V'}
	clearSpec = getopt.Spec{Usage: "[-T TERM] [-x]\nClear the screen.", Options: []string{"T=TERM", "x"}}
)

// sequence is what a capability sends, with %d for each parameter and ^ for ESC.
func sequence(name string) string {
	const table = " bold=^[1m dim=^[2m sitm=^[3m ritm=^[23m smul=^[4m rmul=^[24m blink=^[5m rev=^[7m smso=^[7m rmso=^[27m invis=^[8m" +
		" sgr0=^(B^[m op=^[39;49m clear=^[H^[2J el=^[K el1=^[1K ed=^[J home=^[H cr=\r bel=\a sc=^7 rc=^8 civis=^[?25l cnorm=^[?12l^[?25h" +
		" cuu1=^[A cud1=\n cuf1=^[C cub1=\b cuu=^[%dA cud=^[%dB cuf=^[%dC cub=^[%dD il1=^[L dl1=^[M il=^[%dL dl=^[%dM ech=^[%dX" +
		" cup=^[%d;%dH hpa=^[%dG vpa=^[%dd smam=^[?7h rmam=^[?7l smcup=^[?1049h^[22;0;0t rmcup=^[?1049l^[23;0;0t setaf=%d setab=%d "
	_, rest, _ := strings.Cut(table, " "+name+"=")
	text, _, _ := strings.Cut(rest, " ")
	return strings.ReplaceAll(text, "^", "\x1b")
}

func tput(_ context.Context, c *command.Call) error {
	spec := &tputSpec
	if c.Name == "clear" {
		spec = &clearSpec
	}
	options, args, err := spec.Parse(c)
	if err != nil {
		return err
	}
	term, scrollback := c.Getenv("TERM"), "\x1b[3J"
	for _, o := range options {
		if term = cmp.Or(o.Value, term); o.Name == "x" {
			scrollback = ""
		}
	}
	switch {
	case c.Name == "clear" && term == "":
		c.Stderr.Print("TERM environment variable not set.\n")
		return command.Exit(1)
	case c.Name == "clear":
		args = append([]string{"clear"}, args...)
	case term == "":
		return c.Fatal(2, "No value for $TERM and no -T specified")
	case len(args) == 0:
		return spec.Fail(c, "missing operand")
	}
	for len(args) > 0 {
		name, text := args[0], sequence(args[0])
		args = args[1:]
		if n, ok := number(c, term, name); ok {
			c.Stdout.Printf("%d\n", n)
			continue
		} else if text == "" {
			return c.Unsupported("the capability " + name)
		} else if term == "dumb" && text[0] >= 0x1b {
			return command.Exit(1)
		}
		parameters := make([]any, strings.Count(text, "%"))
		for i := range parameters {
			n := 0
			if len(args) > 0 {
				n, _ = strconv.Atoi(args[0])
				args = args[1:]
			}
			if name == "cup" || name == "hpa" || name == "vpa" {
				n++
			} else if strings.HasPrefix(name, "seta") {
				text, n = colour(term, name == "setab", n)
			}
			parameters[i] = n
		}
		c.Stdout.Print(fmt.Sprintf(text, parameters...), map[string]string{"clear": scrollback}[name])
	}
	return nil
}

func number(c *command.Call, term, name string) (n int, ok bool) {
	switch name {
	case "cols":
		n, _ = strconv.Atoi(c.Getenv("COLUMNS"))
		return cmp.Or(n, 80), true
	case "lines":
		n, _ = strconv.Atoi(c.Getenv("LINES"))
		return cmp.Or(n, 24), true
	case "colors":
		if strings.Contains(term, "256") {
			return 256, true
		}
		return cmp.Or(map[string]int{"dumb": -1}[term], 8), true
	}
	return 0, false
}

func colour(term string, background bool, n int) (format string, parameter int) {
	layer := 3
	if background {
		layer = 4
	}
	switch {
	case n < 8 || !strings.Contains(term, "256"):
		return fmt.Sprintf("\x1b[%d%%dm", layer), n
	case n < 16:
		return fmt.Sprintf("\x1b[%d%%dm", layer+6), n - 8
	}
	return fmt.Sprintf("\x1b[%d8;5;%%dm", layer), n
}
