package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
)

func (g *git) now() time.Time { return g.call.Shell.Now().In(dates.ZoneOf(g.call)) }

// identity is the AUTHOR or the COMMITTER.
func (g *git) identity(role string) repo.Signature {
	field := func(name string) string {
		text := cmp.Or(g.call.Getenv("GIT_"+role+"_"+name), g.Config.Get(role+"."+name), g.Config.Get("user."+name))
		return strings.Trim(strings.Map(func(c rune) rune { return either(strings.ContainsRune("<>\n\x00", c), -1, c) }, text), " \t\r.,:;\"\\'")
	}
	who := repo.Signature{Name: field("NAME"), Email: field("EMAIL"), When: g.now()}
	if who.Name == "" {
		repo.Die("empty ident name (for <%s>) not allowed", who.Email)
	}
	if text := g.call.Getenv("GIT_" + role + "_DATE"); text != "" {
		who.When = g.parseDate(text)
	}
	return who
}

// parseDate keeps the zone that text names. As in git, "2.weeks" lies in the past, and a day alone has the present time.
func (g *git) parseDate(text string) time.Time {
	now := g.now()
	if i := strings.LastIndexAny(text, "+-"); i > 8 {
		if zone, err := time.Parse("-0700", strings.Replace(text[i:], ":", "", 1)); err == nil {
			_, offset := zone.Zone()
			now = now.In(time.FixedZone("", offset))
		}
	} else if strings.HasSuffix(text, "Z") {
		now = now.UTC()
	}
	stamp, _, _ := strings.Cut(text, " ")
	if seconds, err := strconv.ParseUint(strings.TrimPrefix(stamp, "@"), 10, 40); err == nil && (len(stamp) > 8 || stamp[0] == '@') {
		return time.Unix(int64(seconds), 0).In(now.Location())
	}
	words := text
	if !strings.Contains(text, ":") {
		words = strings.ReplaceAll(text, ".", " ")
	}
	for _, unit := range []string{"second", "minute", "hour", " day", "week", "month", "year"} {
		if strings.HasSuffix(strings.TrimSuffix(words, "s"), unit) && !strings.HasPrefix(words, "last") {
			words += " ago"
		}
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		words += now.Format(" 15:04:05")
	}
	when, ok := dates.Parse(either(text == "midnight", "00:00", words), now)
	if !ok || when.Unix() < 0 {
		repo.Die("invalid date format: %s", text)
	}
	return when
}

func (g *git) formatDate(t time.Time, style string) string {
	style, format, _ := strings.Cut(style, ":")
	style, local := strings.CutSuffix(style, "-local")
	if local || style == "local" {
		t = t.In(g.now().Location())
	}
	switch style {
	case "", "default", "local":
		return t.Format("Mon Jan 2 15:04:05 2006" + either(local || style == "local", "", " -0700"))
	case "iso", "iso8601":
		return t.Format("2006-01-02 15:04:05 -0700")
	case "iso-strict", "iso8601-strict":
		return t.Format("2006-01-02T15:04:05-07:00")
	case "rfc", "rfc2822":
		return t.Format("Mon, 2 Jan 2006 15:04:05 -0700")
	case "short":
		return t.Format(time.DateOnly)
	case "unix":
		return strconv.FormatInt(t.Unix(), 10)
	case "raw":
		return fmt.Sprint(t.Unix(), t.Format(" -0700"))
	case "relative":
		return relativeDate(g.now().Unix() - t.Unix())
	case "format":
		return string(repo.Must(strftime.Append(g.Meter, nil, format, t)))
	}
	unsupported("the date format " + style)
	return ""
}

func relativeDate(seconds int64) string {
	minutes := int((seconds + 30) / 60)
	hours := (minutes + 30) / 60
	days := (hours + 12) / 24
	months := (days*24 + 365) / 730
	var span string
	switch {
	case seconds < 0:
		return "in the future"
	case seconds < 90:
		span = gnu.Counted(int(seconds), "second")
	case minutes < 90:
		span = gnu.Counted(minutes, "minute")
	case hours < 36:
		span = gnu.Counted(hours, "hour")
	case days < 14:
		span = gnu.Counted(days, "day")
	case days < 70:
		span = gnu.Counted((days+3)/7, "week")
	case days < 365:
		span = gnu.Counted((days+15)/30, "month")
	case days >= 1825:
		span = gnu.Counted((days+183)/365, "year")
	case months%12 == 0:
		span = gnu.Counted(months/12, "year")
	default:
		span = gnu.Counted(months/12, "year") + ", " + gnu.Counted(months%12, "month")
	}
	return span + " ago"
}
