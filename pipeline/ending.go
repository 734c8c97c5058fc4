package main

import (
	"cmp"
	"math"
	"time"

	"github.com/recordmill/recordmill/shards"
)

// An ending is what the JSON of every command that writes a dataset has.
type ending struct {
	Status   string   `json:"status"`
	ExitCode int      `json:"exit_code"`
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings"`
	Output   string   `json:"output,omitempty"`
	Seconds  float64  `json:"seconds"`
	// These two describe the dataset, and not the run.
	TotalRecords int64                   `json:"total_records"`
	Splits       map[string]splitOutcome `json:"splits"`
}

type splitOutcome struct {
	Records int64 `json:"records"`
	Shards  int   `json:"shards"`
	Bytes   int64 `json:"bytes"`
}

// newEnding has no status unless there is an error.
func newEnding(err error, began time.Time, c *console) ending {
	e := ending{ExitCode: exitCode(err), Splits: map[string]splitOutcome{}, Warnings: append([]string{}, c.takeWarnings()...)}
	e.Seconds = math.Round(time.Since(began).Seconds()*1000) / 1000
	if e.ExitCode == exitInterrupted {
		e.Status = "interrupted"
	} else if err != nil {
		e.Status, e.Error = "failed", err.Error()
	}
	return e
}

func (e *ending) describe(m *shards.Manifest) {
	e.TotalRecords = m.Records()
	for _, split := range m.Splits {
		e.Splits[split.Name] = splitOutcome{split.Records, len(split.Shards), split.Bytes}
	}
}

// A changeOutcome says what a run has done to the shards and the inputs that were there.
type changeOutcome struct {
	OldShards     int          `json:"old_shards"`
	InputsAdded   shards.Names `json:"inputs_added,omitzero"`
	InputsChanged shards.Names `json:"inputs_changed,omitzero"`
	InputsRemoved shards.Names `json:"inputs_removed,omitzero"`
	Why           string       `json:"why,omitempty"`
}

func newChangeOutcome(change *shards.Change, oldShards int) changeOutcome {
	if change == nil {
		return changeOutcome{OldShards: oldShards}
	}
	return changeOutcome{oldShards, change.InputsAdded, change.InputsChanged, change.InputsRemoved, change.Why}
}

// conclude prints how a command ended, and passes on its error.
func (c *console) conclude(err error, asJSON bool, outcome any, words string) error {
	switch {
	case asJSON:
		return cmp.Or(err, c.printJSON(outcome))
	case err != nil || c.quiet:
		return err
	}
	return c.print(words)
}
