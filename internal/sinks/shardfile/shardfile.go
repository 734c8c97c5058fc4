// Package shardfile writes and reads one shard in any container.
//
// Parquet and Megatron's files hold no Examples. Their records are turned into those here, by the
// dataset's spec, so that all which prints, checks or rewrites shards serves every container.
package shardfile

import (
	"context"
	"io"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile/megatron"
	"github.com/recordmill/recordmill/internal/sinks/shardfile/parquet"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/seekable"
)

// Content describes a dataset's records.
type Content struct {
	Spec *schema.Spec
	// Vocabulary is the size of their tokenizer's, or 0.
	Vocabulary int
}

// NewEncoder returns one whose frames NewWriter takes: Examples if the container holds those, and else rows.
func NewEncoder(output *schema.Output, leaves []schema.Leaf) *encode.Encoder {
	if container.Named(output.Container).HoldsExamples() {
		return encode.New(leaves, output.SequenceExample)
	}
	return encode.NewForRows(leaves)
}

// NewWriter takes frames, cut anywhere. Index is used only by a container that needs one.
func NewWriter(output *schema.Output, content Content, file, index io.Writer, threads int) (io.WriteCloser, error) {
	switch output.Container {
	case container.Parquet:
		return container.Unframe(parquet.NewWriter(file, content.Spec, output.Compression, threads)), nil
	case container.Megatron:
		return container.Unframe(megatron.NewWriter(file, index, content.Spec, content.Vocabulary)), nil
	}
	options := container.Options{Compression: output.Compression, GroupSize: output.GroupSize, Threads: threads}
	return container.Named(output.Container).NewWriter(file, options)
}

// A File is a shard to be read.
type File struct {
	Path string
	Size int64
	// Spec is that of its dataset. Without one the file must hold Examples.
	Spec *schema.Spec
	// Open reads the shard or its index from an offset to the end.
	Open func(path string, offset int64) (io.ReadCloser, error)
}

// At returns the File that is now at a path.
func At(ctx context.Context, path string, size int64, spec *schema.Spec) File {
	open := func(path string, offset int64) (io.ReadCloser, error) { return storage.Open(ctx, path, "", offset, -1) }
	return File{Path: path, Size: size, Spec: spec, Open: open}
}

// HoldsExamples reports whether package container can read the file by itself.
func (f File) HoldsExamples() bool {
	c := container.OfShard(storage.Base(f.Path))
	return f.Spec == nil || c == nil || c.HoldsExamples()
}

// Records takes the file's content from its start. It need not read that.
func (f File) Records(content io.Reader) (container.Reader, error) {
	if f.HoldsExamples() {
		return container.Open(content)
	}
	if container.OfShard(storage.Base(f.Path)).Name == container.Parquet {
		open := func(offset int64) (io.ReadCloser, error) { return f.Open(f.Path, offset) }
		return parquet.NewReader(seekable.New(f.Size, !storage.IsBucket(f.Path), open), f.Size, f.Spec)
	}
	index, err := f.Open(filenames.IndexOf(f.Path), 0)
	if err != nil {
		return nil, err
	}
	defer index.Close() //nolint:errcheck // The index is held to the shard's size.
	leaves := f.Spec.Leaves()[:1]
	return megatron.NewReader(content, f.Size, index, leaves, encode.New(leaves, false))
}

// RowsOfMegatron gives back the rows that NewWriter has taken.
func RowsOfMegatron(file io.Reader, size int64, index io.Reader, spec *schema.Spec) (container.Reader, error) {
	return megatron.NewReader(file, size, index, spec.Leaves(), encode.NewForRows(spec.Leaves()))
}

// Scan is container.Scan for all the records.
func (f File) Scan(content io.Reader, visitors ...container.Visitor) (count int64) {
	records, err := f.Records(content)
	if err != nil {
		visitors[0].Deliver([]container.Record{{Err: err}})
		return 0
	}
	return container.Scan(records, 0, -1, visitors...)
}
