// Package shards is a dataset in storage: its manifest, and how to read and verify it.
// Package transforms writes one.
package shards

import (
	"slices"
)

// FormatVersion is the newest version of the dataset format. A dataset that neither grows nor has been changed has version 1.
const FormatVersion = 2

// A Manifest lists all that a dataset holds and was made from. A folder that has one is whole.
type Manifest struct {
	FormatVersion int    `json:"format_version"`
	Name          string `json:"name"`
	Version       string `json:"version"`
	// Fingerprint is a hash of the features, Settings and Inputs.
	Fingerprint string `json:"fingerprint"`
	// Container is "" for TFRecord.
	Container   string `json:"container,omitempty"`
	Compression string `json:"compression"`
	Appendable  bool   `json:"appendable"`
	Rejected    int64  `json:"rejected"`
	Accounts
	Splits []Split `json:"splits"`
	// Files are those that are neither shards nor the manifest.
	Files []File `json:"files"`
	// Settings holds each option that changes bytes and is not at its default.
	Settings map[string]string `json:"settings"`
	Inputs   []Input           `json:"inputs"`
	// Revisions has the commit of each dataset on the Hugging Face Hub, and the version of each Delta table, that was last read.
	Revisions map[string]string `json:"revisions,omitempty"`
	// Compacted has the files of Delta tables whose rows the dataset has, and that Inputs cannot account for. Each is
	// "replaced" if a compaction has ended it, or "covered" if its rows came through the files that it was made of.
	Compacted map[string]string `json:"compacted,omitempty"`
	// Inherited has the inputs of the datasets that were themselves input. An append does not read those again.
	Inherited []Input `json:"inherited,omitempty"`
	// Seals are those of the inputs. Their checksums also tell a file that has moved.
	Seals
	// Samples has hashes of a few records of each input by its name, for a dataset that grows. They tell a file that repeats it.
	// Sampled has, by source, the keys of the features that go into those.
	Samples map[string][]byte   `json:"samples,omitempty"`
	Sampled map[string][]string `json:"sampled,omitempty"`
	// Moved has the name under which an append last found an input, by that under which it is listed.
	Moved map[string]string `json:"moved,omitempty"`
	// Facts are what must hold for all the records, such as the rate of sounds. Appends and merges are held to them.
	Facts map[string]string `json:"facts,omitempty"`
	// Expected lists the rules of expect by which all the records have been judged.
	Expected []string `json:"expected,omitempty"`
	// NamedFiles maps the name of each file that a record named, such as an image, to its version. One that was missing has none.
	NamedFiles map[string]string `json:"named_files,omitempty"`
	NamedSeals Seals             `json:"named_seals,omitzero"`
	// Topics says how far each has been read.
	Topics []Topic `json:"topics,omitempty"`
	// Deletions has the rule of each delete, which later appends and syncs obey.
	Deletions []string `json:"deletions,omitempty"`
	// Accepted lists the breaches in spite of which records were published.
	Accepted []Breach `json:"accepted,omitempty"`
}

// Seals tell whether files still have their content, which their sizes and times do not.
type Seals struct {
	// Checksums has a hash of each file's content, by name.
	Checksums map[string]string `json:"checksums,omitempty"`
	// Stamps has a hash of each local file's inode and time of change. While that stays the same, so does its checksum.
	Stamps map[string]string `json:"stamps,omitempty"`
	// Stamp is one for all the local files together, if they have not been read for checksums.
	Stamp string `json:"stamp,omitempty"`
}

// A Breach is a rule of the spec's expect that a build's records do not meet.
type Breach struct {
	// Rule is a key of expect.
	Rule    string  `json:"rule"`
	Feature string  `json:"feature,omitempty"`
	Split   string  `json:"split,omitempty"`
	Figure  float64 `json:"figure"`
	Limit   float64 `json:"limit"`
	// Examples words a few of the values that break disjoint.
	Examples []string `json:"examples,omitempty"`
	Message  string   `json:"message"`
}

// A Split is a named list of shards, in reading order.
type Split struct {
	Name    string  `json:"name"`
	Records int64   `json:"records"`
	Bytes   int64   `json:"bytes"`
	Shards  []Shard `json:"shards"`
}

// A File is one file of a dataset, with the CRC-32C of its bytes as stored.
type File struct {
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

// A Shard is a file of records.
type Shard struct {
	File
	Records int64 `json:"records"`
}

// An Input is one version of a file that the dataset was made from.
type Input struct {
	Name    string `json:"name"`
	Split   string `json:"split"`
	Size    int64  `json:"size"`
	Version string `json:"version"`
	// Source names the one of input.sources that read it, if the spec has those.
	Source string `json:"source,omitempty"`
	// Through names the dataset that an inherited input came through.
	Through string `json:"through,omitempty"`
	// Partial says that --limit may have left out some records of an inherited input.
	Partial bool `json:"partial,omitempty"`
}

// AllFiles returns every file but the manifest: the shards, and then Files.
func (m *Manifest) AllFiles() []File {
	var files []File
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			files = append(files, shard.File)
		}
	}
	return append(files, m.Files...)
}

// Has reports whether Files has one with a name.
func (m *Manifest) Has(name string) bool {
	return slices.ContainsFunc(m.Files, func(f File) bool { return f.Name == name })
}

// Records returns the number of records in all splits.
func (m *Manifest) Records() (n int64) {
	for _, split := range m.Splits {
		n += split.Records
	}
	return n
}

// Split returns the split of the given name, or nil.
func (m *Manifest) Split(name string) *Split {
	for i := range m.Splits {
		if m.Splits[i].Name == name {
			return &m.Splits[i]
		}
	}
	return nil
}
