package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/pipeline/internal/infer"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

// readBare describes files of Examples that have no spec. It infers one, and builds a dataset by it in a temporary folder.
func (o *reportFlags) readBare(ctx context.Context, path string) (*report.Dataset, error) {
	found, err := findBareFiles(ctx, o.console, path, "")
	if err != nil {
		return nil, err
	}
	splits, bare, err := countBare(ctx, found.files)
	if err != nil {
		return nil, err
	}
	inferred, err := infer.Infer(ctx, infer.Options{Input: schema.Input{Splits: splits}, All: true, Warn: func(string) {}})
	if err != nil {
		return nil, err
	}
	spec, err := specs.Parse([]byte(inferred.YAML(splits)))
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "recordmill-")
	if err != nil {
		return nil, err
	}
	o.scratch, spec.Output.Dir = append(o.scratch, scratch), filepath.Join(scratch, "dataset")
	beam.Init()
	new(runnerFlags).routeLogs(o.console, false)
	if _, err := transforms.Build(ctx, spec, transforms.Options{Warn: func(string) {}}); err != nil {
		return nil, err
	}
	dataset, err := report.Read(ctx, spec.Output.Dir)
	if err == nil {
		dataset.StandFor(path, bare)
	}
	return dataset, err
}

// countBare verifies the files, and gives each the split that its name shows.
func countBare(ctx context.Context, files []recordFile) (splits []schema.Split, bySplit map[string][]shards.Shard, _ error) {
	bySplit = map[string][]shards.Shard{}
	paths := map[string][]string{}
	for _, file := range files {
		if file.isPipe {
			return nil, nil, usageError("inspect and diff read their files several times, so they take no pipe")
		}
		records, faults, err := shards.VerifyFile(ctx, file.path, nil)
		if err == nil && faults != nil {
			err = faults[0]
		}
		if err != nil {
			return nil, nil, err
		}
		name := storage.Base(file.path)
		split := cmp.Or(strings.ReplaceAll(container.SplitOf(name), "-", "_"), schema.DefaultSplit)
		paths[split] = append(paths[split], file.path)
		bySplit[split] = append(bySplit[split], shards.Shard{File: shards.File{Name: name, Bytes: file.size}, Records: records})
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		splits = append(splits, schema.Split{Name: name, Paths: paths[name], IsNamed: true})
	}
	return splits, bySplit, nil
}

func (o *reportFlags) removeScratch() {
	for _, dir := range o.scratch {
		_ = os.RemoveAll(dir) // the system clears what is left
	}
}
