package publish

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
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

// Publish makes the staged files the dataset. Base is the manifest without them:
// for an append it lists the old files, which stay unless a staged one has the same name.
func (o *Output) Publish(ctx context.Context, base shards.Manifest, spec *schema.Spec, staged []Staged) (*shards.Manifest, error) {
	m, isAppend := &base, len(base.Files) > 0
	m.FormatVersion = shards.FormatVersion
	addShards(m, staged)
	metadata, err := metadataFiles(m, spec)
	if err != nil {
		return nil, err
	}
	stage := func(name string, data []byte) error {
		file, err := o.Stage(ctx, name, int64(len(data)), func(w io.Writer) error { _, err := w.Write(data); return err })
		staged = append(staged, file)
		return err
	}
	for _, file := range metadata {
		if err := stage(file.name, file.data); err != nil {
			return nil, err
		}
	}
	addFiles(m, staged)
	data, err := indented(m)
	if err == nil {
		err = stage(filenames.Manifest, checksum.Seal(data))
	}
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
