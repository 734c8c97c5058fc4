package randomspec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// Record draws a value for the feature: nested []any and map[string]any around
// bool, int64, uint64, float64, string and []byte. A missing one is nil.
func (f *Feature) Record(t *rapid.T) any { return f.drawer(t)() }

// drawer fixes the lengths that must agree across a record, and returns what draws each value.
func (f *Feature) drawer(t *rapid.T) func() any {
	dims := slices.Clone(f.Shape)
	inner := func() any { return scalar(t, f.DType) }
	if f.Features != nil {
		dims, inner = slices.Repeat([]int{-1}, f.SequenceRank), f.objectDrawer(t)
	}
	for i := f.SequenceRank; i < len(dims); i++ {
		if dims[i] < 0 {
			dims[i] = rapid.IntRange(1, 3).Draw(t, "extent")
		}
	}
	var draw func(dims []int) any
	draw = func(dims []int) any {
		if len(dims) == 0 {
			return inner()
		}
		list := []any{}
		length := dims[0]
		if length < 0 {
			length = rapid.IntRange(0, 3).Draw(t, "row")
		}
		for range length {
			list = append(list, draw(dims[1:]))
		}
		return list
	}
	return func() any {
		if f.Optional && rapid.Bool().Draw(t, "missing") {
			return nil
		}
		return draw(dims)
	}
}

func (f *Feature) objectDrawer(t *rapid.T) func() any {
	drawers := map[string]func() any{}
	for _, name := range names {
		if member := f.Features[name]; member != nil {
			drawers[name] = member.drawer(t)
		}
	}
	return func() any {
		object := map[string]any{}
		for _, name := range names {
			if draw := drawers[name]; draw != nil {
				object[name] = draw()
			}
		}
		return object
	}
}

func scalar(t *rapid.T, dtype string) any {
	bits, _ := strconv.Atoi(strings.TrimLeft(dtype, "uint"))
	switch {
	case dtype == "bool":
		return rapid.Bool().Draw(t, "bool")
	case dtype == "string":
		return rapid.String().Draw(t, "string")
	case dtype == "bytes":
		return rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "bytes")
	case strings.HasPrefix(dtype, "uint"):
		return rapid.Uint64Max(math.MaxUint64>>(64-bits)).Draw(t, "uint")
	case strings.HasPrefix(dtype, "int"):
		return rapid.Int64Range(-1<<(bits-1), 1<<(bits-1)-1).Draw(t, "int")
	}
	return rapid.OneOf(rapid.Float64(), rapid.Float64Range(-10, 10), rapid.SampledFrom([]float64{math.Inf(1), math.Inf(-1), math.NaN()})).Draw(t, "float")
}

// JSON writes a record, with its keys in a drawn order.
func JSON(t *rapid.T, value any) string {
	var items []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			if member, ok := v[name]; ok {
				items = append(items, JSON(t, name)+":"+JSON(t, member))
			}
		}
		return "{" + strings.Join(items, ",") + "}"
	case []any:
		for _, item := range v {
			items = append(items, JSON(t, item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case []byte:
		return `{"b64":"` + base64.StdEncoding.EncodeToString(v) + `"}`
	case float64:
		return strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(fmt.Sprint(v))
	}
	text, _ := json.Marshal(value) // the rest are strings, integers, bools and nil
	return string(text)
}
