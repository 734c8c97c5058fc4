package encode

import (
	"errors"

	"github.com/recordmill/recordmill/tfexample"
)

var errOtherMessage = errors.New("the record is a protocol buffer, but neither an Example nor a SequenceExample")

// Parse is Parser.ParseSequence, and also refuses the messages of other types that happen to parse.
func Parse(p *tfexample.Parser, record []byte) error {
	if err := p.ParseSequence(record); err != nil {
		return err
	}
	if p.Len() == 0 {
		if p.NumLists() == 0 && len(record) > 4 {
			return errOtherMessage
		}
		return nil
	}
	// In a list of Examples, such as TF-Ranking's, a whole entry stands where a key should.
	if key, view := p.At(0); view.Kind() == tfexample.NoKind && len(key) > 2 && key[0] == firstField {
		return errOtherMessage
	}
	return nil
}
