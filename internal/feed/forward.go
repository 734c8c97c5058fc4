package feed

import "io"

// Forward returns the file as an io.ReaderAt that keeps its stream open, so that reads which follow
// one another cost one request. It is for one goroutine.
func (f File) Forward() *ForwardReader { return &ForwardReader{file: f} }

// A ForwardReader must be closed.
type ForwardReader struct {
	file   File
	stream io.ReadCloser
	offset int64
}

// worthSkipping is how many bytes of a bucket's stream pass in the time of a new request.
const worthSkipping = 1 << 20

// ReadAt implements io.ReaderAt.
func (r *ForwardReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset >= r.file.Size {
		return 0, io.EOF
	}
	if gap := offset - r.offset; r.stream == nil || gap < 0 || gap > worthSkipping || gap > 32<<10 && r.file.IsLocal {
		if err = r.Close(); err == nil {
			r.stream, err = r.file.Open(offset, -1)
		}
	} else if gap > 0 {
		_, err = io.CopyN(io.Discard, r.stream, gap)
	}
	if err != nil {
		r.offset = r.file.Size // so that the next read opens a new stream
		return 0, err
	}
	n, err = io.ReadFull(r.stream, p)
	if r.offset = offset + int64(n); err == io.ErrUnexpectedEOF && r.offset >= r.file.Size {
		err = io.EOF
	}
	return n, err
}

// Close ends the stream. A later read opens another.
func (r *ForwardReader) Close() (err error) {
	if r.stream != nil {
		err, r.stream = r.stream.Close(), nil
	}
	return err
}
