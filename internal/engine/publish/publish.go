package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// A Target is the dataset that a build is to publish.
type Target struct {
	// Base is its manifest, without the files that the build adds.
	Base shards.Manifest
	// Extends says that Base lists an earlier dataset's files.
	Extends bool
	// Carried has the path of each file that it takes over from a dataset among the input, by name.
	Carried map[string]string `json:",omitempty"`
	// Repairs says that the dataset there has the same fingerprint, and is damaged.
	Repairs bool
	// MayBeEmpty says that it is worth publishing without records, since it fixes where a topic is read from.
	MayBeEmpty bool
}

// Published returns the manifest in dir if it has the fingerprint, and else nil.
func Published(ctx context.Context, dir, fingerprint string) *shards.Manifest {
	if m, err := shards.ReadManifest(ctx, dir); err == nil && m.Fingerprint == fingerprint {
		return m
	}
	return nil
}

// Metadata returns the files that describe a dataset whose manifest lists its shards, by name.
type Metadata func(*shards.Manifest) (map[string][]byte, error)

// Publish makes the staged files the dataset. Base is the manifest without them:
// for an append it lists the old files, which stay unless a staged one has the same name.
func (o *Output) Publish(ctx context.Context, base shards.Manifest, staged []Staged, metadata Metadata) (*shards.Manifest, error) {
	m, isAppend := &base, len(base.Files) > 0
	staged, err := o.describe(ctx, m, staged, metadata)
	if err != nil {
		return nil, err
	}
	existing, err := o.lookSettled(ctx)
	if err = cmp.Or(err, existing.CheckReplaceable(o.Dir)); err != nil {
		return nil, err
	}
	if old := existing.Manifest; storage.IsBucket(o.Dir) {
		if old != nil && existing.Damage == "" && old.Fingerprint == m.Fingerprint && (isAppend || asJSON(old) == asJSON(m)) {
			return old, nil // another attempt has published it
		}
		s := newSwap(m, withoutUnchanged(staged, existing), existing.names)
		s.Versions = existing.versions
		return m, o.swapFiles(ctx, s)
	}
	s := newSwap(m, staged, existing.names)
	if !o.worksInside() && !holdsWorkingFolder(o.Dir) {
		if err = o.swapFolder(ctx, s); !errors.Is(err, errors.ErrUnsupported) {
			return m, err
		}
	}
	return m, o.swapFiles(ctx, s)
}

// describe completes the manifest, and adds it and the metadata to the staged files.
func (o *Output) describe(ctx context.Context, m *shards.Manifest, staged []Staged, metadata Metadata) ([]Staged, error) {
	m.FormatVersion = shards.FormatVersion
	addShards(m, staged)
	files, err := metadata(m)
	if err != nil {
		return nil, err
	}
	if staged, err = o.StageAll(ctx, staged, files); err != nil {
		return nil, err
	}
	addFiles(m, staged)
	data, err := json.MarshalIndent(m, "", " ")
	if err != nil {
		return nil, err
	}
	return o.StageAll(ctx, staged, map[string][]byte{filenames.Manifest: checksum.Seal(append(data, '\n'))})
}

func asJSON(m *shards.Manifest) string {
	data, _ := json.Marshal(m) // it has been written before
	return string(data)
}

func addShards(m *shards.Manifest, staged []Staged) {
	m.Splits = slices.Clone(m.Splits)
	// By length first: an appended dataset's numbers outgrow their five digits.
	slices.SortFunc(staged, func(a, b Staged) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	for _, file := range staged {
		if file.Split == "" {
			continue
		}
		if m.Split(file.Split) == nil {
			m.Splits = append(m.Splits, shards.Split{Name: file.Split})
		}
		split := m.Split(file.Split)
		split.Shards, split.Records, split.Bytes = append(split.Shards, file.Shard), split.Records+file.Records, split.Bytes+file.Bytes
	}
	slices.SortFunc(m.Splits, func(a, b shards.Split) int { return cmp.Compare(a.Name, b.Name) })
}

func addFiles(m *shards.Manifest, staged []Staged) {
	var files []shards.File
	for _, file := range staged {
		if file.Split == "" {
			files = append(files, file.File)
		}
	}
	files = append(files, m.Files...)
	slices.SortStableFunc(files, func(a, b shards.File) int { return cmp.Compare(a.Name, b.Name) })
	m.Files = slices.CompactFunc(files, func(a, b shards.File) bool { return a.Name == b.Name })
}
