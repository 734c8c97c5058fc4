package tfexample

import (
	"slices"
	"unicode/utf8"
)

// Values that a later field replaces or extends are checked during the walk, since
// no caller could find a fault in them afterwards.

func (p *Parser) walkRecord(record []byte, isSequence bool) error {
	for len(record) > 0 {
		tag, value, rest, err := nextField(record)
		switch {
		case tag == firstField:
			p.hasFeatures, err = true, eachField(value, firstField, p.addFeature)
		case tag == secondField && isSequence:
			p.hasLists, err = true, eachField(value, firstField, p.addList)
		}
		if err != nil {
			return err
		}
		record = rest
	}
	return nil
}

// addFeature reads one entry of the map in Features.
func (p *Parser) addFeature(entry []byte) (err error) {
	key, view, ok := plainEntry(entry)
	if !ok {
		var merged merger
		key, err = walkEntry(entry, func(feature []byte) error { return merged.add(feature, &p.joined) })
		view = merged.View
	}
	if err == nil {
		if old, replaced := p.features.put(key, view); replaced {
			err = old.check()
		}
	}
	if err != nil && key != nil {
		return keyError(key, err)
	}
	return err
}

// plainEntry reads a short entry as encoders write it: the key, then a feature with one list.
func plainEntry(entry []byte) (key []byte, v View, ok bool) {
	if len(entry) < 2 || uint64(entry[0]) != firstField || entry[1] >= 0x80 {
		return nil, v, false
	}
	keyEnd := 2 + int(entry[1])
	if keyEnd > len(entry) {
		return nil, v, false
	}
	tag, feature := soleField(entry[keyEnd:])
	if tag != secondField {
		return nil, v, false
	}
	tag, list := soleField(feature)
	key, v = entry[2:keyEnd:keyEnd], View{list, kindOfField(tag)}
	return key, v, v.kind != NoKind && utf8.Valid(key)
}

// addList reads one entry of the map in FeatureLists.
func (p *Parser) addList(entry []byte) error {
	first := len(p.steps)
	key, err := walkEntry(entry, func(list []byte) error { return eachField(list, firstField, p.addStep) })
	if err == nil {
		old, _ := p.lists.put(key, slices.Clip(p.steps[first:]))
		for i := 0; i < len(old) && err == nil; i++ {
			err = old[i].check()
		}
	}
	if err != nil && key != nil {
		return listError(key, err)
	}
	return err
}

func (p *Parser) addStep(feature []byte) error {
	var merged merger
	err := merged.add(feature, &p.joined)
	p.steps = append(p.steps, merged.View)
	return err
}

// walkEntry calls visit on each piece of a map entry's value. With an error it
// returns the key only if that came first.
func walkEntry(entry []byte, visit func(value []byte) error) (key []byte, _ error) {
	for len(entry) > 0 {
		tag, value, rest, err := nextField(entry)
		switch tag {
		case firstField:
			key = value
			if !utf8.Valid(key) {
				err = errKey
			}
		case secondField:
			err = visit(value)
		}
		if err != nil {
			return key, err
		}
		entry = rest
	}
	return key, nil
}

func kindOfField(tag uint64) Kind {
	if tag == firstField || tag == secondField || tag == thirdField {
		return Kind(tag >> 3)
	}
	return NoKind
}

// A merger builds one View from the lists in a Feature: one of the same kind
// extends what came before, and one of another kind replaces it.
type merger struct {
	View
	isJoined bool // the list is the tail of the parser's buffer, and has been checked
}

func (m *merger) add(feature []byte, joined *[]byte) error {
	for len(feature) > 0 {
		tag, list, rest, err := nextField(feature)
		switch next := (View{list, kindOfField(tag)}); {
		case next.kind == NoKind:
		case m.kind == NoKind:
			m.View = next
		case m.kind == next.kind:
			err = m.extend(next, joined)
		default:
			err = m.check()
			*m = merger{View: next}
		}
		if err != nil {
			return err
		}
		feature = rest
	}
	return nil
}

// extend relies on serialized messages merging when they are put end to end.
func (m *merger) extend(next View, joined *[]byte) error {
	if !m.isJoined {
		if err := m.check(); err != nil {
			return err
		}
		*joined, m.isJoined = append(*joined, m.list...), true
	}
	start := len(*joined) - len(m.list)
	*joined = append(*joined, next.list...)
	m.list = (*joined)[start:]
	return next.check()
}
