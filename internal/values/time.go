package values

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Unit is what a time counts.
type Unit uint8

// The units, from the coarsest.
const (
	Days Unit = iota + 1
	Seconds
	Milliseconds
	Microseconds
	Nanoseconds
)

// UnitNames are the units' names in a spec, in the order of the constants.
var UnitNames = []string{"days", "s", "ms", "us", "ns"}

var nanosecondsIn = [...]int64{Days: 86400e9, Seconds: 1e9, Milliseconds: 1e6, Microseconds: 1e3, Nanoseconds: 1}

// UnitNamed returns the unit of one of UnitNames, or 0.
func UnitNamed(name string) Unit { return Unit(slices.Index(UnitNames, name) + 1) }

// Duration returns the unit's length.
func (u Unit) Duration() time.Duration { return time.Duration(nanosecondsIn[u]) }

func (u Unit) String() string { return UnitNames[u-1] }

// Convert changes a count from one unit to another, where that is exact.
func Convert(count int64, from, to Unit) (int64, error) {
	if from > to {
		factor := nanosecondsIn[to] / nanosecondsIn[from]
		if count%factor != 0 {
			return 0, fmt.Errorf("the time is finer than unit: %s; state a finer unit", to)
		}
		return count / factor, nil
	}
	factor := nanosecondsIn[from] / nanosecondsIn[to]
	if count > math.MaxInt64/factor || count < math.MinInt64/factor {
		return 0, outOfRange(to)
	}
	return count * factor, nil
}

// AppendConverted appends leading counts while Convert would take them.
func AppendConverted(dst, counts []int64, from, to Unit) []int64 {
	coarser, finer := max(nanosecondsIn[to]/nanosecondsIn[from], 1), max(nanosecondsIn[from]/nanosecondsIn[to], 1)
	least, most := math.MinInt64/finer, math.MaxInt64/finer
	for _, count := range counts {
		if count%coarser != 0 || count < least || count > most {
			break
		}
		dst = append(dst, count/coarser*finer)
	}
	return dst
}

func outOfRange(unit Unit) error {
	return fmt.Errorf("the time is outside what int64 holds in unit: %s; state a coarser unit", unit)
}

// Count returns the units from the start of 1970 to t, where that is exact.
func Count(t time.Time, unit Unit) (int64, error) {
	whole, err := Convert(t.Unix(), Seconds, unit)
	if err != nil {
		return 0, err
	}
	part, err := Convert(int64(t.Nanosecond()), Nanoseconds, unit)
	if err == nil && whole > math.MaxInt64-part {
		return 0, outOfRange(unit)
	}
	return whole + part, err
}

var errNoTime = errors.New("want a time such as 2026-01-31T12:00:00Z or 2026-01-31; " +
	`for another form state its layout, such as layout: "%d/%m/%Y"`)

// ParseTime reads the forms that begin with the year, which cannot be misread.
// A time without a zone is in UTC.
func ParseTime(text string) (time.Time, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), " UTC")
	const date = len(time.DateOnly)
	if len(text) < date {
		return time.Time{}, errNoTime
	}
	day, err := time.Parse(time.DateOnly, text[:date])
	if err != nil {
		day, err = time.Parse("2006/01/02", text[:date])
	}
	switch {
	case err != nil, len(text) > date && !strings.ContainsRune("Tt ", rune(text[date])):
		return time.Time{}, errNoTime
	case len(text) == date:
		return day, nil
	case beyondNanoseconds(text):
		return time.Time{}, errors.New("the time is finer than a nanosecond")
	}
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, strings.ToUpper(text[date+1:])); err == nil {
			return day.Add(clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))), nil
		}
	}
	return time.Time{}, errNoTime
}

var clockLayouts = []string{
	time.TimeOnly, "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04", "15:04Z07:00",
}

// beyondNanoseconds reports digits that time.Parse would drop.
func beyondNanoseconds(text string) bool {
	_, fraction, _ := strings.Cut(text, ".")
	fraction = fraction[:len(fraction)-len(strings.TrimLeft(fraction, "0123456789"))]
	return len(strings.TrimRight(fraction, "0")) > 9
}

var directives = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "1", 'd': "2", 'b': "Jan", 'B': "January", 'a': "Mon", 'A': "Monday",
	'H': "15", 'I': "3", 'M': "04", 'S': "05", 'f': "999999999", 'p': "PM", 'z': "Z0700", '%': "%",
}

// GoLayouts translates a strptime layout to the layouts of package time that it covers.
func GoLayouts(layout string) ([]string, error) {
	var b strings.Builder
	for i := 0; i < len(layout); i++ {
		c := layout[i]
		if c >= '0' && c <= '9' {
			return nil, errors.New(`a layout holds no digits: write it as strptime's, such as "%d/%m/%Y %H:%M"`)
		}
		if c != '%' {
			b.WriteByte(c)
			continue
		}
		i++
		if i == len(layout) || directives[layout[i]] == "" {
			return nil, errors.New("a layout takes %Y %y %m %d %b %B %a %A %H %I %M %S %f %p %z and %%")
		}
		if layout[i] == 'f' && !strings.HasSuffix(layout[:i], ".%") && !strings.HasSuffix(layout[:i], ",%") {
			return nil, errors.New("a layout takes %f only after a point or a comma, as in %S.%f")
		}
		part := directives[layout[i]]
		// Numbers that touch need a fixed width, and "_2" means something else to package time.
		touches := i >= 3 && layout[i-3] == '%' || i >= 2 && layout[i-2] == '_' || i+1 < len(layout) && layout[i+1] == '%'
		if len(part) == 1 && part != "%" && touches {
			part = "0" + part
		}
		b.WriteString(part)
	}
	if !strings.Contains(layout, "%Y") && !strings.Contains(layout, "%y") {
		return nil, errors.New(`a layout needs the year, as in "%d/%m/%Y"`)
	}
	if strings.Contains(layout, "%z") {
		return []string{b.String(), strings.Replace(b.String(), "Z0700", "Z07:00", 1)}, nil
	}
	return []string{b.String()}, nil
}
