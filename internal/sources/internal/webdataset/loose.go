package webdataset

import (
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A LooseFile is one of a sample that lies in a folder.
type LooseFile struct {
	feed.File
	Field string
}

type looseReader struct {
	key     string
	files   []LooseFile
	options Options
}

// OpenLoose reads some files as one record.
func OpenLoose(key string, files []LooseFile, options Options) feed.Reader {
	return &looseReader{key: key, files: files, options: options}
}

func (r *looseReader) Next(w *feed.Workspace) (feed.Chunk, error) {
	if r.files == nil {
		return nil, io.EOF
	}
	s := sample{key: r.key}
	for _, file := range r.files {
		if !r.options.wants(file.Field) {
			continue
		}
		if room := s.add(w, file.Field, file.Size, r.options.MaxRecordSize); len(room) > 0 {
			if _, err := file.ReadAt(room, 0); err != nil {
				return nil, err
			}
		}
	}
	r.files = nil
	return func(sink feed.Sink) (int64, error) {
		s.send(sink, w, &r.options)
		return 0, nil
	}, nil
}

func (r *looseReader) Close() error { return nil }
