package transforms

import (
	"context"
	"encoding/json"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/recordmill/recordmill/internal/engine/stages"
)

// mustJSON is for this package's own types, which hold nothing that JSON cannot.
func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}

func decodeAll[T any](next func(*[]byte) bool) (values []T, err error) {
	for data := []byte(nil); err == nil && next(&data); {
		values = append(values, *new(T))
		err = json.Unmarshal(data, &values[len(values)-1])
	}
	return values, err
}

const namespace = "recordmill"

// These are for a runner's dashboard. A dataset's own counts come from its data, since a retry may count twice here.
var (
	recordsRead       = beam.NewCounter(namespace, "records_read")
	recordsSerialized = beam.NewCounter(namespace, "records_serialized")
	recordsRejected   = beam.NewCounter(namespace, "records_rejected")
	recordsDropped    = beam.NewCounter(namespace, "records_dropped")
	recordsWritten    = beam.NewCounter(namespace, "records_written")
)

// countRecords must be called on the DoFn's own goroutine.
func countRecords(ctx context.Context, counts stages.Counts) {
	recordsRead.Inc(ctx, counts.Read)
	recordsRejected.Inc(ctx, counts.Rejected)
	recordsWritten.Inc(ctx, counts.Written)
}

// logWarnings reaches the user of a job that has no launcher.
func logWarnings(ctx context.Context) func(string) {
	return func(message string) { log.Warn(ctx, message) }
}
