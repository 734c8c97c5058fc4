package jsonstream

import (
	"cmp"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/serving"
)

// An item is one value of the document, in its chunk's buffer.
type item struct {
	at         feed.Place
	start, end int
	// outer holds the members of the enclosing object, each with a comma after it.
	outer []byte
	// path leads from the item to its records.
	path     []string
	tooLarge bool
}

// A reader batches the items that step finds.
type reader struct {
	*stream
	options feed.Options
	// step moves to the next item and describes it, or reports that there is none.
	step func() (item, bool)
	send func(sink feed.Sink, it item, text []byte, scratch *scratch) bool
	// unfinished is a value above the limit, reported before its end was looked for.
	unfinished *extent
}

// scratch is one workspace's memory.
type scratch struct {
	items []item
	expander
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	state := feed.StateOf[scratch](w)
	state.items = state.items[:0]
	if r.unfinished != nil {
		r.finish(r.unfinished)
		r.unfinished = nil
	}
	for len(w.Buffer) < cmp.Or(r.options.TextChunkSize, feed.ChunkSizeFor(r.options.Columns)) && r.unfinished == nil {
		it, found := r.step()
		if !found {
			break
		}
		e := r.begin()
		it.at, it.start = e.start, len(w.Buffer)
		it.tooLarge = !r.read(&e, int64(r.options.MaxRecordSize), w.Append)
		if it.tooLarge {
			unfinished := e
			r.unfinished = &unfinished
		}
		it.end = len(w.Buffer)
		if r.err == nil {
			state.items = append(state.items, it)
		}
	}
	if len(state.items) == 0 && r.err != nil {
		return nil, r.err
	} else if len(state.items) == 0 {
		return nil, io.EOF
	}
	return func(sink feed.Sink) (int64, error) {
		for _, it := range state.items {
			text := w.Buffer[it.start:it.end]
			if it.tooLarge {
				sink.Reject(it.at, text[:min(len(text), max(display.ExcerptLimit, r.options.KeptOfTooLarge))], feed.TooLarge(r.options.MaxRecordSize))
			} else if !r.send(sink, it, text, state) {
				break
			}
		}
		return 0, nil
	}, nil
}

func (r *reader) Close() error { return nil }

// A list steps through the elements of one JSON list.
type list struct {
	open bool
	read int
}

func (l *list) begin(s *stream) bool {
	*l = list{open: s.accept('[')}
	return l.open
}

func (l *list) next(s *stream) bool {
	l.open = l.open && s.more(l.read, ']')
	l.read++
	return l.open
}

// Open reads values that follow one another, and the elements of those that are arrays.
func Open(r io.Reader, options feed.Options) feed.Reader {
	s := newStream(r)
	var array list
	return &reader{
		stream: s, options: options,
		step: func() (item, bool) {
			for !array.next(s) {
				if !array.begin(s) {
					return item{}, s.peek() >= 0
				}
			}
			return item{}, true
		},
		send: func(sink feed.Sink, it item, text []byte, _ *scratch) bool { return sink.JSON(it.at, text) },
	}
}

// OpenServing reads TensorFlow Serving request bodies. Plain instances fill onlyField.
func OpenServing(r io.Reader, onlyField string, options feed.Options) feed.Reader {
	s := newStream(r)
	return &reader{
		stream: s, options: options,
		step: func() (item, bool) { return item{}, s.peek() >= 0 },
		send: func(sink feed.Sink, it item, body []byte, _ *scratch) bool {
			more := true
			err := serving.Records(body, onlyField, func(record []byte) bool {
				more = sink.JSON(it.at, record)
				it.at.Key++
				return more
			})
			if err != nil {
				return sink.Reject(it.at, body, withEncodingAdvice(err))
			}
			return more
		},
	}
}
