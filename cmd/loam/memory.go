package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A run is short and makes mostly garbage, so memory is traded for fewer collections.
	growthPercent, leastPercent = 300, 15
	// firstPercent puts the first collection off until the heap has 64 MiB, which most runs never reach.
	// It holds until loam hears of that collection, which can be late, so firstLimit bounds the heap meanwhile.
	firstPercent, firstLimit = 1600, 256 << 20
	// ordinaryText is how much data with no pointers a run may have before that counts.
	ordinaryText = 16 << 20
	// memoryBudget is where that trade ends: a run should fit a machine with 2 GiB if it can.
	memoryBudget = 1920 << 20
)

// tuneCollector lets the heap grow freely up to the budget. A run whose live data is too
// large for the budget gets a third more than that data, so that it does not collect without end.
func tuneCollector() {
	debug.SetGCPercent(firstPercent)
	debug.SetMemoryLimit(firstLimit)
	var afterCollection func(struct{})
	afterCollection = func(none struct{}) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(samples)
		live, withPointers := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
		debug.SetMemoryLimit(max(memoryBudget, live*4/3))
		// Text, such as a large state's, costs a collection nothing, so it earns the heap no room to grow.
		debug.SetGCPercent(int(max(leastPercent, min(growthPercent, growthPercent*(withPointers+ordinaryText)/max(live, 1)))))
		runtime.AddCleanup(new(*int), afterCollection, none)
	}
	runtime.AddCleanup(new(*int), afterCollection, struct{}{})
}
