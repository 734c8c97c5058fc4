package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms"
)

// An outcome is the object that --json prints.
type outcome struct {
	Status   string  `json:"status"`
	ExitCode int     `json:"exit_code"`
	Error    string  `json:"error,omitempty"`
	Output   string  `json:"output,omitempty"`
	Seconds  float64 `json:"seconds"`
	// Records, Rejected and BlankRows count this run; TotalRecords and Splits the dataset.
	Records  int64 `json:"records"`
	Rejected int64 `json:"rejected"`
	shards.Accounts
	// These two stand in for those of the accounts, so that they are always there.
	Dropped      map[string]int64         `json:"dropped"`
	Duplicates   int64                    `json:"duplicates"`
	Causes       []transforms.RejectCause `json:"rejected_by_cause"`
	BlankRows    int64                    `json:"blank_rows"`
	Lag          *int64                   `json:"lag,omitempty"`
	Breaches     []shards.Breach          `json:"breaches,omitempty"`
	ReusedRanges int                      `json:"reused_ranges"`
	ReusedTasks  int                      `json:"reused_tasks"`
	TotalRecords int64                    `json:"total_records"`
	Splits       map[string]splitOutcome  `json:"splits"`
	Warnings     []string                 `json:"warnings"`
}

type splitOutcome struct {
	Records int64 `json:"records"`
	Shards  int   `json:"shards"`
	Bytes   int64 `json:"bytes"`
}

func newOutcome(err error) outcome {
	r := outcome{ExitCode: exitCode(err), Dropped: map[string]int64{}, Causes: []transforms.RejectCause{}, Splits: map[string]splitOutcome{}, Warnings: []string{}}
	if r.ExitCode == exitInterrupted {
		r.Status = "interrupted"
	} else if err != nil {
		r.Status, r.Error = "failed", err.Error()
	}
	return r
}

// report prints how a build or a check ended, and passes on its error. Spec is nil if it never began.
func (b *build) report(spec *schema.Spec, result transforms.Result, err error, began time.Time) error {
	r := newOutcome(err)
	r.Status, r.Seconds = cmp.Or(r.Status, string(result.Status)), math.Round(time.Since(began).Seconds()*1000)/1000
	r.Records, r.Rejected = result.Records, result.Rejected
	r.BlankRows = result.BlankRows
	r.ReusedRanges, r.ReusedTasks = result.ReusedRanges, result.ReusedTasks
	r.Causes, r.Warnings = append(r.Causes, result.Causes...), append(r.Warnings, b.console.takeWarnings()...)
	r.Accounts, r.Duplicates, r.Lag, r.Breaches = result.Accounts, result.Duplicates, result.Lag, result.Breaches
	maps.Copy(r.Dropped, result.Dropped)
	if spec != nil {
		r.Output = spec.Output.Dir
	}
	if result.Status == transforms.Checked {
		r.TotalRecords = result.Records
	}
	if m := result.Manifest; m != nil {
		r.TotalRecords = m.Records()
		for _, split := range m.Splits {
			r.Splits[split.Name] = splitOutcome{split.Records, len(split.Shards), split.Bytes}
		}
	}
	if err == nil && result.Rejected > 0 {
		b.noteRejects(r, result)
	}
	switch {
	case b.json:
		return cmp.Or(err, b.console.printJSON(r))
	case err != nil || b.console.quiet:
		return err
	}
	return b.console.print(summary(r, result, spec, b.interval == 0))
}

func (b *build) noteRejects(r outcome, result transforms.Result) {
	for _, example := range result.Examples {
		b.console.note("warning: " + example)
	}
	if result.Status == transforms.Checked {
		b.console.note("warning: a build would skip " + display.Count(r.Rejected, "bad record"))
	} else {
		b.console.note(fmt.Sprintf("warning: skipped %s, listed in %s", display.Count(r.Rejected, "bad record"), display.Escape(storage.Join(r.Output, filenames.Rejected))))
	}
}

