// Package storable rejects the records with a float that storing would change by more than its dtype says.
package storable

import (
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// Needs reports whether a stored field's values must be checked.
func Needs(f operator.Field) bool {
	return f.DType.IsFloat() && f.Feature.Type == "" && !f.Feature.Narrow && batch.StoredWidth(f.Leaf) < 64
}

// Phase checks some columns of the records that a schema describes.
func Phase(in *operator.Schema, columns []operator.Column) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for _, column := range columns {
				if !isPlainlySafe(r.Columns[column]) {
					check(c, r, in.Leaf(column), r.Columns[column])
				}
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{In: in, Reads: columns, MayReject: true, IsCheap: true, Start: start}
}

// isPlainlySafe is the quick look at a column of float32, which only a vast value can overflow.
func isPlainlySafe(column *batch.Column) bool {
	if column.Leaf.DType != schema.Float32 {
		return false
	}
	var a, b, c, d float64
	rest := column.Floats
	for ; len(rest) >= 4; rest = rest[4:] {
		a += rest[0] * rest[0]
		b += rest[1] * rest[1]
		c += rest[2] * rest[2]
		d += rest[3] * rest[3]
	}
	for _, v := range rest {
		a += v * v
	}
	return a+b+c+d < math.MaxFloat32*math.MaxFloat32
}

func check(c *operator.Context, r *operator.Records, leaf schema.Leaf, column *batch.Column) {
	for row, isAbsent := range column.Absent {
		for i := column.Start(row); i < column.Start(row+1) && !isAbsent; i++ {
			v := column.Floats[i]
			if cause := causeOfChange(leaf.DType, v, values.Narrow(v, column.Width)); cause != "" {
				value := string(values.AppendFloat(nil, v, 64))
				c.Reject(r, row, &record.Error{Feature: leaf.Key, Kind: "range", Cause: cause, Value: value})
				break
			}
		}
	}
}

func causeOfChange(dtype schema.DType, v, stored float64) string {
	switch {
	case stored == v || math.IsNaN(v):
		return ""
	case dtype == schema.Float64:
		return "an Example holds float32, which would change this float64; set encoding: bytes to keep it exact, or narrow: true to round it as TFDS does"
	case math.IsInf(stored, 0):
		return "it is too large for " + string(dtype) + "; choose a wider dtype, or set narrow: true to store it as infinite"
	}
	return ""
}
