package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Tally counts what converting gave.
type Tally struct {
	// Records is by split, and Dropped by rule. Either may lack zeros at its end.
	Records, Dropped                []int64
	Rejected, BlankRows, Tombstones int64
	Causes                          []Cause
	// Lines is how many the last piece spans.
	Lines    int64
	Seam     sources.Seam
	Findings stats.Findings
	// Guesses holds, for each guess, the files that it was made about.
	Guesses map[string]Files
}

// A Cause counts the bad records of one kind and feature.
type Cause struct {
	Feature string `json:"feature,omitempty"`
	Kind    string `json:"kind"`
	Count   int64  `json:"count"`
}

// Files is some files, known by the first.
type Files struct {
	First string
	Count int
}

// Total returns the records of all splits.
func (t *Tally) Total() (n int64) {
	for _, records := range t.Records {
		n += records
	}
	return n
}

// NoteRejects counts so many bad records of one cause.
func (t *Tally) NoteRejects(r *rejects.Cause, count int64) {
	t.Rejected += count
	t.addCause(Cause{r.Feature, r.Kind, count})
	if r.Kind == RestLost {
		t.addGuess("damage cost the rest of the file", Files{r.File, 1})
	}
}

func (t *Tally) addCause(cause Cause) {
	i, found := slices.BinarySearchFunc(t.Causes, cause, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Kind, b.Kind))
	})
	if found {
		t.Causes[i].Count += cause.Count
	} else {
		t.Causes = slices.Insert(t.Causes, i, cause)
	}
}

func (t *Tally) noteGuesses(piece *openPiece) {
	if piece.noted || piece.Start > 0 {
		return
	}
	piece.noted = true
	for _, guess := range piece.Guesses {
		t.addGuess(guess, Files{piece.Name(), 1})
	}
}

func (t *Tally) addGuess(guess string, files Files) {
	if t.Guesses == nil {
		t.Guesses = map[string]Files{}
	}
	t.Guesses[guess] = Files{cmp.Or(t.Guesses[guess].First, files.First), t.Guesses[guess].Count + files.Count}
}

func added(sums, counts []int64) []int64 {
	sums = Grown(sums, len(counts)-1)
	for i, count := range counts {
		sums[i] += count
	}
	return sums
}

// Add adds the tally of the next range.
func (t *Tally) Add(next Tally) {
	t.Records, t.Dropped = added(t.Records, next.Records), added(t.Dropped, next.Dropped)
	t.Rejected, t.BlankRows, t.Tombstones = t.Rejected+next.Rejected, t.BlankRows+next.BlankRows, t.Tombstones+next.Tombstones
	for _, cause := range next.Causes {
		t.addCause(cause)
	}
	for guess, files := range next.Guesses {
		t.addGuess(guess, files)
	}
	t.Findings.Merge(next.Findings)
}

// GuessWarnings words the guesses.
func (t *Tally) GuessWarnings() (warnings []string) {
	for _, guess := range slices.Sorted(maps.Keys(t.Guesses)) {
		files := t.Guesses[guess]
		where := display.Escape(files.First)
		if files.Count > 1 {
			where += " and " + display.Count(files.Count-1, "more file")
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s", where, guess))
	}
	return warnings
}
