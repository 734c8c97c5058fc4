package shards

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Change is one entry of a dataset's history.
type Change struct {
	Time time.Time `json:"time"`
	// Command is build, append, sync, delete, compact or rollback.
	Command string `json:"command"`
	// Added and Removed count records, and Records is how many the dataset had afterwards.
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`
	Records int64 `json:"records"`

	InputsAdded   Names `json:"inputs_added,omitzero"`
	InputsChanged Names `json:"inputs_changed,omitzero"`
	InputsRemoved Names `json:"inputs_removed,omitzero"`
	// Why says what made a sync read files that had not changed.
	Why string `json:"why,omitempty"`
	// Where is the rule of a delete.
	Where string `json:"where,omitempty"`
	// From is the snapshot of a rollback, and Undone has the rules of deletion that the dataset no longer has.
	From   string   `json:"from,omitempty"`
	Undone []string `json:"undone,omitempty"`
}

// Names counts some inputs, and names the first hundred.
type Names struct {
	Count int      `json:"count"`
	Names []string `json:"names"`
}

// Add counts one more.
func (n *Names) Add(name string) {
	const mostNames = 100
	if n.Count++; n.Count <= mostNames {
		n.Names = append(n.Names, name)
	}
}

// ReadHistory returns the changes of the dataset in dir, from the first.
// One that has no record of them gets a single build, at the time of its manifest.
func ReadHistory(ctx context.Context, dir string) ([]Change, error) {
	s, err := ReadSnapshot(ctx, dir)
	if err != nil {
		return nil, err
	}
	if !s.Manifest.Has(filenames.History) {
		first := Change{Time: s.files[filenames.Manifest].Modified.UTC().Truncate(time.Second), Command: "build"}
		first.Added, first.Records = s.Manifest.Records(), s.Manifest.Records()
		for _, input := range s.Manifest.Inputs {
			first.InputsAdded.Add(input.Name)
		}
		return []Change{first}, nil
	}
	path := storage.Join(dir, filenames.History)
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for line := range bytes.Lines(data) {
		changes = append(changes, Change{})
		if err := json.Unmarshal(line, &changes[len(changes)-1]); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", display.Escape(path), len(changes), err)
		}
	}
	return changes, nil
}
