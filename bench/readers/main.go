// Readers times Recordmill's Parquet and Avro readers against libraries, on one thread. Each fills the same batch.
//
// It takes a spec and a file, and prints each reader's name and seconds. It is a module
// of its own, so that Recordmill does not depend on the libraries.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

const blockRows = 1024

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A sink adds records to a batch, and counts their values.
type sink struct {
	feed.Sink
	*record.Converter
	values int
}

func (s *sink) empty() bool {
	for i := range s.Batch.Columns {
		s.values += s.Batch.Columns[i].Count()
	}
	s.Reset()
	return true
}

func (s *sink) Rows(block *feed.Block, first, end int) bool {
	for first < end {
		stop, faults, err := s.AddRows(&block.Columns, first, min(end, first+blockRows))
		if len(faults) > 0 {
			err = faults[0].Err
		}
		first = must(stop, err)
		s.empty()
	}
	return true
}

func (s *sink) Tape(_ feed.Place, tape *values.Tape) bool {
	return must(s.Batch.Len < 64, s.AddTape(tape)) || s.empty()
}

func readOwn(path string, s *sink) {
	file := sources.File{Path: path, Size: must(os.Stat(path)).Size()}
	opened := must(sources.Open(context.Background(), sources.Whole(file), &sources.Settings{MaxRecordSize: schema.DefaultMaxRecordSize, Wants: s.Wants}))
	for w := feed.NewBudget(1, schema.DefaultMaxRecordSize).NewWorkspace(); ; w.Release() {
		chunk, err := opened.Next(w)
		if err == io.EOF {
			must(0, opened.Close())
			return
		}
		must(must(chunk, err)(s))
	}
}

func main() {
	runtime.GOMAXPROCS(1)
	spec, path := must(specs.Load(context.Background(), os.Args[1], nil)), os.Args[2]
	type reader struct {
		name string
		read func(string, *sink)
	}
	readers, isFlat := []reader{{"Recordmill", readOwn}, {"arrow-go", readArrow}}, true
	for _, f := range spec.Features {
		isFlat = isFlat && !f.IsGroup() && len(f.Dims()) == 0
	}
	if filepath.Ext(path) == ".avro" {
		readers[1] = reader{"twmb/avro", readAvro}
	} else if isFlat {
		readers = append(readers, reader{"parquet-go", readParquetGo})
	}
	wanted := 0
	for _, r := range readers {
		s, began := &sink{Converter: must(record.Compile(spec)).NewConverter()}, time.Now()
		r.read(path, s)
		s.empty()
		fmt.Println(r.name, time.Since(began).Seconds())
		wanted = cmp.Or(wanted, s.values)
		if s.values != wanted {
			log.Fatalf("%s gave %d values, not %d", r.name, s.values, wanted)
		}
	}
}
