package decide

import (
	"context"
	"errors"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/shards"
)

// A sealing is some files, with the name under which a manifest lists each.
// A local file can be replaced by one of its size and time, so the manifest has seals for them.
type sealing struct {
	files []sources.File
	name  func(i int) string
}

func isLocal(file *sources.File) bool {
	return file.Version != "" && !file.IsPipe && file.Partition == nil && !storage.IsBucket(file.Path)
}

// isSmall reports whether the local files are quickly read. They then get no stamps, so that a copy of them gives the same manifest.
func (s sealing) isSmall() bool {
	const mostFiles, mostBytes = 1000, 4 << 20
	count, size := 0, int64(0)
	for i := range s.files {
		if file := &s.files[i]; isLocal(file) {
			count, size = count+1, size+file.Weight()
		}
	}
	return count <= mostFiles && size <= mostBytes
}

// stamp is that of all the local files, in their order.
func (s sealing) stamp() string {
	var all storage.Stamp
	for i := range s.files {
		if stamp := s.files[i].WholeStamp(); stamp != 0 {
			all = all.With(stamp)
		}
	}
	return stampText(all)
}

func stampText(stamp storage.Stamp) string {
	if stamp == 0 {
		return ""
	}
	return checksumText(uint64(stamp))
}

// hashAll gives no checksum for a file that is damaged, which reading it will report.
func (r Request) hashAll(ctx context.Context, files []sources.File) ([]string, error) {
	sums := make([]string, len(files))
	return sums, eachFile(files, func(i int, file sources.File) error {
		if isListedByBucket := r.Append && storage.IsBucket(file.Path); !isLocal(&file) && !isListedByBucket {
			return nil
		}
		err := sources.Explain(file, panics.Catch(func() (err error) {
			sums[i], err = r.hashFile(ctx, file)
			return err
		}))
		if errors.As(err, new(*sources.DataError)) {
			return nil
		}
		return err
	})
}

// addSeals reads some files for their checksums. Those of a small input get no stamps.
func (r Request) addSeals(ctx context.Context, seals *shards.Seals, s sealing, isSmall bool) error {
	sums, err := r.hashAll(ctx, s.files)
	seals.Checksums, seals.Stamps = merged(seals.Checksums), merged(seals.Stamps)
	for i, sum := range sums {
		name, stamp := s.name(i), stampText(s.files[i].WholeStamp())
		delete(seals.Checksums, name)
		delete(seals.Stamps, name)
		if sum != "" {
			seals.Checksums[name] = sum
		}
		if sum != "" && stamp != "" && !isSmall {
			seals.Stamps[name] = stamp
		}
	}
	return err
}

// brokenSeals returns the indexes of the files that have their listed versions, and yet other content.
// A file that has only been copied or linked gets its new stamp in the decision's dataset, so that it is not read at each run.
func (r Request) brokenSeals(ctx context.Context, d *Decision, seals *shards.Seals, s sealing, hasListedVersion func(int) bool) (broken []int, _ error) {
	var toRead []sources.File
	var indexes []int
	for i := 0; i < len(s.files) && len(seals.Checksums) > 0; i++ {
		file, name := &s.files[i], s.name(i)
		hasItsStamp := file.Stamp != 0 && seals.Stamps[name] == stampText(file.WholeStamp())
		if isLocal(file) && seals.Checksums[name] != "" && !hasItsStamp && hasListedVersion(i) {
			toRead, indexes = append(toRead, *file), append(indexes, i)
		}
	}
	sums, err := r.hashAll(ctx, toRead)
	if err != nil {
		return nil, err
	}
	renewed, isSmall := map[string]string{}, s.isSmall()
	for i, index := range indexes {
		if sums[i] != seals.Checksums[s.name(index)] {
			broken = append(broken, index)
		} else if !isSmall && toRead[i].Stamp != 0 {
			renewed[s.name(index)] = stampText(toRead[i].WholeStamp())
		}
	}
	if len(renewed) > 0 {
		seals.Stamps, d.IsAmended = merged(seals.Stamps, renewed), true
	}
	return broken, nil
}

// markHiddenChanges gives another version to each input that has its listed one, and yet other content.
func (r Request) markHiddenChanges(ctx context.Context, d *Decision, files []sources.File, inputs []shards.Input) error {
	old, isListed := d.Current, map[[2]string]bool{}
	if len(old.Checksums) == 0 {
		return nil
	}
	for _, listed := range [][]shards.Input{old.Inputs, old.Inherited} {
		for _, input := range listed {
			isListed[[2]string{input.Name, input.Version}] = true
		}
	}
	s := sealing{files, func(i int) string { return inputs[i].Name }}
	hasListedVersion := func(i int) bool { return isListed[[2]string{inputs[i].Name, inputs[i].Version}] }
	broken, err := r.brokenSeals(ctx, d, &old.Seals, s, hasListedVersion)
	for _, i := range broken {
		inputs[i].Version += " with other content"
	}
	return err
}

// sealInputs gives the next manifest the seals of the files that are to be read. Stamp is that of the whole input.
// A plain build of much input takes only that, since checksums would have it read everything twice.
func (r Request) sealInputs(ctx context.Context, d *Decision, stamp string, isSmall bool) error {
	seals := &d.Target.Base.Seals
	s := sealing{d.Files, func(i int) string { return r.InputOf(d.Files[i]).Name }}
	if r.Append || isSmall || d.Target.Confirms {
		return r.addSeals(ctx, seals, s, isSmall)
	}
	// An inherited input may have the name of one of these.
	for i := 0; i < len(d.Files) && len(seals.Checksums) > 0; i++ {
		delete(seals.Checksums, s.name(i))
	}
	seals.Stamp = stamp
	return nil
}
