package record

import (
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/tfexample"
)

// storedKeys matches the keys of an Example to those that some cursor reads.
type storedKeys struct {
	parser tfexample.Parser
	slots  map[string]*slot
	// start stands before a record's first key, and record numbers the records.
	start  slot
	record uint64
	// strays holds the keys of the record that nothing reads.
	strays [][]byte
}

// A slot is one key, and its values in the last record that had it.
type slot struct {
	name   string
	view   tfexample.View
	record uint64
	// next is the key that followed in that record. Writers tend to keep their order.
	next *slot
}

func (k *storedKeys) slot(name string) *slot {
	if k.slots[name] == nil {
		k.slots[name] = &slot{name: name}
	}
	return k.slots[name]
}

func (k *storedKeys) parse(example []byte, isSequence bool) (err error) {
	if isSequence {
		err = encode.Parse(&k.parser, example)
	} else {
		err = k.parser.Parse(example)
	}
	k.record, k.strays = k.record+1, k.strays[:0]
	previous := &k.start
	for i := range k.parser.Len() {
		name, view := k.parser.At(i)
		s := previous.next
		if s == nil || s.name != string(name) {
			s = k.slots[string(name)]
		}
		if s == nil {
			k.strays = append(k.strays, name)
			continue
		}
		s.view, s.record, previous.next, previous = view, k.record, s, s
	}
	for i := range k.parser.NumLists() {
		if name, _ := k.parser.ListAt(i); k.slots[string(name)] == nil {
			k.strays = append(k.strays, name)
		}
	}
	return err
}

func (k *storedKeys) has(s *slot) bool { return s.record == k.record }

func (k *storedKeys) lastStray() []byte { return k.strays[len(k.strays)-1] }
