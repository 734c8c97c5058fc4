package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

var verifyCommand = command{
	name: "verify", arguments: "DIR|FILE...", summary: "prove a dataset whole, or check any TFRecord or ArrayRecord files",
	examples: []string{"recordmill verify out/reviews/1.0.0", "recordmill verify --spec=s.yaml 'old/*.tfrecord.gz'"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		specPath := flags.String("spec", "", "a spec's `file` that the records of bare files must fit")
		return func(ctx context.Context, args []string) error { return verify(ctx, c, args, *specPath) }
	},
}

func verify(ctx context.Context, c *console, paths []string, specPath string) error {
	spec, err := optionalSpec(ctx, specPath, paths)
	if err != nil {
		return err
	}
	total := 0
	for _, path := range paths {
		summary, faults, err := verifyPath(ctx, c, path, spec)
		if err == nil && len(faults) == 0 {
			err = c.print(summary)
		}
		if err != nil {
			return err
		}
		for _, fault := range faults {
			c.fail(fault)
		}
		total += len(faults)
	}
	if total > 0 {
		return errors.New("found " + display.Count(total, "fault"))
	}
	return nil
}

func verifyPath(ctx context.Context, c *console, path string, spec *schema.Spec) (summary string, faults []shards.Fault, err error) {
	ctx, total, stop := c.showReading(ctx)
	defer stop()
	if m, err := shards.ReadManifest(ctx, path); err == nil {
		for _, file := range m.AllFiles() {
			total.Add(file.Bytes)
		}
	}
	m, faults, err := shards.Verify(ctx, path)
	if isNoDataset(err) {
		return verifyBareFiles(ctx, c, path, spec)
	} else if err != nil {
		return "", nil, err
	}
	shardCount := len(m.AllFiles()) - len(m.Files)
	return fmt.Sprintf("%s is whole: %s in %s.",
		display.Escape(path), display.Count(m.Records(), "record"), display.Count(shardCount, "shard")), faults, nil
}

func verifyBareFiles(ctx context.Context, c *console, path string, spec *schema.Spec) (summary string, faults []shards.Fault, err error) {
	found, err := findBareFiles(ctx, c, path, "")
	if err != nil {
		return "", nil, err
	}
	if found.lacksManifest {
		faults = append(faults, shards.Fault{Path: path, Cause: shards.ErrNoDataset.Error()})
	}
	var records int64
	for _, file := range found.files {
		count, more, err := shards.VerifyFile(ctx, file.path, (*specs.Spec)(spec))
		if err != nil {
			return "", nil, err
		}
		records, faults = records+count, append(faults, more...)
	}
	return fmt.Sprintf("%s is sound: %s in %s. With no manifest, a lost file or record would not show.",
		display.Escape(path), display.Count(records, "record"), display.Count(len(found.files), "file")), faults, nil
}
