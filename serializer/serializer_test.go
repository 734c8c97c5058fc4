package serializer_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/tfexample"
)

func TestEveryMethodGivesThePackagesOwnError(t *testing.T) {
	s, serializerErr := serializer.New(poemSpec)
	d, deserializerErr := serializer.NewDeserializer(poemSpec)
	if err := errors.Join(serializerErr, deserializerErr); err != nil {
		t.Fatal(err)
	}
	untitled := map[string]any{"lines": [][]int{}}
	_, appendJSON := s.AppendJSON(nil, []byte(`{"lines": []}`))
	_, appendValue := s.Append(nil, untitled)
	_, example := s.Example(untitled)
	_, toJSON := d.AppendJSON(nil, nil)
	_, record := d.Record(nil)
	for i, err := range []error{appendJSON, appendValue, example, toJSON, record, d.Check(nil)} {
		if fault, ok := errors.AsType[*serializer.Error](err); !ok || fault.Feature != "title" || fault.Kind != "missing" {
			t.Errorf("method %d gave %#v", i, err)
		}
	}
}

func TestExampleGivesAMessageUnlessTheSpecStoresSequences(t *testing.T) {
	for _, isSequence := range []bool{false, true} {
		spec := *poemSpec
		spec.Output.SequenceExample = isSequence
		s, err := serializer.New(&spec)
		if err != nil {
			t.Fatal(err)
		}
		example, err := s.Example(map[string]any{"title": "Rye", "lines": [][]int{{4, 9}, {2}}})
		flat, _ := tfexample.Values[int64](example, "lines/ragged_flat_values")
		if (err != nil) != isSequence || !isSequence && !slices.Equal(flat, []int64{4, 9, 2}) {
			t.Errorf("sequences %v: got %v, %v", isSequence, example, err)
		}
	}
}
