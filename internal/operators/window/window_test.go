package window_test

import (
	"fmt"
	"testing"

	"github.com/recordmill/recordmill/internal/operators/window"
	"github.com/recordmill/recordmill/internal/schema"
)

var cases = []struct {
	window schema.Window
	length int
	want   string
}{
	{schema.Window{Size: 3, Stride: 3}, 2, "[]"},
	{schema.Window{Size: 3, Stride: 3}, 8, "[[0 3] [3 6]]"},
	{schema.Window{Size: 3, Stride: 1}, 5, "[[0 3] [1 4] [2 5]]"},
	{schema.Window{Size: 2, Stride: 5}, 8, "[[0 2] [5 7]]"},
	{schema.Window{Size: 3, Stride: 3, MinSize: 2}, 8, "[[0 3] [3 6] [6 8]]"},
	{schema.Window{Size: 3, Stride: 3, MinSize: 2}, 7, "[[0 3] [3 6]]"},
	{schema.Window{Size: 3, Stride: 3, MinSize: 2}, 2, "[[0 2]]"},
	{schema.Window{Size: 4, Stride: 2, MinSize: 1}, 6, "[[0 4] [2 6]]"},
	{schema.Window{Size: 4, Stride: 2, MinSize: 1}, 7, "[[0 4] [2 6] [4 7]]"},
	{schema.Window{Size: 4, Stride: 2, MinSize: 2, Prefixes: true}, 7, "[[0 2] [0 3] [0 4] [2 6]]"},
	{schema.Window{Size: 4, Stride: 1, MinSize: 2, Prefixes: true}, 2, "[[0 2]]"},
	{schema.Window{Size: 4, Stride: 1, MinSize: 1, Prefixes: true}, 0, "[]"},
}

func TestTheWindowsOfASequenceDoNotDependOnHowItGrew(t *testing.T) {
	for _, c := range cases {
		for first := range c.length + 1 {
			var spans [][2]int
			cursor := window.NewCursor(c.window)
			for length := first; length <= c.length; {
				if start, end, ok := cursor.Next(length, length == c.length); ok {
					spans = append(spans, [2]int{start, end})
				} else {
					length++
				}
			}
			if count := window.Count(c.window, c.length); fmt.Sprint(spans) != c.want || count != len(spans) {
				t.Errorf("%+v of %d to %d elements gives %v and counts %d, want %s", c.window, first, c.length, spans, count, c.want)
			}
		}
	}
}

func TestOnlyFullWindowsHaveALength(t *testing.T) {
	full, short := window.Length(schema.Window{Size: 3}), window.Length(schema.Window{Size: 3, MinSize: 1})
	if full != 3 || short != schema.Unknown {
		t.Errorf("got %d and %d", full, short)
	}
}
