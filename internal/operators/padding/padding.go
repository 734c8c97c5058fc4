// Package padding fills sequences up to their stated length, for the steps that take the key pad.
package padding

import (
	"fmt"
	"math"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Zero, as the value to fill with, stands for a zero of the feature's kind.
const Zero = "true"

// Filler returns a column with the one value that pads a leaf, given as JSON. A value that does
// not fit is an error, unless it is for all the features of a group: then a zero takes its place.
func Filler(leaf schema.Leaf, text string, isForGroup bool) (*batch.Column, error) {
	program, err := record.CompilePart(&schema.Spec{Features: []schema.Feature{rulesFor(leaf, text)}}, nil)
	if err != nil {
		return nil, err
	}
	converter := program.NewConverter()
	add := func(text string) error { return converter.AddJSON([]byte(`{"pad":` + text + "}")) }
	if text != Zero || leaf.DType == schema.Bool && !isForGroup {
		cause := outOfRange(leaf, text)
		if cause == "" {
			if err := add(text); err != nil {
				cause = err.(*record.Error).Cause //nolint:errorlint // It is never wrapped.
			}
		}
		if cause != "" && !isForGroup {
			return nil, fmt.Errorf("feature %s: pad does not fit: %s", display.Quote(leaf.Key), cause)
		}
	}
	ownZero := map[schema.Type]string{schema.ClassLabel: "-1", schema.JSON: "null"}[program.Spec().Features[0].Type]
	for _, zero := range []string{ownZero, "0", `""`} {
		if converter.Batch.Len == 0 {
			_ = add(zero) // one of them fits
		}
	}
	return &converter.Batch.Columns[0], nil
}

func rulesFor(leaf schema.Leaf, text string) schema.Feature {
	f, own := schema.Feature{Name: "pad"}, leaf.Feature
	switch {
	case own.Type == schema.ClassLabel && leaf.DType == schema.Int64:
		f.Type, f.Names = own.Type, own.Names
		if _, err := strconv.Atoi(text); err == nil || text == Zero {
			f.Names, f.NumClasses = nil, max(len(own.Names), own.NumClasses)
		}
	case own.Type == schema.JSON:
		f.Type = own.Type
	default:
		f.DType = leaf.DType
	}
	return f
}

func outOfRange(leaf schema.Leaf, text string) (cause string) {
	v, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !leaf.DType.IsFloat():
	case leaf.Feature.Type == schema.BBox && (v < 0 || v > 1):
		return "a box's sides are from 0 to 1"
	case !leaf.Feature.Narrow && !math.IsInf(v, 0) && math.IsInf(values.Narrow(v, batch.StoredWidth(leaf)), 0):
		return "it is too large for " + string(leaf.DType)
	}
	return ""
}

// Append adds a record to a column of a fixed shape: another's values from start up to end, and then the filler.
func Append(column, from *batch.Column, start, end int, filler *batch.Column) {
	column.AppendValues(from, start, end)
	column.AppendRepeated(filler, valuesIn(column.Leaf.Shape)-(end-start))
	column.CloseFixed()
}

// AppendMask adds a record of so many ones, and then zeros.
func AppendMask(column *batch.Column, ones int) {
	for i := range column.Leaf.Shape[0] {
		column.Ints = append(column.Ints, int64(min(max(ones-i, 0), 1)))
	}
	column.CloseFixed()
}

// MostRecords returns how many records of some padded leaves a phase should make at a time.
func MostRecords(leaves ...schema.Leaf) int {
	size := 1
	for _, leaf := range leaves {
		size += 8 * valuesIn(leaf.Shape)
	}
	return max(operator.MostMade/4/size, 1)
}

func valuesIn(shape []int) int {
	count := 1
	for _, dim := range shape {
		count *= dim
	}
	return count
}
