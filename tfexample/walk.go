package tfexample

import (
	"encoding/binary"
	"math"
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
			p.hasFeatures, err = true, p.addFeatures(value)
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

// addFeatures reads the map in Features.
func (p *Parser) addFeatures(entries []byte) error {
	for len(entries) > 0 {
		if size := p.addPlainEntry(entries); size > 0 {
			entries = entries[size:]
			continue
		}
		tag, value, rest, err := nextField(entries)
		if err == nil && tag == firstField {
			err = p.addFeature(value)
		}
		if err != nil {
			return err
		}
		entries = rest
	}
	return nil
}

// addPlainEntry reads a short entry as encoders write it: the key, then a feature with one list. It returns its size, or 0.
func (p *Parser) addPlainEntry(data []byte) (size int) {
	const keyStart, tops = 4, 0x8080808080808080
	if len(data) < keyStart+8 || binary.LittleEndian.Uint32(data)&0x80ff80ff != uint32(firstField<<16|firstField) {
		return 0
	}
	size, keyEnd := 2+int(data[1]), keyStart+int(data[3])
	if size > len(data) || keyEnd+4 > size {
		return 0
	}
	key, list := data[keyStart:keyEnd:keyEnd], data[keyEnd+4:size:size]
	tags := binary.LittleEndian.Uint32(data[keyEnd:])
	view := View{list, kindOfField(uint64(tags >> 16 & 0xff))}
	prefix := binary.BigEndian.Uint64(data[keyStart:]) &^ (math.MaxUint64 >> (8 * len(key)))
	if tags&^0xff0000 != uint32(len(list)<<24|(len(list)+2)<<8)|uint32(secondField) || view.kind == NoKind || (len(key) > 8 || prefix&tops != 0) && !utf8.Valid(key) {
		return 0
	}
	if p.features.follows(key, prefix) {
		p.features.entries = append(p.features.entries, tableEntry[View]{key, view})
	} else if old, replaced := p.features.put(key, view); replaced && old.check() != nil {
		p.features.put(key, old) // addFeature words the fault
		return 0
	}
	return size
}

// addFeature reads one entry of the map in Features.
func (p *Parser) addFeature(entry []byte) (err error) {
	var merged merger
	key, err := walkEntry(entry, func(feature []byte) error { return merged.add(feature, &p.joined) })
	var prefix [8]byte
	copy(prefix[:], key)
	if err == nil && p.features.follows(key, binary.BigEndian.Uint64(prefix[:])) {
		p.features.entries = append(p.features.entries, tableEntry[View]{key, merged.View})
	} else if err == nil {
		if old, replaced := p.features.put(key, merged.View); replaced {
			err = old.check()
		}
	}
	if err != nil && key != nil {
		return keyError(key, err)
	}
	return err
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
