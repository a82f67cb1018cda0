// Package dates reads dates as GNU's date -d does, and finds time zones as the TZ variable names them.
package dates

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // zones must work where the host has none

	"github.com/whelk-sh/whelk/bash/command"
)

const (
	maxZoneName    = 100
	maxCachedZones = 1000
)

var (
	zones       sync.Map
	cachedZones atomic.Int32
)

// ZoneOf is the zone that a command's TZ variable names.
func ZoneOf(c *command.Call) *time.Location { return Zone(c.Getenv("TZ")) }

// Zone reads a value of TZ: a name such as Europe/Paris, or a POSIX rule such as EST5EDT,M3.2.0,M11.1.0.
// As in glibc, anything else means UTC. It is never the host's own zone.
func Zone(tz string) *time.Location {
	if tz = strings.TrimPrefix(tz, ":"); tz == "" || tz == "UTC" || len(tz) > maxZoneName {
		return time.UTC
	}
	if zone, ok := zones.Load(tz); ok {
		return zone.(*time.Location) //nolint:forcetypeassert // nothing else is stored
	}
	tz = strings.Clone(tz)
	zone := loadZone(tz)
	if cachedZones.Add(1) > maxCachedZones {
		zones.Clear()
		cachedZones.Store(0)
	}
	zones.Store(tz, zone)
	return zone
}

func loadZone(tz string) *time.Location {
	name := strings.TrimPrefix(tz, "/usr/share/zoneinfo/")
	// Only the names of the zone database start with a capital; "localtime" would be the host's.
	if name != "" && name[0]-'A' < 26 && name != "Local" && !strings.ContainsAny(name, ".,\\:") {
		if zone, err := time.LoadLocation(name); err == nil && !strings.EqualFold(name, "localtime") {
			return zone
		}
	}
	return ruleZone(tz)
}

// ruleZone wraps a POSIX rule in an otherwise empty TZif file, since package time reads rules only there.
func ruleZone(rule string) *time.Location {
	name := rule[:len(rule)-len(strings.TrimLeftFunc(rule, func(r rune) bool { return r < 128 && isLetter(byte(r)) }))]
	if len(name) < 3 {
		name = ""
	}
	header := "TZif2" + strings.Repeat("\x00", 15+4*4) + "\x00\x00\x00\x01" + "\x00\x00\x00" + string([]byte{byte(len(name) + 1)})
	block := header + "\x00\x00\x00\x00\x00\x00" + name + "\x00"
	zone, err := time.LoadLocationFromTZData(rule, []byte(block+block+"\n"+rule+"\n"))
	if err != nil {
		return time.UTC
	}
	return zone
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }
