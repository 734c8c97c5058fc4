package parquet

import (
	"bufio"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

const (
	// Column chunks up to smallExtent are fetched together, across gaps up to
	// maxGap, in requests of up to maxRequest.
	smallExtent = 1 << 20
	maxGap      = 16 << 10
	maxRequest  = 4 << 20
	// maxStreams bounds the descriptors or connections that a row group holds.
	maxStreams = 64
)

// A fetcher opens column chunks in few requests.
type fetcher struct {
	file feed.File
	// coming is the chunks that are still to be opened, in order.
	coming []chunk
	// requests holds those for small chunks. One that nothing borrows from is used again.
	requests []*request
	last     *request
	streams  int
}

// A request is some small chunks, fetched together.
type request struct {
	extent
	data      []byte
	borrowers int
}

// open points in at the next chunk.
func (f *fetcher) open(in *input) (c chunk, err error) {
	c, f.coming = f.coming[0], f.coming[1:]
	in.extent = c.extent
	switch {
	case c.size() <= smallExtent:
		if err = f.fetchSmall(c.extent); err == nil {
			in.ready, in.lender = f.last.data[c.start-f.last.start:][:c.size()], f.last
			f.last.borrowers++
		}
	case f.streams < maxStreams:
		f.streams++
		var stream io.ReadCloser
		if stream, err = f.file.Open(c.start, c.size()); err == nil {
			in.source = stream
		}
		if f.file.IsLocal {
			in.local = &f.file
		}
	default:
		in.source = io.NopCloser(bufio.NewReaderSize(io.NewSectionReader(f.file, c.start, c.size()), smallExtent))
	}
	return c, err
}

// fetchSmall makes the last request one that holds e.
func (f *fetcher) fetchSmall(e extent) error {
	if f.last != nil && e.start >= f.last.start && e.end <= f.last.end {
		return nil
	}
	for _, next := range f.coming {
		gap := next.start - e.end
		if gap < 0 || gap > maxGap || next.size() > smallExtent || next.end-e.start > maxRequest {
			break
		}
		e.end = next.end
	}
	i := slices.IndexFunc(f.requests, func(r *request) bool { return r.borrowers == 0 })
	if i < 0 {
		i, f.requests = len(f.requests), append(f.requests, new(request))
	}
	f.last = f.requests[i]
	f.last.extent, f.last.data = e, resize(f.last.data, int(e.size()))
	return readFull(io.NewSectionReader(f.file, e.start, e.size()), f.last.data)
}
