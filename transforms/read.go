package transforms

import (
	"bytes"
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

func init() {
	register.Function3x1(findRecordFiles)
	register.Function3x1(readRecordFile)
}

// ReadRecords returns a PCollection of []byte: the records of the TFRecord or ArrayRecord files,
// compressed or not, that a path, folder or glob finds on local disk or in a bucket.
//
// Each file is one unit of work. The job fails if nothing matches, or a file is damaged or changes.
func ReadRecords(s beam.Scope, glob string) beam.PCollection {
	s = s.Scope("recordmill.ReadRecords")
	files := beam.ParDo(s, findRecordFiles, beam.Create(s, glob))
	return beam.ParDo(s, readRecordFile, beam.Reshuffle(s, files))
}

// A recordFile has its path in bytes, since JSON would change a name that is not UTF-8.
type recordFile struct {
	Path    []byte
	Version string
}

func findRecordFiles(ctx context.Context, glob string, emit func([]byte)) error {
	if err := storage.CheckScheme(glob); err != nil {
		return err
	}
	search := &specs.Spec{Input: specs.Input{Splits: []specs.Split{{Name: specs.DefaultSplit, Paths: []string{glob}}}}}
	files, err := sources.Find(ctx, (*schema.Spec)(search), sources.FindOptions{Warn: logWarnings(ctx)})
	for _, file := range files {
		emit(mustJSON(recordFile{[]byte(file.Path), file.Version}))
	}
	return err
}

func readRecordFile(ctx context.Context, element []byte, emit func([]byte)) error {
	file, err := decode[recordFile](element)
	if err != nil {
		return err
	}
	r, err := storage.Open(ctx, string(file.Path), file.Version, 0, -1)
	if err != nil {
		return err
	}
	count := shards.Scan(r, string(file.Path), func(record []byte) error {
		emit(bytes.Clone(record))
		return ctx.Err()
	}, func(fault shards.Fault) bool {
		err = fault
		return false
	})
	recordsRead.Inc(ctx, count)
	return cmp.Or(ctx.Err(), err, r.Close())
}
