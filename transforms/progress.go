package transforms

import (
	"context"
	"io"
	"time"

	"github.com/recordmill/recordmill/internal/sources"
)

func (s *session) reportProgress(ctx context.Context) {
	if s.Options.Progress == nil {
		return
	}
	every(ctx, 100*time.Millisecond, func() {
		progress := Progress{Bytes: s.engine.BytesRead.Load(), TotalBytes: s.totalBytes.Load(), Records: s.engine.Records.Load()}
		if progress.Writing = s.writing.Load(); progress.Writing {
			progress.Bytes = s.written.Load()
		}
		s.Options.Progress(progress)
	})
}

type progressWriter struct {
	io.Writer
	session *session
}

func (w progressWriter) Write(p []byte) (int, error) {
	w.session.written.Add(int64(len(p)))
	return w.Writer.Write(p)
}

func inputBytes(pieces sources.Range) (n int64) {
	for _, piece := range pieces {
		n += min(piece.End, piece.Size) - piece.Start
	}
	return n
}
