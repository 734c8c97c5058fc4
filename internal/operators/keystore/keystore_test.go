package keystore_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func newDataset(t *testing.T) *buildtest.Project {
	p := buildtest.With(t, "features: {k: int64}\nsteps: [dedup: {by: k}]", `{"k": 1}`, `{"k": 2}`, `{"k": 1}`)
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", `{"k": 3}`, `{"k": 2}`)
	return p
}

const file = "dedup1-00000.keys"

func TestAFileHasEachKeyOnceInRisingOrder(t *testing.T) {
	p := newDataset(t)
	p.Build()
	const entrySize = 17
	data := []byte(p.Files()[file])
	if len(data) != 3*entrySize || !slices.IsSortedFunc(slices.Collect(slices.Chunk(data, entrySize)), bytes.Compare) {
		t.Errorf("got %x", data)
	}
}

func TestADamagedFileStopsAnAppend(t *testing.T) {
	p := newDataset(t)
	data := []byte(p.Files()[file])
	data[3] ^= 1
	if err := storage.WriteFile(p.Ctx, storage.Join(p.Out, file), storage.Replace, data); err != nil {
		t.Fatal(err)
	}
	p.Fails(file, "damaged")
}
