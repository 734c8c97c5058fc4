package main

import (
	"bufio"
	"context"
	"runtime"
	"strings"

	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/pipeline/internal/printing"
	"github.com/recordmill/recordmill/shards"
)

// columnsFormat is the one in which the Python package reads a dataset.
const columnsFormat = "columns"

// printColumns sends the features' description, and then batches of records.
func (o *cat) printColumns(ctx context.Context, out *bufio.Writer, path string) error {
	found, err := findRecords(ctx, o.console, path, o.split)
	if err != nil {
		return err
	} else if found.dataset == nil || o.where != "" || o.count || o.decode {
		return usageError("--format=columns needs a dataset's folder, and goes with none of --where, --count and --decode")
	}
	stored, err := found.dataset.Spec()
	if err != nil {
		return err
	}
	spec := (*schema.Spec)(stored)
	if o.features != "" {
		if spec.Features, err = printing.Choose(spec, strings.Split(o.features, ",")); err != nil {
			return usageError(err.Error())
		}
	}
	rules, err := record.CompileForReading(spec)
	if err != nil {
		return err
	}
	var threads []container.Visitor
	for range runtime.GOMAXPROCS(0) {
		thread := &columnsThread{cat: o, out: out, decoder: rules.NewDecoder()}
		thread.decoder.IgnoresOthers = true
		threads = append(threads, thread)
	}
	if err := wire.Describe(spec).Send(out); err != nil || o.limit == 0 {
		return err
	}
	return o.printFiles(ctx, found, threads)
}

// A columnsThread decodes some records beside other threads, and sends them in its turn.
type columnsThread struct {
	*cat
	out     *bufio.Writer
	decoder *record.Decoder
	frame   wire.Frame
}

func (t *columnsThread) Work(records []container.Record) {
	t.decoder.Reset()
	for i := 0; i < len(records) && records[i].Err == nil; i++ {
		if records[i].Err = t.decoder.Add(records[i].Data); records[i].Err != nil {
			break
		}
	}
	t.frame.SetColumns(t.decoder.Batch().Pointers(), t.decoder.Batch().Len)
}

func (t *columnsThread) Deliver(records []container.Record) bool {
	good := t.decoder.Batch().Len
	t.records += int64(good)
	if t.failure = t.frame.Send(t.out); t.failure == nil && good < len(records) {
		r := records[good]
		t.failure = shards.Fault{Path: t.file, Record: r.Number, Offset: r.Offset, Cause: r.Err.Error()}
	}
	return t.failure == nil && t.records != t.limit
}
