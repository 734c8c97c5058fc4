package record

import (
	"math"

	"github.com/recordmill/recordmill/internal/values"
)

const (
	unixEpoch  = "unix"
	excelEpoch = "excel"
)

// Numbers of days in a spreadsheet.
const (
	// From 1982 to 2064. Counted from 1970, these would be days after 2051, or moments of the first day.
	firstLikelyDay = 30_000
	lastLikelyDay  = 60_000
	// Excel counts a 29 February 1900, which never was.
	falseLeapDay = 60
	dayOf1970    = 25_569
	dayOf10000   = 2_958_466
)

// readsCell reports whether r reads the JSON inside a cell.
func (c *Converter) readsCell(r values.Reader) bool { return r == values.Reader(&c.innerText) }

// spreadsheetDays returns the current token's number if that is a spreadsheet's count of days, or looks like one.
func (c *Converter) spreadsheetDays(r values.Reader, l *column) (days float64, ok bool) {
	switch {
	case l.time.isDigits, l.time.epoch == unixEpoch:
		return 0, false
	case r == values.Reader(&c.defaultText):
		return 0, false // a default is the count that is stored
	case l.time.epoch == excelEpoch:
		return c.bareNumber()
	case c.token.Kind != values.Cell && !c.readsCell(r):
		return 0, false
	}
	// The usual counts from 1970 are far larger, and are ruled out without floats.
	if count, isPlain := values.PlainInteger(c.token.Text); isPlain {
		return float64(count), count >= firstLikelyDay && count <= lastLikelyDay
	}
	days, ok = c.bareNumber()
	return days, ok && days >= firstLikelyDay && days < lastLikelyDay+1
}

// bareNumber returns the current token's value, if that is a number of no unit.
func (c *Converter) bareNumber() (_ float64, ok bool) {
	t := &c.token
	text := t.Text
	switch t.Kind {
	case values.Int:
		return float64(int64(t.Bits)), true
	case values.Uint:
		return float64(t.Bits), true
	case values.Float:
		return t.Float64(), true
	case values.Cell:
		var err error
		if text, err = c.plainCell(); err != nil {
			return 0, false
		}
	case values.Number, values.Decimal, values.String:
	default:
		return 0, false
	}
	number, _ := values.ParseFloat(text) // one beyond float64 is infinite, and so out of range
	return number, values.IsNumber(text)
}

func (l *column) putSpreadsheetDays(days float64) *Error {
	if l.time.epoch != excelEpoch {
		return l.fault(kindType, "this looks like a spreadsheet's number of a day; "+
			"if it is one set epoch: excel, and if it counts %s from 1970 set epoch: unix", l.time.unit)
	}
	// A spreadsheet shows a fraction to the millisecond: 08:00 is a third, which no float holds.
	const perDay = 24 * 60 * 60 * 1000
	milliseconds := math.Round(days * perDay)
	switch day := math.Floor(milliseconds / perDay); {
	case !(day >= 1 && day < dayOf10000):
		return l.fault(kindRange, "with epoch: excel a number is a day from 1 (1900-01-01) to 2,958,465 (9999-12-31)")
	case day == falseLeapDay:
		return l.fault(kindRange, "a spreadsheet's day 60 is 29 February 1900, which never was")
	case day < falseLeapDay:
		milliseconds += perDay
	}
	count, err := values.Convert(int64(milliseconds)-dayOf1970*perDay, values.Milliseconds, l.time.unit)
	if err != nil {
		return l.fault(kindRange, "%v", err)
	}
	l.putInt(count)
	return nil
}
