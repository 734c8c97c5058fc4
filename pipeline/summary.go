package main

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms"
)

// An outcome is the object that --json prints.
type outcome struct {
	ending
	Records  int64 `json:"records"`
	Rejected int64 `json:"rejected"`
	shards.Accounts
	// These three stand in for those of the accounts, so that they are always there.
	Dropped      map[string]int64         `json:"dropped"`
	Duplicates   int64                    `json:"duplicates"`
	Removed      int64                    `json:"removed"`
	Causes       []transforms.RejectCause `json:"rejected_by_cause"`
	BlankRows    int64                    `json:"blank_rows"`
	Lag          *int64                   `json:"lag,omitempty"`
	Breaches     []shards.Breach          `json:"breaches,omitempty"`
	ReusedRanges int                      `json:"reused_ranges"`
	ReusedTasks  int                      `json:"reused_tasks"`
	changeOutcome
}

func newOutcome(err error, began time.Time, c *console) outcome {
	return outcome{ending: newEnding(err, began, c), Dropped: map[string]int64{}, Causes: []transforms.RejectCause{}}
}

// report prints how a build or a check ended, and passes on its error. Spec is nil if it never began.
func (b *build) report(spec *schema.Spec, result transforms.Result, err error, began time.Time) error {
	r := newOutcome(err, began, b.console)
	r.Status = cmp.Or(r.Status, string(result.Status))
	r.Records, r.Rejected = result.Records, result.Rejected
	r.BlankRows = result.BlankRows
	r.ReusedRanges, r.ReusedTasks = result.ReusedRanges, result.ReusedTasks
	r.Causes = append(r.Causes, result.Causes...)
	r.Accounts, r.Duplicates = result.Accounts, result.Duplicates
	r.Lag, r.Breaches = result.Lag, result.Breaches
	r.changeOutcome = newChangeOutcome(result.Change, result.OldShards)
	if result.Change != nil {
		r.Removed = result.Change.Removed
	}
	maps.Copy(r.Dropped, result.Dropped)
	if spec != nil {
		r.Output = spec.Output.Dir
	}
	if result.Status == transforms.Checked {
		r.TotalRecords = result.Records
	}
	if result.Manifest != nil {
		r.describe(result.Manifest)
	}
	if err != nil {
		return b.console.conclude(err, b.json, r, "")
	}
	if result.Rejected > 0 {
		b.noteRejects(r, result)
	}
	return b.console.conclude(nil, b.json, r, summary(r, result, spec, b.interval == 0))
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
	case transforms.DryRun:
		head := fmt.Sprintf("Dry run: a sync would take %s out of %s of %s.", display.Count(r.Removed, "record"), display.Count(r.OldShards, "shard"), dir)
		return strings.Join(append([]string{head}, changeLines(result.Change)...), "\n")
	case transforms.Synced:
		lines = append(lines, fmt.Sprintf("Synced %s in %.1f s: %s added, %s removed.", dir, r.Seconds, counts, display.Number(r.Removed)))
		if result.Change != nil {
			lines = append(lines, changeLines(result.Change)...)
		}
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
	if result.Status == transforms.Synced && result.Manifest != nil {
		result.Sources = result.Manifest.Sources // a source that has not changed would seem empty
	}
	for _, line := range countLines(result, spec) {
		lines = append(lines, "  "+line)
	}
	if r.TotalRecords > 0 && result.Manifest != nil && withPython {
		lines = append(lines, "", howToLoad(operators.Stored(spec), result.Manifest))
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
