package batch_test

import (
	"bytes"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
)

// lists returns a batch with a record for each list of texts. Nil is absent.
func lists(records ...[]string) *batch.Batch {
	b := batch.New(schema.LeavesOf(schema.Feature{Name: "s", DType: schema.String, Shape: []int{schema.Unknown}, SequenceRank: 1, Optional: true}))
	c := &b.Columns[0]
	for _, texts := range records {
		for _, text := range texts {
			c.Texts.Add([]byte(text))
		}
		if texts != nil {
			c.Lengths[0].Push(int64(len(texts)))
		}
		c.Close(texts == nil)
		b.Len++
	}
	return b
}

func wantRecords(t *testing.T, b *batch.Batch, want string) {
	t.Helper()
	var got []byte
	for i := range b.Len {
		got = append(b.Columns[0].AppendJSON(got, i), ';')
	}
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRecordsKeepTheirListsAsTheyMove(t *testing.T) {
	b := lists([]string{"a", "bc"}, nil, []string{}, []string{"d"})
	other := b.NewAlike()
	other.Append(b, []int{1, 3})
	other.AppendRange(b, 0, 2)
	wantRecords(t, other, `null;["d"];["a","bc"];null;`)
	b.Keep([]int{2, 3})
	wantRecords(t, b, `[];["d"];`)
	other.Truncate(3)
	wantRecords(t, batch.Join(b, other), `[];["d"];null;["d"];["a","bc"];`)
}

func TestNoKeyIsTheStartOfAnother(t *testing.T) {
	b := lists(nil, []string{}, []string{""}, []string{"", ""}, []string{"ab"}, []string{"a", "b"}, []string{"a"})
	c := &b.Columns[0]
	for i := range b.Len {
		for j := range b.Len {
			if i != j && bytes.HasPrefix(c.AppendKey(nil, i), c.AppendKey(nil, j)) {
				t.Errorf("the key of %s starts with that of %s", c.AppendJSON(nil, i), c.AppendJSON(nil, j))
			}
		}
	}
}

func TestAKeyIsBlankIfAnyPartIs(t *testing.T) {
	b := lists([]string{"a", " b"}, nil, []string{}, []string{"a", " \t"})
	for i, want := range []bool{false, true, true, true} {
		if got := b.Columns[0].IsBlank(i); got != want {
			t.Errorf("record %d: got %v", i, got)
		}
	}
}
