package system

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var psSpec = getopt.Spec{
	Usage: "[aux] [OPTION]... [PID]...\nList the shell and its running jobs.",
	Options: []string{
		"e|A", "a", "x", "w", "f", "p|q|pid=LIST", "ppid=LIST", "C=LIST", "u|U|user=LIST", "o|format=LIST", "no-headers|no-heading",
		"!sort=KEYS", "!forest", "!H", "!l", "!F", "!j", "!L", "!T", "!g|G=LIST", "!t|tty=LIST",
	},
}

// psColumn is a column of ps. A negative width aligns to the left.
type psColumn struct {
	key, title string
	width      int
}

// psColumns are in the order of the values in describeProcess.
var psColumns = [...]psColumn{
	{"pid", "PID", 7}, {"ppid", "PPID", 7}, {"user", "USER", -8}, {"uid", "UID", 5}, {"comm", "COMMAND", -15}, {"args", "COMMAND", -27},
	{"command", "COMMAND", -27}, {"cmd", "CMD", -27}, {"stime", "STIME", 5}, {"etimes", "ELAPSED", 7}, {"tty", "TT", -8}, {"stat", "STAT", -4},
	{"state", "S", 1}, {"time", "TIME", 8}, {"bsdtime", "TIME", 6}, {"c", "C", 2}, {"%cpu", "%CPU", 4}, {"%mem", "%MEM", 4}, {"vsz", "VSZ", 6}, {"rss", "RSS", 5},
}

// describeProcess shows zero for the time and memory of a job, which are not counted apart.
func describeProcess(c *command.Call, p command.Process) []string {
	program, _, _ := strings.Cut(p.Command, " ")
	line := strings.ReplaceAll(p.Command, "\n", " ")
	return []string{
		strconv.Itoa(p.PID), strconv.Itoa(p.Parent), c.FS.User().Name, strconv.Itoa(int(c.FS.User().UID)), gnu.Base(program), line,
		line, line, p.Started.In(dates.ZoneOf(c)).Format("15:04"), strconv.Itoa(int(c.Shell.Now().Sub(p.Started).Seconds())), "?", "S",
		"S", "00:00:00", "0:00", "0", "0.0", "0.0", "0", "0",
	}
}

func ps(_ context.Context, c *command.Call) error {
	args := slices.Clone(c.Args)
	if len(args) > 0 && args[0] == "-aux" {
		args[0] = "aux"
	}
	options, operands, err := psSpec.ParseArgs(c, args)
	if err != nil {
		return err
	}
	var chosen []string
	format, titled, wanted := "pid,tty=TTY,time,comm=CMD", true, map[[2]string]bool{}
	for _, operand := range operands {
		if _, err := strconv.Atoi(operand); err == nil {
			wanted[[2]string{"p", operand}] = true
		} else if strings.Trim(operand, "auxw") != "" {
			return c.Unsupported(operand)
		} else if format = "pid,tty=TTY,stat,bsdtime,args"; strings.Contains(operand, "u") {
			format = "user,pid,%cpu,%mem,vsz,rss,tty=TTY,stat,stime=START,bsdtime,args"
		}
	}
	for _, o := range options {
		list := strings.FieldsFunc(o.Value, func(r rune) bool { return r == ',' || r == ' ' })
		switch o.Name {
		case "f":
			format = "user=UID,pid,ppid,c,stime,tty=TTY,time,cmd"
		case "no-headers":
			titled = false
		case "o":
			chosen = append(chosen, list...)
		default:
			for _, item := range list {
				wanted[[2]string{o.Name, item}] = true
			}
		}
	}
	if chosen == nil {
		chosen = strings.Split(format, ",")
	}
	return listProcesses(c, chosen, titled, wanted)
}

func listProcesses(c *command.Call, chosen []string, titled bool, wanted map[[2]string]bool) error {
	var indexes []int
	titles := make([]string, len(psColumns))
	for _, item := range chosen {
		key, title, renamed := strings.Cut(item, "=")
		key = cmp.Or(map[string]string{"pcpu": "%cpu", "pmem": "%mem", "s": "state"}[key], key)
		i := slices.IndexFunc(psColumns[:], func(column psColumn) bool { return column.key == key })
		if i < 0 {
			return c.Unsupported("-o " + key)
		}
		if indexes, titles[i] = append(indexes, i), title; !renamed {
			titles[i] = psColumns[i].title
		}
	}
	show := func(values []string) {
		for n, i := range indexes {
			width := psColumns[i].width
			if n == len(indexes)-1 {
				width = max(width, 0)
			}
			c.Stdout.Printf("%s%*s", " "[:min(n, 1)], width, values[i])
		}
		c.Stdout.Print("\n")
	}
	if titled && strings.Join(titles, "") != "" {
		show(titles)
	}
	status := 1
	for _, p := range c.Shell.Processes() {
		v := describeProcess(c, p)
		if len(wanted) == 0 || slices.ContainsFunc([][2]string{{"p", v[0]}, {"ppid", v[1]}, {"u", v[2]}, {"u", v[3]}, {"C", v[4]}}, func(key [2]string) bool { return wanted[key] }) {
			show(v)
			status = 0
		}
	}
	return command.Exit(status)
}
