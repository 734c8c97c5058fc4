// Package container writes and reads the files that hold a dataset's Examples.
//
// Inside a build, records travel in TFRecord's frames whatever the container.
package container

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
)

// A Container is one kind of shard.
type Container struct {
	// Name stands in specs, in TFDS's metadata, and in the names of shards.
	Name string
	// Compressions lists those that it takes, "none" first.
	Compressions []string
	// HasGroups says that it heeds Options.GroupSize, and HasIndex that a shard tells where each record is.
	HasGroups, HasIndex bool
	// NewWriter takes framed records, cut anywhere. Closing it ends the shard, and leaves w open.
	NewWriter func(w io.Writer, options Options) (io.WriteCloser, error)
	// Overhead estimates how much more than their frames so many records take in a shard.
	Overhead func(records int64, groupSize int) int64
	// LeastSize is the smallest size that shards can be expected to keep to.
	LeastSize int64

	// Extension ends the name of a shard that holds no Examples. Such a container has no functions here: see package shardfile.
	Extension string
	// UsualCompression is "none" unless set.
	UsualCompression string

	hasMagic func(head []byte) bool
	open     func(io.Reader) (Reader, error)
	// openAt, if set, reads a file from the record at an index on, without reading those before. It returns how many it passed.
	openAt func(r io.ReaderAt, size, index int64) (_ Reader, passed int64, _ error)
}

// Options say how a shard is written.
type Options struct {
	Compression        string
	GroupSize, Threads int
}

// all lists every container. The first is the default, and takes the files that no other knows.
var all = []*Container{
	&tfRecord, &arrayRecord,
	{
		Name: Parquet, Extension: ".parquet", Compressions: []string{"none", "snappy", "zstd", "gzip"}, UsualCompression: "snappy",
		HasIndex: true, LeastSize: 256 << 10,
	},
	{Name: Megatron, Extension: ".bin", Compressions: []string{"none"}, HasIndex: true, LeastSize: 4 << 10},
}

// The containers that hold no Examples.
const (
	Parquet  = "parquet"
	Megatron = "megatron"
)

// HoldsExamples reports whether its shards can be read without their dataset's spec.
func (c *Container) HoldsExamples() bool { return c.Extension == "" }

// Names lists every container.
func Names() []string { return names }

var names = func() (names []string) {
	for _, c := range all {
		names = append(names, c.Name)
	}
	return names
}()

// Compressions lists those of all containers.
func Compressions() []string {
	known := []string{"none"}
	for _, c := range all {
		for _, name := range c.Compressions {
			if !slices.Contains(known, name) {
				known = append(known, name)
			}
		}
	}
	return known
}

// Find returns the first container that fits, or nil.
func Find(fits func(*Container) bool) *Container {
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return nil
}

// Named returns the container of a name, or else the default.
func Named(name string) *Container {
	return cmp.Or(Find(func(c *Container) bool { return c.Name == name }), all[0])
}

// IsPlain reports whether such shards are just the framed records.
func IsPlain(name, compression string) bool {
	return Named(name) == &tfRecord && !IsCompressed(compression)
}

// IsCompressed takes the name of a compression, or "" for none.
func IsCompressed(compression string) bool { return cmp.Or(compression, "none") != "none" }

// A Reader gives a file's records in order.
type Reader interface {
	// Next returns a record that is valid until the next call, a *Damage, or io.EOF.
	Next() ([]byte, error)
	// Offset is that of the last record or of the chunk around it, in the uncompressed bytes.
	Offset() int64
}

// Damage stands in the place of one record if it is recoverable, and else of the rest of the file.
type Damage struct {
	Cause                   string
	Recoverable, IsTooLarge bool
}

func (d *Damage) Error() string { return d.Cause }

// CanGoOn reports whether a Reader has more to give after an error of Next.
func CanGoOn(err error) bool {
	if err == nil {
		return true
	}
	damage, ok := errors.AsType[*Damage](err)
	return ok && damage.Recoverable
}

const magicSize = 12

func detect(head []byte) *Container {
	return cmp.Or(Find(func(c *Container) bool { return c.hasMagic != nil && c.hasMagic(head) }), all[0])
}

// Open reads a stream in any container and compression.
func Open(r io.Reader) (Reader, error) {
	in := bufio.NewReaderSize(r, magicSize)
	head, err := in.Peek(magicSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	return detect(head).open(in)
}

// OpenAt reads a file from the record at an index on, and returns how many records it has passed: the index,
// or fewer if the file has no more. It seeks if the container allows that and the file is not nil.
func OpenAt(stream io.Reader, file io.ReaderAt, size, index int64) (r Reader, passed int64, err error) {
	if head := make([]byte, magicSize); file != nil && index > 0 {
		if n, _ := file.ReadAt(head, 0); detect(head[:n]).openAt != nil { // the stream meets any error again
			return detect(head).openAt(file, size, index)
		}
	}
	if r, err = Open(stream); err != nil {
		return nil, 0, err
	}
	passed, err = Skip(r, index)
	return r, passed, err
}

// Skip passes over so many records, or fewer if there are no more.
func Skip(r Reader, count int64) (passed int64, _ error) {
	for ; passed < count; passed++ {
		if _, err := r.Next(); err == io.EOF {
			break
		} else if !CanGoOn(err) {
			return passed, err
		}
	}
	return passed, nil
}
