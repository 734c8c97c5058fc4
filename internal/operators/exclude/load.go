package exclude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// mostWords bounds those of a step's benchmarks, which take about 50 bytes each in memory.
const mostWords = 40_000_000

// benchmarks are what a worker needs to load the step. Names has those that the dataset knows the files by.
type benchmarks struct {
	Files []sources.File
	Names []string
	Hash  string
}

func (e *exclude) findFiles(ctx context.Context, hashes map[string]string) (any, error) {
	files, content, err := sources.FindTable(ctx, e.site.Spec, e.settings.Benchmarks)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.site.Title(), err)
	}
	format := e.settings.Benchmarks
	format.Splits = nil
	reading, _ := json.Marshal(format) // it holds only texts and flags
	found := benchmarks{Files: files, Hash: fmt.Sprintf("%s%016x", content, xxh3.Hash(reading))}
	hashes[Setting+e.site.Title()] = found.Hash
	specDir, err := storage.Abs(cmp.Or(e.site.Spec.Dir, "."))
	for _, file := range files {
		name, isBelow := storage.Below(specDir, file.Path)
		if !isBelow {
			name = file.Path
		}
		found.Names = append(found.Names, name)
	}
	return found, err
}

// loaded holds the last index of each step, since a worker compiles its spec for each bundle, and a watch for each round.
var loaded struct {
	sync.Mutex
	bySite map[string]keyedIndex
}

type keyedIndex struct {
	key   string
	index *index
}

func (e *exclude) load(ctx context.Context, files any, warn func(string)) error {
	found, err := operator.FilesAs[benchmarks](files)
	if err != nil {
		return err
	}
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.bySite == nil {
		loaded.bySite = map[string]keyedIndex{}
	}
	key := fmt.Sprintf("%q %q %q %d", found.Hash, found.Names, e.settings.Fields, e.settings.NGram)
	if loaded.bySite[e.site.ID()].key != key {
		index, err := e.read(ctx, found)
		if err != nil {
			return err
		}
		loaded.bySite[e.site.ID()] = keyedIndex{key, index}
	}
	e.index = loaded.bySite[e.site.ID()].index
	for _, warning := range e.index.warnings {
		warn(e.site.Title() + ": " + warning)
	}
	return nil
}

func (e *exclude) read(ctx context.Context, found benchmarks) (*index, error) {
	spec := new(schema.Spec)
	for _, name := range e.settings.Fields {
		spec.Features = append(spec.Features, schema.Feature{Name: name, From: strings.Split(name, "/"), Optional: true}.AsMessagesOrText())
	}
	rules, err := record.CompilePart(spec, nil)
	if err != nil {
		return nil, err
	}
	r := &reader{step: e, index: newIndex(e.settings.NGram), isSeen: make([]bool, len(spec.Features))}
	for i, file := range found.Files {
		if err := r.read(ctx, rules, file, found.Names[i]); err != nil {
			return nil, err
		}
	}
	if i := slices.Index(r.isSeen, false); i >= 0 {
		return nil, r.refuse("no item of any file has text in the field %s", display.Quote(e.settings.Fields[i]))
	}
	r.index.finish()
	return r.index, nil
}
