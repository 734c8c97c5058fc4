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

	"github.com/recordmill/recordmill/specs"
)

// A Container is one kind of shard.
type Container struct {
	// Name stands in specs, in TFDS's metadata, and in the names of shards.
	Name string
	// NewWriter takes framed records, cut anywhere. Closing it ends the shard, and leaves w open.
	NewWriter func(w io.Writer, output specs.Output, threads int) (io.WriteCloser, error)
	// Overhead estimates how much more than their frames so many records take in a shard.
	Overhead func(records int64, output specs.Output) int64
	// LeastSize is the smallest size that shards can be expected to keep to.
	LeastSize int64

	hasMagic func(head []byte) bool
	open     func(io.Reader) (Reader, error)
	// openAt, if set, reads a file from the record at an index on, without reading those before. It returns how many it passed.
	openAt func(r io.ReaderAt, size, index int64) (_ Reader, passed int64, _ error)
}

// all lists every container. The last one takes the files that no other knows.
var all = []*Container{&arrayRecord, &tfRecord}

// Names lists every container.
func Names() []string { return names }

var names = func() (names []string) {
	for _, c := range all {
		names = append(names, c.Name)
	}
	return names
}()

// Of returns the container of a valid output.
func Of(output specs.Output) *Container {
	name := cmp.Or(output.Container, specs.TFRecord)
	return all[slices.IndexFunc(all, func(c *Container) bool { return c.Name == name })]
}

// IsPlain reports whether an output's shards are just the framed records.
func IsPlain(output specs.Output) bool { return Of(output) == &tfRecord && !IsCompressed(output) }

// IsCompressed reports whether an output's shards are.
func IsCompressed(output specs.Output) bool { return cmp.Or(output.Compression, "none") != "none" }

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
	return all[slices.IndexFunc(all, func(c *Container) bool { return c.hasMagic == nil || c.hasMagic(head) })]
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
	for r, err = Open(stream); err == nil && passed < index; passed++ {
		if _, err := r.Next(); err == io.EOF {
			break
		} else if !CanGoOn(err) {
			return nil, passed, err
		}
	}
	return r, passed, err
}
