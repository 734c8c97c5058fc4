package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Tally counts what reading gave.
type Tally struct {
	// Read counts the records, and Unfit those of them that were rejected before any step saw them.
	Read, Unfit           int64
	BlankRows, Tombstones int64
	// BySource divides Read among a range's sources, if the spec has those.
	BySource map[string]int64 `json:",omitempty"`
	// Lines is how many the last piece spans.
	Lines int64
	Seam  sources.Seam
	// Guesses holds, for each guess, the files that it was made about.
	Guesses map[string]Files
}

// Files is some files, known by the first.
type Files struct {
	First string
	Count int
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

// Add adds the counts of the next range.
func (t *Tally) Add(next Tally) {
	t.Read += next.Read
	t.Unfit += next.Unfit
	t.BlankRows += next.BlankRows
	t.Tombstones += next.Tombstones
	for guess, files := range next.Guesses {
		t.addGuess(guess, files)
	}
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
