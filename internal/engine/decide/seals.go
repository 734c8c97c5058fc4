package decide

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// A seal is the checksum of a local file that its version does not tell from others.
// After a space it may have the file's stamp, and while that stays the same the file is not read again.
type seal string

func (s seal) checksum() string {
	sum, _, _ := strings.Cut(string(s), " ")
	return sum
}

// A few small files get no stamps. They are quickly read, and a copy of them then gives the same manifest.
const mostUnstamped, largestUnstamped = 1000, 256 << 10

// sealAll returns today's seal of each file, given its listed one. It is "" for a file that cannot be read.
func (r Request) sealAll(ctx context.Context, files []sources.File, listed []seal, total int) []seal {
	seals := make([]seal, len(files))
	// Reading such a file as an input reports its error.
	_ = eachFile(files, runtime.GOMAXPROCS(0), func(i int, file sources.File) error {
		stamp := ""
		if total > mostUnstamped || file.Weight() > largestUnstamped {
			stamp = wholeStamp(file)
		}
		hash := r.hashFile
		if listed[i] != "" {
			if stamp != "" && strings.HasSuffix(string(listed[i]), " "+stamp) {
				seals[i] = listed[i]
				return nil
			}
			hash = r.checksumOf
		}
		if sum, err := hash(ctx, file); err == nil && sum != "" {
			seals[i] = seal(strings.TrimSpace(sum + " " + stamp))
		}
		return nil
	})
	return seals
}

// wholeStamp has that of each of a record's files.
func wholeStamp(file sources.File) string {
	stamp := storage.Stamp(file.Path, file.Version)
	if file.Partner == nil || stamp == "" {
		return stamp
	}
	return stamp + sources.PartnerMark + wholeStamp(*file.Partner)
}

// inputSeals is what a build knows of the inputs that need a seal.
type inputSeals struct {
	// isNeeded is by path, and ofUnchanged by the listed names of the files whose content the dataset has.
	isNeeded    map[string]bool
	ofUnchanged map[string]string
}

// newInputSeals finds the files that have a lookalike, or had one. Their entries would be inputs.
func newInputSeals(old *shards.Manifest, files []sources.File, inputs []shards.Input) inputSeals {
	var lookalikes storage.Lookalikes
	for i := range files {
		for file := &files[i]; file != nil; file = file.Partner {
			lookalikes.Add(file.Path, file.Version)
		}
	}
	seals := inputSeals{isNeeded: map[string]bool{}, ofUnchanged: map[string]string{}}
	for i := range files {
		isNeeded := old != nil && old.Seals[inputs[i].Name] != ""
		for file := &files[i]; file != nil; file = file.Partner {
			isNeeded = isNeeded || file.Size > 0 && lookalikes.Has(file.Version)
		}
		if isNeeded && !files[i].IsPipe {
			seals.isNeeded[files[i].Path] = true
		}
	}
	return seals
}

// withHiddenChanges gives another version to each input that may have its listed one, and yet has other content.
func (r Request) withHiddenChanges(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input, seals inputSeals) []shards.Input {
	if len(seals.isNeeded) == 0 {
		return inputs
	}
	inputs = slices.Clone(inputs)
	var known []*shards.Input
	var knownFiles []sources.File
	var listed []seal
	for i, input := range inputs {
		if text := cmp.Or(old.Seals[input.Name], old.Checksums[input.Name]); text != "" && seals.isNeeded[files[i].Path] {
			known, knownFiles, listed = append(known, &inputs[i]), append(knownFiles, files[i]), append(listed, seal(text))
		}
	}
	for i, now := range r.sealAll(ctx, knownFiles, listed, len(seals.isNeeded)) {
		if now.checksum() == listed[i].checksum() {
			seals.ofUnchanged[known[i].Name] = string(now)
		} else {
			known[i].Version += " with other content"
		}
	}
	return inputs
}

// addSeals notes them in the next manifest. An input that is gone, or waits to be read again, keeps its old one.
func (r Request) addSeals(ctx context.Context, d *Decision, seals inputSeals) {
	base := &d.Target.Base
	if len(seals.isNeeded)+len(base.Seals) == 0 {
		return
	}
	known := merged(base.Seals, seals.ofUnchanged)
	var toSeal []sources.File
	for _, file := range d.Files {
		// A trial with a limit is not to wait for files that it does not reach.
		if seals.isNeeded[file.Path] && (r.Limit == 0 || int64(file.Ordinal) < r.Limit) {
			toSeal = append(toSeal, file)
		}
	}
	d.Checksums = map[string]string{}
	for i, now := range r.sealAll(ctx, toSeal, make([]seal, len(toSeal)), len(seals.isNeeded)) {
		known[r.InputOf(toSeal[i]).Name], d.Checksums[toSeal[i].Path] = string(now), now.checksum()
	}
	base.Seals = map[string]string{}
	for _, input := range slices.Concat(base.Inputs, base.Inherited) {
		if text := known[input.Name]; text != "" {
			base.Seals[input.Name] = text
		}
	}
}
