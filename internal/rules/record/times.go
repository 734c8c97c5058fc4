package record

import (
	"fmt"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

type timeRules struct {
	unit    values.Unit
	layouts []string
	plain   *values.PlainLayout
	// isDigits says that the layout has nothing between its fields, so that a number can follow it.
	isDigits bool
	epoch    string
}

func newTimeRules(f *schema.Feature) *timeRules {
	rules := &timeRules{unit: values.UnitNamed(f.Unit), epoch: f.Epoch}
	if f.Layout != "" {
		rules.layouts, _ = values.GoLayouts(f.Layout) // the spec was validated
		rules.isDigits, rules.plain = strings.Trim(f.Layout, "%YymdHMS") == "", values.NewPlainLayout(f.Layout)
	}
	return rules
}

// countPlainly reads the usual forms of a time, and leaves all else to putTime.
func (r *timeRules) countPlainly(text []byte) (count int64, ok bool) {
	switch {
	case r.layouts == nil:
		return values.PlainTime(text, r.unit)
	case r.plain != nil:
		return r.plain.Count(text, r.unit)
	}
	return 0, false
}

// putTime takes a time in any unit, a time as text, or a number that is already in the feature's unit.
func (c *Converter) putTime(r values.Reader, l *column) *Error {
	var count int64
	var err error
	t := &c.token
	isText := t.Kind == values.String || t.Kind == values.Cell
	if l.time.isDigits && (t.Kind == values.Number || t.Kind == values.Int || t.Kind == values.Uint) {
		c.scratch, isText = values.AppendScalar(c.scratch[:0], t), true
		t.Text = c.scratch
	}
	if isText {
		if count, ok := l.time.countPlainly(t.Text); ok {
			l.putInt(count)
			return nil
		}
	}
	if days, isSpreadsheets := c.spreadsheetDays(r, l); isSpreadsheets {
		return l.putSpreadsheetDays(days)
	}
	switch {
	case t.Kind == values.Time:
		count, err = values.Convert(int64(t.Bits), t.Unit, l.time.unit)
	case t.Kind == values.Bool:
		return l.wrongType(l.wanted(), t.Kind)
	case isText && l.time.layouts == nil && isCompactDate(t.Text):
		return l.fault(kindType, `this could be a date or a count; for a date set layout: "%%Y%%m%%d", and for a count use dtype int64`)
	case !isText, l.time.layouts == nil && values.IsNumber(t.Text):
		return c.putInteger(l)
	default:
		var moment time.Time
		if moment, err = l.parseTime(values.ViewString(t.Text)); err != nil {
			return l.fault(kindType, "%v", err)
		}
		count, err = values.Count(moment, l.time.unit)
	}
	if err != nil {
		return l.fault(kindRange, "%v", err)
	}
	l.putInt(count)
	return nil
}

func (l *column) parseTime(text string) (time.Time, error) {
	if l.time.layouts == nil {
		return values.ParseTime(text)
	}
	for _, layout := range l.time.layouts {
		if moment, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("want a time in the layout %s", display.Quote(l.feature.Layout))
}

func isCompactDate(text []byte) bool {
	if len(text) != len("20060102") {
		return false
	}
	day, err := time.Parse("20060102", string(text))
	return err == nil && day.Year() >= 1900 && day.Year() < 2100
}
