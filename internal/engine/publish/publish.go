package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/storage"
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
	// Repairs says that the dataset there has the same fingerprint, and must yet be replaced, as a damaged one must.
	Repairs bool
	// Confirms says that only the build's result can tell whether that dataset is up to date. If it is not, it MayReplace it.
	Confirms, MayReplace bool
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

// Publish makes some files the dataset, with a manifest that lists them in place of its own.
// A file that is in the dataset's folder stays there.
func (o *Output) Publish(ctx context.Context, m shards.Manifest, files []Staged, metadata Metadata) (*shards.Manifest, error) {
	staged, err := o.Assemble(ctx, &m, files, metadata)
	if err != nil {
		return nil, err
	}
	return o.Install(ctx, &m, staged)
}

// Assemble is the first half of Publish. It completes the manifest, and returns the files to install.
func (o *Output) Assemble(ctx context.Context, m *shards.Manifest, files []Staged, metadata Metadata) ([]Staged, error) {
	listShards(m, files)
	described, err := metadata(m)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file Staged) bool { return described[file.Name] != nil })
	if files, err = o.StageAll(ctx, files, described); err != nil {
		return nil, err
	}
	listFiles(m, files)
	// A dataset that has nothing of the second format can be read by every release.
	if m.FormatVersion = 1; m.Has(filenames.History) {
		m.FormatVersion = shards.FormatVersion
	}
	data, err := encodeManifest(*m)
	if err != nil {
		return nil, err
	}
	staged := slices.DeleteFunc(files, func(file Staged) bool { return file.Path == storage.Join(o.Dir, file.Name) })
	return o.StageAll(ctx, staged, map[string][]byte{filenames.Manifest: data})
}

// Amend replaces the manifest, in one step, with one that lists the same files.
func (o *Output) Amend(ctx context.Context, m shards.Manifest) error {
	data, err := encodeManifest(m)
	if err = cmp.Or(err, o.checkLease(ctx)); err != nil {
		return err
	}
	path := storage.Join(o.Dir, filenames.Manifest)
	if storage.IsBucket(path) {
		return storage.WriteFile(ctx, path, storage.Replace, data)
	}
	// A draft that a crash left in the dataset's folder would count as somebody else's file.
	draft := o.Temp(filenames.Manifest)
	if err := storage.WriteFile(ctx, draft, storage.Durable, data); err != nil {
		return err
	}
	if err := storage.Rename(ctx, draft, path); err != nil {
		return err
	}
	return storage.SyncDir(ctx, o.Dir)
}

// Install puts staged files in place, among which is a manifest. Of the old files, it keeps the others that this lists.
func (o *Output) Install(ctx context.Context, m *shards.Manifest, staged []Staged) (*shards.Manifest, error) {
	existing, err := o.lookSettled(ctx)
	if err = cmp.Or(err, existing.CheckReplaceable(o.Dir)); err != nil {
		return nil, err
	}
	if old := existing.Manifest; storage.IsBucket(o.Dir) {
		if old != nil && existing.Damage == "" && isSameVersion(old, m) {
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

// isSameVersion allows for an attempt that has added its counts to those of another attempt at the same change.
func isSameVersion(a, b *shards.Manifest) bool {
	lastChange := func(m *shards.Manifest) int {
		return slices.IndexFunc(m.Files, func(f shards.File) bool { return f.Name == filenames.History })
	}
	i, j := lastChange(a), lastChange(b)
	return a.Fingerprint == b.Fingerprint && (i >= 0 && j >= 0 && a.Files[i] == b.Files[j] || asJSON(a) == asJSON(b))
}

func asJSON(m *shards.Manifest) string {
	data, _ := json.Marshal(m) // it has been written before
	return string(data)
}

// listShards takes them in their order.
func listShards(m *shards.Manifest, files []Staged) {
	m.Splits = nil
	for _, file := range files {
		if file.Split == "" {
			continue
		}
		if m.Split(file.Split) == nil {
			m.Splits = append(m.Splits, shards.Split{Name: file.Split})
		}
		split := m.Split(file.Split)
		split.Shards = append(split.Shards, file.Shard)
		split.Records += file.Records
		split.Bytes += file.Bytes
	}
}

func listFiles(m *shards.Manifest, files []Staged) {
	m.Files = nil
	for _, file := range files {
		if file.Split == "" {
			m.Files = append(m.Files, file.File)
		}
	}
	slices.SortFunc(m.Files, func(a, b shards.File) int { return cmp.Compare(a.Name, b.Name) })
}
