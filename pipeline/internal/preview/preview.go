// Package preview shows what a spec's steps make of the first records.
package preview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/pipeline/internal/report"
)

// The most characters of a feature, and of the input, that are shown.
const valueWidth, inputWidth = 32, 120

// A viewer is the feed.Sink that makes a row of the table from each record.
type viewer struct {
	*single.Single
	task        *operator.Task
	rules       *features.Rules
	file        sources.File
	linesBefore int64
	// left counts the records that the split may still show.
	left     int
	rows     [][]string
	notes    []string
	hasSplit bool
	err      error
}

// Table returns the first so many records of each split's input, and of each later step. With an error, it has those that came before.
func Table(ctx context.Context, spec *schema.Spec, options single.Options, limit int, warn func(string)) (string, error) {
	ctx = storage.WithNameEncoding(ctx, spec.Input.Encoding)
	program, err := single.Compile(spec, options)
	if err != nil {
		return "", err
	}
	defer program.Close()
	files, err := sources.Find(ctx, spec, sources.FindOptions{Exclude: spec.Output.Dir, Warn: warn})
	if err != nil {
		return "", err
	}
	v := &viewer{hasSplit: len(program.Stored.Splits) > 1 || spec.Input.Partition != nil}
	if v.task, err = single.Load(ctx, program, warn); err != nil {
		return "", err
	}
	for i := 0; i < len(files) && err == nil; i++ {
		if i == 0 || files[i].Split != files[i-1].Split || files[i].Source != files[i-1].Source {
			v.left = limit
		}
		if v.left > 0 {
			err = v.read(ctx, program, files[i])
		}
	}
	if v.rows == nil {
		return "", cmp.Or(err, error(&sources.DataError{Message: "the input holds no records"}))
	}
	text := v.text(spec)
	if err != nil {
		return text, err
	}
	later, err := laterSteps(ctx, program, files, limit)
	return strings.Join(append([]string{text}, later...), "\n\n"), err
}

// firstSteps returns how many steps the first table shows: those outside the list that work on one record.
func firstSteps(program *operators.Program) int {
	reach := single.Reach(program)
	if listed := slices.IndexFunc(program.Steps, func(s *operators.Step) bool { return s.Number > 0 }); listed >= 0 {
		return min(reach, listed)
	}
	return reach
}

func (v *viewer) read(ctx context.Context, program *operators.Program, file sources.File) error {
	rules, err := program.RulesOf(file.Source).ForFile(ctx, file)
	if err == nil && rules != v.rules {
		v.rules = rules
		v.Single, err = single.New(v.task, program, file.Source, rules, firstSteps(program))
	}
	if v.file = file; err != nil {
		return err
	}
	settings := rules.Settings(sources.Settings{MaxRecordSize: schema.DefaultMaxRecordSize})
	err = sources.ReadWhole(ctx, file, settings, v, func(opened *sources.Opened, linesBefore int64) bool {
		v.linesBefore = linesBefore
		v.SetFile(ctx, opened.Dir(), file.Fields())
		v.SetHasSchema(opened.IsTyped())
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

func (v *viewer) show(at feed.Place, raw []byte, verdict single.Verdict, fault error) bool {
	row := []string{at.After(v.linesBefore).In(storage.Base(v.file.Name())), "kept"}
	if v.file.Source != "" {
		row[0] = v.file.Source + ": " + row[0]
	}
	switch {
	case fault != nil:
		row[1], v.notes = "bad", append(v.notes, row[0]+": "+display.Escape(fault.Error()))
	case verdict.Records == nil:
		row[1] = "dropped by " + verdict.Dropped
	case v.Spec().OfSource(v.file.Source).Input.Partition == nil && v.hasSplit, v.file.Split != schema.DefaultSplit:
		row[1] += " in " + v.file.Split
	case verdict.Split != "":
		row[1] += " in " + verdict.Split
	}
	for _, f := range v.Out.Fields {
		row = append(row, "")
		if verdict.Records != nil {
			row[len(row)-1] = shortened(verdict.Records.Columns[f.Column].AppendJSON(nil, 0), valueWidth)
		}
	}
	if verdict.Records != nil {
		v.notes = append(v.notes, trainedTexts(row[0], v.Out, verdict.Records, 0)...)
	}
	v.rows, v.left = append(v.rows, append(row, shortened(raw, inputWidth))), v.left-1
	return v.left > 0
}

func (v *viewer) take(at feed.Place, g *features.Given) bool {
	verdict, err := v.TakeIn(v.task.Env.Splits.Add(v.file.Split), g)
	if errors.As(err, new(features.FileError)) {
		v.err = err
		return false
	}
	return v.show(at, g.Readable(), verdict, err)
}

func (v *viewer) JSON(at feed.Place, text []byte) bool {
	return v.take(at, &features.Given{Text: text})
}
func (v *viewer) Tape(at feed.Place, tape *values.Tape) bool {
	return v.take(at, &features.Given{Tape: tape})
}
func (v *viewer) BlankRow() {}

func (v *viewer) Example(at feed.Place, example []byte) bool {
	return v.take(at, &features.Given{Text: example, IsExample: true})
}

func (v *viewer) Reject(at feed.Place, raw []byte, cause error) bool {
	return v.show(at, raw, single.Verdict{}, cause)
}

func (v *viewer) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end; row++ {
		if !v.take(block.Place(row), &features.Given{Block: block, Row: row}) {
			return false
		}
	}
	return true
}

func (v *viewer) text(spec *schema.Spec) string {
	header := []string{"PLACE", "RESULT"}
	for _, f := range v.Out.Fields {
		header = append(header, f.Key)
	}
	for _, rule := range spec.AllKeep() {
		if slices.ContainsFunc(v.rows, func(row []string) bool { return row[1] == "dropped by "+rule.Name }) {
			v.notes = append(v.notes, display.Escape(rule.Name+": "+strings.Join(strings.Fields(rule.Text), " ")))
		}
	}

	sections := []string{report.Aligned(append([][]string{append(header, "INPUT")}, v.rows...), strings.Repeat("l", len(header)+1))}
	if v.notes != nil {
		sections = append(sections, strings.Join(v.notes, "\n"))
	}
	return strings.Join(sections, "\n\n")
}
