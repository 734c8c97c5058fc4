package transforms

import "time"

// Options are the settings of a build that are not in its spec. The zero value builds locally with the defaults.
type Options struct {
	// Runner is the name of a Beam runner that the program has linked, "direct" by default.
	Runner string
	// Detached leaves the whole build to the runner, and does not wait for it. Its output must be a bucket.
	Detached bool
	// Threads is how many each process uses, all its cores by default.
	Threads int
	// Limit, if above 0, takes only the first records of each split's input.
	Limit         int64
	MaxBadRecords Allowance
	// MaxRecordSize is in bytes of input, 256 MiB by default.
	MaxRecordSize     int
	Overwrite, Append bool
	// RangeSize is how many bytes of input make one unit of work. It never changes the result.
	RangeSize int64
	// LeaseTerm is how long a dead build blocks others from its output in a bucket.
	LeaseTerm time.Duration

	// Ready, if set, says whether a file that the dataset does not have yet may be read. With it, having no files is no error.
	Ready func(path, version string) bool `json:"-"`
	// Warn is told of each thing that the user should know, as soon as it is known.
	Warn func(message string) `json:"-"`
	// Progress is called several times a second.
	Progress func(Progress) `json:"-"`

	// tuning lets tests reach with little data what takes a lot.
	tuning tuning
}

// Progress is how far a build has come, as far as the launching process can see.
type Progress struct {
	// Writing is true once all input is read.
	Writing bool
	// Bytes counts input read or, when Writing, shards written. TotalBytes is 0 if unknown.
	Bytes, TotalBytes int64
	Records           int64
}
