package expr

import (
	"math"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/recordmill/recordmill/internal/values"
)

// CEL's times are in the years 1 to 9999.
const firstSecond, lastSecond = -62135596800, 253402300799

func timeValue(count int64, unit values.Unit) ref.Val {
	length := unit.Duration()
	seconds, rest := min(max(count, firstSecond-1), lastSecond+1)*int64(length/time.Second), int64(0)
	if perSecond := int64(time.Second / length); perSecond > 1 {
		seconds, rest = count/perSecond, count%perSecond*int64(length)
	}
	if seconds < firstSecond || seconds > lastSecond {
		return types.NewErr("the time is not in the years 1 to 9999")
	}
	return types.Timestamp{Time: time.Unix(seconds, rest).UTC()}
}

// countOf uses nanoseconds where they fit.
func countOf(t time.Time) (int64, values.Unit) {
	if count, err := values.Count(t, values.Nanoseconds); err == nil {
		return count, values.Nanoseconds
	}
	return t.UnixMicro(), values.Microseconds
}

// inNanoseconds gives every time that loops compute with the same unit.
func inNanoseconds(times loop) loop {
	out := &vector{kind: types.TimestampKind, unit: values.Nanoseconds}
	return func(n int) *vector {
		a := times(n)
		if a.unit == values.Nanoseconds {
			return a
		}
		out.start(n, a)
		factor := max(int64(a.unit.Duration()), 1)
		most := math.MaxInt64 / factor
		for row, count := range a.ints {
			out.ints[row] = count * factor
			if count > most || count < -most {
				out.giveUp(row)
			}
		}
		return out
	}
}

var timeParts = map[string]func(time.Time) int{
	"getFullYear": time.Time.Year, "getDate": time.Time.Day, "getHours": time.Time.Hour, "getMinutes": time.Time.Minute, "getSeconds": time.Time.Second,
	"getMonth":        func(t time.Time) int { return int(t.Month()) - 1 },
	"getDayOfYear":    func(t time.Time) int { return t.YearDay() - 1 },
	"getDayOfMonth":   func(t time.Time) int { return t.Day() - 1 },
	"getDayOfWeek":    func(t time.Time) int { return int(t.Weekday()) },
	"getMilliseconds": func(t time.Time) int { return t.Nanosecond() / 1e6 },
}

var durationParts = map[string]func(time.Duration) float64{
	"getHours": time.Duration.Hours, "getMinutes": time.Duration.Minutes, "getSeconds": time.Duration.Seconds,
}

func (c *call) eachInt(of func(int64) int64) loop {
	return c.unary(func(out, a *vector) {
		for row, v := range a.ints {
			out.ints[row] = of(v)
		}
	})
}

func (c *call) time() loop {
	switch ofTime, ofDuration := timeParts[c.name], durationParts[c.name]; {
	case c.name == "int" && c.takes(types.TimestampKind):
		return c.eachInt(func(v int64) int64 { return time.Unix(0, v).Unix() })
	case ofDuration != nil && c.takes(types.DurationKind):
		return c.eachInt(func(v int64) int64 { return int64(ofDuration(time.Duration(v))) })
	case ofTime != nil && c.takes(types.TimestampKind):
		return c.eachInt(func(v int64) int64 { return int64(ofTime(time.Unix(0, v).UTC())) })
	case ofTime != nil && c.takes(types.TimestampKind, types.StringKind):
		name, ok := c.constantText(1)
		if zone, err := time.LoadLocation(name); ok && err == nil && zone != time.Local {
			return c.eachInt(func(v int64) int64 { return int64(ofTime(time.Unix(0, v).In(zone))) })
		}
	}
	return nil
}
