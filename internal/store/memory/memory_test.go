package memory_test

import (
	"testing"

	"github.com/loam/loam/internal/store"
	"github.com/loam/loam/internal/store/memory"
	"github.com/loam/loam/internal/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() store.Store { return memory.NewDisk(memory.Image{}).Open })
}
