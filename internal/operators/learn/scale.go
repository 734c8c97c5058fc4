package learn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/values"
)

// scales are a feature's, ready to be looked up.
type scales struct {
	keys *textset.Set
	// moments has those of all, and then those of each key.
	moments []*Moments
}

func newScales(figures Figures) *scales {
	s := &scales{keys: textset.WithRoom(len(figures.Keys)), moments: []*Moments{figures.Moments}}
	for key, moments := range figures.Keys {
		s.keys.Add(values.View(key))
		s.moments = append(s.moments, cmp.Or(moments, figures.Moments))
	}
	return s
}

func (a *applier) scale(r *operator.Records, c *appliedColumn, from *batch.Column) {
	c.values.Floats = append(c.values.Floats, from.Floats...)
	if c.by == operator.NoColumn {
		a.scaleBetween(r, c, c.Moments, 0, len(from.Floats))
		return
	}
	a.texts.take(r.Columns[c.by])
	a.numbers = c.scales.keys.FindAll(a.numbers[:0], a.texts.Values, a.texts.Ends)
	for record, key := range a.numbers {
		a.scaleBetween(r, c, c.scales.moments[key+1], from.Start(record), from.Start(record+1))
	}
}

// scaleBetween fills and scales the values from start up to end.
func (a *applier) scaleBetween(r *operator.Records, c *appliedColumn, m *Moments, start, end int) {
	column := c.values
	for i := start; i < end; i++ {
		v, isAbsent := column.Floats[i], column.IsScalar && column.Absent[i]
		if isAbsent && (c.asked.Fill == "" || c.done.Optional) {
			continue
		}
		if isAbsent {
			column.Absent[i] = false
		}
		if isAbsent || c.asked.Fill != "" && math.IsNaN(v) {
			column.Floats[i] = c.scaledMean(m)
			continue
		}
		scaled, cause := c.scaled(m, v)
		if column.Floats[i] = scaled; cause != "" {
			value := string(values.AppendFloat(nil, v, 64))
			a.context.Reject(r, recordOf(column, i), &record.Error{Feature: c.read.Key, Kind: "range", Cause: cause, Value: value})
		}
	}
}

func (c *appliedColumn) scaledMean(m *Moments) float64 {
	if c.asked.Scale == "z_score" {
		return 0
	}
	scaled, _ := c.scaled(m, m.Mean)
	if c.asked.Scale != "" && m.MeanRounding != 0 {
		scaled += m.MeanRounding * m.Std / (m.Max - m.Min)
	}
	return scaled
}

// scaled also words why a value cannot be scaled, if it cannot.
func (c *appliedColumn) scaled(m *Moments, v float64) (_ float64, cause string) {
	if c.asked.Scale == "" || math.IsNaN(v) || math.IsInf(v, 0) {
		return v, ""
	}
	if m.Min == m.Max {
		if v != m.Min && !c.asked.ConstantIsZero {
			cause = fmt.Sprintf("it was always %v where its scale was learned, so no other value can be scaled; "+
				"learn again with --overwrite, or store 0 with scale: {method: %s, constant: zero}", m.Min, c.asked.Scale)
		}
		return 0, cause
	}
	center, spread := m.Mean, max(m.Std, math.SmallestNonzeroFloat64)
	if c.asked.Scale == "min_max" {
		center, spread = m.Min, m.Max-m.Min
	}
	// Halves of two finite numbers always have a finite difference.
	scaled := (v - center) / spread
	if math.IsInf(spread, 0) {
		scaled = (v/2 - center/2) / (m.Max/2 - m.Min/2)
	} else if math.IsInf(v-center, 0) {
		scaled = (v/2 - center/2) / spread * 2
	}
	if c.asked.Scale == "z_score" {
		scaled -= m.MeanRounding
	}
	if math.IsInf(scaled, 0) && !c.asked.Narrow {
		cause = "it is so far from what was learned that scaling makes it infinite; narrow: true stores that"
	}
	return scaled, cause
}
