package publish

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"strconv"

	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// A Staged file is complete and synced, under a name unique to the attempt that wrote it.
type Staged struct {
	shards.Shard
	// Split is "" for a file that is no shard.
	Split string
	Path  string
}

// Stage writes one of the next dataset's files.
func (o *Output) Stage(ctx context.Context, name string, sizeHint int64, write func(io.Writer) error) (Staged, error) {
	path := o.Temp("files", rand.Text())
	w, err := storage.Create(ctx, path, storage.Durable, sizeHint)
	if err != nil {
		return Staged{}, err
	}
	defer w.Abort()
	sum := new(checksum.Sum)
	// A checksum is slow over pieces as small as one record.
	buffered := bufio.NewWriterSize(io.MultiWriter(sum, w), int(min(max(sizeHint, 16<<10), 512<<10)))
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = w.Commit()
	}
	return Staged{Shard: shards.Shard{File: shards.File{Name: name, Bytes: sum.Bytes, CRC32C: sum.CRC32C}}, Path: path}, err
}

// A Fill writes a shard's framed records to w, and tells onRecord, if that is not nil, the framed size of each.
type Fill func(w io.Writer, onRecord func(size int64)) error

// StageShard writes a shard, compressed on so many threads, and its index if the output has one.
func (o *Output) StageShard(ctx context.Context, split string, shard shards.Shard, output schema.Output, threads int, fill Fill) ([]Staged, error) {
	var staged Staged
	stage := func(onRecord func(int64)) (err error) {
		staged, err = o.Stage(ctx, shard.Name, shard.Bytes, func(w io.Writer) error {
			records, err := parts.NewShardWriter(w, output, threads)
			if err == nil {
				err = fill(records, onRecord)
			}
			if err != nil {
				return err
			}
			return records.Close()
		})
		staged.Split, staged.Records = split, shard.Records
		return err
	}
	if !output.Index {
		err := stage(nil)
		return []Staged{staged}, err
	}
	index, err := o.Stage(ctx, shard.Name+filenames.IndexSuffix, 16*shard.Records, func(w io.Writer) error {
		var line []byte
		var offset int64
		return stage(func(size int64) {
			line = append(strconv.AppendInt(append(strconv.AppendInt(line[:0], offset, 10), ' '), size, 10), '\n')
			_, _ = w.Write(line) // the buffer keeps its error for Flush
			offset += size
		})
	})
	return []Staged{staged, index}, err
}
