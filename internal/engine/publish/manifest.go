package publish

import (
	"bytes"
	"encoding/json"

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
	var text bytes.Buffer
	text.Grow(len(rest) + 128*len(inputs))
	text.Write(before)
	text.WriteString(opening)
	encoder := json.NewEncoder(&text)
	for i := range inputs {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString("\n  ")
		if err := encoder.Encode(&inputs[i]); err != nil {
			return nil, err
		}
		text.Truncate(text.Len() - len("\n"))
	}
	text.WriteString("\n ")
	text.Write(after)
	return text.Bytes(), nil
}
