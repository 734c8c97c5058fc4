// Package preview shows what a spec's steps make of the first records.
package preview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/whole"
	"github.com/recordmill/recordmill/internal/engine/whole/learn"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/specs"
)

// The most characters of a feature, and of the input, that are shown.
const valueWidth, inputWidth = 32, 120

// A viewer is the feed.Sink that makes a row of the table from each record.
type viewer struct {
	*steps.Single
	file        sources.File
	linesBefore int64
	// left counts the records that the split may still show.
	left     int
	rows     [][]string
	notes    []string
	hasSplit bool
	err      error
}

// Table returns the first so many records of each split's input. With an error, it has those that came before.
func Table(ctx context.Context, spec *specs.Spec, learnedDir string, limit int, warn func(string)) (string, error) {
	program, err := steps.Compile(spec)
	if err != nil {
		return "", err
	}
	files, err := sources.Find(ctx, spec, sources.FindOptions{Exclude: spec.Output.Dir, Warn: warn})
	v := &viewer{hasSplit: spec.Input.Partition != nil || len(spec.Input.Splits) > 1}
	for i := 0; i < len(files) && err == nil; i++ {
		if i == 0 || files[i].Split != files[i-1].Split {
			v.left = limit
		}
		if v.left > 0 {
			err = v.read(ctx, program, learnedDir, files[i])
		}
	}
	if v.rows == nil && err == nil {
		err = &sources.DataError{Message: "the input holds no records"}
	}
	if v.rows == nil {
		return "", err
	}
	return v.text(program, learnedDir != ""), err
}

func (v *viewer) read(ctx context.Context, program *steps.Program, learnedDir string, file sources.File) (err error) {
	program, err = program.ForFile(ctx, file)
	if err == nil && (v.Single == nil || v.Program != program) {
		v.Single, err = program.OpenSingle(ctx, learnedDir)
	}
	v.file = file
	if err != nil {
		return err
	}
	settings := program.Reading(sources.Settings{MaxRecordSize: schema.DefaultMaxRecordSize})
	err = sources.ReadWhole(ctx, file, settings, v, func(opened *sources.Opened, linesBefore int64) bool {
		v.linesBefore = linesBefore
		v.SetFile(ctx, opened.Dir(), file.Fields(), 0)
		return v.left > 0 && v.err == nil
	})
	return cmp.Or(sources.Explain(file, v.err), err)
}

func shortened(text []byte, width int) string {
	characters := []rune(strings.ToValidUTF8(string(text[:min(len(text), 4*width+4)]), "\ufffd"))
	if len(characters) > width {
		return string(characters[:width-3]) + "..."
	}
	return string(characters)
}

func (v *viewer) show(at feed.Place, raw []byte, verdict steps.Verdict, fault error) bool {
	row := []string{at.After(v.linesBefore).In(storage.Base(v.file.Name())), "kept"}
	switch {
	case fault != nil:
		row[1], v.notes = "bad", append(v.notes, row[0]+": "+display.Escape(fault.Error()))
	case verdict.Batch == nil:
		row[1] = "dropped by " + verdict.Dropped
	case v.Spec.Input.Partition == nil && v.hasSplit, v.file.Split != specs.DefaultSplit:
		row[1] += " in " + v.file.Split
	case verdict.Split != "":
		row[1] += " in " + verdict.Split
	}
	for i := range v.Kept {
		row = append(row, "")
		if verdict.Batch != nil {
			row[len(row)-1] = shortened(verdict.Batch.Columns[i].AppendJSON(nil, 0), valueWidth)
		}
	}
	v.rows, v.left = append(v.rows, append(row, shortened(raw, inputWidth))), v.left-1
	return v.left > 0
}

func (v *viewer) take(at feed.Place, g *steps.Given) bool {
	verdict, err := v.Take(g)
	if errors.As(err, new(steps.FileError)) {
		v.err = err
		return false
	}
	return v.show(at, g.Raw(), verdict, err)
}

func (v *viewer) JSON(at feed.Place, text []byte) bool { return v.take(at, &steps.Given{Text: text}) }
func (v *viewer) Tape(at feed.Place, tape *values.Tape) bool {
	return v.take(at, &steps.Given{Tape: tape})
}
func (v *viewer) BlankRow() {}

func (v *viewer) Example(at feed.Place, example []byte) bool {
	return v.take(at, &steps.Given{Text: example, IsExample: true})
}

func (v *viewer) Reject(at feed.Place, raw []byte, cause error) bool {
	return v.show(at, raw, steps.Verdict{}, cause)
}

func (v *viewer) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end; row++ {
		if !v.take(block.Place(row), &steps.Given{Block: block, Row: row}) {
			return false
		}
	}
	return true
}

func (v *viewer) text(program *steps.Program, hasLearned bool) string {
	spec, header := program.Spec, []string{"PLACE", "RESULT"}
	for _, leaf := range program.Kept {
		header = append(header, leaf.Key)
	}
	for _, rule := range spec.Keep {
		if slices.ContainsFunc(v.rows, func(row []string) bool { return row[1] == "dropped by "+rule.Name }) {
			v.notes = append(v.notes, display.Escape(rule.Name+": "+strings.Join(strings.Fields(rule.Text), " ")))
		}
	}
	var later []string
	for _, step := range whole.Steps(spec) {
		changesRecords, isShown := step.Reads != convert.Examples, hasLearned && step.Keys == learn.Step.Keys
		if changesRecords && !isShown {
			later = append(later, step.Keys)
		}
	}
	if later != nil {
		v.notes = append(v.notes, "Not shown, since they need the whole dataset: "+strings.Join(later, ", ")+".")
	}
	sections := []string{report.Aligned(append([][]string{append(header, "INPUT")}, v.rows...), strings.Repeat("l", len(header)+1))}
	if v.notes != nil {
		sections = append(sections, strings.Join(v.notes, "\n"))
	}
	return strings.Join(sections, "\n\n")
}
