// Package ledger is what a dataset knows of each of its shards beyond the manifest: which inputs its records came
// from, and their statistics. With that, a change to some shards need not read the others.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/crc32c"
	"github.com/recordmill/recordmill/shards"
)

// A Ledger lists a dataset's shards, split by split. Each of its files has a path in the dataset's folder, or else a temporary one.
type Ledger struct {
	Shards []Shard
	Marks

	dir string
	// tallies has the file of each by its number, and sums the tallies that each of those with several adds up.
	tallies map[int]parts.File
	sums    map[int][]int
	// numbered counts the tallies and files that have been given a number.
	numbered int
}

// A Shard is one of a dataset.
type Shard struct {
	operator.StagedShard
	// Tally has the statistics of all the shards with that number together. It is 0 if they are not known.
	Tally int
}

// Marks say how far the dataset's records and keys can be relied on.
type Marks struct {
	// Ways has, by source, a hash of the settings by which all its files were read. It is nil if there is no ledger yet.
	Ways map[string]string `json:"ways,omitempty"`
	// HasHeirs says that inputs have passed to other sources, so that their IDs are no longer those in the shards.
	HasHeirs bool `json:"has_heirs,omitempty"`
	// HasSeams says that records were added beside others with which a step would have tied them in a fresh build.
	HasSeams bool `json:"has_seams,omitempty"`
	// HasStaleKeys says that records were deleted since the steps stored their keys.
	HasStaleKeys bool `json:"has_stale_keys,omitempty"`
}

// MixedWays stands for the way of a source whose files were not all read alike.
const MixedWays = "mixed"

// stored is the content of ledger.json.
type stored struct {
	Marks
	Numbered int                    `json:"numbered"`
	Shards   map[string]storedShard `json:"shards"`
	Sums     map[int][]int          `json:"sums,omitempty"`
}

type storedShard struct {
	Tally          int    `json:"tally,omitempty"`
	Provenance     []byte `json:"provenance,omitempty"`
	ProvenanceFile string `json:"provenance_file,omitempty"`
}

// IDOf returns the one by which shards know an input.
func IDOf(input shards.Input) provenance.ID {
	return provenance.ID(xxh3.HashString(strings.Join([]string{input.Source, input.Split, input.Name, input.Version}, "\x00")))
}

// Owns reports whether one of a manifest's files belongs to its ledger, or to a shard.
func Owns(name string) bool {
	suffixes := []string{filenames.TallySuffix, filenames.ProvenanceSuffix, filenames.IndexSuffix, filenames.MegatronIndexSuffix}
	return name == filenames.Ledger || slices.Contains(suffixes, path.Ext(name))
}

// FileIn returns one of the files of the dataset in dir.
func FileIn(dir string, file shards.File) parts.File {
	return parts.File{Path: storage.Join(dir, file.Name), Sum: checksum.Sum{Bytes: file.Bytes, CRC32C: file.CRC32C}}
}

func tallyName(number int) string {
	return fmt.Sprintf("statistics-%05d%s", number, filenames.TallySuffix)
}

// Read returns that of the dataset in dir. For one without a ledger, nothing is known of the shards.
func Read(ctx context.Context, dir string, m *shards.Manifest) (*Ledger, error) {
	files := map[string]parts.File{}
	for _, file := range m.Files {
		files[file.Name] = FileIn(dir, file)
	}
	var s stored
	if file, ok := files[filenames.Ledger]; ok {
		if err := readJSON(ctx, file, &s); err != nil {
			return nil, err
		}
	}
	l := &Ledger{Marks: s.Marks, dir: dir, tallies: map[int]parts.File{}, sums: map[int][]int{}, numbered: s.Numbered}
	for number, members := range s.Sums {
		l.sums[number], l.tallies[number] = members, files[tallyName(number)]
	}
	for _, split := range m.Splits {
		for _, listed := range split.Shards {
			known := s.Shards[listed.Name]
			shard := operator.StagedShard{File: FileIn(dir, listed.File), Name: listed.Name, Split: split.Name, Records: listed.Records}
			shard.Index = files[filenames.IndexOf(listed.Name)]
			shard.Provenance = provenance.Stored{Data: known.Provenance, File: files[known.ProvenanceFile]}
			l.Shards = append(l.Shards, Shard{shard, known.Tally})
			l.tallies[known.Tally] = files[tallyName(known.Tally)]
		}
	}
	return l, nil
}

func readJSON(ctx context.Context, file parts.File, value any) error {
	data, err := storage.ReadFile(ctx, file.Path)
	if err != nil {
		return err
	}
	if crc32c.Update(0, data) != file.CRC32C {
		return &shards.Refusal{Message: display.Escape(file.Path) + " is damaged; --overwrite builds the dataset anew"}
	}
	return json.Unmarshal(data, value)
}

// IsTraced reports whether it is known of every record which of the listed inputs it came from.
func (l *Ledger) IsTraced() bool {
	return !l.HasHeirs && !slices.ContainsFunc(l.Shards, func(s Shard) bool { return !s.Provenance.IsKnown() })
}

// Files writes the ledger, whose shards have their final names, and returns it and all that it names by their names in the dataset.
func (l *Ledger) Files(ctx context.Context, folder *parts.Folder) (map[string]parts.File, error) {
	if err := l.renewSums(ctx, folder); err != nil {
		return nil, err
	}
	files := map[string]parts.File{}
	s := stored{Marks: l.Marks, Shards: map[string]storedShard{}, Sums: l.sums}
	for _, number := range slices.AppendSeq(l.liveTallies(), maps.Keys(l.sums)) {
		files[tallyName(number)] = l.tallies[number]
	}
	for _, shard := range l.Shards {
		entry := storedShard{Tally: shard.Tally, Provenance: shard.Provenance.Data}
		if file := shard.Provenance.File; file.Path != "" {
			entry.ProvenanceFile = l.provenanceName(file)
			files[entry.ProvenanceFile] = file
		}
		s.Shards[shard.Name] = entry
	}
	s.Numbered = l.numbered
	data, err := json.Marshal(s)
	if err == nil {
		files[filenames.Ledger], err = folder.WriteBytes(append(data, '\n'))
	}
	return files, err
}

func (l *Ledger) provenanceName(file parts.File) string {
	if storage.Dir(file.Path) == l.dir {
		return storage.Base(file.Path)
	}
	l.numbered++
	return fmt.Sprintf("inputs-%05d%s", l.numbered, filenames.ProvenanceSuffix)
}
