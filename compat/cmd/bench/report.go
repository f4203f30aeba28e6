package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// A row is one engine's pass through one workload. It has no cell for a phase that did not end.
type row struct {
	cells    map[string]float64
	finished bool
}

func columns() []string {
	var names []string
	for _, p := range phases() {
		names = append(names, p.name)
	}
	return append(names, "total", "cpu", "mib")
}

func (r row) add(phase string, spent cost) {
	r.cells[phase] = spent.wall.Seconds()
	r.cells["total"] += spent.wall.Seconds()
	r.cells["cpu"] += spent.cpu.Seconds()
	r.cells["mib"] = max(r.cells["mib"], spent.mib)
}

// MarshalJSON puts the cells and "finished" in one object.
func (r row) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"finished": r.finished}
	for column, value := range r.cells {
		fields[column] = value
	}
	return json.Marshal(fields)
}

// median returns the round with the middle total, or the lower of two.
func median(rounds []row) row {
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b row) int { return cmp.Compare(a.cells["total"], b.cells["total"]) })
	return sorted[(len(sorted)-1)/2]
}

func leadColumns() []string { return []string{"total", "replan"} }

// leads gives the fastest other engine's time over the first's, by column.
func leads(rows []row) map[string]float64 {
	ratios := map[string]float64{}
	for _, column := range leadColumns() {
		var others []float64
		for _, other := range rows[1:] {
			if seconds, found := other.cells[column]; found {
				others = append(others, seconds)
			}
		}
		if len(others) > 0 && rows[0].finished {
			ratios[column] = slices.Min(others) / rows[0].cells[column]
		}
	}
	return ratios
}

func heading() string {
	line := fmt.Sprintf("%-9s%-10s", "workload", "engine")
	for _, column := range columns() {
		line += fmt.Sprintf("%9s", column)
	}
	return line + "\n"
}

func (b bench) table(out io.Writer, workload string, rows []row) error {
	var text strings.Builder
	ratios := leads(rows)
	for i, r := range rows {
		fmt.Fprintf(&text, "%-9s%-10s", workload, filepath.Base(b.engines[i]))
		for _, column := range columns() {
			if value, found := r.cells[column]; found {
				fmt.Fprintf(&text, "%9.2f", value)
			} else {
				fmt.Fprintf(&text, "%9s", "-")
			}
		}
		for _, column := range leadColumns() {
			if ratio, found := ratios[column]; found && i == 0 {
				fmt.Fprintf(&text, "  %s lead %.1fx", column, ratio)
			}
		}
		if !r.finished {
			text.WriteString("  timed out")
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (bench) jsonLine(out io.Writer, workload string, rows []row) error {
	return json.NewEncoder(out).Encode(map[string]any{"workload": workload, "lead": leads(rows), "rows": rows})
}
