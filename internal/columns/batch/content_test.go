package batch

import (
	"slices"
	"strconv"
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
)

func keyed(key string, dtype schema.DType) *Column {
	leaf := Scalar(dtype)
	leaf.Key = key
	return NewColumn(leaf)
}

func contentHashes(columns ...*Column) []int64 {
	hashes := make([]int64, len(columns[0].Absent))
	AddContentHashes(hashes, columns)
	return hashes
}

func TestRecordsOfSmallValuesHaveDifferentContentHashes(t *testing.T) {
	a, b, text := keyed("a", schema.Int64), keyed("b", schema.Int64), keyed("text", schema.String)
	const side = 60
	for n := range int64(side * side * side) {
		a.AddInt(n % side)
		b.AddInt(n / side % side)
		text.AddText(strconv.AppendInt(nil, n/side/side, 10))
	}
	hashes := contentHashes(a, b, text)
	slices.Sort(hashes)
	if got := len(slices.Compact(hashes)); got != side*side*side {
		t.Errorf("%d records have %d hashes", side*side*side, got)
	}
}

func TestATextsContentHashDoesNotDependOnItsPlaceInTheBatch(t *testing.T) {
	for length := range 12 {
		c, text := keyed("text", schema.String), []byte("abcdefghijkl")[:length]
		for _, value := range [][]byte{text, []byte("other bytes"), text} {
			c.AddText(value)
		}
		if hashes := contentHashes(c); hashes[0] != hashes[2] || (hashes[0] == 0) != (length == 0) {
			t.Errorf("%q has the hashes %v", text, hashes)
		}
	}
}

func TestContentHashesAreThoseThatDatasetsStore(t *testing.T) {
	number, float, text := keyed("n", schema.Int64), keyed("f", schema.Float64), keyed("t", schema.String)
	for _, value := range []string{"short", "a longer text"} {
		number.AddInt(7)
		float.Floats = append(float.Floats, 0.1)
		float.Close(false)
		text.AddText([]byte(value))
	}
	if got, want := contentHashes(number, float, text), []int64{3024539534595297766, 737190356633378882}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
