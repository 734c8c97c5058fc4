package preview

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// stretchWidth is the most characters that are shown of a stretch of tokens, and mostStretches the most that are trained on.
const stretchWidth, mostStretches = 400, 20

// trainedTexts returns a line for each of a record's features that has a loss mask: its text, with marks around what that covers.
func trainedTexts(place string, s *operator.Schema, r *operator.Records, row int) (lines []string) {
	for _, f := range s.Fields {
		masks := s.FieldsNamed(f.Key + schema.LossMaskSuffix)
		if f.Node.Tokens == nil || len(masks) != 1 || len(f.Shape) != 1 {
			continue
		}
		ids, mask := intsOf(r.Columns[f.Column], row), intsOf(r.Columns[masks[0].Column], row)
		if len(ids) > 0 && len(ids) == len(mask) {
			text := display.Escape(marked(ids, mask, f.Node.Tokens.Decode))
			lines = append(lines, fmt.Sprintf("%s: %s is trained on between « and »: %s", place, display.Escape(f.Key), text))
		}
	}
	return lines
}

func intsOf(column *batch.Column, row int) []int64 {
	return column.Ints[column.Start(row):column.Start(row+1)]
}

func marked(ids, mask []int64, decode func([]int64) []byte) (text string) {
	shown, stretches := 0, 0
	for start, end := range record.Covered(mask) {
		if stretches++; stretches > mostStretches {
			return text + "..."
		}
		text += withoutMiddle(decode(ids[shown:start])) + "«" + withoutMiddle(decode(ids[start:end])) + "»"
		shown = end
	}
	return text + withoutMiddle(decode(ids[shown:]))
}

// withoutMiddle keeps both ends of a long text, since those show whether the mask is right.
func withoutMiddle(text []byte) string {
	characters := []rune(string(text))
	if len(characters) <= stretchWidth {
		return string(characters)
	}
	return string(characters[:stretchWidth/2]) + " ... " + string(characters[len(characters)-stretchWidth/2:])
}
