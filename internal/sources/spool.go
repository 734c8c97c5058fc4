package sources

import (
	"io"
	"os"

	"github.com/recordmill/recordmill/internal/feed"
)

// spool copies the content to a temporary file, for a format that cannot be read in one pass.
func (o *Opened) spool() (feed.File, error) {
	file, err := os.CreateTemp("", "recordmill-")
	if err != nil {
		return feed.File{}, err
	}
	// Unlinked at once, the file goes even if the process is killed. Windows needs it closed first.
	_ = os.Remove(file.Name())
	o.closers = append(o.closers, func() error { _ = os.Remove(file.Name()); return nil }, file.Close)
	size, err := io.Copy(file, o.text.from(0))
	return feed.File{Size: size, Open: func(offset, length int64) (io.ReadCloser, error) {
		if length < 0 {
			length = size - offset
		}
		return io.NopCloser(io.NewSectionReader(file, offset, length)), nil
	}}, err
}
