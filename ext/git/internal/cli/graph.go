package cli

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
)

// graph draws the lines of history to the left of what is written to it.
// Each lane takes two columns, and leads to a commit that is still to come.
type graph struct {
	out     io.Writer
	lanes   []repo.ID
	rows    []string // to be drawn for the current commit
	width   int
	midLine bool

	// How the last row left the lanes, whose slant the next commit's row keeps.
	pushedFrom int   // lanes after this one were moving right; -1 if none were
	pulled     []int // the lane that each column was heading for, if they were moving left
}

func (g *graph) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if !g.midLine {
			row := strings.Repeat("| ", len(g.lanes))
			if len(g.rows) > 0 {
				row, g.rows = g.rows[0], g.rows[1:]
			} else {
				g.pushedFrom, g.pulled = -1, nil
			}
			repo.Must(io.WriteString(g.out, padRight(row, g.width)))
		}
		repo.Must(g.out.Write(line))
		g.midLine = line[len(line)-1] != '\n'
	}
	return len(text), nil
}

// finish draws the rows that the commit's text was too short for.
func (g *graph) finish() {
	for len(g.rows) > 0 {
		repo.Must(g.Write([]byte("\n")))
	}
}

// advance lays out a commit. With gap, a row of plain lanes comes first.
func (g *graph) advance(id repo.ID, parents []repo.ID, gap bool) {
	if len(parents) > 2 {
		unsupported("--graph on a merge of more than two parents")
	}
	before := g.lanes
	if gap {
		g.rows, g.pushedFrom, g.pulled = append(g.rows, strings.Repeat("| ", len(before))), -1, nil
	}
	if !slices.Contains(before, id) {
		before = append(slices.Clip(before), id)
	}
	own := slices.Index(before, id)
	targets, leansLeft, added := g.route(before, own, parents)
	var row strings.Builder
	for i := range before {
		switch {
		case i == own:
			row.WriteString("* ")
		case i > own && added > 0 && g.pushedFrom >= 0 && g.pushedFrom < i:
			row.WriteString(`\ `)
		case 2*i+1 < len(g.pulled) && g.pulled[2*i+1] == i && 2*i < len(targets) && targets[2*i] < i:
			row.WriteString("/ ")
		default:
			row.WriteString("| ")
		}
	}
	g.rows, g.pushedFrom, g.pulled = append(g.rows, row.String()), -1, nil
	if len(parents) == 2 {
		g.rows, g.pushedFrom = append(g.rows, forkRow(before, own, parents[0], leansLeft, added)), either(added > 0, own, -1)
	}
	for !settled(targets) {
		targets, g.pushedFrom = g.pullLeft(targets), -1
	}
}

// route sets the lanes after a commit, and returns the lane that each column must reach, or -1.
func (g *graph) route(before []repo.ID, own int, parents []repo.ID) (targets []int, leansLeft bool, added int) {
	g.lanes, g.width, targets = nil, 0, slices.Repeat([]int{-1}, 2*(len(before)+len(parents)))
	for i, id := range before {
		if i == own && len(parents) == 0 {
			g.width += 2
		}
		for n, next := range either(i == own, parents, []repo.ID{id}) {
			if !slices.Contains(g.lanes, next) {
				g.lanes = append(g.lanes, next)
			}
			switch lane, first := slices.Index(g.lanes, next), i == own && n == 0 && len(parents) == 2; {
			case first && lane < own:
				leansLeft, targets[max(g.width-max(2*(own-lane)-3, 1), 0)] = true, lane
			case added > 0 && targets[g.width-2] == lane:
				added = -1
			default:
				targets[g.width], g.width, added = lane, g.width+2, either(first, 1, added)
			}
		}
	}
	for len(targets) > 1 && targets[len(targets)-1] < 0 {
		targets = targets[:len(targets)-1]
	}
	return targets, leansLeft, added
}

func forkRow(lanes []repo.ID, own int, firstParent repo.ID, leansLeft bool, added int) string {
	var row strings.Builder
	filler := " "
	for i, id := range lanes {
		switch {
		case i == own:
			row.WriteString(either(leansLeft, "/|", `|\`) + either(added >= 0, " ", ""))
		case i > own:
			row.WriteString(either(added > 0, `\ `, "| "))
		default:
			row.WriteString("|" + either(leansLeft && i == own-1, "", filler))
		}
		filler = either(id == firstParent, "_", filler)
	}
	return row.String()
}

func settled(targets []int) bool {
	for column, lane := range targets {
		if lane >= 0 && lane != column/2 {
			return false
		}
	}
	return true
}

// pullLeft draws a row in which lines move towards their lanes. One of them may run level, across others.
func (g *graph) pullLeft(targets []int) []int {
	next := slices.Repeat([]int{-1}, len(targets))
	levelEnd, levelLane := -1, -1
	for column, lane := range targets {
		switch {
		case lane < 0:
		case 2*lane == column:
			next[column] = lane
		case next[column-1] != lane:
			to := either(next[column-1] < 0, column-1, max(column-2, 0))
			if next[to] = lane; levelEnd < 0 {
				levelEnd, levelLane = to, lane
				for j := 2*lane + 3; j < column-2; j += 2 {
					next[j] = lane
				}
			}
		}
	}
	if g.pulled = slices.Clone(next); next[len(next)-1] < 0 {
		next = next[:len(next)-1]
	}
	row, level := bytes.Repeat([]byte(" "), len(next)), false
	for column, lane := range next {
		switch {
		case lane < 0:
		case 2*lane == column:
			row[column] = '|'
		case lane == levelLane && column != levelEnd:
			row[column], level, next[column] = '_', true, either(column == 2*lane+3, lane, -1)
		default:
			row[column], next[column] = '/', either(level && column <= levelEnd, -1, lane)
		}
	}
	g.rows = append(g.rows, string(row))
	return next
}
