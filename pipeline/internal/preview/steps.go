package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/report"
)

// sampleSize is how many records of each split's input stand for the whole dataset.
const sampleSize = 10_000

// stepWidth is the most characters that are shown of a feature after a step, where it is often a sequence.
const stepWidth = 48

// A stepTable has the first records that leave a step.
type stepTable struct {
	rows    [][]string
	records int
	trained []string
}

// needsAll reports whether a step's result for one record depends on others.
func needsAll(program *operators.Program, step int) bool {
	return slices.ContainsFunc(program.Links, func(l operator.Link) bool {
		return l.Step == step && (l.Exchange != nil || l.IsSurvey && (!l.IsForeseen || program.Env.Learned == ""))
	})
}

// laterSteps returns a section for each step that the first table does not show.
func laterSteps(ctx context.Context, program *operators.Program, files []sources.File, limit int) (sections []string, _ error) {
	var shown []int
	var sampled []string
	for number, step := range program.Steps {
		if needsAll(program, number) {
			sampled = append(sampled, step.Title)
		} else if number < firstSteps(program) || !step.IsListed {
			continue
		}
		shown = append(shown, number)
	}
	if shown == nil {
		return nil, nil
	}
	if slices.ContainsFunc(files, func(f sources.File) bool { return f.IsPipe }) {
		return []string{"The later steps are not shown, since a pipe can be read only once."}, nil
	}
	size := limit
	if sampled != nil {
		size = max(limit, sampleSize)
		sections = append(sections, fmt.Sprintf("The tables below come from a sample, the first %s of each split's input. A build may differ from %s on, which needs the whole dataset.",
			display.Count(size, "record"), sampled[0]))
	}
	tables, outcome, err := runSample(ctx, program, size, limit)
	for _, number := range shown {
		table := tables[number]
		section := fmt.Sprintf("After %s: %s", program.Steps[number].Title, display.Count(table.records, "record"))
		if table.rows != nil {
			section += "\n" + report.Aligned(table.rows, strings.Repeat("l", len(table.rows[0])))
		}
		if table.trained != nil {
			section += "\n" + strings.Join(table.trained, "\n")
		}
		sections = append(sections, section)
	}
	if outcome.Rejected > 0 {
		sections = append(sections, display.Count(outcome.Rejected, "bad record")+" in all:\n"+strings.Join(outcome.Examples[:min(len(outcome.Examples), limit)], "\n"))
	}
	// A sample may well leave nothing, or nothing to learn from, where a build would not.
	if errors.As(err, new(*sources.DataError)) {
		return append(sections, "The sample ends here: "+err.Error()), nil
	}
	return sections, err
}

func runSample(ctx context.Context, program *operators.Program, size, limit int) ([]stepTable, engine.Outcome, error) {
	spec := *program.Env.Spec
	spec.Expect = nil
	request := engine.Request{Values: settings.Values{Spec: &spec, Limit: int64(size), Learned: program.Env.Learned}}
	request.AllowPython = program.Env.AllowsPython
	tables := make([]stepTable, len(program.Steps))
	outcome, err := request.Sample(ctx, func(step int, s *operator.Schema, r *operator.Records, splits *operator.SplitNames) {
		table := &tables[step]
		if table.rows == nil {
			table.rows = [][]string{{"SPLIT"}}
			for _, f := range s.Fields {
				table.rows[0] = append(table.rows[0], f.Key)
			}
		}
		for record := 0; record < r.Len && len(table.rows) <= limit; record++ {
			row := []string{splits.Of(r.Ints(operator.Split)[record])}
			for _, f := range s.Fields {
				row = append(row, shortened(f.AppendValue(nil, r, record), stepWidth))
			}
			table.trained = append(table.trained, trainedTexts("record "+strconv.Itoa(len(table.rows)), s, r, record)...)
			table.rows = append(table.rows, row)
		}
		table.records += r.Len
	})
	return tables, outcome, err
}
