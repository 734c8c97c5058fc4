// Package schema holds the types of a spec, and reads and checks those of its keys that belong to no step.
package schema

import (
	"cmp"
	"path/filepath"
	"time"
)

// A Spec declares a dataset: where its records come from, their features, and how they are stored.
// An empty field means its default.
type Spec struct {
	Name        string
	Version     string
	Description string
	Input       Input
	Output      Output
	Features    []Feature
	// Keep holds the rules that a record must meet. One that does not is dropped.
	// It, Dedup, Group and Pack are the short way to write steps that run before those of Steps.
	Keep   []Rule
	Dedup  *Dedup
	Group  *Group
	Pack   *Pack
	Steps  []Step `json:",omitempty"`
	Expect *Expect
	// Dir is the folder of the spec's file, and Source its text, which a dataset stores.
	Dir    string
	Source string `json:",omitempty"`

	at      Positions
	stepsAt map[string]Positions
	source  string
}

// Position returns where one of the spec's keys stands, such as "output.index", or else where the spec begins.
func (s *Spec) Position(key string) Position { return s.at.Of(key) }

// Input says where the raw records are and how to read them.
type Input struct {
	// Format is a name such as "jsonl" or "csv". If empty, it is told from each file's name and content.
	Format string
	Splits []Split
	// Sources, in place of Splits, are several inputs. Each is read in its own way.
	Sources []Source `json:",omitempty"`
	// Python, if set, names the function that reads each file, as in "read.py:episodes". Timeout bounds its time for one record.
	Python  string        `json:",omitempty"`
	Timeout time.Duration `json:",omitempty"`
	// Base, if set, is the folder that relative paths start from, in place of the spec's Dir.
	Base      string
	Partition *Partition
	Lookups   []Lookup
	// RefuseUnknownFields makes a field that no feature reads a bad record.
	RefuseUnknownFields bool
	// Records is the path of keys, joined by "/", under which a JSON file holds its records.
	Records string
	// Orient is how a JSON file lays out a table, if not as records: "index", "columns", "split" or "values".
	Orient string
	// Sheet names the one of a workbook that is read.
	Sheet string `json:",omitempty"`
	// PerFile makes one record of each NumPy file.
	PerFile bool `json:",omitempty"`
	// Columns name the cells of CSV files that have no header.
	Columns []string
	// NoQuotes reads the quotes in CSV files as plain text.
	NoQuotes bool
	// BackslashEscapes reads \" and \\ inside the quoted cells of CSV files.
	BackslashEscapes bool
	// SkipInitialSpace says whether a space after a separator is left out of the cell. If nil, that is guessed.
	SkipInitialSpace *bool
	// Delimiter and Decimal are a CSV file's separators of cells and of fractions. If empty, they are guessed.
	// The delimiter "whitespace" is any run of spaces and tabs.
	Delimiter string
	Decimal   string
	// NullValues, if not nil, replace the words that mark a missing cell, such as NA.
	NullValues []string
	// Encoding is that of text files without a byte-order mark. If empty, it is UTF-8.
	Encoding string
	// ReadyMarker is a file without which a folder's files are not read.
	ReadyMarker string
	// Spool says that files are deleted once they have been read, so that new ones beside them replace nothing.
	Spool bool `json:",omitempty"`
	// SchemaRegistry is the URL of the one that has the Avro schemas of a topic's messages.
	SchemaRegistry string
}

// DefaultSplit takes the records of input.paths.
const DefaultSplit = "train"

// A Split is a named set of input files.
type Split struct {
	Name string
	// Paths are files, folders and globs.
	Paths []string
	// Columns, if not nil, replace the input's.
	Columns []string
	// Fields maps the names that features read to those that the split's files have for them.
	Fields map[string]string `json:",omitempty"`
	// IsNamed says that the user gave the name. A dataset among the paths of a DefaultSplit that is not named keeps its own splits.
	IsNamed bool
}

// Output says where and how the records are stored.
type Output struct {
	Dir string
	// SequenceExample stores tf.train.SequenceExample records in place of tf.train.Example.
	SequenceExample bool
	// ShardSize is in bytes. Set it or NumShards, not both.
	ShardSize int64
	NumShards int
	// Container is TFRecord unless set.
	Container string
	// GroupSize is how many records of an ArrayRecord file are compressed together: 1 unless set.
	GroupSize int
	// Compression is "none", "gzip" or "zlib". For ArrayRecord it is "none", "zstd", "brotli" or "snappy".
	Compression string
	Shuffle     bool
	Seed        int64
	// Index writes the offset and length of each record to a file beside its shard.
	Index        bool
	NoStatistics bool
	// SupervisedKeys, if set, names the input and the target for as_supervised in TensorFlow Datasets.
	SupervisedKeys [2]string
}

// The containers that shards can be.
const (
	TFRecord    = "tfrecord"
	ArrayRecord = "array_record"
)

// Defaults for a spec's empty fields.
const (
	DefaultVersion   = "1.0.0"
	DefaultShardSize = 256 << 20
)

// DefaultMaxRecordSize is the limit on a record's input, and on a file that it names.
const DefaultMaxRecordSize = 256 << 20

// DefaultOutputDir is where the dataset goes if Output.Dir is empty: the layout that tfds.load reads.
func (s *Spec) DefaultOutputDir() string {
	return filepath.Join("out", s.Name, cmp.Or(s.Version, DefaultVersion))
}
