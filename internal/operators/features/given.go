package features

import (
	"encoding/json"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

// A Given is one record as a format gives it: a Tape, a Row of a Block, or else Text. It borrows them.
type Given struct {
	// Text is JSON, unless IsExample.
	Text      []byte
	IsExample bool
	Tape      *values.Tape
	Block     *feed.Block
	Row       int
}

// A FileError is about a whole table, not one of its rows.
type FileError struct{ Err error }

func (e FileError) Error() string { return e.Err.Error() }

// AddTo adds the record to a converter's batch. A bad one gives a *record.Error.
func (g *Given) AddTo(c *record.Converter) error {
	switch {
	case g.Tape != nil:
		return c.AddTape(g.Tape)
	case g.IsExample:
		return c.AddExample(g.Text)
	case g.Block == nil:
		return c.AddJSON(g.Text)
	}
	_, faults, err := c.AddRows(&g.Block.Columns, g.Row, g.Row+1)
	if err != nil {
		return FileError{err}
	} else if len(faults) > 0 {
		return faults[0].Err
	}
	return nil
}

// Raw returns the record as its file has it, or else as JSON. That is valid until the next call.
func (g *Given) Raw() []byte {
	switch {
	case g.Tape != nil:
		return g.Tape.Source(0)
	case g.Block != nil:
		return g.Block.Raw(g.Row)
	}
	return g.Text
}

// Readable is Raw for a person: an Example is given as JSON, with a list for each key.
func (g *Given) Readable() []byte {
	var example tfexample.SequenceExample
	if !g.IsExample || proto.Unmarshal(g.Text, &example) != nil {
		return g.Raw()
	}
	lists := map[string]any{}
	for key, feature := range example.GetContext().GetFeature() {
		lists[key] = readableList(feature)
	}
	for key, steps := range example.GetFeatureLists().GetFeatureList() {
		var own []any
		for _, feature := range steps.GetFeature() {
			own = append(own, readableList(feature))
		}
		lists[key] = own
	}
	text, _ := json.Marshal(lists) // it holds only JSON
	return text
}

func readableList(feature *tfexample.Feature) []json.RawMessage {
	list := []json.RawMessage{}
	for _, text := range feature.GetBytesList().GetValue() {
		list = append(list, values.AppendTextOrBytes(nil, text))
	}
	for _, v := range feature.GetInt64List().GetValue() {
		list = append(list, strconv.AppendInt(nil, v, 10))
	}
	for _, v := range feature.GetFloatList().GetValue() {
		list = append(list, values.AppendFloat(nil, float64(v), 32))
	}
	return list
}
