package sources

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// ReadWhole sends a file's records to a sink on this goroutine. Before each chunk it
// calls next with the file and the lines so far, and it stops once that reports false.
func ReadWhole(ctx context.Context, file File, settings *Settings, sink feed.Sink, next func(o *Opened, linesBefore int64) (more bool)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened, err := Open(ctx, Whole(file), settings)
	if err != nil {
		return Explain(file, err)
	}
	workspace := feed.NewBudget(1, settings.MaxRecordSize).NewWorkspace()
	for lines := int64(0); err == nil && next(opened, lines); workspace.Release() {
		err = panics.Catch(func() error {
			chunk, err := opened.Next(workspace)
			if err != nil {
				return err
			}
			spanned, err := chunk(sink)
			lines += spanned
			return cmp.Or(err, ctx.Err())
		})
	}
	if err == io.EOF {
		return Explain(file, opened.Close())
	}
	// A sample, or a reading that failed, is not worth reading the rest of a zip file's member for its checksum.
	cancel()
	if closeErr := opened.Close(); !errors.Is(closeErr, context.Canceled) {
		err = cmp.Or(err, closeErr)
	}
	return Explain(file, err)
}
