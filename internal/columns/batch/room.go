package batch

import "github.com/recordmill/recordmill/internal/support/memory"

// MakeRoom readies a huge column for the values of another, in few steps of growth up to about so many bytes.
// Append's many small ones would leave holes that add up to several times its size.
func (c *Column) MakeRoom(more *Column, most int) {
	c.Texts.Values = withRoom(c.Texts.Values, len(more.Texts.Values), memory.Huge, most)
	c.Ints = withRoom(c.Ints, len(more.Ints), memory.Huge/8, most/8)
	c.Floats = withRoom(c.Floats, len(more.Floats), memory.Huge/8, most/8)
}

func withRoom[T any](list []T, more, huge, most int) []T {
	if len(list) < huge || len(list)+more <= cap(list) {
		return list
	}
	// Pages that are never written take no memory.
	return append(make([]T, 0, max(min(4*len(list), most), len(list))+max(2*more, len(list)/8)), list...)
}
