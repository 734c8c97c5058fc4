package sources

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"strings"

	"github.com/recordmill/recordmill/arrayrecord"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/sources/internal/examples"
	"github.com/recordmill/recordmill/internal/sources/internal/jsonstream"
	"github.com/recordmill/recordmill/internal/sources/internal/lines"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/tfrecord"
)

// start hands the piece to its format.
func (o *Opened) start() (feed.Reader, error) {
	options := feed.Options{MaxRecordSize: o.settings.MaxRecordSize, TextChunkSize: o.settings.TextChunkSize, Columns: o.settings.Columns, Wants: o.settings.Wants}
	options.IsDecoded, options.TableChunkSize = o.isDecoded, o.settings.TableChunkSize
	if o.settings.IsField == nil {
		options.KeptOfTooLarge = options.MaxRecordSize // with no spec yet, its start shows the file's layout
	}
	if o.format.content != rawContent && o.text.whole && len(o.head()) == 0 {
		return lines.OpenJSON(blocks.Stream{Reader: bytes.NewReader(nil)}, options), nil // an empty file of any format
	}
	return o.format.open(o, options)
}

func (o *Opened) span() feed.Span {
	return feed.Span{Start: o.piece.Start, End: min(o.piece.End, o.piece.Size), FirstRow: o.piece.FirstRow, EndRow: o.piece.EndRow}
}

func openTFRecord(o *Opened, options feed.Options) (feed.Reader, error) {
	content, offset, err := o.text.from(0), int64(0), error(nil)
	if o.piece.Start > 0 {
		content, offset, err = o.findFirstRecord(tfrecord.HeaderSize, examples.GuessStart)
	}
	r := examples.Open(container.ReadTFRecord(content, options.MaxRecordSize), offset, o.end(), options)
	o.offset = r.Offset
	return r, err
}

func openArrayRecord(o *Opened, options feed.Options) (_ feed.Reader, err error) {
	records, end := arrayrecord.NewReader(o.text.from(0)), o.end()
	if o.piece.Start > 0 {
		file := o.file().Seekable()
		o.closers = append(o.closers, file.Close)
		if records, err = arrayrecord.NewSectionReader(file, o.piece.Size, o.piece.Start, end); err != nil {
			return nil, err
		}
	}
	// A block's header tells where its chunks begin. It is a guess only in that damage may end the reading before it.
	if o.piece.Start > 0 && !o.piece.IsExact {
		o.guess = min(records.Offset(), o.piece.End, o.piece.Size)
	} else if o.piece.Start >= min(o.piece.End, o.piece.Size) && o.piece.IsExact {
		end = 0
	}
	r := examples.Open(container.ReadArrayRecord(records, options.MaxRecordSize), 0, end, options)
	o.offset = r.Offset
	return r, nil
}

// openShard reads a dataset's shard that holds no Examples as if it did, so that the container makes no difference.
func openShard(o *Opened, options feed.Options) (feed.Reader, error) {
	spec, err := StoredSpec(o.ctx, storage.Dir(o.piece.Path))
	if err != nil {
		return nil, err
	}
	content, err := o.openAt(0, -1)
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, content.Close)
	records, err := shardfile.At(o.ctx, o.piece.Path, o.piece.Size, spec).Records(content)
	return examples.Open(records, 0, math.MaxInt64, options), err
}

func openServing(o *Opened, options feed.Options) (feed.Reader, error) {
	return jsonstream.OpenServing(o.text.from(o.markLength), o.settings.OnlyField, options), nil
}

func openCOCO(o *Opened, options feed.Options) (feed.Reader, error) {
	return jsonstream.OpenCOCO(o.text.from(o.markLength), options)
}

func openTable(o *Opened, options feed.Options) (feed.Reader, error) {
	stream, err := o.lineStream(o.dialect.Preamble, o.dialect.LineEnd)
	lines := o.dialect.PreambleLines
	if o.piece.Start > 0 {
		lines = 0
	}
	r := csv.Open(stream, lines, o.dialect, options)
	o.offset = func() int64 { return r.Offset }
	return r, err
}

func openText(o *Opened, options feed.Options) (feed.Reader, error) {
	stream, err := o.lineStream(0, blocks.LineEnd(o.head()))
	return lines.OpenText(stream, cmp.Or(o.settings.OnlyField, textField), options), err
}

func openJSONL(o *Opened, options feed.Options) (feed.Reader, error) {
	stream, err := o.lineStream(0, blocks.LineEnd(o.head()))
	return lines.OpenJSON(stream, options), err
}

func openJSON(o *Opened, options feed.Options) (feed.Reader, error) {
	if in := &o.settings.Input; in.Orient != "" {
		return jsonstream.OpenOriented(o.text.from(o.markLength), in.Orient, in.Columns, options), nil
	}
	if o.settings.Input.Records == "" {
		return jsonstream.Open(o.text.from(o.markLength), options), nil
	}
	path := strings.Split(o.settings.Input.Records, "/")
	if o.piece.IsPipe {
		file, err := o.spool()
		view := func() io.Reader { return io.NewSectionReader(file, int64(o.markLength), file.Size) }
		return jsonstream.OpenNested(view(), view(), path, options), err
	}
	// The fields around the records are gathered by a second pass over the file.
	again := &Opened{ctx: o.ctx, piece: o.piece, settings: withoutProgress(o.settings)}
	o.closers = append(o.closers, again.Close)
	if err := again.probe(); err != nil {
		return nil, err
	}
	return jsonstream.OpenNested(o.text.from(o.markLength), again.text.from(again.markLength), path, options), nil
}
