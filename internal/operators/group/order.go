package group

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// maxOrderSize bounds a string that a group's rows are sorted by.
const maxOrderSize = 1024

// checkOfOrder returns the phase that rejects rows with a longer one, if they are sorted by text.
func (g *group) checkOfOrder() []operator.Phase {
	if g.order.Column == operator.NoColumn || !g.order.DType.IsBytes() {
		return nil
	}
	fault := &record.Error{Feature: g.order.Key, Kind: "size", Cause: fmt.Sprintf("%s takes text of at most %d bytes", g.site.TitleOf("order_by"), maxOrderSize)}
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for row := range r.Len {
				if len(r.Columns[g.order.Column].Texts.At(row)) > maxOrderSize {
					c.Reject(r, row, fault)
				}
			}
			return c.Emit(r)
		}), nil
	}
	return []operator.Phase{{In: g.site.In, Reads: []operator.Column{g.order.Column}, MayReject: true, Start: start}}
}

const signBit = 1 << 63

// appendOrder adds, for each of a column's rows, a key that sorts as its value does. NaN comes last.
func appendOrder(keys, from *batch.Column) {
	switch {
	case from.Kind == batch.Text, from.Leaf.DType == schema.Uint64:
		keys.AppendRange(from, 0, len(from.Absent))
	case from.Kind == batch.Int:
		added := keys.GrowInts(len(from.Ints))
		for i, v := range from.Ints {
			added[i] = int64(uint64(v) ^ signBit)
		}
	default:
		for _, v := range from.Floats {
			keys.AddInt(int64(orderOfFloat(v)))
		}
	}
}

func orderOfFloat(v float64) uint64 {
	switch {
	case v < 0:
		return ^math.Float64bits(v)
	case math.IsNaN(v):
		return math.MaxUint64
	}
	return math.Float64bits(v) | signBit
}

func floatOfOrder(key uint64) float64 {
	if key&signBit == 0 {
		return math.Float64frombits(^key)
	}
	return math.Float64frombits(key &^ signBit)
}

// A gap is the largest step in the order that stays within one group.
type gap struct {
	isFloat  bool
	forFloat float64
	forInt   uint64
}

// isExceeded takes the keys of two rows that follow one another.
func (g *gap) isExceeded(before, after int64) bool {
	if g.isFloat {
		return before != after && !(floatOfOrder(uint64(after))-floatOfOrder(uint64(before)) <= g.forFloat)
	}
	return uint64(after-before) > g.forInt
}

var unitSizes = map[string]time.Duration{
	"days": 24 * time.Hour, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
}

func parseGap(text string, order schema.Leaf) (*gap, error) {
	if order.DType.IsBytes() || order.DType == schema.Bool || order.Feature.Type == schema.ClassLabel {
		return nil, fmt.Errorf("it needs order_by to be a number or a timestamp, and %s is neither", display.Quote(order.Key))
	}
	if order.Feature.Type == schema.Timestamp {
		duration, err := parseDuration(text)
		if err != nil || duration < 0 {
			return nil, fmt.Errorf("for a timestamp it is a duration, such as 90s, 30m, 12h or 7d; it is %s", display.Quote(text))
		}
		return &gap{forInt: uint64(duration / unitSizes[order.Feature.Unit])}, nil
	}
	size, err := strconv.ParseFloat(text, 64)
	if err != nil || !(size >= 0 && size < math.MaxUint64) {
		return nil, fmt.Errorf("it is a number of 0 or more, since %s is no timestamp; it is %s", display.Quote(order.Key), display.Quote(text))
	}
	whole, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		whole = uint64(size)
	}
	return &gap{isFloat: order.DType.IsFloat(), forFloat: size, forInt: whole}, nil
}

// parseDuration also takes days, before any other unit.
func parseDuration(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	asHours, err := time.ParseDuration(days + "h")
	if err != nil || asHours > math.MaxInt64/48 {
		return 0, strconv.ErrSyntax
	}
	more, err := time.ParseDuration(cmp.Or(rest, "0"))
	return 24*asHours + more, err
}
