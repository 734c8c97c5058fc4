package transforms

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

const namespace = "recordmill"

// These are for a runner's dashboard. A dataset's own counts come from its data, since a retry may count twice here.
var (
	recordsRead       = beam.NewCounter(namespace, "records_read")
	recordsSerialized = beam.NewCounter(namespace, "records_serialized")
	recordsRejected   = beam.NewCounter(namespace, "records_rejected")
	recordsWritten    = beam.NewCounter(namespace, "records_written")
)

// count must be called on the DoFn's own goroutine.
func (r taskResult) count(ctx context.Context) {
	if r.Range != nil {
		recordsRead.Inc(ctx, r.Range.Records+r.Range.Rejected)
		recordsRejected.Inc(ctx, r.Range.Rejected)
	}
	for _, staged := range r.Shards {
		recordsWritten.Inc(ctx, staged.Records)
	}
}

// logWarning reaches the user of a build that has no launcher.
func logWarning(ctx context.Context, message string) { log.Warn(ctx, message) }