func summary(r outcome, result transforms.Result, spec *schema.Spec, withPython bool) string {
	dir, counts := display.Escape(r.Output), display.Count(r.Records, "record")
	var lines []string
	switch result.Status {
	case transforms.Submitted:
		if beamValue("dry_run") == "true" {
			return "Dry run: nothing was submitted."
		} else if template := beamValue("template_location"); template != "" {
			return "Wrote the template " + display.Escape(template) + "."
		}
		return "Submitted. " + dir + " is whole once it has a " + filenames.Manifest + "."
	case transforms.UpToDate:
		return dir + " is up to date: " + display.Count(r.TotalRecords, "record") + "."
	case transforms.Checked:
		lines = append(lines, fmt.Sprintf("Checked in %.1f s: %s fit the spec.", r.Seconds, counts))
	case transforms.Appended:
		lines = append(lines, fmt.Sprintf("Appended %s to %s in %.1f s.", counts, dir, r.Seconds))
	default:
		lines = append(lines, fmt.Sprintf("Wrote %s to %s in %.1f s.", counts, dir, r.Seconds))
	}
	if result.Manifest != nil {
		for _, split := range result.Manifest.Splits {
			lines = append(lines, fmt.Sprintf("  %s: %s in %s, %s", split.Name, display.Count(split.Records, "record"), display.Count(len(split.Shards), "shard"), display.Bytes(split.Bytes)))
		}
	}
	for _, line := range countLines(result, spec) {
		lines = append(lines, "  "+line)
	}
	if r.TotalRecords > 0 && result.Manifest != nil && withPython {
		lines = append(lines, "", "Load it in Python:", pythonLines(operators.Stored(spec), result.Manifest))
	}
	return strings.Join(lines, "\n")
}

// countLines says what became of the records, and what work was spared.
func countLines(result transforms.Result, spec *schema.Spec) []string {
	lines := report.Ledger{Accounts: result.Accounts, Rejected: result.Rejected, Rules: ruleNames(spec)}.Lines()
	add := func(count int64, noun, rest string) {
		if count > 0 {
			lines = append(lines, display.Count(count, noun)+" "+rest)
		}
	}
	if lines == nil {
		add(result.Rejected, "bad record", "rejected")
	}
	add(result.BlankRows, "empty row", "skipped")
	add(result.Tombstones, "tombstone", "skipped")
	add(int64(result.ReusedRanges), "range", "reused from a stopped build")
	add(int64(result.ReusedTasks), "later task", "reused from a stopped build")
	return lines
}

// ruleNames returns those of all the keep rules, as they are written.
func ruleNames(spec *schema.Spec) (names []string) {
	rules := spec.AllKeep()
	for _, step := range spec.Steps {
		if own, ok := step.Settings.([]schema.Rule); ok {
			rules = append(rules, own...)
		}
	}
	for _, rule := range rules {
		names = append(names, rule.Name)
	}
	return names
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

func pythonLines(spec *schema.Spec, m *shards.Manifest) string {
	split := cmp.Or(m.Split(schema.DefaultSplit), &m.Splits[0]).Name
	isLoadable := len(tfds.Warnings(spec)) == 0
	if m.Container == schema.ArrayRecord && isLoadable {
		return fmt.Sprintf("  import tensorflow_datasets as tfds\n  source = tfds.builder_from_directory(%s).as_data_source(split=%q)", strconv.Quote(spec.Output.Dir), split)
	} else if m.Container == schema.ArrayRecord {
		files := strconv.Quote(storage.Join(globEscaper.Replace(spec.Output.Dir), m.Name+"-"+split+".array_record-*"))
		return fmt.Sprintf("  import glob, grain\n  source = grain.sources.ArrayRecordDataSource(sorted(glob.glob(%s)))", files)
	} else if isLoadable {
		return fmt.Sprintf("  import tensorflow_datasets as tfds\n  ds = tfds.builder_from_directory(%s).as_dataset(split=%q)", strconv.Quote(spec.Output.Dir), split)
	}
	// The last character keeps the indexes out.
	files := strconv.Quote(storage.Join(globEscaper.Replace(spec.Output.Dir), m.Name+"-"+split+".tfrecord-*[0-9]"))
	compression := strings.ToUpper(strings.TrimPrefix(m.Compression, "none"))
	return fmt.Sprintf("  import tensorflow as tf\n  ds = tf.data.TFRecordDataset(sorted(tf.io.gfile.glob(%s)), %q)", files, compression)
}
