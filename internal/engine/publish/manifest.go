package publish

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/shards"
)

func encodeManifest(m shards.Manifest) ([]byte, error) {
	data, err := indented(m)
	if err != nil {
		return nil, err
	}
	return checksum.Seal(append(data, '\n')), nil
}

// indented gives the inputs, which may be millions, a line each.
func indented(m shards.Manifest) ([]byte, error) {
	inputs := m.Inputs
	if len(inputs) == 0 {
		return json.MarshalIndent(m, "", " ")
	}
	m.Inputs = []shards.Input{}
	rest, err := json.MarshalIndent(m, "", " ")
	if err != nil {
		return nil, err
	}
	const opening = "\n \"inputs\": ["
	before, after, _ := bytes.Cut(rest, []byte(opening))
	text := slices.Grow(slices.Concat(before, []byte(opening)), len(after)+160*len(inputs))
	for i := range inputs {
		if i > 0 {
			text = append(text, ',')
		}
		text = settings.AppendInput(append(text, "\n  "...), &inputs[i])
	}
	return append(append(text, "\n "...), after...), nil
}
