package main

import (
	"maps"
	"strings"
	"testing"
)

func finished(total, replan float64) row {
	return row{map[string]float64{"total": total, "replan": replan}, true}
}

func timedOut(total float64) row { return row{cells: map[string]float64{"total": total}} }

func TestLeads(t *testing.T) {
	for name, c := range map[string]struct {
		rows []row
		want map[string]float64
	}{
		"the fastest other counts, by column": {[]row{finished(2, 1), finished(10, 9), finished(20, 3)}, map[string]float64{"total": 5, "replan": 3}},
		"a timeout gives a lower bound":       {[]row{finished(2, 1), timedOut(120)}, map[string]float64{"total": 60}},
		"no lead without finishing":           {[]row{timedOut(120), finished(500, 9)}, nil},
		"no lead alone":                       {[]row{finished(2, 1)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if got := leads(c.rows); !maps.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestMedianIsTheLowerMiddleRound(t *testing.T) {
	got := median([]row{finished(9, 1), finished(3, 2), finished(1, 3), finished(5, 4)})
	if got.cells["replan"] != 2 {
		t.Errorf("got %v", got)
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	if err := (bench{engines: []string{"/bin/loam", "/bin/tofu"}}).table(&got, "flat", []row{finished(2, 1), timedOut(120)}); err != nil {
		t.Fatal(err)
	}
	want := "flat     loam              -        -     1.00        -     2.00        -        -  total lead 60.0x\n" +
		"flat     tofu              -        -        -        -   120.00        -        -  timed out\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", got.String(), want)
	}
}

func TestBlocksWritesEveryResourceOnce(t *testing.T) {
	files, instances := blocks(250)
	written := 0
	for _, text := range files {
		written += strings.Count(text, "resource ")
	}
	if len(files) != 3 || instances != 250 || written != 250 {
		t.Errorf("%d files hold %d resources, counted as %d", len(files), written, instances)
	}
}

func TestAnUnknownWorkloadIsRefused(t *testing.T) {
	if _, err := selectWorkloads([]string{"flat", "steep"}); err == nil {
		t.Error("no error")
	}
}
