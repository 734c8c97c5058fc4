// Package lines reads the formats with a record a line: JSONL and plain text.
package lines

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// OpenJSON reads a JSON value a line. Blank lines are no records.
func OpenJSON(stream blocks.Stream, options feed.Options) feed.Reader {
	return open(stream, options, func(_ *feed.Workspace, sink feed.Sink, at feed.Place, line []byte) bool {
		if len(line) == 0 || line[0] != '{' {
			line = textenc.TrimMark(line)
			if len(bytes.Trim(line, " \t\r")) == 0 {
				return true
			}
		}
		return sink.JSON(at, line)
	})
}

// OpenText reads each line, an empty one too, as a record with one field.
func OpenText(stream blocks.Stream, field string, options feed.Options) feed.Reader {
	return open(stream, options, func(w *feed.Workspace, sink feed.Sink, at feed.Place, line []byte) bool {
		if !utf8.Valid(line) {
			return sink.Reject(at, line, textenc.Invalid("line", options.IsDecoded))
		}
		if stream.LineEnd == '\r' && bytes.IndexByte(line, '\n') >= 0 {
			return sink.Reject(at, line, blocks.ErrMixedLineEnds)
		}
		w.Tape.Reset()
		w.Tape.BeginObject()
		w.Tape.Key(field)
		w.Tape.Text(textenc.TrimMark(line))
		w.Tape.End()
		return sink.Tape(at, &w.Tape)
	})
}

func open(stream blocks.Stream, options feed.Options, send func(*feed.Workspace, feed.Sink, feed.Place, []byte) bool) feed.Reader {
	tooLarge := feed.TooLarge(options.MaxRecordSize)
	parse := func(w *feed.Workspace, sink feed.Sink, block []byte, offset, lines int64) int64 {
		for rest, more := block, true; more && len(rest) > 0; {
			lines++
			at := feed.Place{Unit: feed.Line, N: lines, Key: offset + int64(len(block)-len(rest))}
			var line []byte
			line, rest = blocks.CutLine(rest, stream.LineEnd)
			if len(line) > options.MaxRecordSize {
				more = sink.Reject(at, line[:min(len(line), display.ExcerptLimit)], tooLarge)
			} else {
				more = send(w, sink, at, line)
			}
		}
		return lines
	}
	size := cmp.Or(options.TextChunkSize, feed.ChunkSizeFor(options.Columns))
	return &blocks.Reader{Stream: stream, Cut: blocks.Lines(stream.LineEnd), Parse: parse, Size: size, Limit: options.MaxRecordSize, TooLarge: tooLarge}
}
